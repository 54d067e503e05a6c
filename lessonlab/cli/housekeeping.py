"""demo, cache and completion, and opening the app."""

import json
import os
import sys
import tempfile
from pathlib import Path

import click

from lessonlab.errors import LabError
from lessonlab.text import printable
from lessonlab.workspace.root import Workspace


def _require_terminal() -> None:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise LabError("The app needs a terminal. For scripts there are commands: lessonlab --help")


def open_app(workspace: Workspace) -> None:
    _require_terminal()
    from lessonlab.tui import run

    run(workspace)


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
    _require_terminal()
    with tempfile.TemporaryDirectory(prefix="lessonlab-", ignore_cleanup_errors=True) as scratch:
        os.environ.update(
            LESSONLAB_CACHE_DIR=f"{scratch}/cache", LESSONLAB_STATE_DIR=f"{scratch}/state"
        )
        click.echo(f"Simulating {size:,} sessions…", err=True)
        write_demo(Path(scratch, "demo"), size)
        open_app(Workspace.at(Path(scratch, "demo")))


@click.command("cache")
@click.option("--clear", is_flag=True, help="Delete it. The undo history is not part of it.")
@click.option("--dry-run", is_flag=True, help="Delete nothing.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.option("--workspace", hidden=True, expose_value=False)
def cache(clear: bool, dry_run: bool, as_json: bool) -> None:
    """Show the size of the transcript cache, which all workspaces share, or clear it.

    \b
    lessonlab cache --clear
    """
    from lessonlab.replay.cache import cache_size, clear_cache, index_root

    size, cleared = cache_size(), clear and not dry_run
    if cleared:
        clear_cache()
    sentence = (
        f"{'Cleared ' if cleared else ''}{size / 1e6:,.1f} MB in {printable(str(index_root()))}"
    )
    click.echo(
        json.dumps({"path": str(index_root()), "bytes": size, "cleared": cleared})
        if as_json
        else sentence
    )


@click.command("completion")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the script that completes commands in a shell.

    \b
    eval "$(lessonlab completion bash)"
    """
    from click.shell_completion import get_completion_class

    script = get_completion_class(shell)
    assert script is not None
    click.echo(script(context.find_root().command, {}, "lessonlab", "_LESSONLAB_COMPLETE").source())
