"""`lessonlab cache`."""

import click
from msgspec import Struct

from lessonlab.cli.shapes import shape
from lessonlab.replay.cache import cache_size, clear_cache, index_root
from lessonlab.text import printable


class CacheJson(Struct):
    path: str
    bytes: int
    cleared: bool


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
    reply = CacheJson(path=str(index_root()), bytes=cache_size(), cleared=clear and not dry_run)
    if reply.cleared:
        clear_cache()
    held = f"{reply.bytes / 1e6:,.1f} MB in {printable(reply.path)}"
    if as_json:
        click.echo(shape.as_json(reply))
    elif reply.cleared:
        click.echo(f"Cleared {held}")
    else:
        click.echo(held)
