"""`lessonlab suggest`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from lessonlab.cli.options import all_rows, command
from lessonlab.errors import LabError
from lessonlab.text import count

if TYPE_CHECKING:
    from rich.console import RenderableType

    from lessonlab.advice.suggest.suggestion import Suggestion
    from lessonlab.changes.draft import ListEdit
    from lessonlab.cli.invocation import Invocation

Texts = tuple[str, ...]


def _suggestion_reply(suggestion: Suggestion) -> dict[str, object]:
    from lessonlab.cli.replies import impact_reply

    own = {
        key: getattr(suggestion, key)
        for key in ("id", "kind", "lesson", "priority", "message", "edit", "action", "examples")
    }
    return own | {"impact": impact_reply(suggestion.impact) if suggestion.impact else None}


def _edit_of(suggestion: Suggestion) -> ListEdit:
    if suggestion.edit is None:
        step = f"lessonlab {suggestion.action or 'edit'} {suggestion.lesson}"
        raise LabError(f"The suggestion {suggestion.id} has no edit. Try `{step}`.")
    return suggestion.edit


@command("suggest", writes=True)
@click.argument("lessons", nargs=-1)
@click.option(
    "--apply", "applied", multiple=True, metavar="ID", help="Make this suggestion's edit."
)
@click.option("--dismiss", multiple=True, metavar="ID", help="Do not show this one again.")
@click.option("--undismiss", multiple=True, metavar="ID", help="Show it again.")
@all_rows
def suggest(
    call: Invocation,
    lessons: Texts,
    applied: Texts,
    dismiss: Texts,
    undismiss: Texts,
    everything: bool,
) -> None:
    """Rank what to fix next, each edit replayed on scenarios and history.

    \b
    lessonlab suggest
    lessonlab suggest --apply ID --dismiss ID
    """
    from lessonlab.advice.suggest.gather import suggest as gather
    from lessonlab.advice.suggest.suggestion import Dismissals
    from lessonlab.changes.draft import Draft

    study, dismissals = call.study, Dismissals(call.workspace)
    names = {study.library.find(lesson).name for lesson in lessons}
    call.note(study.scenario_problems)
    found = {s.id: s for s in gather(study) if not names or s.lesson in names}
    for own_id in applied + dismiss + undismiss:
        if own_id not in found:
            raise LabError(f"No suggestion has the id {own_id!r}. List them with the same options.")
    edits = [_edit_of(found[own_id]) for own_id in applied]
    if not call.dry_run:
        for own_id in dismiss + undismiss:
            dismissals.set(found[own_id].key, dismissed=own_id in dismiss)
    if edits:
        call.write(call.workbench.saving(Draft().plus(edits)))
        return
    hidden = set() if everything else dismissals.keys()
    open_ones = [suggestion for suggestion in found.values() if suggestion.key not in hidden]

    def view() -> RenderableType:
        from lessonlab.views.advice import suggestion_view
        from lessonlab.views.elements import WARN, heading, notes, sections
        from lessonlab.views.overview import needs

        shown = open_ones if everything else [s for s in open_ones if s.kind != "dormant"][:20]
        rest = f" --all shows {len(found) - len(shown):,} more." if len(found) > len(shown) else ""
        return sections(
            *map(suggestion_view, shown),
            heading(f"{count(len(shown), 'suggestion')}.{rest}"),
            notes(needs(study), WARN),
        )

    call.reply({"suggestions": list(map(_suggestion_reply, open_ones))}, view)
