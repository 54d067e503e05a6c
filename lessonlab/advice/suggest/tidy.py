"""The checklist of fixes: which lines it has, which are ticked, and what any set of ticks does."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby
from operator import attrgetter

from lessonlab.advice.check.checker import fix
from lessonlab.advice.check.finding import Finding
from lessonlab.advice.edit.effect import EditEffect, measure_effect
from lessonlab.advice.keywords.chooser import Chooser
from lessonlab.advice.suggest.answers import follow_answers
from lessonlab.advice.suggest.cache import cached_advice
from lessonlab.advice.suggest.keywords import suggest_keyword
from lessonlab.advice.suggest.pairs import near_duplicates
from lessonlab.advice.suggest.suggestion import Suggestion, plan_suggestions
from lessonlab.changes.plan import Plan
from lessonlab.errors import LabError
from lessonlab.runtimes.snapshot import Snapshot
from lessonlab.scenarios.scoring import ScoreDiff
from lessonlab.study.study import Study

Fixes = list[Suggestion]


class Checklist:
    """Every fix on offer, one to a line. Ticks are a set of the lines' ids. It writes nothing."""

    def __init__(self, study: Study, dismissed: Collection[str] = ()) -> None:
        self._study = study
        merges = [[merge] for merge in find_merges(study)]
        self.fixes = find_fixes(study)
        """What the lines were picked from. `find_suggestions` starts from them too."""
        lines = [line for line in self.fixes if line.can_apply and not line.is_past_budget]
        lines += _keep_passing(merges, partial(_can_write, study))
        self.lines = [
            _in_doubt(line, "You dismissed it.") if line.is_dismissed(dismissed) else line
            for line in lines
        ]
        self.left_alone = {each.lesson: each.message for each in self.fixes if each.action}
        """Why no line stops what the answers found wrong, by lesson."""
        if study.has_own_hook:
            self._keep_quiet()

    @property
    def ticked(self) -> frozenset[str]:
        """The ticks that it starts with."""
        return frozenset(line.id for line in self.lines if line.is_safe)

    def select(self, ticks: Collection[str]) -> Fixes:
        return [line for line in self.lines if line.id in ticks]

    def measure(self, ticks: Collection[str]) -> EditEffect:
        """Return the net effect of some lines, by one replay."""
        return measure_suggestions(self._study, self.select(ticks))

    def _keep_quiet(self) -> None:
        """Untick what adds a trigger, and then the rest, while the hook would inject more."""
        doubt = "With the other ticked lines, the hook would inject more than it does now."
        for keeps_removals in (True, False):
            effect = self.measure(self.ticked)
            if (effect.after.injections_per_session or 0) <= (
                effect.before.injections_per_session or 0
            ):
                return
            self.lines = [
                _in_doubt(line, doubt)
                if line.is_safe and (_may_add(line) or (line.keywords and not keeps_removals))
                else line
                for line in self.lines
            ]


def _may_add(line: Suggestion) -> bool:
    return line.kind == "repair" or bool(line.edit and line.edit.added)


def measure_suggestions(study: Study, suggestions: Sequence[Suggestion]) -> EditEffect:
    """Measure some suggestions, taken together. Raises LabError if one cannot be written."""

    def replay() -> EditEffect:
        changed = study.with_snapshot(_take(study, suggestions)) if suggestions else study
        names = {name for each in suggestions for name in each.lessons}
        pairs = (each.pair for each in suggestions if each.pair)
        merged_into = {pair.archived.name: pair.kept.name for pair in pairs}
        return measure_effect(study, changed, sorted(names), merged_into=merged_into)

    question = ("effect", [(each.lessons, each.edits) for each in suggestions])
    return cached_advice(study, question, replay)


def find_fixes(study: Study) -> Fixes:
    """Return a line for each lesson's repairs, each cure that labels call for, and each keyword."""
    repairs, snapshot = _repair(study)
    return cached_advice(study, ("fixes", repairs), partial(_find_fixes, study, repairs, snapshot))


def _find_fixes(study: Study, repairs: Fixes, snapshot: Snapshot) -> Fixes:
    repaired = study.with_snapshot(snapshot) if repairs else study
    cures = follow_answers(study)
    answered = [cure for cure in cures if cure.can_apply]
    settled = {line.lesson for line in answered}
    needed = {
        line.lesson: line.repairs
        for line in repairs
        if study.triggers(line.lesson) != repaired.triggers(line.lesson)
    }
    keywords = [
        replace(suggest_keyword(repaired, keyword), repairs=needed.get(keyword.lesson, ()))
        for keyword in Chooser(repaired).propose(repaired.library)
        if keyword.lesson not in settled
    ]
    lines = _keep_passing(_by_lesson(repairs + answered + keywords), partial(_can_write, study))
    lines += [cure for cure in cures if cure.action]
    if not study.expectations:
        return lines
    safe = _by_lesson([line for line in lines if line.is_safe and line.lesson not in settled])
    harmless = {line.id for line in _keep_passing(safe, partial(_keeps_the_score, study))}
    harmful = {line.id for group in safe for line in group} - harmless
    doubt = "The scenarios would score worse."
    return [_in_doubt(line, doubt) if line.id in harmful else line for line in lines]


def find_merges(study: Study) -> Fixes:
    """Return a line for each two lessons that state one rule."""
    return cached_advice(study, "merges", lambda: list(near_duplicates(study)))


def _in_doubt(line: Suggestion, doubt: str) -> Suggestion:
    return replace(line, is_safe=False, doubt=doubt)


def _by_lesson(lines: Fixes) -> list[Fixes]:
    lesson_of = attrgetter("lesson")
    return [list(group) for _, group in groupby(sorted(lines, key=lesson_of), lesson_of)]


def _keep_passing(groups: list[Fixes], passes: Callable[[Fixes], bool]) -> Fixes:
    """Return the lines of the groups that pass a slow test. It halves them only on a failure."""
    lines = [line for group in groups for line in group]
    if not lines or passes(lines):
        return lines
    if len(groups) == 1:
        return []
    half = len(groups) // 2
    return _keep_passing(groups[:half], passes) + _keep_passing(groups[half:], passes)


def _take(study: Study, lines: Sequence[Suggestion]) -> Snapshot:
    plan = Plan(study.snapshot)
    plan_suggestions(plan, lines)
    return plan.snapshot


def _can_write(study: Study, lines: Fixes) -> bool:
    try:
        _take(study, lines)
    except LabError:  # Such as a list that cannot be spliced. It must not hold up the rest.
        return False
    return True


def _keeps_the_score(study: Study, lines: Fixes) -> bool:
    return not ScoreDiff(study.scores, study.score(_take(study, lines))).describe_worsening()


def _repair(study: Study) -> tuple[Fixes, Snapshot]:
    """Return a line for each lesson that `check --fix` would edit, and the repaired library."""
    plan = Plan(study.snapshot)
    by_lesson: dict[str, list[Finding]] = defaultdict(list)
    for finding in fix(plan, may_archive=False):
        own = by_lesson[finding.file]
        if all(finding.edits != other.edits for other in own):  # Runtimes can word a fault apart.
            own.append(finding)
    return [suggest_repair(*findings) for findings in by_lesson.values()], plan.snapshot


def suggest_repair(*findings: Finding) -> Suggestion:
    """Word the repairs of some findings, all of one file, as a line."""
    return Suggestion(
        "repair",
        findings[0].file,
        "",
        " ".join(finding.message for finding in findings),
        repairs=tuple(edit for finding in findings for edit in finding.edits),
        findings=findings,
        is_safe=True,
    )
