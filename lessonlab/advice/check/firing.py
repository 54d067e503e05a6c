"""Lessons that load in full, and still do not fire or arrive where their author expects."""

import re
import unicodedata
from collections.abc import Iterator

from lessonlab.advice.check.finding import Finding, Severity, names_of
from lessonlab.changes.authoring import placeholders_in
from lessonlab.lessons.formats.match_block import TOOLS
from lessonlab.lessons.lesson import Lesson
from lessonlab.runtimes.interface import Runtime
from lessonlab.runtimes.model import Channel, LoadedLibrary
from lessonlab.runtimes.snapshot import Snapshot
from lessonlab.text import count
from lessonlab.workspace.config import lookup

_PATTERN_SYNTAX = re.compile(
    r"\w\.[*+]\??\w|\w \.[*+] \w|\\[bdsw][+*]|^\\b|\\b$|\(\?[i:]|\(\w+\|\w+\)"
)
_INVISIBLE = re.compile("[\xa0\xad\u200b\u2060\ufeff]")
_IN_CURLY_QUOTES = re.compile("“.*”|‘.*’")


def firing_findings(
    snapshot: Snapshot, lesson: Lesson, loading: list[Runtime]
) -> Iterator[Finding]:
    """Yield what would surprise the author of a lesson that these runtimes load."""
    names = names_of(loading)
    for keyword in lesson.keywords:
        yield from _keyword_findings(lesson, keyword, names)
    yield from _stray_file(lesson, names)
    yield from _unread_fields(lesson, loading)
    for runtime in loading:
        yield from _undelivered(lesson, runtime, snapshot.loaded(runtime.name))
    name = lesson.text_field("name")
    if lesson.keywords and not lesson.format.owns_folder and re.fullmatch(r"\w+", name):
        line = lesson.line_of_key("name")
        message = f"Its name `{name}` is a trigger too, even inside other words."
        cure = "Remove `name`, unless that is meant."
        yield Finding(lesson.name, line, "info", "name-trigger", message, cure, names)


def _keyword_findings(lesson: Lesson, keyword: str, runtimes: tuple[str, ...]) -> Iterator[Finding]:
    def warning(code: str, message: str, cure: str) -> Finding:
        line = max(lesson.line_of(keyword), lesson.line_of_key("keywords"))
        return Finding(lesson.name, line, "warning", code, message, cure, runtimes)

    if keyword == "*":
        yield warning("lone-star", "A lone `*` never matches.", "Remove it.")
    elif _PATTERN_SYNTAX.search(keyword):
        message = f"`{keyword}` looks like a regular expression, but a keyword is plain text."
        yield warning("pattern-as-keyword", message, "Move it to `match.patterns`.")
    elif oddity := _odd_characters(keyword):
        message = f"`{keyword}` matches only text that has {oddity}."
        yield warning("odd-character", message, "Type it again.")


def _odd_characters(keyword: str) -> str | None:
    if found := _INVISIBLE.search(keyword):
        return f"the invisible character U+{ord(found[0]):04X}"
    if _IN_CURLY_QUOTES.fullmatch(keyword):
        return "these curly quotes"
    if not unicodedata.is_normalized("NFC", keyword):
        return "its accents as separate characters"
    return None


def _stray_file(lesson: Lesson, runtimes: tuple[str, ...]) -> Iterator[Finding]:
    """Warn of a file that is loaded from a folder in which nobody keeps lessons."""
    for folder in lesson.subfolders:
        has_trigger = lesson.keywords or lesson.text_field("name")
        if has_trigger and (folder == "node_modules" or folder.startswith(".")):
            message = f"It lies under {folder}, and is loaded as a lesson all the same."
            cure = "Move it out of the lesson folder, or to an ordinary subfolder."
            yield Finding(lesson.name, 1, "warning", "stray-file", message, cure, runtimes)
            return


def _unread_fields(lesson: Lesson, loading: list[Runtime]) -> Iterator[Finding]:
    """Note the gates and triggers that only some runtimes know."""
    ungated = names_of(runtime for runtime in loading if not runtime.gates_by_category)
    if ungated and lesson.items("session_categories"):
        line = lesson.line_of_key("session_categories")
        message = "It fires in every category: only claude-hook reads `session_categories`."
        yield Finding(lesson.name, line, "info", "categories-ignored", message, runtimes=ungated)
    blind = names_of(runtime for runtime in loading if Channel.TOOL not in runtime.channels)
    if blind and lesson.keywords and TOOLS.read(lesson):
        line = lesson.line_of_key("tools")
        message = "Using a tool does not trigger it: only gptme itself reads `match.tools`."
        yield Finding(lesson.name, line, "info", "tools-ignored", message, runtimes=blind)


def _undelivered(lesson: Lesson, runtime: Runtime, loaded: LoadedLibrary) -> Iterator[Finding]:
    names = (runtime.name,)
    if reason := runtime.too_long(loaded, lesson.name):
        message = f"It never arrives whole: {reason}."
        cure = "Shorten it, and move the detail to a file that it links to."
        yield Finding(lesson.name, 1, "warning", "too-long", message, cure, names)
    rule = loaded.rule(lesson.name)
    if runtime.gates_by_harness and rule and rule.other_harness:
        line = lesson.line_of_key("harness")
        message = "It never fires in Claude Code: `metadata.harness` does not list `claude-code`."
        listed = str(lookup(lesson.fields, "metadata", "harness")).lower()
        severity: Severity = "warning" if "claude" in listed else "info"
        yield Finding(lesson.name, line, severity, "other-harness", message, runtimes=names)
    elif runtime.gates_by_category and rule and rule.categories:
        line = lesson.line_of_key("session_categories")
        message = f"It fires only in sessions of the category {' or '.join(rule.categories)}."
        yield Finding(lesson.name, line, "info", "category-gate", message, runtimes=names)


def template_findings(lesson: Lesson) -> Iterator[Finding]:
    left = placeholders_in(lesson.text)
    if left and lesson.status == "active":
        line = min(left)
        message = f"The template's text is left in {count(len(left), 'line')}: “{left[line]}”"
        cure = "Replace it, or remove that section: the agent reads it too."
        yield Finding(lesson.name, line, "warning", "template-text", message, cure)
