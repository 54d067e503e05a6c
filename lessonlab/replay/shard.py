"""The index of one batch of transcripts. It does not depend on the lessons."""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import msgspec

from lessonlab.matching.corpus import Corpus, Piece
from lessonlab.replay.cache_files import seal
from lessonlab.replay.calls.recorder import Recorder, Recording
from lessonlab.replay.calls.table import CallTable
from lessonlab.replay.discovery import Stamps, ran_within
from lessonlab.runtimes.action_table import ActionRecorder, ActionTable
from lessonlab.runtimes.choice import RuntimeChoice
from lessonlab.runtimes.model import uid_number
from lessonlab.runtimes.registry import RUNTIMES
from lessonlab.text import epoch
from lessonlab.transcripts.damage import DamagedTranscript
from lessonlab.transcripts.guidance import Guidance
from lessonlab.transcripts.masking import masked
from lessonlab.transcripts.reader import open_transcript
from lessonlab.transcripts.session import LoggedInjection, Message, Reading
from lessonlab.workspace.root import Workspace
from lessonlab.workspace.wiring import Wiring

INDEX_FILE = "index"
STAMPS_FILE = "stamps"


class IndexOptions(NamedTuple):
    """All that decides what is taken from a transcript."""

    choice: RuntimeChoice
    wirings: dict[str, Wiring]
    """By runtime, for those that a transcript can replay under."""
    scaffold_markers: tuple[str, ...]
    within: str | None
    """Keep only sessions that ran in this folder."""

    @classmethod
    def of(cls, workspace: Workspace) -> "IndexOptions":
        settings = workspace.settings
        choice = RuntimeChoice.of(workspace)
        names = sorted({choice.for_harness(runtime.harness) for runtime in RUNTIMES.values()})
        wirings = {name: RUNTIMES[name].wiring(workspace) for name in names}
        takes_all = settings.sessions or settings.all_sessions
        within = None if takes_all else str(workspace.root)
        return cls(choice, wirings, settings.scaffold_markers, within)


class SessionInfo(msgspec.Struct, gc=False):
    """What the index keeps of a session, beside the text that its runtime reads."""

    id: str
    path: str
    harness: str
    runtime: str
    started: float
    ended: float
    raw_opening: str
    """The start of its first prompt."""
    last_reply: int
    logged: list[LoggedInjection]
    damaged: int
    compacted: bool
    absence: str | None
    """Why its runtime did not run in it."""
    guidance: Guidance
    folder: str | None
    """The one in which it started."""

    @property
    def opening(self) -> str:
        return masked(self.raw_opening)


@dataclass
class Shard:
    """The sessions of one batch of transcripts, by runtime."""

    corpora: dict[str, Corpus]
    sessions: dict[str, list[SessionInfo]]
    calls: dict[str, CallTable]
    actions: dict[str, ActionTable]
    left_out: Counter[str]
    """Files that are no sessions, by reason."""


def build_shard(folder: Path, files: Stamps, index_options: IndexOptions) -> None:
    """Stores the index if it can. The stamps go first, so that no text lies unaccounted for."""
    with suppress(OSError):
        seal(folder / STAMPS_FILE, files)
        seal(folder / INDEX_FILE, read_shard(files, index_options))


def read_shard(files: Stamps, index_options: IndexOptions) -> Shard:
    corpora = {name: runtime.corpus_builder() for name, runtime in RUNTIMES.items()}
    recordings: dict[str, list[Recording]] = {}
    actions: dict[str, list[ActionRecorder]] = {}
    shard = Shard({}, {}, {}, {}, Counter())
    for path, (_, changed) in files.items():
        try:
            found = _read(path, changed, index_options)
        except DamagedTranscript as error:
            found = str(error.strerror)
        except OSError:
            found = "unreadable"
        if isinstance(found, str):
            shard.left_out[found] += 1
            continue
        runtime = found.info.runtime
        corpora[runtime].add_session(found.pieces)
        recordings.setdefault(runtime, []).append(found.recording)
        actions.setdefault(runtime, []).append(found.actions)
        shard.sessions.setdefault(runtime, []).append(found.info)
    shard.calls = {name: CallTable.of(own) for name, own in recordings.items()}
    shard.actions = {name: ActionTable.of(own) for name, own in actions.items()}
    shard.corpora = {name: corpora[name].corpus() for name in shard.sessions}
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
        elif self.opening is None and message.is_typed:
            self.opening = message.parts[0].text[:120]
        return message


class _Extract(NamedTuple):
    """All that is taken from one transcript."""

    info: SessionInfo
    pieces: list[Piece]
    recording: Recording
    actions: ActionRecorder


def _read(path: str, changed_ns: int, index_options: IndexOptions) -> _Extract | str:
    """A session's extract, or why the file is no session."""
    if index_options.within and not ran_within(Path(path), index_options.within):
        return "ran elsewhere"
    with open_transcript(Path(path), index_options.scaffold_markers) as reading:
        if reading is None:
            return "no messages in a known format"
        session = reading.session
        outline = _Outline()
        runtime = RUNTIMES[index_options.choice.for_harness(session.harness)]
        wiring = index_options.wirings[runtime.name]
        recorder = Recorder()
        actions = ActionRecorder(session)
        messages = map(actions.note, map(recorder.note, map(outline.note, reading.messages)))
        pieces = runtime.pieces(Reading(session, messages), wiring)
    if outline.last_reply is None:
        return "a subagent's, or no assistant message"
    info = SessionInfo(
        id=session.id,
        path=path,
        harness=session.harness,
        runtime=runtime.name,
        started=_first_time(outline.stamps, changed_ns),
        ended=_first_time(reversed(outline.stamps), changed_ns),
        raw_opening=outline.opening or "",
        last_reply=uid_number(outline.last_reply.uid),
        logged=session.logged,
        damaged=session.damaged,
        compacted=session.compacted,
        absence=runtime.absence(session, wiring),
        guidance=session.guidance,
        folder=session.folder,
    )
    return _Extract(info, pieces, recorder.finish(), actions)


def _first_time(stamps: Iterable[str], changed_ns: int) -> float:
    """Old logs have no times, and gptme then takes the file's."""
    return next((time for time in map(epoch, stamps) if time >= 0), changed_ns / 1e9)
