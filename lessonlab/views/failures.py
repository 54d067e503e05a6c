"""Recurring failures: their lists, one in detail, and the triggers of a draft."""

from collections.abc import Iterator, Sequence

from rich.console import RenderableType
from rich.text import Text

from lessonlab.advice.failures.coverage import CoveringLesson, FailureRow
from lessonlab.advice.failures.drafting import LessonDraft
from lessonlab.advice.failures.vocabulary import in_words
from lessonlab.lessons.lesson import stem_of
from lessonlab.replay.calls.causes import FailureKind
from lessonlab.replay.failures import FailedCall, RecurringName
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
    number_column,
    plain,
    sections,
    share,
    signed,
    sparkline,
    stack,
    table,
)

_LIST_COLUMNS = (
    Column("Id"),
    number_column("Sessions"),
    Column("Trend"),
    *map(number_column, ("Calls", "Tokens")),
    Column("Failure", flexible=True),
)
_HEADINGS = {
    FailureKind.MISTAKE: "Recurring failures, by what a lesson could save",
    FailureKind.STOP: "Stopped by the user or by permissions",
    FailureKind.ROUTINE: "Work in progress: red tests, lint runs and builds",
}
_ARRIVALS = {"before": "arrives in time", "after": "arrives too late", "never": "never arrives"}
_ARRIVAL_STYLES = {"before": GOOD, "after": WARN, "never": WARN}
_NAMES_LISTED = 2
_DETAILS_LISTED = 5
_SAYINGS_SEARCHED = 10
_SAYING_WIDTH = 78
_EXAMPLES_SHOWN = 3


def failure_lists(rows: Sequence[FailureRow], *, brief: bool = False) -> RenderableType:
    """Show a table for each kind of failure that has rows."""
    tables = []
    for sort, title in _HEADINGS.items():
        cells = [_cells(row, brief=brief) for row in rows if row.failure.cause.sort is sort]
        if cells:
            tables.append(stack(heading(title), table(_LIST_COLUMNS, cells)))
    return sections(*tables)


def _cells(row: FailureRow, *, brief: bool) -> list[Cell]:
    failure = row.failure
    lines = [plain(failure.title)]
    if not brief:
        lines += _gist(row)
    return [
        plain(failure.id, QUIET),
        f"{len(failure.sessions):,}",
        sparkline(row.trend),
        f"{failure.calls:,}",
        f"{failure.tokens:,}",
        Text("\n").join(lines),
    ]


def _gist(row: FailureRow) -> Iterator[Text]:
    failure = row.failure
    if names := failure.names(_NAMES_LISTED):
        yield plain(f"names: {'; '.join(map(_name, names))}", NOTE)
    if failure.is_mistake and failure.recoveries:
        remedy, sessions = failure.recoveries[0]
        yield plain(f"next: {in_words(remedy)} ({sessions:,})", QUIET)
    sayings = (example.said for example in failure.examples(_SAYINGS_SEARCHED))
    if said := next(filter(None, sayings), ""):
        saying = plain(f"said: {one_line(said)}", QUIET)
        saying.truncate(_SAYING_WIDTH, overflow="ellipsis")
        yield saying
    for cover in row.covers[:1]:
        arrival = f"closest lesson: {stem_of(cover.lesson)}, which {_ARRIVALS[cover.arrives]}"
        yield plain(arrival, _ARRIVAL_STYLES[cover.arrives])


def _name(recurring: RecurringName) -> str:
    text = f"{recurring.name} in {count(recurring.sessions, 'session')}"
    return f"{text}, where {recurring.instead} worked" if recurring.instead else text


def failure_at_a_glance(row: FailureRow, history_size: int) -> RenderableType:
    """Show one failure: its figures, its newest example, its lessons, and older examples."""
    newest, *older = map(_example, row.failure.examples(_EXAMPLES_SHOWN))
    covers = list(map(_cover, row.covers))
    if row.failure.is_mistake and not covers:
        covers = [plain("No lesson is about it.")]
    return sections(_facts(row, history_size), newest, *covers, *older)


def _facts(row: FailureRow, history_size: int) -> RenderableType:
    failure = row.failure
    times = count(failure.occurrences, "time")
    facts: list[list[Cell]] = [
        ["Sessions", f"{share(len(failure.sessions), history_size)}, {times} in all"],
        ["Trend", f"{sparkline(row.trend)}  last on {day(failure.last_seen)}"],
        ["Cost", f"{count(failure.calls, 'call')} and {count(failure.tokens, 'token')}"],
    ]
    if names := failure.names(_DETAILS_LISTED):
        facts.append(["Names", "\n".join(map(_name, names))])
    if failure.recoveries:
        remedies = (
            f"{in_words(remedy)}, in {count(sessions, 'session')}"
            for remedy, sessions in failure.recoveries[:_DETAILS_LISTED]
        )
        facts.append(["Next", "\n".join(remedies)])
    return table(LABEL_AND_VALUE, facts, header=False)


def _cover(cover: CoveringLesson) -> RenderableType:
    title = f"{cover.lesson} seems to be about it, and {_ARRIVALS[cover.arrives]}."
    counts = (
        f"Replayed, it comes before the failure in {count(cover.before, 'session')}, "
        f"after it in {cover.after:,}, and never in {cover.never:,}."
    )
    lines = [plain(title, _ARRIVAL_STYLES[cover.arrives]), plain(f"{counts} {cover.why}")]
    if rates := cover.observed:
        before = share(rates.failing_before, rates.sessions_before)
        after = share(rates.failing_after, rates.sessions_after)
        change = f"{before} before the lesson was added on {day(rates.added)}, and {after} after"
        lines.append(plain(f"The failure's rate was {change}: an association, not an effect."))
    if trial := cover.randomized:
        size = f"{signed(trial.effect)} such failures a session"
        span = f"95% interval {signed(trial.low)} to {signed(trial.high)}"
        arms = f"{trial.n_kept:,} kept, {trial.n_withheld:,} withheld"
        lines.append(plain(f"Randomized effect: {size} ({span}; {arms})."))
    return stack(*lines)


def _example(example: FailedCall) -> RenderableType:
    texts = [("call", example.call), ("error", example.error), ("said", example.said)]
    texts += [("then", call) for call in example.then]
    rows = [[plain(label, NOTE), plain(text.strip())] for label, text in texts if text]
    place = plain(f"{day(example.session.ended)} {example.session.id}:{example.line}", QUIET)
    return stack(place, table(LABEL_AND_VALUE, rows, header=False))


def triggers_view(draft: LessonDraft) -> RenderableType:
    """Say what each replayed keyword of a draft matches."""
    sentences = []
    for each in draft.triggers:
        sentence = f"“{each.keyword}” matches {count(each.sessions, 'session')}"
        if draft.failure:
            failing = f"{each.failing:,} of the {len(draft.failure.sessions):,} that fail"
            sentence += f", with {failing}, and comes in time in {each.in_time:,}"
        sentences.append(f"{sentence}.")
    return stack(*map(plain, sentences))
