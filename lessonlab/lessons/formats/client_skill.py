"""Skills that a client offers its model by their descriptions, with no lesson runtime."""

from lessonlab.lessons.document import Document
from lessonlab.lessons.formats.client_fields import status_for_a_client
from lessonlab.lessons.formats.skill import Skill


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
