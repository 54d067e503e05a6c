"""The sessions that hold a text."""

from collections.abc import Sequence

from rich.console import RenderableType
from rich.text import Text

from lessonlab.advice.search import SearchHit
from lessonlab.replay.session_names import short_id
from lessonlab.text import count, day
from lessonlab.views.elements import NOTE, QUIET, Cell, Column, line, plain, sections
from lessonlab.views.hits import HitLines, hit_line

SIGHTING_COLUMNS = (
    Column("Day", width=10),
    Column("Session"),
    Column("Lines", align="right", width=5),
    Column("Source", width=11),
    Column("First", flexible=True, width=20),
)


def sighting_cells(sighting: SearchHit, room: int) -> list[Cell]:
    """`room` is that for the text."""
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
