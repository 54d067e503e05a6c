"""`gptme-util hooks run` from gptme 0.35.1: gptme's matcher on Claude Code's events."""

from lessonlab.lessons.files import Files
from lessonlab.matching.corpus import Array, Kind, Piece
from lessonlab.runtimes.gptme.loading import load_folders
from lessonlab.runtimes.gptme.parsing import gptme_trigger
from lessonlab.runtimes.hook_events import deliver, events, rank, trigger_scores
from lessonlab.runtimes.model import LoadedLibrary, Replay, Runtime
from lessonlab.runtimes.pieces import piece_of
from lessonlab.transcripts.session import Reading, Session, Source


def load(files: Files) -> LoadedLibrary:
    workspace = files.workspace
    folders = [workspace.root / "lessons"] if workspace.config_has_bom else workspace.hook_folders
    return load_folders("gptme-hook", files, folders)


def pieces(session: Session | Reading, matcher: str) -> list[Piece]:
    found = []
    for message, part, tool, _ in events(session, matcher):
        text = "\n".join([tool, *(part.arguments or {}).values()]) if tool else part.text
        if text.strip():
            kind = Kind.TOOL if tool else Kind.PROMPT
            found.append(piece_of(message, kind, text, [(0, part.source)]))
    return found


def select(replay: Replay) -> Array:
    return deliver(replay, rank(replay, trigger_scores(replay)), limit_first=False)


RUNTIME = Runtime(
    name="gptme-hook",
    harness="claude-code",
    folders=lambda workspace: workspace.hook_folders,
    load=load,
    trigger=gptme_trigger,
    pieces=pieces,
    select=select,
    never_reads=(Source.AGENT, Source.TOOL_OUTPUT),
    unread={
        Source.AGENT: "the agent's own words, which gptme-hook never reads",
        Source.TOOL_INPUT: "the input of a tool that does not run gptme-hook",
        Source.TOOL_OUTPUT: "tool output, which gptme-hook never reads",
    },
)
