"""A suggestion: what it gains, its edit before and after, and the hits behind it."""

from collections.abc import Sequence

from rich.console import RenderableType
from rich.text import Text

from lessonlab.advice.impact import Impact
from lessonlab.advice.keywords.proposal import Keyword
from lessonlab.advice.suggest.gain import Gain, roughly, two_figures
from lessonlab.advice.suggest.hook_replay import HookReplay
from lessonlab.advice.suggest.suggestion import Suggestion
from lessonlab.changes.draft import ListEdit
from lessonlab.replay.searcher import Example
from lessonlab.text import count, printable
from lessonlab.views.changes import scenario_shifts, session_summary, shift_summary
from lessonlab.views.elements import (
    BAD,
    GOOD,
    NOTE,
    QUIET,
    arrow,
    heading,
    line,
    plain,
    sections,
    short,
    stack,
)
from lessonlab.views.estimates import about_percent
from lessonlab.views.findings import indented, kind_label
from lessonlab.views.hits import HitLines

WHOLE_LIBRARY_LABEL = "whole library"
_SHIFTS_SHOWN = 2
_LOST_SHOWN = 2
_NAME_WIDTH = 24
_WRONG_HITS = "Hits that look wrong"
_WON_HITS = "It would catch"
_LOST_HITS = "Hits that look right and would go"
_CAPTIONS = {
    "broad": _WRONG_HITS,
    "scaffold": _WRONG_HITS,
    "overlap": "Injections that look wrong",
    "delivery": "Right hits that did not arrive whole",
    "blind-spot": "Where it is not read",
    "categories": "Hits that are shut out",
    "dead": _WON_HITS,
    "missed": _WON_HITS,
}
_THOUSAND = 1_000


def gain_cell(gain: Gain) -> Text:
    """The figure that counts for most in its rank, for a narrow column."""
    if gain.worth <= 0:
        return Text()
    if gain.tokens_saved < gain.worth / 2:
        return Text(f"+{gain.hits_won:,} right", GOOD)
    tokens = two_figures(gain.tokens_saved)
    if tokens < _THOUSAND:
        return Text(f"−{tokens} tok", GOOD)
    return Text(f"−{tokens / _THOUSAND:,g}k tok", GOOD)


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


def _impact_lines(impact: Impact) -> RenderableType:
    scenarios = impact.scenarios
    if not scenarios.before.results:
        return session_summary(impact.sessions)
    shifts = scenario_shifts(scenarios, _SHIFTS_SHOWN)
    return stack(session_summary(impact.sessions), shift_summary(scenarios), shifts)


def _hook_line(replay: HookReplay) -> Text:
    sides = (replay.before, replay.after)
    injections = arrow(*(f"{side.injections / side.sessions:.1f}" for side in sides))
    tokens = arrow(*(f"{side.tokens / side.sessions:,.0f}" for side in sides))
    right = arrow(*(about_percent(side.precision) for side in sides))
    text = plain("A session ", QUIET)
    return text.append(f"{injections} injections, {tokens} tokens, {right} right", "not dim")


def _captioned(
    caption: str, examples: list[Example], lessons: Sequence[str] = ()
) -> RenderableType | None:
    """With `lessons`, each hit follows its lesson's name, in place of its date."""
    if not examples:
        return None
    names = list(map(_name_label, lessons))
    return stack(plain(f"{caption}:", QUIET), HitLines(examples, names=names))


def _name_label(lesson: str) -> Text:
    name = short(lesson, NOTE)
    name.truncate(_NAME_WIDTH, overflow="ellipsis", pad=True)
    return name.append(" ")


def _outcome(suggestion: Suggestion) -> RenderableType:
    """The before-and-after."""
    gain = str(suggestion.gain)
    if gain and not (suggestion.edit or suggestion.hook_replay):
        gain = f"Once fixed: {gain[0].lower()}{gain[1:]}"
    return stack(
        _edit_lines(suggestion.edit) if suggestion.edit else None,
        heading(gain) if gain else None,
        _impact_lines(suggestion.impact) if suggestion.impact else None,
        _hook_line(suggestion.hook_replay) if suggestion.hook_replay else None,
    )


def keyword_figures(keyword: Keyword) -> str:
    figures = keyword.figures
    if not figures.sessions:
        return "no past session"
    return f"{count(figures.sessions, 'session')}, {roughly(figures.precision)} right"


def choice_view(taken: Suggestion, keyword: Keyword | None) -> RenderableType:
    """What the keywords that are taken would do, then the case for one of those on offer."""
    lost = _captioned(_LOST_HITS, taken.gain.lost_examples[:_LOST_SHOWN])
    if keyword:
        case = stack(plain(f"“{keyword.text}”: {keyword.reason}"), HitLines(keyword.examples))
    else:
        case = stack(_captioned(_WON_HITS, taken.gain.won_examples))
    return sections(stack(_outcome(taken), lost), case)


def suggestion_body(suggestion: Suggestion, most_hits: int, rule: str = "") -> RenderableType:
    """With the lesson's `rule`, against which a reader can judge the hits."""
    caption = _CAPTIONS.get(suggestion.kind, "Its hits")
    gain = suggestion.gain
    also_won = [] if caption == _WON_HITS else gain.won_examples
    return stack(
        plain(suggestion.message),
        _outcome(suggestion),
        _captioned(_LOST_HITS, gain.lost_examples[: min(most_hits, _LOST_SHOWN)]),
        _captioned(caption, suggestion.examples[:most_hits], suggestion.example_lessons),
        _captioned(_WON_HITS, also_won[:most_hits]),
        plain("The lesson: ", QUIET).append_text(plain(rule, "not dim")) if rule else None,
    )


def suggestion_view(suggestion: Suggestion, most_hits: int) -> RenderableType:
    """With a heading, and the command that takes the next step."""
    head = Text(f"{suggestion.priority}. ").append_text(kind_label(suggestion.kind))
    head.append(printable(f" {suggestion.lesson or WHOLE_LIBRARY_LABEL}"), "bold")
    head.append(f"  {suggestion.id}", QUIET)
    step = None if suggestion.is_note else plain(f"Next: {suggestion.command}", QUIET)
    return stack(head, indented(stack(suggestion_body(suggestion, most_hits), step)))
