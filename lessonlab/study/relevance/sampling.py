"""The samples of history that relevance reads. They are repeatable, and move little as it grows."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple
from zlib import crc32

import numpy as np

from lessonlab.matching.arrays import Hashes, Mask, Scores, SessionMask
from lessonlab.replay.history import History
from lessonlab.replay.tally import Tally

BACKGROUND_SESSIONS = 250
BACKGROUND_MOMENTS = 2500
SCORED_INJECTIONS = 12_000
LEAST_INJECTIONS_PER_LESSON = 16
SURVEYED_MOMENTS = 60_000
_SIGNIFICANT_BITS = 4


def mixed(numbers: Hashes) -> Hashes:
    """SplitMix64's finaliser: 64-bit numbers that look random."""
    bits = numbers.astype(np.uint64)
    bits = (bits ^ bits >> 30) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> 27) * np.uint64(0x94D049BB133111EB)
    scrambled: Hashes = bits ^ bits >> 31
    return scrambled


def hashes(texts: Iterable[str]) -> Hashes:
    return mixed(np.array([crc32(text.encode(errors="replace")) for text in texts], np.uint64))


@lru_cache(maxsize=1)
def _session_keys(history: History) -> Hashes:
    """gptme names a session after its folder, and two folders can share a name."""
    return hashes(f"{session.id} {session.started}" for session in history.sessions)


def draws(keys: Hashes) -> Scores:
    """Draw a number from 0 to 1 for each key, always the same one."""
    return mixed(keys) / 2.0**64


class SessionPieces(NamedTuple):
    """Some pieces of one session."""

    session: int
    pieces: range


def background(history: History) -> list[SessionPieces]:
    """The pieces that word statistics are counted on, spread evenly over sessions.

    The newest sessions, up to an eighth, wait until there are enough of them. So most new sessions
    change no score, and no cache. A time window does not apply.
    """
    count = len(history.sessions)
    dropped_bits = max(count.bit_length() - _SIGNIFICANT_BITS, 0)
    settled = count >> dropped_bits << dropped_bits
    ids = _session_keys(history)
    oldest = np.lexsort((ids, history.started))[:settled]
    chosen = oldest[np.argsort(ids[oldest], kind="stable")[:BACKGROUND_SESSIONS]].tolist()
    excerpts = []
    for session in chosen:
        segment = history.segment_of(session)
        start = int(segment.own_from[session - segment.first])
        end = int(segment.corpus.session_piece[session - segment.first + 1])
        stride = (end - start) * len(chosen) // BACKGROUND_MOMENTS + 1
        excerpts.append(SessionPieces(session, range(start, end, stride)))
    return excerpts


def sampled_injections(tally: Tally) -> Mask:
    """Which injections to score: all of a quiet lesson's, and a fair sample of a noisy one's."""
    lessons = tally.injections["lesson"]
    counts = np.bincount(lessons)
    quota = LEAST_INJECTIONS_PER_LESSON
    while quota < counts.max(initial=0):
        if np.minimum(counts, 2 * quota).sum() > SCORED_INJECTIONS:
            break
        quota *= 2
    keys = _session_keys(tally.history)[tally.injections["session"]] + hashes(tally.names)[lessons]
    chosen: Mask = draws(keys) * counts[lessons] <= quota
    return chosen


def surveyed_sessions(history: History) -> SessionMask:
    """Which sessions to search for a lesson's moments: all, or a fair half, quarter and so on."""
    moments = sum(len(segment.corpus.pieces) for segment in history.segments)
    share = 1.0
    while share * moments > SURVEYED_MOMENTS:
        share /= 2
    lots = draws(_session_keys(history))
    # A few huge sessions could all lose the draw.
    chosen: SessionMask = lots <= max(share, lots.min(initial=1.0))
    return chosen
