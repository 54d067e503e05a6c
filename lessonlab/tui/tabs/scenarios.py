"""The Scenarios tab: scores, misses and false hits, against the saved state and the baseline."""

from collections.abc import Iterable
from functools import partial

from rich.console import RenderableType
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widget import Widget

from lessonlab.advice.why_not import word_reasons
from lessonlab.errors import LabError
from lessonlab.scenarios.baseline import read_baseline, regressions
from lessonlab.scenarios.labels import Label
from lessonlab.scenarios.scoring import Result, ScoreDiff, SuiteScores
from lessonlab.study.study import Study
from lessonlab.study.table import fits_words
from lessonlab.text import count
from lessonlab.transcripts.masking import load_rules
from lessonlab.tui.dialogs.scenario import (
    DeleteScenario,
    EditScenario,
    ForgetLabel,
    SaveBaseline,
    ShareLabel,
)
from lessonlab.tui.live import Live
from lessonlab.tui.messages import KeysChanged, ShowPreview
from lessonlab.tui.tabs.base import STILL_READING, Tab
from lessonlab.tui.widgets.basic import Filter, Pane, Shown, set_title
from lessonlab.tui.widgets.keys import described, hidden, offered
from lessonlab.tui.widgets.row_list import RowList
from lessonlab.views import scenarios as views
from lessonlab.views.cases import shift_summary
from lessonlab.views.elements import (
    BAD,
    GOOD,
    QUIET,
    WARN,
    Cell,
    Column,
    notes,
    plain,
    stack,
)

_COLUMNS = (Column(), views.SCENARIO, *views.SCORE_COLUMNS, Column(), views.PROBLEMS)


class ScenariosTab(Tab):
    TITLE = "Scenarios"
    TERMS = {
        "P": "Precision: of the lessons that fire, the share that is expected.",
        "R": "Recall: of the lessons expected, the share that fires.",
        "F1": "Their harmonic mean. A dash means that the figure is undefined.",
        "private": "A label from Judge. It stays on this machine, and out of eval, until shared.",
        "better, worse": "The draft against the saved lessons; regressed is against the baseline.",
    }
    BINDINGS = [
        offered("enter", "preview", "Preview", "Replay it in Preview, where y asks why not"),
        offered("n", "create", "New", "Write a scenario"),
        offered("e", "edit", "Edit", "Change this scenario"),
        offered("S", "share", "Keep", "Save this private label as a scenario, masked"),
        offered("d", "delete", "Delete", "Delete this scenario, or forget this label"),
        offered("z", "failing", "Fewer", "Show only failing or changed scenarios, or all"),
        offered("slash", "filter", "Filter", "Filter by words or tag:git; ! negates"),
        hidden(
            "equals_sign",
            "baseline",
            "Baseline",
            "Save these results as the baseline that eval guards",
        ),
        Binding("escape", "back", show=False),
    ]

    def __init__(self, live: Live) -> None:
        super().__init__(live)
        self.rows: RowList[Result] = RowList(lambda result: result.scenario.id)
        self.filter = Filter("words, tag:git, !not", self.rows)
        self._summary = Shown(classes="summary")
        self._detail = Pane("Scenario").add_class("lower")
        self._study: Study | None = None
        self._only_failing = False
        self._changes: dict[str, Text] = {}
        """By scenario: better, worse or regressed."""

    def compose(self) -> ComposeResult:
        yield self._summary
        yield self.rows
        yield self.filter
        yield self._detail

    def main_widget(self) -> Widget:
        return self.rows

    def keys(self) -> Iterable[BindingType]:
        unfit = "edit" if self._label() else "share"
        return [key for key in described(self.BINDINGS) if key.action != unfit]

    def _label(self) -> Label | None:
        """The private label under the cursor."""
        return self.rows.current.scenario.label if self.rows.current else None

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "failing":
            return bool(self._study and self._study.expectations)
        return bool(self.rows.current) or action not in ("edit", "preview", "delete", "baseline")

    def update(self) -> None:
        if self.live.shown is None:
            self._summary.show(plain(self.live.problem or STILL_READING, QUIET))
            return
        study = self.live.shown.study
        self.live.jobs.start(
            "scenarios", "quick", lambda: study.reasons, lambda _: self._show(study)
        )

    def _show(self, study: Study) -> None:
        self._study = study
        scores = SuiteScores(
            [result for result in study.scores.results if _fits(result, self.filter.value)]
        )
        diff = self._against_saved(study)
        self._changes = _better_or_worse(diff) if diff else {}
        baseline_state = self._mark_regressions(study)
        self._summary.show(self._summary_of(study, scores, diff))
        listed = scores.results
        if self._only_failing:
            listed = [
                result
                for result in listed
                if not result.passes or result.scenario.id in self._changes
            ]
        self.rows.show(_COLUMNS, listed, self._cells, empty=_why_empty(study))
        title = "Failing or changed" if self._only_failing else "Scenarios"
        set_title(self.rows, title, baseline_state)
        self._detail.display = bool(study.expectations)

    def _summary_of(
        self, study: Study, scores: SuiteScores, diff: ScoreDiff | None
    ) -> RenderableType:
        parts: list[RenderableType | None] = []
        if scores.results:
            parts.append(views.score_summary(scores, study.suite.runtime))
        if diff:
            parts.append(shift_summary(diff))
        parts.append(views.noisiest_line(scores))
        return stack(*parts, notes(map(str, study.scenario_problems[:2]), WARN))

    def _against_saved(self, study: Study) -> ScoreDiff | None:
        """What the draft changes, if this is a draft's study of the same scenarios."""
        saved = self.live.saved.study if self.live.saved else study
        if saved is study or saved.suite is not study.suite:
            return None
        return ScoreDiff(saved.scores, study.scores)

    def _mark_regressions(self, study: Study) -> str:
        """Mark the scenarios that are worse than the baseline, and say how many there are."""
        try:
            baseline = read_baseline(study.workspace)
        except LabError as error:
            return str(error)
        if baseline is None or baseline.runtime != study.suite.runtime:
            return "no baseline"
        worse = regressions(baseline, study.scores, study.reasons)
        self._changes |= {regression.scenario: Text("regressed", BAD) for regression in worse}
        return f"{count(len(worse), 'regression')} against the baseline"

    def _cells(self, result: Result) -> list[Cell]:
        return [
            views.mark(result),
            views.name_cell(result.scenario),
            *views.score_cells(result.counts),
            self._changes.get(result.scenario.id, ""),
            views.problems(result),
        ]

    def on_row_list_moved(self) -> None:
        result = self.rows.current
        if result and self._study:
            reasons = self._study.reasons.get(result.scenario.id, {})
            worded = {name: [word_reasons(own)] for name, own in reasons.items()}
            self._detail.show(views.result_detail(result, worded))
        else:
            self._detail.show(None)
        self.post_message(KeysChanged())

    def on_row_list_chosen(self) -> None:
        self.action_preview()

    def on_input_changed(self) -> None:
        self.update()

    def action_preview(self) -> None:
        if result := self.rows.current:
            first_fault = next(iter(result.misses + result.false_hits), None)
            self.post_message(ShowPreview(result.scenario, lesson=first_fault))

    def action_create(self) -> None:
        self.open_dialog(partial(EditScenario, self.live))

    def action_edit(self) -> None:
        if result := self.rows.current:
            self.open_dialog(partial(EditScenario, self.live, result.scenario))

    def action_delete(self) -> None:
        if label := self._label():
            self.open_dialog(partial(ForgetLabel, label), self._forget)
        elif result := self.rows.current:
            self.open_dialog(partial(DeleteScenario, self.live, result.scenario))

    def _forget(self, label: Label) -> None:
        try:
            self.live.workbench.forget([label])
        except LabError as error:
            self.tell(str(error))
        self.live.measure()

    def action_share(self) -> None:
        if label := self._label():
            self.live.jobs.start(
                "masking", "asked", load_rules, lambda _: self._offer_to_share(label)
            )
        else:
            self.tell("Only a private label needs sharing. J in Lessons (1) makes some.")

    def _offer_to_share(self, label: Label) -> None:
        if self.display:
            self.open_dialog(partial(ShareLabel, self.live, label))

    def action_baseline(self) -> None:
        self.open_dialog(partial(SaveBaseline, self.live))

    def action_failing(self) -> None:
        self._only_failing = not self._only_failing
        self.update()

    def action_filter(self) -> None:
        self.filter.open()

    def action_back(self) -> None:
        self._only_failing = False
        self.filter.action_leave(clear=True)
        self.update()
        self.live.jobs.interrupt()


def _why_empty(study: Study) -> str:
    if study.expectations:
        return "No scenario fits. Esc shows all."
    if not len(study.library):
        return "There are no scenarios yet, and no lessons for them to test."
    judging = " J on a lesson in Lessons (1) makes some from its hits." if study.history else ""
    return f"There are no scenarios yet. n writes one.{judging}"


def _fits(result: Result, query: str) -> bool:
    scenario = result.scenario
    tags = [f"tag:{tag.lower().replace(' ', '-')}" for tag in scenario.tags]
    texts = [scenario.id, scenario.name, scenario.text, *scenario.tags]
    if scenario.private:
        texts.append("private")
    everything = " ".join([*texts, *scenario.expected, *result.false_hits]).lower()

    def holds(word: str) -> bool:
        return word in tags if word.startswith("tag:") else word in everything

    return fits_words(query, holds)


def _better_or_worse(diff: ScoreDiff) -> dict[str, Text]:
    """A word for each scenario that changes, by its first shift."""
    words: dict[str, Text] = {}
    for shift in diff.shifts:
        word = Text("better", GOOD) if shift.is_better else Text("worse", BAD)
        words.setdefault(shift.scenario, word)
    return words
