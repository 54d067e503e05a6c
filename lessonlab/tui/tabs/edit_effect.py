"""The editor's "If you save" pane, which is worked out again on each keystroke."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from rich.console import RenderableType
from textual.message import Message

from lessonlab.advice.impact import SessionDiff, draft_diff, item_rates
from lessonlab.evidence.study import Study
from lessonlab.matching.pattern_guard import guard
from lessonlab.scenarios.scoring import ScoreDiff
from lessonlab.tui.live import Live
from lessonlab.tui.tabs.base import STILL_READING
from lessonlab.tui.widgets.basic import Shown, set_title
from lessonlab.views.changes import (
    scenario_shifts,
    scenario_summary,
    session_examples,
    session_summary,
)
from lessonlab.views.elements import QUIET, WARN, notes, plain, stack
from lessonlab.workbench import problem_with


@dataclass(frozen=True)
class EditedList:
    """One of a lesson's lists, as it stands in the editor."""

    lesson: str
    field: str
    items: Sequence[str]
    listed: Sequence[str]
    """The items and the removed ones, which are shown with a rate too."""


@dataclass(frozen=True)
class Measurement:
    edited: EditedList
    sessions: SessionDiff
    rates: dict[str, float | None]


class EditEffect(Shown):
    """What the draft does to sessions and scenarios. Sessions come first, as they are quicker."""

    @dataclass
    class Measured(Message):
        measurement: Measurement

    def __init__(self, live: Live) -> None:
        super().__init__(id="effect")
        self.measurement: Measurement | None = None
        self._live = live
        self._scenarios: ScoreDiff | None = None
        set_title(self, "If you save")

    def forget(self) -> None:
        self.measurement = None
        self._scenarios = None

    def measure(self, edited: EditedList) -> None:
        if self._live.saved is None:
            self.show(plain(STILL_READING, QUIET), layout=False)
            return
        study = self._live.saved.study
        draft = self._live.draft
        jobs = self._live.jobs
        examples = max(self.size.height - 3, 4)

        def search() -> Measurement:
            sessions = draft_diff(study, draft, edited.lesson, examples, jobs.checkpoint)
            rates = item_rates(study, edited.field, edited.listed, jobs.checkpoint)
            return Measurement(edited, sessions, rates)

        jobs.cancel("typed scenarios")
        jobs.start("typed", "quick", search, self._got_sessions)

    def _got_sessions(self, measurement: Measurement) -> None:
        self.measurement = measurement
        self._redraw()
        self.post_message(self.Measured(measurement))

    def measure_scenarios(self) -> None:
        if self._live.saved:
            work = partial(self._score_draft, self._live.saved.study)
            self._live.jobs.start("typed scenarios", "quick", work, self._got_scenarios)

    def _score_draft(self, saved: Study) -> ScoreDiff:
        if not saved.expectations:
            return ScoreDiff(saved.scores, saved.scores)
        return ScoreDiff(saved.scores, saved.score(self._live.workbench.current.snapshot))

    def _got_scenarios(self, diff: ScoreDiff) -> None:
        is_news = self._scenarios is None or diff.shifts != self._scenarios.shifts
        self._scenarios = diff
        if is_news:
            self._redraw()

    def _redraw(self) -> None:
        if self.measurement is None:
            return
        parts: list[RenderableType | None] = [notes(self._warnings(self.measurement.edited), WARN)]
        if self._scenarios:
            room = max((self.size.height - 4) // 3, 1)
            parts += [scenario_summary(self._scenarios), scenario_shifts(self._scenarios, room)]
        else:
            parts.append(plain("Scenarios …\n", QUIET))
        sessions = self.measurement.sessions
        parts += [session_summary(sessions), session_examples(sessions)]
        self.show(stack(*parts), layout=False)

    def _warnings(self, edited: EditedList) -> list[str]:
        warnings = []
        for item in edited.items:
            if problem := problem_with(edited.field, item):
                warnings.append(f"“{item}”: {problem}")
            if item in guard.runaways:
                warnings.append(f"“{item}” ran away and was stopped")
        row = self._live.saved.rows.get(edited.lesson) if self._live.saved else None
        if edited.field == "session_categories":
            warnings.append("Categories gate injections, not matches.")
        elif row and row.silent:
            warnings.append(f"It cannot match: {row.silent}.")
        elif row and row.status != "active":
            warnings.append(f"It cannot match: it is {row.status}.")
        return warnings
