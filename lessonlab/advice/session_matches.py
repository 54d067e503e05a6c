"""Which past sessions a lesson's triggers match, before an edit and after it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from lessonlab.changes.draft import CHANNELS, Draft, Edit, ListEdit
from lessonlab.changes.plan import Plan
from lessonlab.changes.saving import apply_edits
from lessonlab.matching.arrays import PieceBySession, SessionMask
from lessonlab.matching.queries import Query, patterns_among
from lessonlab.matching.slow_texts import Slowness
from lessonlab.replay.searcher import Example, Queries, queries_for
from lessonlab.runtimes.model import Trigger
from lessonlab.runtimes.registry import RUNTIMES
from lessonlab.runtimes.snapshot import Snapshot
from lessonlab.study.relevance import LikelyMoments
from lessonlab.study.study import Study
from lessonlab.text import ratio

Checkpoint = Callable[[], None]
"""Called between steps. It raises Cancelled once the answer is no longer wanted."""


@dataclass(frozen=True)
class SessionDiff:
    """The sessions that a lesson matches, before an edit and after it."""

    sessions: int
    before: int
    after: int
    gained: int
    lost: int
    gained_examples: list[Example]
    lost_examples: list[Example]
    slow: dict[str, Slowness]
    """The patterns, old or new, that were too slow on some text."""

    @property
    def is_unknown(self) -> bool:
        """Whether a pattern was given up, so that the counts leave it out."""
        return any(slowness.given_up for slowness in self.slow.values())


def never_cancelled() -> None:
    """The checkpoint of work that runs to its end."""


def with_edits(snapshot: Snapshot, edits: Iterable[Edit]) -> Snapshot:
    plan = Plan(snapshot)
    apply_edits(plan, Draft().plus(edits))
    return plan.snapshot


_with_settled_edits = lru_cache(maxsize=1)(with_edits)
"""Spares each keystroke in a list the loading of a title that was edited before."""


def queries_in(study: Study, name: str) -> Queries:
    """A lesson's triggers as a study has them, under each of its runtimes."""
    return lesson_queries(study.snapshot, study.runtimes, name)


def lesson_queries(
    snapshot: Snapshot, runtimes: Iterable[str], name: str, typed: Sequence[ListEdit] = ()
) -> Queries:
    """A lesson's triggers. Applying `typed` here is far quicker than loading the edited file."""
    found = {}
    for runtime in runtimes:
        rule = snapshot.loaded(runtime).rule(name)
        triggers = list(rule.triggers) if rule else []
        skip = snapshot.why_silent(runtime, name)
        if skip is None or skip.code == "no-triggers":
            for edit in typed:
                triggers = _edited(triggers, edit, runtime)
        found[runtime] = [trigger.query for trigger in triggers]
    return found


def _edited(triggers: list[Trigger], edit: ListEdit, runtime: str) -> list[Trigger]:
    channel = CHANNELS.get(edit.field)
    if channel is None:
        return triggers
    removed = edit.removed
    kept = [own for own in triggers if own.channel != channel or own.text.strip() not in removed]
    return kept + [RUNTIMES[runtime].trigger(channel, text) for text in edit.added]


def matching(
    study: Study, queries: Queries, checkpoint: Checkpoint = never_cancelled
) -> PieceBySession:
    """Find a matching piece for each session in the time window, or else -1."""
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
    study: Study,
    pieces: PieceBySession,
    queries: Queries,
    limit: int,
    among: SessionMask | None = None,
) -> list[Example]:
    """Quote up to `limit` matching sessions, newest first."""
    sessions = np.flatnonzero(pieces >= 0 if among is None else among)
    newest = study.history.newest_first(sessions)[:limit]
    return [study.searcher.example(number, int(pieces[number]), queries) for number in newest]


def score_matches(study: Study, name: str) -> LikelyMoments:
    """Score a hit in each surveyed session that a lesson matches."""
    pieces = matching(study, queries_in(study, name))
    sessions = np.flatnonzero((pieces >= 0) & study.relevance.survey.searched)
    return study.relevance.at(name, sessions, pieces[sessions], study.triggers(name))


def session_diff(
    study: Study, old: Queries, new: Queries, limit: int, checkpoint: Checkpoint = never_cancelled
) -> SessionDiff:
    before = matching(study, old, checkpoint)
    after = matching(study, new, checkpoint)
    gained = (after >= 0) & (before < 0)
    lost = (before >= 0) & (after < 0)
    patterns = patterns_among(query for own in (*old.values(), *new.values()) for query in own)
    return SessionDiff(
        sessions=len(study.history),
        before=int((before >= 0).sum()),
        after=int((after >= 0).sum()),
        gained=int(gained.sum()),
        lost=int(lost.sum()),
        gained_examples=examples(study, after, new, limit, gained),
        lost_examples=examples(study, before, old, limit, lost),
        slow=study.history.slow(patterns) if patterns else {},
    )


def draft_diff(
    study: Study, draft: Draft, name: str, limit: int, checkpoint: Checkpoint
) -> SessionDiff:
    """Compare one lesson's saved matches with its drafted ones."""
    own = [edit for edit in draft.edits if edit.lesson == name]
    typed = [edit for edit in own if isinstance(edit, ListEdit)]
    others = tuple(edit for edit in own if edit not in typed)
    snapshot = _with_settled_edits(study.snapshot, others)
    old = queries_in(study, name)
    new = lesson_queries(snapshot, study.runtimes, name, typed)
    return session_diff(study, old, new, limit, checkpoint)


def item_rates(
    study: Study, field: str, items: Sequence[str], checkpoint: Checkpoint
) -> dict[str, float | None]:
    """The share of sessions that each keyword or pattern matches, or that has each category."""
    return {item: _item_rate(study, field, item, checkpoint) for item in items}


def _item_rate(study: Study, field: str, item: str, checkpoint: Checkpoint) -> float | None:
    history = study.history
    if field in CHANNELS:
        found = matching(study, queries_for(CHANNELS[field], [item]), checkpoint) >= 0
    else:
        fits = [(category or "").lower() == item.lower() for category in study.categories]
        found = history.counted & np.array(fits, bool)
    if field == "patterns" and history.given_up([item]):
        return None
    return ratio(int(found.sum()), len(history))
