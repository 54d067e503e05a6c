"""Tries a pattern on text that is made to nearly match it, to see whether it runs away."""

from functools import lru_cache
from typing import Any

from lessonlab.matching.pattern_guard import PatternGuard
from lessonlab.matching.pattern_shape import REPEATS, Node, children, nodes, parse

_PUMPS = 40
_LONG_REPEAT = 10
_MOST_LOOPS_TRIED = 8
_LONGEST_SAMPLE = 2000
_END = "\0"
_SPOILERS = ("\0", "\n\0")
"""Endings that make a near match fail. A dot takes the first, but not the second."""
_SAMPLE_OF_CLASS = {"CATEGORY_DIGIT": "1", "CATEGORY_SPACE": " ", "CATEGORY_NOT_WORD": " "}
_probe = PatternGuard(grace=0.5)


@lru_cache(maxsize=4096)
def runs_away(pattern: str) -> bool:
    """Only a pattern whose repeats hold choices can."""
    tree = parse(pattern)
    loops = list(filter(_is_loop_with_choices, nodes(tree)))
    near_matches = []
    for loop in loops[:_MOST_LOOPS_TRIED]:
        start, _, _ = sample(tree, loop).partition(_END)
        near_matches += [start + spoiler for spoiler in _SPOILERS]
    _probe.search(pattern, 0, near_matches)
    return pattern in _probe.runaways


def _is_loop_with_choices(node: Node) -> bool:
    operation, value = node
    if operation.name not in REPEATS:
        return False
    _, most, body = value
    has_choices = any(inner.name in (*REPEATS, "BRANCH") for inner, _ in nodes(body))
    return most > _LONG_REPEAT and has_choices


def sample(sequence: Any, pumped: Node | None = None) -> str:
    """Text that the pattern matches. The `pumped` repeat runs many times, and _END follows it."""
    text = "".join(_sample_of_node(node, pumped) for node in sequence)
    return text[:_LONGEST_SAMPLE]


def _sample_of_node(node: Node, pumped: Node | None) -> str:
    operation, value = node
    if operation.name in REPEATS:
        least, _, inside = value
        body = sample(inside, pumped)
        if node is pumped:
            return (body or _filled(inside)) * _PUMPS + _END
        return body if _END in body else body * min(least, _PUMPS)
    if inner := children(node):
        options = [sample(child, pumped) for child in inner]
        return max(options, key=lambda option: (_END in option, len(option)))
    match operation.name:
        case "IN":
            first, _ = value[0]
            return "a" if first.name == "NEGATE" else sample(value[:1])
        case "LITERAL":
            return chr(value)
        case "RANGE":
            lowest, _ = value
            return chr(lowest)
        case "AT":
            return ""
        case "CATEGORY":
            return _SAMPLE_OF_CLASS.get(value.name, "a")
    return "a"


def _filled(optional: Any) -> str:
    """A character that a part takes, although it could also match nothing."""
    samples = (sample([node]) for node in nodes(optional))
    return next(filter(None, samples), "a")
