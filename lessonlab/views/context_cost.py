"""What a session pays, and what moving a section into a lesson would change."""

from collections.abc import Sequence
from typing import NamedTuple

from rich.console import RenderableType
from rich.text import Text

from lessonlab.advice.demote import DemotionReplay
from lessonlab.study.context_cost import ContextCost, LoadDifference, LoadedText, SkillListing
from lessonlab.text import count, day, decimal
from lessonlab.views.elements import (
    BAD,
    GOOD,
    QUIET,
    WARN,
    Cell,
    Column,
    heading,
    labelled,
    line,
    number_column,
    plain,
    short,
    stack,
    table,
)

COLUMNS = (Column("Paid for", flexible=True), number_column("Tokens"))
_SKILLS_SHOWN = 5


class ContextCostRow(NamedTuple):
    """One thing that a session pays for."""

    label: Text
    tokens: float | None
    text: str = ""
    """A section's, or a skill's entry in the listing."""
    place: str = ""
    """A section's file and line."""


def context_cost_title(context_cost: ContextCost) -> Text:
    title = heading(
        f"A {context_cost.client} session pays about {count(round(context_cost.tokens), 'token')}"
    )
    sessions = (
        count(context_cost.sessions, "session") if context_cost.sessions else "no session was found"
    )
    return title.append(f" ({sessions})", f"not bold {QUIET}")


def context_cost_rows(context_cost: ContextCost) -> list[ContextCostRow]:
    """The injected lessons, each file with its sections, and the listing with its skills."""
    return [
        _injected_row(context_cost),
        *map(_text_row, context_cost.texts),
        *_listing_rows(context_cost.listing),
    ]


def _injected_row(context_cost: ContextCost) -> ContextCostRow:
    injected = context_cost.injected
    label = line("").append("Injected lessons", "bold")
    if injected.tokens is None:
        label.append(f": {injected.why_unknown}", QUIET)
    return ContextCostRow(label, injected.tokens)


def _text_row(loaded: LoadedText) -> ContextCostRow:
    section = loaded.section
    if section is None:
        return ContextCostRow(line(loaded.file, "bold"), loaded.tokens)
    label = _indented(line(section.title), 1 + len(section.parents))
    place = f"{loaded.file}:{section.line}"
    return ContextCostRow(label, loaded.tokens, section.text, place)


def _listing_rows(listing: SkillListing) -> list[ContextCostRow]:
    if not listing.tokens:
        return []
    rows = [ContextCostRow(line("Skill listing", "bold"), listing.tokens)]
    for skill in listing.skills:
        rows.append(ContextCostRow(_indented(short(skill.lesson)), skill.tokens, skill.entry))
    others = _indented(line("built-in and plugin skills", QUIET))
    if listing.other_tokens is None:
        others.append(": not recorded", QUIET)
    return [*rows, ContextCostRow(others, listing.other_tokens)]


def _indented(label: Text, depth: int = 1) -> Text:
    return line("").append("  " * depth).append_text(label)


def row_cells(row: ContextCostRow) -> list[Cell]:
    return [row.label, decimal(row.tokens, ",.0f")]


def context_cost_view(context_cost: ContextCost, limit: int | None) -> RenderableType:
    """Show what a session pays. A `limit` keeps the largest sections and skills."""
    rows = context_cost_rows(context_cost)
    hidden = set()
    if limit:
        sections = [number for number, row in enumerate(rows) if row.place]
        skills = [number for number, row in enumerate(rows) if row.text and not row.place]
        sections.sort(key=lambda number: -(rows[number].tokens or 0))
        hidden = {*sections[limit:], *skills[_SKILLS_SHOWN:]}
    shown = (row_cells(row) for number, row in enumerate(rows) if number not in hidden)
    more = plain(f"… and {len(hidden):,} smaller (--all)", QUIET) if hidden else None
    return stack(
        context_cost_title(context_cost),
        table(COLUMNS, shown),
        more,
        differences_view(context_cost),
    )


def differences_view(context_cost: ContextCost) -> RenderableType | None:
    """Say where the newest session's record of what loaded disagrees with our figures."""
    if not (context_cost.comparison and context_cost.comparison.differences):
        return None
    when = day(context_cost.comparison.session.started)
    lead = f"This differs from what {context_cost.client} recorded on {when}:"
    lines = (plain(f"  {_difference_text(each)}") for each in context_cost.comparison.differences)
    why = "The client may have changed, or that session had options that affect loading."
    return stack(plain(lead, WARN), *lines, plain(why, QUIET))


def _difference_text(difference: LoadDifference) -> str:
    file, tokens, recorded = difference
    if recorded is None:
        return f"{file} is counted here, but did not load."
    if tokens is None:
        return f"{file} loaded ({count(recorded, 'token')}), but is not counted here."
    return f"{file} loaded as {count(recorded, 'token')}, not {tokens:,}."


def context_cost_footnote(context_costs: Sequence[ContextCost]) -> RenderableType | None:
    if not any(text.section for each in context_costs for text in each.texts):
        return None
    return plain("`lessonlab demote --help` shows how to load a section only at need.", QUIET)


def demotion_view(outcome: DemotionReplay) -> RenderableType:
    if outcome.tokens_saved is None:
        return stack(
            labelled("Saves", f"at most {count(outcome.tokens, 'token')} a session"),
            labelled("Arrives", "– no session was found to replay"),
        )
    arrives = f"in {outcome.injected_sessions:,} of {count(outcome.sessions, 'session')}"
    return stack(
        _saving_line(outcome.tokens, outcome.tokens_saved),
        labelled("Arrives", arrives).append(", from its trigger on", QUIET),
        _in_time_line(outcome),
    )


def _saving_line(tokens: int, saved: float) -> Text:
    if saved < 1:
        return labelled("Saves", "").append("nothing: the lesson costs as much or more", BAD)
    text = labelled("Saves", "").append(f"{saved:,.0f}", f"bold {GOOD}")
    return text.append(f" of its {count(tokens, 'token')} a session")


def _in_time_line(outcome: DemotionReplay) -> Text:
    if outcome.occasions is None or outcome.in_time is None:
        return labelled("In time", "– that takes a check, which `lessonlab expect` adds")
    if not outcome.occasions:
        return labelled("In time", "– its check has no occasion in these sessions")
    text = labelled(
        "In time", f"before {outcome.in_time:,} of {count(outcome.occasions, 'occasion')}"
    )
    if missed := outcome.occasions - outcome.in_time:
        text.append(", and ").append(f"late or never for {missed:,}", f"bold {BAD}")
    return text
