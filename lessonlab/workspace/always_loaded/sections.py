"""An instruction file taken apart at its headings."""

from dataclasses import dataclass
from itertools import pairwise, takewhile

from lessonlab.text import one_line
from lessonlab.workspace.always_loaded import markdown

_BOM = "\ufeff"


@dataclass(frozen=True)
class Section:
    """A heading with all that is under it, subsections included."""

    title: str
    line: int
    """That of its heading, from 1."""
    level: int
    parents: tuple[str, ...]
    """The titles of the sections around it, outermost first."""
    start: int
    """Its offset in the file's text."""
    text: str
    own_text: str
    """Its text up to its first subsection."""
    tokens: int
    """Blank space at the end of the file costs none."""

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def below_heading(self) -> str:
        """Its own text after the first line."""
        return "".join(markdown.lines_of(self.own_text)[1:])

    def holds(self, other: "Section") -> bool:
        """Whether the other is this section, or one of its subsections."""
        return self.start <= other.start < self.end


def sections_in(text: str) -> list[Section]:
    """In the order of the file. What comes before the first heading is in none."""
    headings = markdown.headings(text)
    starts = _line_starts(text)
    bounds = [starts[heading.line] for heading in headings] + [len(text)]
    loaded = text.rstrip()
    found: list[Section] = []
    around: list[Section] = []
    for number, (start, own_end) in enumerate(pairwise(bounds)):
        heading = headings[number]
        around = [outer for outer in around if outer.level < heading.level]
        end = bounds[number + 1 + _subsections(headings, number)]
        section = Section(
            title=one_line(heading.title),
            line=heading.line + 1,
            level=heading.level,
            parents=tuple(outer.title for outer in around),
            start=start,
            text=text[start:end],
            own_text=text[start:own_end],
            tokens=markdown.tokens_of(loaded[start:end]),
        )
        found.append(section)
        around.append(section)
    return found


def _subsections(headings: list[markdown.Heading], number: int) -> int:
    level = headings[number].level
    later = range(number + 1, len(headings))
    return len(list(takewhile(lambda other: headings[other].level > level, later)))


def _line_starts(text: str) -> list[int]:
    """A byte order mark belongs to the file, and not to its first line."""
    body = text.removeprefix(_BOM)
    starts = [len(text) - len(body)]
    for line in markdown.lines_of(body):
        starts.append(starts[-1] + len(line))
    return starts
