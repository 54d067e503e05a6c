"""One lesson as its author meant it, even when no runtime can read the file."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from lessonlab.lessons import safe_yaml
from lessonlab.lessons.files import RETIRED_SUFFIX, Files, LessonFile, Unreadable
from lessonlab.lessons.header import find_header, first_heading, line_at, quote_globs
from lessonlab.workspace.config import lookup, strings

LIST_FIELDS = ("keywords", "patterns", "session_categories")


@dataclass(frozen=True)
class Lesson:
    entry: LessonFile
    folder: Path
    text: str
    source: str
    """The YAML between the fences."""
    fields: dict[str, Any]
    body: str
    unreadable: str | None = None
    yaml_problem: tuple[int, str] | None = None

    @cached_property
    def name(self) -> str:
        return self.entry.name.removesuffix(RETIRED_SUFFIX)

    @property
    def renamed_away(self) -> bool:
        return self.entry.name.endswith(RETIRED_SUFFIX)

    @cached_property
    def is_skill(self) -> bool:
        return self.name.rpartition("/")[2].lower() == "skill.md"

    @property
    def is_cursor_rule(self) -> bool:
        return self.name.endswith(".mdc") or "globs" in self.fields

    @cached_property
    def stem(self) -> str:
        return stem_of(self.name)

    @cached_property
    def title(self) -> str:
        return first_heading(self.body) or self.stem

    @cached_property
    def status(self) -> str:
        if self.renamed_away:
            return "archived"
        return str(self.fields.get("status") or "active").strip().lower()

    @cached_property
    def category(self) -> str:
        """The `category` field, else the folder that holds the lesson."""
        folders = (self.folder.name, *self.entry.parts[: -2 if self.is_skill else -1])
        return self.text_field("category") or folders[-1]

    @cached_property
    def keywords(self) -> list[str]:
        return self.items("keywords")

    def text_field(self, key: str) -> str:
        value = self.fields.get(key)
        return value.strip() if isinstance(value, str) else ""

    def items(self, field: str) -> list[str]:
        """A `match` list as written, with any top-level list of the same name."""
        found = as_written(lookup(self.fields, "match", field))
        if field in ("keywords", "patterns"):
            found += top_level_items(self.fields.get(field))
        return list(dict.fromkeys(found))

    def section(self, heading: str) -> str:
        pattern = rf"^##[ \t]+{heading}[ \t:]*\n((?:^```.*?^```|.)*?)(?=^#{{1,2}} |\Z)"
        found = re.search(pattern, self.body, re.IGNORECASE | re.MULTILINE | re.DOTALL)
        return found[1].strip() if found else ""

    def line_of(self, *needles: str) -> int:
        """The first line that holds one of the needles, tried in order."""
        offsets = (self.text.find(needle) for needle in needles)
        return next((line_at(self.text, offset) for offset in offsets if offset >= 0), 1)

    @property
    def target_grades(self) -> tuple[str, ...]:
        return tuple(strings(self.fields.get("target_grade")))


def stem_of(name: str) -> str:
    """A lesson's short name: its file stem, or a skill's folder."""
    *folders, file = name.split("/")
    return folders[-1] if folders and file.lower() == "skill.md" else file.rsplit(".", 1)[0]


def aliases_of(name: str) -> set[str]:
    """The ways to name a lesson, in lower case: path suffixes, with or without the ending."""
    parts = name.lower().split("/")
    endings = {"/".join(parts[n:]) for n in range(len(parts))}
    endings |= {ending.rsplit(".", 1)[0] for ending in endings}
    return endings | {ending.removesuffix("/skill") for ending in endings}


def top_level_items(value: object) -> list[str]:
    """Outside `match`, one string is split at its commas."""
    return as_written(value.split(",") if isinstance(value, str) else value)


def as_written(value: object) -> list[str]:
    """List items as text, also those that YAML took for a number or a mapping."""
    found = []
    for item in value if isinstance(value, list) else [value]:
        if isinstance(item, dict) and len(item) == 1:
            ((key, rest),) = item.items()
            item = f"{key}: {'' if rest is None else rest}"
        if item is not None and str(item).strip():
            found.append(str(item).strip())
    return found


def read_lesson(files: Files, folder: Path, entry: LessonFile) -> Lesson:
    try:
        text = files.text(entry.real)
    except Unreadable as error:
        return Lesson(entry, folder, "", "", {}, "", unreadable=str(error))
    header = find_header(text)
    if header is None:
        return Lesson(entry, folder, text, "", {}, text.lstrip("\ufeff").strip())
    source, body = text[header.start : header.end], text[header.body :].strip()
    try:
        # With the newline, this is the runtimes' text too, so that one parse serves all.
        fields = safe_yaml.load(quote_globs("\n" + source)) or {}
        if not isinstance(fields, dict):
            raise safe_yaml.YamlProblem("it is not a list of `key: value` lines", 1)
    except safe_yaml.PastLimit as error:
        return Lesson(entry, folder, text, source, {}, body, unreadable=str(error))
    except safe_yaml.YamlProblem as error:
        problem = line_at(text, header.start) + max(error.line - 1, 0), str(error)
        return Lesson(entry, folder, text, source, _salvage(source), body, yaml_problem=problem)
    return Lesson(entry, folder, text, source, fields, body)


def _salvage(source: str) -> dict[str, Any]:
    """What broken frontmatter evidently says, read line by line."""

    def bare(value: str) -> str:
        value = value.strip()
        return value[1:-1] if len(value) > 1 and value[0] == value[-1] in "\"'" else value

    lists: dict[str, list[str]] = {}
    fields: dict[str, Any] = {"match": lists}
    key = ""
    for line in source.split("\n"):
        if line.lstrip().startswith("- "):
            lists.setdefault(key, []).append(bare(line.lstrip()[2:]))
        elif pair := re.match(r"\s*(\w+):(.*)", line):
            key, value = pair[1], pair[2].strip()
            if value.startswith("["):
                lists[key] = [bare(item) for item in value.strip("[]").split(",")]
            elif value and key != "match":
                fields[key] = bare(value)
    return fields
