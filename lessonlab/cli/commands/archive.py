"""`lessonlab archive`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from lessonlab.cli.options import command, local

if TYPE_CHECKING:
    from rich.console import RenderableType

    from lessonlab.cli.invocation import Invocation

Texts = tuple[str, ...]


@command("archive", writes=True)
@click.argument("lessons", nargs=-1, required=True)
@click.option("--reason", default="", help="Kept as archived_reason.")
@local
def archive(call: Invocation, lessons: Texts, reason: str, local: bool) -> None:
    """Retire lessons, and check that no runtime still loads them.

    \b
    lessonlab archive activate-venv-first --reason "same as use-virtualenv"
    """
    from lessonlab.evidence.effects import in_a_sentence

    change = call.workbench.archiving(lessons, reason, local=local)
    names = [call.study.library.find(lesson).name for lesson in lessons]
    evidence = {name: in_a_sentence(call.study.effects.by_name.get(name)) for name in names}

    def view() -> RenderableType | None:
        from lessonlab.views.elements import notes

        return notes((f"{name}: {sentence}" for name, sentence in evidence.items()), "")

    call.write(change, {"evidence": evidence}, view)
