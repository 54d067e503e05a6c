"""The table of lessons: its order, its marks, and the columns that fit."""

from dataclasses import replace

from rich.text import Text

from lessonlab.evidence.table import Row, bare_rows, fits_filter
from lessonlab.text import count, percent
from lessonlab.tui.live import Live
from lessonlab.tui.widgets.basic import set_title
from lessonlab.tui.widgets.row_list import RowList
from lessonlab.views.elements import NOTE, QUIET, WARN, Cell, Column, arrow
from lessonlab.views.lessons import (
    BY_NAME,
    COLUMNS,
    EXTRA_COLUMNS,
    INJECT,
    MAIN_COLUMNS,
    MATCH,
    SORTS,
    TREND,
    VERDICT,
    LessonColumn,
    display_names,
    name_cell,
    sort_rows,
)

_MARK = Column(width=1)
_LEADING_COLUMNS = 2
"""The mark and the name."""
_SHORT_NAME = 20
_LONGEST_NAME = 36
_FOLLOW_THE_DRAFT = (MATCH, INJECT)
_ARROW_WIDTH = 9
_MAIN_GIVE_WAY = (TREND, *(c for c in reversed(MAIN_COLUMNS) if c not in (MATCH, TREND)))


class LessonTable(RowList[Row]):
    """Every lesson with its figures. A figure that the draft moves shows both values."""

    def __init__(self, live: Live) -> None:
        super().__init__(lambda row: row.lesson)
        self.marked: set[str] = set()
        self._live = live
        self._query = ""
        self._sort = next(iter(SORTS.values()))
        self._is_reversed = False
        self._was_placed = False
        self._typed_rates: dict[str, float | None] = {}
        """Match rates from the editor, which come before the draft's replay."""
        self._names: dict[str, str] = {}
        self._fitting: list[LessonColumn] = []

    def update(self, *, from_top: bool = False) -> None:
        live = self._live
        if live.draft_is_measured:
            self._typed_rates = {}
        if live.shown:
            rows = live.shown.rows
        else:
            rows = {row.lesson: row for row in bare_rows(live.workbench.saved.snapshot)}
        if self._names.keys() != rows.keys():
            self._names = display_names(rows)
            self.marked.intersection_update(rows)
        listed = [row for row in self._in_order(rows) if fits_filter(row, self._query)]
        self._fitting = self._fitting_columns()
        empty = "No lessons yet. Press n to create one."
        if rows:
            empty = "No lesson fits this filter. Esc clears it."
        keep_cursor = not from_top and self._cursor_is_meant()
        self.show(self._headings(), listed, self._row_cells, empty=empty, keep_cursor=keep_cursor)
        set_title(self, "Lessons", self._subtitle(len(rows)))

    def _in_order(self, rows: dict[str, Row]) -> list[Row]:
        """Sorting by the saved figures keeps a row still while it is edited."""
        saved = self._live.saved.rows if self._live.saved else {}
        keys = (saved.get(name, row) for name, row in rows.items())
        order = sort_rows(keys, self._sort.name, reverse=self._is_reversed)
        return [rows[row.lesson] for row in order]

    def _cursor_is_meant(self) -> bool:
        """If not, it stays at the top when the first figures reorder the rows."""
        if self._was_placed or self._live.is_typing or self.cursor > 0:
            return True
        return self.current is not None and self.current.match_rate is not None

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
        """The extra columns give way to whole names, and the main ones to short names."""
        room = self.size.width or self.app.size.width - 2
        columns = list(COLUMNS)

        def drop_if_tight(column: LessonColumn, name_width: int) -> None:
            needed = name_width + 3 + sum(self._width(other) + 1 for other in columns)
            if needed > room and column.sort is not self._sort:
                columns.remove(column)

        for column in reversed(EXTRA_COLUMNS):
            drop_if_tight(column, max(self._name_width, _SHORT_NAME))
        for column in _MAIN_GIVE_WAY:
            drop_if_tight(column, _SHORT_NAME)
        return columns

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
        if live.saved is None:
            return column.cell(row) if column is VERDICT else Text()
        cell = column.cell(row)
        saved = live.saved.rows.get(row.lesson)
        if not (saved and live.draft):
            return cell
        if column is MATCH:
            rate = self._typed_rates.get(row.lesson, row.match_rate)
            return _moved(saved.match_rate, rate, cell)
        if column is INJECT and live.draft_is_measured:
            return _moved(saved.delivery_rate, row.delivery_rate, cell)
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
        sorts = list(SORTS.values())
        self._sort = sorts[(sorts.index(self._sort) + 1) % len(sorts)]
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
            self._sort = sort
            self._is_reversed = False
            self.update(from_top=True)


def _moved(before: float | None, after: float | None, usual: Text) -> Text:
    text = arrow(percent(before), percent(after), tight=True)
    return usual if text == usual.plain else Text(text, f"bold {WARN}")
