"""The dialog that searches all sessions."""

from collections.abc import Iterable
from functools import partial

from rich.cells import cell_len
from textual.binding import Binding
from textual.widget import Widget

from lessonlab.advice.search import SearchHit, SearchText, search_sessions
from lessonlab.replay.session_names import short_id
from lessonlab.text import count
from lessonlab.tui.dialogs.base import JobDialog
from lessonlab.tui.dialogs.general import STEERING
from lessonlab.tui.live import Live
from lessonlab.tui.messages import ShowPreview
from lessonlab.tui.widgets.basic import Field
from lessonlab.tui.widgets.row_list import RowList
from lessonlab.views.elements import Cell
from lessonlab.views.hits import SIGHTING_COLUMNS, sighting_cells

_TITLE = "Search all sessions"
_HOW = "Type a text. Prompts, replies, calls and tool output are searched, in any letter case."
_REFRESH_SECONDS = 0.15
_BESIDE_ID_AND_TEXT = 35


class Search(JobDialog[None]):
    """Sessions appear as they are found. Esc stops the search, and a second Esc closes."""

    BINDINGS = [Binding("enter", "open", "Open", priority=True), *STEERING]

    def __init__(self, live: Live, text: str) -> None:
        super().__init__(live, _TITLE)
        self._history = live.ready().study.history
        self._field = Field(text, "A text to find")
        self._found: list[SearchHit] = []
        """The job appends to it. Each search has its own, so that a late answer goes nowhere."""
        self._is_searching = False
        self.rows: RowList[SearchHit] = RowList(id)
        self.rows.can_focus = False

    def content(self) -> Iterable[Widget]:
        yield self._field
        yield self.rows

    def on_mount(self) -> None:
        self.set_interval(_REFRESH_SECONDS, self._show_news)
        self._search()

    def on_input_changed(self) -> None:
        self._search()

    def _search(self) -> None:
        self.live.jobs.cancel("search")
        self._found = []
        self._is_searching = bool(self._field.value.strip())
        if not self._is_searching:
            self._show(_TITLE, _HOW)
            return
        sightings = search_sessions(
            self._history, SearchText(self._field.value), self.live.jobs.progress
        )
        work = partial(self._found.extend, sightings)
        self.start("search", work, self._finished)
        self._show(_TITLE, "Searching…")

    def _show_news(self) -> None:
        if self._is_searching and len(self._found) > len(self.rows.items):
            self._show(f"{count(len(self._found), 'session')} so far")

    def _finished(self, _: None) -> None:
        self._is_searching = False
        title = f"In {len(self._found):,} of {count(len(self._history), 'session')}"
        self._show(title, "No session holds this text.")

    def _show(self, title: str, empty: str = "") -> None:
        self.retitle(title)
        self.rows.show(SIGHTING_COLUMNS, list(self._found), self._cells, empty=empty)

    def _cells(self, sighting: SearchHit) -> list[Cell]:
        id_width = cell_len(short_id(sighting.first.session.id))
        return sighting_cells(sighting, self.rows.size.width - id_width - _BESIDE_ID_AND_TEXT)

    def action_move(self, by: int) -> None:
        self.rows.action_move(by)

    def on_row_list_chosen(self) -> None:
        self.action_open()

    def action_open(self) -> None:
        if sighting := self.rows.current:
            first = sighting.first
            text = self._field.value
            self.post_message(ShowPreview(first.session.path, first.excerpt.line, find=text))
            self.close(None)

    def action_close(self) -> None:
        if not self._is_searching:
            self.close(None)
            return
        self.live.jobs.cancel("search")
        self._is_searching = False
        self._show(f"Stopped after finding {count(len(self._found), 'session')}", "Stopped.")
