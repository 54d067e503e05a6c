"""`lessonlab keywords`."""

from collections.abc import Sequence
from typing import Self

import click
from msgspec import UNSET, Struct, UnsetType

from lessonlab.advice.impact import impact_of, with_edits
from lessonlab.changes.draft import Draft, ListEdit
from lessonlab.cli.invocation import Invocation
from lessonlab.cli.options import Texts, command, local
from lessonlab.cli.shapes.scores import ScenarioImpactJson, SessionImpactJson
from lessonlab.errors import LabError, did_you_mean
from lessonlab.evidence.caveats import slow_pattern_notes
from lessonlab.lessons.lesson import Lesson
from lessonlab.matching.pattern_guard import guard
from lessonlab.views.changes import impact_view
from lessonlab.views.elements import plain

_EXAMPLES = 5


class KeywordsJson(Struct):
    """Holds the one list that --field names and, after an edit, the edit's impact."""

    lesson: str
    keywords: Sequence[str] | UnsetType = UNSET
    patterns: Sequence[str] | UnsetType = UNSET
    session_categories: Sequence[str] | UnsetType = UNSET
    scenarios: ScenarioImpactJson | UnsetType = UNSET
    sessions: SessionImpactJson | UnsetType = UNSET

    @classmethod
    def of(cls, lesson: Lesson, field: str, items: Sequence[str]) -> Self:
        reply = cls(lesson=lesson.name)
        setattr(reply, field, items)
        return reply


@command("keywords", writes=True)
@click.argument("lesson")
@click.option("--add", multiple=True, metavar="TEXT", help="Repeatable.")
@click.option("--remove", multiple=True, metavar="TEXT", help="Repeatable.")
@click.option(
    "--field",
    type=click.Choice(["keywords", "patterns", "session_categories"]),
    default="keywords",
    show_default=True,
)
@local
def keywords(
    call: Invocation, lesson: str, add: Texts, remove: Texts, field: str, local: bool
) -> None:
    """Edit a lesson's keywords, and show the effect on scenarios and sessions.

    \b
    lessonlab keywords worktree-per-task --remove git --add "git worktree" --dry-run
    lessonlab keywords cache-key-lockfile --field session_categories --add infrastructure
    """
    found = call.study.library.find(lesson)
    if not add and not remove:
        items = found.items(field)
        call.reply(KeywordsJson.of(found, field, items), lambda: plain("\n".join(items)))
        return
    added = [text.strip() for text in add]
    removed = [item for text in remove for item in _items_meant(found, field, text.strip())]
    edit = ListEdit.of(found, added, removed, field)
    change = call.workbench.saving(Draft((edit,)), local=local)
    edited = with_edits(call.study.snapshot, [edit])
    impact = impact_of(call.study, found.name, edited, limit=_EXAMPLES)
    call.note(slow_pattern_notes(guard.runaways.intersection(edit.added)))
    reply = KeywordsJson.of(found, field, edit.after)
    reply.scenarios = ScenarioImpactJson.of(impact.scenarios)
    reply.sessions = SessionImpactJson.of(impact.sessions)
    call.write(change, reply, lambda: impact_view(impact))


def _items_meant(lesson: Lesson, field: str, text: str) -> list[str]:
    """The item as it was typed, or failing that, in any letter case."""
    items = lesson.items(field)
    if text in items:
        return [text]
    if alike := [item for item in items if item.lower() == text.lower()]:
        return alike
    raise LabError(f"{lesson.name} has no {text!r} among its {field}.{did_you_mean(text, items)}")
