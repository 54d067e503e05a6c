"""`lessonlab suggest`."""

from typing import Self

import click
from msgspec import Struct
from rich.console import RenderableType

from lessonlab.advice.suggest.adviser import suggest
from lessonlab.advice.suggest.edits import leaving
from lessonlab.advice.suggest.gain import Gain
from lessonlab.advice.suggest.suggestion import Suggestion
from lessonlab.changes.draft import Draft, ListEdit
from lessonlab.cli.invocation import Invocation
from lessonlab.cli.options import Texts, all_rows, command
from lessonlab.cli.shapes.changes import EditJson
from lessonlab.cli.shapes.lessons import ExampleJson
from lessonlab.cli.shapes.scores import ImpactJson
from lessonlab.errors import LabError, did_you_mean
from lessonlab.text import count
from lessonlab.views.elements import WARN, heading, notes, sections
from lessonlab.views.overview import needs
from lessonlab.views.suggestions import suggestion_view

_SUGGESTIONS_SHOWN = 10
_HITS_SHOWN = 2
_HITS_IN_JSON = 3


class GainJson(Struct):
    tokens_saved: int
    sessions_won: int
    sessions_lost: int
    scenario_hits_fixed: int

    @classmethod
    def of(cls, gain: Gain) -> Self:
        return cls(
            tokens_saved=gain.tokens_saved,
            sessions_won=gain.sessions_won,
            sessions_lost=gain.sessions_lost,
            scenario_hits_fixed=gain.scenario_hits_fixed,
        )


class SuggestionJson(Struct):
    id: str
    kind: str
    lesson: str
    priority: int
    message: str
    gain: GainJson
    edit: EditJson | None
    action: str | None
    examples: list[ExampleJson]
    impact: ImpactJson | None

    @classmethod
    def of(cls, suggestion: Suggestion) -> Self:
        return cls(
            id=suggestion.id,
            kind=suggestion.kind,
            lesson=suggestion.lesson,
            priority=suggestion.priority,
            message=suggestion.message,
            gain=GainJson.of(suggestion.gain),
            edit=EditJson.of(suggestion.edit) if suggestion.edit else None,
            action=suggestion.action,
            examples=list(map(ExampleJson.of, suggestion.examples[:_HITS_IN_JSON])),
            impact=ImpactJson.of(suggestion.impact) if suggestion.impact else None,
        )


class SuggestJson(Struct):
    suggestions: list[SuggestionJson]
    more: int


class BriefSuggestionJson(Struct, omit_defaults=True):
    """It has the edit, or else the message and the action."""

    id: str
    kind: str
    lesson: str
    gain: str
    add: list[str] = []
    remove: list[str] = []
    message: str | None = None
    action: str | None = None

    @classmethod
    def of(cls, suggestion: Suggestion) -> Self:
        brief = cls(suggestion.id, suggestion.kind, suggestion.lesson, str(suggestion.gain))
        if suggestion.edit:
            brief.add = suggestion.edit.added
            brief.remove = suggestion.edit.removed
        else:
            brief.message = suggestion.message
            brief.action = suggestion.action
        return brief


class BriefSuggestJson(Struct):
    suggestions: list[BriefSuggestionJson]
    more: int


@command("suggest", writes=True)
@click.argument("lessons", nargs=-1)
@click.option("--apply", multiple=True, metavar="ID", help="Make this suggestion's edit.")
@click.option(
    "--leave", multiple=True, metavar="KEYWORD", help="With --apply: neither add nor remove this."
)
@click.option("--dismiss", multiple=True, metavar="ID", help="Do not show this one again.")
@click.option("--undismiss", multiple=True, metavar="ID", help="Show it again.")
@click.option("--limit", type=click.IntRange(min=1), metavar="N", help="List only the first N.")
@click.option("--brief", is_flag=True, help="List the first ten, without their hits.")
@all_rows
def suggest_fixes(
    call: Invocation,
    lessons: Texts,
    apply: Texts,
    leave: Texts,
    dismiss: Texts,
    undismiss: Texts,
    limit: int | None,
    brief: bool,
    everything: bool,
) -> None:
    """Rank what to fix next by what it gains, each edit tried on scenarios and history.

    \b
    lessonlab suggest
    lessonlab suggest --brief --json
    lessonlab suggest --apply ID --leave "git status" --dismiss ID
    """
    workbench = call.workbench
    by_id = _suggestions_about(call, lessons)
    for given in apply + dismiss + undismiss:
        if given not in by_id:
            raise LabError(f"No suggestion has the id {given!r}. List them with the same options.")
    edits = _edits_of([by_id[given] for given in apply], leave)
    if not call.dry_run:
        for given in dismiss + undismiss:
            workbench.dismiss(by_id[given].key, dismissed=given in dismiss)
    if edits:
        call.write(workbench.saving(Draft().plus(edits)))
        return

    listed = list(by_id.values())
    if not everything:
        dismissed = workbench.dismissed()
        listed = [one for one in listed if not one.is_note and one.key not in dismissed]
        if limit is None and (brief or not call.as_json):
            limit = _SUGGESTIONS_SHOWN
    shown = listed[:limit]
    _list(call, shown, more=len(listed) - len(shown), brief=brief)


def _list(call: Invocation, shown: list[Suggestion], *, more: int, brief: bool) -> None:
    def view() -> RenderableType:
        summary = f"{count(len(shown), 'suggestion')}."
        if more:
            summary += f" --limit {len(shown) + more} shows {more:,} more."
        if any(suggestion.edit for suggestion in shown):
            summary += " `lessonlab tidy` drafts all the safe fixes at once."
        hits_shown = 0 if brief else _HITS_SHOWN
        views = (suggestion_view(suggestion, hits_shown) for suggestion in shown)
        return sections(*views, heading(summary), notes(needs(call.study), WARN))

    if brief:
        call.reply(BriefSuggestJson(list(map(BriefSuggestionJson.of, shown)), more), view)
    else:
        call.reply(SuggestJson(list(map(SuggestionJson.of, shown)), more), view)


def _suggestions_about(call: Invocation, lessons: Texts) -> dict[str, Suggestion]:
    """By id. With no lesson named, all of them."""
    names = {lesson.name for lesson in call.workbench.find(lessons)}
    call.note(call.study.scenario_problems)
    return {
        suggestion.id: suggestion
        for suggestion in suggest(call.study, lambda: call.workbench.hook_forecast().study)
        if not names or suggestion.lesson in names
    }


def _edits_of(suggestions: list[Suggestion], left: Texts) -> list[ListEdit]:
    edits = []
    for suggestion in suggestions:
        if suggestion.edit is None:
            raise LabError(
                f"The suggestion {suggestion.id} has no edit. Try `{suggestion.command}`."
            )
        edits.append(suggestion.edit)
    proposed = {item for edit in edits for item in edit.added + edit.removed}
    for item in left:
        if item not in proposed:
            raise LabError(
                f"No suggestion given to --apply adds or removes {item!r}."
                f"{did_you_mean(item, proposed)}"
            )
    return [leaving(edit, left) for edit in edits]
