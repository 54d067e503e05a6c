"""Dialogs that undo, redo and list past changes."""

from lessonlab.changes.change import Change
from lessonlab.changes.undo import Action
from lessonlab.tui.dialogs.confirm import Confirm
from lessonlab.tui.dialogs.general import Picker, Reader
from lessonlab.tui.live import Live
from lessonlab.tui.messages import OpenDialog
from lessonlab.views.changes import STEP_COLUMNS, change_view, step_cells
from lessonlab.workbench import PastChange, Workbench


class Undo(Confirm):
    DONE = "Undone: {title}."

    def __init__(self, live: Live) -> None:
        self._step_title = live.workbench.next_title("undo")
        super().__init__(live, f"Undo: {self._step_title}", option="Pass over it")

    @property
    def _action(self) -> Action:
        return "skip" if self.option_is_on else "undo"

    def plan(self) -> Change:
        return self.workbench.reversing(self._action)

    def write(self, change: Change) -> None:
        self.live.reverse(self._action, self._step_title)


class Redo(Confirm):
    DONE = "Redone: {title}."

    def __init__(self, live: Live) -> None:
        self._step_title = live.workbench.next_title("redo")
        super().__init__(live, f"Redo: {self._step_title}")

    def plan(self) -> Change:
        return self.workbench.reversing("redo")

    def write(self, change: Change) -> None:
        self.live.reverse("redo", self._step_title)


class PastChanges(Picker[PastChange]):
    """The undo history. Picking a change shows its diff."""

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(
            "Changes, newest first (u undoes, U redoes)",
            STEP_COLUMNS,
            workbench.past_changes(),
            cells=lambda past: step_cells(past.step, past.undone),
            words=lambda past: past.step.title,
        )
        self._workbench = workbench

    def picked(self, item: PastChange) -> None:
        def diff() -> Reader:
            change = self._workbench.change_of(item.step)
            return Reader(item.step.title, change_view(change, self._workbench.workspace))

        self.post_message(OpenDialog(diff))
