"""The sections of a workspace's own always-loaded files, each read as a lesson is."""

import json
import os
import re
import tomllib
from collections import Counter
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from lessonlab.lessons.document import Document, line_at
from lessonlab.lessons.faults import Fault
from lessonlab.lessons.files import Files, LessonFile
from lessonlab.lessons.formats.interface import LessonFormat
from lessonlab.lessons.lesson import Lesson
from lessonlab.workspace.always_loaded import CLIENTS, Contents, LoadedFile, markdown
from lessonlab.workspace.always_loaded.markdown import Section, Span, sections_in
from lessonlab.workspace.config import Table
from lessonlab.workspace.settings import CHECKS_TABLE, SETTINGS_FILE

OPENING = "top"
"""The name of the text above a file's first heading."""
_IMPORT_LINE = re.compile(r"^[ \t]*@\S+[ \t\r]*$", re.MULTILINE)


class SectionFormat(LessonFormat):
    """A section has no frontmatter, so its check is kept in lessonlab.toml."""

    noun = "section"
    folders = ()
    lists = {}
    texts = ()
    switch = None
    native_reader = "its client"

    def claims(self, document: Document) -> bool:
        return isinstance(document, SectionRule)

    def faults(self, document: Document) -> Iterable[Fault]:
        return ()


@dataclass(frozen=True, kw_only=True)
class SectionRule(Lesson):
    """A section, named like `CLAUDE.md#Formatting`. `text` has its subsections too.

    Its `body` is what the model gets up to its first subsection, with no heading.
    If that is nothing and it has a check, the subsections stand in.
    """

    file: str
    harness: str
    """That of the first client that loads it."""
    part: Section
    tokens: int
    """Of its heading and its body."""

    @cached_property
    def name(self) -> str:
        return self.entry.name

    @property
    def renamed_away(self) -> bool:
        return False

    @cached_property
    def format(self) -> LessonFormat:
        return SectionFormat()

    @cached_property
    def category(self) -> str:
        return self.file

    @property
    def rule(self) -> str:
        return self.body

    @property
    def aliases(self) -> set[str]:
        """The ways to name it, in lower case."""
        files = (self.file, os.path.basename(self.entry.path), "")
        titles = (self.name.removeprefix(f"{self.file}#"), self.title)
        names = (f"{file}#{title}" for file in files for title in titles)
        return {name.lower() for name in (*names, *titles)}

    def written(self, field: str) -> str:
        return self.part.title if field == "title" else ""

    def faults(self) -> list[Fault]:
        return []


def stored_checks(files: Files) -> Table:
    """Return the `check` values in lessonlab.toml, as drafted, by their sections' names."""
    content = files.read_or_none(os.path.realpath(files.workspace.root / SETTINGS_FILE)) or b""
    try:
        checks: Table = tomllib.loads(content.decode("utf-8-sig")).get(CHECKS_TABLE, {})
    except ValueError:  # It broke after the settings were read, and the next reading says so.
        return {}
    return checks


def line_of_check(files: Files, name: str) -> int:
    """Return the line of lessonlab.toml that names a section."""
    content = files.read_or_none(os.path.realpath(files.workspace.root / SETTINGS_FILE)) or b""
    text = content.decode(errors="replace")
    quoted = (json.dumps(name, ensure_ascii=False), f"'{name}'")
    return line_at(text, max(0, *map(text.find, quoted)))


def read_sections(files: Files, lesson_files: Container[str]) -> dict[str, SectionRule]:
    """Return every section by name, but for those of files whose real paths are given."""
    checks = stored_checks(files)
    found: dict[str, SectionRule] = {}
    for harness, file in own_files(files):
        if file.real not in lesson_files:
            found |= {rule.name: rule for rule in _rules_of(file, harness, files, checks)}
    return found


def own_files(files: Files) -> list[tuple[str, LoadedFile]]:
    """Return the workspace's always-loaded Markdown files but for rules, each with a harness."""
    root = files.workspace.root
    contents = Contents(files.workspace, lambda _: True, files.changes)
    # gptme reads any project's README.md, which is no sign that it holds rules.
    uses_gptme = files.workspace.config_file.is_file()
    found: dict[str, tuple[str, LoadedFile]] = {}
    for harness in ["claude-code", "codex", *(["gptme"] if uses_gptme else [])]:
        for file in CLIENTS[harness].loaded(contents):
            is_own = file.path.is_relative_to(root) and file.real.startswith(os.path.join(root, ""))
            if file.is_markdown and is_own:
                files.read_or_none(file.real)  # So that `files.outdated` sees it change.
                found.setdefault(file.real, (harness, file))
    return list(found.values())


def _rules_of(file: LoadedFile, harness: str, files: Files, checks: Table) -> Iterator[SectionRule]:
    # By its real name, so that CLAUDE.md and an AGENTS.md that links to it share their checks.
    file_name = files.workspace.name_of(file.real)
    sections = sections_in(file.text, file.hidden)
    opening = _opening(file, sections[0].start if sections else len(file.text))
    if opening.below_heading.strip():
        sections.insert(0, opening)
    for section, name in zip(sections, _names(file_name, sections, checks), strict=True):
        heading = markdown.lines_of(section.text)[0] if section.level else ""
        body = re.sub(r"\A[=-]+\n", "", section.below_heading.replace("\r\n", "\n")).strip()
        if name in checks and not body:
            whole = markdown.remove_spans(file.text, file.hidden, Span(section.start, section.end))
            body = whole.removeprefix(heading).strip()
        yield SectionRule(
            entry=LessonFile((name,), str(file.path), file.real, name),
            folder=file.path.parent,
            text=section.text,
            source="",
            fields={"check": checks[name]} if name in checks else {},
            body=body,
            file=file_name,
            harness=harness,
            part=section,
            tokens=min(markdown.tokens_of(heading + section.below_heading), section.tokens),
        )


def _opening(file: LoadedFile, end: int) -> Section:
    sent = markdown.remove_spans(file.text, file.hidden, Span(0, end))
    own = _IMPORT_LINE.sub("", sent.removeprefix(markdown.frontmatter(sent)))
    return Section(OPENING, 1, 0, (), 0, file.text[:end], own, markdown.tokens_of(sent))


def _names(file: str, sections: list[Section], stored: Container[str]) -> Iterator[str]:
    """Name each section. A repeated title follows its parent's, and has a number if that repeats.

    A check keeps its section when the namesake goes.
    """
    uses = Counter(section.title for section in sections)
    seen: Counter[str] = Counter()
    for section in sections:
        name = f"{file}#{' > '.join([*section.parents[-1:], section.title])}"
        if uses[section.title] == 1 and name not in stored:
            name = f"{file}#{section.title}"
        seen[name] += 1
        yield name if seen[name] == 1 else f"{name} ({seen[name]})"
