"""The right and wrong sessions that an edit gains, loses and misses, and keywords on offer."""

from collections.abc import Sequence
from typing import NamedTuple

from rich.console import RenderableType
from rich.text import Text

from lessonlab.advice.edit.session_relevance import Likely, Missed, Replayed, Split, Stakes
from lessonlab.advice.keywords.proposal import Keyword
from lessonlab.text import count
from lessonlab.views.changes import labelled
from lessonlab.views.elements import (
    BAD,
    GOOD,
    NOTE,
    QUIET,
    arrow,
    heading,
    line,
    plain,
    stack,
)
from lessonlab.views.estimates import about_chance, about_percent
from lessonlab.views.hits import hit_line

_ROOMY_WIDTH = 70
_MOSTLY = 0.5
_MOST_WRONG = 6
"""A likely wrong example is shown only this near the top of its list."""


class _Group(NamedTuple):
    title: Text
    examples: Sequence[Likely]


class _Turn(NamedTuple):
    """An example's claim to a line. The least comes first."""

    is_extra: bool
    rank: int
    group: int


def replay_lines(replayed: Replayed) -> list[Text]:
    before = replayed.before
    after = replayed.after
    if not (before.injections or after.injections):
        return [labelled("Precision", "– it is never injected")]
    precision = arrow(about_percent(before.precision), about_percent(after.precision))
    injections = arrow(f"{before.injections:,}", f"{after.injections:,}")
    noun = "injection" if after.injections == 1 else "injections"
    lines = [labelled("Precision", precision).append(f" of {injections} {noun}", QUIET)]
    if before.by_overlap or after.by_overlap:
        by_overlap = arrow(f"{before.by_overlap:,}", f"{after.by_overlap:,}")
        lines.append(labelled("Overlap", by_overlap).append(" of them, by shared words", QUIET))
    if after.by_overlap > _MOSTLY * after.injections:
        lines.append(labelled("", "").append("No keyword stops those.", QUIET))
    return lines


def belonging_line(missed: Missed) -> Text:
    sessions = arrow(f"{missed.belongs_before:,}", f"{missed.belongs_after:,}")
    text = labelled("Relevance", f"belongs in {sessions}")
    return text.append(f" of {count(missed.searched, 'session')}", QUIET)


def stakes_view(
    stakes: Stakes | None, missed: Missed | None, height: int, width: int
) -> RenderableType:
    """Within `height` lines, which the lists share. Likely right sessions come first."""
    groups = []
    if stakes and stakes.lost.sessions:
        groups.append(_Group(_split_title("Lost", stakes.lost, BAD), stakes.lost.examples))
    if stakes and stakes.gained.sessions:
        groups.append(_Group(_split_title("Gained", stakes.gained, GOOD), stakes.gained.examples))
    if missed:
        groups.append(_Group(_missed_title(missed), missed.examples))
    lines = []
    for group, shown in zip(groups, _shares(groups, height - len(groups)), strict=True):
        lines.append(group.title)
        lines += [_example(likely, width) for likely in group.examples[:shown]]
    return stack(*lines)


def _shares(groups: Sequence[_Group], room: int) -> list[int]:
    """How many examples each group shows. They take turns, wrong ones only after the right."""
    turns = []
    for number, group in enumerate(groups):
        for rank, likely in enumerate(group.examples):
            if likely.is_right or rank < _MOST_WRONG:
                turns.append(_Turn(rank > 0 and not likely.is_right, rank, number))
    shown = [turn.group for turn in sorted(turns)[: max(room, 0)]]
    return [shown.count(number) for number in range(len(groups))]


def _title(word: str) -> Text:
    return line("").append(f"{word:<10}", "bold")


def _split_title(word: str, split: Split, style: str) -> Text:
    text = _title(word)
    text.append(f"{split.right:,} likely right", f"bold {style}" if split.right else "")
    text.append(f", {split.wrong:,} likely wrong")
    if split.unscored:
        text.append(f" in a sample of {split.sessions:,}", QUIET)
    return text


def _missed_title(missed: Missed) -> Text:
    text = _title("Missed")
    if missed.sessions:
        text.append(f"{count(missed.sessions, 'session')} where it belongs")
    elif missed.searched:
        text.append("none found", QUIET)
    else:
        text.append("– no session was found", QUIET)
    if missed.is_sample:
        text.append(f" in a sample of {missed.searched:,}", QUIET)
    return text


def _example(likely: Likely, width: int) -> Text:
    excerpt = likely.example.excerpt
    chance = about_chance(likely.relevance)
    labels = [Text(f"{chance:>5} ", GOOD if likely.is_right else QUIET)]
    if width >= _ROOMY_WIDTH:
        labels.append(Text(f"{excerpt.source.label:<11} ", NOTE))
    return hit_line(excerpt, width, labels)


def offer_figures(offer: Keyword) -> str:
    return f"{offer.figures.right} of {offer.figures.sessions}"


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
