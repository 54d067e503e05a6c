"""The checklist of `tidy`, the keywords of `tune`, and what each does."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby

from rich.console import RenderableType
from rich.text import Text

from lessonlab.advice.edit.effect import EditEffect
from lessonlab.advice.suggest.suggestion import Suggestion
from lessonlab.advice.suggest.tidy import Checklist
from lessonlab.advice.suggest.tune import Tuning
from lessonlab.lessons.lesson import stem_of
from lessonlab.text import about_chance, count, percent
from lessonlab.views.edit_effect import effect_view
from lessonlab.views.elements import (
    BAD,
    GOOD,
    QUIET,
    WARN,
    heading,
    indented,
    plain,
    sections,
    stack,
)
from lessonlab.views.hits import HitLines
from lessonlab.views.scenarios import pooled
from lessonlab.views.suggestions import outcome_view

_MOSTLY = 0.5


def checklist_view(checklist: Checklist, ticks: Collection[str]) -> RenderableType:
    """Show each lesson's lines, with a hit and any doubt or comment under each."""
    lines = sorted(checklist.lines, key=lambda line: line.lesson)
    return sections(
        *(
            _under_name(name, stack(*_lines_of_lesson(list(own), ticks)))
            for name, own in groupby(lines, lambda line: line.lesson)
        )
    )


def _lines_of_lesson(lines: list[Suggestion], ticks: Collection[str]) -> Iterator[RenderableType]:
    comment = ""
    for line in lines:
        if line.comment and line.comment != comment:
            yield plain(f"# {line.comment}", WARN)
        comment = line.comment
        is_ticked = line.id in ticks
        label = plain(f"[{'x' if is_ticked else ' '}] ").append(f"{line.id} ", QUIET)
        label.append_text(line_label(line))
        if line.doubt and not is_ticked:
            label.append_text(plain(f"  {line.doubt}", WARN))
        yield label
        if line.examples:
            yield indented(indented(HitLines(line.examples[:1])))


def ticked_view(taken: Sequence[Suggestion]) -> RenderableType:
    """Name the ticked lines, without their hits."""
    return stack(
        *(
            Text.assemble(plain(f"{line.id} ", QUIET), plain(f"{line.lesson} "), line_label(line))
            for line in sorted(taken, key=lambda line: line.lesson)
        )
    )


def line_label(line: Suggestion) -> Text:
    """Say in one line what a tick does, with the keyword's figures."""
    if line.pair:
        return plain(f"Merge {line.pair.archived.stem} into {line.pair.kept.stem}")
    if not line.keywords:
        return plain(f"Repair: {line.message}" if line.kind == "repair" else line.message)
    (keyword,) = line.keywords.values()
    sign, style = ("+", GOOD) if keyword.is_added else ("−", BAD)
    note = keyword.reason
    if keyword.precision is not None:
        note = f"{count(keyword.sessions, 'session')}, {about_chance(keyword.precision)} right"
    return Text.assemble(plain(f"{sign} {keyword.text}", style), plain(f"  {note}", QUIET))


def net_effect_view(
    checklist: Checklist, ticks: Collection[str], effect: EditEffect, has_own_hook: bool
) -> RenderableType:
    """Show how many lines are ticked, and what those do together."""
    unfixed = (f"No line for {stem_of(name)}. {why}" for name, why in checklist.left_alone.items())
    remarks = stack(*map(plain, [*unfixed, *_remarks(effect, has_own_hook)]))
    if not checklist.lines:
        nothing = "No edit helps." if checklist.left_alone else "There is nothing to fix."
        return stack(heading(nothing), remarks)
    title = heading(f"{len(ticks):,} of {count(len(checklist.lines), 'line')} ticked")
    return sections(title, effect_view(effect) if ticks else None, remarks)


def _remarks(effect: EditEffect, has_own_hook: bool) -> Iterator[str]:
    after = effect.after
    if not after.sessions:
        yield "There are no past sessions, so keywords were judged by scenarios alone."
    if (after.overlap_share or 0) > _MOSTLY and not has_own_hook:
        yield (
            f"Word overlap makes {percent(after.overlap_share)} of the injections that remain, and "
            "keywords cannot stop those. `lessonlab hook install` sets up a quieter matcher."
        )


def _under_name(lesson: str, body: RenderableType) -> RenderableType:
    return stack(heading(lesson), indented(body))


def tuning_view(tuning: Tuning) -> RenderableType:
    """Show the expected score, then each lesson's new keywords."""
    examples = count(tuning.before.tp + tuning.before.fn, "expected hit")
    lines = [
        plain(f"Now: {pooled(tuning.before)}."),
        heading(f"Expected on new scenarios: {pooled(tuning.cross_validated)}."),
        plain(f"Pooled, by {tuning.folds}-fold cross-validation on {examples}.", QUIET),
    ]
    for reason, lessons in sorted(Counter(tuning.left_alone.values()).items()):
        lines.append(plain(f"{count(lessons, 'lesson')} left alone: {reason}.", QUIET))
    if tuning.refusal:
        lines.append(plain(f"{tuning.refusal} Tune fewer lessons at a time.", WARN))
    if not tuning.suggestions:
        return sections(stack(*lines), plain("No better keywords were found."))
    tuned = (_under_name(each.lesson, outcome_view(each)) for each in tuning.suggestions)
    return sections(stack(*lines), *tuned)
