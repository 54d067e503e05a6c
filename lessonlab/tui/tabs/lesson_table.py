"""The table of lessons: its order, its marks, and the columns that fit."""

from collections.abc import Iterable
from dataclasses import replace

from rich.text import Text

from lessonlab.study.table import Row, bare_rows, fits_filter
from lessonlab.text import count, percent
from lessonlab.tui.live import Live
from lessonlab.tui.widgets.basic import set_title
from lessonlab.tui.widgets.row_list import RowList
from lessonlab.views.elements import NOTE, QUIET, WARN, Cell, Column, arrow
from lessonlab.views.estimates import about_percent
from lessonlab.views.lessons import (
    BY_NAME,
    INJECT,
    MATCH,
    PRECISION,
    SORTS,
    WASTE,
    LessonColumn,
    columns_with_data,
    display_names,
    fitting_columns,
    name_cell,
    sort_in_effect,
    sort_rows,
)

_MARK = Column(width=1)
_LEADING_COLUMNS = 2
"""The mark and the name."""
_MARGINS = 3
"""The mark, the gap after it, and the scroll bar."""
_LONGEST_NAME = 44
_FOLLOW_THE_DRAFT = (PRECISION, MATCH, INJECT)
_ARROW_WIDTH = 9


class LessonTable(RowList[Row]):
    """Every lesson with its figures. A figure that the draft moves shows both values."""

    def __init__(self, live: Live) -> None:
        super().__init__(lambda row: row.lesson)
        self.marked: set[str] = set()
        self._live = live
        self._query = ""
        self._chosen_sort = next(iter(SORTS.values()))
        self._sort = self._chosen_sort
        self._is_reversed = False
        self._was_placed = False
        self._runtimes: list[str] = []
        self._typed_rates: dict[str, float | None] = {}
        """Match rates from the editor, which come before the draft's replay."""
        self._names: dict[str, str] = {}
        self._with_data: list[LessonColumn] = []
        self._fitting: list[LessonColumn] = []

    def update(self, *, from_top: bool = False) -> None:
        live = self._live
        if live.draft_is_measured:
            self._typed_rates = {}
        if live.shown:
            rows = live.shown.rows
        else:
            rows = {row.lesson: row for row in bare_rows(live.workbench.saved.snapshot)}
        self._sort = sort_in_effect(rows.values(), self._chosen_sort)
        if self._names.keys() != rows.keys():
            self._names = display_names(rows)
            self.marked.intersection_update(rows)
        listed = [row for row in self._in_order(rows) if fits_filter(row, self._query)]
        self._with_data = columns_with_data([*listed, *self._saved_rows(listed)])
        self._fitting = self._fitting_columns()
        empty = "No lessons yet. Press n to create one."
        if rows:
            empty = "No lesson fits this filter. Esc clears it."
        is_another_runtime = self._note_runtimes()
        keep_cursor = not (from_top or is_another_runtime) and self._cursor_is_meant()
        self.show(self._headings(), listed, self._row_cells, empty=empty, keep_cursor=keep_cursor)
        set_title(self, "Lessons", self._subtitle(len(rows)))

    def _in_order(self, rows: dict[str, Row]) -> list[Row]:
        """Sorting by the saved figures keeps a row still while it is edited."""
        saved = self._saved_rows(rows.values())
        order = sort_rows(saved, self._sort.name, reverse=self._is_reversed)
        return [rows[row.lesson] for row in order]

    def _saved_rows(self, rows: Iterable[Row]) -> list[Row]:
        saved = self._live.saved.rows if self._live.saved else {}
        return [saved.get(row.lesson, row) for row in rows]

    def _note_runtimes(self) -> bool:
        """Whether they have changed. Other lessons are then the worst, so the list starts again."""
        before = self._runtimes
        if self._live.saved:
            self._runtimes = self._live.saved.study.runtimes
        has_changed = bool(before) and before != self._runtimes and not self._live.is_typing
        if has_changed:
            self._was_placed = False
        return has_changed

    def _cursor_is_meant(self) -> bool:
        """If not, it stays at the top when the first figures reorder the rows."""
        if self._was_placed or self._live.is_typing or self.cursor > 0:
            return True
        row = self.current
        return row is not None and (row.wasted_tokens is not None or not row.is_replayed)

    def _subtitle(self, total: int) -> str:
        listed = count(total, "lesson")
        if len(self.items) < total:
            listed = f"{len(self.items):,} of {total:,}"
        return f"{len(self.marked)} marked · {listed}" if self.marked else listed

    # Columns

    @property
    def _name_width(self) -> int:
        return min(max(map(len, self._names.values()), default=6), _LONGEST_NAME)

    def _width(self, column: LessonColumn) -> int:
        if column in _FOLLOW_THE_DRAFT and (self._live.draft or self._live.is_typing):
            return _ARROW_WIDTH
        return column.width

    def _fitting_columns(self) -> list[LessonColumn]:
        room = self.size.width or self.app.size.width - 2
        widths = {column: self._width(column) + 1 for column in self._with_data}
        return fitting_columns(widths, room - _MARGINS, self._name_width, self._sort)

    def _headings(self) -> list[Column]:
        sign = "▲" if self._sort.ascending != self._is_reversed else "▼"
        name = f"Lesson {sign}" if self._sort is BY_NAME else "Lesson"
        headings = [_MARK, Column(name, flexible=True, width=self._name_width)]
        for column in self._fitting:
            title = column.title + sign if column.sort is self._sort else column.title
            headings.append(replace(column, title=title, width=self._width(column)))
        return headings

    # Cells

    def _row_cells(self, row: Row) -> list[Cell]:
        figures = (self._cell(row, column) for column in self._fitting)
        return [self._mark(row), name_cell(row, self._names), *figures]

    def _mark(self, row: Row) -> Text:
        if row.lesson in self.marked:
            return Text("●", NOTE)
        if row.lesson in self._live.draft.lessons:
            return Text("*", WARN)
        return Text()

    def _cell(self, row: Row, column: LessonColumn) -> Text:
        live = self._live
        is_waiting = row.injected_sessions and row.wasted_tokens is None
        if is_waiting and column in (WASTE, PRECISION):
            return Text("…", QUIET)
        cell = column.cell(row)
        saved = live.saved.rows.get(row.lesson) if live.saved else None
        if not (saved and live.draft):
            return cell
        if column is MATCH:
            rate = self._typed_rates.get(row.lesson, row.match_rate)
            return _moved(percent(saved.match_rate), percent(rate), cell)
        if column is PRECISION and saved.estimate:
            return _moved(about_percent(saved.estimate), about_percent(row.estimate), cell)
        if column is INJECT and live.draft_is_measured:
            return _moved(percent(saved.delivery_rate), percent(row.delivery_rate), cell)
        if column is INJECT:
            return Text(f"{percent(saved.delivery_rate)}…", QUIET)
        return cell

    def show_typed_rate(self, lesson: str, rate: float | None) -> None:
        if percent(rate) != percent(self._typed_rates.get(lesson)):
            self.refresh_current()
        self._typed_rates[lesson] = rate

    # What the user does

    def place_cursor(self, lesson: str) -> bool:
        self._was_placed = True
        return self.select(lesson)

    def narrow(self, query: str) -> None:
        self._query = query
        self.update(from_top=bool(query))

    def sort_by_next(self) -> None:
        """The next column that has data, or the name."""
        with_data = [column.sort for column in self._with_data]
        sorts = [sort for sort in SORTS.values() if sort in (*with_data, self._sort, BY_NAME)]
        self._chosen_sort = sorts[(sorts.index(self._sort) + 1) % len(sorts)]
        self._is_reversed = False
        self.update(from_top=True)

    def reverse(self) -> None:
        self._is_reversed = not self._is_reversed
        self.update(from_top=True)

    def on_row_list_header_clicked(self, event: RowList.HeaderClicked) -> None:
        index = event.column - _LEADING_COLUMNS
        sort = BY_NAME if index < 0 else self._fitting[index].sort
        if sort is self._sort:
            self.reverse()
        elif sort:
            self._chosen_sort = sort
            self._is_reversed = False
            self.update(from_top=True)


def _moved(before: str, after: str, usual: Text) -> Text:
    text = arrow(before, after, tight=True)
    return usual if text == usual.plain else Text(text, f"bold {WARN}")
