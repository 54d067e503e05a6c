"""The dialog in which each keyword of a suggestion is taken or left."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from rich.text import Text
from textual.binding import Binding
from textual.widget import Widget

from lessonlab.advice.edit.effect import EditEffect, measure_edits
from lessonlab.advice.suggest.suggestion import Suggestion
from lessonlab.changes.draft import ListEdit
from lessonlab.tui.dialogs.general import JobDialog
from lessonlab.tui.live import Live
from lessonlab.tui.widgets.row_list import RowList
from lessonlab.views.elements import BAD, GOOD, QUIET, Cell, Column, line, plain
from lessonlab.views.suggestions import choice_view, keyword_figures

_COLUMNS = (Column(width=5), Column(flexible=True), Column(flexible=True, width=30))


class ChooseKeywords(JobDialog):
    """Every choice is measured afresh. What is taken goes into the draft."""

    BINDINGS = [
        Binding("space", "switch", "Take or leave"),
        Binding("f", "stage", "Stage what is taken"),
    ]

    def __init__(self, live: Live, suggestion: Suggestion) -> None:
        assert suggestion.edit
        super().__init__(live, suggestion.lesson)
        self._suggestion = suggestion
        self._edit = suggestion.edit
        self._left: set[str] = set()
        self._taken: Suggestion | None = suggestion
        self.rows: RowList[str] = RowList(str, header=False)
        self.rows.styles.height = "auto"
        self.rows.styles.max_height = "50%"
        self.rows.styles.margin = (0, 0, 1, 0)

    def content(self) -> Iterable[Widget]:
        yield self.rows
        yield self.pane

    def on_mount(self) -> None:
        self.rows.show(_COLUMNS, self._edit.removed + self._edit.added, self._cells)

    def _cells(self, text: str) -> list[Cell]:
        change = line(f"+ {text}", GOOD) if text in self._edit.added else line(f"− {text}", BAD)
        keyword = self._suggestion.keywords.get(text)
        figures = line(keyword_figures(keyword) if keyword else "", QUIET)
        if text in self._left:
            return [Text("leave", QUIET), line(change.plain, QUIET), figures]
        return [Text("take"), change, figures]

    def _got(self, taken: Suggestion, effect: EditEffect) -> None:
        self._taken = replace(taken, effect=effect)
        self._show()

    def _show(self) -> None:
        if self._taken is None:
            self.pane.show(plain("Measuring…", QUIET))
        else:
            keyword = self._suggestion.keywords.get(self.rows.current or "")
            self.pane.show(choice_view(self._taken, keyword))

    def on_row_list_moved(self) -> None:
        self._show()

    def on_row_list_chosen(self) -> None:
        self.action_switch()

    def action_switch(self) -> None:
        assert self.rows.current is not None
        self._left ^= {self.rows.current}
        self.rows.refresh_current()
        self._taken = None
        self._show()
        study = self.live.workbench.saved
        taken = self._suggestion.leaving(self._left)
        self.start(partial(measure_edits, study, taken.edits), partial(self._got, taken))

    def action_stage(self) -> None:
        """What is left is also taken back out of the draft, if it was staged before."""
        edit = self._edit
        draft = self.live.draft
        if draft.list_edit(edit.lesson, edit.field):
            draft = draft.plus([ListEdit(edit.lesson, edit.field, edit.after, edit.before)])
        self.live.set_draft(draft.plus(self._suggestion.leaving(self._left).edits))
        self.close(None)
