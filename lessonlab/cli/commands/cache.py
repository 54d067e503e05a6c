"""`lessonlab cache`."""

import json

import click

from lessonlab.text import printable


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
