"""`lessonlab demo`."""

import os
import tempfile
from pathlib import Path

import click
from msgspec import Struct

from lessonlab.cli.shapes import shape
from lessonlab.cli.workspace_options import open_app, require_terminal
from lessonlab.demo.workspace import write_demo
from lessonlab.text import printable
from lessonlab.workspace.root import Workspace


class DemoJson(Struct):
    workspace: str
    sessions: int


@click.command("demo")
@click.option(
    "--to",
    "folder",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="Write it there, and do not open it.",
)
@click.option(
    "--size", default=1200, type=click.IntRange(1), show_default=True, help="Sessions to simulate."
)
@click.option("--json", "as_json", is_flag=True, help="With --to, print JSON.")
def demo(folder: Path | None, size: int, as_json: bool) -> None:
    """Open a scratch copy of the example library, with a simulated history.

    \b
    lessonlab demo
    lessonlab demo --to /tmp/demo && lessonlab list --workspace /tmp/demo
    """
    if folder is None:
        _open_scratch_copy(size)
        return
    write_demo(folder, size)
    if as_json:
        click.echo(shape.as_json(DemoJson(workspace=str(folder.resolve()), sessions=size)))
    else:
        place = printable(str(folder))
        click.echo(f"Wrote the example workspace, with {size:,} simulated sessions, to {place}.")


def _open_scratch_copy(size: int) -> None:
    require_terminal()
    with tempfile.TemporaryDirectory(prefix="lessonlab-", ignore_cleanup_errors=True) as scratch:
        os.environ["LESSONLAB_CACHE_DIR"] = f"{scratch}/cache"
        os.environ["LESSONLAB_STATE_DIR"] = f"{scratch}/state"
        click.echo(f"Simulating {size:,} sessions…", err=True)
        root = Path(scratch, "demo")
        write_demo(root, size)
        open_app(Workspace.at(root))
