"""Masked excerpts around a moment's hit."""

import re
from collections.abc import Callable, Sequence

from lessonlab.replay.searcher import Excerpt
from lessonlab.scenarios.labels import Moment
from lessonlab.scenarios.masking import Masking, as_plain_text

_SHOWN_SIDE = 120
_BRIEF_SIDE = 60
_LONGEST_HIT = 240
_MASKING_REACH = 4000


def text_of(excerpt: Excerpt) -> str:
    return excerpt.before + excerpt.hit + excerpt.after


def shown_excerpt(moment: Moment, keywords: Sequence[str]) -> Excerpt:
    """As it is shown for judging."""
    return Excerpts(moment, keywords, Masking.for_screen).reaching(_SHOWN_SIDE)


def brief_excerpt(moment: Moment, keywords: Sequence[str]) -> Excerpt:
    """For a reader who pays by the token."""
    return Excerpts(moment, keywords, Masking.for_screen).reaching(_BRIEF_SIDE)


class Excerpts:
    """Excerpts of one moment, of any width.

    A hit that is one of `keywords` is never masked, since the lesson holds that text already.
    """

    def __init__(
        self, moment: Moment, keywords: Sequence[str], mask: Callable[[str], Masking]
    ) -> None:
        text = moment.step.text
        hit_end = min(moment.hit.end, moment.hit.start + _LONGEST_HIT)
        start = max(moment.passage.start, moment.hit.start - _MASKING_REACH)
        end = min(moment.passage.end, hit_end + _MASKING_REACH)
        self._moment = moment
        self._before = as_plain_text(text[start : moment.hit.start])
        self._hit = as_plain_text(text[moment.hit.start : hit_end])
        self._after = as_plain_text(text[hit_end:end])
        self._masking = mask(self._before + self._hit + self._after)
        self._hit_is_keyword = self._hit.lower() in {word.strip().lower() for word in keywords}

    def reaching(self, side: int) -> Excerpt:
        """Up to `side` characters on each side, cut between words where there are any."""
        before = self._before[-side:]
        if before != self._before:
            before = re.sub(r"^\S*\s+", "", before)
        after = self._after[:side]
        if after != self._after:
            after = re.sub(r"\s+\S*\Z", "", after)
        start = len(self._before)
        end = start + len(self._hit)
        return Excerpt(
            source=self._moment.source,
            line=self._moment.line,
            before=self._masking.between(start - len(before), start).lstrip(),
            hit=self._hit if self._hit_is_keyword else self._masking.between(start, end),
            after=self._masking.between(end, end + len(after)).rstrip(),
        )
