"""All past sessions of a workspace, numbered, with their searchable text."""

import copy
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import msgspec
import numpy as np

from lessonlab.matching.corpus import Array, Corpus
from lessonlab.matching.pattern_costs import Purpose, Slowness
from lessonlab.matching.pattern_guard import guard
from lessonlab.replay.cache import open_shards
from lessonlab.replay.discovery import find_transcripts, session_roots
from lessonlab.replay.shard import Recipe, SessionInfo, Shard
from lessonlab.replay.workers import Progress, Workers, no_progress
from lessonlab.workspace.root import Workspace


@dataclass
class Segment:
    """The sessions of one shard that replay under one runtime."""

    folder: Path
    runtime: str
    corpus: Corpus
    first: int
    """The number of its first session in the whole history."""
    own_from: Array
    """Each session's first piece that was not copied from an earlier session."""

    @property
    def sessions(self) -> slice:
        return slice(self.first, self.first + self.corpus.session_count)

    def last_copied_lines(self) -> dict[int, int]:
        """Where the copy ends in each resumed session: just before its first step of its own."""
        lines, bounds, found = self.corpus.pieces["line"], self.corpus.session_piece, {}
        for n in np.flatnonzero(self.own_from > bounds[:-1]).tolist():
            own = self.own_from[n]
            found[n] = int(lines[own] - 1 if own < bounds[n + 1] else lines[own - 1])
        return found


class History:
    def __init__(
        self,
        workspace: Workspace,
        workers: Workers,
        progress: Progress = no_progress,
        previous: "History | None" = None,
    ) -> None:
        self.recipe, self.roots = Recipe.of(workspace), session_roots(workspace)
        self.workers, self.files = workers, find_transcripts(self.roots)
        reused = previous.shards if previous else {}
        self.shards: dict[Path, Shard] = open_shards(
            self.files, self.roots, self.recipe, workers, progress, reused
        )
        self.sessions: list[SessionInfo] = []
        self.segments: list[Segment] = []
        self.left_out: Counter[str] = sum((s.left_out for s in self.shards.values()), Counter())
        for folder, shard in self.shards.items():
            for runtime, corpus in shard.corpora.items():
                own_from = corpus.session_piece[:-1].copy()
                self.segments.append(Segment(folder, runtime, corpus, len(self.sessions), own_from))
                self.sessions += shard.sessions[runtime]
        self.started = np.array([session.started for session in self.sessions], float)
        self.ended = np.array([session.ended for session in self.sessions], float)
        self._originals = self._discount_copies()
        self.left_out += Counter({"copied by a resume": int((~self._originals).sum())})
        self.counted: Array = self._originals
        """Which sessions are in the figures."""

    def since(self, start: float | None) -> "History":
        view = copy.copy(self)
        view.counted = self._originals if start is None else self._originals & (self.ended >= start)
        return view

    def outdated(self) -> bool:
        return find_transcripts(self.roots) != self.files

    def slow(self, patterns: Iterable[str], purpose: Purpose = "steps") -> dict[str, Slowness]:
        """Those of the patterns that a search of this history has found too slow."""
        if not self.segments:
            return {}
        slow = guard.slow_in(self.segments[0].folder.parent, patterns, purpose)
        guard.runaways.update(slow)
        return slow

    def given_up(self, patterns: Iterable[str], purpose: Purpose = "steps") -> set[str]:
        """Those of the patterns whose figures are unknown, because they took too long in all."""
        slow = self.slow(patterns, purpose)
        return {pattern for pattern, slowness in slow.items() if slowness.given_up}

    def __len__(self) -> int:
        return int(self.counted.sum())

    @property
    def runtimes(self) -> Counter[str]:
        """How many sessions replay under each runtime."""
        counts: Counter[str] = Counter()
        for segment in self.segments:
            counts[segment.runtime] += int(self.counted[segment.sessions].sum())
        return +counts

    def newest_first(self, sessions: Array | None = None) -> list[int]:
        chosen = np.flatnonzero(self.counted) if sessions is None else sessions
        order: list[int] = chosen[np.argsort(-self.ended[chosen], kind="stable")].tolist()
        return order

    def segment_of(self, session: int) -> Segment:
        return self.segments[int(np.searchsorted(self._firsts, session, "right")) - 1]

    @cached_property
    def _firsts(self) -> Array:
        return np.array([segment.first for segment in self.segments])

    def _discount_copies(self) -> Array:
        """A resume copies records, uuids and all. They count for the session that ended first."""
        originals = np.ones(len(self.sessions), bool)
        if not self.sessions:
            return originals
        by_age = sorted((s.ended, s.path, n) for n, s in enumerate(self.sessions))
        age = np.argsort([n for _, _, n in by_age])
        replies = np.array([session.last_reply for session in self.sessions], np.uint64)
        originals[_seen_earlier(replies, age)] = False
        uids = np.concatenate([s.corpus.pieces["uid"] for s in self.segments])
        owners = np.concatenate([s.first + s.corpus.pieces["session"] for s in self.segments])
        copied = np.flatnonzero(_seen_earlier(uids, age[owners]))
        offsets = np.cumsum([0, *(len(s.corpus.pieces) for s in self.segments)])
        for segment, start, end in zip(self.segments, offsets, offsets[1:], strict=False):
            pieces = copied[(copied >= start) & (copied < end)] - start
            np.maximum.at(segment.own_from, segment.corpus.pieces["session"][pieces], pieces + 1)
            for n, line in segment.last_copied_lines().items():
                info = self.sessions[segment.first + n]
                logged = [injection for injection in info.logged if injection.line > line]
                self.sessions[segment.first + n] = msgspec.structs.replace(info, logged=logged)
        return originals


def _seen_earlier(uids: Array, ages: Array) -> Array:
    """Which entries have a uid that an older session also has."""
    _, group = np.unique(uids, return_inverse=True)
    oldest = np.full(len(uids), np.iinfo(np.int64).max)
    np.minimum.at(oldest, group, ages)
    seen: Array = (uids != 0) & (ages > oldest[group])
    return seen
