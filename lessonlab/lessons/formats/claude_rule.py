"""Claude Code's rules. One with `paths` loads when the agent touches a file that fits."""

from collections.abc import Iterator

from lessonlab.lessons.document import Document
from lessonlab.lessons.faults import Fault
from lessonlab.lessons.formats import match_block
from lessonlab.lessons.formats.client_fields import status_for_a_client
from lessonlab.lessons.formats.interface import LessonFormat, ListField


class ClaudeRule(LessonFormat):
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
        return status_for_a_client(document, super().status(document))

    def faults(self, document: Document) -> Iterator[Fault]:
        return match_block.all_faults(document, self.status(document))

    def needs_runtime(self, document: Document) -> bool:
        return "match" in document.fields
