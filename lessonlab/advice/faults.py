"""Faults in the text of one lesson: the causes behind what a runtime makes of it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import yaml

from lessonlab.changes.repairs import misread_items
from lessonlab.errors import did_you_mean
from lessonlab.library import safe_yaml
from lessonlab.library.header import find_header, line_at, mask_globs
from lessonlab.library.lesson import LIST_FIELDS, Lesson, as_written
from lessonlab.workspace.config import lookup

STATUSES = ("active", "automated", "deprecated", "archived", "draft")
_MATCH_FIELDS = (*LIST_FIELDS, "tools")
_KNOWN_FIELDS = {
    "tags",
    "state",
    "patch",
    "batch",
    "watch",
    "match",
    "status",
    "keywords",
    "patterns",
}


class Fault(NamedTuple):
    code: str
    line: int
    cause: str
    cure: str
    always: bool = False
    """It misleads even where the runtimes read exactly what the file says."""


def key_line(lesson: Lesson, key: str) -> int:
    found = re.search(rf"(?m)^[ \t]*[\"']?{re.escape(key)}[\"']?:", lesson.text)
    return line_at(lesson.text, found.start()) if found else 1


def faults_of(lesson: Lesson) -> Iterator[Fault]:
    """The most basic first."""
    if lesson.unreadable:
        yield Fault("unreadable", 1, lesson.unreadable, "Make it a plain UTF-8 file.")
        return
    yield from _fence_faults(lesson)
    if (header := find_header(lesson.text)) is None:
        return
    first = line_at(lesson.text, header.start)
    if (at := lesson.source.find("---")) >= 0:
        cause = "the frontmatter is cut at this `---`"
        yield Fault(
            "dashes", first + line_at(lesson.source, at) - 1, cause, "Escape or shorten it."
        )
    if lesson.yaml_problem:
        line, problem = lesson.yaml_problem
        cure = "Indent with spaces, and put text that holds `: ` or a quote in double quotes."
        yield Fault("bad-yaml", line, f"the frontmatter is not valid YAML ({problem})", cure)
        return
    if tab := re.search(r"(?m)^ *(?:\w+:|-)? *\t", lesson.source):
        line = first + line_at(lesson.source, tab.start()) - 1
        yield Fault("bad-yaml", line, "some YAML parsers refuse this tab", "Use spaces.")
    for offset, item in misread_items(lesson.source).items():
        cause = f"YAML does not read the unquoted `{item}` as that text"
        yield Fault("unquoted", first + offset, cause, "Put it in double quotes.", always=True)
    yield from _duplicate_keys(lesson, first)
    yield from _list_faults(lesson)
    yield from _status_faults(lesson)
    yield from _misspelt_keys(lesson)


def _fence_faults(lesson: Lesson) -> Iterator[Fault]:
    text = lesson.text
    if not text.lstrip("\ufeff \t\n").startswith("---"):
        return
    if find_header(text) is None:
        if re.match(r"\s*\w+:", text.partition("\n")[2]):
            yield Fault(
                "unclosed", 1, "the frontmatter has no closing `---` line", "Add one.", True
            )
    elif text.startswith("\ufeff"):
        yield Fault("fence", 1, "a byte order mark (BOM) hides the frontmatter", "Save it without.")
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
                yield Fault("duplicate-key", first + key.start_mark.line, cause, "Keep one.", True)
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
        elif isinstance(value, str) and "," in value and field != "patterns":
            cause = f"`{field}` is one string, which is not split at its commas"
            yield Fault("comma-string", line, cause, "Write it as a list.", always=True)
        elif set(lesson.items(field)) - set(as_written(value)):
            yield Fault("outside-match", line, f"`{field}` is not under `match:`", "Move it there.")
    if "globs" in lesson.fields or lesson.is_cursor_rule:
        cause = "it counts as a Cursor rule, whose `status` and `match` are ignored"
        cure = "Remove `globs`, or keep the rule in a .md lesson without it."
        yield Fault("cursor-rule", key_line(lesson, "globs"), cause, cure)


def _status_faults(lesson: Lesson) -> Iterator[Fault]:
    written, line = lesson.fields.get("status", "active"), key_line(lesson, "status")
    if lookup(lesson.fields, "match", "status") not in (None, lesson.status):
        cause = "`status` is indented under `match:`, where it is ignored"
        yield Fault("status-nested", line, cause, "Move it to the top level.", always=True)
    if lesson.status not in STATUSES:
        cure = f"Use one of {', '.join(STATUSES)}.{did_you_mean(lesson.status, STATUSES)}"
        yield Fault(
            "status-unknown", line, f"the status {written!r} is unknown, so it is off", cure, True
        )
    elif lesson.status == "active" and written != "active":
        cause = f"only exactly `active` loads, and its status is {written or 'empty'}"
        yield Fault("status-case", line, cause, "Write `status: active`.")


def _misspelt_keys(lesson: Lesson) -> Iterator[Fault]:
    match = lesson.fields.get("match")
    inner = [(key, _MATCH_FIELDS) for key in match] if isinstance(match, dict) else []
    outer = [(k, ("match", "status", "keywords")) for k in lesson.fields if k not in _KNOWN_FIELDS]
    for key, choices in inner + outer:
        near = key not in choices and did_you_mean(str(key), choices, closeness=0.8)
        if near:
            yield Fault(
                "misspelt-field",
                key_line(lesson, str(key)),
                f"`{key}` is ignored",
                near.strip(),
                True,
            )
