"""The options that choose a workspace and override its settings, and opening it."""

import os
import sys
from pathlib import Path
from typing import Any

import click
import msgspec

from lessonlab.errors import LabError
from lessonlab.workspace.root import Workspace
from lessonlab.workspace.settings import RUNTIMES, window_start

_PATH = click.Path(path_type=Path)
WORKSPACE_OPTIONS = (
    click.Option(
        ["--workspace"], type=_PATH, metavar="DIR", help="Default: the nearest one, going up."
    ),
    click.Option(
        ["--sessions"],
        type=_PATH,
        multiple=True,
        help="A transcript, or a folder of them. Repeatable.",
    ),
    click.Option(
        ["--all-sessions"], is_flag=True, help="Also use sessions that ran in other folders."
    ),
    click.Option(
        ["--runtime"],
        type=click.Choice(RUNTIMES, case_sensitive=False),
        help="Replay everything under this.",
    ),
    click.Option(
        ["--scenarios"], type=_PATH, metavar="DIR", help="Default: scenarios/ in the workspace."
    ),
    click.Option(["--category"], metavar="NAME", help="For sessions whose record gives none."),
    click.Option(["--since"], metavar="WHEN", help="A time window: 12h, 7d, 2w or 2026-03-01."),
    click.Option(["--read-only"], is_flag=True, help="Refuse to write to the workspace."),
)
WORKSPACE_NAMES = frozenset(option.name for option in WORKSPACE_OPTIONS)


def open_workspace(options: dict[str, Any]) -> Workspace:
    """Open the workspace. Options override lessonlab.toml; their paths start from here."""
    given = {name: value for name, value in options.items() if name in WORKSPACE_NAMES and value}
    if "workspace" in given:
        workspace = Workspace.at(given.pop("workspace"))
    else:
        workspace = Workspace.above(Path.cwd())
    if "sessions" in given:
        given["sessions"] = tuple(map(os.path.abspath, given["sessions"]))
    if "scenarios" in given:
        given["scenarios"] = str(_find_scenarios(given["scenarios"], workspace))
    window_start(given.get("since"))  # Refuses a bad window before any work is done.
    return Workspace(workspace.root, msgspec.structs.replace(workspace.settings, **given))


def _find_scenarios(given: Path, workspace: Workspace) -> Path:
    for path in (given, workspace.root / given):
        if os.path.exists(path):
            return path.resolve()
    raise LabError(f"No scenarios at {given}: it does not exist.")


def require_terminal() -> None:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise LabError("The app needs a terminal. For scripts there are commands: lessonlab --help")


def open_app(workspace: Workspace) -> None:
    require_terminal()
    # Here, so that --help and the commands do not pay for the app's imports.
    from lessonlab.tui import run

    run(workspace)
