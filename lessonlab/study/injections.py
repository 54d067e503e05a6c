"""Picks rows of a replay's injections, adds them up, and quotes them."""

from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from lessonlab.matching.arrays import Mask, SessionMask
from lessonlab.replay.searcher import Example, queries_for
from lessonlab.replay.tally import Tally
from lessonlab.runtimes.model import Channel
from lessonlab.runtimes.registry import RUNTIMES
from lessonlab.study.study import Study
from lessonlab.study.triggers import by_overlap_alone
from lessonlab.transcripts.session import Delivery


class InjectionPlace(NamedTuple):
    """Where a lesson is injected, and the first channel that scored."""

    session: int
    piece: int
    channel: Channel


def describe_injections(tally: Tally, lesson: str) -> list[InjectionPlace]:
    rows = tally.injections_of(lesson)[["session", "piece", "channels"]].tolist()
    return [InjectionPlace(session, piece, Channel.first_of(bits)) for session, piece, bits in rows]


def is_of_lesson(tally: Tally, lesson: str) -> Mask:
    """Mark a lesson's injections."""
    marked: Mask = tally.injections["lesson"] == tally.numbers.get(lesson, -1)
    return marked


def is_stray(tally: Tally) -> Mask:
    """Mark the injections by word overlap alone, under a runtime in which no edit stops that."""
    runtimes = [name for name in tally.libraries if RUNTIMES[name].word_overlap]
    return by_overlap_alone(tally.injections) & _is_under(tally, runtimes)


def is_damaged(tally: Tally, runtime: str) -> Mask:
    """Mark a runtime's injections that the client cuts or ignores."""
    marked: Mask = tally.injections["delivery"] != Delivery.WHOLE
    return marked & _is_under(tally, [runtime])


def is_in(tally: Tally, sessions: SessionMask) -> Mask:
    """Mark the injections in some sessions."""
    marked: Mask = sessions[tally.injections["session"]]
    return marked


def _is_under(tally: Tally, runtimes: Collection[str]) -> Mask:
    sessions = [session.runtime in runtimes for session in tally.history.sessions]
    return is_in(tally, np.array(sessions, bool))


def count_whole_deliveries(
    tally: Tally, lesson: str, sessions: SessionMask, *, least_tokens: int
) -> int:
    """Count those of some sessions in which a lesson arrives whole, and at least this long."""
    own = tally.injections_of(lesson)
    is_whole = (own["delivery"] == Delivery.WHOLE) & (own["tokens"] >= least_tokens)
    return int(sessions[np.unique(own["session"][is_whole])].sum())


def count_tokens(tally: Tally, rows: Mask | slice = slice(None)) -> int:
    """Count the tokens that some injections, or all, bring to the model."""
    return int(tally.injections["tokens"][rows].sum())


def count_tokens_by_triggers(tally: Tally, lesson: str) -> int:
    """Count a lesson's tokens, less those that shared words alone bring."""
    injections = tally.injections_of(lesson)
    return int(injections["tokens"][~by_overlap_alone(injections)].sum())


def count_by_lesson(tally: Tally, rows: Mask) -> Counter[str]:
    return Counter(map(tally.names.__getitem__, tally.injections["lesson"][rows].tolist()))


def find_arrivals(tally: Tally, lesson: str | None) -> dict[tuple[str, str], int]:
    """Map a lesson and a transcript that it reaches to the row of that injection.

    The key has a path, since another runtime numbers the sessions otherwise.
    """
    arrives = tally.arrives if lesson is None else tally.arrives & is_of_lesson(tally, lesson)
    rows = np.flatnonzero(arrives)
    pairs = tally.injections[rows][["lesson", "session"]].tolist()
    return {
        (tally.names[number], tally.history.sessions[session].path): row
        for (number, session), row in zip(pairs, rows.tolist(), strict=True)
    }


def quote_injection(study: Study, row: int, piece: int | None = None) -> Example:
    """Quote an injection's step, or a piece that it reads, marking what made it fire."""
    name = study.tally.lesson_at(row)
    session, step, channels = study.tally.injections[["session", "piece", "channels"]][row].tolist()
    piece = step if piece is None else piece
    runtime = study.history.runtime_of(session)
    queries = [trigger.query for trigger in study.triggers(name, runtime)]
    example = study.searcher.example(session, piece, {runtime: queries})
    rule = study.snapshot.loaded(runtime).rule(name)
    if example.excerpt.hit or rule is None:
        return example
    marks = RUNTIMES[runtime].shared_words(rule, study.history.text_at(session, piece), channels)
    if not marks:
        shared = study.relevance.of_moment(name, study.relevance.moment(session, piece)).words
        marks = shared + " ".join(shared).split()  # A pair may have a filler word in between.
    return study.searcher.example(session, piece, queries_for(Channel.KEYWORD, marks))


def quote_latest_overlaps(study: Study, lesson: str, limit: int) -> list[Example]:
    """Quote the latest moments at which shared words injected a lesson, one to a session."""
    injections = study.tally.injections
    rows = np.flatnonzero(is_of_lesson(study.tally, lesson) & by_overlap_alone(injections))
    sessions = injections["session"][rows]
    row_of = dict(zip(sessions.tolist(), rows.tolist(), strict=True))
    latest = study.history.newest_first(sessions)[:limit]
    return [quote_injection(study, row_of[session]) for session in latest]
