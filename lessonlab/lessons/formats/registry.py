"""The formats, and which of them a document is in."""

from collections.abc import Iterator
from pathlib import Path

from lessonlab.lessons.document import Document
from lessonlab.lessons.faults import Fault
from lessonlab.lessons.formats import match_block
from lessonlab.lessons.formats.interface import LessonFormat, ListField, Switch


def is_skill_file(name: str) -> bool:
    _, _, file = name.rpartition("/")
    return file.lower() == "skill.md"


class PlainLesson(LessonFormat):
    """gptme's lesson: any Markdown file. The other formats can have its `match` and `status`."""

    noun = "lesson"
    folders: tuple[str, ...] = ("lessons", ".gptme/lessons")
    lists = match_block.MATCH_LISTS
    switch: Switch | None = match_block.STATUS

    def claims(self, document: Document) -> bool:
        return True

    def faults(self, document: Document) -> Iterator[Fault]:
        yield from match_block.match_faults(document)
        yield from self._ignored_fields(document)
        yield from match_block.status_faults(document, self.status(document))
        yield from match_block.misspelt_keys(document)

    def _ignored_fields(self, document: Document) -> Iterator[Fault]:
        if "globs" in document.fields:
            cause = "`globs` makes it a Cursor rule, whose `status` and `match` are ignored"
            yield Fault("cursor-rule", document.line_of_key("globs"), cause, "Remove `globs`.")


class LessonWithGlobs(PlainLesson):
    """A .md file with `globs`: a Cursor rule to gptme, and a lesson to claude-hook."""

    noun = "Cursor rule"
    folders = (".cursor",)
    switch = None
    native_reader = "Cursor"
    untriggered_because = "gptme guesses no keyword from its globs"
    lists_ignored_because = "with `globs`, gptme takes it for a Cursor rule. Remove `globs` first"

    def claims(self, document: Document) -> bool:
        return "globs" in document.fields


class CursorRule(LessonWithGlobs):
    """An .mdc file. Nothing reads its `match` or `status`, but an author may have written them."""

    lists_ignored_because = "it is a Cursor rule, and gptme guesses its keywords from `globs`"

    def claims(self, document: Document) -> bool:
        return document.name.endswith(".mdc")

    @property
    def editable_lists(self) -> tuple[str, ...]:
        return ()

    def _ignored_fields(self, document: Document) -> Iterator[Fault]:
        cause = "in a Cursor rule, `status` and `match` are ignored"
        yield Fault("cursor-rule", document.line_of_key("match"), cause, "Make it a .md lesson.")


class Skill(PlainLesson):
    """A folder with a SKILL.md, which a runtime matches or a client offers its model."""

    noun = "skill"
    folders: tuple[str, ...] = ("skills", ".gptme/skills")
    required_texts = ("title", "description")
    native_reader = "Claude Code"
    owns_folder = True

    def claims(self, document: Document) -> bool:
        return is_skill_file(document.name)

    def needs_runtime(self, document: Document) -> bool:
        return "match" in document.fields


class ClaudeSkill(Skill):
    """A SKILL.md under .claude/skills. Its `match` counts only if a runtime loads it too."""

    folders: tuple[str, ...] = (".claude/skills",)
    switch = None
    leading_field = "description"

    def claims(self, document: Document) -> bool:
        return super().claims(document) and self.lies_in_its_folder(document)

    def status(self, document: Document) -> str:
        return _status_for_a_client(document, super().status(document))


class CodexSkill(ClaudeSkill):
    """A SKILL.md under .agents/skills. Claude Code finds it only through a link."""

    folders = (".agents/skills",)
    native_reader = "Codex"


class ClaudeRule(PlainLesson):
    """A .md file under .claude/rules. Its `match` counts only if a runtime loads it too."""

    noun = "rule"
    folders = (".claude/rules",)
    lists = {"paths": ListField(("paths",)), **match_block.MATCH_LISTS}
    switch = None
    native_reader = "Claude Code"
    leading_field = "paths"
    untriggered_because = "it has no keyword"

    def claims(self, document: Document) -> bool:
        return document.name.endswith(".md") and self.lies_in_its_folder(document)

    def status(self, document: Document) -> str:
        return _status_for_a_client(document, super().status(document))

    def needs_runtime(self, document: Document) -> bool:
        return "match" in document.fields


def _status_for_a_client(document: Document, written: str) -> str:
    """Return the status in a client, where a word such as `beta` turns nothing off."""
    is_meant = written in match_block.RETIRED_STATUSES or "match" in document.fields
    return written if is_meant else "active"


FORMATS: tuple[LessonFormat, ...] = (
    ClaudeRule(),
    ClaudeSkill(),
    CodexSkill(),
    Skill(),
    CursorRule(),
    LessonWithGlobs(),
    PlainLesson(),
)
"""The first that claims a document has it. The last claims every one."""


def format_of(document: Document) -> LessonFormat:
    return next(candidate for candidate in FORMATS if candidate.claims(document))


def usual_folders(root: Path) -> list[Path]:
    """Where a workspace may keep lessons of any format, the plainest first."""
    names = (name for each in reversed(FORMATS) for name in each.folders)
    return [root / name for name in dict.fromkeys(names)]
