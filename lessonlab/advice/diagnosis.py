"""A library in a few figures, and the one step that would help it most."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from enum import Enum

from lessonlab.runtimes.registry import RUNTIMES
from lessonlab.study.caveats import Period, period_of
from lessonlab.study.estimates import Estimates
from lessonlab.study.injections import count_tokens, is_stray
from lessonlab.study.problems import SESSIONS_TO_TELL_SILENCE, is_never_invoked
from lessonlab.study.study import Study
from lessonlab.study.summary import ReplaySummary
from lessonlab.study.table import Row, are_for_clients

_PLAINLY_NOISY = 0.1
_NOISY = 0.5
"""A library is noisy if less than this share of its injections is right."""
_SILENT = 0.25
"""A library is silent if less than this share of its lessons matches any session."""
_WIDE_INTERVAL = 0.3


class Trouble(Enum):
    """What is most wrong with a library. The values are public, in `list --json`."""

    ERRORS = "errors"
    NOTHING_ARRIVES = "nothing-arrives"
    OVERLAP_NOISE = "overlap-noise"
    KEYWORD_NOISE = "keyword-noise"
    BROKEN_LESSONS = "broken-lessons"
    SILENCE = "silence"
    UNCERTAINTY = "uncertainty"
    UNUSED_SKILLS = "unused-skills"
    NONE = "none"


@dataclass(frozen=True)
class SkillUse:
    """The skills that some session had on offer, taken together."""

    skills: int
    invoked: int
    """How many of them were."""
    sessions: int
    """Those that invoked any."""
    tokens: int


@dataclass(frozen=True)
class Diagnosis:
    """The figures of a whole library. An unknown figure is None."""

    sessions: int
    period: Period | None
    summary: ReplaySummary
    """Its counts and precision. It covers no session unless `is_replayed`."""
    wasted_tokens: int | None
    is_replayed: bool
    """If not, the clients load all of it by themselves, and it has no injections to count."""
    is_guess: bool
    """Whether some sessions replay under a runtime that nobody installed or asked for."""
    skill_use: SkillUse | None
    rules: int
    """How many of Claude Code's rules load."""
    sections: int
    """How many sections of always-loaded files are among the rows."""
    checked: int
    """How many rows have a check."""
    trouble: Trouble | None
    """None without sessions or lessons to go by, or until the estimates are in."""


def diagnose(study: Study, rows: Collection[Row], estimates: Estimates | None) -> Diagnosis:
    """Sum a library up, from no more than the lesson table has needed."""
    sessions = len(study.history)
    is_replayed = not are_for_clients(rows)
    replayed_sessions = sessions if is_replayed else 0
    wasted_tokens = None
    if estimates and replayed_sessions:
        wasted_tokens = sum(row.wasted_tokens or 0 for row in rows)
    natives = [row.native for row in rows if row.native and not row.is_section]
    return Diagnosis(
        sessions=sessions,
        period=period_of(study.history),
        summary=replace(
            ReplaySummary.count(study.tally),
            sessions=replayed_sessions,
            precision=estimates.library if estimates else None,
        ),
        wasted_tokens=wasted_tokens,
        is_replayed=is_replayed,
        is_guess=is_replayed and _is_guess(study),
        skill_use=_skill_use(rows),
        rules=sum(not native.is_skill and native.mode.is_loaded for native in natives),
        sections=sum(row.is_section for row in rows),
        checked=sum(row.followed is not None for row in rows),
        trouble=_trouble(study, rows, estimates) if is_replayed else _client_trouble(rows),
    )


def _is_guess(study: Study) -> bool:
    workspace = study.workspace
    is_set_up = (RUNTIMES[name].is_set_up(workspace) for name in study.history.runtimes)
    return not (workspace.settings.runtime or all(is_set_up))


def _skill_use(rows: Collection[Row]) -> SkillUse | None:
    loaded = (row.recorded_use for row in rows if row.client_loads)
    skills = [use for use in loaded if use and use.is_skill and use.available]
    if not skills:
        return None
    return SkillUse(
        skills=len(skills),
        invoked=sum(bool(use.loads) for use in skills),
        sessions=len({number for use in skills for number in use.loads}),
        tokens=sum(use.tokens for use in skills),
    )


def _client_trouble(rows: Collection[Row]) -> Trouble | None:
    """Never "nothing looks wrong": only `check` would know of a dead import or dead paths."""
    if any(row.is_broken for row in rows):
        return Trouble.BROKEN_LESSONS
    if any(map(is_never_invoked, rows)):
        return Trouble.UNUSED_SKILLS
    return None


def _trouble(study: Study, rows: Collection[Row], estimates: Estimates | None) -> Trouble | None:
    """What stops everything comes first, then what is surely wrong, then what is unknown."""
    if len(study.tally.arrives) and not study.tally.arrives.any():
        return Trouble.NOTHING_ARRIVES
    if _has_errors(study):
        return Trouble.ERRORS
    loads_any = any(loaded.rules for loaded in study.tally.libraries.values())
    if not (estimates and len(study.history) and loads_any):
        return None
    precision = estimates.library
    if precision and (precision.high < _NOISY or precision.value < _PLAINLY_NOISY):
        return _kind_of_noise(study)
    if any(row.is_broken for row in rows):
        return Trouble.BROKEN_LESSONS
    if precision is None or _is_silent(study, rows):
        return Trouble.SILENCE
    is_wide = precision.high - precision.low > _WIDE_INTERVAL
    if is_wide and precision.questions:
        return Trouble.UNCERTAINTY
    if precision.value < _NOISY:
        return _kind_of_noise(study)
    return Trouble.NONE


def _has_errors(study: Study) -> bool:
    """Those errors of `check` that concern a whole runtime."""
    for name, loaded in study.tally.libraries.items():
        severities = {problem.severity for problem in RUNTIMES[name].problems(study.workspace)}
        if loaded.crashes or "error" in severities:
            return True
    return False


def _kind_of_noise(study: Study) -> Trouble:
    """Whether most tokens come by a kind of word overlap that no keyword edit can stop."""
    is_overlap = is_stray(study.tally)
    if count_tokens(study.tally, is_overlap) > count_tokens(study.tally, ~is_overlap):
        return Trouble.OVERLAP_NOISE
    return Trouble.KEYWORD_NOISE


def _is_silent(study: Study, rows: Collection[Row]) -> bool:
    if len(study.history) < SESSIONS_TO_TELL_SILENCE:
        return False
    able = [row for row in rows if row.is_replayed and row.status == "active" and not row.silent]
    heard = [row for row in able if row.matched_sessions or row.injected_sessions]
    return len(heard) < _SILENT * len(able)
