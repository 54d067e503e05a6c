"""What the private labels say, in the form that precision estimates take."""

from collections.abc import Collection

from lessonlab.lessons.library import Library
from lessonlab.scenarios.labels import Label, LessonFinder
from lessonlab.study.precision import Judgement, Occasion

_UNKNOWN_RELEVANCE = 0.5


def judgements(labels: Collection[Label], library: Library) -> list[Judgement]:
    """One for each label, shared or not, under its lesson's name today."""
    follower = LessonFinder(library)
    found = []
    for label in labels:
        lesson = follower.name_now(label.moment.lesson)
        if lesson is None:
            continue
        is_fair = label.draw.how == "fair"
        judgement = Judgement(
            Occasion(lesson, label.moment.session, label.moment.line),
            _UNKNOWN_RELEVANCE if label.relevance is None else label.relevance,
            right=label.should_fire,
            fair=is_fair,
            fair_for_library=is_fair and label.draw.among == "library",
        )
        found.append(judgement)
    return found
