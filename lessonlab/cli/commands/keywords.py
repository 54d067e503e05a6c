"""`lessonlab keywords`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from lessonlab.cli.options import command, local
from lessonlab.errors import LabError, did_you_mean

if TYPE_CHECKING:
    from rich.console import RenderableType

    from lessonlab.cli.invocation import Invocation

Texts = tuple[str, ...]


@command("keywords", writes=True)
@click.argument("lesson")
@click.option("--add", multiple=True, metavar="TEXT", help="Repeatable.")
@click.option("--remove", multiple=True, metavar="TEXT", help="Repeatable.")
@click.option(
    "--field",
    type=click.Choice(["keywords", "patterns", "session_categories"]),
    default="keywords",
    show_default=True,
)
@local
def keywords(
    call: Invocation, lesson: str, add: Texts, remove: Texts, field: str, local: bool
) -> None:
    """Edit a lesson's keywords, and show the effect on scenarios and sessions.

    \b
    lessonlab keywords worktree-per-task --remove git --add "git worktree" --dry-run
    lessonlab keywords cache-key-lockfile --field session_categories --add infrastructure
    """
    from lessonlab.advice.impact import impact_of, with_edits
    from lessonlab.changes.draft import Draft, ListEdit
    from lessonlab.cli.replies import impact_reply

    found = call.study.library.find(lesson)
    items, gone = found.items(field), []
    if not add and not remove:
        from lessonlab.views.elements import plain

        call.reply({"lesson": found.name, field: items}, lambda: plain("\n".join(items)))
        return
    for text in map(str.strip, remove):
        same = [item for item in items if item == text] or [
            i for i in items if i.lower() == text.lower()
        ]
        if not same:
            raise LabError(
                f"{found.name} has no {text!r} among its {field}.{did_you_mean(text, items)}"
            )
        gone += same
    edit = ListEdit.of(found, map(str.strip, add), gone, field)
    change = call.workbench.saving(Draft((edit,)), local=local)
    impact = impact_of(call.study, found.name, with_edits(call.study.snapshot, [edit]), limit=5)
    call.note(
        f"The pattern {pattern!r} ran away and was stopped." for pattern in _runaways(edit.added)
    )

    def view() -> RenderableType:
        from lessonlab.views.changes import impact_view

        return impact_view(impact)

    call.write(change, {"lesson": found.name, field: edit.after} | impact_reply(impact), view)


def _runaways(patterns: list[str]) -> set[str]:
    from lessonlab.matching.pattern_guard import guard

    return guard.runaways.intersection(patterns)
