"""The Evidence tab: effects, use, cost, what-ifs, recall, journals and inputs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from rich.console import RenderableType
from textual.app import ComposeResult
from textual.binding import Binding
from textual.widget import Widget

from lessonlab.evidence.effects import in_a_sentence
from lessonlab.evidence.study import Study
from lessonlab.tui.dialogs.lesson import Archive
from lessonlab.tui.dialogs.sessions import Injections, LabelledSessions, Matches, SessionList
from lessonlab.tui.live import Live
from lessonlab.tui.messages import ShowLesson
from lessonlab.tui.tabs.base import STILL_READING, WORKING, Tab
from lessonlab.tui.widgets.basic import Choices, Pane, Shown, set_title
from lessonlab.tui.widgets.keys import offered
from lessonlab.tui.widgets.row_list import RowList
from lessonlab.views import effects, journals, recall, usage
from lessonlab.views.elements import BAD, QUIET, Column, LessonRow, plain, sections
from lessonlab.views.overview import inputs_view


class _Page(NamedTuple):
    summary: RenderableType
    columns: Sequence[Column] = ()
    rows: Sequence[LessonRow] = ()


@dataclass(frozen=True)
class _Section:
    title: str
    page: Callable[[Study, int], _Page]
    """It is given the terminal's width."""
    sessions: Callable[[Live, Study, str], SessionList] | None = None
    """The sessions behind a lesson's row."""
    follows_draft: bool = False
    """The other sections come from logs, which no draft changes."""


class _Request(NamedTuple):
    study: Study
    section: _Section
    width: int


def _effects_page(study: Study, width: int) -> _Page:
    table = effects.effect_table(study.effects.lessons, width)
    return _Page(effects.effects_summary(study.effects), table.columns, table.rows)


def _use_page(study: Study, width: int) -> _Page:
    return _Page(usage.use_summary(study.usage), usage.USE_COLUMNS, usage.use_rows(study.usage))


def _cost_page(study: Study, width: int) -> _Page:
    summary = usage.cost_summary(study.cost, study.history)
    return _Page(summary, usage.COST_COLUMNS, usage.cost_rows(study.cost))


def _what_if_page(study: Study, width: int) -> _Page:
    tried = usage.what_if_table(study.what_ifs) or usage.cost_summary(study.cost, study.history)
    return _Page(sections(tried, usage.costliest_sessions(study.cost, study.history, 5)))


def _recall_page(study: Study, width: int) -> _Page:
    summary = recall.recall_summary(study.recall)
    return _Page(summary, recall.RECALL_COLUMNS, recall.recall_rows(study.recall))


def _journals_page(study: Study, width: int) -> _Page:
    summary = journals.journal_summary(study.ledger.journal)
    return _Page(summary, journals.JOURNAL_COLUMNS, journals.journal_rows(study.proxies))


def _inputs_page(study: Study, width: int) -> _Page:
    return _Page(sections(inputs_view(study.ledger.inputs), effects.ghost_table(study.effects)))


def _drawn_sessions(live: Live, study: Study, name: str) -> SessionList:
    scale = study.effects.by_name[name].reward
    labels = {}
    for run in study.ledger.runs:
        draw = run.first_draws.get(name)
        if run.number is None or (draw is None and name not in run.injections):
            continue
        label = "kept" if draw is None or draw.kept else "withheld"
        if scale in run.rewards:
            label += f" {run.rewards[scale]:.2f}"
        labels[run.number] = label
    return LabelledSessions(f"{name} was logged, with a transcript", study.history, name, labels)


def _used_sessions(live: Live, study: Study, name: str) -> SessionList:
    uses = study.usage.by_lesson[name].sessions
    labels = {number: "used" if used else "not used" for number, used in uses}
    return LabelledSessions(f"{name} was logged", study.history, name, labels)


def _missed_sessions(live: Live, study: Study, name: str) -> SessionList:
    misses = study.recall.by_lesson[study.recall.main_group][name].misses
    labels = {number: cause for number, _, cause in misses}
    return LabelledSessions(f"{name} was missed", study.history, name, labels)


_EFFECTS = _Section("Effects", _effects_page, _drawn_sessions)
_SECTIONS = (
    _EFFECTS,
    _Section("Use", _use_page, _used_sessions),
    _Section("Cost", _cost_page, lambda live, _, name: Injections(live, name), follows_draft=True),
    _Section("What if", _what_if_page, follows_draft=True),
    _Section("Recall", _recall_page, _missed_sessions),
    _Section("Journals", _journals_page, lambda live, _, name: Matches(live, name)),
    _Section("Inputs", _inputs_page),
)


class EvidenceTab(Tab):
    TITLE = "Evidence"
    TERMS = {
        "─●─": "The randomized effect and its 95% interval. ┊ is zero.",
        "Effect": "Reward when the first dropout draw kept the lesson, less when it withheld it.",
        "q": "The false-discovery rate at which the effect stands. A verdict needs q < .05.",
        "Kept, Withheld": "Graded sessions in each arm.",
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
        offered("enter", "sessions", "Sessions", "List the sessions behind this row"),
        offered("v", "lesson", "Lesson", "Go to this lesson"),
        offered("a", "archive", "Archive", "Archive this lesson, with its evidence in view"),
        offered("w", "app.window", "Window", "Switch the time window"),
        Binding("escape", "app.interrupt", show=False),
    ]

    def __init__(self, live: Live) -> None:
        super().__init__(live)
        self.rows: RowList[LessonRow] = RowList(lambda row: row.lesson)
        self._choices = Choices([section.title for section in _SECTIONS])
        self._summary = Pane(id="findings")
        self._sentence = Shown(id="sentence")
        self._wanted: _Request | None = None
        self._listed: _Request | None = None
        """The one whose rows are in view."""

    def compose(self) -> ComposeResult:
        yield self._choices
        yield self._summary
        yield self.rows
        yield self._sentence

    def main_widget(self) -> Widget:
        return self.rows if self.rows.display else self._summary

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action == "section" or bool(self.rows.current)

    @property
    def _section(self) -> _Section:
        return _SECTIONS[self._choices.index]

    def on_resize(self) -> None:
        self.update()

    def update(self) -> None:
        section = self._section
        figures = self.live.shown if section.follows_draft else self.live.saved
        if figures is None:
            self._show(_Page(plain(self.live.problem or STILL_READING, QUIET)))
            return
        wanted = _Request(figures.study, section, self.screen.size.width)
        if wanted == self._wanted:
            return
        if self._wanted is None or self._wanted.section is not section:
            self._show(_Page(plain(WORKING, QUIET)))
        self._wanted = wanted
        self.live.jobs.cancel("review")
        work = partial(section.page, wanted.study, wanted.width)
        self.live.jobs.start("evidence", "long", work, self._got, self._fail)

    def _got(self, page: _Page) -> None:
        self._listed = self._wanted
        self._show(page)

    def _fail(self, problem: str) -> None:
        self._wanted = None
        self._show(_Page(plain(problem, BAD)))

    def _show(self, page: _Page) -> None:
        self._summary.show(page.summary)
        self._summary.set_class(not page.rows, "alone")
        self.rows.display = bool(page.rows)
        self.rows.show(page.columns, page.rows, lambda row: row.cells)
        legend = effects.EFFECT_LEGEND if self._section is _EFFECTS else ""
        set_title(self.rows, "By lesson", legend)
        if self.display:
            self.screen.set_focus(self.main_widget())

    def on_row_list_moved(self) -> None:
        row = self.rows.current
        self._sentence.display = row is not None and self._section is _EFFECTS
        if row and self._listed and self._sentence.display:
            effect = self._listed.study.effects.by_name.get(row.lesson)
            self._sentence.show(plain(in_a_sentence(effect)))

    def on_row_list_chosen(self) -> None:
        self.action_sessions()

    def on_choices_picked(self, event: Choices.Picked) -> None:
        event.stop()
        self._choices.pick(event.index)
        self.update()

    def action_section(self, by: int) -> None:
        self._choices.pick(self._choices.index + by)
        self.update()

    def action_sessions(self) -> None:
        row = self.rows.current
        if row and self._listed and (sessions := self._listed.section.sessions):
            self.open_dialog(partial(sessions, self.live, self._listed.study, row.lesson))

    def action_lesson(self) -> None:
        if row := self.rows.current:
            self.post_message(ShowLesson(row.lesson))

    def action_archive(self) -> None:
        if row := self.rows.current:
            self.open_dialog(partial(Archive, self.live, [row.lesson]))
