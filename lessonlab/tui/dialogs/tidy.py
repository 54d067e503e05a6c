"""The dialog that drafts all the safe fixes at once."""

from functools import partial

from textual.binding import Binding

from lessonlab.advice.suggest.tidy import Tidying, tidy
from lessonlab.tui.dialogs.general import JobDialog
from lessonlab.tui.live import Live
from lessonlab.views.elements import QUIET, plain
from lessonlab.views.tidy import tidying_view


class Tidy(JobDialog):
    """Shows one before-and-after. The fixes go into the draft, to be saved as one change."""

    BINDINGS = [Binding("f", "stage", "Stage as a draft")]

    def __init__(self, live: Live) -> None:
        super().__init__(live, "Tidy the library")
        self._tidying: Tidying | None = None

    def on_mount(self) -> None:
        self.pane.show(plain("Trying the safe fixes…", QUIET))
        self.start(partial(tidy, self.live.workbench.saved), self._got)

    def _got(self, tidying: Tidying) -> None:
        self._tidying = tidying
        self.pane.show(tidying_view(tidying, in_the_app=True))

    def action_stage(self) -> None:
        if self._tidying:
            self.live.set_draft(self.live.draft.plus(self._tidying.fixes.draft.edits))
            self.close(None)
