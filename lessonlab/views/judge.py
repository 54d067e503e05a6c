"""Cases to judge, and the labels that were given."""

from collections.abc import Sequence

from rich.console import RenderableType
from rich.text import Text

from lessonlab.advice.judge.cases import Case, JudgingProgress
from lessonlab.advice.judge.excerpts import CaseContext, ContextTurn
from lessonlab.advice.judge.labelling import ListedLabel
from lessonlab.lessons.lesson import stem_of
from lessonlab.replay.session_names import short_id
from lessonlab.study.study import Study
from lessonlab.text import count, day, one_line, percent
from lessonlab.transcripts.session import Source
from lessonlab.views.elements import (
    NOTE,
    QUIET,
    WARN,
    excerpt_in_full,
    heading,
    indented,
    line,
    notes,
    plain,
    sections,
    stack,
)
from lessonlab.views.estimates import describe_lesson_precision, with_interval
from lessonlab.views.overview import needs

_HOW_TO_ANSWER = (
    "Should the lesson fire there? Answer with --right ID or --wrong ID. "
    "Then run this again for the next cases. "
    "Labels stay private, on this machine."
)
_KINDS = {
    "hit": "A trigger matched",
    "overlap": "Shared words injected it",
    "near": "It did not fire, but this is close",
}
_PLACES = {Source.USER: "the user's words", Source.AGENT: "the agent's words"}


def case_list(
    study: Study, cases: Sequence[Case], contexts: Sequence[CaseContext]
) -> RenderableType:
    if not cases:
        nothing = plain(nothing_to_ask(study))
        return sections(nothing, notes(needs(study), WARN))
    rules = {case.lesson.stem: case.lesson.summary for case in cases}
    listed_rules = (Text.assemble(heading(f"{stem}: "), plain(rules[stem])) for stem in rules)
    listed_cases = map(_listed_case, cases, contexts)
    return sections(stack(*listed_rules), *listed_cases, plain(_HOW_TO_ANSWER))


def _listed_case(case: Case, context: CaseContext) -> RenderableType:
    body = stack(
        _origin(case),
        *map(_turn, context.before),
        excerpt_in_full(case.excerpt),
        *map(_turn, context.after),
    )
    return stack(heading(case.id), indented(body))


def nothing_to_ask(study: Study) -> str:
    if len(study.tally.injections) and study.judgements:
        return "No question is left."
    return "There is nothing to judge in these sessions."


def _origin(case: Case) -> Text:
    moment = case.moment
    source = _PLACES.get(moment.source, moment.source.label)
    place = f"session {short_id(moment.session)}, line {moment.line}"
    return plain(f"{_KINDS[moment.kind]}, in {source} ({place}).", QUIET)


def _turn(turn: ContextTurn) -> Text:
    return plain(f"{turn.line} {turn.source.label}: {one_line(turn.text)}", QUIET)


def case_screen(case: Case, context: CaseContext, reach: int) -> RenderableType:
    """Show a case among its turns, with the question and the whole rule.

    Lines are kept free for `reach` turns on each side, so that nothing moves when they arrive.
    """
    moment = case.moment
    label = plain(f"▸ {moment.line} {moment.source.label}: ", f"bold {NOTE}")
    passage = Text.assemble(label, _flowing(excerpt_in_full(case.excerpt)))
    before = [Text()] * (reach - len(context.before)) + list(map(_cropped_turn, context.before))
    after = list(map(_cropped_turn, context.after)) + [Text()] * (reach - len(context.after))
    asking = stack(
        heading(f"Should {case.lesson.stem} fire here?"),
        plain(case.lesson.summary),
    )
    return sections(stack(_origin(case), *before, passage, *after), asking)


def _flowing(text: Text) -> Text:
    """Line breaks become spaces, since a few of them would push the question off the screen."""
    return Text(text.plain.replace("\n", " ").replace("\t", " "), spans=text.spans)


def _cropped_turn(turn: ContextTurn) -> Text:
    return line(_turn(turn).plain, QUIET)


def progress_view(progress: JudgingProgress, lesson: str | None) -> RenderableType:
    """Say how much is settled and what that saves, and a lesson's precision or the library's."""
    if progress.settled is None:
        return plain("No lesson is injected here, so none has a precision.", QUIET)
    settled = heading(f"{percent(progress.settled)} of injections are settled.")
    if (saved := progress.tokens_saved_per_session) >= 1:
        saving = f" Tidy can save {saved:,.0f} tokens a session."
        settled.append(saving, "not bold")
    if lesson is None:
        precision = f"The library's precision: {with_interval(progress.estimates.library)}."
    elif own := progress.estimates.by_lesson.get(lesson):
        precision = f"Precision of {stem_of(lesson)}: {describe_lesson_precision(own)}."
    else:
        precision = f"{stem_of(lesson)} is never injected here, so it has no precision."
    return stack(settled, plain(precision, QUIET))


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
