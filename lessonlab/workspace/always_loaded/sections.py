"""An instruction file taken apart at its headings."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile

from lessonlab.text import one_line
from lessonlab.workspace.always_loaded import markdown
from lessonlab.workspace.always_loaded.markdown import Span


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
    below_heading: str
    """What the model gets of it, from after its first line up to its first subsection."""
    tokens: int
    """Of what the model gets. Blank space at the end of the file costs none."""

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    def holds(self, other: "Section") -> bool:
        """Whether the other is this section, or one of its subsections."""
        return self.start <= other.start < self.end


def sections_in(text: str, unsent: Sequence[Span] = ()) -> list[Section]:
    """Return the sections in order. What comes before the first heading is in none.

    `unsent` holds the spans that the model does not get.
    """
    headings = markdown.headings(text)
    starts = markdown.line_starts(text)
    bounds = [starts[heading.line] for heading in headings] + [len(text)]
    last = len(text.rstrip())
    found: list[Section] = []
    around: list[Section] = []
    for number, (start, own_end) in enumerate(pairwise(bounds)):
        heading = headings[number]
        around = [outer for outer in around if outer.level < heading.level]
        end = bounds[number + 1 + _subsections(headings, number)]
        own = markdown.remove_spans(text, unsent, Span(start, own_end))
        whole = markdown.remove_spans(text, unsent, Span(start, min(end, last)))
        section = Section(
            title=one_line(heading.title),
            line=heading.line + 1,
            level=heading.level,
            parents=tuple(outer.title for outer in around),
            start=start,
            text=text[start:end],
            below_heading="".join(markdown.lines_of(own)[1:]),
            tokens=markdown.tokens_of(whole),
        )
        found.append(section)
        around.append(section)
    return found


def _subsections(headings: list[markdown.Heading], number: int) -> int:
    level = headings[number].level
    later = range(number + 1, len(headings))
    return len(list(takewhile(lambda other: headings[other].level > level, later)))
