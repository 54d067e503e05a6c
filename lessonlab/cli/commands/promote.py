"""`lessonlab promote`."""

import click

from lessonlab.advice.edit.effect import measure_change
from lessonlab.cli.invocation import Invocation
from lessonlab.cli.options import command, local
from lessonlab.cli.shapes.edit_effect import EditEffectJson, GainJson
from lessonlab.views.edit_effect import effect_view
from lessonlab.workbench import SOUL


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
