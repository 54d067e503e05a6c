"""The recorded use of skills and rules."""

from collections.abc import Mapping, Sequence

from rich.console import RenderableType
from rich.text import Text

from lessonlab.advice.profile import LoadSighting
from lessonlab.evidence.invocations import Uptake
from lessonlab.lessons.lesson import Lesson
from lessonlab.lessons.listing import offered_description
from lessonlab.lessons.native import Mode, Native, scope_of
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
    share,
    sparkline,
    stack,
    table,
)
from lessonlab.views.estimates import tokens_cell

_HOW_IT_LOADS = {
    Mode.OFFERED: "{client} offers it to the model by this description:",
    Mode.NAME_ONLY: "{client} offers only its name (skillOverrides).",
    Mode.USER_ONLY: "{client} hides it from the model. You invoke it with /{handle}.",
    Mode.SCOPED: "{client} loads it when the agent reads or writes:",
    Mode.ALWAYS: "{client} loads it at every start.",
    Mode.OFF: "{client} has it switched off (skillOverrides).",
    Mode.SHADOWED: "{client} loads your personal skill of this name instead.",
    Mode.TOO_DEEP: "{client} never finds it: it lies too deep.",
    Mode.FLAT: "{client} never finds it: it has no folder of its own.",
    Mode.MISNAMED: "{client} never finds it: its file has the wrong name.",
    Mode.FOREIGN: "OpenHands loads it by its `triggers`, which are not replayed.",
    Mode.ARCHIVED: "It is archived, so {client} does not load it.",
}
_PLUGIN_COLUMNS = (
    Column("Skill", flexible=True),
    number_column("Invoked"),
    number_column("Rate"),
    number_column("Tokens"),
    Column("Last used"),
)


def how_it_loads(lesson: Lesson, native: Native) -> RenderableType:
    """A sentence, and the description or the paths that it leads up to."""
    wording = _HOW_IT_LOADS[native.mode]
    sentence = wording.format(client=native.home.client.title, handle=native.handle)
    trigger = None
    if native.mode is Mode.OFFERED:
        trigger = plain(offered_description(lesson))
    elif native.mode is Mode.SCOPED:
        trigger = plain("\n".join(scope_of(lesson).written))
    return stack(plain(sentence, WARN if native.mode.is_misplaced else QUIET), trigger)


def _why_no_rate(uptake: Uptake) -> str:
    return "no session had it on offer" if uptake.is_skill else "no transcript records rules"


def uptake_notes(uptake: Uptake) -> list[str]:
    """What to say beside a list of its loads."""
    if not uptake.available:
        return [f"Unknown: {_why_no_rate(uptake)}."]
    found = []
    if not uptake.loads:
        found.append("No session invoked it." if uptake.is_skill else "No session loaded it.")
    if uptake.assumed:
        found.append(f"Assumed to be on offer in {count(uptake.assumed, 'session')}.")
    return found


def uptake_figures(uptake: Uptake) -> dict[str, str]:
    """Each figure in words, by its label."""
    label = "Invoked" if uptake.is_skill else "Loaded"
    if not uptake.available:
        return {label: f"– {_why_no_rate(uptake)}"}
    rate = share(len(uptake.loads), len(uptake.available))
    figures = {label: f"{rate} {sparkline(uptake.trend)}"}
    if uptake.is_skill and uptake.loads:
        by_model = count(uptake.sessions_by(Route.MODEL), "session")
        figures["By"] = f"the model in {by_model}, you in {uptake.sessions_by(Route.USER):,}"
    if uptake.loads:
        figures["Tokens"] = f"{uptake.tokens:,} in all; last on {day(uptake.last_used)}"
    if uptake.assumed:
        sessions = count(uptake.assumed, "session")
        figures["Assumed"] = f"on offer in {sessions} with no record of that"
    if uptake.undescribed:
        figures["Listed"] = f"without its description in {count(uptake.undescribed, 'session')}"
    return figures


def load_lines(sightings: Sequence[LoadSighting], *, with_places: bool = False) -> RenderableType:
    """A line for each, with the prompt before it. `with_places` names the transcript above it."""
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


def plugin_table(plugin_skills: Mapping[str, Uptake]) -> RenderableType | None:
    if not plugin_skills:
        return None
    rows = (_plugin_cells(skill, uptake) for skill, uptake in plugin_skills.items())
    return stack(heading("Plugin skills in use (read-only)"), table(_PLUGIN_COLUMNS, rows))


def _plugin_cells(skill: str, uptake: Uptake) -> list[Cell]:
    return [
        line(skill),
        f"{len(uptake.loads):,}",
        percent(uptake.rate),
        tokens_cell(uptake.tokens),
        Text(day(uptake.last_used), QUIET),
    ]
