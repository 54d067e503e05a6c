"""The app's top lines: the header, the work under way, and the headline above the lesson table."""

from rich.text import Text

from lessonlab.tui.jobs import SLOW_LANES, Jobs
from lessonlab.tui.live import Figures, Live
from lessonlab.tui.widgets.basic import Lines
from lessonlab.views.elements import QUIET, WARN, line, plain
from lessonlab.views.headline import describe_replay, draft_line, figures_line, news_line, step_line

_DRAFT_KEYS = "Ctrl+S shows the diff and saves it. D discards it."
_GUESS = "No lesson hook is installed, so the runtime is a guess. R sets it for good."
_CONTEXT_COST = "Press b to see what every session pays, always-loaded files included."
_PADDING = 2
_BAR_WIDTH = 8


def header_line(live: Live, width: int) -> Text:
    """Name the workspace and what is replayed. Our name gives way first, then its, then dates."""
    workspace = live.workbench.workspace
    saved = live.saved
    facts = [line(fact) for fact in describe_replay(saved.study, saved.runtimes)] if saved else []
    dates = line(str(saved.diagnosis.period or "") if saved else "")
    states = [
        line(f"since {workspace.settings.since}" if workspace.settings.since else "", WARN),
        line("read-only" if workspace.settings.read_only else "", WARN),
        line("draft" if live.draft else "", f"bold {WARN}"),
    ]
    place = line(workspace.root.name, "bold")
    for parts in (
        [line("lessonlab", "bold"), place, *facts, dates],
        [place, *facts, dates],
        [*facts, dates],
        facts,
    ):
        header = Text.assemble((" · ", QUIET)).join(filter(None, [*parts, *states]))
        if header.cell_len < width:
            break
    return line("").append(" ").append_text(header)


def progress_text(jobs: Jobs, width: int) -> str:
    progress = jobs.current_progress()
    if progress is None:
        return "working… " if jobs.busy(*SLOW_LANES) else ""
    filled = _BAR_WIDTH * progress.done // max(progress.total, 1)
    bar = ("━" * filled).ljust(_BAR_WIDTH, "─")
    text = f"{progress.what} {bar} "
    first_word = progress.what.partition(" ")[0]
    return text if len(text) < width else f"{first_word} {bar} "


class Headline(Lines):
    """The library's figures; and unless the editor is open, the next step, news and warnings."""

    DEFAULT_CSS = "Headline { height: auto; max-height: 7; padding: 0 1; }"

    def __init__(self, live: Live) -> None:
        super().__init__()
        self._live = live

    def show_state(self) -> None:
        live = self._live
        lines = [plain(live.problem, WARN) if live.problem else None]
        if (saved := live.saved) and saved.rows:
            lines.append(self._figures(saved))
        if saved and not live.is_typing:
            lines += [plain(need, WARN) for need in saved.needs] or self._advice(saved)
            lines += [self._news(), self._warning(saved.warnings)]
        shown = [text for text in lines if text is not None]
        self.show_texts(shown)
        self.display = bool(shown)

    def _figures(self, saved: Figures) -> Text | None:
        live = self._live
        if not live.draft:
            return figures_line(saved.diagnosis)
        drafted = live.drafted if live.draft_is_measured else None
        return draft_line(saved.diagnosis, drafted.diagnosis if drafted else None)

    def _advice(self, saved: Figures) -> list[Text]:
        step = step_line(saved.diagnosis, in_the_app=True)
        if self._live.draft:
            step = Text(_DRAFT_KEYS)
        elif step is None:  # A blank line waits for the estimates, so that the table does not jump.
            step = Text("" if saved.diagnosis.is_replayed else _CONTEXT_COST, QUIET)
        if saved.diagnosis.is_guess and not self._live.memory.told_of_guess:
            return [step, Text(_GUESS, WARN)]
        return [step]

    def _news(self) -> Text | None:
        live = self._live
        if live.memory.look and not live.has_all_figures:
            return Text()
        return news_line(live.news) if live.news else None

    def _warning(self, warnings: list[str]) -> Text | None:
        """Show the first warning on one line, with the key that shows them all."""
        if not warnings:
            return None
        others = len(warnings) - 1
        lead = f" (i: {others} more)" if others else " (i: details)"
        text = line(warnings[0], QUIET)
        text.truncate(self.app.size.width - _PADDING - len(lead), overflow="ellipsis")
        return text.append(lead)
