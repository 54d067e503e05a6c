"""`session_categories` that keep a lesson from the sessions in which it belongs."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from lessonlab.advice.session_matches import queries_in
from lessonlab.advice.suggest import hits
from lessonlab.advice.suggest.suggestion import RIGHT_HIT_TOKENS, Suggestion
from lessonlab.changes.draft import ListEdit
from lessonlab.errors import did_you_mean
from lessonlab.lessons.lesson import Lesson
from lessonlab.matching.corpus import Array
from lessonlab.runtimes.registry import RUNTIMES
from lessonlab.study.study import Study

_LEAST_SESSIONS = 3
_LEAST_SHARE_SHUT_OUT = 0.6
_NEVER_PROPOSED = "monitoring"


def stale_categories(study: Study, lessons: list[Lesson]) -> Iterator[Suggestion]:
    categories = np.array([(category or "").lower() for category in study.categories], str)
    known = set(categories.tolist()) - {""}
    if not known or not any(RUNTIMES[name].gates_by_category for name in study.runtimes):
        return
    for lesson in lessons:
        allowed = [category.lower() for category in lesson.items("session_categories")]
        if not allowed:
            continue
        if suggestion := _shut_out(study, lesson, allowed, categories):
            yield suggestion
        elif known.isdisjoint(allowed) and (guess := did_you_mean(allowed[0], known)):
            message = f"No session has had the category “{allowed[0]}”, so it is always shut out."
            yield Suggestion("categories", lesson.name, allowed[0], message + guess)


def _shut_out(
    study: Study, lesson: Lesson, allowed: list[str], categories: Array
) -> Suggestion | None:
    """Proposes the category that would let in most of the hits that look right."""
    matches = hits.lesson_hits(study, lesson.name)
    runtimes = (study.history.sessions[session].runtime for session in matches.sessions.tolist())
    is_gated = np.array([RUNTIMES[name].gates_by_category for name in runtimes], bool)
    matches = matches.where(is_gated & (categories[matches.sessions] != ""))
    right = matches.likely_right
    shut = right.where(~np.isin(categories[right.sessions], [*allowed, _NEVER_PROPOSED]))
    if len(shut) < _LEAST_SESSIONS or len(shut) <= _LEAST_SHARE_SHUT_OUT * len(right):
        return None
    by_category = Counter(categories[shut.sessions].tolist())
    best = max(by_category, key=by_category.__getitem__)
    won = right.where(categories[right.sessions] == best)
    message = (
        f"Its session_categories shut out {len(shut):,} of its {len(right):,} matches that look "
        f"right, {len(won):,} of them in “{best}”."
    )
    return Suggestion(
        "categories",
        lesson.name,
        best,
        message,
        RIGHT_HIT_TOKENS * len(won),
        edit=ListEdit.of(lesson, [best], field="session_categories"),
        examples=won.examples(study, queries_in(study, lesson.name)),
    )
