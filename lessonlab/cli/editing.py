"""keywords, archive, restore, promote, new and edit."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from lessonlab.cli.options import command, local
from lessonlab.errors import LabError, did_you_mean

if TYPE_CHECKING:
    from rich.console import RenderableType

    from lessonlab.cli.invocation import Invocation

Texts = tuple[str, ...]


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
    from lessonlab.advice.impact import impact_of, with_edits
    from lessonlab.changes.draft import Draft, ListEdit
    from lessonlab.cli.replies import impact_reply

    found = call.study.library.find(lesson)
    items, gone = found.items(field), []
    if not add and not remove:
        from lessonlab.views.elements import plain

        call.reply({"lesson": found.name, field: items}, lambda: plain("\n".join(items)))
        return
    for text in map(str.strip, remove):
        same = [item for item in items if item == text] or [
            i for i in items if i.lower() == text.lower()
        ]
        if not same:
            raise LabError(
                f"{found.name} has no {text!r} among its {field}.{did_you_mean(text, items)}"
            )
        gone += same
    edit = ListEdit.of(found, map(str.strip, add), gone, field)
    change = call.workbench.saving(Draft((edit,)), local=local)
    impact = impact_of(call.study, found.name, with_edits(call.study.snapshot, [edit]), limit=5)
    call.note(
        f"The pattern {pattern!r} ran away and was stopped." for pattern in _runaways(edit.added)
    )

    def view() -> RenderableType:
        from lessonlab.views.changes import impact_view

        return impact_view(impact)

    call.write(change, {"lesson": found.name, field: edit.after} | impact_reply(impact), view)


def _runaways(patterns: list[str]) -> set[str]:
    from lessonlab.matching.pattern_guard import guard

    return guard.runaways.intersection(patterns)


@command("archive", writes=True)
@click.argument("lessons", nargs=-1, required=True)
@click.option("--reason", default="", help="Kept as archived_reason.")
@local
def archive(call: Invocation, lessons: Texts, reason: str, local: bool) -> None:
    """Retire lessons, and check that no runtime still loads them.

    \b
    lessonlab archive activate-venv-first --reason "same as use-virtualenv"
    """
    from lessonlab.evidence.effects import in_a_sentence

    change = call.workbench.archiving(lessons, reason, local=local)
    names = [call.study.library.find(lesson).name for lesson in lessons]
    evidence = {name: in_a_sentence(call.study.effects.by_name.get(name)) for name in names}

    def view() -> RenderableType | None:
        from lessonlab.views.elements import notes

        return notes((f"{name}: {sentence}" for name, sentence in evidence.items()), "")

    call.write(change, {"evidence": evidence}, view)


@command("restore", writes=True)
@click.argument("lessons", nargs=-1, required=True)
@click.option("--remove-rule", is_flag=True, help="Also take a promoted rule out of its file.")
def restore(call: Invocation, lessons: Texts, remove_rule: bool) -> None:
    """Bring archived lessons back.

    \b
    lessonlab restore follow-through --remove-rule
    """
    call.write(call.workbench.restoring(lessons, remove_rule=remove_rule))


@command("promote", writes=True)
@click.argument("lesson")
@click.option("--section", metavar="NAME", help="Default: Behavioral Pull in SOUL.md, else Rules.")
@click.option("--to", "target", metavar="FILE", default="SOUL.md", show_default=True)
@click.option("--text", "rule", metavar="RULE", help="Default: the lesson's `## Rule` section.")
@local
def promote(
    call: Invocation, lesson: str, section: str | None, target: str, rule: str | None, local: bool
) -> None:
    """Move a lesson's rule to SOUL.md, and archive the lesson.

    \b
    lessonlab promote follow-through --section "Behavioral Pull" --dry-run
    lessonlab promote quote-paths --to AGENTS.md --text "Quote every path."
    """
    call.write(
        call.workbench.promoting(lesson, target=target, section=section, rule=rule, local=local)
    )


@command("new", writes=True)
@click.argument("name")
@click.option("--keyword", "keywords", multiple=True, metavar="TEXT", help="Repeatable.")
@click.option("--title", default="")
@click.option("--rule", default="")
def new(call: Invocation, name: str, keywords: Texts, title: str, rule: str) -> None:
    """Create a lesson from the template.

    \b
    lessonlab new git/pull-first --keyword "fetch first" --rule "Pull before you push."
    """
    from lessonlab.changes.authoring import new_lesson

    plan = call.workbench.plan()
    created = new_lesson(plan, name, keywords, title, rule)
    call.write(plan.change(f"Create {created}"), {"lesson": created})


@command("edit")
@click.argument("lesson")
def edit(call: Invocation, lesson: str) -> None:
    """Open a lesson in $EDITOR. What you save can be undone.

    \b
    lessonlab edit quote-paths
    """
    call.report(call.workbench.edit_by_hand(lesson))
