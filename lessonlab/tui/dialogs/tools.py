"""Dialogs for judging hits, tuning keywords and comparing lesson sets."""

from collections.abc import Iterable, Sequence
from functools import partial

from textual.binding import Binding
from textual.widget import Widget

from lessonlab.advice.compare.comparison import Comparison, compare
from lessonlab.advice.judge.cases import Case, cases_for, record
from lessonlab.advice.keywords.tune import Tuning, tune
from lessonlab.errors import LabError
from lessonlab.lessons.lesson import Lesson
from lessonlab.text import one_line
from lessonlab.tui.base import Dialog
from lessonlab.tui.dialogs.general import labelled
from lessonlab.tui.widgets.basic import Field, Pane
from lessonlab.views.advice import blame_table, case_view, comparison_summary, tuning_view
from lessonlab.views.elements import BAD, QUIET, heading, plain, sections, stack

_CASES = 40
_BLAMED = 200


class _Tool(Dialog[None]):
    """Shows the progress of its job, and stops it on closing."""

    def __init__(self, title: str) -> None:
        super().__init__(title)
        self.pane = Pane()

    def content(self) -> Iterable[Widget]:
        yield self.pane

    def failed(self, problem: str) -> None:
        self.pane.show(plain(problem, BAD))

    def on_unmount(self) -> None:
        self.lab.live.jobs.cancel("tool")


class Judge(_Tool):
    BINDINGS = [
        Binding("y", "label(True)", "Should fire"),
        Binding("n", "label(False)", "Should not"),
        Binding("space,right", "skip", "Skip"),
        Binding("u,left", "back", "Take back"),
    ]

    def __init__(self, lesson: Lesson) -> None:
        super().__init__(f"Judge {lesson.stem}")
        self._lesson = lesson
        self._cases: list[Case] = []
        self._answers: list[bool | None] = []

    def on_mount(self) -> None:
        live = self.lab.live
        self.pane.show(plain("Finding hits…", QUIET))
        live.jobs.start(
            "tool",
            "asked",
            partial(cases_for, live.workbench.saved, self._lesson, _CASES),
            self._got,
            self.failed,
        )

    def _got(self, cases: list[Case]) -> None:
        self._cases = cases
        self._show()

    def _show(self) -> None:
        lesson, done = self._lesson, len(self._answers)
        gist = lesson.section("Rule") or lesson.text_field("description") or one_line(lesson.body)
        about = stack(
            heading(lesson.title),
            plain(gist[:400]),
        )
        tally = f"{self._answers.count(True)} right, {self._answers.count(False)} wrong."
        if done < len(self._cases):
            question = heading(f"Should it fire here? ({done + 1} of {len(self._cases)})")
            saving = plain(f"{tally} The text is saved as shown, in scenarios/judged.yaml.", QUIET)
            self.pane.show(sections(about, stack(question, case_view(self._cases[done])), saving))
        else:
            self.pane.show(
                sections(about, plain(f"Nothing is left to judge in these sessions. {tally}"))
            )

    def action_label(self, should_fire: bool) -> None:
        if len(self._answers) < len(self._cases):
            case, live = self._cases[len(self._answers)], self.lab.live
            try:
                plan = live.workbench.plan()
                record(plan, case, should_fire=should_fire)
                live.commit(plan.change(f"Judge {case.id}"))
            except LabError as error:
                self.lab.tell(str(error))
                return
            self._answers.append(should_fire)
            self._show()

    def action_skip(self) -> None:
        if len(self._answers) < len(self._cases):
            self._answers.append(None)
            self._show()

    def action_back(self) -> None:
        if not self._answers:
            return
        if self._answers[-1] is not None:
            title, live = f"Judge {self._cases[len(self._answers) - 1].id}", self.lab.live
            try:
                live.workbench.undo_log.reverse("undo", title)
            except LabError as error:
                self.lab.tell(str(error))
                return
            live.reload()
        self._answers.pop()
        self._show()


class Tune(_Tool):
    BINDINGS = [Binding("f", "stage", "Stage as a draft")]

    def __init__(self, names: Sequence[str] | None) -> None:
        super().__init__("Tune keywords")
        self._names = names
        self._tuning: Tuning | None = None

    def on_mount(self) -> None:
        study = self.lab.live.workbench.saved
        lessons = [x for x in study.library if self._names is None or x.name in self._names]
        self.pane.show(plain("Searching…", QUIET))
        self.lab.live.jobs.start(
            "tool", "asked", partial(tune, study, lessons), self._got, self.failed
        )

    def _got(self, tuning: Tuning) -> None:
        self._tuning = tuning
        self.pane.show(tuning_view(tuning))

    def action_stage(self) -> None:
        if self._tuning:
            self.lab.live.set_draft(self.lab.live.workbench.draft.plus(self._tuning.edits))
            self.close(None)


class Compare(_Tool):
    BINDINGS = [
        Binding("enter", "run", "Compare", priority=True),
        Binding("tab", "app.focus_next", "Next field"),
    ]

    def __init__(self) -> None:
        super().__init__("Compare two lesson sets")
        self._a, self._b = Field(), Field()

    def content(self) -> Iterable[Widget]:
        drafting = bool(self.lab.live.workbench.draft)
        self._a.placeholder, self._b.placeholder = (
            ("saved", "draft") if drafting else ("HEAD", "saved")
        )
        yield from (labelled("A", self._a), labelled("B", self._b), self.pane)

    def on_mount(self) -> None:
        self.pane.show(
            plain(
                "Each side is a folder, several joined by +, a git revision, `saved` or "
                "`draft`.\nFor example: saved+../shared/lessons",
                QUIET,
            )
        )

    def action_run(self) -> None:
        workbench = self.lab.live.workbench
        a, b = (field.value.strip() or field.placeholder for field in (self._a, self._b))
        self.pane.show(plain("Replaying both…", QUIET))
        self.lab.live.jobs.start(
            "tool",
            "asked",
            lambda: compare(workbench.saved, a, b, workbench.current),
            self._got,
            self.failed,
        )

    def _got(self, comparison: Comparison) -> None:
        self.pane.show(
            sections(comparison_summary(comparison), blame_table(comparison.lessons[:_BLAMED]))
        )
