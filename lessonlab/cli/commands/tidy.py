"""`lessonlab tidy`."""

from typing import Self

import click
from msgspec import Struct
from msgspec.structs import replace
from rich.console import RenderableType

from lessonlab.advice.suggest.tidy import Standing, Tidying, tidy
from lessonlab.changes.change import Change
from lessonlab.cli.invocation import Invocation
from lessonlab.cli.options import command
from lessonlab.cli.shapes.changes import EditJson
from lessonlab.cli.shapes.scores import ScoreJson
from lessonlab.errors import LabError
from lessonlab.evidence.precision import value_of
from lessonlab.text import count
from lessonlab.views.elements import plain, sections
from lessonlab.views.tidying import tidying_summary, tidying_view


class StandingJson(Struct):
    injections_per_session: float | None
    tokens_per_session: float | None
    estimated_precision: float | None
    likely_right: int
    overlap_share: float | None
    scenarios: ScoreJson | None

    @classmethod
    def of(cls, standing: Standing) -> Self:
        return cls(
            injections_per_session=standing.injections,
            tokens_per_session=standing.tokens,
            estimated_precision=value_of(standing.precision),
            likely_right=standing.right,
            overlap_share=standing.overlap,
            scenarios=ScoreJson.of(standing.scenarios) if standing.scenarios else None,
        )


class RepairJson(Struct):
    lesson: str
    code: str


class TidiedLessonJson(Struct):
    lesson: str
    keywords: list[str]
    edit: EditJson


class TidyJson(Struct):
    sessions: int
    before: StandingJson
    after: StandingJson
    repairs: list[RepairJson]
    lessons: list[TidiedLessonJson]
    left: list[str]

    @classmethod
    def of(cls, tidying: Tidying) -> Self:
        return cls(
            sessions=tidying.sessions,
            before=StandingJson.of(tidying.before),
            after=StandingJson.of(tidying.after),
            repairs=[RepairJson(finding.file, finding.code) for finding in tidying.repairs],
            lessons=[
                TidiedLessonJson(edit.lesson, list(edit.after), EditJson.of(edit))
                for edit in tidying.keyword_edits
            ],
            left=sorted(proposal.lesson for proposal in tidying.left),
        )


class BriefTidyJson(Struct):
    sessions: int
    before: StandingJson
    after: StandingJson
    changed_lessons: int
    written: bool


@command("tidy", writes=True)
@click.option("--apply", is_flag=True, help="Write the fixes.")
@click.option("--brief", is_flag=True, help="Show only the before-and-after.")
def tidy_library(call: Invocation, apply: bool, brief: bool) -> None:
    """Make all the safe repairs and keyword fixes, as one change.

    \b
    lessonlab tidy
    lessonlab tidy --apply
    """
    study = call.study
    if study.suite.files.problems:
        raise LabError("\n".join(map(str, study.suite.files.problems)))
    call.note(study.scenario_problems)
    tidying = tidy(study)

    def preview() -> RenderableType:
        hint = plain("--apply writes them, and one undo takes them back.")
        return sections(tidying_view(tidying), hint if tidying.draft else None)

    if brief:
        _briefly(call, tidying, write=apply and not call.dry_run and bool(tidying.draft))
    elif apply:
        call.write(_change(call, tidying), TidyJson.of(tidying), lambda: tidying_summary(tidying))
    else:
        call.reply(TidyJson.of(tidying), preview)


def _change(call: Invocation, tidying: Tidying) -> Change:
    title = f"Tidy {count(len(tidying.draft.lessons), 'lesson')}"
    return replace(call.workbench.saving(tidying.draft), title=title)


def _briefly(call: Invocation, tidying: Tidying, *, write: bool) -> None:
    outcome = "Nothing was written."
    if write:
        call.note(call.workbench.commit(_change(call, tidying)).notes)
        outcome = "Done. `lessonlab undo` takes it back."
    reply = BriefTidyJson(
        sessions=tidying.sessions,
        before=StandingJson.of(tidying.before),
        after=StandingJson.of(tidying.after),
        changed_lessons=len(tidying.draft.lessons),
        written=write,
    )
    call.reply(reply, lambda: sections(tidying_summary(tidying), plain(outcome)))
