"""The Evidence tab: failures, effects, use, cost, what-ifs, the hook, recall, journals, inputs."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widget import Widget

from lessonlab.changes.hook_settings import setting_edits
from lessonlab.errors import LabError
from lessonlab.replay.calls.causes import FailureKind
from lessonlab.study.study import Study
from lessonlab.tui.dialogs.evidence_lists import CostliestSessions
from lessonlab.tui.dialogs.hook import InstallHook
from lessonlab.tui.dialogs.lesson import Archive
from lessonlab.tui.dialogs.policy import EditPolicy
from lessonlab.tui.live import Live
from lessonlab.tui.messages import DraftLesson, KeysChanged, ShowLesson
from lessonlab.tui.tabs import evidence_pages as pages
from lessonlab.tui.tabs.base import STILL_READING, WORKING, Tab
from lessonlab.tui.tabs.evidence_pages import (
    EvidenceContents,
    EvidenceSection,
    Page,
    PageRequest,
    PageRow,
)
from lessonlab.tui.widgets.basic import Choices, Pane, Shown, set_title
from lessonlab.tui.widgets.keys import described, offered
from lessonlab.tui.widgets.row_list import RowList
from lessonlab.views.elements import BAD, QUIET, line, plain

_NO_SUCH_SETTING = "The runtime in use has no such setting. lessonlab's Claude Code hook has."


class EvidenceTab(Tab):
    """It shows only the sections that have something, and opens on the first."""

    TITLE = "Evidence"
    TERMS = {
        "Calls, Tokens": "What a failure cost: the failed calls, and those until a retry worked.",
        "Trend": "The share of sessions that have the failure, in each of six periods.",
        "Lesson": (
            "Whether a lesson is about the failure, and arrives in time, too late or not at all. "
            "One that is too late for the failing call can still stop the repeat."
        ),
        "─●─": "The randomized effect and its 95% interval. ┊ is zero.",
        "Effect": "Reward when the first dropout draw kept the lesson, less when it withheld it.",
        "q": "The false-discovery rate at which the effect stands. A verdict needs q < .05.",
        "Kept, Withheld": "Sessions with a reward in each arm.",
        "LOO Δ, p, With": (
            "The observed difference, Welch's p, and the sessions that had the lesson."
        ),
        "In category": "The same difference among sessions of one category.",
        "Used": "Logged injections after which the agent named the lesson's file or title.",
        "Recall": "Of the sessions whose text holds a trigger, those where a log shows the lesson.",
        "Effectiveness Δ": "Journal entries that match, less the others. A proxy.",
    }
    BINDINGS = [
        Binding(
            "right,l", "section(1)", "Section", key_display="←→", tooltip="Go to the next section"
        ),
        Binding("left,h", "section(-1)", show=False),
        offered("n", "make_lesson", "New", "Make a lesson and a scenario of this failure"),
        offered("f", "apply", "Fix", "Put this what-if in the draft"),
        offered("enter", "behind", "Sessions", "List the sessions or entries behind this row"),
        offered("x", "dismiss_failure", "Dismiss", "Hide this failure, or bring it back"),
        offered("m", "next_list", "More", "List the user's stops, work in progress, or dismissals"),
        offered(
            "dollar_sign", "costliest", "Costliest", "List the sessions in which lessons cost most"
        ),
        offered("e", "policy", "Edit", "Edit the hook's policy, as part of the draft"),
        offered("P", "app.hook", "Install or remove", "Install lessonlab's hook, or remove it"),
        offered("v", "lesson", "View", "Go to this lesson"),
        offered("a", "archive", "Archive", "Archive this lesson, with its evidence in view"),
        offered("w", "app.window", "Window", "Switch the time window"),
        Binding("escape", "app.interrupt", show=False),
    ]

    def __init__(self, live: Live) -> None:
        super().__init__(live)
        self.rows: RowList[PageRow] = RowList(lambda entry: entry.key)
        self._choices = Choices([])
        self._summary = Pane(id="findings")
        self._detail = Pane(id="entry")
        self._hint = Shown(id="hint")
        self._surveyed: Study | None = None
        self._sections: list[EvidenceSection] = []
        self._section: EvidenceSection | None = None
        self._failure_list: FailureKind | None = FailureKind.MISTAKE
        self._request: PageRequest | None = None

    def compose(self) -> ComposeResult:
        yield self._choices
        yield self._summary
        yield self.rows
        yield self._detail
        yield self._hint

    def main_widget(self) -> Widget:
        return self.rows if self.rows.display else self._summary

    def keys(self) -> Iterable[BindingType]:
        """The footer offers only those that apply to the row in view."""
        for binding in described(self.BINDINGS):
            yield replace(binding, show=self._is_offered(binding.action))

    def _is_offered(self, action: str) -> bool:
        if action in ("policy", "app.hook"):
            return self._section is pages.HOOK
        return self.check_action(action, ())

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        entry = self.rows.current
        if action in ("make_lesson", "dismiss_failure"):
            return bool(entry and entry.failure)
        if action in ("lesson", "archive"):
            return bool(entry and entry.lesson)
        if action == "apply":
            return bool(entry and entry.what_if)
        if action == "next_list":
            return self._section is pages.FAILURES
        if action == "costliest":
            return self._section is pages.COST and entry is not None
        return action != "behind" or entry is not None

    def on_resize(self) -> None:
        self.update()

    # Showing

    def update(self) -> None:
        saved = self.live.saved
        if saved is None:
            self._say(self.live.problem or STILL_READING)
        elif saved.study is not self._surveyed:
            self._surveyed = saved.study
            if self._section is None:
                self._say(WORKING)
            self.live.jobs.cancel("review")
            work = partial(pages.contents_of, saved.study)
            self.live.jobs.start("sections", "long", work, self._got_contents, self._fail)
        else:
            self._ask_for_page()

    def _got_contents(self, contents: EvidenceContents) -> None:
        self._sections = contents.sections
        self._hint.show(line(contents.hint, QUIET))
        self._hint.display = bool(contents.hint)
        self._choices.relabel([section.title for section in self._sections])
        if self._section and self._section in self._sections:
            self._turn_to(self._sections.index(self._section))
        else:
            self._turn_to(0)

    def _turn_to(self, index: int) -> None:
        if not self._sections:
            return
        self._choices.pick(index)
        section = self._sections[self._choices.index]
        if section is not self._section:
            self._section = section
            self._request = None
            self._say(WORKING)
        self._ask_for_page()

    def _ask_for_page(self) -> None:
        section = self._section
        if section is None or self.live.saved is None:
            return
        try:
            dismissed = self.live.workbench.dismissed()
        except LabError as error:
            dismissed = set()
            self.tell(str(error))
        figures = self.live.ready() if section.follows_draft else self.live.saved
        width = self.screen.size.width
        request = PageRequest(self.live, figures.study, width, self._failure_list, dismissed)
        if request != self._request:
            self._request = request
            self.rows.border_subtitle = "working…"
            self.live.jobs.cancel("review")
            work = partial(section.page, request)
            self.live.jobs.start("evidence", "long", work, self._show, self._fail)

    def _fail(self, problem: str) -> None:
        self._surveyed = None
        self._request = None
        self._show(Page(plain(problem, BAD)))

    def _say(self, text: str) -> None:
        self._show(Page(plain(text, QUIET)))

    def _show(self, page: Page) -> None:
        self._summary.show(page.summary)
        self._summary.display = page.summary is not None
        self._summary.set_class(not page.entries, "alone")
        self.rows.display = bool(page.entries)
        self.rows.show(page.columns, page.entries, lambda entry: entry.cells)
        set_title(self.rows, page.title, page.legend)
        self.set_class(self._section is pages.FAILURES, "failures")
        if self.display and not self._detail.has_focus:
            self.screen.set_focus(self.main_widget())

    def on_row_list_moved(self) -> None:
        self.post_message(KeysChanged())
        entry = self.rows.current
        self._detail.display = bool(entry and entry.detail)
        if entry and entry.detail:
            self._detail.show(entry.detail())
            self._detail.scroll_home(animate=False)
            if entry.failure:
                set_title(self._detail, entry.failure.title, f"id {entry.failure.id}")
        elif self.display:
            self.screen.set_focus(self.main_widget())

    # What the user does

    @property
    def _entry(self) -> PageRow:
        assert self.rows.current
        return self.rows.current

    def on_row_list_chosen(self) -> None:
        self.action_behind()

    def on_choices_picked(self, event: Choices.Picked) -> None:
        event.stop()
        self._turn_to(event.index)

    def action_section(self, by: int) -> None:
        self._turn_to(self._choices.index + by)

    def action_behind(self) -> None:
        self.open_dialog(self._entry.behind)

    def action_costliest(self) -> None:
        self.open_dialog(partial(CostliestSessions, self.live.ready().study))

    def action_lesson(self) -> None:
        if lesson := self._entry.lesson:
            self.post_message(ShowLesson(lesson))

    def action_archive(self) -> None:
        if lesson := self._entry.lesson:
            self.open_dialog(partial(Archive, self.live, [lesson]))

    def action_make_lesson(self) -> None:
        if work := self._entry.draft_lesson:
            self.post_message(DraftLesson(work))

    def action_dismiss_failure(self) -> None:
        is_dismissed = self._failure_list is None
        try:
            self.live.workbench.dismiss(self._entry.key, dismissed=not is_dismissed)
        except (LabError, OSError) as error:
            self.tell(str(error))
        self._ask_for_page()

    def action_next_list(self) -> None:
        following = pages.FAILURE_LISTS.index(self._failure_list) + 1
        self._failure_list = pages.FAILURE_LISTS[following % len(pages.FAILURE_LISTS)]
        self._say(WORKING)
        self._ask_for_page()

    def action_apply(self) -> None:
        what_if = self._entry.what_if
        assert what_if
        if what_if.settings:
            self.live.draft_settings(setting_edits(what_if.settings))
            self.tell(f"In the draft: {what_if.change}. Ctrl+S shows the diff.")
        else:
            self.open_dialog(partial(InstallHook, self.live, _NO_SUCH_SETTING))

    def action_policy(self) -> None:
        if pages.HOOK in self._sections:
            self.open_dialog(partial(EditPolicy, self.live))
        else:
            self.tell("A policy belongs to lessonlab's own hook. P installs it.")
