"""The lines above the lesson table: the library's figures, the next step, and any warning."""

from rich.text import Text

from lessonlab.tui.live import Live
from lessonlab.tui.widgets.basic import Shown
from lessonlab.views.elements import QUIET, WARN, line, plain, stack
from lessonlab.views.headline import draft_line, figures_line, news_line, step_line

_DRAFT_KEYS = "Ctrl+S shows the diff and saves it. D discards it."
_GUESS = "No lesson hook is installed, so the runtime is a guess. R sets it for good."
_PADDING = 2


def library_line(live: Live) -> Text | None:
    """The saved library's figures, or with a draft, those before and after it."""
    if live.saved is None:
        return None
    if not live.draft:
        return figures_line(live.saved.diagnosis)
    if live.drafted and live.draft_is_measured:
        return draft_line(live.saved.diagnosis, live.drafted.diagnosis)
    return draft_line(live.saved.diagnosis, None)


class Headline(Shown):
    """While the editor is open it keeps to the figures."""

    DEFAULT_CSS = "Headline { height: auto; max-height: 7; padding: 0 1; }"

    def __init__(self, live: Live) -> None:
        super().__init__()
        self._live = live
        self._lines: list[Text] = []

    def show_state(self) -> None:
        lines = self._current_lines()
        if lines != self._lines:
            self._lines = lines
            self.show(stack(*lines))
        self.display = bool(lines)

    def _current_lines(self) -> list[Text]:
        live = self._live
        lines = [plain(live.problem, WARN) if live.problem else None, library_line(live)]
        if live.saved and not live.is_typing:
            lines += [plain(need, WARN) for need in live.saved.needs] or [self._next_step()]
            lines += [self._guess(), self._news(), self._warning(live.saved.warnings)]
        return [text for text in lines if text is not None]

    def _next_step(self) -> Text | None:
        if self._live.draft:
            return Text(_DRAFT_KEYS)
        figures = self._live.ready()
        # The line is held open for the estimates, so that the table does not jump.
        return step_line(figures.diagnosis, in_the_app=True) or Text()

    def _guess(self) -> Text | None:
        if self._live.memory.told_of_guess or not self._live.ready().diagnosis.is_guess:
            return None
        return Text(_GUESS, WARN)

    def _news(self) -> Text | None:
        live = self._live
        if live.memory.look and not live.has_all_figures:
            return Text()
        return news_line(live.news) if live.news else None

    def _warning(self, warnings: list[str]) -> Text | None:
        """The first, on one line, with the key that shows them all."""
        if not warnings:
            return None
        others = len(warnings) - 1
        lead = f" (i: {others} more)" if others else " (i: details)"
        text = line(warnings[0], QUIET)
        text.truncate(self.app.size.width - _PADDING - len(lead), overflow="ellipsis")
        return text.append(lead)
