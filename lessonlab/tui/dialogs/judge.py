"""The dialog in which real hits are labelled right or wrong."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

from rich.console import RenderableType
from rich.text import Text
from textual.binding import Binding
from textual.widget import Widget

from lessonlab.advice.judge.answers import (
    Answers,
    JudgedPrecision,
    VerdictChanges,
    judged_precision,
)
from lessonlab.advice.judge.cases import Case, Question, cases_about
from lessonlab.advice.judge.context import CaseContext, turns_around
from lessonlab.advice.judge.labelling import label_of
from lessonlab.errors import LabError
from lessonlab.scenarios.labels import Label
from lessonlab.study.precision import Precision
from lessonlab.study.study import Study
from lessonlab.tui.dialogs.general import JobDialog
from lessonlab.tui.dialogs.scenario import ShareLabel, when_masking_is_ready
from lessonlab.tui.dialogs.transcript import Transcript
from lessonlab.tui.live import Live
from lessonlab.tui.messages import OpenDialog, Tell
from lessonlab.tui.widgets.basic import Shown
from lessonlab.views.elements import QUIET, WARN, plain, stack
from lessonlab.views.judge import case_screen, standing_line

_CASES = 40
_ROOMY_HEIGHT = 32
_TURNS_IF_ROOMY = 4
_TURNS = 2
_JOBS = ("judge turns", "judge estimate", "masking")
_SKIPPED_A_DRAW = "Later draws count once the one that you skipped has an answer. u goes back."
_NO_CONTEXT = CaseContext([], [])


@dataclass(frozen=True)
class _Reply:
    """What was said to one question. A skip has no label."""

    case: Case
    question: Question
    label: Label | None = None
    taken: VerdictChanges | None = None

    @property
    def verdict(self) -> bool | None:
        return self.label.should_fire if self.label else None


@dataclass(frozen=True)
class _Opening:
    answers: Answers
    cases: list[Case]


class Judge(JobDialog):
    """Asks about one line after another, for one lesson or, with no name, for the library.

    Each answer is saved at once, as a private label.
    """

    DEFAULT_CSS = """
    Judge #standing { height: auto; min-height: 2; }
    """
    BINDINGS = [
        Binding("y", "label(True)", "Yes"),
        Binding("n", "label(False)", "No"),
        Binding("N", "none", "None"),
        Binding("space,right", "skip", "Skip"),
        Binding("u,left", "back", "Back"),
        Binding("o,enter", "open", "Session"),
        Binding("s", "share", "Share"),
    ]

    def __init__(self, live: Live, name: str | None = None) -> None:
        self._lessons = live.workbench.find([name] if name else [])
        self._name_judged = self._lessons[0].name if name else None
        self._heading = f"Judge {self._lessons[0].stem}" if name else "Judge the library"
        super().__init__(live, self._heading)
        self._standing = Shown(id="standing")
        self._answers: Answers | None = None
        self._cases: list[Case] = []
        self._replies: list[_Reply] = []
        self._contexts: dict[str, CaseContext] = {}
        self._first_estimate: Precision | None = None
        self._has_written = False

    def content(self) -> Iterable[Widget]:
        yield self._standing
        yield self.pane

    def commits_on(self, key: str) -> bool:
        return key in ("y", "n", "N", "u", "left")

    def on_mount(self) -> None:
        self.pane.show(plain("Finding hits…", QUIET))
        self.start(partial(self._find_cases, self.live.workbench.saved), self._got_cases)

    def on_unmount(self) -> None:
        for job in _JOBS:
            self.live.jobs.cancel(job)
        if self._has_written:
            self.live.measure()

    def _find_cases(self, study: Study) -> _Opening:
        answers = Answers(study)
        return _Opening(answers, cases_about(answers, self._lessons, _CASES))

    def _got_cases(self, opening: _Opening) -> None:
        self._answers = opening.answers
        self._cases = opening.cases
        self._show()
        self._estimate()
        self.ask_afresh()

    # Showing

    def _next(self) -> _Reply | None:
        """The question on the screen, as it would stand if it were skipped."""
        questions = [_Reply(case, own) for case in self._cases for own in case.questions]
        return next(iter(questions[len(self._replies) :]), None)

    def _show(self) -> None:
        if asked := self._next():
            number = self._cases.index(asked.case) + 1
            self.retitle(f"{self._heading}: {number} of {len(self._cases)}")
            self.pane.show(self._screen_of(asked.case))
        else:
            self.retitle(self._heading)
            self.pane.show(plain(self._ending()))

    def _screen_of(self, case: Case) -> RenderableType:
        reach = _TURNS_IF_ROOMY if self.app.size.height >= _ROOMY_HEIGHT else _TURNS
        if case.id not in self._contexts:
            work = partial(turns_around, case.transcript, case.excerpt.line, reach)
            self.live.jobs.start("judge turns", "quick", work, partial(self._got_turns, case))
        verdicts = [reply.verdict for reply in self._replies if reply.case is case]
        return case_screen(case, verdicts, self._contexts.get(case.id, _NO_CONTEXT), reach)

    def _got_turns(self, case: Case, context: CaseContext) -> None:
        self._contexts[case.id] = context
        self._show()

    def _ending(self) -> str:
        if not self._cases:
            return "There is nothing to judge in these sessions."
        verdicts = [reply.verdict for reply in self._replies]
        tally = f"{verdicts.count(True)} right, {verdicts.count(False)} wrong."
        ending = f"{tally} The labels stay private, on this machine."
        if len(self._cases) == _CASES or None in verdicts:
            ending += " Open Judge again for the rest."
        return ending

    def _estimate(self) -> None:
        """From the labels as they are saved, so that it is the figure that the table will show."""
        study = self.live.workbench.saved

        def work() -> JudgedPrecision:
            return judged_precision(Answers(study), self._name_judged)

        self.live.jobs.start("judge estimate", "asked", work, self._got_estimate)

    def _got_estimate(self, standing: JudgedPrecision) -> None:
        self._first_estimate = self._first_estimate or standing.precision
        estimate = standing_line(standing, self._first_estimate)
        self._standing.show(stack(estimate, self._skip_warning(standing)))

    def _skip_warning(self, standing: JudgedPrecision) -> Text | None:
        skipped = {reply.question.moment.id for reply in self._replies if reply.label is None}
        if standing.sample.next_id not in skipped:
            return None
        return plain(_SKIPPED_A_DRAW, WARN)

    # Keys

    def action_label(self, should_fire: bool) -> None:
        asked = self._next()
        answers = self._answers
        if asked is None or answers is None:
            return
        try:
            label = label_of(answers.study, asked.question.scored, should_fire=should_fire)
            taken = self._save(answers, label)
        except LabError as error:
            self.post_message(Tell(str(error)))
            return
        self._replies.append(_Reply(asked.case, asked.question, label, taken))
        self._labels_changed()

    def action_none(self) -> None:
        """For each lesson that is left on this line."""
        if asked := self._next():
            questions = asked.case.questions
            for _ in questions[questions.index(asked.question) :]:
                self.action_label(should_fire=False)

    def _save(self, answers: Answers, label: Label) -> VerdictChanges:
        taken = answers.take([label])
        try:
            self.live.workbench.label(taken.saved)
        except LabError:
            answers.take_back(taken)
            raise
        return taken

    def _labels_changed(self) -> None:
        self._has_written = True
        self._show()
        self._estimate()

    def action_skip(self) -> None:
        if asked := self._next():
            self._replies.append(asked)
            self._show()
            self._estimate()

    def action_back(self) -> None:
        if not self._replies or self._answers is None:
            return
        if taken := self._replies[-1].taken:
            try:
                self.live.workbench.label(taken.replaced)
                self.live.workbench.forget(taken.added)
            except LabError as error:
                self.post_message(Tell(str(error)))
                return
            self._answers.take_back(taken)
        self._replies.pop()
        self._labels_changed()

    def action_open(self) -> None:
        if asked := self._next():
            case = asked.case
            self.post_message(
                OpenDialog(partial(Transcript, self.live, case.transcript, case.excerpt.line))
            )

    def action_share(self) -> None:
        labels = [reply.label for reply in self._replies if reply.label]
        if not labels:
            self.post_message(Tell("Answer first. s then offers that answer as a scenario."))
            return
        sharing = OpenDialog(partial(ShareLabel, self.live, labels[-1]))
        when_masking_is_ready(self.live, partial(self.post_message, sharing))
