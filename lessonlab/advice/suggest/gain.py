"""What a change would gain, on one scale for every kind of suggestion."""

from dataclasses import dataclass, field

import numpy as np

from lessonlab.advice.impact import lesson_queries, matching, queries_in
from lessonlab.advice.suggest import hits
from lessonlab.changes.draft import CHANNELS, ListEdit
from lessonlab.evidence.study import Study
from lessonlab.evidence.triggers import by_overlap_alone
from lessonlab.replay.searcher import Example, queries_for
from lessonlab.text import count, percent

RIGHT_SESSION_TOKENS = 5_000
"""What one right hit is worth. Assumed: a few wrong injections are a fair price for it."""


@dataclass(frozen=True)
class Gain:
    """An estimate, over all of history."""

    tokens_saved: int = 0
    """Those spent where the lesson looks wrong. Negative if more would be."""
    sessions_won: int = 0
    """Those with a new hit that looks right. A runtime's limits may still hold some back."""
    sessions_lost: int = 0
    """Those with a hit that looks right, to which the lesson would no longer come."""
    scenario_hits_fixed: int = 0
    sessions_wrong: int = 0
    """Those with a new hit that looks wrong. Their cost is in `tokens_saved`."""
    won_examples: list[Example] = field(default_factory=list)
    lost_examples: list[Example] = field(default_factory=list)

    @property
    def hits_won(self) -> int:
        """On balance."""
        return self.sessions_won - self.sessions_lost + self.scenario_hits_fixed

    @property
    def worth(self) -> int:
        """In tokens."""
        return self.tokens_saved + RIGHT_SESSION_TOKENS * self.hits_won

    def __str__(self) -> str:
        """A sentence, which is empty if nothing would change."""
        tokens = two_figures(self.tokens_saved)
        parts = []
        if tokens > 0:
            parts.append(f"saves ~{tokens:,} wasted tokens")
        if self.sessions_won:
            parts.append(f"wins up to {count(self.sessions_won, 'likely-right session')}")
        if self.sessions_lost and self.sessions_won:
            parts.append(f"loses {self.sessions_lost:,}")
        elif self.sessions_lost:
            parts.append(f"loses {count(self.sessions_lost, 'likely-right session')}")
        if self.scenario_hits_fixed > 0:
            parts.append(f"fixes {count(self.scenario_hits_fixed, 'scenario hit')}")
        elif self.scenario_hits_fixed < 0:
            parts.append(f"breaks {count(-self.scenario_hits_fixed, 'scenario hit')}")
        if tokens < 0:
            parts.append(f"wastes ~{-tokens:,} more tokens")
        return f"{', '.join(parts).capitalize()}." if parts else ""


def two_figures(number: int) -> int:
    """An estimate of tokens is no more exact than this."""
    return round(number, 2 - len(str(abs(number))))


def roughly(share: float | None) -> str:
    """An estimated share. A bound, such as "<1%", needs no mark."""
    text = percent(share)
    return f"~{text}" if text[0].isdigit() else text


def gain_of_triggers(study: Study, edit: ListEdit) -> Gain:
    """For the edited lesson alone, from its matches. Only a replay could show others' response."""
    name = edit.lesson
    old = queries_in(study, name)
    new = lesson_queries(study.snapshot, study.runtimes, name, [edit])
    before = matching(study, old)
    after = matching(study, new)
    has_moved = after != before if edit.removed else before < 0

    injections = study.tally.injections
    own = hits.is_of_lesson(study, name)
    is_going = own & has_moved[injections["session"]] & ~by_overlap_alone(injections)
    going = hits.scored_injections(study, is_going)

    # A lesson comes once in a session: by a new trigger, or in place of an injection that goes.
    channel = CHANNELS[edit.field]
    may_come = has_moved & (matching(study, queries_for(channel, edit.added)) >= 0)
    may_come[injections["session"][is_going]] = True
    may_come[injections["session"][own & ~is_going]] = False
    triggers = hits.triggers_of(study, name) + hits.as_triggers(study, channel, edit.added)
    coming = hits.scored(study, name, np.where(may_come, after, -1), triggers)

    won = coming.likely_right
    won = won.where(~np.isin(won.sessions, going.likely_right.sessions))
    left = injections["session"][is_going]
    lost = hits.likeliest_hits(study, name, left[after[left] < 0]).likely_right
    return Gain(
        tokens_saved=going.wasted_tokens - coming.wasted_tokens,
        sessions_won=len(won),
        sessions_lost=len(lost),
        sessions_wrong=len(coming.likely_wrong),
        won_examples=won.examples(study, new),
        lost_examples=lost.examples(study, old),
    )
