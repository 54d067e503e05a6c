"""The Review tab: one queue of findings and suggestions, each with its evidence and its fix."""

from functools import partial

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.widget import Widget

from lessonlab.advice.check.finding import Finding
from lessonlab.advice.review import Item, finding_items, review_queue
from lessonlab.changes.draft import Draft, ListEdit
from lessonlab.errors import LabError
from lessonlab.evidence.study import Study
from lessonlab.text import count
from lessonlab.tui.dialogs.judge import Judge
from lessonlab.tui.dialogs.lesson import Archive, Promote
from lessonlab.tui.dialogs.sessions import Matches
from lessonlab.tui.dialogs.tune import Tune
from lessonlab.tui.live import Live
from lessonlab.tui.messages import ShowLesson
from lessonlab.tui.tabs.base import WORKING, Tab
from lessonlab.tui.widgets.basic import Pane, set_title
from lessonlab.tui.widgets.keys import offered
from lessonlab.tui.widgets.row_list import RowList
from lessonlab.views.advice import finding_view, kind_label, suggestion_body
from lessonlab.views.elements import GOOD, QUIET, Cell, Column, line, short

_LONG_NAMES_FROM = 120
_HINTS = {
    "promote": "f moves its rule to SOUL.md",
    "archive": "f archives it",
    "judge": "f judges its hits",
}


class ReviewTab(Tab):
    TITLE = "Review"
    TERMS = {
        "•": "It has a fix that was replayed.",
        "✓": "Its fix is in the draft.",
        "x": "It was dismissed.",
    }
    BINDINGS = [
        offered("f", "fix", "Fix", "Stage the fix as a draft, or start the step that it needs"),
        offered("F", "fix_kind", "Fix all", "Stage every fix of this kind"),
        offered("x", "dismiss_item", "Dismiss", "Do not show this again, or bring it back"),
        offered("J", "judge", "Judge", "Label this lesson's hits; fixes then keep the right ones"),
        offered("e", "edit", "Edit", "Edit this lesson's keywords yourself"),
        offered("enter", "sessions", "Sessions", "List the sessions that this lesson matches"),
        offered("m", "more", "More", "Also show notes, dormant lessons and what was dismissed"),
        offered("t", "tune", "Tune", "Search for better keywords for the whole library"),
        Binding("escape", "app.interrupt", show=False),
    ]

    def __init__(self, live: Live) -> None:
        super().__init__(live)
        self.rows: RowList[Item] = RowList(lambda item: item.key)
        self._detail = Pane("Evidence", id="evidence")
        self._items: list[Item] = []
        self._dismissed: set[str] = set()
        self._study: Study | None = None
        self._is_working = True
        self._problem: str | None = None
        self._shows_everything = False

    def compose(self) -> ComposeResult:
        yield self.rows
        yield self._detail

    def main_widget(self) -> Widget:
        return self.rows

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return bool(self.rows.current) or action in ("more", "tune")

    def update(self) -> None:
        """The queue is for the saved library, so that staging a fix does not reshuffle it."""
        saved = self.live.saved
        was_cut_short = self._is_working and not self.live.jobs.busy("long")
        if saved and (saved.study is not self._study or was_cut_short):
            self._survey(saved.study)
        self._show()

    def _survey(self, study: Study) -> None:
        """Findings are quick, so an empty list shows them first."""
        self._study = study
        self._is_working = True
        self._problem = None
        jobs = self.live.jobs
        if not self._items:
            jobs.start("findings", "long", partial(finding_items, study), self._got_items)
        jobs.start("review", "long", partial(review_queue, study), self._got_queue, self._fail)

    def _got_items(self, items: list[Item]) -> None:
        self._items = items
        self._show()

    def _got_queue(self, items: list[Item]) -> None:
        self._is_working = False
        self._got_items(items)

    def _fail(self, problem: str) -> None:
        self._is_working = False
        self._problem = problem
        self._show()

    def _show(self) -> None:
        try:
            self._dismissed = self.live.workbench.dismissed()
        except LabError as error:
            self._problem = str(error)
        listed = [item for item in self._items if self._is_listed(item)]
        columns = [
            Column(width=1),
            Column("Kind", width=10),
            Column("Lesson", width=20 if self.screen.size.width < _LONG_NAMES_FROM else 36),
            Column("Finding", flexible=True, width=30),
        ]
        self.rows.show(columns, listed, self._cells, empty=self._why_empty())
        set_title(self.rows, "Review", self._subtitle())

    def _is_listed(self, item: Item) -> bool:
        return self._shows_everything or not (item.is_minor or item.key in self._dismissed)

    def _why_empty(self) -> str:
        if problem := self.live.problem or self._problem:
            return problem
        if self._is_working:
            return WORKING
        return "Nothing needs attention. Press m for minor notes."

    def _subtitle(self) -> str:
        if self._problem:
            return self._problem
        if self._is_working:
            return "working…"
        listed = count(len(self.rows.items), "item")
        unlisted = len(self._items) - len(self.rows.items)
        return f"{listed} · {unlisted:,} more (m)" if unlisted else listed

    def _mark(self, item: Item) -> Text:
        if _is_staged(item, self.live.draft):
            return Text("✓", GOOD)
        if item.key in self._dismissed:
            return Text("x")
        return Text("•" if item.edits else "")

    def _cells(self, item: Item) -> list[Cell]:
        return [
            self._mark(item),
            kind_label(item.kind),
            short(item.lesson),
            line(item.message, QUIET),
        ]

    def _hint(self, item: Item) -> str:
        if _is_staged(item, self.live.draft):
            return "staged; ^s saves"
        if item.edits:
            return "f stages this fix"
        return _HINTS.get(item.action or "", "")

    def on_row_list_moved(self) -> None:
        item = self.rows.current
        if item is None:
            set_title(self._detail, "Evidence")
            self._detail.show(None)
            return
        set_title(self._detail, item.lesson, self._hint(item))
        if isinstance(item.source, Finding):
            self._detail.show(finding_view(item.source))
        else:
            self._detail.show(suggestion_body(item.source))

    def on_row_list_chosen(self) -> None:
        self.action_sessions()

    @property
    def _item(self) -> Item:
        assert self.rows.current
        return self.rows.current

    def action_fix(self) -> None:
        item = self._item
        if item.edits:
            self.live.set_draft(self.live.draft.plus(item.edits))
            self.rows.action_move(1)
        elif item.action == "promote":
            self.open_dialog(partial(Promote, self.live, item.lesson))
        elif item.action == "archive":
            self.open_dialog(partial(Archive, self.live, [item.lesson]))
        elif item.action == "judge":
            self.action_judge()
        else:
            self.tell("This has no single right fix. Press e to edit the lesson.")

    def action_fix_kind(self) -> None:
        alike = [item for item in self.rows.items if item.kind == self._item.kind and item.edits]
        self.live.set_draft(self.live.draft.plus(edit for item in alike for edit in item.edits))
        self.tell(f"Staged {count(len(alike), 'fix', 'fixes')}. Ctrl+S shows the diff.")

    def action_dismiss_item(self) -> None:
        key = self._item.key
        try:
            self.live.workbench.dismiss(key, dismissed=key not in self._dismissed)
        except (LabError, OSError) as error:
            self.tell(str(error))
        self._show()

    def action_judge(self) -> None:
        self.open_dialog(partial(Judge, self.live, self._item.lesson))

    def action_sessions(self) -> None:
        self.open_dialog(partial(Matches, self.live, self._item.lesson))

    def action_edit(self) -> None:
        self.post_message(ShowLesson(self._item.lesson, edit=True))

    def action_more(self) -> None:
        self._shows_everything = not self._shows_everything
        self._show()

    def action_tune(self) -> None:
        self.open_dialog(partial(Tune, self.live))


def _is_staged(item: Item, draft: Draft) -> bool:
    """Whether the item has a fix, all of which the draft already holds."""

    def is_held(edit: object) -> bool:
        if not isinstance(edit, ListEdit):
            return edit in draft.edits
        staged = draft.list_edit(edit.lesson, edit.field)
        return staged is not None and set(edit.applied_to(staged.after)) == set(staged.after)

    return bool(item.edits) and all(map(is_held, item.edits))
