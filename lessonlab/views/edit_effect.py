"""What a change wins, loses and saves, the sessions behind that, and keywords on offer."""

from collections.abc import Sequence
from typing import NamedTuple

from rich.console import RenderableType
from rich.text import Text

from lessonlab.advice.client_effect import PathsDiff
from lessonlab.advice.edit.effect import EditEffect, LessonEffect
from lessonlab.advice.edit.session_relevance import Missed, ScoredExample, SessionSplit
from lessonlab.advice.keywords.chooser import Keyword
from lessonlab.advice.session_matches import SessionDiff
from lessonlab.scenarios.scoring import ScoreDiff
from lessonlab.text import about_chance, count, percent, ratio
from lessonlab.views.elements import (
    BAD,
    GOOD,
    NOTE,
    QUIET,
    WARN,
    arrow,
    heading,
    labelled,
    line,
    plain,
    sections,
    stack,
)
from lessonlab.views.estimates import about_percent
from lessonlab.views.hits import HitLines, hit_line
from lessonlab.views.summary import before_after_table, summary_figures

_ALWAYS_LOADED = "Tokens a session for the rule"
_ROOMY_WIDTH = 70


class _Group(NamedTuple):
    title: Text
    examples: Sequence[ScoredExample]


def gain_sentence(effect: EditEffect) -> str:
    """Say what a change saves, wins and loses. Empty if there is nothing to measure it on."""
    parts = []
    if effect.before.sessions:
        parts.append(_saving(effect))
    won = _likely_right(effect.gained)
    lost = _likely_right(effect.lost)
    if effect.sessions_won:
        parts.append(f"wins {won} {_likely_right_noun(effect.sessions_won)}")
    if effect.sessions_lost and effect.sessions_won:
        parts.append(f"loses {lost}")
    elif effect.sessions_lost:
        parts.append(f"loses {lost} {_likely_right_noun(effect.sessions_lost)}")
    scores = effect.scenarios
    in_scenarios = ScoreDiff(scores.before.shared, scores.after.shared).fixed
    in_labels = effect.scenario_hits_fixed - in_scenarios
    for fixed, noun in ((in_scenarios, "scenario hit"), (in_labels, "answered case")):
        if fixed:
            parts.append(f"{'fixes' if fixed > 0 else 'breaks'} {count(abs(fixed), noun)}")
    return f"{', '.join(parts).capitalize()}." if parts else ""


def _saving(effect: EditEffect) -> str:
    saved = effect.tokens_saved
    if saved < 0:
        return f"costs {count(-saved, 'more token')}"
    return f"saves {count(saved, 'token')}" if saved else "saves no tokens"


def _likely_right(split: SessionSplit) -> str:
    return f"at least {split.right:,}" if split.unscored else f"{split.right:,}"


def _likely_right_noun(sessions: int) -> str:
    return "likely-right session" if sessions == 1 else "likely-right sessions"


def effect_view(effect: EditEffect) -> RenderableType:
    """Show the library before and after a change, and then what that comes to."""
    before = summary_figures(effect.before, effect.scenarios.before)
    after = summary_figures(effect.after, effect.scenarios.after)
    if effect.always_loaded_tokens:
        before[_ALWAYS_LOADED] = "0"
        after[_ALWAYS_LOADED] = f"{effect.always_loaded_tokens:,}"
    table = before_after_table(before, after, f"On {count(effect.before.sessions, 'session')}")
    gain = gain_sentence(effect)
    return sections(table, heading(gain) if gain else None)


def precision_line(lesson: LessonEffect) -> Text:
    """Show the precision of a lesson's injections, before a change and after it."""
    _, before, after = lesson
    if not (before.injections or after.injections):
        return labelled("Precision", "– it is never injected")
    precision = arrow(about_percent(before.precision), about_percent(after.precision))
    injections = arrow(f"{before.injections:,}", f"{after.injections:,}")
    noun = "injection" if after.injections == 1 else "injections"
    return labelled("Precision", precision).append(f" of {injections} {noun}", QUIET)


def replay_lines(effect: EditEffect) -> list[Text]:
    """Show what an edit to one lesson does in the replay: its precision, and the tokens saved."""
    assert effect.lesson
    after = effect.lesson.after
    lines = [precision_line(effect.lesson)]
    if after.by_overlap:
        overlap = f"{after.by_overlap:,} by shared words. No keyword stops those."
        lines.append(line(overlap, WARN))
    if effect.tokens_saved:
        lines.append(labelled("Library", _saving(effect)))
    return lines


def belonging_line(missed: Missed) -> Text:
    sessions = arrow(f"{missed.belongs_before:,}", f"{missed.belongs_after:,}")
    text = labelled("Relevance", f"belongs in {sessions}")
    return text.append(f" of {count(missed.searched, 'session')}", QUIET)


def session_lists(
    changes: EditEffect | None, missed: Missed | None, height: int, width: int
) -> RenderableType:
    """List the lost, gained and missed sessions within `height` lines, likely right ones first."""
    groups = []
    if changes and changes.lost.sessions:
        groups.append(_Group(_split_title("Lost", changes.lost, BAD), changes.lost.examples))
    if changes and changes.gained.sessions:
        groups.append(_Group(_split_title("Gained", changes.gained, GOOD), changes.gained.examples))
    if missed:
        groups.append(_Group(_missed_title(missed), missed.examples))
    # The groups take turns at the lines that their titles leave.
    turns = sorted(
        (rank > 0 and not example.is_right, rank, number)
        for number, group in enumerate(groups)
        for rank, example in enumerate(group.examples)
    )
    shown = [number for _, _, number in turns[: max(height - len(groups), 0)]]
    lines = []
    for number, group in enumerate(groups):
        lines.append(group.title)
        lines += [_example(likely, width) for likely in group.examples[: shown.count(number)]]
    return stack(*lines)


def _split_title(word: str, split: SessionSplit, style: str) -> Text:
    text = labelled(word, "")
    text.append(f"{split.right:,} likely right", f"bold {style}" if split.right else "")
    text.append(f", {split.wrong:,} likely wrong")
    if split.unscored:
        text.append(f" in a sample of {split.sessions:,}", QUIET)
    return text


def _missed_title(missed: Missed) -> Text:
    text = labelled("Missed", "")
    if missed.sessions:
        text.append(f"{count(missed.sessions, 'session')} where it belongs")
    elif missed.searched:
        text.append("none found", QUIET)
    else:
        text.append("– no session was found", QUIET)
    if missed.is_sample:
        text.append(f" in a sample of {missed.searched:,}", QUIET)
    return text


def _example(likely: ScoredExample, width: int) -> Text:
    excerpt = likely.example.excerpt
    chance = about_chance(likely.relevance)
    labels = [Text(f"{chance:>5} ", GOOD if likely.is_right else QUIET)]
    if width >= _ROOMY_WIDTH:
        labels.append(Text(f"{excerpt.source.label:<11} ", NOTE))
    return hit_line(excerpt, width, labels)


def offer_figures(offer: Keyword) -> str:
    return f"{offer.right} of {offer.sessions}"


def offer_list(offers: Sequence[Keyword]) -> RenderableType | None:
    if not offers:
        return None
    lines = (
        plain(f"+ {offer.text}", GOOD).append(
            f"  likely right in {offer_figures(offer)} sessions", QUIET
        )
        for offer in offers
    )
    return stack(heading("Keywords that would catch more"), *lines)


def session_summary(diff: SessionDiff) -> Text:
    if not diff.sessions:
        return labelled("Sessions", "– none were found")
    if diff.is_unknown:
        return labelled("Sessions", "– a pattern is too slow to count")
    return rate_change("Sessions", diff)


def rate_change(label: str, diff: SessionDiff | PathsDiff) -> Text:
    """Show a share of sessions before and after, with those gained and lost."""
    before = percent(ratio(diff.before, diff.sessions))
    after = percent(ratio(diff.after, diff.sessions))
    text = labelled(label, f"{arrow(before, after)}  ")
    text.append(f"+{diff.gained:,} ", GOOD if diff.gained else QUIET)
    text.append(f"−{diff.lost:,} ", BAD if diff.lost else QUIET)
    return text.append(f"of {diff.sessions:,}", QUIET)


def slow_pattern_warnings(diff: SessionDiff) -> list[str]:
    return [slowness.said_of(pattern) for pattern, slowness in sorted(diff.slow.items())]


def session_examples(diff: SessionDiff) -> RenderableType:
    return stack(
        HitLines(diff.gained_examples, sign=Text("+ ", GOOD)),
        HitLines(diff.lost_examples, sign=Text("− ", BAD)),
    )
