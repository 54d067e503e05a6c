"""The lessons' names, on screen before NumPy and the rest of the app have been imported."""

from lessonlab.lessons.files import Files
from lessonlab.lessons.lesson import Lesson
from lessonlab.lessons.library import Library
from lessonlab.runtimes.gptme.folders import own_folders
from lessonlab.tui.widgets.basic import set_title
from lessonlab.tui.widgets.row_list import RowList
from lessonlab.workspace.root import Workspace


class FirstPaint(RowList[Lesson]):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(id)
        self._lessons = sorted(
            Library(Files(workspace), own_folders(workspace)), key=lambda x: x.name
        )
        set_title(self, "Lessons", "loading…")

    def on_mount(self) -> None:
        self.show(["", "Lesson*"], self._lessons, lambda lesson: ["", lesson.stem], widths=[1, 20])
