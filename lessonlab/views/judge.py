"""Cases to judge, and the labels that were given."""

from collections.abc import Sequence

from rich.console import RenderableType
from rich.text import Text

from lessonlab.advice.judge.answers import JudgedPrecision, SampleProgress
from lessonlab.advice.judge.cases import Case, Question
from lessonlab.advice.judge.context import CaseContext, ContextTurn
from lessonlab.advice.judge.labelling import ListedLabel
from lessonlab.lessons.lesson import stem_of
from lessonlab.replay.session_names import short_id
from lessonlab.study.precision import ENOUGH_FAIR_LABELS, Precision
from lessonlab.study.study import Study
from lessonlab.text import count, day, one_line
from lessonlab.transcripts.session import Source
from lessonlab.views.elements import (
    BAD,
    GOOD,
    NOTE,
    QUIET,
    WARN,
    arrow,
    excerpt_in_full,
    heading,
    line,
    notes,
    plain,
    sections,
    stack,
)
from lessonlab.views.estimates import about_percent, interval
from lessonlab.views.findings import indented
from lessonlab.views.overview import needs

_HOW_TO_ANSWER = (
    "Should the lesson fire there? Answer with --right ID or --wrong ID. "
    "A random draw counts once all the draws before it have an answer. "
    "Labels stay private, on this machine."
)
_KINDS = {
    "hit": "A trigger matched",
    "overlap": "Shared words injected it",
    "near": "It did not fire, but this is close",
}
_PLACES = {Source.USER: "the user's words", Source.AGENT: "the agent's words"}
_VERDICTS = {True: Text("✓", GOOD), False: Text("✗", BAD), None: Text("–", QUIET)}


def case_list(
    study: Study, cases: Sequence[Case], contexts: Sequence[CaseContext]
) -> RenderableType:
    if not cases:
        nothing = plain("There is nothing to judge in these sessions.")
        return sections(nothing, notes(needs(study), WARN))
    rules = {own.lesson.stem: own.rule for case in cases for own in case.questions}
    listed_rules = (Text.assemble(heading(f"{stem}: "), plain(rules[stem])) for stem in rules)
    listed_cases = map(_listed_case, cases, contexts)
    return sections(stack(*listed_rules), *listed_cases, plain(_HOW_TO_ANSWER))


def _listed_case(case: Case, context: CaseContext) -> RenderableType:
    first = case.questions[0]
    body = stack(
        _origin(first),
        *map(_turn, context.before),
        excerpt_in_full(first.excerpt),
        *map(_turn, context.after),
        *map(_further_question, case.questions[1:]),
    )
    return stack(heading(case.id), indented(body))


def _origin(question: Question) -> Text:
    moment = question.moment
    place = f"session {short_id(moment.session)}, line {moment.line}"
    origin = (
        f"{_KINDS[moment.kind]}, in {_PLACES.get(moment.source, moment.source.label)} ({place})."
    )
    if question.is_fair:
        origin += " A random draw."
    return plain(origin, QUIET)


def _further_question(question: Question) -> Text:
    moment = question.moment
    drawn = ", a random draw" if question.is_fair else ""
    return plain(f"Also {moment.id}: {moment.kind} on “{one_line(question.excerpt.hit)}”{drawn}")


def _turn(turn: ContextTurn) -> Text:
    return plain(f"{turn.line} {turn.source.label}: {one_line(turn.text)}", QUIET)


def case_screen(
    case: Case, verdicts: Sequence[bool | None], context: CaseContext, reach: int
) -> RenderableType:
    """A case's next question. `verdicts` are for its earlier ones; None was skipped.

    Lines are kept free for `reach` turns on each side, so that nothing moves when they arrive.
    """
    question = case.questions[len(verdicts)]
    moment = question.moment
    label = plain(f"▸ {moment.line} {moment.source.label}: ", f"bold {NOTE}")
    passage = Text.assemble(label, _flowing(excerpt_in_full(question.excerpt)))
    before = [Text()] * (reach - len(context.before)) + list(map(_cropped_turn, context.before))
    after = list(map(_cropped_turn, context.after)) + [Text()] * (reach - len(context.after))
    asking = stack(
        heading(f"Should {question.lesson.stem} fire here?"),
        plain(question.rule),
        _origin(question),
    )
    return sections(stack(*before, passage, *after), asking, _lessons_asked(case, verdicts))


def _flowing(text: Text) -> Text:
    """Line breaks become spaces, since a few of them would push the question off the screen."""
    return Text(text.plain.replace("\n", " ").replace("\t", " "), spans=text.spans)


def _cropped_turn(turn: ContextTurn) -> Text:
    return line(_turn(turn).plain, QUIET)


def _lessons_asked(case: Case, verdicts: Sequence[bool | None]) -> Text | None:
    if len(case.questions) == 1:
        return None
    marks = [_VERDICTS[verdict] for verdict in verdicts]
    marks.append(Text("▸", "bold"))
    marks += [Text("·", QUIET)] * (len(case.questions) - len(marks))
    names = (
        Text.assemble(mark, plain(f" {question.lesson.stem}"))
        for mark, question in zip(marks, case.questions, strict=True)
    )
    return Text.assemble(plain("On this line: ", QUIET), Text("  ").join(names))


def standing_line(standing: JudgedPrecision, at_first: Precision | None = None) -> Text:
    """`at_first` is the estimate before these answers."""
    subject = stem_of(standing.lesson) if standing.lesson else "The library"
    precision = standing.precision
    if precision is None:
        return plain(f"{subject} is never injected here, so it has no precision.", QUIET)
    figure = arrow(about_percent(at_first or precision), about_percent(precision))
    text = heading(f"{subject}: {figure} right")
    text.append(f" ({interval(precision)}). ", "not bold")
    return text.append(_draws_answered(precision), f"not bold {QUIET}")


def waiting_line(sample: SampleProgress) -> Text | None:
    if not sample.waiting or len(sample.labels) >= ENOUGH_FAIR_LABELS:
        return None
    waiting = count(sample.waiting, "more answer")
    return plain(f"{waiting} will count as random once the draw {sample.next_id} has one.")


def standings_view(standings: Sequence[JudgedPrecision]) -> RenderableType:
    return stack(*(stack(standing_line(own), waiting_line(own.sample)) for own in standings))


def _draws_answered(precision: Precision) -> str:
    wanted = min(ENOUGH_FAIR_LABELS, precision.hits)
    if precision.fair_labels < wanted:
        return f"{precision.fair_labels} of {wanted} random draws answered."
    return f"It rests on {count(precision.fair_labels, 'random draw')}."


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
