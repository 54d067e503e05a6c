"""The dialog that drafts all the safe fixes at once."""

from rich.console import RenderableType
from textual.binding import Binding

from lessonlab.advice.suggest.tidy import Checklist
from lessonlab.tui.dialogs.general import JobDialog
from lessonlab.tui.live import Live
from lessonlab.views.elements import QUIET, plain, sections
from lessonlab.views.tidy import checklist_view, net_effect_view


class Tidy(JobDialog):
    """Shows the checklist. Its ticked lines go into the draft, to be saved as one change."""

    BINDINGS = [Binding("f", "stage", "Stage as a draft")]

    def __init__(self, live: Live) -> None:
        super().__init__(live, "Tidy the library")
        self._checklist: Checklist | None = None

    def on_mount(self) -> None:
        self.pane.show(plain("Trying the safe fixes…", QUIET))
        self.start(self._survey, self._got)

    def _survey(self) -> tuple[Checklist, RenderableType]:
        checklist = Checklist(self.live.workbench.saved, self.live.workbench.dismissed())
        ticks = checklist.ticked
        effect = net_effect_view(checklist, ticks, checklist.measure(ticks), in_the_app=True)
        return checklist, sections(effect, checklist_view(checklist, ticks))

    def _got(self, survey: tuple[Checklist, RenderableType]) -> None:
        self._checklist, view = survey
        self.pane.show(view)

    def action_stage(self) -> None:
        if self._checklist:
            lines = self._checklist.select(self._checklist.ticked)
            self.live.set_draft(self.live.draft.plus(edit for each in lines for edit in each.edits))
            self.close(None)
