"""Faults in the text of one lesson: the causes behind what a runtime makes of it."""

import os
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import yaml

from lessonlab.changes.repairs import misread_items
from lessonlab.errors import did_you_mean
from lessonlab.lessons import safe_yaml
from lessonlab.lessons.header import find_header, line_at, mask_globs
from lessonlab.lessons.lesson import LIST_FIELDS, Lesson, as_written
from lessonlab.workspace.config import lookup

STATUSES = ("active", "automated", "deprecated", "archived", "draft")
_MATCH_FIELDS = (*LIST_FIELDS, "tools")
_TOP_FIELDS = ("match", "status", "keywords")
_NO_MISSPELLINGS = {*_TOP_FIELDS, "patterns", "tags", "state", "stats", "patch", "batch", "watch"}
_CURES_BY_YAML_ERROR = {
    "not a list of": "Write `key: value` lines between the `---` lines, or remove the first `---`.",
    "out of range": "Correct the date, or put it in quotes.",
    "must be in": "Correct the date, or put it in quotes.",
    "escape": "Put text with a backslash in single quotes.",
    "mapping values": "Put text that holds `: ` in double quotes.",
}


class Fault(NamedTuple):
    code: str
    line: int
    cause: str
    cure: str
    always: bool = False
    """It misleads even where the runtimes read exactly what the file says."""
    claude_hook_only: bool = False


def key_line(lesson: Lesson, key: str) -> int:
    found = re.search(rf"(?m)^[ \t]*[\"']?{re.escape(key)}[\"']?:", lesson.text)
    return line_at(lesson.text, found.start()) if found else 1


def faults_of(lesson: Lesson) -> Iterator[Fault]:
    """The most basic first."""
    if lesson.unreadable:
        yield _unreadable(lesson, lesson.unreadable)
        return
    yield from _fence_faults(lesson)
    if (header := find_header(lesson.text)) is None:
        return
    first = line_at(lesson.text, header.start)
    if lesson.yaml_problem:
        line, problem = lesson.yaml_problem
        cause = f"the frontmatter is not valid YAML ({problem})"
        yield Fault("bad-yaml", line, cause, _yaml_cure(lesson, line, problem))
    if (at := lesson.source.find("---")) >= 0:
        line, cause = first + line_at(lesson.source, at) - 1, "the frontmatter is cut at this `---`"
        cure = "Shorten it, or write it as `-\\x2d-` in double quotes."
        yield Fault("dashes", line, cause, cure)
    if lesson.yaml_problem:
        return
    if (tab := _refused_tab(lesson.source)) is not None:
        line = first + tab
        cause = "the hook's YAML parser refuses this tab"
        yield Fault("bad-yaml", line, cause, "Use spaces.", claude_hook_only=True)
    for offset, item in misread_items(lesson.source).items():
        cause = f"YAML does not read the unquoted `{item}` as that text"
        yield Fault("unquoted", first + offset, cause, "Put it in double quotes.", always=True)
    yield from _duplicate_keys(lesson, first)
    yield from _list_faults(lesson)
    yield from _status_faults(lesson)
    yield from _misspelt_keys(lesson)


def _unreadable(lesson: Lesson, reason: str) -> Fault:
    cure = "Save it as UTF-8." if "UTF-8" in reason else "Make it a readable file of ordinary size."
    if os.path.islink(lesson.entry.path) and not os.path.exists(lesson.entry.path):
        reason = f"it is a link to {os.readlink(lesson.entry.path)}, which does not exist"
        cure = "Correct the link, or remove it."
    return Fault("unreadable", 1, reason, cure)


def _yaml_cure(lesson: Lesson, line: int, problem: str) -> str:
    for sign, cure in _CURES_BY_YAML_ERROR.items():
        if sign in problem:
            return cure
    if "\t" in "".join(lesson.text.split("\n")[line - 1 : line]):
        return "Indent with spaces, not tabs."
    return "Line up the indentation, and put quotes around the whole of a value."


def _refused_tab(source: str) -> int | None:
    """The line, from 0, of a tab that libyaml accepts and PyYAML's own parser does not."""
    if "\t" not in source:
        return None
    try:
        safe_yaml.load(mask_globs(source), yaml.SafeLoader)
    except safe_yaml.YamlProblem as error:
        return error.line
    return None


def _fence_faults(lesson: Lesson) -> Iterator[Fault]:
    text = lesson.text
    if not text.lstrip("\ufeff \t\n").startswith("---"):
        return
    if find_header(text) is None:
        if re.match(r"\s*\w+:", text.partition("\n")[2]):
            cause = "the frontmatter has no closing `---` line"
            yield Fault("unclosed", 1, cause, "Add one.", always=True)
    elif text.startswith("\ufeff"):
        cause = "a byte order mark (BOM) hides the frontmatter"
        yield Fault("fence", 1, cause, "Save it as UTF-8 without a BOM.")
    elif not text.startswith("---"):
        yield Fault("fence", 1, "blank space before `---` hides the frontmatter", "Remove it.")
    elif text.startswith("----"):
        yield Fault("fence", 1, "the fence has more than three dashes", "Write `---`.")


def _duplicate_keys(lesson: Lesson, first: int) -> Iterator[Fault]:
    keys = re.findall(r"(?m)^ *(\w+):", lesson.source)
    if len(keys) == len(set(keys)):
        return
    try:
        nodes = [safe_yaml.compose(mask_globs(lesson.source))]
    except safe_yaml.YamlProblem:
        return
    for node in nodes:
        seen = set()
        for key, value in node.value if isinstance(node, yaml.MappingNode) else ():
            if str(key.value) in seen:
                cause = f"`{key.value}` is given twice, and only the last one counts"
                line = first + key.start_mark.line
                yield Fault("duplicate-key", line, cause, "Keep one.", always=True)
            seen.add(str(key.value))
            nodes.append(value)


def _list_faults(lesson: Lesson) -> Iterator[Fault]:
    match = lesson.fields.get("match", {})
    if not isinstance(match, dict):
        cause, cure = "`match` is empty or not a mapping", "Put `keywords:` under it, indented."
        yield Fault("bad-match", key_line(lesson, "match"), cause, cure)
        match = {}
    for field in LIST_FIELDS:
        value, line = match.get(field, []), key_line(lesson, field)
        if not isinstance(value, str | list) and (value or field != "session_categories"):
            yield Fault("not-a-list", line, f"`{field}` is empty or not a list", "Write `[]`.")
        elif field == "session_categories" and field in lesson.fields:
            cause = f"`{field}` is not under `match:`, so it is ignored"
            yield Fault("misplaced-field", line, cause, "Move it there.", always=True)
        elif isinstance(value, str) and "," in value and field != "patterns":
            cause = f"`{field}` is one string, which is not split at its commas"
            yield Fault("comma-string", line, cause, "Write it as a list.", always=True)
        elif set(lesson.items(field)) - set(as_written(value)):
            yield Fault("outside-match", line, f"`{field}` is not under `match:`", "Move it there.")
    if lesson.name.endswith(".mdc"):
        cause = "in a Cursor rule, `status` and `match` are ignored"
        yield Fault("cursor-rule", key_line(lesson, "match"), cause, "Make it a .md lesson.")
    elif "globs" in lesson.fields:
        cause = "`globs` makes it a Cursor rule, whose `status` and `match` are ignored"
        yield Fault("cursor-rule", key_line(lesson, "globs"), cause, "Remove `globs`.")


def _status_faults(lesson: Lesson) -> Iterator[Fault]:
    written, line = lesson.fields.get("status", "active"), key_line(lesson, "status")
    if lookup(lesson.fields, "match", "status") not in (None, lesson.status):
        cause = "`status` is indented under `match:`, where it is ignored"
        yield Fault("status-nested", line, cause, "Move it to the top level.", always=True)
    if lesson.status not in STATUSES:
        cure = f"Use one of {', '.join(STATUSES)}.{did_you_mean(lesson.status, STATUSES)}"
        cause = f"the status {written!r} is unknown, so it is off"
        yield Fault("status-unknown", line, cause, cure, always=True)
    elif lesson.status == "active" and written != "active":
        cause = f"only exactly `active` loads, and its status is {written or 'empty'}"
        yield Fault("status-case", line, cause, "Write `status: active`.")


def _misspelt_keys(lesson: Lesson) -> Iterator[Fault]:
    match = lesson.fields.get("match")
    inner = [(key, _MATCH_FIELDS) for key in match] if isinstance(match, dict) else []
    outer = [(key, _TOP_FIELDS) for key in lesson.fields if key not in _NO_MISSPELLINGS]
    for key, choices in inner + outer:
        if key not in choices and (hint := _nearest(str(key), choices)):
            line = key_line(lesson, str(key))
            yield Fault("misspelt-field", line, f"`{key}` is ignored", hint, always=True)


@lru_cache(maxsize=1024)
def _nearest(key: str, choices: tuple[str, ...]) -> str:
    return did_you_mean(key, choices, closeness=0.8).strip()
