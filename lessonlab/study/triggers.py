"""What each trigger matches and costs, and how much of that looks right."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from lessonlab.matching.arrays import Mask, Numbers
from lessonlab.replay.tally import EventTable, QueryMatches, Tally, by_breach
from lessonlab.runtimes.model import Channel, Trigger
from lessonlab.study.precision import Precision, estimate, wasted
from lessonlab.study.relevance import sampling
from lessonlab.study.study import Study

OVERLAP = "word overlap"
SEVERAL = "several causes"
BREACH = "breaches"
SCORED_HITS = 48
"""A trigger with more hits is scored on a fair sample of this many."""
_LEAST_SCORED_HITS = 6
_TRIGGER_BITS = (1 << Channel.DESCRIPTOR) - 1


class TriggerKey(NamedTuple):
    """One trigger of a lesson, under whichever runtime."""

    channel: Channel
    text: str

    @classmethod
    def of(cls, trigger: Trigger) -> "TriggerKey":
        return cls(trigger.channel, trigger.text.strip())


@dataclass(frozen=True, eq=False)
class TriggerFigures:
    """One trigger's part in a replay."""

    lesson: str
    key: TriggerKey
    by_runtime: dict[str, Trigger]
    hits: QueryMatches
    """Its first hit in each session that it matches, whether or not the lesson is injected."""
    alone: Numbers
    """The rows of `tally.injections` for which no other trigger matches, nor words overlap."""
    tokens: int
    """The tokens of those rows, which the lesson sheds without it."""

    @property
    def sessions(self) -> int:
        return len(self.hits.sessions)


@dataclass(frozen=True)
class TriggerRow:
    """A row of the library's table: one trigger, or the injections that no one trigger explains."""

    kind: str
    """A channel's label, OVERLAP, SEVERAL or BREACH."""
    sessions: int
    injections: int
    tokens: int
    precision: Precision | None
    trigger: TriggerFigures | None = None

    @property
    def lesson(self) -> str | None:
        return self.trigger.lesson if self.trigger else None

    @property
    def text(self) -> str | None:
        return self.trigger.key.text if self.trigger else None

    @property
    def wasted_tokens(self) -> int:
        return wasted(self.tokens, self.precision)


def by_overlap_alone(injections: EventTable) -> Mask:
    """For each injection, whether shared words caused it with no trigger and no breach."""
    unexplained: Mask = injections["channels"] & (_TRIGGER_BITS | 1 << Channel.CHECK) == 0
    return unexplained


def trigger_figures(tally: Tally, lesson: str) -> list[TriggerFigures]:
    """A lesson's triggers. A session that two of them match counts in the tokens of neither."""
    triggers = _triggers_of(tally, lesson)
    hits = {key: _first_hits(tally, by_runtime) for key, by_runtime in triggers.items()}
    injections = tally.injections_of(lesson)
    first_row = np.searchsorted(tally.injections["lesson"], tally.numbers.get(lesson, 0))
    matches = {key: np.isin(injections["session"], own.sessions) for key, own in hits.items()}
    has_overlap = by_overlap_alone(injections) | (injections["channels"] > _TRIGGER_BITS)
    has_one_cause = (sum(matches.values()) == 1) & ~has_overlap
    figures = []
    for key, by_runtime in triggers.items():
        rows = np.flatnonzero(matches[key] & has_one_cause)
        tokens = int(injections["tokens"][rows].sum())
        figures.append(TriggerFigures(lesson, key, by_runtime, hits[key], first_row + rows, tokens))
    return figures


def _triggers_of(tally: Tally, lesson: str) -> dict[TriggerKey, dict[str, Trigger]]:
    triggers: dict[TriggerKey, dict[str, Trigger]] = {}
    for runtime, loaded in tally.libraries.items():
        rule = loaded.rule(lesson)
        for trigger in rule.triggers if rule else ():
            triggers.setdefault(TriggerKey.of(trigger), {})[runtime] = trigger
    return triggers


def _first_hits(tally: Tally, by_runtime: dict[str, Trigger]) -> QueryMatches:
    known = [tally.known_matches(runtime, own.query) for runtime, own in by_runtime.items()]
    found = [sightings for sightings in known if sightings is not None]
    sessions = np.concatenate([sightings.sessions for sightings in found])
    pieces = np.concatenate([sightings.pieces for sightings in found])
    _, firsts = np.unique(sessions, return_index=True)
    return QueryMatches(sessions[firsts], pieces[firsts])


def trigger_precision(
    study: Study, trigger: TriggerFigures, most: int = SCORED_HITS
) -> Precision | None:
    """The share of its hits that look right, or None if it has none."""
    if not trigger.sessions:
        return None
    hits = trigger.hits
    # The survey is a fair sample too, and scoring its sessions is the quicker.
    is_extra = ~study.relevance.survey.searched[hits.sessions]
    sample = np.lexsort((sampling.draws(hits.sessions), is_extra))[:most]
    triggers = list(trigger.by_runtime.values())
    scored = study.relevance.at(
        trigger.lesson, hits.sessions[sample], hits.pieces[sample], triggers
    )
    weights = np.full(len(sample), trigger.sessions / len(sample))
    return estimate(scored.probabilities, weights=weights)


def causes_of(study: Study) -> list[TriggerRow]:
    """Every trigger in the library, most wasteful first. The tokens add up to the replay's."""
    causes = list(_trigger_causes(study))
    injections = study.tally.injections
    is_overlap = by_overlap_alone(injections)
    is_breach = by_breach(injections)
    is_shared = ~(is_overlap | is_breach)
    for cause in causes:
        if cause.trigger:
            is_shared[cause.trigger.alone] = False
    if is_overlap.any():
        causes.append(_pooled(study, OVERLAP, is_overlap))
    if is_shared.any():
        causes.append(_pooled(study, SEVERAL, is_shared))
    if is_breach.any():
        causes.append(replace(_pooled(study, BREACH, is_breach), precision=None))
    return sorted(causes, key=_harm, reverse=True)


def _trigger_causes(study: Study) -> Iterator[TriggerRow]:
    """Yield each trigger's row. Where many hit, each has a smaller sample."""
    tally = study.tally
    known = (lesson for lesson in tally.names if not tally.is_unknown(lesson))
    triggers = [trigger for lesson in known for trigger in trigger_figures(tally, lesson)]
    hitting = sum(trigger.sessions > 0 for trigger in triggers)
    share = sampling.SCORED_INJECTIONS // max(hitting, 1)
    most = min(max(share, _LEAST_SCORED_HITS), SCORED_HITS)
    for done, trigger in enumerate(triggers):
        study.progress("Scoring keywords", done, len(triggers))
        yield TriggerRow(
            kind=trigger.key.channel.label,
            sessions=trigger.sessions,
            injections=len(trigger.alone),
            tokens=trigger.tokens,
            precision=trigger_precision(study, trigger, most),
            trigger=trigger,
        )


def _pooled(study: Study, kind: str, rows: Numbers) -> TriggerRow:
    injections = study.tally.injections[rows]
    return TriggerRow(
        kind=kind,
        sessions=len(np.unique(injections["session"])),
        injections=len(injections),
        tokens=int(injections["tokens"].sum()),
        precision=study.injection_scores.precision(rows=rows),
    )


def _harm(cause: TriggerRow) -> tuple[int, float]:
    """Wasted tokens, then the sessions matched wrongly."""
    wrong_share = 1 - cause.precision.value if cause.precision else 0.0
    return cause.wasted_tokens, cause.sessions * wrong_share
