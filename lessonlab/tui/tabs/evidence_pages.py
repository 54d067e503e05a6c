"""Evidence's sections: when each has something to show, and what it shows."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from rich.console import RenderableType

from lessonlab.advice.failures.coverage import FailureRow, measured
from lessonlab.advice.failures.drafting import LessonDraft, draft_from_failure
from lessonlab.advice.failures.recurring import Failure, recurring_failures
from lessonlab.outcomes.effects import in_a_sentence
from lessonlab.outcomes.hook_log import health_of
from lessonlab.replay.calls.causes import FailureKind
from lessonlab.runtimes.registry import OWN_HOOK, RUNTIMES
from lessonlab.study.study import Study
from lessonlab.study.what_ifs import WhatIf, what_ifs_of
from lessonlab.text import count
from lessonlab.tui.dialogs import evidence_lists
from lessonlab.tui.dialogs.base import Dialog
from lessonlab.tui.dialogs.sessions import InjectedSessions
from lessonlab.tui.live import Live
from lessonlab.views import effects, failures, hook, journals, recall, usage
from lessonlab.views.elements import QUIET, Cell, Column, LessonRow, notes, plain, sections, stack
from lessonlab.views.overview import inputs_view, needs_sessions

FAILURE_LISTS = (FailureKind.MISTAKE, FailureKind.STOP, FailureKind.ROUTINE, None)
"""None is the list of those that were dismissed."""
_MOST_FAILURES = 100
_LIST_NAMES = {
    FailureKind.MISTAKE: "mistakes",
    FailureKind.STOP: "stopped",
    FailureKind.ROUTINE: "work in progress",
    None: "dismissed",
}


@dataclass(frozen=True)
class PageRow:
    """A row, with what it is about and what lies behind it."""

    key: str
    cells: list[Cell]
    behind: Callable[[], Dialog[Any]]
    detail: Callable[[], RenderableType] | None = None
    lesson: str | None = None
    failure: Failure | None = None
    draft_lesson: Callable[[], LessonDraft] | None = None
    what_if: WhatIf | None = None


class Page(NamedTuple):
    """What a section shows."""

    summary: RenderableType | None = None
    columns: Sequence[Column] = ()
    entries: Sequence[PageRow] = ()
    title: str = "By lesson"
    legend: str = ""


class PageRequest(NamedTuple):
    """All that a page depends on."""

    live: Live
    study: Study
    width: int
    failure_list: FailureKind | None
    dismissed: set[str]


@dataclass(frozen=True)
class EvidenceSection:
    """One of the tab's pages."""

    title: str
    page: Callable[[PageRequest], Page]
    has_something: Callable[[Study], bool]
    follows_draft: bool = False
    """The other sections come from logs, which no draft changes."""


def _by_lesson(rows: Iterable[LessonRow], opens: Callable[[str], Dialog[Any]]) -> list[PageRow]:
    return [
        PageRow(row.lesson, row.cells, partial(opens, row.lesson), lesson=row.lesson)
        for row in rows
    ]


def _effects_page(request: PageRequest) -> Page:
    study = request.study

    def entry(row: LessonRow) -> PageRow:
        return PageRow(
            key=row.lesson,
            cells=row.cells,
            behind=partial(evidence_lists.drawn_sessions, study, row.lesson),
            detail=lambda: plain(in_a_sentence(study.effects.by_name[row.lesson])),
            lesson=row.lesson,
        )

    table = effects.effect_table(study.effects.lessons, request.width)
    summary = stack(effects.effects_summary(study.effects), notes(study.effects.notes))
    return Page(summary, table.columns, list(map(entry, table.rows)), legend=effects.EFFECT_LEGEND)


def _failures_page(request: PageRequest) -> Page:
    study = request.study
    lists: dict[FailureKind | None, list[Failure]] = {name: [] for name in FAILURE_LISTS}
    for failure in recurring_failures(study.history):
        lists[None if failure.key in request.dismissed else failure.cause.sort].append(failure)
    chosen = request.failure_list
    others = ", ".join(
        f"{_LIST_NAMES[name]} {len(listed):,}"
        for name, listed in lists.items()
        if listed and name is not chosen
    )
    legend = f"m: {others}" if others else ""
    if not lists[chosen]:
        return Page(plain(_why_no_failures(study, chosen, legend)))
    title = "Dismissed failures" if chosen is None else failures.HEADINGS[chosen]
    if len(lists[chosen]) > _MOST_FAILURES:
        title += f" (the first {_MOST_FAILURES} of {len(lists[chosen]):,})"
    entries = [
        _failure_entry(study, row) for row in measured(study, lists[chosen][:_MOST_FAILURES])
    ]
    return Page(None, failures.FAILURE_COLUMNS, entries, title, legend)


def _why_no_failures(study: Study, chosen: FailureKind | None, other_lists: str) -> str:
    if other_lists:
        return f"The list “{_LIST_NAMES[chosen]}” is empty. For the others, press {other_lists}."
    if not len(study.history):
        why = needs_sessions(study, in_the_app=True)
        return " ".join(["Failures come from past sessions.", *why])
    return f"No failure recurs in {count(len(study.history), 'session')}."


def _failure_entry(study: Study, row: FailureRow) -> PageRow:
    lesson = row.covers[0].lesson if row.covers else None
    return PageRow(
        key=row.failure.key,
        cells=failures.failure_cells(row),
        behind=partial(evidence_lists.FailingSessions, study, row.failure, lesson),
        detail=partial(failures.failure_at_a_glance, row, len(study.history)),
        lesson=lesson,
        failure=row.failure,
        draft_lesson=partial(draft_from_failure, study, row.failure),
    )


def _use_page(request: PageRequest) -> Page:
    study = request.study
    entries = _by_lesson(usage.use_rows(study.usage), partial(evidence_lists.used_sessions, study))
    return Page(usage.use_summary(study.usage), usage.USE_COLUMNS, entries)


def _cost_page(request: PageRequest) -> Page:
    study = request.study
    entries = _by_lesson(usage.cost_rows(study.cost), partial(InjectedSessions, request.live))
    return Page(usage.cost_summary(study.cost, study.history), usage.COST_COLUMNS, entries)


def _what_if_page(request: PageRequest) -> Page:
    study = request.study

    def entry(tried: WhatIf) -> PageRow:
        return PageRow(
            key=tried.change,
            cells=usage.cells(tried),
            behind=partial(evidence_lists.ShiftedSessions, request.live, study, tried),
            detail=partial(usage.explanation, tried),
            what_if=tried,
        )

    if not what_ifs_of(study):
        return Page(plain("No other setting would change what is injected.", QUIET))
    return Page(
        None, usage.COLUMNS, list(map(entry, what_ifs_of(study))), "Other settings, replayed"
    )


def _hook_page(request: PageRequest) -> Page:
    study = request.study
    health = hook.health_view(health_of(study.workspace, study.history))
    return Page(sections(health, hook.settings_view(study.workspace.settings.hook)))


def _recall_page(request: PageRequest) -> Page:
    study = request.study
    entries = _by_lesson(
        recall.recall_rows(study.recall), partial(evidence_lists.missed_sessions, study)
    )
    return Page(recall.recall_summary(study.recall), recall.RECALL_COLUMNS, entries)


def _journals_page(request: PageRequest) -> Page:
    study = request.study
    rows = journals.journal_rows(study.proxies)
    entries = _by_lesson(rows, partial(evidence_lists.JournalEntries, request.live, study))
    return Page(journals.journal_summary(study.ledger.journal), journals.JOURNAL_COLUMNS, entries)


def _inputs_page(request: PageRequest) -> Page:
    study = request.study
    return Page(sections(inputs_view(study.ledger.inputs), effects.ghost_table(study.effects)))


def _has_rewards(study: Study) -> bool:
    return bool(study.effects.sessions)


def _has_logged_injections(study: Study) -> bool:
    return any(run.injections and run.number is not None for run in study.ledger.runs)


def _has_logged_sessions(study: Study) -> bool:
    return any(run.is_logged and run.number is not None for run in study.ledger.runs)


def _has_injections(study: Study) -> bool:
    return bool(len(study.tally.injections))


def uses_own_hook(study: Study) -> bool:
    """Whether the hook is installed, or sessions are replayed as if it were."""
    return any(RUNTIMES[name].has_settings for name in (*study.runtimes, *study.snapshot.in_use))


FAILURES = EvidenceSection("Failures", _failures_page, lambda study: True)
COST = EvidenceSection("Cost", _cost_page, _has_injections, follows_draft=True)
HOOK = EvidenceSection("Hook", _hook_page, uses_own_hook)
_SECTIONS = (
    EvidenceSection("Effects", _effects_page, _has_rewards),
    FAILURES,
    EvidenceSection("Use", _use_page, _has_logged_injections),
    COST,
    EvidenceSection("What if", _what_if_page, _has_injections, follows_draft=True),
    HOOK,
    EvidenceSection("Recall", _recall_page, _has_logged_sessions),
    EvidenceSection("Journals", _journals_page, lambda study: bool(study.ledger.journal)),
    EvidenceSection("Inputs", _inputs_page, lambda study: True),
)


class EvidenceContents(NamedTuple):
    """The sections that have something, and how to get the rest."""

    sections: list[EvidenceSection]
    hint: str


def contents_of(study: Study) -> EvidenceContents:
    return EvidenceContents([each for each in _SECTIONS if each.has_something(study)], _hint(study))


def _hint(study: Study) -> str:
    if any(effect.randomized for effect in study.effects.lessons):
        return ""
    if OWN_HOOK.handlers(study.workspace):
        if study.workspace.settings.hook.dropout:
            return "Each lesson's effect appears once the hook has run in more sessions."
        return "For each lesson's effect, press e and turn the hook's dropout on."
    clients = {session.harness for session in study.history.sessions}
    if clients and OWN_HOOK.harness not in clients:
        return "For each lesson's effect, see which logs `lessonlab loo` asks for."
    return "For each lesson's effect: lessonlab hook install --dropout 0.2 (or press P)"
