"""`lessonlab archive`."""

import click
from msgspec import Struct

from lessonlab.cli.invocation import Invocation
from lessonlab.cli.options import Texts, command, local
from lessonlab.evidence.effects import in_a_sentence
from lessonlab.views.elements import notes


class ArchiveJson(Struct):
    evidence: dict[str, str]


@command("archive", writes=True)
@click.argument("lessons", nargs=-1, required=True)
@click.option("--reason", default="", help="Kept as archived_reason.")
@local
def archive(call: Invocation, lessons: Texts, reason: str, local: bool) -> None:
    """Retire lessons, and check that no runtime still loads them.

    \b
    lessonlab archive activate-venv-first --reason "same as use-virtualenv"
    """
    change = call.workbench.archiving(lessons, reason, local=local)
    effects = call.study.effects.by_name
    names = [lesson.name for lesson in call.workbench.find(lessons)]
    evidence = {name: in_a_sentence(effects.get(name)) for name in names}
    lines = [f"{name}: {sentence}" for name, sentence in evidence.items()]
    call.write(change, ArchiveJson(evidence=evidence), lambda: notes(lines, style=""))
