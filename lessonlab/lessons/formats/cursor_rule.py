"""Cursor's rules. gptme loads them too, with keywords that it guesses from their `globs`."""

from collections.abc import Iterator

from lessonlab.lessons.document import Document
from lessonlab.lessons.faults import Fault
from lessonlab.lessons.formats import match_block
from lessonlab.lessons.formats.interface import LessonFormat


class CursorRule(LessonFormat):
    """An .mdc file. Nothing reads its `match` or `status`, but an author may have written them."""

    noun = "Cursor rule"
    folders = (".cursor",)
    lists = match_block.MATCH_LISTS
    switch = None
    native_reader = "Cursor"
    untriggered_because = "gptme guesses no keyword from its globs"
    lists_ignored_because = "it is a Cursor rule, and gptme guesses its keywords from `globs`"

    def claims(self, document: Document) -> bool:
        return document.name.endswith(".mdc")

    def faults(self, document: Document) -> Iterator[Fault]:
        yield from match_block.match_faults(document)
        yield self._ignored_fields(document)
        yield from match_block.status_faults(document, self.status(document))
        yield from match_block.misspelt_keys(document)

    @property
    def editable_lists(self) -> tuple[str, ...]:
        return ()

    def _ignored_fields(self, document: Document) -> Fault:
        cause = "in a Cursor rule, `status` and `match` are ignored"
        return Fault("cursor-rule", document.line_of_key("match"), cause, "Make it a .md lesson.")


class LessonWithGlobs(CursorRule):
    """A .md file with `globs`: a Cursor rule to gptme, and a lesson to claude-hook."""

    lists_ignored_because = "with `globs`, gptme takes it for a Cursor rule. Remove `globs` first"

    def claims(self, document: Document) -> bool:
        return "globs" in document.fields

    @property
    def editable_lists(self) -> tuple[str, ...]:
        return tuple(self.lists)

    def _ignored_fields(self, document: Document) -> Fault:
        return match_block.globs_fault(document)
