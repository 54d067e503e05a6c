"""All past sessions of a workspace, numbered, with their searchable text."""

import copy
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from lessonlab.errors import LabError
from lessonlab.matching.arrays import Mask, Numbers, PieceBySession, SessionMask, SessionNumbers
from lessonlab.matching.corpus import Corpus, Kind
from lessonlab.matching.pattern_guard import guard
from lessonlab.matching.slow_texts import Purpose, Slowness
from lessonlab.replay.cache import index_root, open_shards, scope_name
from lessonlab.replay.calls.table import CallRows, CallTable
from lessonlab.replay.discovery import find_transcripts, session_roots
from lessonlab.replay.shard import IndexOptions, SessionInfo, Shard
from lessonlab.replay.workers import Progress, Workers, no_progress
from lessonlab.runtimes.action_table import ActionTable
from lessonlab.workspace.root import Workspace
from lessonlab.workspace.storage import digest


@dataclass
class Segment:
    """The sessions of one shard that replay under one runtime."""

    folder: Path
    runtime: str
    corpus: Corpus
    calls: CallTable
    actions: ActionTable
    first: int
    """The number of its first session in the whole history."""
    own_from: PieceBySession
    """Each session's first piece that was not copied from an earlier session."""

    @property
    def sessions(self) -> slice:
        return slice(self.first, self.first + self.corpus.session_count)

    def last_copied_lines(self) -> dict[int, int]:
        """Where the copy ends in each resume or fork: just before its first step of its own."""
        lines = self.corpus.pieces["line"]
        bounds = self.corpus.session_piece
        found = {}
        for session in np.flatnonzero(self.own_from > bounds[:-1]).tolist():
            own = self.own_from[session]
            if own < bounds[session + 1]:
                found[session] = int(lines[own]) - 1
            else:
                found[session] = int(lines[own - 1])
        return found


class History:
    """The sessions that discovery finds. Given `previous`, it reuses the shards that still hold."""

    def __init__(
        self,
        workspace: Workspace,
        workers: Workers,
        progress: Progress = no_progress,
        previous: "History | None" = None,
    ) -> None:
        self.index_options = IndexOptions.of(workspace)
        self.roots = session_roots(workspace)
        self.workers = workers
        self.files = find_transcripts(self.roots)
        reused = previous.shards if previous else {}
        self.shards: dict[Path, Shard] = open_shards(
            self.files, self.roots, self.index_options, workers, progress, reused
        )
        self.sessions: list[SessionInfo] = []
        self.segments: list[Segment] = []
        self.left_out: Counter[str] = Counter()
        for folder, shard in self.shards.items():
            self.left_out += shard.left_out
            for runtime, corpus in shard.corpora.items():
                segment = Segment(
                    folder=folder,
                    runtime=runtime,
                    corpus=corpus,
                    calls=shard.calls[runtime],
                    actions=shard.actions[runtime],
                    first=len(self.sessions),
                    own_from=corpus.session_piece[:-1].copy(),
                )
                self.segments.append(segment)
                self.sessions += shard.sessions[runtime]
        self.started = np.array([session.started for session in self.sessions], float)
        self.ended = np.array([session.ended for session in self.sessions], float)
        self._originals = self._discount_copies()
        self.left_out += Counter({"copied by a resume": int((~self._originals).sum())})
        self.counted: SessionMask = self._originals
        """Which sessions are in the figures."""

    def since(self, start: float | None) -> "History":
        view = copy.copy(self)
        view.counted = self._originals
        if start is not None:
            view.counted = self._originals & (self.ended >= start)
        return view

    @property
    def cache_folder(self) -> Path | None:
        """Where results about this history are kept. None if it has no session."""
        return self.segments[0].folder.parent if self.segments else None

    @property
    def is_cached(self) -> bool:
        """Whether its index is still on disk. It is not once a transcript has changed or gone."""
        return all(folder.is_dir() for folder in self.shards)

    @property
    def fingerprint(self) -> str:
        """Changes with any transcript, and with the time window."""
        return digest(list(self.shards), self.counted.tobytes())

    def outdated(self) -> bool:
        return find_transcripts(self.roots) != self.files

    def slow(self, patterns: Iterable[str], purpose: Purpose = "steps") -> dict[str, Slowness]:
        """Return those of the patterns that a search of this history has found too slow."""
        if self.cache_folder is None:
            return {}
        slow = guard.slow_in(self.cache_folder, patterns, purpose)
        guard.runaways.update(slow)
        return slow

    def given_up(self, patterns: Iterable[str], purpose: Purpose = "steps") -> set[str]:
        """Return the patterns whose figures are unknown, since they took too long in all."""
        slow = self.slow(patterns, purpose)
        return {pattern for pattern, slowness in slow.items() if slowness.given_up}

    def __len__(self) -> int:
        return int(np.count_nonzero(self.counted))

    @property
    def runtimes(self) -> Counter[str]:
        """How many sessions replay under each runtime."""
        counts: Counter[str] = Counter()
        for segment in self.segments:
            counts[segment.runtime] += int(self.counted[segment.sessions].sum())
        return +counts

    def newest_first(self, sessions: SessionNumbers | None = None) -> list[int]:
        chosen = np.flatnonzero(self.counted) if sessions is None else sessions
        order: list[int] = chosen[np.argsort(-self.ended[chosen], kind="stable")].tolist()
        return order

    def segment_of(self, session: int) -> Segment:
        return self.segments[int(np.searchsorted(self._firsts, session, "right")) - 1]

    def runtime_of(self, session: int) -> str:
        return self.segment_of(session).runtime

    def text_at(self, session: int, piece: int) -> str:
        """Return a piece's text. It is not masked."""
        return self.segment_of(session).corpus.text(piece)

    def line_at(self, session: int, piece: int) -> int:
        return int(self.segment_of(session).corpus.pieces["line"][piece])

    def lines_of(self, session: int) -> list[int]:
        """Return the lines at which a session has a piece, in order."""
        segment = self.segment_of(session)
        first, end = segment.corpus.session_piece[session - segment.first :][:2]
        return sorted(set(segment.corpus.pieces["line"][first:end].tolist()))

    def kind_at(self, session: int, piece: int) -> Kind:
        return Kind(int(self.segment_of(session).corpus.pieces["kind"][piece]))

    def steps_reading(self, session: int, piece: int) -> list[int]:
        return self.segment_of(session).corpus.steps_reading(piece)

    def calls(self, session: int) -> CallRows:
        """A session's answered tool calls, as rows of CALL, without those that a resume copied."""
        segment = self.segment_of(session)
        calls = segment.calls.of_session(session - segment.first)
        own: CallRows = calls[calls["line"] > self.copied_lines[session]]
        return own

    @cached_property
    def copied_lines(self) -> Numbers:
        """For each session, the last line known to be a copy of an earlier session's, or 0.

        Calls are compared as well as pieces, because a runtime does not read every call.
        """
        lines = np.zeros(len(self.sessions), np.int32)
        if not self.sessions:
            return lines
        owners = []
        for segment in self.segments:
            numbers = np.arange(segment.sessions.start, segment.sessions.stop)
            owners.append(np.repeat(numbers, np.diff(segment.calls.session_call)))
            has_copy = segment.own_from > segment.corpus.session_piece[:-1]
            lines[numbers[has_copy]] = segment.corpus.pieces["line"][segment.own_from[has_copy] - 1]
        owner = np.concatenate(owners)
        calls = np.concatenate([segment.calls.calls for segment in self.segments])
        is_copy = _seen_earlier(calls["uid"], self._ages[owner])
        np.maximum.at(lines, owner[is_copy], calls["line"][is_copy])
        return lines

    @cached_property
    def _ages(self) -> Numbers:
        """Each session's place in the order in which they ended."""
        by_age = sorted((info.ended, info.path, n) for n, info in enumerate(self.sessions))
        return np.argsort([number for _, _, number in by_age])

    @cached_property
    def _firsts(self) -> SessionNumbers:
        return np.array([segment.first for segment in self.segments])

    def _discount_copies(self) -> SessionMask:
        """Mark the sessions that are more than a copy, and set each one's `own_from`.

        A resume or a fork copies messages, uids and all. They count for the session that ended
        first.
        """
        if not self.sessions:
            return np.ones(0, bool)
        self._skip_copied_pieces()
        self._drop_copied_injections()
        last_replies = np.array([session.last_reply for session in self.sessions], np.uint64)
        return ~_seen_earlier(last_replies, self._ages)

    def _skip_copied_pieces(self) -> None:
        uids = [segment.corpus.pieces["uid"] for segment in self.segments]
        owners = [segment.first + segment.corpus.pieces["session"] for segment in self.segments]
        is_copy = _seen_earlier(np.concatenate(uids), self._ages[np.concatenate(owners)])
        start = 0
        for segment in self.segments:
            sessions = segment.corpus.pieces["session"]
            copied = np.flatnonzero(is_copy[start : start + len(sessions)])
            np.maximum.at(segment.own_from, sessions[copied], copied + 1)
            start += len(sessions)

    def _drop_copied_injections(self) -> None:
        for segment in self.segments:
            for session, line in segment.last_copied_lines().items():
                number = segment.first + session
                info = self.sessions[number]
                logged = [injection for injection in info.logged if injection.line > line]
                loads = [load for load in info.guidance.loads if load.line > line]
                guidance = replace(info.guidance, loads=loads)
                self.sessions[number] = replace(info, logged=logged, guidance=guidance)


def _seen_earlier(uids: Numbers, ages: Numbers) -> Mask:
    """Which entries have a uid that an older session also has."""
    _, group = np.unique(uids, return_inverse=True)
    oldest = np.full(len(uids), np.iinfo(np.int64).max)
    np.minimum.at(oldest, group, ages)
    seen: Mask = (uids != 0) & (ages > oldest[group])
    return seen


def slow_patterns(workspace: Workspace, patterns: Iterable[str]) -> dict[str, Slowness]:
    """Return the patterns that earlier replays and searches found too slow."""
    try:
        roots = session_roots(workspace)
    except LabError:
        return {}
    return guard.slow_in(index_root() / scope_name(roots, IndexOptions.of(workspace)), patterns)
