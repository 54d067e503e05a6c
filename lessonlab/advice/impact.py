"""What an edit does to the scenarios and to every past session."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from lessonlab.changes.draft import CHANNELS, Draft, Edit, ListEdit, apply_edits
from lessonlab.changes.plan import Plan
from lessonlab.evidence.study import Study
from lessonlab.matching.corpus import Array
from lessonlab.matching.queries import Query
from lessonlab.replay.searcher import Example, Queries, queries_for
from lessonlab.runtimes.model import Channel
from lessonlab.runtimes.registry import RUNTIMES
from lessonlab.runtimes.snapshot import Snapshot
from lessonlab.scenarios.scoring import ScoreDiff
from lessonlab.text import ratio

Checkpoint = Callable[[], None]
"""Called between steps. It raises Cancelled once the answer is no longer wanted."""


@dataclass(frozen=True)
class SessionDiff:
    """Sessions that a lesson matches."""

    sessions: int
    before: int
    after: int
    gained: int
    lost: int
    gained_examples: list[Example]
    lost_examples: list[Example]


@dataclass(frozen=True)
class Impact:
    sessions: SessionDiff
    scenarios: ScoreDiff


def with_edits(snapshot: Snapshot, edits: Iterable[Edit]) -> Snapshot:
    plan = Plan(snapshot)
    apply_edits(plan, Draft().plus(edits))
    return plan.snapshot


def lesson_queries(
    snapshot: Snapshot, runtimes: Iterable[str], name: str, typed: Sequence[ListEdit] = ()
) -> Queries:
    """A lesson's triggers. Applying `typed` here is far quicker than loading the edited file."""
    found = {}
    for runtime in runtimes:
        rule, skip = snapshot.loaded(runtime).rule(name), snapshot.why_silent(runtime, name)
        triggers = list(rule.triggers) if rule else []
        for edit in typed if not skip or skip.code == "no-triggers" else ():
            if (channel := CHANNELS.get(edit.field)) is not None:
                triggers = [
                    t
                    for t in triggers
                    if t.channel != channel or t.text.strip() not in edit.removed
                ]
                triggers += [RUNTIMES[runtime].trigger(channel, text) for text in edit.added]
        found[runtime] = [trigger.query for trigger in triggers]
    return found


def matching(study: Study, queries: Queries, checkpoint: Checkpoint = lambda: None) -> Array:
    """For each session in the time window, a piece that matches; else -1."""
    found = np.full(len(study.history.sessions), -1, np.int32)
    unknown: dict[str, list[Query]] = {runtime: [] for runtime in queries}
    for runtime, own in queries.items():
        for query in reversed(own):
            if known := study.tally.known_matches(runtime, query):
                found[known.sessions] = known.pieces
            else:
                unknown[runtime].append(query)
    searched = study.searcher.pieces(unknown, checkpoint)
    return np.where((found < 0) & study.history.counted, searched, found)


def examples(
    study: Study, pieces: Array, queries: Queries, limit: int, among: Array | None = None
) -> list[Example]:
    """Newest first."""
    sessions = np.flatnonzero(pieces >= 0 if among is None else among)
    newest = study.history.newest_first(sessions)[:limit]
    return [study.searcher.example(number, int(pieces[number]), queries) for number in newest]


def keyword_hits(study: Study, keyword: str, limit: int) -> list[Example]:
    queries = queries_for(Channel.KEYWORD, [keyword])
    return examples(study, matching(study, queries), queries, limit)


def session_diff(
    study: Study, old: Queries, new: Queries, limit: int, checkpoint: Checkpoint = lambda: None
) -> SessionDiff:
    before, after = (matching(study, queries, checkpoint) for queries in (old, new))
    gained, lost = (after >= 0) & (before < 0), (before >= 0) & (after < 0)
    return SessionDiff(
        sessions=len(study.history),
        before=int((before >= 0).sum()),
        after=int((after >= 0).sum()),
        gained=int(gained.sum()),
        lost=int(lost.sum()),
        gained_examples=examples(study, after, new, limit, gained),
        lost_examples=examples(study, before, old, limit, lost),
    )


def impact_of(study: Study, name: str, after: Snapshot, limit: int = 3) -> Impact:
    old, new = (lesson_queries(s, study.runtimes, name) for s in (study.snapshot, after))
    return Impact(session_diff(study, old, new, limit), ScoreDiff(study.scores, study.score(after)))


def draft_diff(
    study: Study, draft: Draft, name: str, limit: int, checkpoint: Checkpoint
) -> SessionDiff:
    """One lesson's matches, saved against drafted."""
    own = [edit for edit in draft.edits if edit.lesson == name]
    typed = [edit for edit in own if isinstance(edit, ListEdit)]
    repaired = with_edits(study.snapshot, [edit for edit in own if edit not in typed])
    old = lesson_queries(study.snapshot, study.runtimes, name)
    return session_diff(
        study, old, lesson_queries(repaired, study.runtimes, name, typed), limit, checkpoint
    )


def item_rates(
    study: Study, field: str, items: Sequence[str], checkpoint: Checkpoint
) -> dict[str, float | None]:
    """The share of sessions that each keyword or pattern matches, or that has each category."""
    history, rates = study.history, {}
    for item in items:
        if field in CHANNELS:
            found = matching(study, queries_for(CHANNELS[field], [item]), checkpoint) >= 0
        else:
            found = history.counted & np.array(
                [(c or "").lower() == item.lower() for c in study.categories], bool
            )
        rates[item] = ratio(int(found.sum()), len(history))
    return rates
