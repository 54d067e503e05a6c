"""`lessonlab suggest`."""

from itertools import islice

import click
from msgspec import Struct
from rich.console import RenderableType

from lessonlab.advice.suggest.adviser import Adviser, find_notes, find_suggestions
from lessonlab.advice.suggest.suggestion import Suggestion
from lessonlab.advice.suggest.tidy import find_fixes
from lessonlab.cli.invocation import Invocation
from lessonlab.cli.options import Texts, all_rows, command
from lessonlab.cli.shapes.changes import EditJson
from lessonlab.cli.shapes.edit_effect import GainJson, ImpactJson
from lessonlab.cli.shapes.lessons import ExampleJson
from lessonlab.cli.shapes.shape import Shape
from lessonlab.errors import LabError, did_you_mean
from lessonlab.text import count
from lessonlab.views.edit_effect import gain_sentence
from lessonlab.views.elements import WARN, heading, notes, sections
from lessonlab.views.overview import needs
from lessonlab.views.suggestions import suggestion_view

_SUGGESTIONS_SHOWN = 10
_SESSIONS_REPLAYED = 30_000
"""In all, to rank a list. That takes a few seconds."""
_HITS_SHOWN = 2
_HITS_IN_JSON = 3


class MergeJson(Struct):
    kept: str
    archived: str


class SuggestionJson(Shape):
    id: str
    kind: str
    lesson: str
    priority: int
    message: str
    gain: GainJson | None
    """None for a change that a large history left unreplayed."""
    edit: EditJson | None
    action: str | None
    examples: list[ExampleJson]
    impact: ImpactJson | None
    doubt: str | None
    merge: MergeJson | None


def _suggestion_json(suggestion: Suggestion) -> SuggestionJson:
    effect = suggestion.effect
    is_change = suggestion.can_apply or suggestion.action == "hook"
    return SuggestionJson.of(
        suggestion,
        gain=effect or (None if is_change else GainJson()),
        examples=suggestion.examples[:_HITS_IN_JSON],
        impact=effect if suggestion.edit else None,
        merge=MergeJson(*suggestion.lessons) if suggestion.pair else None,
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


def _brief_json(suggestion: Suggestion) -> BriefSuggestionJson:
    gain = gain_sentence(suggestion.effect) if suggestion.effect else ""
    brief = BriefSuggestionJson(suggestion.id, suggestion.kind, suggestion.lesson, gain)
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
@click.option("--apply", multiple=True, metavar="ID", help="Make this suggestion's edit or merge.")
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
    names = {lesson.name for lesson in workbench.find(lessons)}
    study = call.study
    call.note(study.scenario_problems)
    found = find_suggestions(study, find_fixes(study))
    if everything or dismiss or undismiss:
        found += find_notes(study, found)
    by_id = {each.id: each for each in found if not names or each.lesson in names}
    for given in apply + dismiss + undismiss:
        if given not in by_id:
            raise LabError(f"No suggestion has the id {given!r}. List them with the same options.")
    taken = _take([by_id[given] for given in apply], leave)
    if not call.dry_run:
        for given in dismiss + undismiss:
            workbench.dismiss(by_id[given].key, dismissed=given in dismiss)
    if taken:
        verb = "Merge" if all(each.pair for each in taken) else "Edit"
        call.write(workbench.taking(taken, verb))
        return

    listed = list(by_id.values())
    if not everything:
        dismissed = workbench.dismissed()
        listed = [one for one in listed if not one.is_note and one.key not in dismissed]
        if brief or not call.as_json:
            limit = limit or _SUGGESTIONS_SHOWN
    wanted = {suggestion.key for suggestion in listed}
    asked_for = limit or _SUGGESTIONS_SHOWN
    affordable = _SESSIONS_REPLAYED // max(len(study.history.sessions), 1)
    adviser = Adviser(study, workbench.study_with_hook)
    ranked = (
        each for each in adviser.rank(found, max(asked_for, affordable)) if each.key in wanted
    )
    shown = list(islice(ranked, len(listed[:limit])))
    shown[:asked_for] = map(adviser.measure, shown[:asked_for])
    _list(call, shown, more=len(listed) - len(shown), brief=brief)


def _list(call: Invocation, shown: list[Suggestion], *, more: int, brief: bool) -> None:
    def view() -> RenderableType:
        summary = f"{count(len(shown), 'suggestion')}."
        if more:
            summary += f" --limit {len(shown) + more} shows {more:,} more."
        if any(suggestion.is_safe for suggestion in shown):
            summary += " `lessonlab tidy` lists the fixes as a checklist."
        hits_shown = 0 if brief else _HITS_SHOWN
        views = (suggestion_view(suggestion, hits_shown) for suggestion in shown)
        return sections(*views, heading(summary), notes(needs(call.study), WARN))

    if brief:
        call.reply(BriefSuggestJson(list(map(_brief_json, shown)), more), view)
    else:
        call.reply(SuggestJson(list(map(_suggestion_json, shown)), more), view)


def _take(suggestions: list[Suggestion], left: Texts) -> list[Suggestion]:
    proposed = set()
    for suggestion in suggestions:
        if not suggestion.can_apply:
            raise LabError(
                f"The suggestion {suggestion.id} has no edit. Try `{suggestion.command}`."
            )
        if suggestion.edit:
            proposed.update(suggestion.edit.added + suggestion.edit.removed)
    for item in left:
        if item not in proposed:
            raise LabError(
                f"No suggestion given to --apply adds or removes {item!r}."
                f"{did_you_mean(item, proposed)}"
            )
    return [each.leaving(left) if each.edit else each for each in suggestions]
