"""A table that draws only the rows in view, so that thousands of lessons cost nothing to show."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual import events
from textual.binding import Binding
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from lessonlab.views.elements import Cell, Column, line, plain

Item = TypeVar("Item")
_MEASURED_ROWS = 200
_LEAST_FLEXIBLE = 12


class _Layout(NamedTuple):
    """What every line of one repaint shares."""

    style: Style
    widths: list[int]
    gap: int


class RowList(ScrollView, Generic[Item], can_focus=True):
    """A list of items with a cursor. `key` recognises an item when the list is filled anew."""

    COMPONENT_CLASSES = {"row-list--header", "row-list--cursor"}
    BINDINGS = [
        Binding("down,j", "move(1)", "Down", show=False),
        Binding("up,k", "move(-1)", "Up", show=False),
        Binding("pagedown", "page(1)", "Page down", show=False),
        Binding("pageup", "page(-1)", "Page up", show=False),
        Binding("home,g", "move(-1000000000)", "First", show=False),
        Binding("end,G", "move(1000000000)", "Last", show=False),
        Binding("enter", "choose", "Open", show=False),
    ]

    class Moved(Message):
        """The cursor has moved, or the list under it has changed."""

    class Chosen(Message):
        """Enter or a double click."""

    @dataclass
    class HeaderClicked(Message):
        column: int

    def __init__(
        self,
        key: Callable[[Item], Hashable],
        *,
        header: bool = True,
        rows_ahead: int = 0,
        id: str | None = None,
    ) -> None:
        """Make an empty list, in which `rows_ahead` rows will stay in view below the cursor."""
        super().__init__(id=id)
        self.items: Sequence[Item] = []
        self.cursor = 0
        self._key = key
        self._rows_ahead = rows_ahead
        self._header_lines = 1 if header else 0
        self._columns: Sequence[Column] = []
        self._cells: Callable[[Item], Sequence[Cell]] = lambda item: []
        self._natural: list[int] = []
        self._empty = ""
        self._layout_now = _Layout(Style(), [], 1)

    @property
    def current(self) -> Item | None:
        return self.items[self.cursor] if self.items else None

    def show(
        self,
        columns: Sequence[Column],
        items: Sequence[Item],
        cells: Callable[[Item], Sequence[Cell]],
        *,
        empty: str = "",
        keep_cursor: bool = True,
    ) -> None:
        """Fill the list. The cursor stays on its item, if that is still there."""
        old = self.current
        self._columns = columns
        self.items = items
        self._cells = cells
        self._empty = empty
        self._natural = self._natural_widths()
        self.virtual_size = Size(1, len(items) + self._header_lines)
        if not keep_cursor:
            self.move_to(0)
        elif old is None or not self.select(self._key(old)):
            self.move_to(self.cursor)

    def _natural_widths(self) -> list[int]:
        rows: list[Sequence[Cell]] = []
        if any(column.width is None for column in self._columns):
            rows += map(self._cells, self.items[:_MEASURED_ROWS])
        if self._header_lines:
            rows.append([column.title for column in self._columns])
        return [
            column.width or max((cell_len(str(row[index])) for row in rows), default=0)
            for index, column in enumerate(self._columns)
        ]

    def select(self, key: Hashable) -> bool:
        index = next((n for n, item in enumerate(self.items) if self._key(item) == key), None)
        if index is not None:
            self.move_to(index)
        return index is not None

    def move_to(self, index: int) -> None:
        self.cursor = max(min(index, len(self.items) - 1), 0)
        self._reveal()
        self.refresh()
        self.post_message(self.Moved())

    def refresh_current(self) -> None:
        self.refresh_line(self.cursor + self._header_lines)

    def _reveal(self) -> None:
        if self.size.height:
            height = min(1 + self._header_lines + self._rows_ahead, self.size.height)
            self.scroll_to_region(
                Region(0, self.cursor, 1, height),
                animate=False,
                force=True,
                immediate=True,
            )

    def on_resize(self) -> None:
        self._reveal()

    def action_move(self, by: int) -> None:
        self.move_to(self.cursor + by)

    def action_page(self, direction: int) -> None:
        self.move_to(self.cursor + direction * max(self.size.height - 2, 1))

    def action_choose(self) -> None:
        if self.items:
            self.post_message(self.Chosen())

    def on_click(self, event: events.Click) -> None:
        if (offset := event.get_content_offset(self)) is None:
            return
        if offset.y < self._header_lines:
            self.post_message(self.HeaderClicked(self._column_at(offset.x)))
        elif (index := self._index_at(offset.y)) < len(self.items):
            self.move_to(index)
            if event.chain > 1:
                self.action_choose()

    def _index_at(self, y: int) -> int:
        return y - self._header_lines + self.scroll_offset.y

    def _column_at(self, x: int) -> int:
        end = 0
        for index, width in enumerate(self._widths()):
            end += width
            if x <= end:
                return index
            end += self._gap
        return len(self._columns) - 1

    @property
    def _gap(self) -> int:
        return 2 if sum(self._natural) + 2 * len(self._natural) < self.size.width else 1

    def _widths(self) -> list[int]:
        """Size the columns. Flexible ones share what is left, and the last takes any surplus."""
        widths = list(self._natural)
        flexible = [index for index, column in enumerate(self._columns) if column.flexible]
        room = self.scrollable_content_region.width - (len(widths) - 1) * self._gap
        room -= sum(width for index, width in enumerate(widths) if index not in flexible)
        while flexible:
            share = room // len(flexible)
            index = flexible.pop(0)
            if flexible:
                share = min(share, widths[index])
            least = min(_LEAST_FLEXIBLE, widths[index])
            widths[index] = max(share, least)
            room -= widths[index]
        return widths

    def render_lines(self, crop: Region) -> list[Strip]:
        self._layout_now = _Layout(self.rich_style, self._widths(), self._gap)
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        style = self._layout_now.style
        if not self.items:
            room = max(self.size.width, 1)
            lines = Text(line(self._empty).plain, "dim").wrap(self.app.console, room)
            return self._strip(lines[y] if y < len(lines) else Text(), style)
        if y < self._header_lines:
            titles = [plain(column.title) for column in self._columns]
            return self._row(titles, self.get_component_rich_style("row-list--header"))
        index = self._index_at(y)
        if index >= len(self.items):
            return Strip.blank(self.size.width, style)
        cells = self._cells(self.items[index])
        if index == self.cursor:
            style = self.get_component_rich_style("row-list--cursor")
            if self.app.no_color:
                style += Style(reverse=True)
                cells = [plain(str(cell)) for cell in cells]
        return self._row(cells, style)

    def _row(self, cells: Sequence[Cell], style: Style) -> Strip:
        row = Text()
        for column, width, cell in zip(self._columns, self._layout_now.widths, cells, strict=True):
            text = line(cell) if isinstance(cell, str) else cell.copy()
            text.truncate(width, overflow="ellipsis")
            text.align(column.align, width)
            row.append_text(text).append(" " * self._layout_now.gap)
        return self._strip(row, style)

    def _strip(self, text: Text, style: Style) -> Strip:
        segments = Segment.apply_style(Text.assemble(text).render(self.app.console), style)
        return Strip(segments).adjust_cell_length(self.size.width, style)
