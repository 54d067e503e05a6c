"""`lessonlab keywords`."""

import sys
from collections.abc import Sequence
from typing import Any, Self

import click
import msgspec
from msgspec import UNSET, Struct, UnsetType
from rich.console import RenderableType

from lessonlab.advice.client_effect import ClientDiff, ClientEffect, PathsDiff
from lessonlab.advice.edit.effect import measure_effect
from lessonlab.advice.edit.session_relevance import find_missed
from lessonlab.advice.keywords.chooser import Chooser, Keyword
from lessonlab.advice.session_matches import with_edits
from lessonlab.advice.skill_descriptions import DescriptionDiff, PromptFit, PromptFits
from lessonlab.changes.draft import Draft, FieldEdit, ListEdit, TextEdit
from lessonlab.cli.invocation import Invocation, View
from lessonlab.cli.measuring import ROWS
from lessonlab.cli.options import Texts, all_rows, command, local
from lessonlab.cli.shapes.edit_effect import (
    GainJson,
    InjectedJson,
    MissedJson,
    OfferJson,
    ScenarioImpactJson,
    SessionImpactJson,
    SplitJson,
)
from lessonlab.cli.shapes.shape import Shape
from lessonlab.errors import LabError, did_you_mean
from lessonlab.lessons.lesson import Lesson
from lessonlab.study.study import Study
from lessonlab.study.table import is_replayed
from lessonlab.text import one_line
from lessonlab.views.cases import scenario_effect
from lessonlab.views.client_effect import client_lines
from lessonlab.views.edit_effect import (
    belonging_line,
    offer_list,
    replay_lines,
    session_lists,
    session_summary,
    slow_pattern_warnings,
)
from lessonlab.views.elements import QUIET, plain, sections, stack

_PROMPT_CHARACTERS = 200
_EXAMPLES = 5
_SHIFTS = 8
_LINES = 3 * (1 + _EXAMPLES)
_CLIENT_LINES = 30


class PromptFitJson(Shape):
    session: str
    line: int
    prompt: str
    before: float = msgspec.field(name="fit_before")
    after: float = msgspec.field(name="fit_after")

    @classmethod
    def of(cls, fit: PromptFit, /, **computed: Any) -> Self:
        return super().of(
            fit,
            session=fit.prompt.session.id,
            line=fit.prompt.line,
            prompt=one_line(fit.prompt.text)[:_PROMPT_CHARACTERS],
            **computed,
        )


class FitsJson(Struct):
    sessions: int
    fits_before: int
    fits_after: int
    prompts: list[PromptFitJson]

    @classmethod
    def of(cls, fits: PromptFits, limit: int) -> Self:
        prompts = list(map(PromptFitJson.of, fits.prompts[:limit]))
        return cls(len(fits.prompts), fits.before, fits.after, prompts)


class DescriptionFitJson(Shape):
    estimated: bool
    offered: int
    assumed: int
    searched: int
    passed_over: FitsJson
    invoked: FitsJson
    by_user: int
    elsewhere: FitsJson


class TouchedJson(Shape):
    file: str
    sessions: int


class RuleLoadsJson(Shape):
    sessions: int
    before: int
    after: int
    gained: int
    lost: int
    is_always: bool = msgspec.field(name="always")
    gained_files: list[TouchedJson]
    lost_files: list[TouchedJson]
    kept_files: list[TouchedJson]


class KeywordsJson(Struct):
    """A lesson's list, the one that --field names, and after an edit its impact."""

    lesson: str
    keywords: Sequence[str] | UnsetType = UNSET
    patterns: Sequence[str] | UnsetType = UNSET
    session_categories: Sequence[str] | UnsetType = UNSET
    paths: Sequence[str] | UnsetType = UNSET
    title: str | UnsetType = UNSET
    description: str | UnsetType = UNSET
    gain: GainJson | UnsetType = UNSET
    scenarios: ScenarioImpactJson | UnsetType = UNSET
    sessions: SessionImpactJson | UnsetType = UNSET
    gained: SplitJson | UnsetType = UNSET
    lost: SplitJson | UnsetType = UNSET
    injected_before: InjectedJson | UnsetType = UNSET
    injected_after: InjectedJson | UnsetType = UNSET
    missed: MissedJson | UnsetType = UNSET
    offers: list[OfferJson] | UnsetType = UNSET
    description_fit: DescriptionFitJson | UnsetType = UNSET
    rule_loads: RuleLoadsJson | UnsetType = UNSET


@command("keywords", writes=True)
@click.argument("lesson")
@click.option("--add", multiple=True, metavar="TEXT", help="Repeatable.")
@click.option("--remove", multiple=True, metavar="TEXT", help="Repeatable.")
@click.option(
    "--field",
    type=click.Choice(["keywords", "patterns", "session_categories", "paths"]),
    default="keywords",
    show_default=True,
)
@click.option("--title", metavar="TEXT", help="A new title.")
@click.option("--description", metavar="TEXT", help="A new description. An empty one removes it.")
@click.option("--missed", is_flag=True, help="With no edit, list missed moments and offers.")
@all_rows
@local
def keywords(
    call: Invocation,
    lesson: str,
    add: Texts,
    remove: Texts,
    field: str,
    title: str | None,
    description: str | None,
    missed: bool,
    everything: bool,
    local: bool,
) -> None:
    """Edit a lesson's keywords, and show which right and wrong sessions that gains and loses.

    \b
    lessonlab keywords worktree-per-task --remove git --add "git worktree" --dry-run
    lessonlab keywords worktree-per-task --missed
    lessonlab keywords pr-review --description "Use to answer review comments." --dry-run
    lessonlab keywords go-style --field paths --add "cmd/**/*.go" --dry-run
    lessonlab keywords cache-key-lockfile --field session_categories --add infrastructure
    """
    found = call.study.library.find(lesson)
    edits: list[FieldEdit] = []
    if add or remove:
        added = [text.strip() for text in add]
        removed = [item for text in remove for item in _items_meant(found, field, text.strip())]
        edits.append(ListEdit.of(found, added, removed, field))
    if title is not None:
        edits.append(TextEdit.of(found, "title", title))
    if description is not None:
        edits.append(TextEdit.of(found, "description", description))
    reply = KeywordsJson(lesson=found.name)
    setattr(reply, field, found.items(field))
    for edit in edits:
        setattr(reply, edit.field, edit.after)
    draft = Draft(tuple(edits))
    if draft:
        change = call.workbench.saving(draft, local=local)
        call.write(change, reply, _effect(call, draft, reply, everything=everything))
    elif missed:
        call.reply(reply, _effect(call, draft, reply, everything=everything))
    else:
        call.reply(reply, lambda: plain("\n".join(found.items(field))))


def _effect(call: Invocation, draft: Draft, reply: KeywordsJson, *, everything: bool) -> View:
    """Fill in the reply with what the file's client, and any runtime that reads it, would do."""
    study = call.study
    fields = {edit.field for edit in draft.field_edits}
    is_read = is_replayed(study, study.library[reply.lesson])
    client = ClientEffect.of(study, reply.lesson)
    views: list[View] = []
    if client and (client.field in fields or not (draft and is_read)):
        limit = sys.maxsize if everything else ROWS
        diff = client.diff(draft, limit)
        _add_client_diff(reply, diff, limit)
        height = sys.maxsize if everything else _CLIENT_LINES
        views.append(lambda: stack(*client_lines(diff, height)))
    if is_read and not draft:
        views.append(_missed(call, reply))
    elif is_read and fields != {"paths"}:
        views.append(_replayed_edit(call, draft, reply))
    if not views:
        return lambda: plain("No runtime reads this file, so nothing is replayed.", QUIET)
    return lambda: sections(*(view() for view in views))


def _add_client_diff(reply: KeywordsJson, diff: ClientDiff, limit: int) -> None:
    if isinstance(diff, DescriptionDiff):
        reply.description_fit = DescriptionFitJson.of(
            diff,
            estimated=True,
            passed_over=FitsJson.of(diff.passed_over, limit),
            invoked=FitsJson.of(diff.invoked, limit),
            elsewhere=FitsJson.of(diff.elsewhere, limit),
        )
    elif isinstance(diff, PathsDiff):
        reply.rule_loads = RuleLoadsJson.of(diff)


def _replayed_edit(call: Invocation, draft: Draft, reply: KeywordsJson) -> View:
    name = reply.lesson
    saved = call.study
    edited = saved.with_snapshot(with_edits(saved.snapshot, draft.edits))
    effect = measure_effect(saved, edited, [name], _EXAMPLES)
    assert effect.lesson
    matches = effect.lesson.matches
    missed = find_missed(saved, edited, name, _EXAMPLES)
    offers = _offers(saved, edited, name)
    call.note(slow_pattern_warnings(matches))
    reply.gain = GainJson.of(effect)
    reply.scenarios = ScenarioImpactJson.of(effect.scenarios)
    reply.sessions = SessionImpactJson.of(matches)
    reply.gained = SplitJson.of(effect.gained)
    reply.lost = SplitJson.of(effect.lost)
    reply.injected_before = InjectedJson.of(effect.lesson.before)
    reply.injected_after = InjectedJson.of(effect.lesson.after)
    reply.missed = MissedJson.of(missed)
    reply.offers = list(map(OfferJson.of, offers))

    def view() -> RenderableType:
        summary = [scenario_effect(effect.scenarios, _SHIFTS, name), session_summary(matches)]
        if matches.is_unknown or not matches.sessions:
            return stack(*summary)
        summary += replay_lines(effect)
        if any(isinstance(edit, TextEdit) for edit in draft.edits):
            summary.append(belonging_line(missed))
        lists = session_lists(effect, missed, _LINES, call.console.width)
        return sections(stack(*summary), lists, offer_list(offers))

    return view


def _missed(call: Invocation, reply: KeywordsJson) -> View:
    study = call.study
    missed = find_missed(study, study, reply.lesson, _EXAMPLES)
    offers = _offers(study, study, reply.lesson)
    reply.missed = MissedJson.of(missed)
    reply.offers = list(map(OfferJson.of, offers))

    def view() -> RenderableType:
        return sections(session_lists(None, missed, _LINES, call.console.width), offer_list(offers))

    return view


def _offers(saved: Study, edited: Study, name: str) -> list[Keyword]:
    lesson = edited.library[name]
    return Chooser(saved).additions(lesson, lesson.keywords)


def _items_meant(lesson: Lesson, field: str, text: str) -> list[str]:
    """Return the item as it was typed, or failing that, in any letter case."""
    items = lesson.items(field)
    if text in items:
        return [text]
    if alike := [item for item in items if item.lower() == text.lower()]:
        return alike
    raise LabError(f"{lesson.name} has no {text!r} among its {field}.{did_you_mean(text, items)}")
