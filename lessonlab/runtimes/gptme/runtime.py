"""gptme 0.35.1: before each reply it matches the first prompt and the last ten messages."""

from collections.abc import Iterator
from pathlib import Path

from lessonlab.lessons.files import Files
from lessonlab.matching.corpus import Kind, Piece
from lessonlab.runtimes.gptme import selection
from lessonlab.runtimes.gptme.loading import gptme_folders, gptme_trigger, load_folders
from lessonlab.runtimes.interface import Runtime
from lessonlab.runtimes.model import (
    Channel,
    Fate,
    FiringTable,
    LoadedLibrary,
    Policy,
    PreviousReplay,
    Problem,
    Replay,
    Trigger,
    piece_of,
)
from lessonlab.transcripts.session import Message, Reading, Session, Source
from lessonlab.workspace.root import Workspace
from lessonlab.workspace.wiring import Wiring


class Gptme(Runtime):
    """It reads the agent's own words, and never a tool's output."""

    harness = "gptme"
    windowed = True
    step_kinds = (Kind.REPLY,)
    channels = (Channel.KEYWORD, Channel.PATTERN, Channel.SKILL_NAME, Channel.TOOL)
    never_reads = (Source.TOOL_OUTPUT,)
    unread = {
        Source.AGENT: "the agent's words, where no later step of {name} reads them",
        Source.TOOL_INPUT: "a tool call that no later step of {name} reads",
        Source.TOOL_OUTPUT: "tool output, which {name} never reads",
    }
    held_back = {
        Fate.SESSION_LIMIT: "the session's limit of lessons was reached",
        Fate.TURN_LIMIT: "the turn's limit of lessons was reached",
    }

    def wiring(self, workspace: Workspace) -> Wiring:
        return Wiring(only_from=str(workspace.root))

    def problems(self, workspace: Workspace) -> Iterator[Problem]:
        if not _is_enabled(workspace):
            message = f"{self.name} injects nothing: LESSONS_AUTO_INCLUDE is off."
            yield Problem(workspace.config_file, 1, "warning", "lessons-off", message, "Unset it.")

    def left_out(self, workspace: Workspace) -> Iterator[str]:
        for setting in ("LESSONS_SELECTOR_COMMAND", "LESSONS_USE_HYBRID"):
            if workspace.gptme_setting(setting).lower() not in ("", "0", "false"):
                yield f"GPTME_{setting} is set, which replays leave out."

    def folders(self, workspace: Workspace) -> list[Path]:
        return gptme_folders(workspace)

    def load(self, files: Files) -> LoadedLibrary:
        workspace = files.workspace
        holdout = workspace.gptme_setting("LESSONS_HOLDOUT")
        folders = gptme_folders(workspace, files.is_folder)
        loaded = load_folders(self.name, files, folders, holdout)
        loaded.policy = Policy(
            enabled=_is_enabled(workspace),
            per_session=_number(workspace, "LESSONS_MAX_SESSION", 20),
            per_turn=_number(workspace, "LESSONS_MAX_PER_TURN", 0),
        )
        return loaded

    def trigger(self, channel: Channel, text: str) -> Trigger:
        return gptme_trigger(channel, text)

    def _pieces(self, session: Session | Reading, wiring: Wiring) -> list[Piece]:
        found = []
        position = 0
        for message in session.messages:
            if message.role != "system":
                found.append(_piece(message, position))
            elif message.parts[0].source is Source.LESSON:
                continue  # The replay's own injections take these places.
            position += 1
        return found

    def select(self, replay: Replay) -> FiringTable:
        return selection.select(replay)

    def select_again(self, replay: Replay, earlier: PreviousReplay) -> FiringTable:
        if not replay.explain:
            still_open = selection.read_before_the_limit(replay, earlier.firings)
            earlier = earlier._replace(moved_pieces=earlier.moved_pieces & still_open)
        return super().select_again(replay, earlier)

    def window_start(self, pieces: list[Piece], step: int, injecting_steps: list[int]) -> int:
        positions = [piece.position for piece in pieces]
        earlier = [other for other in injecting_steps if other < step]
        return selection.window_opens(positions, 0, step, earlier)


def _is_enabled(workspace: Workspace) -> bool:
    setting = workspace.gptme_setting("LESSONS_AUTO_INCLUDE")
    return setting.lower() in ("", "1", "true", "yes", "on")


def _number(workspace: Workspace, name: str, default: int) -> int:
    try:
        return int(workspace.gptme_setting(name))
    except ValueError:
        return default


def _piece(message: Message, position: int) -> Piece:
    sources = []
    offset = 0
    for part in message.parts:
        sources.append((offset, int(part.source)))
        offset += len(part.text)
    kind = Kind.PROMPT if message.role == "user" else Kind.REPLY
    piece = piece_of(message, kind, message.text, sources)
    piece.position = position
    piece.tools = message.fences
    return piece
