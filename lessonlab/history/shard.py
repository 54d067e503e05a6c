"""The index of one batch of transcripts. It does not depend on the lessons."""

import math
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import msgspec

from lessonlab.history.discovery import Stamps, ran_within
from lessonlab.history.sealed import seal
from lessonlab.matching.corpus import Corpus, Piece
from lessonlab.runtimes.pieces import uid_number
from lessonlab.runtimes.registry import RUNTIMES
from lessonlab.transcripts.reader import read_transcript
from lessonlab.transcripts.session import LoggedInjection, Session, first_time
from lessonlab.workspace.config import DEFAULT_MATCHER
from lessonlab.workspace.root import Workspace

INDEX_FILE, STAMPS_FILE = "index", "stamps"


class Recipe(NamedTuple):
    """All that decides what is taken from a transcript."""

    runtime: str | None
    hook: str
    matcher: str
    scaffold_markers: tuple[str, ...]
    within: str | None
    """Keep only sessions that ran in this folder."""

    @classmethod
    def of(cls, workspace: Workspace) -> "Recipe":
        settings, hook = workspace.settings, workspace.hook
        return cls(
            settings.runtime,
            hook.runtime if hook else "claude-hook",
            hook.matcher if hook else DEFAULT_MATCHER,
            settings.scaffold_markers,
            None if settings.sessions or settings.all_sessions else str(workspace.root),
        )

    def runtime_for(self, harness: str) -> str:
        return self.runtime or ("gptme" if harness == "gptme" else self.hook)


class SessionInfo(msgspec.Struct, gc=False):
    id: str
    path: str
    harness: str
    runtime: str
    started: float
    ended: float
    opening: str
    """The start of its first prompt."""
    last_reply: int
    logged: list[LoggedInjection]
    damaged: int
    compacted: bool
    lessons_off: bool


@dataclass
class Shard:
    corpora: dict[str, Corpus]
    sessions: dict[str, list[SessionInfo]]
    left_out: Counter[str]
    """Files that are no sessions, by reason."""


def build_shard(folder: Path, files: Stamps, recipe: Recipe) -> None:
    """Stores the index if it can. The stamps go first, so that no text lies unaccounted for."""
    with suppress(OSError):
        seal(folder / STAMPS_FILE, files)
        seal(folder / INDEX_FILE, read_shard(files, recipe))


def read_shard(files: Stamps, recipe: Recipe) -> Shard:
    tracks: dict[str, list[list[Piece]]] = {}
    shard = Shard({}, {}, Counter())
    for path, (_, changed) in files.items():
        session = _read(Path(path), recipe)
        if isinstance(session, str):
            shard.left_out[session] += 1
            continue
        runtime = recipe.runtime_for(session.harness)
        tracks.setdefault(runtime, []).append(RUNTIMES[runtime].pieces(session, recipe.matcher))
        shard.sessions.setdefault(runtime, []).append(_describe(session, path, runtime, changed))
        del session
    shard.corpora = {name: RUNTIMES[name].corpus(pieces) for name, pieces in tracks.items()}
    return shard


def _read(path: Path, recipe: Recipe) -> Session | str:
    try:
        if recipe.within and not ran_within(path, recipe.within):
            return "ran elsewhere"
        session = read_transcript(path, recipe.scaffold_markers)
    except OSError:
        return "unreadable"
    if session is None:
        return "no messages in a known format"
    return session if session.has_reply else "a subagent's, or no assistant message"


def _describe(session: Session, path: str, runtime: str, changed_ns: int) -> SessionInfo:
    messages = session.messages
    started, ended = first_time(messages), first_time(reversed(messages))
    if math.isnan(started):
        started = ended = changed_ns / 1e9
    last_reply = next(m.uid for m in reversed(messages) if m.role == "assistant")
    opening = next((m.parts[0].text[:120] for m in messages if m.prompt), "")
    return SessionInfo(
        session.id,
        path,
        session.harness,
        runtime,
        started,
        ended,
        opening,
        uid_number(last_reply),
        session.logged,
        session.damaged,
        session.compacted,
        session.lessons_off,
    )
