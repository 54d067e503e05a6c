"""A table that draws only the rows in view, so that thousands of lessons cost nothing to show."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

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

from lessonlab.views.elements import Cell, line, plain

Item = TypeVar("Item")
_MEASURED_ROWS = 200
_LEAST_FLEXIBLE = 12


class RowList(ScrollView, Generic[Item], can_focus=True):
    """Columns are named as for `views.elements.table`."""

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
        pass

    class Chosen(Message):
        pass

    @dataclass
    class HeaderClicked(Message):
        column: int

    def __init__(
        self, key: Callable[[Item], Hashable], *, header: bool = True, id: str | None = None
    ) -> None:
        super().__init__(id=id)
        self.items: Sequence[Item] = []
        self.cursor = 0
        self._key, self._top = key, int(header)
        self._columns: Sequence[str] = []
        self._cells: Callable[[Item], Sequence[Cell]] = lambda item: []
        self._natural: list[int] = []
        self._empty = ""
        self._paint: tuple[Style, list[int], int] = Style(), [], 1
        """The style, widths and gap, worked out once for each repaint."""

    @property
    def current(self) -> Item | None:
        return self.items[self.cursor] if self.items else None

    def show(
        self,
        columns: Sequence[str],
        items: Sequence[Item],
        cells: Callable[[Item], Sequence[Cell]],
        *,
        widths: Sequence[int] | None = None,
        empty: str = "",
        keep_cursor: bool = True,
    ) -> None:
        """The cursor stays on its item, if that is still there."""
        old = self.current
        self._columns, self.items, self._cells, self._empty = columns, items, cells, empty
        if widths is None:
            rows = [
                [c.strip(">*") * self._top for c in columns],
                *map(cells, items[:_MEASURED_ROWS]),
            ]
            widths = [
                max(cell_len(str(cell)) for cell in column) for column in zip(*rows, strict=True)
            ]
        self._natural = list(widths)
        self.virtual_size = Size(1, len(items) + self._top)
        if not (keep_cursor and old is not None and self.select(self._key(old))):
            self.move_to(self.cursor if keep_cursor else 0)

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
        self.refresh_line(self.cursor + self._top)

    def _reveal(self) -> None:
        if self.size.height:
            self.scroll_to_region(
                Region(0, self.cursor, 1, 1 + self._top), animate=False, force=True, immediate=True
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
        if offset.y < self._top:
            widths = self._widths()
            ends = (sum(widths[: n + 1]) + n * self._gap for n in range(len(widths)))
            self.post_message(
                self.HeaderClicked(min(sum(end < offset.x for end in ends), len(widths) - 1))
            )
        elif (index := offset.y - self._top + self.scroll_offset.y) < len(self.items):
            self.move_to(index)
            if event.chain > 1:
                self.action_choose()

    @property
    def _gap(self) -> int:
        return 2 if sum(self._natural) + 2 * len(self._natural) < self.size.width else 1

    def _widths(self) -> list[int]:
        """Flexible columns share what is left. The last one takes any surplus."""
        widths = list(self._natural)
        flexible = [n for n, name in enumerate(self._columns) if name.endswith("*")]
        room = self.scrollable_content_region.width - (len(widths) - 1) * self._gap
        room -= sum(width for n, width in enumerate(widths) if n not in flexible)
        for left, n in zip(range(len(flexible), 0, -1), flexible, strict=True):
            widths[n] = max(
                min(widths[n], room // left) if left > 1 else room, min(_LEAST_FLEXIBLE, widths[n])
            )
            room -= widths[n]
        return widths

    def render_lines(self, crop: Region) -> list[Strip]:
        self._paint = self.rich_style, self._widths(), self._gap
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        index, (style, widths, gap) = y - self._top + self.scroll_offset.y, self._paint
        if not self.items:
            room = max(self.size.width, 1)
            lines = Text(line(self._empty).plain, "dim").wrap(self.app.console, room)
            return self._strip(lines[y] if y < len(lines) else Text(), style)
        if y < self._top:
            cells: Sequence[Cell] = [plain(name.strip(">*")) for name in self._columns]
            style = self.get_component_rich_style("row-list--header")
        elif index >= len(self.items):
            return Strip.blank(self.size.width, style)
        else:
            cells = self._cells(self.items[index])
            if index == self.cursor:
                style = self.get_component_rich_style("row-list--cursor")
                if self.app.no_color:
                    style, cells = style + Style(reverse=True), [plain(str(c)) for c in cells]
        row = Text()
        for name, width, cell in zip(self._columns, widths, cells, strict=True):
            text = line(cell) if isinstance(cell, str) else cell.copy()
            text.truncate(width, overflow="ellipsis")
            text.align("right" if name.startswith(">") else "left", width)
            row.append_text(text).append(" " * gap)
        return self._strip(row, style)

    def _strip(self, text: Text, style: Style) -> Strip:
        segments = Segment.apply_style(Text.assemble(text).render(self.app.console), style)
        return Strip(segments).adjust_cell_length(self.size.width, style)
