"""`lessonlab archive`, `restore` and `promote`."""

import click

from lessonlab.advice.edit.effect import measure_change
from lessonlab.changes.promote import SOUL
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


@command("restore", writes=True)
@click.argument("lessons", nargs=-1, required=True)
@click.option("--remove-rule", is_flag=True, help="Also take a promoted rule out of its file.")
def restore(call: Invocation, lessons: Texts, remove_rule: bool) -> None:
    """Bring archived lessons back.

    \b
    lessonlab restore follow-through --remove-rule
    """
    call.write(call.workbench.restoring(lessons, remove_rule=remove_rule))


@command("promote", writes=True)
@click.argument("lesson")
@click.option("--section", metavar="NAME", help="Default: Behavioral Pull in SOUL.md, else Rules.")
@click.option("--to", "target", metavar="FILE", default=SOUL, show_default=True)
@click.option("--text", "rule", metavar="RULE", help="Default: the lesson's `## Rule` section.")
@local
def promote(
    call: Invocation, lesson: str, section: str | None, target: str, rule: str | None, local: bool
) -> None:
    """Move a lesson's rule to SOUL.md, and archive the lesson.

    \b
    lessonlab promote follow-through --section "Behavioral Pull" --dry-run
    lessonlab promote quote-paths --to AGENTS.md --text "Quote every path."
    """
    workbench = call.workbench
    change = workbench.promoting(lesson, target=target, section=section, rule=rule, local=local)
    effect = measure_change(call.study, change, [call.study.library.find(lesson).name])
    call.write(change, EditEffectJson(GainJson.of(effect)), lambda: effect_view(effect))
