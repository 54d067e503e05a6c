"""A skill: a folder with a SKILL.md, which the runtimes can match like a lesson."""

from collections.abc import Iterator

from lessonlab.lessons.document import Document
from lessonlab.lessons.faults import Fault
from lessonlab.lessons.formats import match_block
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
