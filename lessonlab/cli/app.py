"""Opens the app."""

import sys

from lessonlab.errors import LabError
from lessonlab.workspace.root import Workspace


def require_terminal() -> None:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise LabError("The app needs a terminal. For scripts there are commands: lessonlab --help")


def open_app(workspace: Workspace) -> None:
    require_terminal()
    # Here, so that --help and the commands do not pay for the app's imports.
    from lessonlab.tui import run

    run(workspace)
