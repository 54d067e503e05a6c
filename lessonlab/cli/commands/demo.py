"""`lessonlab demo`."""

import json
import os
import tempfile
from pathlib import Path

import click

from lessonlab.cli.app import open_app, require_terminal
from lessonlab.text import printable
from lessonlab.workspace.root import Workspace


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
    from lessonlab.demo.workspace import write_demo

    if folder:
        write_demo(folder, size)
        sentence = f"Wrote the example workspace, with {size:,} simulated sessions, to {folder}."
        reply = {"workspace": str(folder.resolve()), "sessions": size}
        click.echo(json.dumps(reply) if as_json else printable(sentence))
        return
    require_terminal()
    with tempfile.TemporaryDirectory(prefix="lessonlab-", ignore_cleanup_errors=True) as scratch:
        os.environ.update(
            LESSONLAB_CACHE_DIR=f"{scratch}/cache", LESSONLAB_STATE_DIR=f"{scratch}/state"
        )
        click.echo(f"Simulating {size:,} sessions…", err=True)
        write_demo(Path(scratch, "demo"), size)
        open_app(Workspace.at(Path(scratch, "demo")))
