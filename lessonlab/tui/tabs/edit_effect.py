"""The editor's "If you save" pane, which is worked out again on each keystroke."""

from collections.abc import Sequence
from dataclasses import dataclass

from rich.console import RenderableType
from rich.text import Text
from textual.containers import Vertical
from textual.message import Message

from lessonlab.advice.client_effect import ClientDiff, ClientEffect
from lessonlab.advice.edit.cases import LessonCases, PreviewedCase, ScenarioCase
from lessonlab.advice.session_matches import SessionDiff, draft_diff, item_rates
from lessonlab.scenarios.files import Scenario
from lessonlab.study.study import Study
from lessonlab.tui.live import Live
from lessonlab.tui.tabs.base import STILL_READING
from lessonlab.tui.tabs.edit_relevance import EditRelevance
from lessonlab.tui.widgets.basic import Shown, TextLines, set_title
from lessonlab.views.cases import case_lines
from lessonlab.views.changes import (
    labelled,
    session_examples,
    session_summary,
    slow_pattern_warnings,
)
from lessonlab.views.client_effect import client_lines
from lessonlab.views.edit_effect import belonging_line, replay_lines, session_lists
from lessonlab.views.elements import QUIET, WARN, line, plain, stack

_FIGURE_LINES = 5
_EXAMPLE_LINES = 2
"""The scenarios leave these for past sessions: their figures, and any gained or lost."""
_NO_CASES = "No scenario or label yet. ^n adds a case."
_MODEL_PICKS = "The model picks a skill by its description, which no replay can predict."
_HEAD_START_SECONDS = 0.1
"""The scenarios wait this long for the search of history. Only a slow pattern's takes longer."""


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
