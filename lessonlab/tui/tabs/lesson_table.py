"""The table of lessons: its order, its marks and its columns."""

from dataclasses import replace

from rich.text import Text

from lessonlab.study.table import Row, bare_rows, fits_filter
from lessonlab.text import percent
from lessonlab.tui.live import Live
from lessonlab.tui.widgets.basic import set_title
from lessonlab.tui.widgets.row_list import RowList
from lessonlab.views.elements import NOTE, QUIET, WARN, Cell, Column, arrow
from lessonlab.views.estimates import about_percent
from lessonlab.views.lesson_columns import (
    BY_NAME,
    MATCH,
    PRECISION,
    WASTE,
    WORST,
    LessonColumn,
    SortOrder,
)
from lessonlab.views.lessons import (
    count_rows,
    display_names,
    name_cell,
    row_note,
    sort_in_effect,
    sort_rows,
    table_columns,
)
from lessonlab.workbench.memory import save_memory

_MARK = Column(width=1)
_LEADING_COLUMNS = 2
"""The mark and the name."""
_MARGINS = 3
"""The mark, the gap after it, and the scroll bar."""
_SHORTEST_NAME = 14
_LONGEST_NAME = 44
_FOLLOW_THE_DRAFT = (PRECISION, MATCH)
_ARROW_WIDTH = 9


class LessonTable(RowList[Row]):
    """Every lesson with its figures. A figure that the draft moves shows both values."""

    def __init__(self, live: Live) -> None:
        super().__init__(lambda row: row.lesson)
        self.marked: set[str] = set()
        self.asked = live.memory.columns
        """The names of the columns on request that are shown."""
        self._live = live
        self._query = ""
        self._chosen_sort = WORST
        self._sort = self._chosen_sort
        self._is_reversed = False
        self.names: dict[str, str] = {}
        """Every lesson's short name, whether or not the filter lets it through."""
        self._counted = ""
        self._runtimes: list[str] = []
        self._is_settled = False
        self._fitting: list[LessonColumn] = []

    def update(self, *, from_top: bool = False) -> None:
        live = self._live
        if live.shown:
            rows = live.shown.rows
        else:
            rows = {row.lesson: row for row in bare_rows(live.workbench.saved.snapshot)}
        saved = live.saved.rows if live.saved else rows
        self._sort = sort_in_effect(saved.values(), self._chosen_sort)
        if self.names.keys() != rows.keys():
            self.names = display_names(rows)
            self.marked.intersection_update(rows)
        self._counted = count_rows(rows.values())
        listed = [row for row in self._in_order(rows) if fits_filter(row, self._query)]
        self._fitting = table_columns(rows.values(), self.asked, self._sort, self._room)
        empty = "No lessons yet. Press n to create one."
        if rows:
            empty = "No lesson fits this filter. Esc clears it."
        runtimes = live.saved.study.runtimes if live.saved else []
        if self._runtimes and runtimes != self._runtimes and not live.is_typing:
            from_top = True  # Other lessons are now the worst.
            self._is_settled = False
        self._runtimes = runtimes
        # Until the user has chosen a row, the cursor stays on top as the first figures come.
        is_chosen = self._is_settled or live.is_typing or self.cursor > 0
        keep_cursor = is_chosen and not from_top
        was = self.current
        place = self.cursor
        top = self.scroll_y
        self.show(self._headings(), listed, self._row_cells, empty=empty, keep_cursor=keep_cursor)
        if was and was.tokens and self.current and self.current.status != was.status:
            self.move_to(place)  # An archived lesson sinks, and the next worst is wanted.
            self.scroll_to(y=top, animate=False, immediate=True)
        self._is_settled |= live.has_all_figures
        self.show_titles()

    def show_titles(self) -> None:
        listed = self._counted
        if len(self.items) < len(self.names):
            listed = f"{len(self.items):,} of {len(self.names):,}"
        if self.marked:
            listed = f"{len(self.marked)} marked · {listed}"
        if self._sort is not WORST or any(row.tokens for row in self.items):
            listed += f" · {self._sort.title}{', reversed' if self._is_reversed else ''}"
        note = row_note(self.current) if self.current else ""
        set_title(self, f"{listed} (o sorts, C adds columns)", note)

    def _in_order(self, rows: dict[str, Row]) -> list[Row]:
        """Sort by the saved figures, so that a row stays still while it is edited."""
        saved = self._live.saved.rows if self._live.saved else {}
        steady = (saved.get(name, row) for name, row in rows.items())
        return [
            rows[row.lesson]
            for row in sort_rows(steady, self._sort.name, reverse=self._is_reversed)
        ]

    # Columns

    @property
    def _room(self) -> int:
        return (self.size.width or self.app.size.width - 2) - _MARGINS

    def _width(self, column: LessonColumn) -> int:
        if column in _FOLLOW_THE_DRAFT and (self._live.draft or self._live.is_typing):
            return _ARROW_WIDTH
        return column.width

    def _headings(self) -> list[Column]:
        sign = "▲" if self._sort.ascending != self._is_reversed else "▼"
        name = f"Lesson {sign}" if self._sort is BY_NAME else "Lesson"
        spare = self._room - sum(self._width(column) + 1 for column in self._fitting)
        longest = min(max(map(len, self.names.values()), default=0), _LONGEST_NAME)
        headings = [_MARK, Column(name, width=max(min(longest, spare), _SHORTEST_NAME))]
        for column in self._fitting:
            title = column.title + sign if column.sort is self._sort else column.title
            headings.append(replace(column, title=title, width=self._width(column)))
        return headings

    # Cells

    def _row_cells(self, row: Row) -> list[Cell]:
        figures = (self._cell(row, column) for column in self._fitting)
        return [self._mark(row), name_cell(row, self.names), *figures]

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
            return _moved(percent(saved.match_rate), percent(row.match_rate), cell)
        if column is PRECISION and saved.estimate:
            return _moved(about_percent(saved.estimate), about_percent(row.estimate), cell)
        return cell

    # What the user does

    def place_cursor(self, lesson: str) -> bool:
        self._is_settled = True
        return self.select(lesson)

    def narrow(self, query: str) -> None:
        self._query = query
        self.update(from_top=bool(query))

    def sort_by(self, sort: SortOrder) -> None:
        self._chosen_sort = sort
        self._is_reversed = False
        self.update(from_top=True)

    def switch_column(self, name: str) -> None:
        others = tuple(asked for asked in self.asked if asked != name)
        self.asked = others if name in self.asked else (*others, name)
        save_memory(self._live.workbench.workspace, columns=self.asked)
        self.update()

    def reverse(self) -> None:
        self._is_reversed = not self._is_reversed
        self.update(from_top=True)

    def on_row_list_header_clicked(self, event: RowList.HeaderClicked) -> None:
        index = event.column - _LEADING_COLUMNS
        sort = BY_NAME if index < 0 else self._fitting[index].sort
        if sort is self._sort:
            self.reverse()
        elif sort:
            self.sort_by(sort)


def _moved(before: str, after: str, usual: Text) -> Text:
    return usual if before == after else Text(arrow(before, after, tight=True), f"bold {WARN}")
