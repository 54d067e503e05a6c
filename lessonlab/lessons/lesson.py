"""One lesson: a document, read by the rules of its format."""

import re
from functools import cached_property

from lessonlab.checks.check import Check
from lessonlab.checks.parsing import ParsedChecks, parse_checks
from lessonlab.lessons.document import Document
from lessonlab.lessons.faults import Fault, line_of_place, syntax_faults
from lessonlab.lessons.formats.interface import LessonFormat
from lessonlab.lessons.formats.registry import format_of, is_skill_file
from lessonlab.outline import find_title
from lessonlab.text import one_line
from lessonlab.workspace.config import strings

_SECTION_NAME = re.compile(r"[^/]*?\.(?:md|mdc|markdown)#.*", re.IGNORECASE)


class Lesson(Document):
    @cached_property
    def format(self) -> LessonFormat:
        return format_of(self)

    @cached_property
    def stem(self) -> str:
        return stem_of(self.name)

    @cached_property
    def title(self) -> str:
        return self.written("title") or self.stem

    @cached_property
    def status(self) -> str:
        return "archived" if self.renamed_away else self.format.status(self)

    @cached_property
    def category(self) -> str:
        """The `category` field, else the folder that holds the lesson."""
        folders = [self.folder.name, *self.subfolders]
        if self.format.owns_folder and self.subfolders:
            folders.pop()
        return self.text_field("category") or folders[-1]

    @cached_property
    def keywords(self) -> list[str]:
        return self.items("keywords")

    @property
    def checks(self) -> tuple[Check, ...]:
        """The checks that are sound, all of which must hold."""
        return self._parsed_checks.checks

    @property
    def check_faults(self) -> list[Fault]:
        """The bad fields of its other checks."""
        return [
            Fault("bad-check", line_of_place(self, ("check", *place)), cause, cure, always=True)
            for place, cause, cure in self._parsed_checks.faults
        ]

    @cached_property
    def _parsed_checks(self) -> ParsedChecks:
        has_check = "check" in self.fields and not self.yaml_problem
        return parse_checks(self.fields["check"]) if has_check else ParsedChecks()

    @property
    def rule(self) -> str:
        """The text that states its rule. Empty if it marks none."""
        return self.section("Rule")

    @property
    def summary(self) -> str:
        """What it asks for, on one line: its rule, else its description, else its text."""
        return one_line(self.section("Rule") or self.text_field("description") or self.body)

    def items(self, field: str) -> list[str]:
        """Return a list as written. Empty if the format has no such list."""
        list_field = self.format.lists.get(field)
        return list_field.read(self) if list_field else []

    def written(self, field: str) -> str:
        """Return a text field, such as the title. Empty if the file has none."""
        if field != "title":
            return self.text_field(field)
        found = find_title(self.body)
        return self.body[found].strip() if found else ""

    def faults(self) -> list[Fault]:
        """The most basic first. Fields are judged only once the frontmatter parses."""
        found = list(syntax_faults(self))
        if self.source and not self.unreadable and not self.yaml_problem:
            found += self.format.faults(self)
        return found

    @property
    def target_grades(self) -> tuple[str, ...]:
        return tuple(strings(self.fields.get("target_grade")))


def stem_of(name: str) -> str:
    """A lesson's short name: its file stem, or a skill's folder. A section keeps its file's."""
    if "#" in name and (section := _SECTION_NAME.search(name)):
        return section[0]
    *folders, file = name.split("/")
    if folders and is_skill_file(file):
        return folders[-1]
    return file.rsplit(".", 1)[0]


def aliases_of(name: str) -> set[str]:
    """The ways to name a lesson, in lower case: path suffixes, with or without the ending."""
    parts = name.lower().split("/")
    suffixes = {"/".join(parts[n:]) for n in range(len(parts))}
    suffixes |= {suffix.rsplit(".", 1)[0] for suffix in suffixes}
    return suffixes | {suffix.removesuffix("/skill") for suffix in suffixes}
