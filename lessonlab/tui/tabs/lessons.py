"""The Lessons tab: the table, the selected lesson's detail, and the editor."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.message import Message
from textual.widget import Widget

from lessonlab.study.problems import CureRoute, problem_of
from lessonlab.tui.dialogs.context_cost import ContextCostDialog
from lessonlab.tui.dialogs.judge import Judge
from lessonlab.tui.dialogs.lesson import Archive, CreateLesson, Promote, Restore
from lessonlab.tui.dialogs.reports import LessonReport
from lessonlab.tui.dialogs.sessions import Breaches, InjectedSessions, MatchingSessions
from lessonlab.tui.dialogs.table import pick_column, pick_sort
from lessonlab.tui.headline import Headline
from lessonlab.tui.live import Live
from lessonlab.tui.messages import KeysChanged, ShowLesson
from lessonlab.tui.tabs.base import Tab
from lessonlab.tui.tabs.editor import Editor
from lessonlab.tui.tabs.lesson_detail import LessonDetail
from lessonlab.tui.tabs.lesson_table import LessonTable
from lessonlab.tui.widgets.basic import Filter
from lessonlab.tui.widgets.keys import described, hidden, offered
from lessonlab.views.lesson_columns import COLUMNS

_NEED_NO_LESSON = ("filter", "create", "context_cost", "judge_library", "back")
_FOR_A_SECTION = ("cure", "edit", "context_cost", "filter")
_FOR_AN_EMPTY_TABLE = ("create", "context_cost")


class LessonsTab(Tab):
    TITLE = "Lessons"
    TERMS = {
        **{column.title: column.help for column in COLUMNS},
        "~": "An estimate. The range after one is its 95% interval.",
        "* ● …": "Has a draft; is marked; is being replayed.",
    }
    BINDINGS = [
        offered("enter", "cure", "Open", "Go to the cure of its problem, or else to its evidence"),
        offered("e", "edit", "Edit", "Edit its keywords or check, and watch the effect"),
        offered("a", "archive", "Archive", "Archive it, or the marked ones; restore if archived"),
        offered("s", "promote", "To SOUL", "Move its rule to SOUL.md, and archive it"),
        offered("slash", "filter", "Filter", "Filter by words, status: or category:; ! negates"),
        hidden("J", "judge", "Judge", "Label its real hits right or wrong"),
        hidden("L", "judge_library", "Judge all", "Settle each lesson, costliest first"),
        hidden("b", "context_cost", "Cost", "See what every session pays, and demote a section"),
        hidden("v", "view", "View", "Read the lesson and all its evidence"),
        hidden("o", "sort", "Sort", "Choose the order (or click a heading)"),
        hidden("O", "reverse", "Reverse", "Reverse the order"),
        hidden("C", "columns", "Columns", "Show or hide another column"),
        hidden("space", "mark", "Mark", "Mark it, to archive or restore several at once"),
        hidden("A", "mark_all", "Mark all", "Mark all that are listed, or unmark them"),
        hidden("M", "sessions", "Matches", "List the sessions that it matches"),
        hidden("I", "injections", "Injections", "List the sessions in which the replay injects it"),
        hidden("B", "breaches", "Breaches", "List the breaches of its check"),
        hidden("n", "create", "New", "Create a lesson from the template"),
        hidden("E", "edit_by_hand", "Editor", "Open its file in $EDITOR"),
        Binding("escape", "back", show=False),
    ]

    @dataclass
    class EditByHand(Message):
        """Hand the terminal over to the user's editor."""

        name: str

    def __init__(self, live: Live) -> None:
        super().__init__(live)
        self.rows = LessonTable(live)
        self.filter = Filter("words, status:archived, category:git, !not", self.rows)
        self.editor = Editor(live)
        self.detail = LessonDetail(live)
        self._headline = Headline(live)
        self._awaited: str | None = None
        """A new lesson, which takes the cursor as soon as the table has it."""

    def compose(self) -> ComposeResult:
        yield self._headline
        yield Vertical(self.rows, self.filter, id="upper")
        yield self.detail
        yield self.editor

    def main_widget(self) -> Widget:
        return self.editor.input if self.editor.display else self.rows

    def keys(self) -> Iterable[BindingType]:
        """Offer the keys that suit the selected row, and name the cure that Enter leads to."""
        if self.editor.display:
            return self.editor.keys()
        enter, *others = described(self.BINDINGS)
        if cure := self._cure():
            enter = replace(enter, description=cure.value)
        row = self.rows.current
        if row and not row.is_section:
            return [enter, *others]
        suited = _FOR_A_SECTION if row else _FOR_AN_EMPTY_TABLE
        return [replace(key, show=key.action in suited) for key in (enter, *others)]

    def _cure(self) -> CureRoute | None:
        problem = problem_of(self.rows.current) if self.rows.current else None
        return problem.cure if problem else None

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return bool(self.rows.current) or action in _NEED_NO_LESSON

    def on_resize(self) -> None:
        self.call_after_refresh(self.rows.update)
        self._headline.show_state()

    def update(self) -> None:
        self._headline.show_state()
        self.rows.update()
        if self.editor.display:
            self.editor.update()
        elif self._awaited and self._awaited in self.rows.names:
            self.select(self._awaited)

    def show_lesson(self, request: ShowLesson) -> None:
        if not self.select(request.name):
            self._awaited = request.name
        elif request.edit:
            self.editor.lead_with(request.case)
            self.action_edit()

    def select(self, name: str) -> bool:
        """Put the cursor on a lesson, clearing the filter if that hides it."""
        self._awaited = None
        if self.rows.place_cursor(name):
            return True
        self.filter.action_leave(clear=True)
        self.rows.narrow("")
        return self.rows.place_cursor(name)

    def close_editor(self) -> None:
        if self.editor.display:
            self.editor.action_close()

    @property
    def selected(self) -> str:
        assert self.rows.current
        return self.rows.current.lesson

    def on_row_list_moved(self) -> None:
        self.rows.show_titles()
        self.post_message(KeysChanged())
        if not self.editor.display:
            self.detail.show(self.selected if self.rows.current else None)

    def on_row_list_chosen(self) -> None:
        self.action_cure()

    def on_input_changed(self) -> None:
        self.rows.narrow(self.filter.value)

    def on_editor_closed(self) -> None:
        self._make_room_for_editor()
        if self.display:
            self.screen.set_focus(self.main_widget())

    def _make_room_for_editor(self) -> None:
        self.set_class(self.editor.display, "editing")
        self.rows.can_focus = not self.editor.display
        self._headline.show_state()
        self.rows.update()
        self.post_message(KeysChanged())

    def action_cure(self) -> None:
        actions: dict[CureRoute | None, Callable[[], None]] = {
            CureRoute.EDIT: self.action_edit,
            CureRoute.BREACHES: self.action_breaches,
            CureRoute.JUDGE: self.action_judge,
            CureRoute.ARCHIVE: self.action_archive,
        }
        actions.get(self._cure(), self.action_view)()

    def action_edit(self) -> None:
        if lesson := self.live.lesson(self.selected):
            self._awaited = None
            self.editor.open(lesson)
            self._make_room_for_editor()

    def action_archive(self) -> None:
        def unmark(_: object) -> None:
            self.rows.marked.clear()

        names = sorted(self.rows.marked) or [self.selected]
        lessons = filter(None, map(self.live.lesson, names))
        if active := [lesson.name for lesson in lessons if lesson.status == "active"]:
            self.open_dialog(lambda: Archive(self.live, active), unmark)
        else:
            self.open_dialog(lambda: Restore(self.live, names), unmark)

    def action_promote(self) -> None:
        self.open_dialog(partial(Promote, self.live, self.selected))

    def action_create(self) -> None:
        self.open_dialog(partial(CreateLesson, self.live))

    def action_edit_by_hand(self) -> None:
        self.post_message(self.EditByHand(self.selected))

    def action_view(self) -> None:
        self.open_dialog(partial(LessonReport, self.live, self.selected))

    def action_sessions(self) -> None:
        """List its matches, or its injections if only shared words bring it."""
        row = self.rows.current
        if row and row.injected_sessions and not row.matched_sessions:
            self.action_injections()
        else:
            self.open_dialog(partial(MatchingSessions, self.live, self.selected))

    def action_injections(self) -> None:
        self.open_dialog(partial(InjectedSessions, self.live, self.selected))

    def action_breaches(self) -> None:
        self.open_dialog(partial(Breaches, self.live, self.selected))

    def action_context_cost(self) -> None:
        self.open_dialog(partial(ContextCostDialog, self.live))

    def action_judge(self) -> None:
        self.open_dialog(partial(Judge, self.live, self.selected))

    def action_judge_library(self) -> None:
        self.open_dialog(partial(Judge, self.live))

    def action_filter(self) -> None:
        self.filter.open()

    def action_sort(self) -> None:
        self.open_dialog(pick_sort, self.rows.sort_by)

    def action_columns(self) -> None:
        self.open_dialog(partial(pick_column, self.rows.asked), self.rows.switch_column)

    def action_reverse(self) -> None:
        self.rows.reverse()

    def action_mark(self) -> None:
        self.rows.marked ^= {self.selected}
        self.rows.update()
        self.rows.action_move(1)

    def action_mark_all(self) -> None:
        if self.rows.marked:
            self.rows.marked.clear()
        else:
            self.rows.marked.update(row.lesson for row in self.rows.items)
        self.rows.update()

    def action_back(self) -> None:
        if self.filter.value:
            self.filter.action_leave(clear=True)
        elif self.rows.marked:
            self.action_mark_all()
        else:
            self.live.jobs.interrupt()
