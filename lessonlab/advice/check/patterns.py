"""Finds patterns that are invalid, that a runtime can never match, or that take too long."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from lessonlab.advice.check.finding import Finding, Severity, names_of
from lessonlab.changes.draft import ListEdit
from lessonlab.lessons.lesson import Lesson
from lessonlab.matching.pattern_guard import PatternGuard
from lessonlab.matching.pattern_shape import REPEATS, Node, children, invalid_because, nodes, parse
from lessonlab.matching.slow_texts import Slowness
from lessonlab.runtimes.interface import Runtime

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
    """Tell whether a pattern can run away. Only one whose repeats hold choices can."""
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


def pattern_findings(
    lesson: Lesson, loading: list[Runtime], slow: Mapping[str, Slowness]
) -> Iterator[Finding]:
    """Check a lesson's patterns. `slow` holds those that were too slow on past text."""
    for pattern in lesson.items("patterns"):
        if finding := _finding(lesson, pattern, loading, slow.get(pattern)):
            yield finding


def _finding(
    lesson: Lesson, pattern: str, loading: list[Runtime], slowness: Slowness | None
) -> Finding | None:
    # In double quotes, the file spells it with escapes.
    spellings = pattern, pattern.replace("\\", "\\\\"), pattern.replace("\b", "\\b")
    line = lesson.line_of(*spellings, "patterns:")

    def for_all(severity: Severity, code: str, message: str, cure: str) -> Finding:
        return Finding(lesson.name, line, severity, code, message, cure, names_of(loading))

    if reason := invalid_because(pattern):
        message = f"The pattern `{pattern}` is invalid ({reason}), so it never matches."
        cure = "Correct it. A backslash makes a sign such as `(` plain text."
        return for_all("error", "bad-pattern", message, cure)
    if runs_away(pattern):
        message = f"The pattern `{pattern}` backtracks so long that it can hang the agent."
        cure = "Do not repeat a part that can match the same text in several ways."
        return for_all("error", "runaway-pattern", message, cure)
    if slowness:
        cure = "Drop a leading `.*`, and bound the other repeats, as in `.{0,80}`."
        return for_all("warning", "slow-pattern", slowness.said_of(pattern), cure)
    if "\b" in pattern:
        message = "In double quotes, YAML turns `\\b` into a backspace, which never matches."
        return for_all("warning", "pattern-escape", message, "Put the pattern in single quotes.")
    exact = names_of(runtime for runtime in loading if not runtime.patterns_ignore_case)
    if exact and _needs_capitals(parse(pattern)):
        message = f"The hook lower-cases the text, so the capitals in `{pattern}` never match."
        cure = "Start it with (?i)."
        edits = (_ignoring_case(lesson, pattern),)
        return Finding(lesson.name, line, "warning", "pattern-case", message, cure, exact, edits)
    return None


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
            return _is_capital(value)
        case "RANGE":
            return all(map(_is_capital, value))
        case "IN":
            return all(map(_node_needs_capitals, value))
        case "SUBPATTERN":
            _, flags_added, _, _ = value
            if flags_added & re.IGNORECASE:
                return False
        case "BRANCH":
            options = children(node)
            return any(_lacks_lower_case_twin(option, options) for option in options)
    return any(map(_needs_capitals, children(node)))


def _is_capital(code_point: int) -> bool:
    return chr(code_point) != chr(code_point).lower()


def _lacks_lower_case_twin(option: Any, options: list[Any]) -> bool:
    """Tell whether an option lacks a lower-case twin, such as `Error` has in `error|Error`."""
    if not _needs_capitals(option):
        return False
    others = {sample(other) for other in options} - {sample(option)}
    return sample(option).lower() not in others
