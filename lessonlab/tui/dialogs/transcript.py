"""A past session to read, over the dialog that asks about it."""

from collections.abc import Iterable
from pathlib import Path

from textual.binding import Binding
from textual.widget import Widget

from lessonlab.replay.timeline import Passage
from lessonlab.tui.dialogs.general import JobDialog
from lessonlab.tui.live import Live
from lessonlab.tui.widgets.row_list import RowList
from lessonlab.views import timeline as views

_ROWS_AHEAD = 5


class Transcript(JobDialog):
    """A session's turns, with the cursor on one line and that turn in full below."""

    DEFAULT_CSS = """
    Transcript Pane { margin-top: 1; }
    """
    BINDINGS = [Binding("o,q", "close", show=False)]

    def __init__(self, live: Live, transcript: Path, line: int) -> None:
        super().__init__(live, f"Session {views.name_of(transcript)}")
        self._transcript = transcript
        self._line = line
        self._rows: RowList[Passage] = RowList(id, header=False, rows_ahead=_ROWS_AHEAD)

    def content(self) -> Iterable[Widget]:
        yield self._rows
        yield self.pane

    def on_mount(self) -> None:
        self.start(self._read, self._show)

    def _read(self) -> list[Passage]:
        workbench = self.live.workbench
        return workbench.saved.timeline(workbench.open_session(str(self._transcript))).passages

    def _show(self, passages: list[Passage]) -> None:
        self._rows.show(views.TIMELINE_COLUMNS, passages, views.entry_cells)
        self._rows.move_to(views.place_of_line(passages, self._line))

    def on_row_list_moved(self) -> None:
        if passage := self._rows.current:
            self.pane.show(views.passage_in_full(passage))
