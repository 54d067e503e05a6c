"""`lessonlab redo`."""

from lessonlab.cli.invocation import Invocation
from lessonlab.cli.options import command


@command("redo", writes=True)
def redo(call: Invocation) -> None:
    """Make the last undone change again.

    \b
    lessonlab redo
    """
    workbench = call.workbench
    change = workbench.reversing("redo") if call.dry_run else workbench.reverse("redo")
    call.report(change, done="Redone: {title}.")
