"""Masked excerpts around a moment's hit."""

import re
from collections.abc import Sequence

from lessonlab.replay.searcher import Excerpt
from lessonlab.scenarios.labels import LabelledMoment
from lessonlab.transcripts.masking import quote

_SHOWN_SIDE = 120
_BRIEF_SIDE = 60
_LONGEST_HIT = 240


def text_of(excerpt: Excerpt) -> str:
    return excerpt.before + excerpt.hit + excerpt.after


def shown_excerpt(moment: LabelledMoment, keywords: Sequence[str]) -> Excerpt:
    """As it is shown for judging."""
    return excerpt_of(moment, keywords, _SHOWN_SIDE)


def brief_excerpt(moment: LabelledMoment, keywords: Sequence[str]) -> Excerpt:
    """For a reader who pays by the token."""
    return excerpt_of(moment, keywords, _BRIEF_SIDE)


def excerpt_of(moment: LabelledMoment, keywords: Sequence[str], side: int) -> Excerpt:
    """Up to `side` characters on each side of the hit, cut between words where there are any."""
    first = min(moment.passage.start, moment.hit.start)
    hit_end = min(moment.hit.end, moment.hit.start + _LONGEST_HIT)
    passage = moment.step.text[first : max(moment.passage.end, hit_end)]
    start = moment.hit.start - first
    end = hit_end - first
    before, hit, after = quote(passage, start, end, side, keywords)
    if start > side:
        before = re.sub(r"^\S*\s+", "", before)
    if len(passage) - end > side:
        after = re.sub(r"\s+\S*\Z", "", after)
    return Excerpt(moment.source, moment.line, before.lstrip(), hit, after.rstrip())
