"""Finds patterns that are invalid, that claude-hook can never match, or that run away."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from lessonlab.advice.check.finding import Finding
from lessonlab.changes.draft import ListEdit
from lessonlab.lessons.lesson import Lesson
from lessonlab.matching.pattern_guard import PatternGuard, guard
from lessonlab.matching.pattern_shape import (
    REPEATS,
    Node,
    children,
    invalid_because,
    nodes,
    parse,
)

_PUMPS = 40
_LONG_REPEAT = 10
_MOST_LOOPS_TRIED = 8
_END = "\0"
_SPOILERS = ("\0", "\n\0")
"""Endings that make a near match fail. A dot takes the first, but not the second."""
_SAMPLE_OF_CLASS = {"CATEGORY_DIGIT": "1", "CATEGORY_SPACE": " ", "CATEGORY_NOT_WORD": " "}
_probe = PatternGuard(grace=0.5)


def pattern_findings(lesson: Lesson, runtimes: tuple[str, ...]) -> Iterator[Finding]:
    for pattern in lesson.items("patterns"):
        place = lesson.name, lesson.line_of(pattern, pattern.replace("\\", "\\\\"), "patterns:")
        if reason := invalid_because(pattern):
            message = f"The pattern `{pattern}` is invalid ({reason}), so it never matches."
            cure = "Correct it. A backslash makes a sign such as `(` plain text."
            yield Finding(*place, "error", "bad-pattern", message, cure, runtimes)
        elif pattern in guard.runaways or runs_away(pattern):
            message = f"The pattern `{pattern}` backtracks so long that it can hang the agent."
            cure = "Do not repeat a part that can match the same text in several ways."
            yield Finding(*place, "error", "runaway-pattern", message, cure, runtimes)
        elif "\b" in pattern:
            message = "In double quotes, YAML turns `\\b` into a backspace, which never matches."
            line = lesson.line_of(pattern.replace("\b", "\\b"), "patterns:")
            cure = "Put the pattern in single quotes."
            yield Finding(lesson.name, line, "warning", "pattern-escape", message, cure, runtimes)
        elif "claude-hook" in runtimes and _needs_capitals(parse(pattern)):
            message = f"The hook lower-cases the text, so the capitals in `{pattern}` never match."
            cure, edits = "Start it with (?i).", (_ignoring_case(lesson, pattern),)
            yield Finding(*place, "warning", "pattern-case", message, cure, ("claude-hook",), edits)


def _ignoring_case(lesson: Lesson, pattern: str) -> ListEdit:
    before = tuple(lesson.items("patterns"))
    after = tuple(f"(?i){item}" if item == pattern else item for item in before)
    return ListEdit(lesson.name, "patterns", before, after)


def _needs_capitals(sequence: Any) -> bool:
    return not sequence.state.flags & re.IGNORECASE and any(map(_node_needs_capitals, sequence))


def _node_needs_capitals(node: Node) -> bool:
    operation, value = node
    match operation.name:
        case "LITERAL":
            return chr(value) != chr(value).lower()
        case "RANGE":
            return all(chr(end) != chr(end).lower() for end in value)
        case "IN":
            return all(map(_node_needs_capitals, value))
        case "SUBPATTERN" if value[1] & re.IGNORECASE:
            return False
        case "BRANCH":
            # In `error|Error`, the author has already allowed for lower case.
            spelt = {_sample(option) for option in children(node)}
            return any(
                _needs_capitals(option) and _sample(option).lower() not in spelt - {_sample(option)}
                for option in children(node)
            )
    return any(map(_needs_capitals, children(node)))


@lru_cache(maxsize=4096)
def runs_away(pattern: str) -> bool:
    """Tries text that nearly matches, on patterns whose repeats hold choices."""
    tree = parse(pattern)
    loops = list(filter(_is_loop_with_choices, nodes(tree)))[:_MOST_LOOPS_TRIED]
    starts = [_sample(tree, loop).partition(_END)[0] for loop in loops]
    _probe.search(pattern, 0, [start + spoiler for start in starts for spoiler in _SPOILERS])
    return pattern in _probe.runaways


def _is_loop_with_choices(node: Node) -> bool:
    operation, value = node
    if operation.name not in REPEATS:
        return False
    _, most, body = value
    return most > _LONG_REPEAT and any(n[0].name in (*REPEATS, "BRANCH") for n in nodes(body))


def _sample(sequence: Any, pumped: Node | None = None) -> str:
    """Text that the pattern matches. The `pumped` repeat runs many times, and _END follows it."""
    text = ""
    for node in sequence:
        operation, value = node[0].name, node[1]
        if operation in REPEATS:
            least, _, inside = value
            body = _sample(inside, pumped)
            if node is pumped:
                text += (body or _filled(inside)) * _PUMPS + _END
            else:
                text += body * (1 if _END in body else min(least, _PUMPS))
        elif inner := children(node):
            options = [_sample(child, pumped) for child in inner]
            text += max(options, key=lambda option: (_END in option, len(option)))
        elif operation == "IN":
            text += "a" if value[0][0].name == "NEGATE" else _sample(value[:1])
        elif operation in ("LITERAL", "RANGE"):
            text += chr(value if operation == "LITERAL" else value[0])
        elif operation != "AT":
            text += _SAMPLE_OF_CLASS.get(getattr(value, "name", ""), "a")
    return text[:2000]


def _filled(optional: Any) -> str:
    """A character that a part takes, although it could also match nothing."""
    return next(filter(None, (_sample([node]) for node in nodes(optional))), "a")
