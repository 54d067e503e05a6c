"""The sessions that a what-if changes, and the lessons that change in each."""

from collections import Counter
from typing import NamedTuple

from lessonlab.replay.tally import Tally
from lessonlab.runtimes.own_hook.loading import LONG_SKILL_TOKENS
from lessonlab.study.study import Study
from lessonlab.study.what_ifs import WhatIf


class TokenShift(NamedTuple):
    """The lessons of which one session would get fewer tokens, and more."""

    less: list[str]
    more: list[str]


class _Arrival(NamedTuple):
    session: int
    lesson: str


def find_shifts(study: Study, what_if: WhatIf) -> dict[int, TokenShift]:
    """Return what a what-if changes, by session, for the sessions that it changes."""
    before = _tokens(study.tally)
    if what_if.libraries:
        after = _tokens(study.replay(what_if.libraries))
    else:
        after = _without_long_skills(study, before)
    shifts: dict[int, TokenShift] = {}
    for arrival in before - after:
        shifts.setdefault(arrival.session, TokenShift([], [])).less.append(arrival.lesson)
    for arrival in after - before:
        shifts.setdefault(arrival.session, TokenShift([], [])).more.append(arrival.lesson)
    return shifts


def _tokens(tally: Tally) -> Counter[_Arrival]:
    tokens: Counter[_Arrival] = Counter()
    for lesson in tally.names:
        for session, size in tally.injections_of(lesson)[["session", "tokens"]].tolist():
            tokens[_Arrival(session, lesson)] += size
    return tokens


def _without_long_skills(study: Study, tokens: Counter[_Arrival]) -> Counter[_Arrival]:
    skills = {lesson.name for lesson in study.library if lesson.format.owns_folder}
    kept = tokens.copy()
    for arrival, size in tokens.items():
        if arrival.lesson in skills and size > LONG_SKILL_TOKENS:
            del kept[arrival]
    return kept
