"""The Lessons tab: the table, the selected lesson's detail, and the editor."""

from collections.abc import Iterable

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.widget import Widget

from lessonlab.evidence.table import SORTS, Row, bare_rows, fits_filter, sort_rows
from lessonlab.text import count, percent, ratio
from lessonlab.tui.base import Tab
from lessonlab.tui.live import Live
from lessonlab.tui.tabs.editor import Editor
from lessonlab.tui.tabs.lesson_detail import LessonDetail
from lessonlab.tui.widgets.basic import Filter, Shown, set_title
from lessonlab.tui.widgets.row_list import RowList
from lessonlab.views.elements import QUIET, WARN, Cell, arrow, line, notes
from lessonlab.views.lessons import COLUMNS, Column, display_names

_NAME_WIDTH = 20
_SIDE_PANE_FROM = 150


class LessonsTab(Tab):
    BINDINGS = [
        Binding(
            "e",
            "edit",
            "Edit",
            tooltip="Edit keywords, patterns and categories, and watch the effect",
        ),
        Binding(
            "a",
            "archive",
            "Archive",
            tooltip="Archive the lesson, or the marked ones; restore if archived",
        ),
        Binding("s", "promote", "To SOUL", tooltip="Move its rule to SOUL.md, and archive it"),
        Binding("u", "app.undo", "Undo", tooltip="Take back the last change"),
        Binding(
            "slash",
            "filter",
            "Filter",
            tooltip="Filter by words, status:archived or category:git; ! negates",
        ),
        Binding("enter", "sessions", "Sessions", tooltip="List the sessions that it matches"),
        Binding("J", "judge", "Judge", tooltip="Label its real hits right or wrong"),
        Binding("v", "view", "View", tooltip="Read the lesson and all its evidence"),
        Binding("o", "sort", "Sort", tooltip="Sort by the next column (or click a heading)"),
        Binding("O", "reverse", "Reverse", show=False, tooltip="Reverse the order"),
        Binding(
            "space", "mark", "Mark", tooltip="Mark it, to archive, restore or tune several at once"
        ),
        Binding(
            "A",
            "mark_all",
            "Mark all",
            show=False,
            tooltip="Mark all that are listed, or unmark them",
        ),
        Binding(
            "I",
            "injections",
            "Injections",
            show=False,
            tooltip="List the sessions in which the replay injects it",
        ),
        Binding(
            "t", "tune", "Tune", tooltip="Search for better keywords for it, or for the marked ones"
        ),
        Binding("n", "create", "New", tooltip="Create a lesson from the template"),
        Binding("E", "edit_by_hand", "Editor", show=False, tooltip="Open its file in $EDITOR"),
        Binding("escape", "back", show=False),
    ]

    def __init__(self, live: Live) -> None:
        super().__init__()
        self.rows: RowList[Row] = RowList(lambda row: row.lesson)
        self.filter = Filter("words, status:archived, category:git, !not", self.rows)
        self.editor, self.detail, self._notices = (
            Editor(live),
            LessonDetail(live),
            Shown(id="notices"),
        )
        self._sort, self._reversed, self._moved = "match", False, False
        self._marked: set[str] = set()
        self._typed: dict[str, float | None] = {}
        self._names: dict[str, str] = {}
        self._columns: list[Column] = []

    def compose(self) -> ComposeResult:
        yield self._notices
        yield Horizontal(Vertical(self.rows, self.filter), self.detail.about, id="upper")
        yield self.detail
        yield self.editor

    def main_widget(self) -> Widget:
        return self.editor.input if self.editor.display else self.rows

    def keys(self) -> Iterable[BindingType]:
        return self.editor.BINDINGS if self.editor.display else self.BINDINGS

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return bool(self.rows.current) or action in ("filter", "create", "back")

    def on_resize(self) -> None:
        self.detail.about.display = self.size.width >= _SIDE_PANE_FROM
        self.call_after_refresh(self._show_table)

    def update(self) -> None:
        live = self.live
        if live.draft_is_measured:
            self._typed = {}
        notices = [live.problem] if live.problem else []
        notices += live.saved.notices if live.saved else []
        self._notices.display = bool(notices)
        self._notices.show(notes(notices[:2], WARN))
        self._show_table()
        if self.editor.display:
            self.editor.update()

    def _show_table(self, *, from_top: bool = False) -> None:
        figures = self.live.shown
        rows = (
            list(figures.rows.values())
            if figures
            else bare_rows(self.live.workbench.saved.snapshot)
        )
        if self._names.keys() != (names := {row.lesson for row in rows}):
            self._names, self._marked = display_names(list(names)), self._marked & names
        saved = self.live.saved.rows if self.live.saved else {}
        # Sorting by the saved figures keeps a row still while it is edited.
        order = sort_rows(
            (saved.get(row.lesson, row) for row in rows), self._sort, reverse=self._reversed
        )
        by_name = {row.lesson: row for row in rows}
        listed = [
            by_name[row.lesson]
            for row in order
            if fits_filter(by_name[row.lesson], self.filter.value)
        ]
        self._columns = self._fitting_columns()
        sign = " ▲" if self._reversed != (self._sort in ("name", "verdict")) else " ▼"
        titles = [
            f"{'>' * c.is_number}{c.title}{sign[1:] * (c.sort == self._sort)}"
            for c in self._columns
        ]
        widths = [
            1,
            self._name_width,
            *(self._width(column) for column in self._columns),
        ]
        empty = (
            "No lesson fits this filter. Esc clears it."
            if rows
            else "No lessons yet. Press n to create one."
        )
        settled = (
            self._moved
            or self.editor.display
            or (
                figures is not None
                and self.rows.current is not None
                and self.rows.current.match_rate is not None
            )
        )
        self.rows.show(
            ["", f"Lesson{sign * (self._sort == 'name')}*", *titles],
            listed,
            self._cells,
            widths=widths,
            empty=empty,
            keep_cursor=(settled or self.rows.cursor > 0) and not from_top,
        )
        marked = f"{len(self._marked)} marked · " if self._marked else ""
        set_title(
            self.rows,
            "Lessons",
            marked
            + (
                count(len(rows), "lesson")
                if len(listed) == len(rows)
                else f"{len(listed):,} of {len(rows):,}"
            ),
        )

    @property
    def _name_width(self) -> int:
        return min(max(map(len, self._names.values()), default=6), 36)

    def _width(self, column: Column) -> int:
        return (
            9
            if column.sort in ("match", "inject")
            and (self.live.workbench.draft or self.editor.display)
            else column.width
        )

    def _fitting_columns(self) -> list[Column]:
        """The extra columns give way to whole names, and the others to short ones."""
        width, columns = self.rows.size.width or self.app.size.width - 2, list(COLUMNS)
        extra, main = reversed(COLUMNS[7:]), (COLUMNS[1], *reversed(COLUMNS[2:7]))
        for spare, name_width in ((extra, max(self._name_width, _NAME_WIDTH)), (main, _NAME_WIDTH)):
            for column in spare:
                needed = name_width + 3 + sum(self._width(other) + 1 for other in columns)
                if needed > width and column.sort != self._sort:
                    columns.remove(column)
        return columns

    def _cells(self, row: Row) -> list[Cell]:
        live = self.live
        drafted, saved = (
            row.lesson in live.workbench.draft.lessons,
            live.saved and live.saved.rows.get(row.lesson),
        )
        mark = (
            Text("●", "cyan") if row.lesson in self._marked else Text("*" if drafted else "", WARN)
        )
        cells: list[Cell] = [
            mark,
            line(self._names[row.lesson], "" if row.status == "active" else QUIET),
        ]
        for column in self._columns:
            cell = column.cell(row) if live.saved or column.sort == "verdict" else Text("")
            if saved and live.workbench.draft and column.sort in ("match", "inject"):
                key = SORTS[column.sort]
                now = (
                    self._typed.get(row.lesson, row.match_rate)
                    if column.sort == "match"
                    else row.injection_rate
                )
                if (
                    text := arrow(percent(getattr(saved, key)), percent(now), tight=True)
                ) != cell.plain or "→" in text:
                    cell = Text(text, f"bold {WARN}")
                if column.sort == "inject" and not live.draft_is_measured:
                    cell = Text(f"{percent(saved.injection_rate)}…", QUIET)
            cells.append(cell)
        return cells

    def select(self, name: str) -> bool:
        if not self.rows.select(name) and self.filter.value:
            self.filter.action_leave(True)
            self._show_table()
        self._moved = True
        return self.rows.select(name)

    def on_row_list_moved(self) -> None:
        row = self.rows.current
        if not self.editor.display:
            self.detail.show(row.lesson if row else None)

    def on_row_list_chosen(self) -> None:
        self.action_sessions()

    def on_row_list_header_clicked(self, event: RowList.HeaderClicked) -> None:
        if by := "name" if event.column < 2 else self._columns[event.column - 2].sort:
            self._sort, self._reversed = by, by == self._sort and not self._reversed
            self._show_table(from_top=True)

    def on_input_changed(self) -> None:
        self._show_table(from_top=bool(self.filter.value))

    def on_editor_measured(self, event: Editor.Measured) -> None:
        rate = ratio(event.sessions.after, event.sessions.sessions)
        if percent(rate) != percent(self._typed.get(event.lesson)):
            self.rows.refresh_current()
        self._typed[event.lesson] = rate

    def on_editor_closed(self) -> None:
        self.detail.display = self.rows.can_focus = True
        self.screen.set_focus(self.rows)
        self._show_table()
        self.lab.show_keys()

    @property
    def selected(self) -> str:
        assert self.rows.current
        return self.rows.current.lesson

    def _targets(self) -> list[str]:
        return sorted(self._marked) or [self.selected]

    def action_edit(self) -> None:
        if lesson := self.live.workbench.saved.library.lessons.get(self.selected):
            self.detail.display = False
            self.editor.open(lesson)
            self.rows.can_focus = False
            self._show_table()
            self.lab.show_keys()

    def action_archive(self) -> None:
        lessons, names = self.live.workbench.saved.library.lessons, self._targets()
        active = [name for name in names if name in lessons and lessons[name].status == "active"]
        (self.lab.writing.archive if active else self.lab.writing.restore)(
            active or names, self._marked.clear
        )

    def action_promote(self) -> None:
        self.lab.writing.promote(self.selected)

    def action_create(self) -> None:
        self.lab.writing.create()

    def action_edit_by_hand(self) -> None:
        self.lab.writing.edit_by_hand(self.selected)

    def action_view(self) -> None:
        self.detail.open_in_full(self.selected)

    def action_sessions(self) -> None:
        self.lab.browsing.matches(self.selected)

    def action_injections(self) -> None:
        self.lab.browsing.injections(self.selected)

    def action_judge(self) -> None:
        self.lab.browsing.judge(self.selected)

    def action_tune(self) -> None:
        self.lab.browsing.tune(self._targets())

    def action_filter(self) -> None:
        self.filter.open()

    def action_sort(self) -> None:
        order = list(SORTS)
        self._sort, self._reversed = order[(order.index(self._sort) + 1) % len(order)], False
        self._show_table(from_top=True)

    def action_reverse(self) -> None:
        self._reversed = not self._reversed
        self._show_table(from_top=True)

    def action_mark(self) -> None:
        self._marked ^= {self.selected}
        self._show_table()
        self.rows.action_move(1)

    def action_mark_all(self) -> None:
        self._marked = set() if self._marked else {row.lesson for row in self.rows.items}
        self._show_table()

    def action_back(self) -> None:
        if self.filter.value:
            self.filter.action_leave(True)
        elif self._marked:
            self.action_mark_all()
        else:
            self.lab.action_interrupt()
