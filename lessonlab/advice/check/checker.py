"""Compares what each lesson's author meant with what each runtime in use loads."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from lessonlab.advice.check.clients import (
    client_findings,
    import_findings,
    listing_findings,
    rule_path_findings,
)
from lessonlab.advice.check.finding import SEVERITIES, Finding
from lessonlab.advice.check.firing import length_findings, set_up_findings, surprise_findings
from lessonlab.advice.check.folders import folder_findings, scenario_findings, skill_index_findings
from lessonlab.advice.check.loading import loading_findings
from lessonlab.advice.check.patterns import pattern_findings
from lessonlab.changes.archive import archive
from lessonlab.changes.authoring import placeholders_in
from lessonlab.changes.draft import Draft, apply_edits
from lessonlab.changes.plan import Plan
from lessonlab.errors import LabError
from lessonlab.lessons.lesson import Lesson
from lessonlab.matching.slow_texts import Slowness
from lessonlab.replay.history import slow_patterns
from lessonlab.runtimes.snapshot import Snapshot
from lessonlab.study.caveats import unreplayed_triggers
from lessonlab.text import count

_MOST_ROUNDS = 12


def check(snapshot: Snapshot) -> list[Finding]:
    """Check a library, and return every finding, worst first."""
    library = snapshot.library
    crashing = {name for runtime in snapshot.in_use for name in snapshot.loaded(runtime).crashes}
    patterns = [pattern for lesson in library for pattern in lesson.items("patterns")]
    slow = slow_patterns(snapshot.workspace, patterns)
    findings = [
        *set_up_findings(snapshot),
        *folder_findings(snapshot, crashing),
        *skill_index_findings(snapshot),
        *scenario_findings(snapshot),
        *import_findings(snapshot),
        *listing_findings(snapshot),
        *rule_path_findings(snapshot),
    ]
    for file, message in unreplayed_triggers(snapshot):
        findings.append(Finding(file, 1, "info", "not-replayed", message))
    for name, lesson in library.documents.items():
        if name in library.lessons or name in crashing:
            findings += _lesson_findings(snapshot, lesson, slow)
    return sorted(_merged(findings), key=_worst_first)


def _worst_first(finding: Finding) -> tuple[int, str, int]:
    return SEVERITIES.index(finding.severity), finding.file, finding.line


def fix(plan: Plan) -> list[Finding]:
    """Plan every single right repair, and return what was repaired."""
    fixed: list[Finding] = []
    tried: set[Finding] = set()
    # One fault can hide another, so the result is checked again.
    for _ in range(_MOST_ROUNDS):
        due = [each for each in check(plan.snapshot) if each.fixable and each not in tried]
        if not due:
            break
        tried.update(due)
        fixed += [finding for finding in due if _repair(plan, finding)]
    return fixed


def _repair(plan: Plan, finding: Finding) -> bool:
    """A file that cannot be repaired does not hold up the others."""
    planned = dict(plan.edits)
    try:
        if finding.archives:
            archive(plan, [plan.snapshot.library[finding.file]])
        else:
            apply_edits(plan, Draft(finding.edits))
    except LabError as error:
        for path in list(plan.edits):
            plan.discard(path)
        for edit in planned.values():
            plan.add(edit)
        plan.notes.append(str(error))
        return False
    plan.intended.add(finding.file)
    return True


def _lesson_findings(
    snapshot: Snapshot, lesson: Lesson, slow: Mapping[str, Slowness]
) -> Iterator[Finding]:
    yield from client_findings(snapshot, lesson)
    yield from loading_findings(snapshot, lesson)
    yield from _template_findings(lesson)
    runtimes = snapshot.runtimes_for(lesson)
    loading = [each for each in runtimes if snapshot.loaded(each.name).rule(lesson.name)]
    if loading:
        yield from pattern_findings(lesson, loading, slow)
        yield from surprise_findings(snapshot, lesson, loading)
        yield from length_findings(snapshot, lesson, loading)
        for code, line, message, cure in lesson.format.remarks(lesson, snapshot.workspace.root):
            yield Finding(lesson.name, line, "info", code, message, cure)


def _template_findings(lesson: Lesson) -> Iterator[Finding]:
    left = placeholders_in(lesson.text)
    if left and lesson.status == "active":
        line = min(left)
        message = f"The template's text is left in {count(len(left), 'line')}: “{left[line]}”"
        cure = "Replace it, or remove that section: the agent reads it too."
        yield Finding(lesson.name, line, "warning", "template-text", message, cure)


def _merged(findings: Iterable[Finding]) -> list[Finding]:
    """Runtimes that agree share a finding."""
    merged: dict[Finding, tuple[str, ...]] = {}
    for finding in findings:
        key = replace(finding, runtimes=())
        merged[key] = tuple(dict.fromkeys(merged.get(key, ()) + finding.runtimes))
    return [replace(finding, runtimes=runtimes) for finding, runtimes in merged.items()]
