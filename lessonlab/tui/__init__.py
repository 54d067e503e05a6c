"""The Textual app."""

import gc
import os
import sys

from lessonlab.workspace.root import Workspace


def run(workspace: Workspace) -> None:
    gc.disable()  # Until the first paint. Starting up makes no garbage worth collecting.
    os.environ.setdefault("TEXTUAL_FPS", "240")  # At 60, a keystroke waits out two frames.
    from lessonlab.tui.app import LessonLab

    if os.name == "posix":
        from multiprocessing import resource_tracker

        # It cannot start once Textual has captured standard error.
        resource_tracker.ensure_running()
    sys.setswitchinterval(0.001)  # Background threads must hand over to typing quickly.
    app = LessonLab(workspace)
    app.run()
    sys.exit(app.return_code)
