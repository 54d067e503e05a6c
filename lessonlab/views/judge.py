"""Cases to judge, and the labels that were given."""

from collections.abc import Sequence

from rich.console import RenderableType
from rich.text import Text

from lessonlab.advice.judge.cases import Case, Question
from lessonlab.advice.judge.context import Context, Turn
from lessonlab.advice.judge.labelling import ListedLabel
from lessonlab.evidence.study import Study
from lessonlab.text import count, day, one_line
from lessonlab.views.advice import case_view, indented
from lessonlab.views.elements import (
    QUIET,
    WARN,
    excerpt_in_full,
    heading,
    notes,
    plain,
    sections,
    stack,
)
from lessonlab.views.overview import needs

_HOW_TO_ANSWER = (
    "Should the lesson fire there? Answer with --right ID or --wrong ID. "
    "Labels stay private, on this machine."
)


def case_list(study: Study, cases: Sequence[Case], contexts: Sequence[Context]) -> RenderableType:
    if not cases:
        nothing = plain("There is nothing to judge in these sessions.")
        return sections(nothing, notes(needs(study), WARN))
    return sections(*map(_listed_case, cases, contexts), plain(_HOW_TO_ANSWER))


def case_in_context(case: Case, context: Context) -> RenderableType:
    return stack(*map(_turn, context.before), case_view(case), *map(_turn, context.after))


def _listed_case(case: Case, context: Context) -> RenderableType:
    further = map(_further_question, case.questions[1:])
    return stack(heading(case.id), indented(stack(case_in_context(case, context), *further)))


def _further_question(question: Question) -> Text:
    moment = question.moment
    return plain(f"Also {moment.id}: {moment.kind} on “{one_line(question.excerpt.hit)}”")


def _turn(turn: Turn) -> Text:
    return plain(f"{turn.line} {turn.source.label}: {one_line(turn.text)}", QUIET)


def label_list(labels: Sequence[ListedLabel]) -> RenderableType:
    if not labels:
        return plain("There are no labels. `lessonlab judge` lists cases to label.")
    right = sum(listed.label.should_fire for listed in labels)
    summary = f"{count(len(labels), 'label')}: {right} right, {len(labels) - right} wrong."
    return sections(*map(_listed_label, labels), plain(summary))


def _listed_label(listed: ListedLabel) -> RenderableType:
    label = listed.label
    facts = [
        "right" if label.should_fire else "wrong",
        listed.lesson or f"{label.moment.lesson.name} (gone)",
        "shared" if listed.is_shared else "private",
        day(label.time),
    ]
    body = stack(plain(", ".join(facts), QUIET), excerpt_in_full(listed.excerpt))
    return stack(heading(label.id), indented(body))
