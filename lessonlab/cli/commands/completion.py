"""`lessonlab completion`."""

import click
from click.shell_completion import get_completion_class


@click.command("completion")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the script that completes commands in a shell.

    \b
    eval "$(lessonlab completion bash)"
    """
    root = context.find_root().command
    completer = get_completion_class(shell)
    assert completer
    click.echo(completer(root, {}, "lessonlab", "_LESSONLAB_COMPLETE").source())
