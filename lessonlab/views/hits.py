"""Hits in their context, fitted to the room at hand so that the hit itself is always whole."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, RenderableType, RenderResult
from rich.text import Text

from lessonlab.advice.search import SearchHit
from lessonlab.replay.searcher import Example, Excerpt
from lessonlab.replay.session_names import short_id
from lessonlab.text import count, day, one_line, printable
from lessonlab.views.elements import HIT, NOTE, QUIET, Cell, Column, line, plain, sections

_SPACES = re.compile(r"\s+")
_LEAST_CONTEXT = 12
_MOST_BEFORE = 30
_SOURCE_WIDTH = 11
SIGHTING_COLUMNS = (
    Column("Day", width=10),
    Column("Session"),
    Column("Lines", align="right", width=5),
    Column("Source", width=11),
    Column("First", flexible=True, width=20),
)


@dataclass(frozen=True)
class HitLines:
    """A line for each hit. `with_places` puts a line that names the transcript before each."""

    examples: Sequence[Example]
    with_places: bool = False
    sign: Text | None = None
    names: Sequence[Text] = ()
    """One for each example, in place of its date and source."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for number, example in enumerate(self.examples):
            date = day(example.session.ended)
            source = Text(f"{example.excerpt.source.label:<{_SOURCE_WIDTH}} ", NOTE)
            if self.names:
                labels = [self.names[number]]
            elif self.with_places:
                place = plain(f"{example.session.id}:{example.excerpt.line}", QUIET)
                yield Text.assemble((f"{date} ", QUIET), source, place)
                labels = [Text("  ")]
            else:
                _, _, month_and_day = date.partition("-")
                labels = [Text(f"{month_and_day} ", QUIET), source]
            signs = [self.sign] if self.sign else []
            yield hit_line(example.excerpt, options.max_width, [*signs, *labels])


def hit_line(excerpt: Excerpt, width: int, labels: Sequence[Text] = (), mark: str = HIT) -> Text:
    """Fit a hit on one line. Labels and context give way to a long hit, which wraps if it must."""
    hit = plain(one_line(excerpt.hit), mark)
    if hit.cell_len >= width:
        return Text.assemble(hit, overflow="fold")
    text = Text()
    for label in labels:
        if text.cell_len + label.cell_len + hit.cell_len + _LEAST_CONTEXT <= width:
            text.append_text(label)
    room = width - text.cell_len - hit.cell_len
    text.append(_ending(_flat(excerpt.before).lstrip(), min(room // 2, _MOST_BEFORE)))
    text.append_text(hit)
    after = Text(_flat(excerpt.after).rstrip())
    after.truncate(width - text.cell_len, overflow="ellipsis")
    return text.append_text(after)


def _flat(text: str) -> str:
    return printable(_SPACES.sub(" ", text))


def _ending(text: str, width: int) -> str:
    """Return as much of a text's end as fits."""
    if cell_len(text) <= width:
        return text
    if not width:
        return ""
    ending = text[-width:]
    while cell_len(ending) >= width:
        ending = ending[1:]
    return f"…{ending}"


def sighting_cells(sighting: SearchHit, room: int) -> list[Cell]:
    """Describe a search's first hit in a session, in `room` cells of text."""
    session = sighting.first.session
    excerpt = sighting.first.excerpt
    return [
        Text(day(session.ended), QUIET),
        line(short_id(session.id), QUIET),
        f"{len(sighting.lines):,}",
        line(excerpt.source.label, NOTE),
        hit_line(excerpt, room),
    ]


def sightings_view(sightings: Sequence[SearchHit], searched: int, *, more: bool) -> RenderableType:
    if not sightings:
        return plain(f"It is in none of {count(searched, 'session')}.")
    summary = f"It is in {len(sightings):,} of {count(searched, 'session')}."
    if more:
        summary = "More sessions hold it: raise --limit, or give --all."
    hint = "`preview SESSION` replays one, and `new NAME --from SESSION:LINE` makes a lesson."
    hits = HitLines([sighting.first for sighting in sightings], with_places=True)
    return sections(hits, plain(f"{summary} {hint}", QUIET))
