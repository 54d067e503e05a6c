"""`lessonlab list`."""

from typing import Any, NamedTuple, Self

import click
from msgspec import UNSET, Struct, UnsetType
from rich.console import RenderableType

from lessonlab.advice.diagnosis import Diagnosis, diagnose
from lessonlab.cli.invocation import Invocation, View
from lessonlab.cli.options import Texts, command
from lessonlab.cli.shapes.lessons import IntervalJson, PluginSkillJson, RowJson
from lessonlab.cli.shapes.shape import Reply, Shape, iso
from lessonlab.outcomes.invocations import RecordedUse
from lessonlab.study.caveats import caveats, runtime_labels
from lessonlab.study.estimates import estimates_of
from lessonlab.study.precision import value_of
from lessonlab.study.study import Study
from lessonlab.study.table import Row, fits_filter, fits_words, table_rows
from lessonlab.study.triggers import TriggerRow, causes_of
from lessonlab.text import count
from lessonlab.views.elements import QUIET, WARN, heading, notes, plain, sections, stack
from lessonlab.views.headline import NEXT_STEPS, describe_replay, figures_line, step_line
from lessonlab.views.invocations import outside_skill_tables
from lessonlab.views.keywords import TOKENS_NOTE, fits_cause, keyword_table
from lessonlab.views.lesson_columns import ON_REQUEST, SORTS, SortOrder
from lessonlab.views.lessons import (
    count_rows,
    display_names,
    lesson_table,
    sort_in_effect,
    sort_rows,
    table_columns,
)
from lessonlab.views.overview import needs
from lessonlab.workbench.memory import load_memory, save_memory

_BRIEF_ROWS = 10
_BRIEF_DIGITS = 2


def _brief(figure: float | None) -> float | None:
    return None if figure is None else round(figure, _BRIEF_DIGITS)


class NextStepJson(Shape):
    code: str
    reason: str
    command: str | None


class LibraryJson(Shape):
    sessions: int
    runtimes: list[str]
    caveats: list[str]
    history_from: str | None
    history_to: str | None
    injections_per_session: float | None
    tokens_per_session: float | None
    wasted_tokens: int | None
    estimated_precision: float | None
    estimate: IntervalJson | None
    next_step: NextStepJson | None


class BriefLibraryJson(Shape):
    sessions: int
    runtimes: list[str]
    injections_per_session: float | None
    tokens_per_session: float | None
    estimated_precision: float | None
    next_step: NextStepJson | None


class BriefRowJson(Shape):
    lesson: str
    matched_sessions: int | None
    injected_sessions: int | None
    invoked_sessions: int | None
    wasted_tokens: int | None
    estimated_precision: float | None

    @classmethod
    def of(cls, row: Row, /, **computed: Any) -> Self:
        return super().of(row, estimated_precision=_brief(value_of(row.estimate)), **computed)


class BriefKeywordJson(Shape):
    kind: str
    text: str | None
    lesson: str | None
    sessions: int
    tokens: int
    estimated_precision: float | None

    @classmethod
    def of(cls, cause: TriggerRow, /, **computed: Any) -> Self:
        return super().of(cause, estimated_precision=_brief(value_of(cause.precision)), **computed)


class KeywordJson(Shape):
    kind: str
    text: str | None
    lesson: str | None
    sessions: int
    injections: int
    tokens: int
    wasted_tokens: int
    estimated_precision: float | None
    estimate: IntervalJson | None

    @classmethod
    def of(cls, cause: TriggerRow, /, **computed: Any) -> Self:
        return super().of(
            cause,
            estimated_precision=value_of(cause.precision),
            estimate=cause.precision,
            **computed,
        )


class LessonsJson(Struct):
    total: int
    lessons: list[RowJson | BriefRowJson]
    plugin_skills: list[PluginSkillJson] | UnsetType = UNSET
    other_skills: list[PluginSkillJson] | UnsetType = UNSET


class KeywordTableJson(Struct):
    total: int
    keywords: list[KeywordJson | BriefKeywordJson]


def _column_names(_: click.Context, __: click.Parameter, given: str | None) -> Texts | None:
    if given is None:
        return None
    names = tuple(name for name in given.lower().replace(",", " ").split() if name != "none")
    for name in names:
        if name not in ON_REQUEST:
            raise click.BadParameter(f"{name!r} is not one of {', '.join(ON_REQUEST)}, none.")
    return names


@command("list")
@click.argument("words", nargs=-1)
@click.option("--sort", type=click.Choice(list(SORTS)), default="waste", show_default=True)
@click.option(
    "--columns",
    metavar="A,B",
    callback=_column_names,
    help=f"More columns, which are remembered: {', '.join(ON_REQUEST)}; or none.",
)
@click.option("--keywords", is_flag=True, help="List every keyword instead, worst first.")
@click.option("--limit", type=click.IntRange(0), metavar="N", help="Only the first N rows.")
@click.option("--brief", is_flag=True, help="Ten rows, and in JSON only the main fields.")
def list_lessons(
    call: Invocation,
    words: Texts,
    sort: str,
    columns: Texts | None,
    keywords: bool,
    limit: int | None,
    brief: bool,
) -> None:
    """Say what the library wastes, and list its lessons or keywords, worst first.

    \b
    lessonlab list --since 7d
    lessonlab list --sort match status:active category:git '!worktree'
    lessonlab list --keywords --limit 20
    """
    if brief and limit is None:
        limit = _BRIEF_ROWS
    study = call.study
    if columns is not None:
        save_memory(study.workspace, columns=columns)
    estimates = estimates_of(study)
    rows = table_rows(study, study, estimates)
    diagnosis = diagnose(study, rows, estimates)
    call.note([*study.scenario_problems, *caveats(study)])
    query = " ".join(words)
    if keywords:
        listing = _list_keywords(study, query, limit, brief=brief)
    else:
        listing = _list_lessons(call, rows, query, SORTS[sort], limit, brief=brief)
    call.reply_in_parts(
        [_library_json(study, diagnosis, brief=brief), listing.json],
        lambda: sections(_headline(study, diagnosis, listing.counted), listing.view()),
    )


class _Listing(NamedTuple):
    """The rows that were asked for."""

    counted: str
    json: Struct
    view: View


def _list_lessons(
    call: Invocation,
    rows: list[Row],
    query: str,
    sort: SortOrder,
    limit: int | None,
    *,
    brief: bool,
) -> _Listing:
    sort = sort_in_effect(rows, sort)
    fitting = sort_rows((row for row in rows if fits_filter(row, query)), sort.name)
    shown = fitting[:limit]
    shape = BriefRowJson if brief else RowJson
    reply = LessonsJson(total=len(fitting), lessons=[shape.of(row) for row in shown])
    plugin_skills = _fitting_skills(call.study.invocations.plugin_skills, query)
    other_skills = _fitting_skills(call.study.invocations.other_skills, query)
    if not brief:
        reply.plugin_skills = _skills_json(plugin_skills)
        reply.other_skills = _skills_json(other_skills)

    def view() -> RenderableType:
        names = display_names(row.lesson for row in rows)
        asked = load_memory(call.workspace).columns
        columns = table_columns(rows, asked, sort, call.console.width)
        table = lesson_table(shown, names, columns) if shown else None
        outside = outside_skill_tables(plugin_skills, other_skills) if limit is None else None
        return sections(stack(table, _rest(len(fitting) - len(shown))), outside)

    return _Listing(count_rows(fitting), reply, view)


def _fitting_skills(in_use: dict[str, RecordedUse], query: str) -> dict[str, RecordedUse]:
    return {
        name: use for name, use in in_use.items() if fits_words(query, name.lower().__contains__)
    }


def _skills_json(in_use: dict[str, RecordedUse]) -> list[PluginSkillJson]:
    return [PluginSkillJson.of(use, skill=name) for name, use in in_use.items()]


def _list_keywords(study: Study, query: str, limit: int | None, *, brief: bool) -> _Listing:
    fitting = [cause for cause in causes_of(study) if fits_cause(cause, query)]
    shown = fitting[:limit]
    shape = BriefKeywordJson if brief else KeywordJson
    reply = KeywordTableJson(total=len(fitting), keywords=[shape.of(cause) for cause in shown])

    def view() -> RenderableType:
        table = keyword_table(shown, display_names(study.library.lessons))
        return stack(table, _rest(len(fitting) - len(shown)), plain(TOKENS_NOTE, QUIET))

    triggers = sum(cause.trigger is not None for cause in fitting)
    return _Listing(count(triggers, "trigger"), reply, view if shown else lambda: None)


def _library_json(study: Study, diagnosis: Diagnosis, *, brief: bool) -> Reply:
    summary = diagnosis.summary
    trouble = diagnosis.trouble
    next_step = NextStepJson.of(NEXT_STEPS[trouble], code=trouble.value) if trouble else None
    if brief:
        return BriefLibraryJson.of(
            diagnosis,
            runtimes=runtime_labels(study),
            injections_per_session=_brief(summary.injections_per_session),
            tokens_per_session=_brief(summary.tokens_per_session),
            estimated_precision=_brief(value_of(summary.precision)),
            next_step=next_step,
        )
    period = diagnosis.period
    return LibraryJson.of(
        diagnosis,
        runtimes=runtime_labels(study),
        caveats=caveats(study),
        history_from=iso(period.first) if period else None,
        history_to=iso(period.last) if period else None,
        injections_per_session=summary.injections_per_session,
        tokens_per_session=summary.tokens_per_session,
        estimated_precision=value_of(summary.precision),
        estimate=summary.precision,
        next_step=next_step,
    )


def _headline(study: Study, diagnosis: Diagnosis, counted: str) -> RenderableType:
    facts = [counted, *describe_replay(study, runtime_labels(study)), str(diagnosis.period or "")]
    return stack(
        heading(" · ".join(filter(None, facts))),
        figures_line(diagnosis) if study.library.rules else None,
        step_line(diagnosis),
        notes(needs(study), WARN),
    )


def _rest(rows: int) -> RenderableType | None:
    return plain(f"… and {rows:,} more", QUIET) if rows else None
