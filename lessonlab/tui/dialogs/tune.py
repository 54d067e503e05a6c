"""The dialog that searches for better keywords."""

from collections.abc import Sequence
from functools import partial

from textual.binding import Binding

from lessonlab.advice.suggest.tune import Tuning, tune
from lessonlab.tui.dialogs.general import JobDialog
from lessonlab.tui.live import Live
from lessonlab.views.elements import QUIET, plain
from lessonlab.views.tidy import tuning_view


class Tune(JobDialog):
    """Tunes the named lessons, or with no names the whole library."""

    BINDINGS = [Binding("f", "stage", "Stage as a draft")]

    def __init__(self, live: Live, names: Sequence[str] | None = None) -> None:
        super().__init__(live, "Tune keywords")
        self._names = names
        self._tuning: Tuning | None = None

    def on_mount(self) -> None:
        study = self.live.workbench.saved
        lessons = list(study.library)
        if self._names is not None:
            lessons = [lesson for lesson in lessons if lesson.name in self._names]
        self.pane.show(plain("Searching…", QUIET))
        self.start(partial(tune, study, lessons), self._got)

    def _got(self, tuning: Tuning) -> None:
        self._tuning = tuning
        self.pane.show(tuning_view(tuning))

    def action_stage(self) -> None:
        if self._tuning is None:
            return
        if self._tuning.refusal:
            self.notify(self._tuning.refusal, severity="warning", markup=False)
        else:
            self.live.set_draft(self.live.draft.plus(self._tuning.draft.edits))
            self.close(None)
