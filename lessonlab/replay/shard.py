"""The index of one batch of transcripts. It does not depend on the lessons."""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import msgspec

from lessonlab.matching.corpus import Corpus, Piece
from lessonlab.replay.discovery import Stamps, ran_within
from lessonlab.replay.sealed import seal
from lessonlab.runtimes.pieces import uid_number
from lessonlab.runtimes.registry import RUNTIMES
from lessonlab.text import epoch
from lessonlab.transcripts.reader import open_transcript
from lessonlab.transcripts.session import LoggedInjection, Message, Reading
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
            workspace.hook_matcher,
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
        try:
            found = _read(path, changed, recipe)
        except OSError:
            found = "unreadable"
        if isinstance(found, str):
            shard.left_out[found] += 1
            continue
        info, pieces = found
        tracks.setdefault(info.runtime, []).append(pieces)
        shard.sessions.setdefault(info.runtime, []).append(info)
    shard.corpora = {name: RUNTIMES[name].corpus(pieces) for name, pieces in tracks.items()}
    return shard


class _Outline:
    """The little that describes a session, noted as its messages pass."""

    def __init__(self) -> None:
        self.stamps: list[str] = []
        self.opening: str | None = None
        self.last_reply: Message | None = None

    def note(self, message: Message) -> Message:
        if message.stamp:
            self.stamps.append(message.stamp)
        if message.role == "assistant":
            self.last_reply = message
        elif self.opening is None and message.prompt:
            self.opening = message.parts[0].text[:120]
        return message


def _read(path: str, changed_ns: int, recipe: Recipe) -> tuple[SessionInfo, list[Piece]] | str:
    """A session's description and pieces, or why the file is no session."""
    if recipe.within and not ran_within(Path(path), recipe.within):
        return "ran elsewhere"
    with open_transcript(Path(path), recipe.scaffold_markers) as reading:
        if reading is None:
            return "no messages in a known format"
        session, outline = reading.session, _Outline()
        runtime = recipe.runtime_for(session.harness)
        noted = Reading(session, map(outline.note, reading.messages))
        pieces = RUNTIMES[runtime].pieces(noted, recipe.matcher)
    if outline.last_reply is None:
        return "a subagent's, or no assistant message"
    info = SessionInfo(
        session.id,
        path,
        session.harness,
        runtime,
        _first_time(outline.stamps, changed_ns),
        _first_time(reversed(outline.stamps), changed_ns),
        outline.opening or "",
        uid_number(outline.last_reply.uid),
        session.logged,
        session.damaged,
        session.compacted,
        session.lessons_off,
    )
    return info, pieces


def _first_time(stamps: Iterable[str], changed_ns: int) -> float:
    """Old logs have no times, and gptme then takes the file's."""
    return next((time for time in map(epoch, stamps) if time >= 0), changed_ns / 1e9)
