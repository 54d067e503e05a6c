"""The decorator that makes a command, and the options that several commands take."""

from collections.abc import Callable
from contextlib import closing
from functools import wraps
from typing import Any

import click

from lessonlab.cli.invocation import Invocation
from lessonlab.cli.workspace_options import WORKSPACE_NAMES, WORKSPACE_OPTIONS, open_workspace

Texts = tuple[str, ...]
"""The values of a repeatable option."""
all_rows = click.option("--all", "everything", is_flag=True, help="Show every row.")
local = click.option("--local", is_flag=True, help="Override a shared lesson with a local copy.")
_DRY_RUN = click.Option(["--dry-run"], is_flag=True, help="Show the change, and write nothing.")
_JSON = click.Option(["--json", "as_json"], is_flag=True, help="Print JSON.")


def command(name: str, *, writes: bool = False) -> Callable[[Callable[..., None]], click.Command]:
    """Declare a command on a workspace. The function gets an Invocation, then its own options."""

    def decorate(function: Callable[..., None]) -> click.Command:
        @wraps(function)
        def run(*, as_json: bool, dry_run: bool = False, **options: Any) -> None:
            own = {key: value for key, value in options.items() if key not in WORKSPACE_NAMES}
            call = Invocation(open_workspace(options), as_json=as_json, dry_run=dry_run)
            with closing(call):
                function(call, **own)

        built = click.command(name)(run)
        if writes:
            built.params.append(_DRY_RUN)
        built.params += [_JSON, *WORKSPACE_OPTIONS]
        return built

    return decorate
