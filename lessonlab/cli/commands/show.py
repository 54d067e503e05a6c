"""`lessonlab show`."""

from typing import Any, Self

import click
from rich.console import RenderableType

from lessonlab.advice.lesson_detail import TriggerRate, latest_loads, profile_of
from lessonlab.cli.invocation import Invocation
from lessonlab.cli.options import command
from lessonlab.cli.shapes.lessons import BreachJson, ExampleJson, IntervalJson, LoadJson, RowJson
from lessonlab.cli.shapes.outcomes import EffectJson, ProxyJson, RecallJson
from lessonlab.cli.shapes.shape import Shape
from lessonlab.study.caveats import caveats
from lessonlab.study.estimates import estimates_of
from lessonlab.study.precision import value_of
from lessonlab.study.table import table_rows
from lessonlab.views.elements import heading, sections, stack
from lessonlab.views.invocations import load_lines
from lessonlab.views.lesson_detail import lesson_report


class TriggerJson(Shape):
    kind: str
    text: str
    sessions: int
    rate: float | None
    ignored_by: list[str]
    tokens: int
    estimated_precision: float | None
    estimate: IntervalJson | None

    @classmethod
    def of(cls, trigger: TriggerRate, /, **computed: Any) -> Self:
        return super().of(trigger, estimated_precision=value_of(trigger.estimate), **computed)


class ShowJson(RowJson):
    sessions: int
    text: str
    triggers: list[TriggerJson]
    hits: list[ExampleJson]
    breaches: list[BreachJson]
    loads: list[LoadJson]
    injections_by_channel: dict[str, int]
    effect: EffectJson | None
    recall: RecallJson | None
    journal: ProxyJson | None


@command("show")
@click.argument("lesson")
@click.option(
    "--hits", default=10, type=click.IntRange(0), show_default=True, help="How many to show."
)
def show(call: Invocation, lesson: str, hits: int) -> None:
    """Show a lesson's triggers, rates, evidence and hits.

    \b
    lessonlab show worktree-per-task --hits 30
    """
    study = call.study
    rule = study.library.find_rule(lesson)
    name = rule.name
    (row,) = table_rows(study, study, estimates_of(study), rule)
    profile = profile_of(study, name, hits)
    loads = latest_loads(study.history, row.recorded_use, hits)
    reply = ShowJson.of(
        row,
        sessions=len(study.history),
        text=rule.text,
        triggers=profile.triggers,
        hits=profile.hits,
        breaches=profile.breaches,
        loads=loads,
        injections_by_channel=profile.injections_by_channel,
        effect=study.effects.by_name.get(name),
        recall=study.recall.by_lesson[study.recall.main_group].get(name),
        journal=next((proxy for proxy in study.proxies if proxy.lesson == name), None),
    )

    def view() -> RenderableType:
        latest = stack(heading("Latest loads"), load_lines(loads, with_places=True))
        return sections(lesson_report(study, row, profile, rule.rule), latest if loads else None)

    call.note(caveats(study))
    call.reply(reply, view)
