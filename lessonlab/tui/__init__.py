"""The Textual app."""

import gc
import os
import sys

from lessonlab.workspace.root import Workspace

# At 60, a keystroke waits out two frames. Textual reads this when it is first imported.
os.environ.setdefault("TEXTUAL_FPS", "240")


def run(workspace: Workspace) -> None:
    """Open the app, and exit with its status."""
    gc.disable()  # Starting up makes no garbage worth collecting.
    from lessonlab.tui.app import LessonLab

    app = LessonLab(workspace)
    gc.freeze()  # Later collections then skip all of this, and never hold up a keystroke.
    gc.enable()
    sys.setswitchinterval(0.001)  # Background threads must hand over to typing quickly.
    app.run()
    sys.exit(app.return_code)
