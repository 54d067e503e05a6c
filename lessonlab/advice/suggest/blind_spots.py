"""Lessons whose situation keeps arising where their runtime never looks."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lessonlab.advice.suggest import hits
from lessonlab.advice.suggest.conduct import Conduct, conduct_of
from lessonlab.advice.suggest.gain import Gain
from lessonlab.advice.suggest.suggestion import Suggestion
from lessonlab.evidence.relevance.hits import trigger_specificity
from lessonlab.evidence.study import Study
from lessonlab.lessons.lesson import Lesson
from lessonlab.matching.queries import finder
from lessonlab.matching.relevance.batch import moments_at
from lessonlab.replay.searcher import Example, excerpt
from lessonlab.runtimes.model import Trigger
from lessonlab.runtimes.registry import RUNTIMES
from lessonlab.text import count, estimate_tokens

_LEAST_RELEVANCE = 0.5
_LEAST_SESSIONS = 3
_LEAST_SHARE = 0.02
_LEAST_UNREAD_FOR_EACH_READ = 4
_MOST_SCORED = 30


class _Unread(NamedTuple):
    """A trigger's first hit in a session that its lesson neither matched nor reached."""

    conduct: Conduct
    session: int
    piece: int


def blind_spots(study: Study, lessons: list[Lesson]) -> Iterator[Suggestion]:
    """The cure is a rule that every session pays for, so the bar is high."""
    movable = [lesson for lesson in lessons if lesson.section("Rule")]
    if not movable:
        return
    conducts = conduct_of(study.history, study.tally.libraries, study.progress)
    for done, lesson in enumerate(movable):
        study.progress("Looking for blind spots", done, len(movable))
        suggestion = _blind_spot(study, lesson, _unread(study, conducts, lesson.name))
        if suggestion and suggestion.gain.worth > 0:
            yield suggestion


def _unread(study: Study, conducts: list[Conduct], name: str) -> list[_Unread]:
    is_served = np.zeros(len(study.history.sessions), bool)
    is_served[study.tally.matched(name)] = True
    is_served[hits.sessions_reached(study, name)] = True
    found = []
    for conduct in conducts:
        for session, piece in conduct.first_hits(name).items():
            if not is_served[session] and not study.history.sessions[session].absence:
                found.append(_Unread(conduct, session, piece))
    return found


def _blind_spot(study: Study, lesson: Lesson, unread: list[_Unread]) -> Suggestion | None:
    least = max(_LEAST_SESSIONS, _LEAST_SHARE * len(study.history))
    if len(unread) < least:
        return None
    read = hits.lesson_injections(study, lesson.name).likely_right
    least = max(least, _LEAST_UNREAD_FOR_EACH_READ * len(read))
    if len(unread) < least:
        return None
    triggers = hits.triggers_of(study, lesson.name)
    sample = unread[:: len(unread) // _MOST_SCORED + 1]
    due = [hit for hit in sample if _relevance(study, lesson, triggers, hit) >= _LEAST_RELEVANCE]
    sessions = round(len(due) * len(unread) / len(sample))
    if len(due) < _LEAST_SESSIONS or sessions < least:
        return None
    examples = [_example(study, triggers, hit) for hit in due]
    return _promotion(study, lesson, sessions, examples)


def _relevance(study: Study, lesson: Lesson, triggers: list[Trigger], hit: _Unread) -> float:
    corpus = hit.conduct.corpus
    (moment,) = moments_at(corpus, [hit.piece])
    lowered = corpus.lowered(hit.piece)
    specificity = trigger_specificity(lowered, triggers, study.relevance.discounts)
    return study.relevance.probability(lesson.name, moment, specificity or 0.0)


def _example(study: Study, triggers: list[Trigger], hit: _Unread) -> Example:
    queries = [trigger.query for trigger in triggers]
    found = excerpt(hit.conduct.corpus, hit.piece, queries)
    return Example(study.history.sessions[hit.session], found)


def _promotion(study: Study, lesson: Lesson, sessions: int, examples: list[Example]) -> Suggestion:
    sources = Counter(example.excerpt.source for example in examples)
    source = max(sources, key=sources.__getitem__)
    typical = next(example for example in examples if example.excerpt.source is source)
    trigger = _trigger_in(typical, hits.triggers_of(study, lesson.name))
    where = RUNTIMES[typical.session.runtime].why_unread(source)
    rule_tokens = estimate_tokens(lesson.section("Rule"))
    message = (
        f"In {count(sessions, 'session')} it looks due and does not fire: “{trigger}” occurs in "
        f"{where}. In SOUL.md its rule is always in context, for {rule_tokens:,} tokens a session."
    )
    gain = Gain(-rule_tokens * (len(study.history) - sessions), sessions)
    shown = hits.distinct(examples)
    return Suggestion(
        "blind-spot", lesson.name, trigger, message, gain, action="promote", examples=shown
    )


def _trigger_in(example: Example, triggers: list[Trigger]) -> str:
    text = example.excerpt.hit.lower()
    hitting = (trigger for trigger in triggers if finder(trigger.query).holds(text))
    return next(hitting, triggers[0]).text.strip()
