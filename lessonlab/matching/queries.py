"""What to look for, and how to tell that a unit of a corpus holds it."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache, partial
from typing import AnyStr, Literal, NamedTuple

import numpy as np
import stringzilla

from lessonlab.matching.corpus import JOINT_SIDE, Corpus, Window
from lessonlab.matching.folding import encode, fold
from lessonlab.matching.hits import are_unsure, is_unsure, piece_hit
from lessonlab.matching.pattern_guard import guard
from lessonlab.matching.pattern_shape import invalid_because, shape_of
from lessonlab.matching.slow_texts import MatchSpan
from lessonlab.matching.wildcards import wildcard_search

# A finder's verdicts on a unit. They are plain numbers because they fill arrays.
NO = -1
SURE = 0
UNSURE = 1
"""It may lie across a joint, so the step's whole text decides."""
_ANCHORS_TRIED = 4
_DENSE_ANCHOR = 1
"""Occurrences in a corpus's sample."""
_LONG_WORD = 200


class Query(NamedTuple):
    """What a trigger looks for.

    A keyword's text is folded. A `spellings` query hits on any of its texts, unfolded.
    """

    kind: Literal["keyword", "spellings", "pattern", "caseless pattern", "tool"]
    texts: tuple[str, ...]

    @property
    def is_pattern(self) -> bool:
        return self.kind in ("pattern", "caseless pattern")


def patterns_among(queries: Iterable[Query]) -> set[str]:
    return {query.texts[0] for query in queries if query.is_pattern}


class Finder:
    """Finds one query. This base class never hits, as a blank keyword or an invalid pattern."""

    anchors: tuple[bytes, ...] = ()
    """A unit can hit only if it holds one of these. An empty anchor is in every unit."""
    anchor_is_proof = False
    in_batches = False
    """Whether `verdicts` on many units is much quicker than `verdict` on each."""

    def suited_to(self, corpus: Corpus) -> "Finder":
        """Return a finder with the same answers, anchored on what is rarest in this corpus."""
        return self

    def fits_a_unit_of(self, corpus: Corpus) -> bool:
        """Whether every hit shows whole within one piece or joint."""
        return not corpus.windowed

    def wildcard_in(self, corpus: Corpus) -> str | None:
        """Return the keyword, if it has stars and fits a unit of the corpus."""
        return None

    def span(self, lowered: str) -> MatchSpan | None:
        return None

    def holds(self, lowered: str) -> bool:
        return self.span(lowered) is not None

    def holds_in(self, window: Window) -> bool:
        """Whether the query hits a step's text. gptme matches nothing against an empty window."""
        return bool(window.text) and self.holds(window.lowered)

    def verdict(self, corpus: Corpus, unit: int) -> int:
        hit = corpus.unit_piece.item(unit)
        if not is_unsure(hit) and self.holds(corpus.lowered(piece_hit(hit))):
            return SURE
        return UNSURE if corpus.windowed else NO

    def verdicts(self, corpus: Corpus, units: Sequence[int]) -> list[int]:
        return [self.verdict(corpus, unit) for unit in units]

    def skipper(self, corpus: Corpus) -> Callable[[int, int], int]:
        """Make a function that finds the first place in a stretch of bytes that may hit, or -1."""
        return partial(stringzilla.Str(corpus.buffer).find, self.anchors[0])


def _found_in(corpus: Corpus, unit: int) -> int:
    """The verdict on a unit whose text is known to hold the query."""
    return UNSURE if is_unsure(corpus.unit_piece.item(unit)) else SURE


def _within_joint(text: str) -> str:
    """The start of a text that a joint is sure to show whole."""
    found = JOINT_SIDE.match(text)
    return found[0] if found else ""


def _first(found: Iterator[re.Match[AnyStr]]) -> re.Match[AnyStr] | None:
    """The first match that is more than a long word skipped."""
    for match in found:
        if not match.lastindex:
            return match
    return None


def _rarest(corpus: Corpus, finders: Sequence[Finder]) -> Finder:
    return min(finders, key=lambda finder: sum(map(corpus.estimate, finder.anchors)))


class KeywordFinder(Finder):
    """Finds a keyword, in which a star stands for any run of word characters."""

    def __init__(self, folded: str, anchor: str | None = None) -> None:
        # A star at either end can match nothing, so it changes no answer.
        self._parts = [part for part in folded.split("*") if part] or [""]
        whole = "".join(self._parts)
        self._fits_joint = _within_joint(whole) == whole
        self.anchors = (encode(_within_joint(anchor or self._parts[0])),)
        self.anchor_is_proof = len(self._parts) == 1 and self._fits_joint and bool(whole)

    @cached_property
    def _variants(self) -> list[Finder]:
        longest = sorted(dict.fromkeys(self._parts), key=len, reverse=True)[:_ANCHORS_TRIED]
        return [KeywordFinder("*".join(self._parts), part) for part in longest]

    def suited_to(self, corpus: Corpus) -> Finder:
        return _rarest(corpus, self._variants) if len(self._parts) > 1 else self

    def fits_a_unit_of(self, corpus: Corpus) -> bool:
        return self._fits_joint or not corpus.windowed

    def wildcard_in(self, corpus: Corpus) -> str | None:
        if len(self._parts) == 1 or not self.fits_a_unit_of(corpus):
            return None
        return "*".join(self._parts)

    def _expression(self, word: str) -> str:
        # Atomic groups keep a keyword with many stars from backtracking.
        first, *rest = map(re.escape, self._parts)
        later = "".join(f"(?>{word}*?{part})" for part in rest)
        if rest and re.fullmatch(r"\w+", self._parts[0]):
            # What fails early in a long word, such as a hex dump, fails all through it.
            return f"{first}(?:{later}|({word}{{{_LONG_WORD},}}+))"
        return first + later

    @cached_property
    def _in_text(self) -> re.Pattern[str]:
        return re.compile(self._expression(r"\w"))

    @cached_property
    def _in_bytes(self) -> re.Pattern[bytes]:
        return re.compile(encode(self._expression(r"[\w\x80-\xfe]")))

    def skipper(self, corpus: Corpus) -> Callable[[int, int], int]:
        """Search a stretch for the whole keyword where its anchor is in most units."""
        keyword = self.wildcard_in(corpus)
        if keyword and corpus.estimate(self.anchors[0]) > _DENSE_ANCHOR:
            return wildcard_search(keyword, corpus.buffer)
        return super().skipper(corpus)

    def _in_unit(self, corpus: Corpus, unit: int) -> re.Match[bytes] | None:
        bounds = corpus.unit_bounds
        found = self._in_bytes.search(corpus.buffer, bounds[unit], bounds[unit + 1])
        if found and found.lastindex:
            return _first(self._in_bytes.finditer(corpus.buffer, found.end(), bounds[unit + 1]))
        return found

    def span(self, lowered: str) -> MatchSpan | None:
        is_folded = fold(lowered) is lowered
        if is_folded and len(self._parts) == 1:
            start = lowered.find(self._parts[0])
            return (start, start + len(self._parts[0])) if start >= 0 else None
        if is_folded:
            found = _first(self._in_text.finditer(lowered))
        else:
            found = _first(re.finditer(self._in_text.pattern, lowered, re.IGNORECASE))
        return found.span() if found else None

    def holds(self, lowered: str) -> bool:
        folded = fold(lowered)
        if not all(part in folded for part in self._parts):
            return False
        return len(self._parts) == 1 or self.span(lowered) is not None

    def verdict(self, corpus: Corpus, unit: int) -> int:
        if self.anchor_is_proof:
            return _found_in(corpus, unit)
        found = self._in_unit(corpus, unit)
        if not found:
            return NO if self.fits_a_unit_of(corpus) else UNSURE
        if bytes(found[0]).isascii():
            return _found_in(corpus, unit)
        return super().verdict(corpus, unit)

    def verdicts(self, corpus: Corpus, units: Sequence[int]) -> list[int]:
        search = self._in_bytes.search
        buffer = corpus.buffer
        bounds = corpus.unit_bounds
        if_found = np.where(are_unsure(corpus.unit_piece.take(units)), UNSURE, SURE).tolist()
        if_missing = NO if self.fits_a_unit_of(corpus) else UNSURE
        verdicts = []
        for unit, verdict in zip(units, if_found, strict=True):
            found = search(buffer, bounds[unit], bounds[unit + 1])
            if not found:
                verdicts.append(if_missing)
            elif found.lastindex or not found[0].isascii():
                verdicts.append(self.verdict(corpus, unit))
            else:
                verdicts.append(verdict)
        return verdicts


class SpellingsFinder(Finder):
    """Finds any of several texts, letter for letter."""

    def __init__(self, spellings: tuple[str, ...]) -> None:
        self._spellings = spellings
        self.anchors = tuple(encode(_within_joint(fold(text))) for text in spellings)
        self._plain = self.anchors == tuple(map(encode, spellings))

    def span(self, lowered: str) -> MatchSpan | None:
        for spelling in self._spellings:
            start = lowered.find(spelling)
            if start >= 0:
                return start, start + len(spelling)
        return None

    def verdict(self, corpus: Corpus, unit: int) -> int:
        piece = piece_hit(corpus.unit_piece.item(unit))
        if self._plain and not corpus.pieces["refolded"][piece]:
            return _found_in(corpus, unit)
        return super().verdict(corpus, unit)


class PatternFinder(Finder):
    """Finds a regular expression, which it runs under the guard and only where it could match."""

    in_batches = True

    def __init__(self, pattern: str, flags: int, group: int = 0) -> None:
        self._pattern = pattern
        self._flags = flags
        self._shape = shape_of(pattern)
        self._telling = self._shape.needs[group] if self._shape.needs else ("",)
        self.anchors = tuple(encode(_within_joint(text)) for text in self._telling)

    @cached_property
    def _variants(self) -> list[Finder]:
        groups = range(min(len(self._shape.needs), _ANCHORS_TRIED))
        return [PatternFinder(self._pattern, self._flags, group) for group in groups]

    def suited_to(self, corpus: Corpus) -> Finder:
        return _rarest(corpus, self._variants or [self])

    def span(self, lowered: str) -> MatchSpan | None:
        return guard.search(self._pattern, self._flags, [lowered])[0]

    def holds(self, lowered: str) -> bool:
        text = self._worth_reading(lowered)
        return text is not None and self.span(text) is not None

    def holds_in(self, window: Window) -> bool:
        """Whether the pattern hits a step's text. A slow piece is left out, and the rest counts."""
        text = self._worth_reading(self._without_slow_pieces(window))
        if text is None or not window.text:
            return False
        (answer,) = guard.answers(self._pattern, self._flags, [text], charge_stops=False)
        if not answer.stopped:
            return answer.span is not None
        guard.search(self._pattern, self._flags, list(map(self._alone, window.texts)))
        return self.holds(self._without_slow_pieces(window))

    def _without_slow_pieces(self, window: Window) -> str:
        if not guard.has_stopped(self._pattern):
            return window.lowered
        texts = [
            "\n" if guard.leaves_out(self._pattern, self._flags, self._alone(text)) else text
            for text in window.texts
        ]
        return Window(texts).lowered

    def _alone(self, piece: str) -> str:
        """Return the text by which a piece is judged too slow: the one that `verdicts` searches."""
        lowered = piece.lower()
        return self._worth_reading(lowered) or lowered

    def _may_match(self, lowered: str) -> bool:
        folded = fold(lowered)
        return all(any(map(folded.__contains__, group)) for group in self._shape.needs)

    def _worth_reading(self, lowered: str) -> str | None:
        """Return the text, or only the lines of it that could match; None if none could."""
        if not self._may_match(lowered):
            return None
        if not (self._shape.one_line and self._shape.needs):
            return lowered
        folded = fold(lowered)
        lines = {}
        for text in self._telling:
            end = 0
            while (at := folded.find(text, end)) >= 0:
                start = folded.rfind("\n", 0, at) + 1
                end = folded.find("\n", at)
                if end < 0:
                    end = len(folded)
                lines[start] = lowered[start:end]
        return "\n".join(filter(self._may_match, lines.values())) or None

    def verdicts(self, corpus: Corpus, units: Sequence[int]) -> list[int]:
        results = [UNSURE if corpus.windowed else NO] * len(units)
        if corpus.windowed and not self._shape.portable:
            return results
        texts = {}
        for number, hit in enumerate(corpus.unit_piece[list(units)].tolist()):
            if is_unsure(hit):
                continue
            lowered = corpus.lowered(piece_hit(hit))
            if (text := self._worth_reading(lowered)) is not None:
                texts[number] = text
            if corpus.windowed and self._shape.one_line and not self._at_an_end(lowered):
                results[number] = NO
        spans = guard.search(self._pattern, self._flags, list(texts.values()))
        for number, span in zip(texts, spans, strict=True):
            if span:
                results[number] = SURE
        return results

    def _at_an_end(self, lowered: str) -> bool:
        """Whether a match could run on into a neighbouring piece."""
        first_line, _, _ = lowered.partition("\n")
        _, _, last_line = lowered.rpartition("\n")
        ends = fold(f"{first_line}\n{last_line}")
        return any(text in ends for text in self._telling)


@lru_cache(maxsize=65_536)
def finder(query: Query) -> Finder:
    """Return the finder for a query. A blank or invalid one never hits."""
    text = query.texts[0]
    if query.kind == "keyword" and text not in ("", "*"):
        return KeywordFinder(text)
    if query.kind == "spellings":
        return SpellingsFinder(query.texts)
    if query.is_pattern and text and not invalid_because(text):
        return PatternFinder(text, re.IGNORECASE if query.kind == "caseless pattern" else 0)
    return Finder()
