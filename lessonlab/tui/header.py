"""The top lines: where we are, what is replayed, the draft's state, and the work under way."""

from pathlib import Path

from rich.text import Text

from lessonlab.text import count, decimal
from lessonlab.tui.jobs import SLOW_LANES, Jobs
from lessonlab.tui.live import Figures, Live
from lessonlab.views.elements import QUIET, WARN, arrow, line

_BAR_WIDTH = 8


def _measured(saved: Figures, shown: Figures) -> list[Text]:
    study = saved.study
    settings = study.workspace.settings
    noun = "simulated session" if settings.simulated else "session"
    facts = [
        line(" + ".join(saved.runtimes)),
        line(count(len(study.history), noun)),
    ]
    if settings.since:
        facts.append(line(f"since {settings.since}", WARN))
    if study.scores.results:
        f1 = arrow(decimal(study.scores.f1), decimal(shown.study.scores.f1), tight=True)
        facts.append(line(f"F1 {f1}"))
    return facts


def header_line(live: Live, width: int) -> Text:
    """The workspace and its facts. In a narrow terminal, the path gives way."""
    workspace = live.workbench.workspace
    facts = []
    if live.saved and live.shown:
        facts += _measured(live.saved, live.shown)
    if workspace.settings.read_only:
        facts.append(line("read-only", WARN))
    if live.draft:
        facts.append(line("draft", f"bold {WARN}"))
    separator = Text.assemble((" · ", QUIET))
    path = str(workspace.root).replace(str(Path.home()), "~", 1)
    for place in (path, workspace.root.name):
        header = separator.join([Text.assemble((" lessonlab ", "bold"), line(place)), *facts])
        if header.cell_len <= width:
            return header
    return line("").append(" ").append_text(separator.join(facts))


def progress_text(jobs: Jobs, width: int) -> str:
    progress = jobs.current_progress()
    if progress is None:
        return "working… " if jobs.busy(*SLOW_LANES) else ""
    filled = _BAR_WIDTH * progress.done // max(progress.total, 1)
    bar = ("━" * filled).ljust(_BAR_WIDTH, "─")
    text = f"{progress.what} {bar} "
    if len(text) < width:
        return text
    first_word = progress.what.partition(" ")[0]
    return f"{first_word} {bar} "
