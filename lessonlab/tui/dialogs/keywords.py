"""Every keyword in the library, worst first, with its hits."""

from collections.abc import Iterable
from functools import partial

from textual.binding import Binding
from textual.widget import Widget

from lessonlab.changes.draft import CHANNELS, ListEdit
from lessonlab.replay.searcher import Example
from lessonlab.study.triggers import TriggerFigures, TriggerKey, TriggerRow, causes_of, latest_hits
from lessonlab.tui.dialogs.base import Dialog
from lessonlab.tui.headline import library_line
from lessonlab.tui.live import Live
from lessonlab.tui.messages import ShowLesson, Tell
from lessonlab.tui.widgets.basic import Filter, Pane, Shown, set_title
from lessonlab.tui.widgets.row_list import RowList
from lessonlab.views.elements import QUIET, Cell, line, plain
from lessonlab.views.estimates import with_interval
from lessonlab.views.hits import HitLines
from lessonlab.views.keywords import KEYWORD_COLUMNS, POOLED, TOKENS_NOTE, cause_cells, fits_cause
from lessonlab.views.lesson_detail import HITS_SHOWN
from lessonlab.views.lessons import display_names

_FIELDS = {channel: field for field, channel in CHANNELS.items()}


class Keywords(Dialog[None]):
    """The rows keep the figures that they opened with. The top line follows the draft."""

    BINDINGS = [
        Binding("x", "remove", "Remove or keep"),
        Binding("e", "edit", "Edit the lesson"),
        Binding("slash", "filter", "Filter"),
        Binding("q,K", "close", show=False),
    ]

    def __init__(self, live: Live) -> None:
        super().__init__("Keywords, worst first")
        self._live = live
        live.ready()
        self._study = live.workbench.current
        self._names = display_names(self._study.library.lessons)
        self._causes: list[TriggerRow] = []
        self._removed: set[TriggerFigures] = set()
        self._empty = "Scoring keywords…"
        self._library = Shown()
        self.rows: RowList[TriggerRow] = RowList(id)
        self._filter = Filter("keyword or lesson; ! negates", self.rows)
        self._hits = Pane(id="keyword-hits")

    def content(self) -> Iterable[Widget]:
        yield self._library
        yield self.rows
        yield self._filter
        yield self._hits

    def on_mount(self) -> None:
        self.show_library()
        self._list()
        work = partial(causes_of, self._study)
        self._live.jobs.start("keywords", "asked", work, self._got, self._failed)

    def on_unmount(self) -> None:
        self._live.jobs.cancel("keywords")
        self._live.jobs.cancel("keyword hits")

    def show_library(self) -> None:
        self._library.show(library_line(self._live))

    def _got(self, causes: list[TriggerRow]) -> None:
        self._causes = causes
        self._empty = "No keyword fits this filter." if causes else "No lesson has a keyword."
        self._list()

    def _failed(self, problem: str) -> None:
        self._empty = problem
        self._list()

    def _list(self) -> None:
        listed = [cause for cause in self._causes if fits_cause(cause, self._filter.value)]
        self.rows.show(KEYWORD_COLUMNS, listed, self._cells, empty=self._empty, keep_cursor=False)

    def _cells(self, cause: TriggerRow) -> list[Cell]:
        cells = cause_cells(cause, self._names)
        if cause.trigger not in self._removed:
            return cells
        name, *others = cells
        return [line(f"− {name}", f"{QUIET} strike"), *(line(str(cell), QUIET) for cell in others)]

    def on_input_changed(self) -> None:
        self._list()

    def on_row_list_moved(self) -> None:
        cause = self.rows.current
        self._live.jobs.cancel("keyword hits")
        if cause and cause.trigger:
            work = partial(latest_hits, self._study, cause.trigger, HITS_SHOWN)
            self._live.jobs.start("keyword hits", "quick", work, partial(self._show_hits, cause))
        elif cause:
            set_title(self._hits, f"{with_interval(cause.precision)} look right")
            self._hits.show(plain(f"{POOLED[cause.kind]} {TOKENS_NOTE}"))
        else:
            set_title(self._hits, "")
            self._hits.show(None)

    def _show_hits(self, cause: TriggerRow, hits: list[Example]) -> None:
        if hits:
            set_title(self._hits, f"Latest hits: {with_interval(cause.precision)} look right")
            self._hits.show(HitLines(hits))
        else:
            set_title(self._hits, "")
            self._hits.show(plain("No past session matches it.", QUIET))

    def on_row_list_chosen(self) -> None:
        self._go_to_lesson(edit=False)

    def action_edit(self) -> None:
        self._go_to_lesson(edit=True)

    def _go_to_lesson(self, *, edit: bool) -> None:
        cause = self.rows.current
        if cause and cause.lesson:
            self.post_message(ShowLesson(cause.lesson, edit=edit))
            self.close(None)

    def action_filter(self) -> None:
        self._filter.open()

    def action_remove(self) -> None:
        cause = self.rows.current
        if cause is None:
            return
        if cause.trigger and self._toggle(cause.trigger):
            self.rows.action_move(1)
        else:
            self.post_message(Tell("Only a keyword or pattern in a lesson's file can be removed."))

    def _toggle(self, trigger: TriggerFigures) -> bool:
        """Takes it out of the draft's list, or puts it back. False if no list holds it."""
        lesson = self._live.lesson(trigger.lesson)
        field = _FIELDS.get(trigger.key.channel)
        if lesson is None or field is None:
            return False
        written = self._study.library[lesson.name].items(field)
        if trigger.key.text not in written:
            return False
        self._removed ^= {trigger}
        gone = {own.key for own in self._removed if own.lesson == lesson.name}
        kept = tuple(text for text in written if TriggerKey(trigger.key.channel, text) not in gone)
        edit = ListEdit(lesson.name, field, tuple(lesson.items(field)), kept)
        self._live.set_draft(self._live.draft.replacing(edit))
        return True
