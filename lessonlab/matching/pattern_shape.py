"""What a pattern's syntax tells about the text it can match."""

import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from re import _parser  # type: ignore[attr-defined]
from typing import Any

from lessonlab.matching.folding import fold_pattern_text

Node = tuple[Any, Any]
REPEATS = ("MAX_REPEAT", "MIN_REPEAT", "POSSESSIVE_REPEAT")
_CONTEXT_BOUND = {"ASSERT", "ASSERT_NOT", "ATOMIC_GROUP", "POSSESSIVE_REPEAT", "GROUPREF_EXISTS"}
_NEWLINE = ord("\n")
_NEWLINE_CLASSES = {"CATEGORY_SPACE", "CATEGORY_NOT_DIGIT", "CATEGORY_NOT_WORD"}


@dataclass(frozen=True)
class PatternShape:
    """The facts about a pattern that let a search skip text."""

    needs: tuple[tuple[str, ...], ...]
    """Folded literals. A match holds one of each group; the most telling group is first."""
    portable: bool
    """A match in a text is also one when more is joined to that text by spaces."""
    one_line: bool
    """Portable, and no match holds a newline."""


def invalid_because(pattern: str) -> str | None:
    """Return why a pattern does not compile, or None if it does."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            re.compile(pattern)
    except (re.error, RecursionError, OverflowError, ValueError) as error:
        return str(error)
    return None


def parse(pattern: str) -> Any:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return _parser.parse(pattern)


def children(node: Node) -> list[Any]:
    """Return the sequences nested directly in a node."""
    operation, value = node
    if operation.name == "BRANCH":
        return list(value[1])
    items = value if isinstance(value, tuple) else (value,)
    return [item for item in items if isinstance(item, _parser.SubPattern)]


def nodes(sequence: Any) -> Iterator[Node]:
    for node in sequence:
        yield node
        for child in children(node):
            yield from nodes(child)


@lru_cache(maxsize=4096)
def shape_of(pattern: str) -> PatternShape:
    """Work out what a valid pattern needs in a text, and how far a match can reach."""
    tree = parse(pattern)
    everything = list(nodes(tree))
    portable = not any(
        operation.name in _CONTEXT_BOUND or (operation.name == "AT" and value.name != "AT_BOUNDARY")
        for operation, value in everything
    )
    dot_all = bool(tree.state.flags & re.DOTALL)
    one_line = portable and not any(_takes_newline(node, dot_all) for node in everything)
    return PatternShape(tuple(_needs(tree)), portable, one_line)


def _takes_newline(node: Node, dot_all: bool) -> bool:
    operation, value = node
    match operation.name:
        case "LITERAL":
            return bool(value == _NEWLINE)
        case "RANGE":
            return bool(value[0] <= _NEWLINE <= value[1])
        case "CATEGORY":
            return value.name in _NEWLINE_CLASSES
        case "IN":
            return any(_takes_newline(item, dot_all) for item in value)
        case "SUBPATTERN":
            return bool(value[1] & re.DOTALL)
        case "ANY":
            return dot_all
    return operation.name in ("NOT_LITERAL", "NEGATE")


def _needs(sequence: Any) -> list[tuple[str, ...]]:
    """Return the groups of literals of which a match holds one each, the most telling first."""
    groups: list[tuple[str, ...]] = []
    run = ""
    for operation, value in sequence:
        if operation.name == "LITERAL":
            run += fold_pattern_text(chr(value))
            continue
        groups.append((run,))
        run = ""
        if operation.name == "SUBPATTERN" or (operation.name in REPEATS and value[0] > 0):
            groups += _needs(value[-1])
        elif operation.name == "BRANCH":
            options = [_needs(branch) for branch in value[1]]
            if all(options):
                groups.append(tuple(text for option in options for text in option[0]))
    useful = [group for group in [*groups, (run,)] if all(group)]
    return sorted(useful, key=lambda group: -min(map(len, group)))
