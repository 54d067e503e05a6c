"""Finds patterns that are invalid, that claude-hook can never match, or that run away."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from lessonlab.advice.finding import Finding
from lessonlab.changes.draft import ListEdit
from lessonlab.library.lesson import Lesson
from lessonlab.matching.pattern_guard import PatternGuard, guard
from lessonlab.matching.pattern_shape import REPEATS, children, invalid_because, nodes, parse

_PUMPS = 40
_probe = PatternGuard(grace=0.5)
_SAMPLE_OF_CLASS = {"CATEGORY_DIGIT": "1", "CATEGORY_SPACE": " ", "CATEGORY_NOT_WORD": " "}


def pattern_findings(lesson: Lesson, runtimes: tuple[str, ...]) -> Iterator[Finding]:
    for pattern in lesson.items("patterns"):
        place = lesson.name, lesson.line_of(pattern, pattern.replace("\\", "\\\\"), "patterns:")
        if reason := invalid_because(pattern):
            message = f"The pattern `{pattern}` is invalid ({reason}), so it never matches."
            yield Finding(*place, "error", "bad-pattern", message, "Correct it.", runtimes)
        elif pattern in guard.runaways or runs_away(pattern):
            message = (
                f"The pattern `{pattern}` backtracks without end on some text, and can hang the "
                "agent."
            )
            cure = "Do not put a repeat inside a repeat."
            yield Finding(*place, "error", "runaway-pattern", message, cure, runtimes)
        elif "claude-hook" in runtimes and _needs_capitals(parse(pattern)):
            message = (
                f"claude-hook matches lower-cased text, so the capitals in `{pattern}` never match."
            )
            before = tuple(lesson.items("patterns"))
            after = tuple(f"(?i){item}" if item == pattern else item for item in before)
            edits = (ListEdit(lesson.name, "patterns", before, after),)
            yield Finding(
                *place,
                "warning",
                "pattern-case",
                message,
                "Start it with (?i).",
                ("claude-hook",),
                edits,
            )


def _needs_capitals(sequence: Any) -> bool:
    def is_capital(item: Any) -> bool:
        operation, value = item
        ends = (
            [value] if operation.name == "LITERAL" else value if operation.name == "RANGE" else []
        )
        return bool(ends) and all(chr(code) != chr(code).lower() for code in ends)

    ignoring_case = 2
    return not sequence.state.flags & ignoring_case and any(
        is_capital(node)
        or (node[0].name == "IN" and all(map(is_capital, node[1])))
        or (
            not (node[0].name == "SUBPATTERN" and node[1][1] & ignoring_case)
            and any(map(_needs_capitals, children(node)))
        )
        for node in sequence
    )


@lru_cache(maxsize=4096)
def runs_away(pattern: str) -> bool:
    """Tries text that nearly matches, on patterns whose repeats hold choices."""
    tree = parse(pattern)
    loops = [node for node in nodes(tree) if node[0].name in REPEATS and node[1][1] > 10]
    risky = [
        loop for loop in loops if any(n[0].name in (*REPEATS, "BRANCH") for n in nodes(loop[1][2]))
    ]
    _probe.search(pattern, 0, [_sample(tree, loop).partition("\0")[0] + "\0" for loop in risky[:8]])
    return pattern in _probe.runaways


def _sample(sequence: Any, pumped: Any) -> str:
    """Text that the pattern matches, with one repeat run many times and a NUL after it."""
    text = ""
    for node in sequence:
        operation, value = node[0].name, node[1]
        if operation in REPEATS:
            body = _sample(value[2], pumped)
            needed = min(max(value[0], "\0" in body), _PUMPS)
            text += (body or "a") * _PUMPS + "\0" if node is pumped else body * needed
        elif inner := children(node):
            options = [_sample(child, pumped) for child in inner]
            text += next((option for option in options if "\0" in option), max(options, key=len))
        elif operation == "IN":
            text += "a" if value[0][0].name == "NEGATE" else _sample(value[:1], pumped)
        elif operation in ("LITERAL", "RANGE"):
            text += chr(value if operation == "LITERAL" else value[0])
        elif operation != "AT":
            text += _SAMPLE_OF_CLASS.get(getattr(value, "name", ""), "a")
    return text[:2000]
