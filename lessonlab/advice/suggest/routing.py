"""Lessons that miss their moment: shut out by their categories, or spent on scaffold before it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import filterfalse, islice

import numpy as np

from lessonlab.advice.session_matches import matching, score_matches
from lessonlab.advice.suggest.suggestion import (
    RIGHT_HIT_TOKENS,
    Suggestion,
    pick_examples,
    quote_matches,
)
from lessonlab.changes.draft import ListEdit
from lessonlab.errors import did_you_mean
from lessonlab.lessons.lesson import Lesson
from lessonlab.matching.arrays import Numbers
from lessonlab.matching.relevance.score import LIKELY_RIGHT
from lessonlab.replay.searcher import Example, queries_for
from lessonlab.runtimes.model import Channel
from lessonlab.runtimes.registry import RUNTIMES
from lessonlab.study.study import Study
from lessonlab.text import count, percent
from lessonlab.transcripts.session import Source

_LEAST_SESSIONS = 3
_LEAST_SHARE_SHUT_OUT = 0.6
_NEVER_PROPOSED = "monitoring"
_SESSIONS_READ = 20
_MOST_SHARE_ELSEWHERE = 0.1


def find_stale_categories(study: Study, lessons: list[Lesson]) -> Iterator[Suggestion]:
    """Name the `session_categories` that keep a lesson from where it belongs, or are misspelt."""
    is_gated = [RUNTIMES[session.runtime].gates_by_category for session in study.history.sessions]
    categories = np.where(is_gated, [(each or "").lower() for each in study.categories], "")
    known = set(categories.tolist()) - {""}
    for lesson in lessons:
        allowed = [category.lower() for category in lesson.items("session_categories")]
        if not (allowed and known):
            continue
        if suggestion := _let_in(study, lesson, allowed, categories):
            yield suggestion
        elif known.isdisjoint(allowed) and (guess := did_you_mean(allowed[0], known)):
            message = f"No session has had the category “{allowed[0]}”, so it is always shut out."
            yield Suggestion("categories", lesson.name, allowed[0], message + guess)


def _let_in(
    study: Study, lesson: Lesson, allowed: list[str], categories: Numbers
) -> Suggestion | None:
    """Propose the category that would let in most of the hits that look right."""
    matches = score_matches(study, lesson.name).likeliest_first()
    is_right = matches.probabilities >= LIKELY_RIGHT
    right = matches.where(is_right & (categories[matches.sessions] != ""))
    shut_out = Counter(categories[right.sessions].tolist())
    for category in (*allowed, _NEVER_PROPOSED):
        del shut_out[category]
    share = shut_out.total() / max(len(right.sessions), 1)
    if shut_out.total() < _LEAST_SESSIONS or share <= _LEAST_SHARE_SHUT_OUT:
        return None
    ((best, won),) = shut_out.most_common(1)
    return Suggestion(
        "categories",
        lesson.name,
        best,
        f"Its session_categories shut out {percent(share)} of its matches that look right "
        f"({shut_out.total():,} of {len(right.sessions):,}), most often in “{best}”.",
        promise=RIGHT_HIT_TOKENS * study.relevance.survey.scaled(won),
        edit=ListEdit.of(lesson, [best], field="session_categories"),
        examples=quote_matches(study, lesson.name, right.where(categories[right.sessions] == best)),
    )


def find_scaffold_keywords(study: Study, lesson: Lesson) -> Iterator[Suggestion]:
    """Name keywords that hit scaffold first. A lesson comes once a session, so it is spent."""
    for keyword in lesson.keywords:
        sessions = len(study.tally.matched(lesson.name, keyword))
        if sessions < _LEAST_SESSIONS or not (examples := _quote_scaffold(study, keyword)):
            continue
        message = (
            f"“{keyword}” fires on scaffold in {count(sessions, 'session')}, whatever the task."
        )
        suggestion = Suggestion("scaffold", lesson.name, keyword, message, examples=examples)
        if len(lesson.keywords) > 1:
            suggestion.edit = ListEdit.of(lesson, remove=[keyword])
            suggestion.promise = study.tally.totals_of(lesson.name).tokens
        else:
            suggestion.message += " It is the only keyword: write a narrower one."
        yield suggestion


def _quote_scaffold(study: Study, keyword: str) -> list[Example]:
    """Quote a keyword's hits in scaffold, if nearly all of its latest are there."""
    queries = queries_for(Channel.KEYWORD, [keyword])
    pieces = matching(study, queries)
    latest = study.history.newest_first(np.flatnonzero(pieces >= 0))[:_SESSIONS_READ]

    def is_in_scaffold(session: int) -> bool:
        return study.searcher.is_in_scaffold(session, pieces.item(session), queries)

    allowed = int(_MOST_SHARE_ELSEWHERE * len(latest))
    if list(islice(filterfalse(is_in_scaffold, latest), allowed, allowed + 1)):
        return []
    found = (
        study.searcher.example(n, pieces.item(n), queries) for n in filter(is_in_scaffold, latest)
    )
    return pick_examples(
        replace(each, excerpt=replace(each.excerpt, source=Source.SCAFFOLD)) for each in found
    )
