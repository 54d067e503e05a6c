"""`lessonlab compare`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from lessonlab.cli.options import all_rows, command

if TYPE_CHECKING:
    from rich.console import RenderableType

    from lessonlab.cli.invocation import Invocation


@command("compare")
@click.argument("a")
@click.argument("b", default="saved")
@all_rows
def compare(call: Invocation, a: str, b: str, everything: bool) -> None:
    """Compare two lesson sets on this workspace's scenarios and sessions.

    Each is a workspace or lesson folder, several joined by +, a git revision, or `saved`: this
    workspace as it is, which is the default for B.

    \b
    lessonlab compare HEAD~5
    lessonlab compare saved saved+../shared/lessons
    """
    from lessonlab.advice.compare.comparison import compare as run

    comparison = run(call.study, a, b)
    call.note(call.study.suite.files.problems)
    if not (comparison.sessions or comparison.scenarios):
        call.note(["There are no sessions and no scenarios to compare on. Try --sessions PATH."])

    def view() -> RenderableType:
        from lessonlab.views.advice import blame_table, comparison_summary
        from lessonlab.views.elements import sections

        return sections(
            comparison_summary(comparison),
            blame_table(comparison.lessons[: None if everything else 20]),
        )

    call.reply(vars(comparison), view)
