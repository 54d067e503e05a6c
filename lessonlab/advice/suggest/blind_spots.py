"""Lessons whose situation keeps arising where their runtime never looks."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lessonlab.advice.suggest import hits
from lessonlab.advice.suggest.conduct import conduct
from lessonlab.advice.suggest.gain import Gain
from lessonlab.advice.suggest.suggestion import Suggestion
from lessonlab.evidence.relevance.hits import trigger_specificity
from lessonlab.evidence.study import Study
from lessonlab.lessons.lesson import Lesson
from lessonlab.matching.corpus import Array, Corpus
from lessonlab.matching.hits import Hits, pieces_hit
from lessonlab.matching.pattern_guard import guard
from lessonlab.matching.queries import finder
from lessonlab.matching.relevance.batch import moments_at
from lessonlab.replay.history import Segment
from lessonlab.replay.results import hits_of
from lessonlab.replay.searcher import Example, excerpt
from lessonlab.runtimes.model import Rule
from lessonlab.runtimes.registry import RUNTIMES
from lessonlab.text import count, estimate_tokens

_LEAST_RELEVANCE = 0.5
_LEAST_SESSIONS = 3
_LEAST_SHARE = 0.02
_LEAST_UNREAD_FOR_EACH_READ = 4
_MOST_SCORED_IN_A_SEGMENT = 40


class _Unread(NamedTuple):
    """A hit that looks right, in a session that its lesson neither matched nor reached."""

    example: Example
    probability: float
    sessions: float
    """How many it stands for, where only a sample was scored."""


def blind_spots(study: Study, lessons: list[Lesson]) -> Iterator[Suggestion]:
    """The cure is a rule that every session pays for, so the bar is high."""
    movable = [lesson for lesson in lessons if lesson.section("Rule")]
    if not movable:
        return
    unread = _unread_hits(study, [lesson.name for lesson in movable])
    least = max(_LEAST_SESSIONS, _LEAST_SHARE * len(study.history))
    for lesson in movable:
        sessions = round(sum(hit.sessions for hit in unread[lesson.name]))
        if sessions < least:
            continue
        read = hits.lesson_injections(study, lesson.name)
        if sessions < _LEAST_UNREAD_FOR_EACH_READ * len(read.likely_right):
            continue
        suggestion = _blind_spot(study, lesson, unread[lesson.name], sessions)
        if suggestion.gain.worth > 0:
            yield suggestion


def _blind_spot(study: Study, lesson: Lesson, unread: list[_Unread], sessions: int) -> Suggestion:
    examples = [hit.example for hit in sorted(unread, key=lambda hit: -hit.probability)]
    sources = Counter(example.excerpt.source for example in examples)
    source = max(sources, key=sources.__getitem__)
    typical = next(example for example in examples if example.excerpt.source is source)
    trigger = _trigger_in(study, lesson.name, typical)
    where = RUNTIMES[typical.session.runtime].why_unread(source)
    rule_tokens = estimate_tokens(lesson.section("Rule"))
    message = (
        f"In {count(sessions, 'session')} it looks due and never fires: “{trigger}” occurs in "
        f"{where}. In SOUL.md its rule is always in context, for {rule_tokens:,} tokens a session."
    )
    gain = Gain(-rule_tokens * (len(study.history) - sessions), sessions)
    shown = hits.distinct(examples)
    return Suggestion(
        "blind-spot", lesson.name, trigger, message, gain, action="promote", examples=shown
    )


def _trigger_in(study: Study, name: str, example: Example) -> str:
    text = example.excerpt.hit.lower()
    triggers = hits.triggers_of(study, name)
    hitting = (trigger for trigger in triggers if finder(trigger.query).holds(text))
    return next(hitting, triggers[0]).text.strip()


def _unread_hits(study: Study, names: list[str]) -> dict[str, list[_Unread]]:
    found: dict[str, list[_Unread]] = defaultdict(list)
    for segment, corpus in conduct(study.history, study.progress):
        loaded = study.tally.libraries[segment.runtime]
        file = segment.folder / f"conduct-hits-{segment.runtime}"
        with guard.charging(segment.folder, "survey"):
            found_hits = hits_of(file, corpus, loaded.queries)
        by_query = dict(zip(loaded.queries, found_hits, strict=True))
        is_own = _is_own(study, segment, corpus)
        for rule in filter(None, map(loaded.rule, names)):
            own = [by_query[trigger.query] for trigger in rule.triggers]
            if any(map(len, own)):
                pieces = _in_missed_sessions(study, segment, corpus, rule, own, is_own)
                found[rule.name] += _likely_right(study, segment, corpus, rule, pieces)
    return found


def _is_own(study: Study, segment: Segment, corpus: Corpus) -> Array:
    """For each piece, whether it counts: in the time window, and not copied by a resume."""
    last_copied = np.zeros(corpus.session_count, int)
    for session, line in segment.last_copied_lines().items():
        last_copied[session] = line
    sessions = corpus.pieces["session"]
    counted = study.history.counted[segment.first + sessions]
    mask: Array = counted & (corpus.pieces["line"] > last_copied[sessions])
    return mask


def _in_missed_sessions(
    study: Study, segment: Segment, corpus: Corpus, rule: Rule, found: list[Hits], is_own: Array
) -> Array:
    """The first piece that is hit in each session which the lesson neither matched nor reached."""
    pieces = np.unique(pieces_hit(np.concatenate(found)))
    pieces = pieces[is_own[pieces]]
    owners = segment.first + corpus.pieces["session"][pieces]
    sessions, firsts = np.unique(owners, return_index=True)
    served = np.append(study.tally.matched(rule.name), hits.sessions_reached(study, rule.name))
    missed: Array = pieces[firsts[~np.isin(sessions, served)]]
    return missed


def _likely_right(
    study: Study, segment: Segment, corpus: Corpus, rule: Rule, pieces: Array
) -> Iterator[_Unread]:
    relevance = study.relevance
    queries = [trigger.query for trigger in rule.triggers]
    sample = pieces[:: len(pieces) // _MOST_SCORED_IN_A_SEGMENT + 1]
    for piece, moment in zip(sample.tolist(), moments_at(corpus, sample), strict=True):
        session = study.history.sessions[segment.first + corpus.pieces["session"].item(piece)]
        if session.absence:
            continue
        specificity = trigger_specificity(corpus.text(piece), rule.triggers, relevance.discounts)
        probability = relevance.of_moment(rule.name, moment, specificity or 0.0).probability
        if probability >= _LEAST_RELEVANCE:
            example = Example(session, excerpt(corpus, piece, queries))
            yield _Unread(example, probability, len(pieces) / len(sample))
