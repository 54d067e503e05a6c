"""The top lines: where we are, what is replayed, the draft's state, and the work under way."""

from collections.abc import Iterator
from pathlib import Path

from rich.text import Text

from lessonlab.text import count, decimal
from lessonlab.tui.jobs import SLOW_LANES, Jobs
from lessonlab.tui.live import Figures, Live
from lessonlab.views.elements import QUIET, WARN, arrow, line

_BAR_WIDTH = 8


def _facts(live: Live, dates: str) -> list[Text]:
    facts = []
    if live.saved and live.shown:
        facts += _measured(live.saved, live.shown, dates)
    if live.workbench.workspace.settings.read_only:
        facts.append(line("read-only", WARN))
    if live.draft:
        facts.append(line("draft", f"bold {WARN}"))
    return facts


def _measured(saved: Figures, shown: Figures, dates: str) -> list[Text]:
    study = saved.study
    settings = study.workspace.settings
    noun = "simulated session" if settings.simulated else "session"
    facts = [
        line(" + ".join(saved.runtimes)),
        line(count(len(study.history), noun)),
    ]
    if dates:
        facts.append(line(dates))
    if settings.since:
        facts.append(line(f"since {settings.since}", WARN))
    scores = study.scores.shared
    if scores.results:
        f1 = arrow(decimal(scores.f1), decimal(shown.study.scores.shared.f1), tight=True)
        facts.append(line(f"F1 {f1}"))
    return facts


def _headers(live: Live) -> Iterator[Text]:
    """From the fullest to the shortest. The path gives way, then the name, then the dates."""
    root = live.workbench.workspace.root
    period = live.saved.diagnosis.period if live.saved else None
    with_dates = _facts(live, str(period or ""))
    separator = Text.assemble((" · ", QUIET))
    path = str(root).replace(str(Path.home()), "~", 1)
    for place in (path, root.name):
        yield separator.join([Text.assemble((" lessonlab ", "bold"), line(place)), *with_dates])
    for facts in ([line(root.name, "bold"), *with_dates], with_dates, _facts(live, "")):
        yield line("").append(" ").append_text(separator.join(facts))


def header_line(live: Live, width: int) -> Text:
    """The workspace, and as many of its facts as fit."""
    *fuller, shortest = _headers(live)
    return next((header for header in fuller if header.cell_len <= width), shortest)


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
