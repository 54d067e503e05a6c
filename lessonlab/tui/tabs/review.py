"""The Review tab: a checklist of fixes, among all else that is worth doing."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container
from textual.widget import Widget

from lessonlab.advice.failures.coverage import FailureRow
from lessonlab.advice.failures.drafting import draft_from_failure
from lessonlab.advice.review import (
    Item,
    Topic,
    find_items,
    find_rule_in,
    fixes_of,
    worst_first,
)
from lessonlab.advice.suggest.adviser import Adviser
from lessonlab.advice.suggest.suggestion import Suggestion
from lessonlab.advice.suggest.tidy import measure_suggestions
from lessonlab.changes.change import Change
from lessonlab.errors import LabError
from lessonlab.study.study import Study
from lessonlab.study.table import fits_words
from lessonlab.tui.dialogs.hook import InstallHook
from lessonlab.tui.dialogs.judge import Judge
from lessonlab.tui.dialogs.lesson import Archive, Promote, TakeFixes
from lessonlab.tui.dialogs.sessions import Breaches, FailingSessions
from lessonlab.tui.live import Live
from lessonlab.tui.messages import DraftLesson, KeysChanged, ShowLesson
from lessonlab.tui.tabs.base import WORKING, Tab
from lessonlab.tui.tabs.lessons import LessonsTab
from lessonlab.tui.widgets.basic import Choices, Filter, Pane, Shown, set_title
from lessonlab.tui.widgets.keys import described, hidden, offered
from lessonlab.tui.widgets.row_list import RowList
from lessonlab.views.elements import BAD, GOOD, QUIET, Cell, Column, heading, plain
from lessonlab.views.review import (
    describe_basis,
    item_cells,
    item_view,
    net_effect_words,
    topic_label,
)
from lessonlab.views.suggestions import WHOLE_LIBRARY_LABEL

_Batches = Iterator[tuple[int, list[Item]]]
_WIDE_FROM = 130
_BORDER_LINES = 2
_COLUMNS = (Column(width=3), Column(width=24), Column(flexible=True, width=30))
_STEP_NAMES = {
    "take": "Save only this",
    "archive": "Archive",
    "judge": "Judge its hits",
    "hook": "Try our hook",
    "edit": "Edit the lesson",
    "open": "Open in $EDITOR",
    "breaches": "List the breaches",
    "draft": "Make it a lesson",
    "sessions": "List its sessions",
}


def _word_net_effect(study: Study, fixes: list[Suggestion]) -> str:
    return net_effect_words(measure_suggestions(study, fixes))


class ReviewTab(Tab):
    """Lists the saved library's items. Ticks are kept here, and are no part of the draft."""

    DEFAULT_CSS = """
    ReviewTab Pane { padding: 0 1; }
    ReviewTab.wide Container { layout: horizontal; }
    ReviewTab.wide RowList { width: 6fr; }
    ReviewTab.wide Pane { width: 5fr; }
    """
    TITLE = "Review"
    TERMS = {
        "[x]": "A fix that Ctrl+S saves. Those that are safe start ticked.",
        "− +": "It removes this keyword, or adds it.",
        "Likely right": "The lesson is estimated to belong there. Judging settles it.",
    }
    BINDINGS = [
        offered("space", "tick", "Tick", "Tick this fix, or untick it"),
        offered("ctrl+s", "write", "Save", "Show the diff of the ticked fixes, then write it"),
        offered("enter", "cure", "Open", "Take the step that this item needs"),
        offered("e", "edit", "Edit", "Edit its lesson yourself"),
        offered("x", "dismiss_item", "Dismiss", "Do not show this again, or bring it back"),
        hidden("A", "tick_all", "Tick all", "Tick every fix that is listed, or untick them"),
        hidden("right", "topic(1)", "Next topic", "Go to the next part of the list"),
        hidden("left", "topic(-1)", "Previous topic", "Go to the previous part of the list"),
        hidden("slash", "filter", "Filter", "Filter by words; ! negates"),
        hidden("m", "more", "More", "Also show notes, and what was dismissed"),
        hidden("a", "archive", "Archive", "Archive its lesson"),
        hidden("s", "promote", "To SOUL", "Move its lesson's rule to SOUL.md"),
        hidden("J", "judge", "Judge", "Label its lesson's hits; fixes then keep the right ones"),
        Binding("escape", "app.interrupt", show=False),
    ]

    def __init__(self, live: Live) -> None:
        super().__init__(live)
        self.rows: RowList[Item] = RowList(lambda item: item.key, header=False)
        self._topic_bar = Choices([])
        self._topics: list[Topic] = []
        self._filter = Filter("lesson or words; ! negates", self.rows)
        self._detail = Pane()
        self._net_effect = Shown(classes="summary")
        self._asked: Study | None = None
        self._study: Study | None = None
        """The one that the latest batch is of."""
        self._batches: dict[int, list[Item]] = {}
        self._adviser: Adviser | None = None
        """None until the last batch has come."""
        self._items: list[Item] = []
        self._measured: dict[str, Item] = {}
        self._chosen: dict[str, bool] = {}
        """The ticks that the user has set or cleared, by key."""
        self._replayed_ticks: list[str] = []
        self._net_words = ""
        self._dismissed: set[str] = set()
        self._problem: str | None = None
        self._shows_everything = False

    def compose(self) -> ComposeResult:
        yield self._topic_bar
        yield Container(self.rows, self._detail)
        yield self._filter
        yield self._net_effect

    def main_widget(self) -> Widget:
        return self.rows

    def keys(self) -> Iterable[BindingType]:
        """Name the step of the item in view."""
        item = self.rows.current
        for binding in described(self.BINDINGS):
            if binding.action == "cure" and item and item.step:
                name = "Merge" if item.fix and item.fix.pair else _STEP_NAMES[item.step]
                yield replace(binding, description=name)
            else:
                yield binding

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        item = self.rows.current
        match action:
            case "write":  # Otherwise the key is the app's, and saves the draft.
                return not self.live.draft and any(each.fix for each in self._items)
            case "tick":
                return bool(item and item.fix)
            case "cure":
                return bool(item and item.step)
            case "edit":
                return bool(item and self.live.lesson(item.lesson))
            case "archive" | "promote" | "judge":
                return bool(item and self._study and item.lesson in self._study.library.lessons)
            case "dismiss_item":
                return item is not None
        return True

    # Finding

    def update(self) -> None:
        study = self.live.workbench.saved
        is_replayed = self.live.saved and self.live.saved.study is study
        was_cut_short = not (self._adviser or self._problem or self.live.jobs.busy("long"))
        if is_replayed and (study is not self._asked or was_cut_short):
            self._asked = study
            self._adviser = None
            self._problem = None
            self.live.jobs.cancel("item effect")
            self._search(study, enumerate(find_items(study, self.live.workbench.dismissed)))
        self._show()

    def _search(self, study: Study, batches: _Batches) -> None:
        then = partial(self._got_batch, study, batches)
        self.live.jobs.start("review", "long", lambda: next(batches, None), then, self._fail)

    def _got_batch(
        self, study: Study, batches: _Batches, batch: tuple[int, list[Item]] | None
    ) -> None:
        """List it in place of the last search's. A cursor at the top stays on what is worst."""
        if batch is None:
            self._got_slow()
            return
        number, items = batch
        self._study = study
        self._batches[number] = items
        self._show(keep_cursor=self.rows.cursor > 0)
        self._search(study, batches)

    def _got_slow(self) -> None:
        """Start measuring, now that the last and slowest batch has come."""
        self._adviser = Adviser(self._saved, self.live.workbench.study_with_hook)
        self._measured = {}
        self._replayed_ticks = []
        self._show()

    def _fail(self, problem: str) -> None:
        self._problem = problem
        self._show()

    @property
    def _saved(self) -> Study:
        assert self._study
        return self._study

    # Showing

    def on_resize(self) -> None:
        self.set_class(self.size.width >= _WIDE_FROM, "wide")
        self._show()

    def on_input_changed(self) -> None:
        self._show()

    def _show(self, *, keep_cursor: bool = True) -> None:
        try:
            self._dismissed = self.live.workbench.dismissed()
        except LabError as error:
            self._problem = str(error)
        self._items = worst_first(self._batches.values())
        listed = list(filter(self._is_listed, self._items))
        self.rows.show(
            _COLUMNS, listed, self._cells, empty=self._why_empty, keep_cursor=keep_cursor
        )
        unlisted = len(self._items) - len(listed)
        more = f"{unlisted:,} more (m)" if unlisted and not self._filter.value else ""
        set_title(
            self.rows,
            "← → topics · / filters" if listed else "Review",
            more if self._adviser or self._problem else "finding fixes…",
        )
        topics = Counter(item.topic for item in listed)
        self._topics = list(topics)
        self._topic_bar.relabel([topic_label(*each) for each in topics.items()])
        self._topic_bar.display = self._detail.display = bool(listed)
        is_stacked = listed and not self.has_class("wide")
        self.rows.styles.max_height = len(listed) + _BORDER_LINES if is_stacked else None
        self._measure_ticks()

    def _is_listed(self, item: Item) -> bool:
        if self._filter.value:
            words = " ".join([item.lesson, *map(str, item_cells(item))]).lower()
            if not fits_words(self._filter.value, lambda word: word in words):
                return False
        is_minor = item.topic is Topic.NOTE and not self._is_ticked(item)
        return self._shows_everything or not (is_minor or item.is_dismissed(self._dismissed))

    @property
    def _why_empty(self) -> str:
        if problem := self.live.problem or self._problem:
            return problem
        if self._adviser is None:
            return WORKING
        return "Nothing fits this filter." if self._filter.value else "Nothing to fix was found."

    def _cells(self, item: Item) -> list[Cell]:
        box = Text("[x]", GOOD) if self._is_ticked(item) else Text("[ ]" if item.fix else "")
        about, says = item_cells(item)
        if item.is_dismissed(self._dismissed):
            says = Text.assemble(("dismissed ", QUIET), says)
        return [box, about, says]

    def on_row_list_moved(self) -> None:
        self.post_message(KeysChanged())
        self.live.jobs.cancel("item effect")
        item = self.rows.current
        if item is None:
            return
        self._topic_bar.pick(self._topics.index(item.topic))
        title = item.lesson or WHOLE_LIBRARY_LABEL
        if isinstance(item.source, FailureRow):
            title = item.source.failure.title
        set_title(self._detail, title, "tab, then ↓ scrolls")
        self._detail.show(item_view(self._measured.get(item.key, item), self._saved))
        self._detail.scroll_home(animate=False)
        if self._adviser and isinstance(item.source, Suggestion) and item.key not in self._measured:
            work = partial(self._adviser.measure, item.source)
            self.live.jobs.start("item effect", "long", work, partial(self._got_measured, item))

    def _got_measured(self, item: Item, suggestion: Suggestion) -> None:
        self._measured[item.key] = replace(item, source=suggestion)
        self._detail.show(item_view(self._measured[item.key], self._saved))

    # Ticking

    def _is_ticked(self, item: Item) -> bool:
        fix = item.fix
        if fix is None or item.is_dismissed(self._dismissed):
            return False
        return self._chosen.get(item.key, fix.is_safe)

    @property
    def _ticked(self) -> list[Item]:
        return list(filter(self._is_ticked, self._items))

    def _measure_ticks(self) -> None:
        ticks = [item.key for item in self._ticked]
        if not (ticks and self._adviser):
            self.live.jobs.cancel("net effect")
            self._net_words = "Space ticks a fix." if self._adviser else "finding more…"
        elif ticks != self._replayed_ticks:
            self._net_words = "replaying…"
            work = partial(_word_net_effect, self._saved, fixes_of(self._ticked))
            self.live.jobs.start("net effect", "asked", work, self._show_net, self._show_net)
        self._replayed_ticks = ticks
        self._show_net(self._net_words)

    def _show_net(self, words: str) -> None:
        self._net_words = words
        fixes = [
            item for item in self._items if item.fix and not item.is_dismissed(self._dismissed)
        ]
        if self._problem:
            self._net_effect.show(plain(self._problem, BAD))
        elif fixes:
            ticks = heading(f"{len(self._ticked):,} of {len(fixes):,} ticked: ")
            first = " Ctrl+S saves your draft first." if self.live.draft else ""
            self._net_effect.show(Text.assemble(ticks, plain(words + first)))
        elif self._study:
            self._net_effect.show(plain(describe_basis(self._study), QUIET))

    def action_tick(self) -> None:
        self._chosen[self._item.key] = not self._is_ticked(self._item)
        self._show()

    def action_tick_all(self) -> None:
        fixes = [item for item in self.rows.items if item.fix]
        is_wanted = not all(map(self._is_ticked, fixes))
        self._chosen |= {item.key: is_wanted for item in fixes}
        self._show()

    def action_write(self) -> None:
        if self._ticked:
            self._take(self._ticked)
        else:
            self.tell("Nothing is ticked. Space ticks a fix.")

    def _take(self, items: list[Item]) -> None:
        keys = {item.key for item in items}

        def forget(_: Change) -> None:
            for batch in self._batches.values():
                batch[:] = [item for item in batch if item.key not in keys]
            self._chosen = {key: tick for key, tick in self._chosen.items() if key not in keys}
            self._adviser = None
            self.update()

        self.open_dialog(partial(TakeFixes, self.live, fixes_of(items)), forget)

    # The other keys

    @property
    def _item(self) -> Item:
        assert self.rows.current
        return self.rows.current

    def on_row_list_chosen(self) -> None:
        self.action_cure()

    def action_cure(self) -> None:
        item = self._item
        match item.step, item.source:
            case "take", _:
                self._take([item])
            case "archive", _:
                self.action_archive()
            case "judge", _:
                self.action_judge()
            case "edit", _:
                self.action_edit()
            case "hook", _:
                self.open_dialog(partial(InstallHook, self.live))
            case "breaches", _:
                self.open_dialog(partial(Breaches, self.live, item.lesson))
            case "open", _ if rule := find_rule_in(self._saved, item.lesson):
                self.post_message(LessonsTab.EditByHand(rule))
            case "draft", FailureRow(failure=failure):
                self.post_message(DraftLesson(partial(draft_from_failure, self._saved, failure)))
            case "sessions", FailureRow(failure=failure):
                self.open_dialog(
                    partial(FailingSessions, self._saved, failure, item.lesson or None)
                )

    def action_dismiss_item(self) -> None:
        keys = self._item.dismissal_keys
        stored = self._dismissed.intersection(keys)
        try:
            for key in stored or keys[:1]:
                self.live.workbench.dismiss(key, dismissed=not stored)
        except (LabError, OSError) as error:
            self.tell(str(error))
        self._show()

    def action_topic(self, by: int) -> None:
        self._go_to_topic(self._topic_bar.index + by)

    def on_choices_picked(self, event: Choices.Picked) -> None:
        event.stop()
        self._go_to_topic(event.index)

    def _go_to_topic(self, index: int) -> None:
        if self._topics:
            topics = [item.topic for item in self.rows.items]
            self.rows.move_to(topics.index(self._topics[index % len(self._topics)]))

    def action_filter(self) -> None:
        self._filter.open()

    def action_more(self) -> None:
        self._shows_everything = not self._shows_everything
        self._show()

    def action_edit(self) -> None:
        self.post_message(ShowLesson(self._item.lesson, edit=True))

    def action_archive(self) -> None:
        self.open_dialog(partial(Archive, self.live, [self._item.lesson]))

    def action_promote(self) -> None:
        self.open_dialog(partial(Promote, self.live, self._item.lesson))

    def action_judge(self) -> None:
        self.open_dialog(partial(Judge, self.live, self._item.lesson))
