"""A Markdown file with frontmatter, as its author meant it, even when no runtime can read it."""

import marshal
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b
from pathlib import Path
from typing import Any, Generic, NamedTuple, Self, TypeVar

import frontmatter
from frontmatter.default_handlers import YAMLHandler

from lessonlab.lessons import safe_yaml
from lessonlab.lessons.files import RETIRED_SUFFIX, Files, LessonFile, Unreadable
from lessonlab.outline import find_section

Parsed = TypeVar("Parsed")
_MOST_ANSWERS = 50_000
_REPEATABLE = 2
"""The last version of `marshal` that always writes equal values alike."""

MEMOS: list["Memo[Any]"] = []
BOM = "\ufeff"
LEADING_BLANKS = BOM + " \t\r\n"
_UNQUOTED_GLOB = re.compile(r"^([^\S\n]*globs:[^\S\n]*)(\*[^\"'\r\n]+)(?=\r?$)", re.MULTILINE)
_HEADING = re.compile(r"^#\s+(.+)$", re.MULTILINE)
NOT_A_MAPPING = "it is not a list of `key: value` lines"
_KEY_AND_VALUE = re.compile(r"\s*(?P<key>\w+):(?P<value>.*)")


class Memo(Generic[Parsed]):
    """A parser whose answer depends on its arguments alone. Answers are shared: change none."""

    def __init__(self, parse: Callable[..., Parsed]) -> None:
        self.parse = parse
        self.stored: dict[bytes, Parsed] = {}
        """An earlier process's answers, by the digest of the arguments."""
        self._answers: dict[tuple[object, ...], Parsed] = {}
        self.newly_parsed = 0
        MEMOS.append(self)

    def __call__(self, *arguments: str | bool) -> Parsed:
        if arguments in self._answers:
            return self._answers[arguments]
        answer = self.stored.get(_key(arguments)) if self.stored else None
        if answer is None:
            answer = self.parse(*arguments)
            self.newly_parsed += 1
        if len(self._answers) >= _MOST_ANSWERS:
            self._answers = {}
        self._answers[arguments] = answer
        return answer

    def worth_storing(self) -> dict[bytes, Parsed]:
        """The answers that this process used, or the stored ones if it had no use for any."""
        used = {_key(arguments): answer for arguments, answer in self._answers.copy().items()}
        return used or self.stored


def _key(arguments: tuple[Any, ...]) -> bytes:
    return blake2b(marshal.dumps(arguments, _REPEATABLE), digest_size=16).digest()


class FrontmatterSpan(NamedTuple):
    """Offsets of the YAML between the fences, and of the body after them."""

    start: int
    end: int
    body: int


def find_header(text: str) -> FrontmatterSpan | None:
    """Locate the frontmatter that `Document.read` parses, for edits and for line numbers."""
    fence = YAMLHandler.FM_BOUNDARY
    assert fence is not None
    skipped = len(text) - len(text.lstrip(LEADING_BLANKS))
    if not fence.match(text[skipped:]):
        return None
    start = text.find("\n", skipped) + 1
    if start and (closing := fence.search(text, start)):
        return FrontmatterSpan(start, closing.start(), closing.end())
    return None


def opens_with_fence(text: str) -> bool:
    return text.lstrip(LEADING_BLANKS).startswith("---")


def cut(text: str) -> tuple[str | None, str]:
    """The runtimes' rule: `---` at the very start, up to the next `---` anywhere."""
    source, closing, body = text.removeprefix("---").partition("---")
    if text.startswith("---") and closing:
        return source, body.strip()
    return None, text


def quote_globs(source: str) -> str:
    """Cursor writes `globs: *.py`, which YAML would take for an alias."""
    return _UNQUOTED_GLOB.sub(r'\1"\2"', source) if "globs:" in source else source


def mask_globs(source: str) -> str:
    """Make unquoted globs parse without moving any offset."""
    return _UNQUOTED_GLOB.sub(lambda found: found[1] + "x" * len(found[2]), source)


def first_heading(body: str) -> str | None:
    """The title by the runtimes' rule, which also looks inside code blocks."""
    found = _HEADING.search(body)
    return found[1].strip() if found else None


def line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


class BrokenYaml(NamedTuple):
    line: int
    problem: str


class _GuardedYaml(YAMLHandler):
    """Loads one file's frontmatter within safe limits, and notes its text and any problem."""

    # Its own also takes the blank lines after a fence, which would shift line numbers.
    FM_BOUNDARY = re.compile(r"^-{3,}[^\S\n]*$", re.MULTILINE)
    source = ""
    problem: safe_yaml.YamlProblem | None = None

    def load(self, fm: str, **_: object) -> dict[str, Any]:
        self.source = fm.removeprefix("\n")
        try:
            return _parse(fm)
        except safe_yaml.YamlProblem as problem:
            self.problem = problem
            return {}


@dataclass(frozen=True)
class Document:
    entry: LessonFile
    folder: Path
    text: str
    source: str
    """The YAML between the fences."""
    fields: dict[str, Any]
    body: str
    unreadable: str | None = None
    yaml_problem: BrokenYaml | None = None

    @classmethod
    def read(cls, files: Files, folder: Path, entry: LessonFile) -> Self:
        """Read a file with python-frontmatter, after any BOM or blank lines."""
        try:
            text = files.text(entry.real)
        except Unreadable as error:
            return cls(entry, folder, "", "", {}, "", unreadable=str(error))
        visible = text.lstrip(LEADING_BLANKS)
        yaml = _GuardedYaml()
        if not yaml.detect(visible):
            return cls(entry, folder, text, "", {}, visible.strip())
        fields, body = frontmatter.parse(visible, handler=yaml)
        if yaml.problem is None:
            return cls(entry, folder, text, yaml.source, fields, body)
        if isinstance(yaml.problem, safe_yaml.PastLimit):
            return cls(entry, folder, text, yaml.source, {}, body, unreadable=str(yaml.problem))
        fence_line = line_at(text, len(text) - len(visible))
        broken = BrokenYaml(fence_line + max(yaml.problem.line, 1), str(yaml.problem))
        return cls(
            entry, folder, text, yaml.source, _salvage(yaml.source), body, yaml_problem=broken
        )

    @cached_property
    def name(self) -> str:
        return self.entry.name.removesuffix(RETIRED_SUFFIX)

    @property
    def renamed_away(self) -> bool:
        return self.entry.name.endswith(RETIRED_SUFFIX)

    @property
    def subfolders(self) -> tuple[str, ...]:
        """The folders between the lesson folder and the file."""
        return self.entry.parts[:-1]

    def text_field(self, key: str) -> str:
        value = self.fields.get(key)
        return value.strip() if isinstance(value, str) else ""

    def section(self, heading: str) -> str:
        return find_section(self.body, heading)

    def line_of(self, *needles: str) -> int:
        """The first line that holds one of the needles, tried in order."""
        for needle in needles:
            if needle in self.text:
                return line_at(self.text, self.text.index(needle))
        return 1

    def line_of_key(self, key: str) -> int:
        found = re.search(rf"(?m)^[ \t]*[\"']?{re.escape(key)}[\"']?:", self.text)
        return line_at(self.text, found.start()) if found else 1


def as_written(value: object) -> list[str]:
    """List items as text, also those that YAML took for a number or a mapping."""
    found = []
    for item in value if isinstance(value, list) else [value]:
        if isinstance(item, dict) and len(item) == 1:
            ((key, rest),) = item.items()
            item = f"{key}:" if rest is None else f"{key}: {rest}"
        if item is not None and str(item).strip():
            found.append(str(item).strip())
    return found


def top_level_items(value: object) -> list[str]:
    """The items of a list outside `match`, where one string is split at its commas."""
    return as_written(value.split(",") if isinstance(value, str) else value)


@Memo
def _parse(source: str) -> dict[str, Any]:
    fields = safe_yaml.load(quote_globs(source)) or {}
    if not isinstance(fields, dict):
        raise safe_yaml.YamlProblem(NOT_A_MAPPING, 1)
    return fields


def _salvage(source: str) -> dict[str, Any]:
    """What broken frontmatter evidently says. Its indentation is not trusted."""
    lists: dict[str, list[str]] = {}
    fields: dict[str, Any] = {}
    key = ""
    for line in source.split("\n"):
        if line.lstrip().startswith("- "):
            item = line.lstrip().removeprefix("- ")
            lists.setdefault(key, []).append(_unquoted(item))
        elif pair := _KEY_AND_VALUE.match(line):
            key = pair["key"]
            value = pair["value"].strip()
            if key == "match":
                fields[key] = lists
            elif value.startswith("["):
                lists[key] = [_unquoted(item) for item in value.strip("[]").split(",")]
            elif value:
                fields[key] = _unquoted(value)
    return fields if "match" in fields else lists | fields


def _unquoted(value: str) -> str:
    value = value.strip()
    is_quoted = len(value) > 1 and value[0] == value[-1] and value[0] in "\"'"
    return value[1:-1] if is_quoted else value
