"""The scores of a replay's injections: sampled where there are many, and cached."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lessonlab.matching.arrays import Hashes, Mask, Numbers, PieceNumbers, Scores, SessionNumbers
from lessonlab.matching.corpus import Corpus
from lessonlab.matching.queries import finder
from lessonlab.matching.relevance import batch
from lessonlab.matching.relevance.score import Discounts, specificity
from lessonlab.matching.relevance.texts import LessonText
from lessonlab.replay.cache_files import Damaged, unseal
from lessonlab.replay.result_cache import store_result
from lessonlab.replay.tally import EventTable, Tally, by_breach
from lessonlab.runtimes.model import Channel, Trigger
from lessonlab.study.precision import Precision, estimate
from lessonlab.study.relevance import sampling
from lessonlab.study.relevance.word_statistics import HistoryPiece, WordStatistics, fingerprint

_MEASUREMENT = np.dtype(
    [("key", "u8"), ("piece", "i4"), ("similarity", "f8"), ("specificity", "f8")]
)
"""All that the score of one injection needs. The key stands for all that this depends on."""
_MeasurementTable = NDArray[Any]
"""Rows of _MEASUREMENT."""
_MEASUREMENTS_KEPT = 4 * sampling.SCORED_INJECTIONS

TextOfLesson = Callable[[str], LessonText]
"""Gives what a lesson says, by its name."""


class TriggerHit(NamedTuple):
    """The piece that made a step inject a lesson, and how specific a trigger hit it."""

    piece: int
    specificity: float


def find_trigger_hit(
    corpus: Corpus, step: int, triggers: Sequence[Trigger], discounts: Discounts
) -> TriggerHit:
    """The newest piece that a step reads and a trigger hits, else the newest that it reads."""
    pieces = pieces_read(corpus, step)
    for piece in pieces:
        # Scoring reads the original too. The lower-case copy would double the memory mapped.
        strength = trigger_specificity(corpus.text(piece).lower(), triggers, discounts)
        if strength is not None:
            return TriggerHit(piece, strength)
    tools = [trigger.query.texts[0] for trigger in triggers if trigger.channel is Channel.TOOL]
    for piece in pieces:
        if any(piece in corpus.tools.get(tool, ()) for tool in tools):
            return TriggerHit(piece, 0.0)
    return TriggerHit(pieces[0], 0.0)


def pieces_read(corpus: Corpus, step: int) -> list[int]:
    """The pieces that a step reads, newest first."""
    if not corpus.windowed:
        return [step]
    row = corpus.pieces[step]
    pieces = list(reversed(range(row["opens"], step)))
    first_prompt = int(corpus.first_prompt[row["session"]])
    if 0 <= first_prompt < row["opens"]:
        pieces.append(first_prompt)
    return pieces or [step]


def trigger_specificity(
    lowered: str, triggers: Sequence[Trigger], discounts: Discounts
) -> float | None:
    """That of the most specific trigger that hits a lower-case text, or None if none does."""
    found = []
    for trigger in triggers:
        if span := finder(trigger.query).span(lowered):
            found.append(specificity(trigger.text, lowered[slice(*span)], discounts))
    return max(found, default=None)


@dataclass(frozen=True)
class InjectionScores:
    """The relevance of a tally's injections, row for row.

    Where history is large, only a fair sample of each noisy lesson's injections is scored. The
    other rows have a probability of NaN, a piece of -1 and a weight of 0. A breach's injection is
    never scored: its piece is -1, and its probability and weight are 1.
    """

    names: Sequence[str]
    lessons: Numbers
    """Each row's lesson, as a place in `names`. Sorted."""
    sessions: SessionNumbers
    pieces: PieceNumbers
    """The piece that was scored: under a windowed runtime, the one where the trigger hit."""
    probabilities: Scores
    uncalibrated: Scores
    """The probabilities before any label was taken into account. A new label records this."""
    weights: Scores
    """How many injections each row stands for."""
    verdicts: Scores
    """1 for a row that is labelled right, 0 for wrong, and otherwise NaN."""

    def precision(self, rows: Mask | Numbers | slice = slice(None)) -> Precision | None:
        """Estimate the precision of some rows from their relevance alone."""
        scored = self.weights[rows] > 0
        return estimate(
            self.probabilities[rows][scored],
            lessons=self.lessons[rows][scored],
            weights=self.weights[rows][scored],
        )


def sample_weights(lessons: Numbers, is_sampled: Mask, is_labelled: Mask) -> Scores:
    """Weigh rows. A labelled one stands for itself, and a sampled one for others of its lesson."""
    stands_in = is_sampled & ~is_labelled
    others = np.bincount(lessons, ~is_labelled)
    stand_ins = np.bincount(lessons, stands_in)
    shares = others / np.maximum(stand_ins, 1)
    weights: Scores = stands_in * shares[lessons] + is_labelled
    return weights


class Measured(NamedTuple):
    """For each injection the piece that was scored and its score, or -1 and NaN."""

    pieces: PieceNumbers
    probabilities: Scores


def measure(word_statistics: WordStatistics, tally: Tally, texts: TextOfLesson) -> Measured:
    """Scores a fair sample of the injections. After a keyword edit, only that lesson's are new."""
    injections = tally.injections
    rows = np.flatnonzero(sampling.sampled_injections(tally) & ~by_breach(injections))
    measurements = _remembered(word_statistics, tally, texts, injections[rows])
    measured = Measured(np.full(len(injections), -1), np.full(len(injections), np.nan))
    measured.pieces[rows] = measurements["piece"]
    measured.probabilities[rows] = batch.probabilities(
        measurements["similarity"], measurements["specificity"]
    )
    return measured


def _remembered(
    word_statistics: WordStatistics, tally: Tally, texts: TextOfLesson, injections: EventTable
) -> _MeasurementTable:
    """Measure some injections, from the cache where it has them."""
    measurements = np.zeros(len(injections), _MEASUREMENT)
    if not len(injections):
        return measurements
    file = word_statistics.cache_file(f"relevance-injections-{word_statistics.discounts_key}")
    known = np.empty(0, _MEASUREMENT)
    if file:
        with suppress(Damaged):
            known = unseal(file)
    keys = _keys(word_statistics, tally, texts, injections)
    is_known = np.isin(keys, known["key"], assume_unique=True)
    measurements[is_known] = known[np.searchsorted(known["key"], keys[is_known])]
    measurements["key"] = keys
    new_rows = np.flatnonzero(~is_known)
    lessons = injections["lesson"][new_rows]
    new_lessons = sorted(set(lessons.tolist()))
    for done, lesson in enumerate(new_lessons):
        word_statistics.progress("Scoring injections", done, len(new_lessons))
        rows = new_rows[lessons == lesson]
        name = tally.names[lesson]
        fresh = _measure_lesson(word_statistics, tally, name, texts(name), injections[rows])
        fresh["key"] = keys[rows]
        measurements[rows] = fresh
    if file and new_lessons:
        kept = np.concatenate([known, measurements[new_rows]])
        if len(kept) > _MEASUREMENTS_KEPT:
            kept = measurements
        store_result(file, kept[np.argsort(kept["key"])])
    return measurements


def _keys(
    word_statistics: WordStatistics, tally: Tally, texts: TextOfLesson, injections: EventTable
) -> Hashes:
    """Make a number for each injection, from its step and its lesson's text and triggers."""
    lesson_keys = np.zeros(len(tally.names), np.uint64)
    for lesson in set(injections["lesson"].tolist()):
        name = tally.names[lesson]
        triggers = []
        for runtime in sorted(tally.libraries):
            triggers += [trigger.label for trigger in _triggers(tally, runtime, name)]
        lesson_keys[lesson] = fingerprint([name, *texts(name), *triggers])
    segments = word_statistics.history.segments
    segment_keys = np.array([fingerprint([s.folder.name, s.runtime]) for s in segments], np.uint64)
    step_keys = segment_keys[word_statistics.segment_numbers(injections["session"])]
    step_keys += injections["piece"].astype(np.uint64)
    keys: Hashes = sampling.mixed(step_keys) ^ lesson_keys[injections["lesson"]]
    return keys


def _triggers(tally: Tally, runtime: str, name: str) -> Sequence[Trigger]:
    rule = tally.libraries[runtime].rule(name)
    return rule.triggers if rule else ()


def _measure_lesson(
    word_statistics: WordStatistics,
    tally: Tally,
    name: str,
    text: LessonText,
    injections: EventTable,
) -> _MeasurementTable:
    hits = []
    spots = []
    for session, step in injections[["session", "piece"]].tolist():
        segment = word_statistics.history.segment_of(session)
        triggers = _triggers(tally, segment.runtime, name)
        hit = find_trigger_hit(segment.corpus, step, triggers, word_statistics.discounts)
        hits.append(hit)
        spots.append(HistoryPiece(session, hit.piece))
    measurements = np.zeros(len(injections), _MEASUREMENT)
    measurements["piece"] = [hit.piece for hit in hits]
    measurements["specificity"] = [hit.specificity for hit in hits]
    measurements["similarity"] = word_statistics.similarities(text, spots)
    return measurements
