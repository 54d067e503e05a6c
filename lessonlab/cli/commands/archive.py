"""`lessonlab archive`."""

import click

from lessonlab.advice.edit.effect import measure_change
from lessonlab.cli.invocation import Invocation
from lessonlab.cli.options import Texts, command, local
from lessonlab.cli.shapes.edit_effect import EditEffectJson, GainJson
from lessonlab.outcomes.effects import in_a_sentence
from lessonlab.views.edit_effect import effect_view
from lessonlab.views.elements import notes, sections


class ArchiveJson(EditEffectJson):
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
    effect = measure_change(call.study, change, names)
    reply = ArchiveJson(GainJson.of(effect), evidence)
    call.write(change, reply, lambda: sections(notes(lines, style=""), effect_view(effect)))
