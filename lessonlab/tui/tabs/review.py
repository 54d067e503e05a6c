"""The Review tab: one queue of findings and suggestions, each with its evidence and its fix."""

from functools import partial

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.widget import Widget

from lessonlab.advice.check.finding import Finding
from lessonlab.advice.review import Item, finding_items, review_queue
from lessonlab.advice.suggest.suggestion import Dismissals
from lessonlab.changes.draft import ListEdit
from lessonlab.errors import LabError
from lessonlab.evidence.study import Study
from lessonlab.text import count
from lessonlab.tui.base import Tab
from lessonlab.tui.widgets.basic import Pane, set_title
from lessonlab.tui.widgets.row_list import RowList
from lessonlab.views.advice import finding_view, kind_label, suggestion_body
from lessonlab.views.elements import GOOD, QUIET, Cell, line, short

_ACTIONS = {
    "promote": "f moves its rule to SOUL.md",
    "archive": "f archives it",
    "judge": "f judges its hits",
}


class ReviewTab(Tab):
    BINDINGS = [
        Binding(
            "f", "fix", "Fix", tooltip="Stage the fix as a draft, or start the step that it needs"
        ),
        Binding("F", "fix_kind", "Fix all", tooltip="Stage every fix of this kind"),
        Binding("x", "dismiss_item", "Dismiss", tooltip="Do not show this again, or bring it back"),
        Binding(
            "J",
            "judge",
            "Judge",
            tooltip="Label this lesson's hits; fixes then keep the right ones",
        ),
        Binding("e", "edit", "Edit", tooltip="Edit this lesson's keywords yourself"),
        Binding(
            "enter", "sessions", "Sessions", tooltip="List the sessions that this lesson matches"
        ),
        Binding(
            "m", "more", "More", tooltip="Also show notes, dormant lessons and what was dismissed"
        ),
        Binding("t", "tune", "Tune", tooltip="Search for better keywords for the whole library"),
        Binding("escape", "app.interrupt", show=False),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.rows: RowList[Item] = RowList(lambda item: item.key)
        self._detail = Pane("Evidence", id="evidence")
        self._items: list[Item] = []
        self._dismissed: set[str] = set()
        self._study: Study | None = None
        self._state, self._everything = "working", False

    def compose(self) -> ComposeResult:
        yield from (self.rows, self._detail)

    def main_widget(self) -> Widget:
        return self.rows

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return bool(self.rows.current) or action in ("more", "tune")

    def update(self) -> None:
        """The queue is for the saved library, so that staging a fix does not reshuffle it."""
        study = self.live.saved.study if self.live.saved else None
        if study and (
            study is not self._study
            or (self._state == "working" and not self.live.jobs.busy("long"))
        ):
            self._study, self._state = study, "working"
            if not self._items:
                self.live.jobs.start(
                    "findings", "long", partial(finding_items, study), self._got_findings
                )
            self.live.jobs.start(
                "review", "long", partial(review_queue, study), self._got_queue, self._fail
            )
        self._show()

    def _got_findings(self, items: list[Item]) -> None:
        self._items = items
        self._show()

    def _got_queue(self, items: list[Item]) -> None:
        self._state = ""
        self._got_findings(items)

    def _fail(self, problem: str) -> None:
        self._state = problem
        self._show()

    def _show(self) -> None:
        try:
            self._dismissed = Dismissals(self.live.workbench.workspace).keys()
        except LabError as error:
            self._state = str(error)
        listed = [
            i
            for i in self._items
            if self._everything or not (i.is_minor or i.key in self._dismissed)
        ]
        empty = self.live.problem or (
            "Working… Esc cancels."
            if self._state == "working"
            else self._state or "Nothing needs attention. Press m for minor notes."
        )
        self.rows.show(
            ["", "Kind", "Lesson", "Finding*"],
            listed,
            self._cells,
            widths=[1, 10, 20 if self.app.size.width < 120 else 36, 30],
            empty=empty,
        )
        hidden = (
            f" · {len(self._items) - len(listed):,} more (m)"
            if len(self._items) > len(listed)
            else ""
        )
        set_title(
            self.rows,
            "Review",
            "working…"
            if self._state == "working"
            else self._state or count(len(listed), "item") + hidden,
        )

    def _is_staged(self, item: Item) -> bool:
        draft = self.live.workbench.draft

        def holds(edit: ListEdit) -> bool:
            own = draft.list_edit(edit.lesson, edit.field)
            return own is not None and set(edit.applied_to(own.after)) == set(own.after)

        return bool(item.edits) and all(
            holds(e) if isinstance(e, ListEdit) else e in draft.edits for e in item.edits
        )

    def _cells(self, item: Item) -> list[Cell]:
        mark = (
            Text("✓", GOOD)
            if self._is_staged(item)
            else Text("x" if item.key in self._dismissed else "•" if item.edits else "")
        )
        return [mark, kind_label(item.kind), short(item.lesson), line(item.message, QUIET)]

    def on_row_list_moved(self) -> None:
        if (item := self.rows.current) is None:
            set_title(self._detail, "Evidence")
            self._detail.show(None)
            return
        hint = (
            "staged; ^s saves"
            if self._is_staged(item)
            else "f stages this fix"
            if item.edits
            else _ACTIONS.get(item.action or "", "")
        )
        set_title(self._detail, item.lesson, hint)
        self._detail.show(
            finding_view(item.source)
            if isinstance(item.source, Finding)
            else suggestion_body(item.source)
        )

    def on_row_list_chosen(self) -> None:
        self.action_sessions()

    @property
    def _item(self) -> Item:
        assert self.rows.current
        return self.rows.current

    def action_fix(self) -> None:
        item = self._item
        if item.edits:
            self.live.set_draft(self.live.workbench.draft.plus(item.edits))
            self.rows.action_move(1)
        elif item.action == "promote":
            self.lab.writing.promote(item.lesson)
        elif item.action == "archive":
            self.lab.writing.archive([item.lesson])
        elif item.action == "judge":
            self.action_judge()
        else:
            self.lab.tell("This has no single right fix. Press e to edit the lesson.")

    def action_fix_kind(self) -> None:
        alike = [item for item in self.rows.items if item.kind == self._item.kind and item.edits]
        self.live.set_draft(
            self.live.workbench.draft.plus(edit for item in alike for edit in item.edits)
        )
        self.lab.tell(f"Staged {count(len(alike), 'fix', 'fixes')}. Ctrl+S shows the diff.")

    def action_dismiss_item(self) -> None:
        try:
            Dismissals(self.live.workbench.workspace).set(
                self._item.key, dismissed=self._item.key not in self._dismissed
            )
        except (LabError, OSError) as error:
            self.lab.tell(str(error))
        self._show()

    def action_judge(self) -> None:
        self.lab.browsing.judge(self._item.lesson)

    def action_sessions(self) -> None:
        self.lab.browsing.matches(self._item.lesson)

    def action_edit(self) -> None:
        self.lab.show_lesson(self._item.lesson, edit=True)

    def action_more(self) -> None:
        self._everything = not self._everything
        self._show()

    def action_tune(self) -> None:
        self.lab.browsing.tune(None)
