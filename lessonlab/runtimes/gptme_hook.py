"""`gptme-util hooks run` from gptme 0.35.1: gptme's matcher on Claude Code's events."""

from collections.abc import Iterator

from lessonlab.lessons.files import Files
from lessonlab.matching.corpus import Piece
from lessonlab.runtimes.claude_code.events import events
from lessonlab.runtimes.claude_code.hook import ClaudeCodeHook, Layout, line_in
from lessonlab.runtimes.claude_code.selection import rank, settle, trigger_scores
from lessonlab.runtimes.gptme.loading import gptme_trigger, load_folders
from lessonlab.runtimes.model import (
    Channel,
    FiringTable,
    LoadedLibrary,
    Policy,
    Problem,
    Replay,
    Trigger,
)
from lessonlab.transcripts.session import Reading, Session, Source
from lessonlab.workspace.root import Workspace
from lessonlab.workspace.wiring import Wiring


class GptmeHook(ClaudeCodeHook):
    """It prints its lessons under a key that Claude Code does not read, so none arrives."""

    command_mark = "gptme-util hooks run"
    layout = Layout(opening="", separator="\n\n---\n\n")
    channels = (Channel.KEYWORD, Channel.PATTERN, Channel.SKILL_NAME)
    never_reads = (Source.AGENT, Source.TOOL_OUTPUT)
    unread = {
        Source.AGENT: "the agent's own words, which {name} never reads",
        Source.TOOL_INPUT: "the input of a tool that does not run {name}",
        Source.TOOL_OUTPUT: "tool output, which {name} never reads",
    }

    def load(self, files: Files) -> LoadedLibrary:
        workspace = files.workspace
        folders = workspace.hook_folders
        if workspace.config_has_bom:
            folders = [workspace.root / "lessons"]
        loaded = load_folders(self.name, files, folders)
        loaded.policy = Policy(enabled=not self.is_disabled(workspace))
        loaded.is_heard = self._is_wrapped(workspace)
        return loaded

    def _is_wrapped(self, workspace: Workspace) -> bool:
        """Whether its command pipes the output into the form that Claude Code reads."""
        handlers = self.handlers(workspace)
        return bool(handlers) and all("hookSpecificOutput" in h.command for h in handlers)

    def problems(self, workspace: Workspace) -> Iterator[Problem]:
        yield from super().problems(workspace)
        handlers = self.handlers(workspace)
        if handlers and not self._is_wrapped(workspace):
            file = handlers[0].file
            yield Problem(
                file,
                line_in(file, self.command_mark),
                "warning",
                "not-delivered",
                f"No lesson reaches the model: {self.name} prints `additionalContext` at the top "
                "level, and Claude Code reads only `hookSpecificOutput.additionalContext`.",
                "Register another lesson hook in its place.",
            )

    def trigger(self, channel: Channel, text: str) -> Trigger:
        return gptme_trigger(channel, text)

    def _pieces(self, session: Session | Reading, wiring: Wiring) -> list[Piece]:
        found = []
        for event in events(session, wiring):
            text = event.part.text
            if event.tool:
                arguments = event.part.arguments or {}
                text = "\n".join([event.tool, *arguments.values()])
            if text.strip():
                found.append(event.piece(text, [(0, event.part.source)]))
        return found

    def select(self, replay: Replay) -> FiringTable:
        return settle(replay, rank(replay, trigger_scores(replay)), limit_first=False)
