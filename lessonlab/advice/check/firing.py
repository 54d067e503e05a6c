"""Lessons that load in full, and still do not fire or arrive where their author expects."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from lessonlab.advice.check.finding import Finding, Severity, names_of
from lessonlab.lessons.lesson import Lesson
from lessonlab.runtimes.choice import RuntimeChoice, doubled_hooks
from lessonlab.runtimes.claude_code.hook import line_in
from lessonlab.runtimes.interface import Runtime
from lessonlab.runtimes.model import Channel, Problem, Rule
from lessonlab.runtimes.reach import reach_problems
from lessonlab.runtimes.snapshot import Snapshot
from lessonlab.workspace.config import lookup
from lessonlab.workspace.root import Workspace
from lessonlab.workspace.settings import SETTINGS_FILE

_PATTERN_SYNTAX = re.compile(
    r"\w\.[*+]\??\w|\w \.[*+] \w|\\[bdsw][+*]|^\\b|\\b$|\(\?[i:]|\(\w+\|\w+\)"
)
_INVISIBLE = re.compile("[\xa0\xad\u200b\u2060\ufeff]")
_IN_CURLY_QUOTES = re.compile("“.*”|‘.*’")


class _Surprise(NamedTuple):
    code: str
    message: str
    cure: str


def surprise_findings(
    snapshot: Snapshot, lesson: Lesson, loading: list[Runtime]
) -> Iterator[Finding]:
    names = names_of(loading)
    for keyword in lesson.keywords:
        if surprise := _keyword_surprise(keyword):
            code, message, cure = surprise
            line = max(lesson.line_of(keyword), lesson.line_of_key("keywords"))
            yield Finding(lesson.name, line, "warning", code, message, cure, names)
    yield from _stray_file(lesson, names)
    yield from _unread_fields(lesson, loading)
    for runtime in loading:
        if rule := snapshot.loaded(runtime.name).rule(lesson.name):
            yield from _gates(lesson, runtime, rule)
    name = lesson.text_field("name")
    if lesson.keywords and not lesson.format.owns_folder and re.fullmatch(r"\w+", name):
        line = lesson.line_of_key("name")
        message = f"Its name `{name}` is a trigger too, even inside other words."
        cure = "Remove `name`, unless that is meant."
        yield Finding(lesson.name, line, "info", "name-trigger", message, cure, names)


def _keyword_surprise(keyword: str) -> _Surprise | None:
    if keyword == "*":
        return _Surprise("lone-star", "A lone `*` never matches.", "Remove it.")
    if _PATTERN_SYNTAX.search(keyword):
        message = f"`{keyword}` looks like a regular expression, but a keyword is plain text."
        return _Surprise("pattern-as-keyword", message, "Move it to `match.patterns`.")
    if oddity := _odd_characters(keyword):
        message = f"`{keyword}` matches only text that has {oddity}."
        return _Surprise("odd-character", message, "Type it again.")
    return None


def _odd_characters(keyword: str) -> str | None:
    if found := _INVISIBLE.search(keyword):
        return f"the invisible character U+{ord(found[0]):04X}"
    if _IN_CURLY_QUOTES.fullmatch(keyword):
        return "these curly quotes"
    if not unicodedata.is_normalized("NFC", keyword):
        return "its accents as separate characters"
    return None


def _stray_file(lesson: Lesson, runtimes: tuple[str, ...]) -> Iterator[Finding]:
    """A file that is loaded from a folder in which nobody keeps lessons."""
    for folder in lesson.subfolders:
        has_trigger = lesson.keywords or lesson.text_field("name")
        if has_trigger and (folder == "node_modules" or folder.startswith(".")):
            message = f"It lies under {folder}, and is loaded as a lesson all the same."
            cure = "Move it out of the lesson folder, or to an ordinary subfolder."
            yield Finding(lesson.name, 1, "warning", "stray-file", message, cure, runtimes)
            return


def _unread_fields(lesson: Lesson, loading: list[Runtime]) -> Iterator[Finding]:
    """Gates and triggers that only some runtimes know."""
    ungated = names_of(runtime for runtime in loading if not runtime.gates_by_category)
    if ungated and lesson.items("session_categories"):
        line = lesson.line_of_key("session_categories")
        message = "It fires in every category: only claude-hook reads `session_categories`."
        yield Finding(lesson.name, line, "info", "categories-ignored", message, runtimes=ungated)
    blind = names_of(runtime for runtime in loading if Channel.TOOL not in runtime.channels)
    if blind and lesson.keywords and lookup(lesson.fields, "match", "tools"):
        line = lesson.line_of_key("tools")
        message = "Using a tool does not trigger it: only gptme itself reads `match.tools`."
        yield Finding(lesson.name, line, "info", "tools-ignored", message, runtimes=blind)


def _gates(lesson: Lesson, runtime: Runtime, rule: Rule) -> Iterator[Finding]:
    names = (runtime.name,)
    if runtime.gates_by_harness and rule.other_harness:
        line = lesson.line_of_key("harness")
        message = "It never fires in Claude Code: `metadata.harness` does not list `claude-code`."
        listed = str(lookup(lesson.fields, "metadata", "harness")).lower()
        severity: Severity = "warning" if "claude" in listed else "info"
        yield Finding(lesson.name, line, severity, "other-harness", message, runtimes=names)
    elif runtime.gates_by_category and rule.categories:
        line = lesson.line_of_key("session_categories")
        message = f"It fires only in sessions of the category {' or '.join(rule.categories)}."
        yield Finding(lesson.name, line, "info", "category-gate", message, runtimes=names)


def set_up_findings(snapshot: Snapshot) -> Iterator[Finding]:
    workspace = snapshot.workspace
    for runtime in snapshot.runtimes:
        for problem in runtime.problems(workspace):
            yield _finding(workspace, problem, (runtime.name,))
    for problem in reach_problems(snapshot):
        yield _finding(workspace, problem, ())
    for problem in doubled_hooks(workspace):
        yield _finding(workspace, problem, RuntimeChoice.of(workspace).hooks)
    for name in workspace.settings.hook.exempt:
        if not snapshot.library.named(name):
            line = line_in(workspace.root / SETTINGS_FILE, name)
            message = f"`exempt` names {name!r}, which is no lesson."
            cure = "Correct the name, or dropout may withhold the lesson."
            yield Finding(SETTINGS_FILE, line, "warning", "unknown-exempt", message, cure)


def _finding(workspace: Workspace, problem: Problem, runtimes: tuple[str, ...]) -> Finding:
    return Finding(
        file=workspace.name_of(problem.file),
        line=problem.line,
        severity=problem.severity,
        code=problem.code,
        message=problem.message,
        cure=problem.cure,
        runtimes=runtimes,
    )


def length_findings(
    snapshot: Snapshot, lesson: Lesson, loading: list[Runtime]
) -> Iterator[Finding]:
    for runtime in loading:
        if reason := runtime.too_long(snapshot.loaded(runtime.name), lesson.name):
            message = f"It never arrives whole: {reason}."
            cure = "Shorten it, and move the detail to a file that it links to."
            yield Finding(lesson.name, 1, "warning", "too-long", message, cure, (runtime.name,))
