"""The Textual app."""

import os
import sys

from lessonlab.workspace.root import Workspace


def run(workspace: Workspace) -> None:
    from lessonlab.tui.app import LessonLab

    if os.name == "posix":
        from multiprocessing import resource_tracker

        # It cannot start once Textual has captured standard error.
        resource_tracker.ensure_running()
    sys.setswitchinterval(0.001)  # Background threads must hand over to typing quickly.
    app = LessonLab(workspace)
    app.run()
    sys.exit(app.return_code)
