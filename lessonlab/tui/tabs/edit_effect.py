"""The editor's "If you save" pane, which is worked out again on each keystroke."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from rich.console import RenderableType
from rich.text import Text
from textual.containers import Vertical
from textual.message import Message

from lessonlab.advice.client_effect import ClientDiff, ClientEffect
from lessonlab.advice.edit.cases import LessonCases, PreviewedCase, ScenarioCase
from lessonlab.advice.edit.effect import EditEffect, measure_effect
from lessonlab.advice.edit.session_relevance import Missed, find_missed
from lessonlab.advice.keywords.chooser import Chooser, Keyword
from lessonlab.advice.session_matches import SessionDiff, draft_diff, item_rates
from lessonlab.scenarios.files import Scenario
from lessonlab.study.study import Study
from lessonlab.tui.live import Live
from lessonlab.tui.tabs.base import STILL_READING
from lessonlab.tui.widgets.basic import Shown, TextLines, set_title
from lessonlab.views.cases import case_lines
from lessonlab.views.client_effect import client_lines
from lessonlab.views.edit_effect import (
    belonging_line,
    replay_lines,
    session_examples,
    session_lists,
    session_summary,
    slow_pattern_warnings,
)
from lessonlab.views.elements import QUIET, WARN, labelled, line, plain, stack

Answer = TypeVar("Answer")
_FIGURE_LINES = 5
_EXAMPLE_LINES = 2
"""The scenarios leave these for past sessions: their figures, and any gained or lost."""
_NO_CASES = "No scenario or label yet. ^n adds a case."
_MODEL_PICKS = "The model picks a skill by its description, which no replay can predict."
_HEAD_START_SECONDS = 0.1
"""The scenarios wait this long for the search of history. Only a slow pattern's takes longer."""
_JOB = "typed relevance"
_EXAMPLES = 30


@dataclass(frozen=True)
class EditedField:
    """One of a lesson's lists or texts, as it stands in the editor."""

    lesson: str
    field: str
    problems: Sequence[str]
    listed: Sequence[str] = ()
    """A list's items and its removed ones, each of which is shown with a rate."""
    is_text: bool = False


@dataclass(frozen=True)
class Measurement:
    """The quick answers to one keystroke."""

    edited: EditedField
    sessions: SessionDiff | None
    """None if no runtime reads the file or the field."""
    rates: dict[str, float | None]
    loads: ClientDiff | None = None
    """The sessions that would load a rule, while its paths are edited."""


class EditRelevance:
    """What relevance says about one lesson's draft. A figure is None until it is known.

    Missed moments and offers change little with a keystroke, so they stay until new ones come.
    """

    def __init__(self, live: Live, announce: Callable[[], None]) -> None:
        self.effect: EditEffect | None = None
        self.missed: Missed | None = None
        self.offers: Sequence[Keyword] = ()
        self.problem: str | None = None
        self._live = live
        self._announce = announce
        self._measured: Study | None = None
        self._chooser: tuple[Study, Chooser] | None = None

    def outdate(self) -> None:
        """Drop what was known of the draft, which has changed."""
        self._live.jobs.cancel(_JOB)
        self.effect = self.problem = self._measured = None

    def forget(self) -> None:
        self.outdate()
        self.missed = None
        self.offers = ()

    def measure(self, name: str) -> None:
        """Find the effect, then the missed moments, then the offers, once the draft is replayed."""
        live = self._live
        if live.saved is None or live.shown is None or not live.draft_is_measured:
            return
        saved = live.saved.study
        edited = live.shown.study
        if edited is self._measured or not len(edited.history):
            return
        self._measured = edited

        def got_effect(effect: EditEffect) -> None:
            self.effect = effect
            self._start(partial(find_missed, saved, edited, name, _EXAMPLES), got_missed)

        def got_missed(missed: Missed) -> None:
            self.missed = missed
            self._start(partial(self._find_offers, saved, edited, name), got_offers)

        def got_offers(offers: Sequence[Keyword]) -> None:
            self.offers = offers

        work = partial(measure_effect, saved, edited, [name], _EXAMPLES, live.jobs.checkpoint)
        self._start(work, got_effect)

    def _find_offers(self, saved: Study, edited: Study, name: str) -> list[Keyword]:
        if self._chooser is None or self._chooser[0] is not saved:
            self._chooser = saved, Chooser(saved)
        _, chooser = self._chooser
        lesson = edited.library.lessons.get(name)
        return chooser.additions(lesson, lesson.keywords) if lesson else []

    def _start(self, work: Callable[[], Answer], keep: Callable[[Answer], None]) -> None:
        def got(answer: Answer) -> None:
            keep(answer)
            self._announce()

        self._live.jobs.start(_JOB, "asked", work, got, self._failed)

    def _failed(self, problem: str) -> None:
        self.problem = problem
        self._announce()


class EffectPane(Vertical):
    """Shows what the draft does: to the lesson's scenarios, and below them to past sessions."""

    @dataclass
    class Measured(Message):
        measurement: Measurement

    class RelevanceChanged(Message):
        """One of the slower answers has come."""

    def __init__(self, live: Live) -> None:
        self._upper = TextLines()
        self._lower = Shown(id="history")
        super().__init__(self._upper, self._lower, id="effect")
        self.measurement: Measurement | None = None
        self.relevance = EditRelevance(live, self._got_relevance)
        self._live = live
        self.shows_replay = False
        self.first_case: Scenario | PreviewedCase | None = None
        self._cases: list[ScenarioCase] | None = None
        self._case_lines: dict[tuple[int, int], list[Text]] = {}
        """The cases as drawn, by the height and width that they had."""
        self._unscored: str | None = None
        """The lesson whose scenarios have yet to be scored for the last keystroke."""
        self._client: ClientEffect | None = None
        set_title(self, "If you save")

    def forget(self) -> None:
        self.measurement = None
        self._cases = self._unscored = None
        self._live.jobs.cancel("typed scenarios")
        self.relevance.forget()

    def on_resize(self) -> None:
        self._redraw()

    def measure(self, edited: EditedField) -> None:
        self.relevance.outdate()
        if self._live.saved is None:
            self._upper.show_texts([plain(STILL_READING, QUIET)])
            return
        study = self._live.saved.study
        draft = self._live.draft
        jobs = self._live.jobs
        examples = max(self.size.height - 3, 4)

        row = self._live.saved.rows.get(edited.lesson)
        client = self._client_for(study, edited.lesson)
        shows_replay = (row is None or row.is_replayed) and edited.field != "paths"
        self.shows_replay = shows_replay

        def search() -> Measurement:
            if client and edited.field == "paths":
                rates = client.glob_rates(edited.listed, jobs.checkpoint)
                loads = client.diff(draft, examples, jobs.checkpoint)
                return Measurement(edited, None, rates, loads)
            if not shows_replay:
                return Measurement(edited, None, {})
            sessions = draft_diff(study, draft, edited.lesson, examples, jobs.checkpoint)
            rates = item_rates(study, edited.field, edited.listed, jobs.checkpoint)
            return Measurement(edited, sessions, rates)

        jobs.cancel("typed scenarios")
        jobs.start("typed", "quick", search, self._got_sessions)
        self._unscored = edited.lesson if shows_replay else None
        self.set_timer(_HEAD_START_SECONDS, self._measure_scenarios)

    def _client_for(self, study: Study, name: str) -> ClientEffect | None:
        known = self._client
        if known is None or known.study is not study or known.lesson.name != name:
            self._client = ClientEffect.of(study, name)
        return self._client

    def _got_sessions(self, measurement: Measurement) -> None:
        self.measurement = measurement
        self._redraw()
        self.post_message(self.Measured(measurement))
        self.call_after_refresh(self._measure_scenarios)

    def _measure_scenarios(self) -> None:
        """Score them once for each keystroke: after its sessions, or beside a slow search."""
        if self._live.saved is None or self._unscored is None:
            return
        cases = LessonCases(self._live.saved.study, self._unscored, self.first_case)
        self._unscored = None

        def score() -> list[ScenarioCase]:
            return cases.measure(self._live.workbench.current.snapshot, self.app.size.height)

        self._live.jobs.start("typed scenarios", "scenarios", score, self._got_scenarios)

    def _got_scenarios(self, cases: list[ScenarioCase]) -> None:
        """Redraw the cases if they differ, and the sessions only if that has moved them."""
        if cases != self._cases:
            self._cases = cases
            self._case_lines = {}
            height = len(self._upper.texts)
            self._draw_cases()
            if len(self._upper.texts) != height:
                self._draw_sessions()

    def _got_relevance(self) -> None:
        self._redraw()
        self.post_message(self.RelevanceChanged())

    def _redraw(self) -> None:
        self._draw_cases()
        self._draw_sessions()

    def _draw_cases(self) -> None:
        measurement = self.measurement
        if measurement is None:
            return
        width, height = self.size
        lines = self._warning_lines(measurement)
        sessions = measurement.sessions
        if measurement.loads:
            lines += client_lines(measurement.loads, height - len(lines))
        elif sessions and self._cases:
            kept = _FIGURE_LINES + (_EXAMPLE_LINES if sessions.gained or sessions.lost else 0)
            room = height - len(lines) - kept
            if (room, width) not in self._case_lines:
                own = measurement.edited.lesson
                self._case_lines[room, width] = case_lines(self._cases, own, room, width)
            lines += self._case_lines[room, width]
        elif sessions:
            lines.append(line("…" if self._cases is None else _NO_CASES, QUIET))
        self._upper.show_texts(lines)

    def _draw_sessions(self) -> None:
        measurement = self.measurement
        if measurement is None or measurement.sessions is None:
            self._lower.show(None, layout=False)
            return
        figures = [session_summary(measurement.sessions)]
        if measurement.sessions.sessions:
            figures += self._relevance_lines(measurement.edited)
        room = self.size.height - len(self._upper.texts) - len(figures)
        self._lower.show(stack(*figures, self._sessions(measurement.sessions, room)), layout=False)

    def _relevance_lines(self, edited: EditedField) -> list[Text]:
        effect = self.relevance.effect
        lines = replay_lines(effect) if effect else [labelled("Precision", "…")]
        if edited.is_text and self.relevance.missed:
            lines.append(belonging_line(self.relevance.missed))
        return lines

    def _sessions(self, diff: SessionDiff, room: int) -> RenderableType | None:
        """List the sessions gained and lost. The newest stand in until all have been scored."""
        if diff.is_unknown:
            return None
        relevance = self.relevance
        if relevance.effect is None and (diff.gained or diff.lost):
            return session_examples(diff)
        return session_lists(relevance.effect, relevance.missed, room, self.size.width)

    def _warning_lines(self, measurement: Measurement) -> list[Text]:
        """Wrap the warnings here, so that the lines that are left can be counted."""
        edited = measurement.edited
        warnings = list(edited.problems)
        if measurement.sessions:
            warnings += slow_pattern_warnings(measurement.sessions)
        if self.relevance.problem:
            warnings.append(self.relevance.problem)
        row = self._live.saved.rows.get(edited.lesson) if self._live.saved else None
        if self._client and not self.shows_replay:
            if edited.field != self._client.field:
                warnings.append(f"No hook reads it. Its client goes by its {self._client.field}.")
            elif edited.field == "description":
                warnings.append(_MODEL_PICKS)
        elif edited.field == "session_categories":
            warnings.append("Categories gate injections, not matches.")
        elif row and row.silent:
            warnings.append(f"It cannot match: {row.silent}.")
        elif row and row.status != "active":
            warnings.append(f"It cannot match: it is {row.status}.")
        width = max(self.size.width, 1)
        wrapped = (plain(warning, WARN).wrap(self.app.console, width) for warning in warnings)
        return [line for lines in wrapped for line in lines]
