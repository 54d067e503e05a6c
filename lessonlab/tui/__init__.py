"""The Textual app."""

import gc
import os
import sys
from multiprocessing import resource_tracker

from lessonlab.workspace.root import Workspace


def run(workspace: Workspace) -> None:
    """Open the app, and exit with its status."""
    gc.disable()  # Starting up makes no garbage worth collecting.
    os.environ.setdefault("TEXTUAL_FPS", "240")  # At 60, a keystroke waits out two frames.
    from lessonlab.tui.app import LessonLab  # Textual reads that setting when it is imported.

    app = LessonLab(workspace)
    gc.freeze()  # Later collections then skip all of this, and never hold up a keystroke.
    gc.enable()
    if os.name == "posix":
        resource_tracker.ensure_running()  # It cannot start once Textual has standard error.
    sys.setswitchinterval(0.001)  # Background threads must hand over to typing quickly.
    app.run()
    sys.exit(app.return_code)
