"""Recurring failures: their lists, one in detail, and the triggers of a draft."""

from collections.abc import Iterator, Sequence
from itertools import chain, repeat

from rich.console import RenderableType
from rich.text import Text

from lessonlab.advice.failures.coverage import CoveringLesson, FailureRow
from lessonlab.advice.failures.drafting import LessonDraft
from lessonlab.advice.failures.recurring import FailedCall, Failure, RecurringName
from lessonlab.advice.failures.triggers import TriggerProposal
from lessonlab.advice.failures.vocabulary import in_words
from lessonlab.lessons.lesson import stem_of
from lessonlab.replay.calls.causes import FailureKind
from lessonlab.text import count, day, one_line
from lessonlab.views.elements import (
    GOOD,
    LABEL_AND_VALUE,
    NOTE,
    QUIET,
    WARN,
    Cell,
    Column,
    heading,
    line,
    number_column,
    plain,
    sections,
    share,
    signed,
    sparkline,
    stack,
    table,
)

_FAILURE = Column("Failure", flexible=True)
_FIGURE_COLUMNS = (
    number_column("Sessions"),
    Column("Trend"),
    number_column("Calls"),
    number_column("Tokens"),
)
_LIST_COLUMNS = (Column("Id"), *_FIGURE_COLUMNS, _FAILURE)
FAILURE_COLUMNS = (_FAILURE, *_FIGURE_COLUMNS, Column("Lesson"))
HEADINGS = {
    FailureKind.MISTAKE: "Recurring failures, by what a lesson could save",
    FailureKind.STOP: "Stopped by the user or by permissions",
    FailureKind.ROUTINE: "Work in progress: red tests, lint runs and builds",
}
_PROPOSAL_COLUMNS = (
    Column("Keyword", flexible=True),
    Column("On"),
    number_column("Sessions"),
    number_column("Failing"),
    number_column("In time"),
)
_ARRIVALS = {"before": "arrives in time", "after": "arrives too late", "never": "never arrives"}
_BRIEF_ARRIVALS = {"before": "in time", "after": "too late", "never": "silent"}
_ARRIVAL_STYLES = {"before": GOOD, "after": WARN, "never": WARN}
_NAMES_LISTED = 2
_DETAILS_LISTED = 5
_SAYINGS_SEARCHED = 10
_SAYING_WIDTH = 78
_EXAMPLES_SHOWN = 3


def _figures(row: FailureRow) -> list[Cell]:
    failure = row.failure
    return [
        f"{len(failure.sessions):,}",
        sparkline(row.trend),
        f"{failure.calls:,}",
        f"{failure.tokens:,}",
    ]


def failure_cells(row: FailureRow) -> list[Cell]:
    """One line, for FAILURE_COLUMNS."""
    return [line(row.failure.title), *_figures(row), _coverage_cell(row)]


def _coverage_cell(row: FailureRow) -> Text:
    if row.covers:
        arrives = row.covers[0].arrives
        return plain(_BRIEF_ARRIVALS[arrives], GOOD if arrives == "before" else "")
    return plain("none" if row.failure.cause.sort is FailureKind.MISTAKE else "–", QUIET)


def failure_lists(rows: Sequence[FailureRow], *, brief: bool = False) -> RenderableType:
    """A table for each sort that has rows."""
    tables = []
    for sort, title in HEADINGS.items():
        cells = [_cells(row, brief=brief) for row in rows if row.failure.cause.sort is sort]
        if cells:
            tables.append(stack(heading(title), table(_LIST_COLUMNS, cells)))
    return sections(*tables)


def _cells(row: FailureRow, *, brief: bool) -> list[Cell]:
    lines = [plain(row.failure.title)]
    if not brief:
        lines += _gist(row)
    return [plain(row.failure.id, QUIET), *_figures(row), Text("\n").join(lines)]


def _gist(row: FailureRow) -> Iterator[Text]:
    failure = row.failure
    if failure.names:
        yield plain(f"names: {'; '.join(map(_name, failure.names[:_NAMES_LISTED]))}", NOTE)
    if failure.cause.sort is FailureKind.MISTAKE and failure.recoveries:
        remedy, sessions = failure.recoveries[0]
        yield plain(f"next: {in_words(remedy)} ({sessions:,})", QUIET)
    if failure.cause.sort is FailureKind.STOP and (said := _latest_words(failure)):
        saying = plain(f"said: {one_line(said)}", QUIET)
        saying.truncate(_SAYING_WIDTH, overflow="ellipsis")
        yield saying
    for cover in row.covers[:1]:
        arrival = f"lesson: {stem_of(cover.lesson)} {_ARRIVALS[cover.arrives]}"
        yield plain(arrival, _ARRIVAL_STYLES[cover.arrives])


def _latest_words(failure: Failure) -> str:
    sayings = (example.story.said for example in failure.examples(_SAYINGS_SEARCHED))
    return next(filter(None, sayings), "")


def _name(recurring: RecurringName) -> str:
    text = f"{recurring.name} in {count(recurring.sessions, 'session')}"
    return f"{text}, where {recurring.instead} worked" if recurring.instead else text


def failure_detail(row: FailureRow, history_size: int) -> RenderableType:
    examples = map(_example, row.failure.examples(_EXAMPLES_SHOWN))
    return sections(_facts(row, history_size), *_covers(row), *examples)


def failure_at_a_glance(row: FailureRow, history_size: int) -> RenderableType:
    """For a short pane: the recovery and an example come first, and the rest lies below."""
    newest, *older = map(_example, row.failure.examples(_EXAMPLES_SHOWN))
    gist = _gist(row) if row.failure.cause.sort is FailureKind.MISTAKE else ()
    return sections(stack(*gist, newest), *_covers(row), *older, _facts(row, history_size))


def _facts(row: FailureRow, history_size: int) -> RenderableType:
    failure = row.failure
    times = count(len(failure.rows), "time")
    facts: list[list[Cell]] = [
        ["Sessions", f"{share(len(failure.sessions), history_size)}, {times} in all"],
        ["Trend", f"{sparkline(row.trend)}  last on {day(failure.last_seen)}"],
        ["Cost", f"{count(failure.calls, 'call')} and {count(failure.tokens, 'token')}"],
    ]
    if failure.names:
        facts.append(["Names", "\n".join(map(_name, failure.names[:_DETAILS_LISTED]))])
    if failure.recoveries:
        remedies = (
            f"{in_words(remedy)}, in {count(sessions, 'session')}"
            for remedy, sessions in failure.recoveries[:_DETAILS_LISTED]
        )
        facts.append(["Next", "\n".join(remedies)])
    return stack(heading(failure.title), table(LABEL_AND_VALUE, facts, header=False))


def _covers(row: FailureRow) -> list[RenderableType]:
    if row.failure.cause.sort is FailureKind.MISTAKE and not row.covers:
        return [plain("No lesson is about it.")]
    return list(map(_cover, row.covers))


def _cover(cover: CoveringLesson) -> RenderableType:
    title = f"{cover.lesson} is about it, and {_ARRIVALS[cover.arrives]}."
    counts = (
        f"Replayed, it comes before the failure in {count(cover.before, 'session')}, "
        f"after it in {cover.after:,}, and never in {cover.never:,}."
    )
    return stack(
        plain(title, _ARRIVAL_STYLES[cover.arrives]),
        plain(f"{counts} {cover.why}"),
        plain(_rates(cover)),
        plain(_trial(cover)),
    )


def _rates(cover: CoveringLesson) -> str:
    if cover.rates is None:
        return "Before and after: – (git does not know when the lesson was added)."
    added, before, after = cover.rates
    return (
        f"The failure's rate was {share(*before)} before the lesson was added on {day(added)}, "
        f"and {share(*after)} after. That is an association, not an effect."
    )


def _trial(cover: CoveringLesson) -> str:
    if (trial := cover.trial) is None:
        return "Randomized effect: – (too few dropout draws, or none of them differ)."
    return (
        f"Randomized effect: {signed(trial.effect)} such failures a session (95% interval "
        f"{signed(trial.low)} to {signed(trial.high)}; {trial.n_kept:,} kept, "
        f"{trial.n_withheld:,} withheld)."
    )


def _example(example: FailedCall) -> RenderableType:
    story = example.story
    texts = [("call", story.call), ("error", story.error), ("said", story.said)]
    texts += [("then", call) for call in story.then]
    rows = [[plain(label, NOTE), plain(text.strip())] for label, text in texts if text]
    place = plain(f"{day(example.session.ended)} {example.place}", QUIET)
    return stack(place, table(LABEL_AND_VALUE, rows, header=False))


def proposals_view(draft: LessonDraft) -> RenderableType | None:
    """Each trigger with its replay. Those that will not be written are dim."""
    rows = [_proposal_cells(draft, proposal) for proposal in draft.proposals]
    return table(_PROPOSAL_COLUMNS[: len(rows[0])], rows) if rows else None


def proposals_to_take(draft: LessonDraft, keys: Sequence[str]) -> RenderableType | None:
    """With the key that takes or leaves each. One that has no key was typed."""
    rows = []
    for proposal, key in zip(draft.proposals, chain(keys, repeat("")), strict=False):
        mark = "✓" if proposal.keyword in draft.keywords else ""
        rows.append([plain(key, NOTE), plain(mark, GOOD), *_proposal_cells(draft, proposal)])
    columns = (Column(), Column(), *_PROPOSAL_COLUMNS)
    return table(columns[: len(rows[0])], rows) if rows else None


def _proposal_cells(draft: LessonDraft, proposal: TriggerProposal) -> list[Cell]:
    style = "" if proposal.keyword in draft.keywords else QUIET
    cells: list[Cell] = [plain(proposal.keyword, style), proposal.on, f"{proposal.sessions:,}"]
    if draft.failure:
        failing = len(draft.failure.sessions)
        cells += [f"{proposal.failing:,}/{failing:,}", f"{proposal.in_time:,}/{failing:,}"]
    return cells
