"""`lessonlab restore`."""

import click

from lessonlab.cli.invocation import Invocation
from lessonlab.cli.options import Texts, command


@command("restore", writes=True)
@click.argument("lessons", nargs=-1, required=True)
@click.option("--remove-rule", is_flag=True, help="Also take a promoted rule out of its file.")
def restore(call: Invocation, lessons: Texts, remove_rule: bool) -> None:
    """Bring archived lessons back.

    \b
    lessonlab restore follow-through --remove-rule
    """
    call.write(call.workbench.restoring(lessons, remove_rule=remove_rule))
