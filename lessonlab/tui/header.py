"""The top line: where we are, what is replayed, and the draft's state."""

from pathlib import Path
from typing import TYPE_CHECKING

from rich.text import Text

from lessonlab.text import count, decimal
from lessonlab.views.elements import QUIET, WARN, arrow, line

if TYPE_CHECKING:
    from lessonlab.tui.live import Live


def header_line(live: "Live", width: int) -> Text:
    workspace, saved, shown = live.workbench.workspace, live.saved, live.shown
    settings, facts = workspace.settings, []
    if saved and shown:
        sessions = count(
            len(saved.study.history), "simulated session" if settings.simulated else "session"
        )
        facts += [line(" + ".join(saved.runtimes) or saved.study.past.text_runtime), line(sessions)]
        facts += [line(f"since {settings.since}", WARN)] if settings.since else []
        if saved.study.scores.results:
            f1 = arrow(decimal(saved.study.scores.f1), decimal(shown.study.scores.f1), tight=True)
            facts.append(line(f"F1 {f1}"))
    facts += [line("read-only", WARN)] if settings.read_only else []
    facts += [line("draft", f"bold {WARN}")] if live.workbench.draft else []
    tail = Text.assemble((" · ", QUIET)).join([Text(), *facts])
    place = str(workspace.root).replace(str(Path.home()), "~", 1)
    for head in (
        Text.assemble((" lessonlab ", "bold"), line(place)),
        Text.assemble((" lessonlab ", "bold"), line(workspace.root.name)),
    ):
        if head.cell_len + tail.cell_len <= width:
            return head.append_text(tail)
    return line("").append_text(tail[2:])


def progress_text(progress: tuple[str, int, int] | None, busy: bool, width: int) -> str:
    if progress is None:
        return "working… " if busy else ""
    what, done, total = progress
    filled = 8 * done // max(total, 1)
    label = what if len(what) + 11 <= width else what.partition(" ")[0]
    return f"{label} {'━' * filled}{'─' * (8 - filled)} "
