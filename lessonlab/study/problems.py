"""Names a lesson's main problem in a few words, from the figures in its row."""

from enum import Enum
from typing import NamedTuple

from lessonlab.study.table import BROAD, SHADOWED, Row
from lessonlab.text import count, percent

SESSIONS_TO_TELL_SILENCE = 20
_MOSTLY = 0.5


class CureRoute(Enum):
    """Where a problem is put right. The values are what the app's footer calls it."""

    EDIT = "Fix"
    BREACHES = "Breaches"
    JUDGE = "Judge"
    ARCHIVE = "Retire"
    EXPLAIN = "Why"


class LessonProblem(NamedTuple):
    """What is most wrong with one lesson."""

    text: str
    cure: CureRoute


def problem_of(row: Row) -> LessonProblem | None:
    """Name the main problem. Facts come before estimates, unless it fires nearly everywhere."""
    if row.status != "active":
        return LessonProblem("still loads", CureRoute.EXPLAIN) if row.client_loads else None
    if row.silent and not row.client_loads:
        return LessonProblem(_why_silent(row), CureRoute.EXPLAIN)
    if row.verdict == "harmful":
        return LessonProblem("harmful in a trial", CureRoute.ARCHIVE)
    if is_noisy(row) and (row.unprompted_rate > BROAD or not row.breaches):
        return _noise(row)
    if row.breaches:
        return LessonProblem(f"broken {count(row.breaches, 'time')}", CureRoute.BREACHES)
    return _lesser_problem(row)


def is_noisy(row: Row) -> bool:
    """Tell whether it comes at wrong moments. Answers and trials outweigh a high rate."""
    if row.verdict == "helpful" or not row.unprompted_rate:
        return False
    if row.estimate and not row.estimate.questions:
        return row.estimate.value < _MOSTLY
    return row.unprompted_rate > BROAD or bool(row.estimate and row.estimate.high < _MOSTLY)


def is_never_invoked(row: Row) -> bool:
    """Tell whether it is a skill that enough sessions had on offer, and that none used."""
    use = row.recorded_use
    if not (row.client_loads and use and use.is_skill):
        return False
    return not use.loads and len(use.available) >= SESSIONS_TO_TELL_SILENCE


def _why_silent(row: Row) -> str:
    if row.silent_code in SHADOWED:
        return "shadowed"
    return "cannot fire" if row.is_broken and row.is_replayed else "never loaded"


def _noise(row: Row) -> LessonProblem:
    if row.overlap_rate > _MOSTLY * row.unprompted_rate or not row.broadest:
        return LessonProblem(f"{percent(row.overlap_rate)} by word overlap", CureRoute.EDIT)
    return LessonProblem(f'too broad: "{row.broadest}"', CureRoute.EDIT)


def _lesser_problem(row: Row) -> LessonProblem | None:
    if row.fn:
        return LessonProblem(f"misses {count(row.fn, 'scenario')}", CureRoute.EDIT)
    if row.fp:
        return LessonProblem(count(row.fp, "false hit"), CureRoute.EDIT)
    if row.lost_sessions > _MOSTLY * (row.injected_sessions or 0):
        return LessonProblem("mostly lost", CureRoute.EXPLAIN)
    if row.estimate and row.estimate.questions:
        return LessonProblem(count(row.estimate.questions, "question"), CureRoute.JUDGE)
    if row.client_loads and row.recorded_use and row.recorded_use.is_skill:
        return LessonProblem("never invoked", CureRoute.EDIT) if is_never_invoked(row) else None
    has_occasions = row.followed and row.followed.occasions
    if row.sessions >= SESSIONS_TO_TELL_SILENCE and not has_occasions and not row.injected_sessions:
        return LessonProblem("held back" if row.matched_sessions else "never fires", CureRoute.EDIT)
    return None
