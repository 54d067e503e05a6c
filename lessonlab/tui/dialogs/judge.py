"""The dialog in which a lesson's real hits are labelled right or wrong."""

from functools import partial

from textual.binding import Binding

from lessonlab.advice.judge.cases import Case, cases_for, record
from lessonlab.errors import LabError
from lessonlab.text import one_line
from lessonlab.tui.dialogs.general import Tool
from lessonlab.tui.live import Live
from lessonlab.tui.messages import Tell
from lessonlab.views.advice import case_view
from lessonlab.views.elements import QUIET, heading, plain, sections, stack

_CASES = 40
_GIST_CHARACTERS = 400


class Judge(Tool):
    """Asks about one hit after another. Each label is written at once."""

    BINDINGS = [
        Binding("y", "label(True)", "Should fire"),
        Binding("n", "label(False)", "Should not"),
        Binding("space,right", "skip", "Skip"),
        Binding("u,left", "back", "Take back"),
    ]

    def __init__(self, live: Live, name: str) -> None:
        if live.workbench.workspace.settings.read_only:
            raise LabError("The workspace is open read-only, so no label could be saved.")
        self._lesson = live.workbench.saved.library.find(name)
        super().__init__(live, f"Judge {self._lesson.stem}")
        self._cases: list[Case] = []
        self._answers: list[bool | None] = []

    def commits_on(self, key: str) -> bool:
        return key in ("y", "n", "u", "left")

    def on_mount(self) -> None:
        self.pane.show(plain("Finding hits…", QUIET))
        self.start(partial(cases_for, self.live.workbench.saved, self._lesson, _CASES), self._got)

    def _got(self, cases: list[Case]) -> None:
        self._cases = cases
        self._show()
        self.ask_afresh()

    def _show(self) -> None:
        lesson = self._lesson
        done = len(self._answers)
        gist = lesson.section("Rule") or lesson.text_field("description") or one_line(lesson.body)
        about = stack(heading(lesson.title), plain(gist[:_GIST_CHARACTERS]))
        tally = f"{self._answers.count(True)} right, {self._answers.count(False)} wrong."
        if done < len(self._cases):
            question = heading(f"Should it fire here? ({done + 1} of {len(self._cases)})")
            saving = plain(f"{tally} The text is saved as shown, in scenarios/judged.yaml.", QUIET)
            self.pane.show(sections(about, stack(question, case_view(self._cases[done])), saving))
        else:
            finished = plain(f"Nothing is left to judge in these sessions. {tally}")
            self.pane.show(sections(about, finished))

    def action_label(self, should_fire: bool) -> None:
        if len(self._answers) >= len(self._cases):
            return
        case = self._cases[len(self._answers)]
        try:
            plan = self.live.workbench.plan()
            record(plan, case, should_fire=should_fire)
            self.live.commit(plan.change(f"Judge {case.id}"))
        except LabError as error:
            self.post_message(Tell(str(error)))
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
            case = self._cases[len(self._answers) - 1]
            try:
                self.live.reverse("undo", f"Judge {case.id}")
            except LabError as error:
                self.post_message(Tell(str(error)))
                return
        self._answers.pop()
        self._show()
