"""The Evidence tab: effects, use, cost, what-ifs, the hook's health and recall."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from rich.console import RenderableType
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widget import Widget

from lessonlab.changes.hook_settings import setting_edits
from lessonlab.outcomes.effects import in_a_sentence
from lessonlab.outcomes.hook_log import health_of
from lessonlab.outcomes.rewards import FOLLOWED
from lessonlab.runtimes.registry import OWN_HOOK
from lessonlab.study.study import Study
from lessonlab.study.what_ifs import WhatIf, what_ifs_of
from lessonlab.tui.dialogs.base import Dialog
from lessonlab.tui.dialogs.hook import InstallHook
from lessonlab.tui.dialogs.lesson import Archive
from lessonlab.tui.dialogs.sessions import (
    InjectedSessions,
    drawn_sessions,
    missed_sessions,
    used_sessions,
)
from lessonlab.tui.live import Live
from lessonlab.tui.messages import KeysChanged, ShowLesson
from lessonlab.tui.tabs.base import STILL_READING, WORKING, Tab
from lessonlab.tui.widgets.basic import Choices, Pane, Shown, set_title
from lessonlab.tui.widgets.keys import described, offered
from lessonlab.tui.widgets.row_list import RowList
from lessonlab.views import effects, hook, recall, usage
from lessonlab.views.elements import (
    BAD,
    QUIET,
    Column,
    LessonRow,
    line,
    notes,
    plain,
    sections,
    stack,
)

_NO_SUCH_SETTING = "The runtime in use has no such setting. lessonlab's own hook has."
_NOTHING = (
    "No past session got a lesson, in a log or in a replay. Effects, use and recall need a hook's "
    "logs: `lessonlab hook install --dropout 0.2`, or P.\n\n"
    "Broken rules and recurring failures are in Review (5)."
)


class Page(NamedTuple):
    """What a section shows. Each function is given the name of the row in view."""

    summary: RenderableType | None = None
    columns: Sequence[Column] = ()
    rows: Sequence[LessonRow] = ()
    sessions: Callable[[str], Dialog[Any]] | None = None
    detail: Callable[[str], RenderableType] | None = None
    what_ifs: dict[str, WhatIf] | None = None
    """By name, if the rows are these and not lessons."""
    legend: str = ""


class _Request(NamedTuple):
    """All that a page depends on."""

    live: Live
    study: Study
    width: int


def _effects_page(request: _Request, *, by_check: bool) -> Page:
    measured = request.study.effects
    is_headline = by_check == (measured.reward == FOLLOWED)
    headline = effects.effects_summary(measured) if is_headline else None
    return Page(
        stack(headline, notes(measured.notes)),
        *effects.effect_table(measured.on_scale(by_check=by_check), request.width),
        sessions=partial(drawn_sessions, request.study),
        detail=lambda name: plain(in_a_sentence(measured.by_name[name])),
        legend=effects.EFFECT_LEGEND,
    )


def _use_page(request: _Request) -> Page:
    use = request.study.usage
    sessions = partial(used_sessions, request.study)
    return Page(usage.use_summary(use), usage.USE_COLUMNS, usage.use_rows(use), sessions)


def _cost_page(request: _Request) -> Page:
    cost = request.study.cost
    sessions = partial(InjectedSessions, request.live)
    summary = usage.cost_summary(cost, request.study.history)
    return Page(summary, usage.COST_COLUMNS, usage.cost_rows(cost), sessions)


def _what_if_page(request: _Request) -> Page:
    tried = {what_if.change: what_if for what_if in what_ifs_of(request.study)}
    if not tried:
        return Page(plain("No other setting would change what is injected.", QUIET))
    return Page(
        columns=usage.WHAT_IF_COLUMNS,
        rows=[LessonRow(name, usage.what_if_cells(what_if)) for name, what_if in tried.items()],
        detail=lambda name: usage.explain_what_if(tried[name]),
        what_ifs=tried,
    )


def _hook_page(request: _Request) -> Page:
    workspace = request.study.workspace
    health = hook.health_view(health_of(workspace, request.study.history))
    how = plain("What if tries other values, and `lessonlab hook set` takes any.", QUIET)
    return Page(sections(health, hook.settings_view(workspace.settings.hook), how))


def _recall_page(request: _Request) -> Page:
    found = request.study.recall
    sessions = partial(missed_sessions, request.study)
    summary = recall.recall_summary(found)
    return Page(summary, recall.RECALL_COLUMNS, recall.recall_rows(found), sessions)


_PAGES: dict[str, Callable[[_Request], Page]] = {
    "Effects": partial(_effects_page, by_check=False),
    "Followed": partial(_effects_page, by_check=True),
    "Use": _use_page,
    "Cost": _cost_page,
    "What if": _what_if_page,
    "Hook": _hook_page,
    "Recall": _recall_page,
}
_FOLLOW_THE_DRAFT = ("Cost", "What if")
"""The other sections come from logs, which no draft changes."""


def _find_sections(study: Study) -> list[str]:
    """Return the titles of the sections that have something to show."""
    logged = [run for run in study.ledger.runs if run.is_logged and run.number is not None]
    by_reward = study.effects.on_scale(by_check=False)
    has_something = {
        "Effects": any(effect.verdict != "too-few" for effect in by_reward),
        "Followed": study.effects.on_scale(by_check=True),
        "Use": any(run.injections for run in logged),
        "Cost": len(study.tally.injections),
        "What if": len(study.tally.injections),
        "Hook": health_of(study.workspace, study.history).installed_in,
        "Recall": logged,
    }
    return [title for title in _PAGES if has_something[title]]


def _how_to_get_effects(study: Study) -> str:
    if not len(study.library) or any(effect.randomized for effect in study.effects.lessons):
        return ""
    if OWN_HOOK.handlers(study.workspace):
        if study.workspace.settings.hook.dropout:
            return "Each lesson's effect appears once the hook has run in more sessions."
        return "For each lesson's effect: lessonlab hook set dropout=0.2"
    return "For each lesson's effect: lessonlab hook install --dropout 0.2 (or press P)"


class EvidenceTab(Tab):
    """Shows the sections that have something, and opens on the first."""

    TITLE = "Evidence"
    TERMS = {
        "─●─": "The randomized effect and its 95% interval. ┊ is zero.",
        "Effect": "Reward when the first dropout draw kept the lesson, less when it withheld it.",
        "q": "The false-discovery rate at which the effect stands. A verdict needs q < .05.",
        "LOO Δ, p, With": (
            "The observed difference, Welch's p, and the sessions that had the lesson."
        ),
        "In category": "The same difference among sessions of one category.",
        "Used": "Logged injections after which the agent named the lesson's file or title.",
        "Recall": "Of the sessions whose text holds a trigger, those where a log shows the lesson.",
    }
    BINDINGS = [
        Binding(
            "right,l", "section(1)", "Section", key_display="←→", tooltip="Go to the next section"
        ),
        Binding("left,h", "section(-1)", show=False),
        offered("f", "apply", "Fix", "Put this what-if in the draft"),
        offered("enter", "sessions", "Sessions", "List the sessions behind this row"),
        offered("v", "lesson", "View", "Go to this lesson"),
        offered("a", "archive", "Archive", "Archive this lesson, with its evidence in view"),
        offered("w", "app.window", "Window", "Switch the time window"),
        Binding("escape", "app.interrupt", show=False),
    ]

    def __init__(self, live: Live) -> None:
        super().__init__(live)
        self.rows: RowList[LessonRow] = RowList(lambda row: row.lesson)
        self._choices = Choices([])
        self._summary = Pane(id="findings")
        self._detail = Pane(id="entry")
        self._hint = Shown(id="hint")
        self._surveyed: Study | None = None
        self._sections: list[str] = []
        self._section: str | None = None
        self._request: _Request | None = None
        self._page = Page()

    def compose(self) -> ComposeResult:
        yield self._choices
        yield self._summary
        yield self.rows
        yield self._detail
        yield self._hint

    def main_widget(self) -> Widget:
        return self.rows if self.rows.display else self._summary

    def keys(self) -> Iterable[BindingType]:
        """Offer those that apply to the row in view."""
        for binding in described(self.BINDINGS):
            yield replace(binding, show=self.check_action(binding.action, ()))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("sessions", "lesson", "archive"):
            return bool(self.rows.current and self._page.sessions)
        return action != "apply" or bool(self._page.what_ifs)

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
            work = partial(_find_sections, saved.study)
            then = partial(self._got_sections, saved.study)
            self.live.jobs.start("sections", "long", work, then, self._fail)
        else:
            self._ask_for_page()

    def _got_sections(self, study: Study, titles: list[str]) -> None:
        hint = _how_to_get_effects(study)
        self._hint.show(line(hint, QUIET))
        self._hint.display = bool(hint)
        self._sections = titles
        self._choices.relabel(titles)
        self._turn_to(titles.index(self._section) if self._section in titles else 0)

    def _turn_to(self, index: int) -> None:
        if not self._sections:
            self._section = None
            self.live.jobs.cancel("evidence")
            self._say(_NOTHING)
            return
        self._choices.pick(index)
        section = self._sections[self._choices.index]
        if section != self._section:
            self._section = section
            self._request = None
            self._say(WORKING)
        self._ask_for_page()

    def _ask_for_page(self) -> None:
        if self._section is None or self.live.saved is None:
            return
        figures = self.live.ready() if self._section in _FOLLOW_THE_DRAFT else self.live.saved
        request = _Request(self.live, figures.study, self.screen.size.width)
        if request != self._request:
            self._request = request
            self.rows.border_subtitle = "working…"
            self.live.jobs.cancel("review")
            work = partial(_PAGES[self._section], request)
            self.live.jobs.start("evidence", "long", work, self._show, self._fail)

    def _fail(self, problem: str) -> None:
        self._surveyed = None
        self._request = None
        self._show(Page(plain(problem, BAD)))

    def _say(self, text: str) -> None:
        self._show(Page(plain(text, QUIET)))

    def _show(self, page: Page) -> None:
        self._page = page
        self._summary.show(page.summary)
        self._summary.display = page.summary is not None
        self._summary.set_class(not page.rows, "alone")
        self.rows.display = bool(page.rows)
        self.rows.show(page.columns, page.rows, lambda row: row.cells)
        title = "Other settings, replayed" if page.what_ifs else "By lesson"
        set_title(self.rows, title, page.legend)
        if self.display and not self._detail.has_focus:
            self.screen.set_focus(self.main_widget())

    def on_row_list_moved(self) -> None:
        self.post_message(KeysChanged())
        self._detail.display = bool(self.rows.current and self._page.detail)
        if self.rows.current and self._page.detail:
            self._detail.show(self._page.detail(self._row_name))
            self._detail.scroll_home(animate=False)
        elif self.display:
            self.screen.set_focus(self.main_widget())

    # What the user does

    @property
    def _row_name(self) -> str:
        assert self.rows.current
        return self.rows.current.lesson

    def on_row_list_chosen(self) -> None:
        self.action_sessions()

    def on_choices_picked(self, event: Choices.Picked) -> None:
        event.stop()
        self._turn_to(event.index)

    def action_section(self, by: int) -> None:
        self._turn_to(self._choices.index + by)

    def action_sessions(self) -> None:
        if self._page.sessions:
            self.open_dialog(partial(self._page.sessions, self._row_name))

    def action_lesson(self) -> None:
        self.post_message(ShowLesson(self._row_name))

    def action_archive(self) -> None:
        self.open_dialog(partial(Archive, self.live, [self._row_name]))

    def action_apply(self) -> None:
        assert self._page.what_ifs
        what_if = self._page.what_ifs[self._row_name]
        if what_if.settings:
            self.live.draft_settings(setting_edits(what_if.settings))
            self.tell(f"In the draft: {what_if.change}. Ctrl+S shows the diff.")
        else:
            self.open_dialog(partial(InstallHook, self.live, _NO_SUCH_SETTING))
