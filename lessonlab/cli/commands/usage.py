"""`lessonlab usage`."""

from typing import Any, Self

import click
from msgspec import Struct, field
from rich.console import RenderableType

from lessonlab.cli.invocation import Invocation
from lessonlab.cli.measuring import ROWS, reply_with_inputs
from lessonlab.cli.options import all_rows, command
from lessonlab.cli.shapes.shape import Shape, iso
from lessonlab.replay.history import History
from lessonlab.study.context_cost import ContextCost, LoadComparison, LoadedText, context_costs_of
from lessonlab.study.cost import Cost
from lessonlab.study.study import Study
from lessonlab.study.what_ifs import WhatIf, what_ifs_of
from lessonlab.views import usage as views
from lessonlab.views.context_cost import context_cost_footnote, context_cost_view
from lessonlab.views.elements import rows_table, sections

_LESSONS_SHOWN = 10
_SECTIONS_SHOWN = 20


class SectionJson(Shape):
    section: str
    line: int
    level: int
    tokens: int


class LoadedFileJson(Shape):
    file: str
    tokens: int
    sections: list[SectionJson]


class ListedJson(Shape):
    lesson: str
    tokens: int


class ListingJson(Shape):
    tokens: int
    other_tokens: int | None
    skills: list[ListedJson]


class LoadDifferenceJson(Shape):
    file: str
    tokens: int | None
    recorded_tokens: int | None


class LoadComparisonJson(Shape):
    session: str
    time: str | None
    files_changed: bool
    differences: list[LoadDifferenceJson]

    @classmethod
    def of(cls, comparison: LoadComparison, /, **computed: Any) -> Self:
        return super().of(
            comparison,
            session=comparison.session.id,
            time=iso(comparison.session.started),
            **computed,
        )


class ContextCostJson(Shape):
    harness: str = field(name="client")
    sessions: int
    tokens: float = field(name="tokens_per_session")
    always: int = field(name="always_loaded_tokens")
    injected_tokens: float | None
    files: list[LoadedFileJson]
    listing: ListingJson = field(name="skill_listing")
    comparison: LoadComparisonJson | None = field(name="recorded")

    @classmethod
    def of(cls, cost: ContextCost, /, **computed: Any) -> Self:
        files = [_file_json(file, cost.texts) for file in cost.files]
        return super().of(cost, injected_tokens=cost.injected.tokens, files=files, **computed)


def _file_json(file: LoadedText, texts: list[LoadedText]) -> LoadedFileJson:
    parts = [
        SectionJson.of(loaded.section, section=loaded.section.title)
        for loaded in texts
        if loaded.section and loaded.file == file.file
    ]
    return LoadedFileJson.of(file, sections=parts)


class UseJson(Shape):
    injections: int
    used: int
    tokens: int
    unused_tokens: int
    rate: float | None = field(name="use_rate")


class RouteUseJson(UseJson):
    point: str
    channel: str


class LessonUseJson(UseJson):
    lesson: str


class SpendJson(Shape):
    injections: int
    tokens: int


class RouteSpendJson(SpendJson):
    point: str
    channel: str


class LessonSpendJson(SpendJson):
    lesson: str


class SessionSpendJson(Struct):
    session: str
    tokens: int


class CostJson(SpendJson):
    tokens_per_session: float | None
    routes: list[RouteSpendJson]
    lessons: list[LessonSpendJson]
    sessions: list[SessionSpendJson]


class WhatIfJson(Shape):
    change: str
    tokens_saved: int
    share_saved: float | None
    injections_saved: int
    scenario_hits_lost: int | None
    false_hits_gone: int | None


class UsageJson(UseJson):
    clients: list[ContextCostJson]
    left_out: dict[str, int]
    routes: list[RouteUseJson]
    lessons: list[LessonUseJson]
    cost: CostJson
    what_ifs: list[WhatIfJson]


@command("usage")
@click.option("--what-ifs/--no-what-ifs", default=True, help="Each one is a replay of all history.")
@all_rows
def usage(call: Invocation, what_ifs: bool, everything: bool) -> None:
    """Show what a session pays, and how often injected lessons are used.

    \b
    lessonlab usage --no-what-ifs
    """
    study = call.study
    tried = what_ifs_of(study) if what_ifs else []
    costs = context_costs_of(study)
    reply = _json(study, costs, tried, everything=everything)
    reply_with_inputs(call, reply, lambda: _view(study, costs, tried, everything=everything))


def _json(
    study: Study, costs: list[ContextCost], tried: list[WhatIf], *, everything: bool
) -> UsageJson:
    measured = study.usage
    routes = [
        RouteUseJson.of(use, point=point, channel=channel)
        for (point, channel), use in measured.by_route.items()
    ]
    lessons = [LessonUseJson.of(use, lesson=name) for name, use in measured.by_lesson.items()]
    return UsageJson.of(
        measured.total,
        clients=costs,
        left_out=measured.left_out,
        routes=routes,
        lessons=sorted(lessons, key=lambda lesson: -lesson.unused_tokens),
        cost=_cost_json(study.cost, study.history, everything=everything),
        what_ifs=tried,
    )


def _cost_json(cost: Cost, history: History, *, everything: bool) -> CostJson:
    routes = [
        RouteSpendJson.of(spend, point=cost.point_name(kind), channel=channel.label)
        for (kind, channel), spend in cost.by_route.items()
    ]
    lessons = [
        LessonSpendJson.of(spend, lesson=name)
        for name, spend in cost.by_lesson.items()
        if spend.injections
    ]
    sessions = [
        SessionSpendJson(session=history.sessions[number].id, tokens=int(cost.by_session[number]))
        for number in cost.costliest_sessions(len(history.sessions) if everything else ROWS)
    ]
    return CostJson.of(
        cost.total,
        tokens_per_session=cost.per_session,
        routes=routes,
        lessons=sorted(lessons, key=lambda lesson: -lesson.tokens),
        sessions=sessions,
    )


def _view(
    study: Study, costs: list[ContextCost], tried: list[WhatIf], *, everything: bool
) -> RenderableType:
    limit = None if everything else _LESSONS_SHOWN
    section_limit = None if everything else _SECTIONS_SHOWN
    paid = [
        *(context_cost_view(cost, section_limit) for cost in costs),
        context_cost_footnote(costs),
    ]
    has_lessons = len(study.library) and not study.snapshot.is_for_clients_only
    if not (has_lessons or study.usage.left_out):
        return sections(*paid)
    return sections(
        *paid,
        views.use_summary(study.usage),
        rows_table(views.USE_COLUMNS, views.use_rows(study.usage), limit),
        views.cost_summary(study.cost, study.history),
        rows_table(views.COST_COLUMNS, views.cost_rows(study.cost), limit),
        views.what_if_table(tried),
    )
