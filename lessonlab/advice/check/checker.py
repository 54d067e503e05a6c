"""Compares what each lesson's author meant with what each runtime in use loads."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace

from lessonlab.advice.check.clients import client_findings, client_set_up_findings
from lessonlab.advice.check.finding import SEVERITIES, Finding, finding_of
from lessonlab.advice.check.firing import firing_findings, template_findings
from lessonlab.advice.check.loading import loading_findings
from lessonlab.advice.check.missing_paths import missing_path_findings
from lessonlab.advice.check.patterns import pattern_findings
from lessonlab.advice.check.set_up import set_up_findings
from lessonlab.changes.archive import archive
from lessonlab.changes.draft import Draft
from lessonlab.changes.plan import Plan
from lessonlab.changes.saving import apply_edits
from lessonlab.checks.check import Check
from lessonlab.errors import LabError
from lessonlab.lessons.faults import line_of_place
from lessonlab.lessons.lesson import Lesson
from lessonlab.lessons.sections import SectionRule, line_of_check
from lessonlab.matching.slow_texts import Slowness
from lessonlab.replay.history import slow_patterns
from lessonlab.replay.occasions import Occasions
from lessonlab.runtimes.snapshot import Snapshot
from lessonlab.study.caveats import unreplayed_triggers
from lessonlab.study.study import Study
from lessonlab.text import count
from lessonlab.workspace.settings import SETTINGS_FILE

_MOST_ROUNDS = 12


def check(snapshot: Snapshot) -> list[Finding]:
    """Check a library, and return every finding, worst first."""
    library = snapshot.library
    crashing = {name for runtime in snapshot.in_use for name in snapshot.loaded(runtime).crashes}
    patterns = [pattern for lesson in library for pattern in lesson.items("patterns")]
    slow = slow_patterns(snapshot.workspace, patterns)
    findings = [*set_up_findings(snapshot, crashing), *client_set_up_findings(snapshot)]
    for file, message in unreplayed_triggers(snapshot):
        findings.append(Finding(file, 1, "info", "not-replayed", message))
    for name, lesson in library.documents.items():
        if name in library.lessons or name in crashing:
            findings += _lesson_findings(snapshot, lesson, slow)
    return sorted(_merged(findings), key=_worst_first)


def with_history_findings(findings: Iterable[Finding], study: Study) -> list[Finding]:
    """Add the paths that are gone, and each check whose `when` occurs in no past session."""
    found = [*findings, *missing_path_findings(study)]
    with suppress(LabError):  # The folder of sessions need not exist here, as in CI.
        for lesson in study.library.checked:
            if lesson.status == "active":
                found += _idle_checks(lesson, study)
    return sorted(found, key=_worst_first)


def _idle_checks(lesson: Lesson, study: Study) -> Iterator[Finding]:
    is_list = isinstance(lesson.fields.get("check"), list)
    # Past a faulty check, the places of the sound ones are not known. Its error comes first.
    for number, own in enumerate(() if lesson.check_faults else lesson.checks):
        each_time = Occasions(study.history, [Check(own.when, "must", own.when)])
        if len(study.history) and not (len(each_time.rows) or each_time.is_unknown):
            place = ("check", number, "when") if is_list else ("check", "when")
            sessions = count(len(study.history), "session")
            message = f"Its check's `when` ({own.when.wording}) never occurs in {sessions}."
            cure = "Word it as the agent's calls do."
            file, line = lesson.name, line_of_place(lesson, place)
            if isinstance(lesson, SectionRule):
                file, line = SETTINGS_FILE, line_of_check(study.snapshot.files, lesson.name)
            yield Finding(file, line, "warning", "check-never-occurs", message, cure)


def _worst_first(finding: Finding) -> tuple[int, str, int]:
    return SEVERITIES.index(finding.severity), finding.file, finding.line


def fix(plan: Plan, *, may_archive: bool = True) -> list[Finding]:
    """Plan every single right repair, and return what was repaired."""
    fixed: list[Finding] = []
    tried: set[Finding] = set()
    # One fault can hide another, so the result is checked again.
    for _ in range(_MOST_ROUNDS):
        found = (each for each in check(plan.snapshot) if each not in tried)
        due = [each for each in found if each.edits or (may_archive and each.archives)]
        if not due:
            break
        tried.update(due)
        fixed += [finding for finding in due if _repair(plan, finding)]
    return fixed


def _repair(plan: Plan, finding: Finding) -> bool:
    """Plan one repair, and return whether it worked. A failure leaves the plan as it was."""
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
    yield from template_findings(lesson)
    if lesson.status == "active":
        yield from (finding_of(lesson, fault, "error") for fault in lesson.check_faults)
    runtimes = snapshot.runtimes_for(lesson)
    loading = [each for each in runtimes if snapshot.loaded(each.name).rule(lesson.name)]
    if loading:
        yield from pattern_findings(lesson, loading, slow)
        yield from firing_findings(snapshot, lesson, loading)


def _merged(findings: Iterable[Finding]) -> list[Finding]:
    """Join the findings on which runtimes agree."""
    merged: dict[Finding, tuple[str, ...]] = {}
    for finding in findings:
        key = replace(finding, runtimes=())
        merged[key] = tuple(dict.fromkeys(merged.get(key, ()) + finding.runtimes))
    return [replace(finding, runtimes=runtimes) for finding, runtimes in merged.items()]
