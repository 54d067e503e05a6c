"""Creates a lesson, or opens one in an editor."""

from dataclasses import replace
from functools import partial

import click
from msgspec import UNSET, Struct, UnsetType

from lessonlab.advice.failures.drafting import draft_from, with_keywords
from lessonlab.cli.invocation import Invocation
from lessonlab.cli.options import Texts, command
from lessonlab.cli.shapes.shape import Shape
from lessonlab.views.failures import triggers_view


class DraftedKeywordJson(Shape):
    keyword: str
    on: str
    sessions: int
    failing: int | None
    in_time: int | None


class DraftJson(Shape):
    title: str
    symptom: str
    rule: str
    keywords: list[str]
    triggers: list[DraftedKeywordJson]
    error_is_unseen: bool


class NewJson(Struct):
    lesson: str
    draft: DraftJson | UnsetType = UNSET


@command("new", writes=True)
@click.argument("name")
@click.option("--from", "source", metavar="ID", help="Draft it from a failure, or SESSION:LINE.")
@click.option("--keyword", "keywords", multiple=True, metavar="TEXT", help="Repeatable.")
@click.option("--title", default="")
@click.option("--rule", default="")
@click.option("--share", is_flag=True, help="Also write the words that may be private.")
def new(
    call: Invocation,
    name: str,
    source: str | None,
    keywords: Texts,
    title: str,
    rule: str,
    share: bool,
) -> None:
    """Create a lesson from the template, or from a failure and with a scenario.

    \b
    lessonlab new git/pull-first --keyword "fetch first" --rule "Pull before you push."
    lessonlab new git/pull-first --from ID
    lessonlab new git/pull-first --from SESSION:LINE
    """
    if source is None:
        created = call.workbench.creating(name, keywords, title=title, rule=rule)
        call.write(created.change, NewJson(lesson=created.lesson))
        return
    draft = draft_from(call.study, source, call.workbench.open_session, share=share)
    draft = replace(draft, title=title or draft.title, rule=rule or draft.rule)
    if keywords:
        draft = with_keywords(call.study, draft, keywords)
    if draft.left_out:
        listed = ", ".join(draft.left_out)
        call.note([f"These words may be private, and are left out: {listed}. --share keeps them."])
    created = call.workbench.creating_from(name, draft)
    if draft.is_quoted and not share:
        call.dry_run = True
        call.note(["This quotes a transcript, masked. Read it, then add --share to write it."])
    reply = NewJson(lesson=created.lesson, draft=DraftJson.of(draft))
    call.write(created.change, reply, partial(triggers_view, draft))


@command("edit")
@click.argument("lesson")
def edit(call: Invocation, lesson: str) -> None:
    """Open a lesson in $EDITOR. What you save can be undone.

    \b
    lessonlab edit quote-paths
    """
    call.report(call.workbench.edit_by_hand(lesson))
