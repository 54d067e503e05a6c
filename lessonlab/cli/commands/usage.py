"""`lessonlab usage`."""

from typing import Any, Self

import click
from msgspec import Struct
from rich.console import RenderableType

from lessonlab.cli.invocation import Invocation
from lessonlab.cli.measuring import ROWS, reply_with_inputs
from lessonlab.cli.options import all_rows, command
from lessonlab.cli.shapes.encoding import iso
from lessonlab.outcomes.use import LessonUse
from lessonlab.replay.history import History
from lessonlab.study.context_cost import (
    ContextCost,
    ListedSkill,
    LoadComparison,
    LoadedText,
    RelevantShare,
    SkillListing,
    context_costs_of,
)
from lessonlab.study.cost import Cost, Spend, WhatIf
from lessonlab.study.study import Study
from lessonlab.views import usage as views
from lessonlab.views.context_cost import context_cost_footnote, context_cost_view
from lessonlab.views.elements import rows_table, sections
from lessonlab.workspace.always_loaded.markdown import Section

_LESSONS_SHOWN = 10
_SECTIONS_SHOWN = 20
_SESSIONS_SHOWN = 5


class SectionJson(Struct):
    section: str
    line: int
    level: int
    tokens: int
    relevant_sessions: int | None
    relevant_share: float | None

    @classmethod
    def of(cls, section: Section, need: RelevantShare | None) -> Self:
        return cls(
            section=section.title,
            line=section.line,
            level=section.level,
            tokens=section.tokens,
            relevant_sessions=_relevant(need),
            relevant_share=need.share if need else None,
        )


class LoadedFileJson(Struct):
    file: str
    tokens: int
    relevant_sessions: int | None
    relevant_share: float | None
    sections: list[SectionJson]

    @classmethod
    def of(cls, file: LoadedText, charges: list[LoadedText]) -> Self:
        sections = [
            SectionJson.of(charge.section, charge.need)
            for charge in charges
            if charge.section and charge.file == file.file
        ]
        return cls(
            file=file.file,
            tokens=file.tokens,
            relevant_sessions=_relevant(file.need),
            relevant_share=file.need.share if file.need else None,
            sections=sections,
        )


class ListedJson(Struct):
    lesson: str
    tokens: int
    relevant_sessions: int | None
    relevant_share: float | None

    @classmethod
    def of(cls, skill: ListedSkill) -> Self:
        return cls(
            lesson=skill.lesson,
            tokens=skill.tokens,
            relevant_sessions=_relevant(skill.need),
            relevant_share=skill.need.share,
        )


class ListingJson(Struct):
    tokens: int
    other_tokens: int | None
    skills: list[ListedJson]

    @classmethod
    def of(cls, listing: SkillListing) -> Self:
        skills = list(map(ListedJson.of, listing.skills))
        return cls(tokens=listing.tokens, other_tokens=listing.other_tokens, skills=skills)


class LoadDifferenceJson(Struct):
    file: str
    tokens: int | None
    recorded_tokens: int | None


class LoadComparisonJson(Struct):
    session: str
    time: str | None
    files_changed: bool
    differences: list[LoadDifferenceJson]

    @classmethod
    def of(cls, comparison: LoadComparison) -> Self:
        return cls(
            session=comparison.session.id,
            time=iso(comparison.session.started),
            files_changed=comparison.files_changed,
            differences=[LoadDifferenceJson(*each) for each in comparison.differences],
        )


class ContextCostJson(Struct):
    client: str
    sessions: int
    searched: int
    tokens_per_session: float
    always_loaded_tokens: int
    injected_tokens: float | None
    files: list[LoadedFileJson]
    skill_listing: ListingJson
    recorded: LoadComparisonJson | None

    @classmethod
    def of(cls, context_cost: ContextCost) -> Self:
        return cls(
            client=context_cost.harness,
            sessions=context_cost.sessions,
            searched=context_cost.searched,
            tokens_per_session=context_cost.tokens,
            always_loaded_tokens=context_cost.always,
            injected_tokens=context_cost.injected.tokens,
            files=[LoadedFileJson.of(file, context_cost.charges) for file in context_cost.files],
            skill_listing=ListingJson.of(context_cost.listing),
            recorded=LoadComparisonJson.of(context_cost.comparison)
            if context_cost.comparison
            else None,
        )


def _relevant(need: RelevantShare | None) -> int | None:
    return len(need.relevant) if need and need.searched else None


class UseJson(Struct):
    injections: int
    used: int
    tokens: int
    unused_tokens: int
    use_rate: float | None

    @classmethod
    def of(cls, use: LessonUse, **subclass_fields: Any) -> Self:
        return cls(
            injections=use.injections,
            used=use.used,
            tokens=use.tokens,
            unused_tokens=use.unused_tokens,
            use_rate=use.rate,
            **subclass_fields,
        )


class RouteUseJson(UseJson):
    point: str
    channel: str


class LessonUseJson(UseJson):
    lesson: str


class SpendJson(Struct):
    injections: int
    tokens: int

    @classmethod
    def of(cls, spend: Spend, **subclass_fields: Any) -> Self:
        return cls(injections=spend.injections, tokens=spend.tokens, **subclass_fields)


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


class WhatIfJson(Struct):
    change: str
    tokens_saved: int
    share_saved: float | None
    injections_saved: int
    scenario_hits_lost: int | None
    false_hits_gone: int | None

    @classmethod
    def of(cls, what_if: WhatIf) -> Self:
        return cls(
            change=what_if.change,
            tokens_saved=what_if.tokens_saved,
            share_saved=what_if.share_saved,
            injections_saved=what_if.injections_saved,
            scenario_hits_lost=what_if.scenario_hits_lost,
            false_hits_gone=what_if.false_hits_gone,
        )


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
    tried = study.what_ifs if what_ifs else []
    context_costs = context_costs_of(study)
    reply = _json(study, context_costs, tried, everything=everything)
    reply_with_inputs(
        call, reply, lambda: _view(study, context_costs, tried, everything=everything)
    )


def _json(
    study: Study, context_costs: list[ContextCost], tried: list[WhatIf], *, everything: bool
) -> UsageJson:
    measured = study.usage
    routes = [
        RouteUseJson.of(use, point=point, channel=channel)
        for (point, channel), use in measured.by_route.items()
    ]
    lessons = [LessonUseJson.of(use, lesson=name) for name, use in measured.by_lesson.items()]
    return UsageJson.of(
        measured.total,
        clients=list(map(ContextCostJson.of, context_costs)),
        left_out=measured.left_out,
        routes=routes,
        lessons=sorted(lessons, key=lambda lesson: -lesson.unused_tokens),
        cost=_cost_json(study.cost, study.history, everything=everything),
        what_ifs=[WhatIfJson.of(what_if) for what_if in tried],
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
    study: Study, context_costs: list[ContextCost], tried: list[WhatIf], *, everything: bool
) -> RenderableType:
    limit = None if everything else _LESSONS_SHOWN
    section_limit = None if everything else _SECTIONS_SHOWN
    paid = [
        *(context_cost_view(context_cost, section_limit) for context_cost in context_costs),
        context_cost_footnote(context_costs),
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
        views.costliest_sessions(study.cost, study.history, _SESSIONS_SHOWN),
        views.what_if_table(tried),
    )
