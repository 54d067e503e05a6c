"""A suggestion: what it gains, its edit before and after, and the hits behind it."""

from collections.abc import Sequence
from textwrap import shorten

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from lessonlab.advice.edit.effect import EditEffect
from lessonlab.advice.suggest.suggestion import DuplicatePair, Suggestion
from lessonlab.changes.draft import ListEdit
from lessonlab.lessons.formats.match_block import MATCH_LISTS
from lessonlab.replay.searcher import Example
from lessonlab.text import count, printable
from lessonlab.views.cases import scenario_shifts, shift_summary
from lessonlab.views.edit_effect import effect_view, gain_sentence, precision_line, session_summary
from lessonlab.views.elements import (
    BAD,
    GOOD,
    NOTE,
    QUIET,
    WARN,
    arrow,
    heading,
    indented,
    line,
    plain,
    short,
    stack,
)
from lessonlab.views.findings import kind_label
from lessonlab.views.hits import HitLines

WHOLE_LIBRARY_LABEL = "whole library"
_SHIFTS_SHOWN = 2
_LOST_SHOWN = 2
_NAME_WIDTH = 24
_RULE_CHARACTERS = 600
_WRONG_HITS = "Hits that look wrong"
_WON_HITS = "It would catch"
_LOST_HITS = "Hits that look right and would go"
_CAPTIONS = {
    "broad": _WRONG_HITS,
    "scaffold": _WRONG_HITS,
    "overlap": "Injections that look wrong",
    "delivery": "Right hits that did not arrive whole",
    "categories": "Hits that are shut out",
    "dead": _WON_HITS,
    "missed": _WON_HITS,
}


def _edit_lines(edit: ListEdit) -> RenderableType:
    """One line for all that goes and one for all that comes, so that the figures stay in view."""
    suffix = "" if edit.field == "keywords" else f"  ({edit.field})"
    lines = []
    if edit.removed:
        lines.append(plain("  ".join(f"− {item}" for item in edit.removed) + suffix, BAD))
    if edit.added:
        lines.append(plain("  ".join(f"+ {item}" for item in edit.added) + suffix, GOOD))
    kept = [item for item in edit.before if item in edit.after]
    if edit.removed and kept:
        lines.append(line(f"Keeps {', '.join(kept)}", QUIET))
    return stack(*lines)


def _effect_lines(effect: EditEffect) -> RenderableType:
    if effect.lesson is None:
        return effect_view(effect)
    gain = gain_sentence(effect)
    lines: list[RenderableType | None] = [heading(gain) if gain else None]
    lines.append(session_summary(effect.lesson.matches))
    if effect.before.sessions:
        _, before, after = effect.lesson
        likely_right = arrow(f"{before.likely_right:,}", f"{after.likely_right:,}")
        lines.append(precision_line(effect.lesson).append(f", {likely_right} likely right", QUIET))
    if effect.scenarios.before.results:
        lines += [shift_summary(effect.scenarios), scenario_shifts(effect.scenarios, _SHIFTS_SHOWN)]
    return stack(*lines)


def _likely_right(suggestion: Suggestion) -> tuple[list[Example], list[Example]]:
    """Return the hits that look right among those that its edit wins, and those that it loses."""
    if not (suggestion.edit and suggestion.effect):
        return [], []
    won = [each.example for each in suggestion.effect.gained.examples if each.is_right]
    lost = [each.example for each in suggestion.effect.lost.examples if each.is_right]
    return won, lost


def _captioned(
    caption: str, examples: list[Example], lessons: Sequence[str] = ()
) -> RenderableType | None:
    """List hits. With `lessons`, each follows its lesson's name, in place of its date."""
    if not examples:
        return None
    names = list(map(_name_label, lessons))
    return stack(plain(f"{caption}:", QUIET), HitLines(examples, names=names))


def _name_label(lesson: str) -> Text:
    name = short(lesson, NOTE)
    name.truncate(_NAME_WIDTH, overflow="ellipsis", pad=True)
    return name.append(" ")


def pair_view(pair: DuplicatePair) -> RenderableType:
    """Show two lessons side by side: their titles, rules and triggers."""
    grid = Table.grid(padding=(0, 3), expand=True)
    grid.add_column(ratio=1, overflow="fold")
    grid.add_column(ratio=1, overflow="fold")
    grid.add_row(
        plain(f"Kept: {pair.kept.stem}", GOOD), plain(f"Archived: {pair.archived.stem}", BAD)
    )
    grid.add_row(*(heading(lesson.title) for lesson in pair))
    rules = (lesson.section("Rule") or lesson.summary for lesson in pair)
    grid.add_row(*(plain(shorten(rule, _RULE_CHARACTERS, placeholder="…")) for rule in rules))
    for field in MATCH_LISTS:
        lists = [", ".join(lesson.items(field)) for lesson in pair]
        if any(lists):
            grid.add_row(*(plain(f"{field}: {items or 'none'}", QUIET) for items in lists))
    grid.add_row(*(plain(count(len(lesson.body.split()), "word"), QUIET) for lesson in pair))
    return grid


def outcome_view(suggestion: Suggestion) -> RenderableType:
    """Show a suggestion's edit and its effect."""
    return stack(
        _edit_lines(suggestion.edit) if suggestion.edit else None,
        plain("It also repairs the file, so that this is read.", QUIET)
        if suggestion.repairs and suggestion.keywords
        else None,
        _effect_lines(suggestion.effect) if suggestion.effect else None,
    )


def suggestion_body(suggestion: Suggestion, most_hits: int, rule: str = "") -> RenderableType:
    """Show a suggestion, and the lesson's `rule`, against which a reader can judge the hits."""
    caption = _CAPTIONS.get(suggestion.kind, "Its hits")
    won, lost = _likely_right(suggestion)
    also_won = [] if caption == _WON_HITS else won
    return stack(
        plain(suggestion.message),
        plain(f"# {suggestion.comment}", WARN) if suggestion.comment else None,
        plain(suggestion.doubt, WARN) if suggestion.doubt else None,
        pair_view(suggestion.pair) if suggestion.pair else None,
        _captioned(caption, suggestion.examples[:most_hits], suggestion.example_lessons),
        plain("Taken by itself:", QUIET) if suggestion.subject in suggestion.keywords else None,
        outcome_view(suggestion),
        _captioned(_LOST_HITS, lost[: min(most_hits, _LOST_SHOWN)]),
        _captioned(_WON_HITS, also_won[:most_hits]),
        plain("The lesson: ", QUIET).append_text(plain(rule, "not dim")) if rule else None,
    )


def suggestion_view(suggestion: Suggestion, most_hits: int) -> RenderableType:
    """Show a suggestion with a heading, and the command that takes the next step."""
    head = Text(f"{suggestion.priority}. ").append_text(kind_label(suggestion.kind))
    head.append(printable(f" {suggestion.lesson or WHOLE_LIBRARY_LABEL}"), "bold")
    head.append(f"  {suggestion.id}", QUIET)
    step = None if suggestion.is_note else plain(f"Next: {suggestion.command}", QUIET)
    return stack(head, indented(stack(suggestion_body(suggestion, most_hits), step)))
