"""The recorded use of skills and rules."""

from collections.abc import Mapping, Sequence

from rich.console import RenderableType
from rich.text import Text

from lessonlab.advice.lesson_detail import RecordedLoad
from lessonlab.lessons.lesson import Lesson
from lessonlab.lessons.native import Mode, Native, offered_description, scope_of
from lessonlab.lessons.sections import SectionRule
from lessonlab.outcomes.invocations import RecordedUse
from lessonlab.study.table import Row
from lessonlab.text import count, day, is_time, percent
from lessonlab.transcripts.guidance import Route
from lessonlab.views.elements import (
    NOTE,
    QUIET,
    WARN,
    Cell,
    Column,
    heading,
    line,
    number_column,
    plain,
    sections,
    share,
    sparkline,
    stack,
    table,
)
from lessonlab.views.estimates import tokens_cell

_SKILL_COLUMNS = (
    Column("Skill", flexible=True),
    number_column("Invoked"),
    number_column("Rate"),
    number_column("Tokens"),
    Column("Last used"),
)
_MODE_WORDS = {
    Mode.OFFERED: "on offer",
    Mode.USER_ONLY: "you only",
    Mode.SCOPED: "by paths",
    Mode.FOREIGN: "OpenHands",
}
"""Other modes go by their own names."""


def how_it_loads(lesson: Lesson, native: Native) -> RenderableType:
    """Say how a client loads a file, with the description or the paths that it goes by."""
    if native.restriction:
        return plain(native.restriction, WARN if native.mode.is_misplaced else QUIET)
    # Several clients can load one section.
    client = "The agent" if isinstance(lesson, SectionRule) else native.home.client.title
    paths = ", ".join(scope_of(lesson).written)
    when = "at every start"
    if native.mode is Mode.SCOPED:
        when = f"once the agent reads or writes a file that fits {paths}"
    if not native.is_skill:
        return plain(f"{client} loads it {when}.", QUIET)
    lead = plain(f"{client} offers it to the model {when}, by this description:", QUIET)
    return stack(lead, plain(offered_description(lesson)))


def _why_no_rate(recorded_use: RecordedUse) -> str:
    return "no session had it on offer" if recorded_use.is_skill else "no transcript records rules"


def recorded_use_notes(recorded_use: RecordedUse) -> list[str]:
    """What to say beside a list of its loads."""
    if not recorded_use.available:
        return [f"Unknown: {_why_no_rate(recorded_use)}."]
    found = []
    if not recorded_use.loads:
        found.append("No session invoked it." if recorded_use.is_skill else "No session loaded it.")
    if recorded_use.assumed:
        found.append(f"Assumed to be on offer in {count(recorded_use.assumed, 'session')}.")
    return found


def recorded_use_figures(recorded_use: RecordedUse) -> dict[str, str]:
    """Each figure in words, by its label."""
    label = "Invoked" if recorded_use.is_skill else "Loaded"
    if not recorded_use.available:
        return {label: f"– {_why_no_rate(recorded_use)}"}
    rate = share(len(recorded_use.loads), len(recorded_use.available))
    figures = {label: f"{rate} {sparkline(recorded_use.trend)}"}
    if recorded_use.is_skill and recorded_use.loads:
        by_model = count(recorded_use.sessions_by(Route.MODEL), "session")
        figures["By"] = f"the model in {by_model}, you in {recorded_use.sessions_by(Route.USER):,}"
    if recorded_use.loads:
        figures["Tokens"] = f"{recorded_use.tokens:,} in all; last on {day(recorded_use.last_used)}"
    if recorded_use.assumed:
        sessions = count(recorded_use.assumed, "session")
        figures["Assumed"] = f"on offer in {sessions} with no record of that"
    if recorded_use.undescribed:
        figures["Listed"] = (
            f"without its description in {count(recorded_use.undescribed, 'session')}"
        )
    return figures


def load_lines(sightings: Sequence[RecordedLoad], *, with_places: bool = False) -> RenderableType:
    """Show each load with the prompt before it, and `with_places` its transcript too."""
    lines = []
    for session, load in sightings:
        text = line("")
        text.append(f"{day(load.time if is_time(load.time) else session.ended)} ", QUIET)
        text.append(f"{load.route:<5} ", NOTE)
        if with_places:
            lines.append(text.append_text(line(f"{session.id}:{load.line or 1}", QUIET)))
            text = line("").append("  ")
        lines.append(text.append_text(line(load.prompt or session.opening)))
    return stack(*lines)


def outside_skill_tables(
    plugin_skills: Mapping[str, RecordedUse], other_skills: Mapping[str, RecordedUse]
) -> RenderableType | None:
    """Return the invoked skills that are not in the library, if there are any."""
    if not (plugin_skills or other_skills):
        return None
    return sections(
        _skill_table("Plugin skills in use (read-only)", plugin_skills),
        _skill_table("Skills in use whose file is not in this library", other_skills),
    )


def _skill_table(title: str, skills: Mapping[str, RecordedUse]) -> RenderableType | None:
    rows = [_skill_cells(skill, recorded_use) for skill, recorded_use in skills.items()]
    return stack(heading(title), table(_SKILL_COLUMNS, rows)) if rows else None


def _skill_cells(skill: str, recorded_use: RecordedUse) -> list[Cell]:
    return [
        line(skill),
        f"{len(recorded_use.loads):,}",
        percent(recorded_use.rate),
        tokens_cell(recorded_use.tokens),
        Text(day(recorded_use.last_used), QUIET),
    ]


def _recorded(row: Row) -> RecordedUse | None:
    """Return the recorded use that fills the replay's columns, if no runtime reads the file."""
    return None if row.is_replayed else row.recorded_use


def trend(row: Row) -> str:
    recorded_use = _recorded(row)
    return sparkline(recorded_use.trend if recorded_use else row.trend)


def tokens(row: Row) -> int | None:
    recorded_use = _recorded(row)
    return recorded_use.tokens if recorded_use and recorded_use.available else row.tokens


def last_fired(row: Row) -> float | None:
    recorded_use = _recorded(row)
    return recorded_use.last_used if recorded_use else row.last_fired


def invoked(row: Row) -> Text:
    if not (row.recorded_use and row.recorded_use.available):
        return Text("–", QUIET, justify="right")
    sessions = len(row.recorded_use.loads)
    text = Text(f"{sessions:,}", "" if sessions else QUIET, justify="right")
    return text.append(f"/{len(row.recorded_use.available):,}", QUIET)


def invoked_order(row: Row) -> int | None:
    """Rank by invocations. A rule that always loads was never picked, so it is left out."""
    if row.native and row.native.mode is Mode.ALWAYS:
        return None
    return len(row.recorded_use.loads) if row.recorded_use and row.recorded_use.available else None


def has_recorded_use(row: Row) -> bool:
    return row.recorded_use is not None and bool(
        row.recorded_use.loads or (row.native and row.recorded_use.available)
    )


def was_invoked(row: Row) -> bool:
    return (
        row.recorded_use is not None and row.recorded_use.is_skill and bool(row.recorded_use.loads)
    )


def invoked_by(route: Route, row: Row) -> Text:
    if not (row.recorded_use and was_invoked(row)):
        return Text()
    sessions = row.recorded_use.sessions_by(route)
    return Text(f"{sessions:,}", "" if sessions else QUIET, justify="right")


def loading(row: Row) -> Text:
    if row.native is None:
        return Text()
    mode = row.native.mode
    words = _MODE_WORDS.get(mode, mode.replace("-", " "))
    return Text(words, WARN if mode.is_misplaced else QUIET)
