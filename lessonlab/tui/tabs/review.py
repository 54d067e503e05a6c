"""The Review tab: one queue of findings and suggestions, each with its evidence and its fix."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widget import Widget

from lessonlab.advice.check.finding import Finding
from lessonlab.advice.review import Item, finding_items, suggestion_item, worst_first
from lessonlab.advice.suggest.adviser import Adviser
from lessonlab.advice.suggest.suggestion import WHOLE_LIBRARY, Suggestion
from lessonlab.changes.draft import Draft, ListEdit
from lessonlab.errors import LabError
from lessonlab.study.study import Study
from lessonlab.text import count
from lessonlab.tui.dialogs.choose import ChooseKeywords
from lessonlab.tui.dialogs.hook import InstallHook
from lessonlab.tui.dialogs.judge import Judge
from lessonlab.tui.dialogs.lesson import Archive, Merge
from lessonlab.tui.dialogs.sessions import MatchingSessions
from lessonlab.tui.dialogs.tune import Tune
from lessonlab.tui.live import Live
from lessonlab.tui.messages import KeysChanged, ShowLesson
from lessonlab.tui.tabs.base import WORKING, Tab
from lessonlab.tui.widgets.basic import Pane, set_title
from lessonlab.tui.widgets.keys import described, hidden, offered
from lessonlab.tui.widgets.row_list import RowList
from lessonlab.views.elements import GOOD, QUIET, Cell, Column, line, short
from lessonlab.views.findings import finding_view, kind_label
from lessonlab.views.suggestions import WHOLE_LIBRARY_LABEL, gain_cell, suggestion_body

_WIDE_FROM = 120
_BATCH = 10
_HITS_SHOWN = 6
_RULE_CHARACTERS = 600
_NEXT_STEPS = {
    "archive": "f archives it",
    "merge": "f merges them",
    "judge": "f judges its hits",
    "hook": "f installs lessonlab's hook",
}
_ABOUT_A_LESSON = ("judge", "edit", "sessions")


class ReviewTab(Tab):
    """The queue is for the saved library, so that staging a fix does not reshuffle it."""

    TITLE = "Review"
    TERMS = {
        "•": "It has a fix that f stages.",
        "✓": "Its fix is in the draft.",
        "±": "The draft changes the same list, but not by all of this fix.",
        "x": "It was dismissed.",
        "Gain": "Tokens saved, or right hits won, in a replay of all past sessions.",
    }
    BINDINGS = [
        offered("f", "fix", "Fix", "Stage the fix as a draft, or start the step that it needs"),
        offered("space", "choose", "Choose", "Take or leave each keyword of the fix"),
        offered("T", "app.tidy", "Tidy all", "Draft all the safe fixes as one change"),
        offered("x", "dismiss_item", "Dismiss", "Do not show this again, or bring it back"),
        offered("J", "judge", "Judge", "Label this lesson's hits; fixes then keep the right ones"),
        offered("e", "edit", "Edit", "Edit this lesson's keywords yourself"),
        offered("enter", "sessions", "Sessions", "List the sessions that this lesson matches"),
        offered("m", "more", "More", "Also show notes, dormant lessons and what was dismissed"),
        hidden("F", "fix_kind", "Fix this kind", "Stage every fix of this kind"),
        hidden("t", "tune", "Tune", "Search for better keywords for the whole library"),
        Binding("escape", "app.interrupt", show=False),
    ]

    def __init__(self, live: Live) -> None:
        super().__init__(live)
        self.rows: RowList[Item] = RowList(lambda item: item.key)
        self._detail = Pane("Evidence", id="evidence")
        self._findings: list[Item] = []
        self._suggestions: list[Item] = []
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

    def keys(self) -> Iterable[BindingType]:
        """The footer offers only those that apply to the item in view."""
        for binding in described(self.BINDINGS):
            yield binding if self.check_action(binding.action, ()) else replace(binding, show=False)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        item = self.rows.current
        if item is None:
            return action in ("more", "tune", "app.tidy")
        if action == "choose":
            return isinstance(item.source, Suggestion) and bool(item.edits)
        return item.lesson != WHOLE_LIBRARY or action not in _ABOUT_A_LESSON

    def on_resize(self) -> None:
        self._show()

    def update(self) -> None:
        saved = self.live.saved
        was_cut_short = self._is_working and not self.live.jobs.busy("long")
        if saved and (saved.study is not self._study or was_cut_short):
            self._survey(saved.study)
        self._show()

    def _survey(self, study: Study) -> None:
        """Findings are quick, so they are shown without waiting for the suggestions."""
        self._study = study
        self._is_working = True
        self._problem = None
        check = partial(finding_items, study)
        self.live.jobs.start("findings", "long", check, self._got_findings, self._fail)
        adviser = Adviser(study, lambda: self.live.workbench.hook_forecast().study)
        self._fetch(map(suggestion_item, adviser.rank()), [])

    def _fetch(self, ranked: Iterator[Item], known: list[Item]) -> None:
        """Ask for the next few suggestions. Each takes a replay, and they come in their order."""
        got = partial(self._got_suggestions, ranked, known)
        self.live.jobs.start(
            "review", "long", lambda: list(islice(ranked, _BATCH)), got, self._fail
        )

    def _got_findings(self, items: list[Item]) -> None:
        self._findings = items
        self._show()

    def _got_suggestions(self, ranked: Iterator[Item], known: list[Item], new: list[Item]) -> None:
        """List them. A cursor that is at the top stays there, on whatever is now worst."""
        self._suggestions = known + new
        self._is_working = len(new) == _BATCH
        if self._is_working:
            self._fetch(ranked, self._suggestions)
        self._show(keep_cursor=self.rows.cursor > 0)

    def _fail(self, problem: str) -> None:
        self._is_working = False
        self._problem = problem
        self._show()

    def _show(self, *, keep_cursor: bool = True) -> None:
        try:
            self._dismissed = self.live.workbench.dismissed()
        except LabError as error:
            self._problem = str(error)
        queue = worst_first(self._findings, self._suggestions)
        listed = list(filter(self._is_listed, queue))
        columns = [
            Column(width=1),
            Column("Gain", align="right", width=11),
            Column("Kind", width=10),
            Column("Lesson", width=36 if self.screen.size.width >= _WIDE_FROM else 26),
            Column("Finding", flexible=True, width=30),
        ]
        empty = self._why_empty()
        self.rows.show(columns, listed, self._cells, empty=empty, keep_cursor=keep_cursor)
        set_title(self.rows, "Review", self._subtitle(unlisted=len(queue) - len(listed)))
        self._share_height()

    def _share_height(self) -> None:
        """The list takes no more room than its rows need, and leaves most to the evidence."""
        has_items = bool(self.rows.items)
        self._detail.display = has_items
        self.rows.styles.height = "auto" if has_items else "1fr"
        self.rows.styles.max_height = "40%" if has_items else "100%"

    def _is_listed(self, item: Item) -> bool:
        return self._shows_everything or not (item.is_minor or item.key in self._dismissed)

    def _why_empty(self) -> str:
        if problem := self.live.problem or self._problem:
            return problem
        if self._is_working:
            return WORKING
        return "Nothing needs attention. Press m for minor notes."

    def _subtitle(self, unlisted: int) -> str:
        if self._problem:
            return self._problem
        if self._is_working:
            return "working…"
        listed = count(len(self.rows.items), "item")
        return f"{listed} · {unlisted:,} more (m)" if unlisted else listed

    def _mark(self, item: Item) -> Text:
        if _is_staged(item, self.live.draft):
            return Text("✓", GOOD)
        if _is_drafted(item, self.live.draft):
            return Text("±", GOOD)
        if item.key in self._dismissed:
            return Text("x")
        return Text("•" if item.edits else "")

    def _cells(self, item: Item) -> list[Cell]:
        source = item.source
        return [
            self._mark(item),
            gain_cell(source.effect) if isinstance(source, Suggestion) else "",
            kind_label(item.kind),
            short(item.lesson) if item.lesson else WHOLE_LIBRARY_LABEL,
            line(item.message, QUIET),
        ]

    def _next_step(self, item: Item) -> str:
        if _is_staged(item, self.live.draft):
            return "staged · ^s saves"
        if _is_drafted(item, self.live.draft):
            return "^s saves the draft · f stages all of this fix"
        if item.edits and isinstance(item.source, Suggestion):
            return "f stages this fix · space chooses keywords"
        if item.edits:
            return "f stages this fix"
        if item.action:
            return _NEXT_STEPS[item.action]
        return "" if item.is_minor else "e edits it · x dismisses this"

    def on_row_list_moved(self) -> None:
        self.post_message(KeysChanged())
        item = self.rows.current
        if item is None:
            return
        set_title(self._detail, item.lesson or WHOLE_LIBRARY_LABEL, self._next_step(item))
        if isinstance(item.source, Finding):
            self._detail.show(finding_view(item.source))
        else:
            lesson = self.live.lesson(item.lesson)
            rule = lesson.summary[:_RULE_CHARACTERS] if lesson else ""
            self._detail.show(suggestion_body(item.source, _HITS_SHOWN, rule))
        self._detail.scroll_home(animate=False)

    def on_row_list_chosen(self) -> None:
        if self._item.lesson != WHOLE_LIBRARY:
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
        elif item.action == "archive":
            self.open_dialog(partial(Archive, self.live, [item.lesson]))
        elif item.action == "merge" and isinstance(item.source, Suggestion):
            self.open_dialog(partial(Merge, self.live, item.source))
        elif item.action == "judge":
            self.action_judge()
        elif item.action == "hook":
            self.open_dialog(partial(InstallHook, self.live))
        else:
            self.tell("This has no single right fix. Press e to edit the lesson.")

    def action_choose(self) -> None:
        source = self._item.source
        assert isinstance(source, Suggestion)
        self.open_dialog(partial(ChooseKeywords, self.live, source))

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
        self.open_dialog(partial(MatchingSessions, self.live, self._item.lesson))

    def action_edit(self) -> None:
        self.post_message(ShowLesson(self._item.lesson, edit=True))

    def action_more(self) -> None:
        self._shows_everything = not self._shows_everything
        self._show()

    def action_tune(self) -> None:
        self.open_dialog(partial(Tune, self.live))


def _is_drafted(item: Item, draft: Draft) -> bool:
    """Whether the draft changes a list that the item's fix changes."""
    lists = (edit for edit in item.edits if isinstance(edit, ListEdit))
    return any(draft.list_edit(edit.lesson, edit.field) for edit in lists)


def _is_staged(item: Item, draft: Draft) -> bool:
    """Whether the item has a fix, all of which the draft already holds."""

    def is_held(edit: object) -> bool:
        if not isinstance(edit, ListEdit):
            return edit in draft.edits
        staged = draft.list_edit(edit.lesson, edit.field)
        return staged is not None and set(edit.applied_to(staged.after)) == set(staged.after)

    return bool(item.edits) and all(map(is_held, item.edits))
