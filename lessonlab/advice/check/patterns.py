"""Finds patterns that are invalid, that a runtime can never match, or that take too long."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from lessonlab.advice.check.backtracking import runs_away, sample
from lessonlab.advice.check.finding import Finding, Severity, names_of
from lessonlab.changes.draft import ListEdit
from lessonlab.lessons.lesson import Lesson
from lessonlab.matching.pattern_shape import Node, children, invalid_because, parse
from lessonlab.matching.slow_texts import Slowness
from lessonlab.runtimes.interface import Runtime


def pattern_findings(
    lesson: Lesson, loading: list[Runtime], slow: Mapping[str, Slowness]
) -> Iterator[Finding]:
    """`slow` holds the patterns that were too slow on past text."""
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
    """In `error|Error`, the author has already allowed for lower case."""
    if not _needs_capitals(option):
        return False
    others = {sample(other) for other in options} - {sample(option)}
    return sample(option).lower() not in others
