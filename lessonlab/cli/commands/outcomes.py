"""`lessonlab loo`, `recall` and `journals`."""

from msgspec import Struct, field
from rich.console import RenderableType

from lessonlab.cli.invocation import Invocation
from lessonlab.cli.measuring import ROWS, reply_with_inputs
from lessonlab.cli.options import all_rows, command
from lessonlab.cli.shapes.outcomes import EffectJson, ProxyJson, RandomizedJson, RecallJson
from lessonlab.cli.shapes.shape import Shape
from lessonlab.outcomes.journals import PROXY_NOTE, JournalEntry, Proxy
from lessonlab.outcomes.recall import Recall
from lessonlab.replay.history import History
from lessonlab.text import count, decimal, percent, ratio
from lessonlab.views.effects import effects_view
from lessonlab.views.elements import (
    LESSON,
    QUIET,
    WARN,
    LessonRow,
    heading,
    notes,
    number_column,
    p_value,
    plain,
    rows_table,
    sections,
    short,
    signed,
    stack,
)
from lessonlab.views.recall import RECALL_COLUMNS, recall_rows, recall_summary

_COUNTED = "counted"
_JOURNAL_COLUMNS = (LESSON, *map(number_column, ("Entries", "Rate", "Effectiveness Δ", "p")))
_NO_JOURNAL = "No journal entries were found. They belong in journal/, with the date in their path."


class LeaningsJson(Struct):
    higher: int
    lower: int
    confounded: int


class LooJson(Shape):
    sessions: int
    reward: str | None
    is_proxy: bool = field(name="reward_is_proxy")
    baseline: float | None
    summary: LeaningsJson
    pooled: RandomizedJson | None
    lessons: list[EffectJson]
    ghosts: list[EffectJson]
    missing: list[str]
    notes: list[str]


@command("loo")
@all_rows
def loo(call: Invocation, everything: bool) -> None:
    """Show each lesson's association with reward, and its randomized effect.

    \b
    lessonlab loo --since 4w
    """
    effects = call.study.effects

    def view() -> RenderableType:
        table = effects_view(effects, call.console.width, None if everything else ROWS)
        if call.study.ledger.journal and not effects.sessions:
            return sections(table, plain("`lessonlab journals` gives a proxy from the journal."))
        return sections(notes(effects.notes), table)

    leanings = LeaningsJson(**effects.leanings)
    reply_with_inputs(call, LooJson.of(effects, summary=leanings), view)


class GroupRecallJson(RecallJson):
    sessions: int


class LessonRecallJson(RecallJson):
    lesson: str


class MissJson(Struct):
    session: str
    lesson: str
    cause: str
    group: str


class LibraryRecallJson(GroupRecallJson):
    apart: dict[str, GroupRecallJson]
    unlogged_sessions: int
    lessons: list[LessonRecallJson]
    misses: list[MissJson]


@command("recall")
@all_rows
def recall(call: Invocation, everything: bool) -> None:
    """Compare the lessons that should have fired with those that were logged.

    \b
    lessonlab recall --since 7d
    """
    measured = call.study.recall

    def view() -> RenderableType:
        table = rows_table(RECALL_COLUMNS, recall_rows(measured), None if everything else ROWS)
        return sections(recall_summary(measured), table)

    reply_with_inputs(call, _json(measured, call.study.history), view)


def _json(measured: Recall, history: History) -> LibraryRecallJson:
    apart = {
        group: GroupRecallJson.of(pairs, sessions=measured.sessions[group])
        for group, pairs in measured.groups.items()
        if group != _COUNTED
    }
    lessons = [
        LessonRecallJson.of(pairs, lesson=name)
        for name, pairs in measured.by_lesson[_COUNTED].items()
    ]
    misses = [
        MissJson(session=history.sessions[number].id, lesson=name, cause=cause, group=group)
        for group, pairs in measured.groups.items()
        for number, name, cause in pairs.misses
    ]
    return LibraryRecallJson.of(
        measured.groups[_COUNTED],
        sessions=measured.sessions[_COUNTED],
        apart=apart,
        unlogged_sessions=measured.unlogged_sessions,
        lessons=lessons,
        misses=misses,
    )


class JournalEntryJson(Shape):
    path: str
    date: str
    category: str
    outcome: str | None
    commits: int
    pull_requests: int
    effectiveness: float | None


class JournalsJson(Struct):
    proxy: bool
    entries: list[JournalEntryJson]
    lessons: list[ProxyJson]


@command("journals")
@all_rows
def journals(call: Invocation, everything: bool) -> None:
    """Score journal entries, and show keyword rates in them (a proxy).

    \b
    lessonlab journals
    """
    entries = call.study.ledger.journal
    proxies = call.study.proxies
    reply = JournalsJson(
        proxy=True,
        entries=[JournalEntryJson.of(entry) for entry in entries],
        lessons=[ProxyJson.of(proxy) for proxy in proxies],
    )

    def view() -> RenderableType:
        if not entries:
            return plain(_NO_JOURNAL, WARN)
        rows = [_journal_row(proxy) for proxy in proxies if proxy.entries]
        table = rows_table(_JOURNAL_COLUMNS, rows, None if everything else ROWS)
        return sections(_journal_summary(entries), table)

    reply_with_inputs(call, reply, view)


def _journal_summary(entries: list[JournalEntry]) -> RenderableType:
    scores = [score for entry in entries if (score := entry.effectiveness) is not None]
    mean = decimal(ratio(sum(scores), len(scores)))
    found = count(len(entries), "journal entry", "journal entries")
    title = heading(f"{found}, {len(scores):,} with evidence of work: mean effectiveness {mean}")
    return stack(title, plain(PROXY_NOTE, QUIET))


def _journal_row(proxy: Proxy) -> LessonRow:
    figures = [f"{proxy.entries:,}", percent(proxy.rate), signed(proxy.delta), p_value(proxy.p)]
    return LessonRow(proxy.lesson, [short(proxy.lesson), *figures])
