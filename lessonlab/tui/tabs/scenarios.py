"""The Scenarios tab: scores, misses and false hits, against the saved state and the baseline."""

from collections import Counter

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal
from textual.widget import Widget

from lessonlab.errors import LabError
from lessonlab.evidence.study import Study
from lessonlab.evidence.table import fits_words
from lessonlab.scenarios.baseline import read_baseline, regressions
from lessonlab.scenarios.scoring import Result, ScoreDiff, Scores
from lessonlab.text import count, decimal
from lessonlab.tui.base import Tab
from lessonlab.tui.dialogs.general import Picker
from lessonlab.tui.widgets.basic import Filter, Pane, Shown, set_title
from lessonlab.tui.widgets.row_list import RowList
from lessonlab.views import scenarios as views
from lessonlab.views.changes import shift_summary
from lessonlab.views.elements import BAD, GOOD, QUIET, WARN, Cell, line, notes, plain, stack
from lessonlab.views.overview import NO_SCENARIOS


class ScenariosTab(Tab):
    BINDINGS = [
        Binding("n", "create", "New", tooltip="Write a scenario"),
        Binding("e", "edit", "Edit", tooltip="Change this scenario"),
        Binding(
            "f", "failing", "Failing", tooltip="Show only failing or changed scenarios, or all"
        ),
        Binding("t", "tag", "Tag", tooltip="Filter by a tag"),
        Binding("slash", "filter", "Filter", tooltip="Filter by words or tag:git; ! negates"),
        Binding(
            "b",
            "baseline",
            "Baseline",
            tooltip="Save these results as the baseline that eval guards",
        ),
        Binding(
            "enter", "preview", "Preview", tooltip="Replay it in Preview, where y asks why not"
        ),
        Binding("x", "delete", "Delete", tooltip="Delete this scenario"),
        Binding("escape", "back", show=False),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.rows: RowList[Result] = RowList(lambda result: result.scenario.id)
        self.filter = Filter("words, tag:git, !not", self.rows)
        self._summary, self._detail, self._noisy = (
            Shown(classes="summary"),
            Pane("Scenario"),
            Pane("False hits", id="noisy"),
        )
        self._study: Study | None = None
        self._only_failing = False
        self._changes: dict[str, Text] = {}

    def compose(self) -> ComposeResult:
        yield from (self._summary, self.rows, self.filter)
        yield Horizontal(self._detail, self._noisy, classes="lower")

    def on_resize(self) -> None:
        self._noisy.display = self.size.width >= 110
        self.update()

    def main_widget(self) -> Widget:
        return self.rows

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return bool(self.rows.current) or action not in ("edit", "preview", "delete", "baseline")

    def update(self) -> None:
        if figures := self.live.shown:
            self.live.jobs.start(
                "scenarios",
                "quick",
                lambda: figures.study.reasons,
                lambda _: self._show(figures.study),
            )
        else:
            self._summary.show(plain(self.live.problem or "Reading past sessions…", QUIET))

    def _fits(self, result: Result) -> bool:
        scenario, tags = (
            result.scenario,
            [f"tag:{tag.lower().replace(' ', '-')}" for tag in result.scenario.tags],
        )
        text = " ".join(
            [
                scenario.id,
                scenario.name,
                scenario.text,
                *scenario.tags,
                *scenario.expected,
                *result.false_hits,
            ]
        ).lower()
        return fits_words(
            self.filter.value, lambda w: w in (tags if w.startswith("tag:") else text)
        )

    def _show(self, study: Study) -> None:
        self._study, saved = study, self.live.saved
        scores = Scores(list(filter(self._fits, study.scores.results)))
        comparable = saved and saved.study is not study and saved.study.past is study.past
        diff = ScoreDiff(saved.study.scores, study.scores) if saved and comparable else None
        self._changes = (
            {
                s.scenario: Text("better", GOOD) if s.is_better else Text("worse", BAD)
                for s in reversed(diff.shifts)
            }
            if diff
            else {}
        )
        gate = self._against_baseline(study)
        summary = views.score_summary(scores, study.suite.runtime) if scores.results else None
        self._summary.show(
            stack(
                summary,
                shift_summary(diff) if diff else None,
                None if self._noisy.display else views.noisiest_line(scores),
                notes(list(map(str, study.scenario_problems))[:2], WARN),
            )
        )
        listed = [
            r
            for r in scores.results
            if not self._only_failing or not r.passes or r.scenario.id in self._changes
        ]
        empty = (
            "No scenario fits. Esc shows all."
            if study.expectations
            else f"{NO_SCENARIOS} Press J on a lesson in Lessons (1), or n to write one."
        )
        self.rows.show(
            ["", "Scenario*", ">P", ">R", ">F1", "", "Problems*"], listed, self._cells, empty=empty
        )
        set_title(self.rows, "Failing or changed" if self._only_failing else "Scenarios", gate)
        self._noisy.show(views.noisiest(scores, 30) or plain("No false hits.", QUIET))

    def _against_baseline(self, study: Study) -> str:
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
        figures = map(decimal, (result.counts.precision, result.counts.recall, result.counts.f1))
        return [
            views.mark(result),
            line(result.scenario.id),
            *figures,
            self._changes.get(result.scenario.id, ""),
            views.problems(result),
        ]

    def on_row_list_moved(self) -> None:
        result = self.rows.current
        reasons = self._study.reasons.get(result.scenario.id, {}) if self._study and result else {}
        self._detail.show(views.result_detail(result, reasons) if result else None)

    def on_row_list_chosen(self) -> None:
        self.action_preview()

    def on_input_changed(self) -> None:
        self.update()

    def action_preview(self) -> None:
        if result := self.rows.current:
            self.lab.preview(
                result.scenario, 0, next(iter(result.misses + result.false_hits), None)
            )

    def action_create(self) -> None:
        self.lab.writing.edit_scenario(None)

    def action_edit(self) -> None:
        if result := self.rows.current:
            self.lab.writing.edit_scenario(result.scenario)

    def action_delete(self) -> None:
        if result := self.rows.current:
            self.lab.writing.delete_scenario(result.scenario)

    def action_baseline(self) -> None:
        self.lab.writing.save_baseline()

    def action_failing(self) -> None:
        self._only_failing = not self._only_failing
        self.update()

    def action_filter(self) -> None:
        self.filter.open()

    def action_tag(self) -> None:
        def chosen(tag: str | None) -> None:
            if tag:
                self.filter.value, self.filter.display = f"tag:{tag.replace(' ', '-')}", True

        results = self._study.scores.results if self._study else []
        tags = Counter(tag for result in results for tag in result.scenario.tags)
        self.app.push_screen(
            Picker("Tags", [">Scenarios", "Tag*"], sorted(tags), lambda tag: [str(tags[tag]), tag]),
            chosen,
        )

    def action_back(self) -> None:
        self._only_failing = False
        self.filter.action_leave(True)
        self.update()
        self.lab.action_interrupt()
