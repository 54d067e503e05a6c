"""The options that commands share."""

import os
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click
import msgspec

from lessonlab.errors import LabError
from lessonlab.workspace.root import Workspace
from lessonlab.workspace.settings import RUNTIMES, window_start

Function = Callable[..., Any]
_PATH = click.Path(path_type=Path)
_WORKSPACE_OPTIONS = (
    click.option(
        "--workspace", type=_PATH, metavar="DIR", help="Default: the nearest one, going up."
    ),
    click.option(
        "--sessions",
        type=_PATH,
        multiple=True,
        help="A transcript, or a folder of them. Repeatable.",
    ),
    click.option(
        "--all-sessions", is_flag=True, help="Also use sessions that ran in other folders."
    ),
    click.option(
        "--runtime",
        type=click.Choice(RUNTIMES, case_sensitive=False),
        help="Replay everything under this.",
    ),
    click.option(
        "--scenarios", type=_PATH, metavar="DIR", help="Default: scenarios/ in the workspace."
    ),
    click.option("--category", metavar="NAME", help="For sessions whose record gives none."),
    click.option("--since", metavar="WHEN", help="A time window: 12h, 7d, 2w or 2026-03-01."),
    click.option("--read-only", is_flag=True, help="Refuse to write to the workspace."),
)
_SHARED = (
    "workspace",
    "sessions",
    "all_sessions",
    "runtime",
    "scenarios",
    "category",
    "since",
    "read_only",
)
_dry_run = click.option("--dry-run", is_flag=True, help="Show the change, and write nothing.")
all_rows = click.option("--all", "everything", is_flag=True, help="Show every row.")
local = click.option("--local", is_flag=True, help="Override a shared lesson with a local copy.")


def workspace_options(function: Function) -> Function:
    for option in reversed(_WORKSPACE_OPTIONS):
        function = option(function)
    return function


def open_workspace(options: dict[str, Any]) -> Workspace:
    """Options override lessonlab.toml. Paths in options start from the current folder."""
    given = {name: options[name] for name in _SHARED if options[name]}
    workspace = (
        Workspace.at(given.pop("workspace"))
        if "workspace" in given
        else Workspace.above(Path.cwd())
    )
    if "sessions" in given:
        given["sessions"] = tuple(map(os.path.abspath, given["sessions"]))
    if "scenarios" in given:
        places = given["scenarios"], workspace.root / given["scenarios"]
        found = next(filter(os.path.exists, places), None)
        if found is None:
            raise LabError(f"No scenarios at {given['scenarios']}: it does not exist.")
        given["scenarios"] = str(found.resolve())
    window_start(given.get("since"))
    return Workspace(workspace.root, msgspec.structs.replace(workspace.settings, **given))


def command(name: str, *, writes: bool = False) -> Callable[[Callable[..., None]], click.Command]:
    """The function gets an Invocation, then its own options."""

    def decorate(function: Callable[..., None]) -> click.Command:
        @wraps(function)
        def run(*, as_json: bool, dry_run: bool = False, **options: Any) -> None:
            from lessonlab.cli.invocation import Invocation

            own = {key: value for key, value in options.items() if key not in _SHARED}
            call = Invocation(open_workspace(options), as_json=as_json, dry_run=dry_run)
            try:
                function(call, **own)
            finally:
                call.close()

        built = click.command(name)(run)
        if writes:
            _dry_run(built)
        click.option("--json", "as_json", is_flag=True, help="Print JSON.")(built)
        for option in _WORKSPACE_OPTIONS:
            option(built)
        return built

    return decorate
