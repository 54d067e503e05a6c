"""`lessonlab completion`."""

import click
from click.shell_completion import BashComplete, FishComplete, ShellComplete, ZshComplete

_SHELLS: dict[str, type[ShellComplete]] = {
    "bash": BashComplete,
    "zsh": ZshComplete,
    "fish": FishComplete,
}


@click.command("completion")
@click.argument("shell", type=click.Choice(list(_SHELLS)))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the script that completes commands in a shell.

    \b
    eval "$(lessonlab completion bash)"
    """
    root = context.find_root().command
    click.echo(_SHELLS[shell](root, {}, "lessonlab", "_LESSONLAB_COMPLETE").source())
