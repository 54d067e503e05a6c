"""`lessonlab suggest`."""

from typing import Self

import click
from msgspec import Struct
from rich.console import RenderableType

from lessonlab.advice.suggest.gather import suggest
from lessonlab.advice.suggest.suggestion import Suggestion
from lessonlab.changes.draft import Draft, ListEdit
from lessonlab.cli.invocation import Invocation
from lessonlab.cli.options import Texts, all_rows, command
from lessonlab.cli.shapes.changes import EditJson
from lessonlab.cli.shapes.lessons import ExampleJson
from lessonlab.cli.shapes.scores import ImpactJson
from lessonlab.errors import LabError
from lessonlab.text import count
from lessonlab.views.advice import suggestion_view
from lessonlab.views.elements import WARN, heading, notes, sections
from lessonlab.views.overview import needs

_SUGGESTIONS_SHOWN = 20


class SuggestionJson(Struct):
    id: str
    kind: str
    lesson: str
    priority: int
    message: str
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
            edit=EditJson.of(suggestion.edit) if suggestion.edit else None,
            action=suggestion.action,
            examples=[ExampleJson.of(example) for example in suggestion.examples],
            impact=ImpactJson.of(suggestion.impact) if suggestion.impact else None,
        )


class SuggestJson(Struct):
    suggestions: list[SuggestionJson]


@command("suggest", writes=True)
@click.argument("lessons", nargs=-1)
@click.option("--apply", multiple=True, metavar="ID", help="Make this suggestion's edit.")
@click.option("--dismiss", multiple=True, metavar="ID", help="Do not show this one again.")
@click.option("--undismiss", multiple=True, metavar="ID", help="Show it again.")
@all_rows
def suggest_fixes(
    call: Invocation,
    lessons: Texts,
    apply: Texts,
    dismiss: Texts,
    undismiss: Texts,
    everything: bool,
) -> None:
    """Rank what to fix next, each edit replayed on scenarios and history.

    \b
    lessonlab suggest
    lessonlab suggest --apply ID --dismiss ID
    """
    workbench = call.workbench
    by_id = _suggestions_about(call, lessons)
    for given in apply + dismiss + undismiss:
        if given not in by_id:
            raise LabError(f"No suggestion has the id {given!r}. List them with the same options.")
    edits = [_edit_of(by_id[given]) for given in apply]
    if not call.dry_run:
        for given in dismiss + undismiss:
            workbench.dismiss(by_id[given].key, dismissed=given in dismiss)
    if edits:
        call.write(workbench.saving(Draft().plus(edits)))
        return
    hidden = set() if everything else workbench.dismissed()
    listed = [suggestion for suggestion in by_id.values() if suggestion.key not in hidden]

    def view() -> RenderableType:
        shown = listed if everything else _foremost(listed)
        summary = f"{count(len(shown), 'suggestion')}."
        if more := len(by_id) - len(shown):
            summary += f" --all shows {more:,} more."
        warnings = notes(needs(call.study), WARN)
        return sections(*map(suggestion_view, shown), heading(summary), warnings)

    call.reply(SuggestJson(suggestions=list(map(SuggestionJson.of, listed))), view)


def _suggestions_about(call: Invocation, lessons: Texts) -> dict[str, Suggestion]:
    """By id. With no lesson named, all of them."""
    names = {lesson.name for lesson in call.workbench.find(lessons)}
    call.note(call.study.scenario_problems)
    return {
        suggestion.id: suggestion
        for suggestion in suggest(call.study)
        if not names or suggestion.lesson in names
    }


def _foremost(suggestions: list[Suggestion]) -> list[Suggestion]:
    pressing = [suggestion for suggestion in suggestions if suggestion.kind != "dormant"]
    return pressing[:_SUGGESTIONS_SHOWN]


def _edit_of(suggestion: Suggestion) -> ListEdit:
    if suggestion.edit is None:
        step = f"lessonlab {suggestion.action or 'edit'} {suggestion.lesson}"
        raise LabError(f"The suggestion {suggestion.id} has no edit. Try `{step}`.")
    return suggestion.edit
