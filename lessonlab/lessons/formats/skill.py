"""Skills: folders with a SKILL.md, which a runtime matches or a client offers its model."""

from collections.abc import Iterator

from lessonlab.lessons.document import Document
from lessonlab.lessons.faults import Fault
from lessonlab.lessons.formats import match_block
from lessonlab.lessons.formats.client_fields import status_for_a_client
from lessonlab.lessons.formats.interface import LessonFormat, Switch


def is_skill_file(name: str) -> bool:
    _, _, file = name.rpartition("/")
    return file.lower() == "skill.md"


class Skill(LessonFormat):
    noun = "skill"
    folders: tuple[str, ...] = ("skills", ".gptme/skills")
    lists = match_block.MATCH_LISTS
    required_texts = ("title", "description")
    switch: Switch | None = match_block.STATUS
    native_reader = "Claude Code"
    owns_folder = True

    def claims(self, document: Document) -> bool:
        return is_skill_file(document.name)

    def faults(self, document: Document) -> Iterator[Fault]:
        return match_block.all_faults(document, self.status(document))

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
        return status_for_a_client(document, super().status(document))


class CodexSkill(ClaudeSkill):
    """A SKILL.md under .agents/skills. Claude Code finds it only through a link."""

    folders = (".agents/skills",)
    native_reader = "Codex"
