"""Dialogs that undo, redo and list past changes."""

from typing import Literal

from lessonlab.changes.change import Change
from lessonlab.changes.undo_records import UndoAction
from lessonlab.tui.dialogs.confirm import Confirm
from lessonlab.tui.dialogs.general import Picker, Reader
from lessonlab.tui.live import Live
from lessonlab.tui.messages import OpenDialog
from lessonlab.views.changes import STEP_COLUMNS, change_view, step_cells
from lessonlab.workbench import Workbench
from lessonlab.workbench.core import PastChange


class Reverse(Confirm):
    """Undoes or redoes the next change. An undo can pass over it instead."""

    def __init__(self, live: Live, action: Literal["undo", "redo"]) -> None:
        self._asked: UndoAction = action
        self._step_title = live.workbench.next_title(action)
        option = "Pass over it" if action == "undo" else None
        super().__init__(live, f"{action.capitalize()}: {self._step_title}", option=option)
        self.done = "Undone: {title}." if action == "undo" else "Redone: {title}."

    @property
    def _action(self) -> UndoAction:
        return "skip" if self.option_is_on else self._asked

    def plan(self) -> Change:
        return self.workbench.reversing(self._action)

    def write(self, change: Change) -> None:
        self.workbench.reverse(self._action, self._step_title)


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
