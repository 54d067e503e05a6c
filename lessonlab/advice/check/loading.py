"""What a runtime makes of one lesson file, traced back to the fault that causes it."""

from collections.abc import Iterator
from dataclasses import replace

from lessonlab.advice.check.finding import Finding, finding_of
from lessonlab.advice.check.retired import is_off, retired_findings
from lessonlab.advice.check.skips import fault_of_skip, skip_finding
from lessonlab.changes.draft import CHANNELS
from lessonlab.lessons.faults import BREAKS_FRONTMATTER, Fault, first_of
from lessonlab.lessons.lesson import Lesson
from lessonlab.runtimes.interface import Runtime
from lessonlab.runtimes.model import Rule, Skip
from lessonlab.runtimes.snapshot import Snapshot
from lessonlab.workspace.config import lookup

_SKIPPED_FOR_ITS_TEXT = ("bad-yaml", "bad-field", "unreadable", "status", "no-triggers", "crash")
_HIDES_TRIGGERS = ("cursor-rule", "outside-match")
"""Faults that are harmless so long as the runtime has every trigger."""


def loading_findings(snapshot: Snapshot, lesson: Lesson) -> Iterator[Finding]:
    faults = [] if lesson.renamed_away else lesson.faults()
    for runtime in snapshot.runtimes_for(lesson):
        found = list(_consequences(snapshot, lesson, runtime, faults))
        told = {(finding.code, finding.line) for finding in found}
        loads = snapshot.loaded(runtime.name).rule(lesson.name) is not None
        for fault in faults:
            matters = fault.always and (loads or fault.code == "status-unknown")
            if matters and (fault.code, fault.line) not in told:
                found.append(finding_of(lesson, fault, "warning"))
        for finding in found:
            yield replace(finding, runtimes=(runtime.name,))


def _consequences(
    snapshot: Snapshot, lesson: Lesson, runtime: Runtime, faults: list[Fault]
) -> Iterator[Finding]:
    if reason := snapshot.loaded(runtime.name).crashes.get(lesson.name):
        unexplained = Fault("crash", 1, reason, "Correct the frontmatter.")
        fault = first_of(faults, "dashes", "not-a-list", "bad-yaml") or unexplained
        yield finding_of(lesson, fault, "error", "It crashes the hook, so no lesson is injected")
    elif is_off(lesson):
        yield from retired_findings(snapshot, lesson, runtime.name, faults)
    elif finding := _active_finding(snapshot, lesson, runtime, faults):
        yield finding


def _active_finding(
    snapshot: Snapshot, lesson: Lesson, runtime: Runtime, faults: list[Fault]
) -> Finding | None:
    skip = snapshot.why_silent(runtime.name, lesson.name)
    if skip and skip.code not in _SKIPPED_FOR_ITS_TEXT:
        return skip_finding(snapshot, lesson, skip)
    loaded = snapshot.loaded(runtime.name)
    rule = loaded.rule(lesson.name)
    lost = _lost_triggers(lesson, rule)
    if rule and not _can_fire(rule, runtime):
        skip = Skip("no-triggers", "it finds no trigger in it")
    if lesson.name in loaded.manifests:
        return _stale_index(lesson, skip, lost)
    if not lost:
        faults = [fault for fault in faults if fault.code not in _HIDES_TRIGGERS]
    if not runtime.refuses_tabs:
        faults = [fault for fault in faults if not fault.is_tab]
    if skip:
        return _never_fires(lesson, skip, faults)
    if lost:
        return _ignored_trigger(lesson, lost[0], faults)
    if broken := first_of(faults, *BREAKS_FRONTMATTER):
        return finding_of(lesson, broken, "warning", "Only a part of its frontmatter is read")
    return None


def _can_fire(rule: Rule, runtime: Runtime) -> bool:
    is_triggered = any(trigger.channel in runtime.channels for trigger in rule.triggers)
    return is_triggered or rule.by_relevance


def _lost_triggers(lesson: Lesson, rule: Rule | None) -> list[str]:
    """Keywords and patterns that the author wrote, and the runtime does not have."""
    lost = []
    for field, channel in CHANNELS.items():
        seen = {text.strip() for text in rule.texts(channel)} if rule else set()
        lost += [item for item in lesson.items(field) if item not in seen]
    return lost


def _stale_index(lesson: Lesson, skip: Skip | None, lost: list[str]) -> Finding | None:
    cause = "index.json decides, and says otherwise"
    fault = Fault("stale-index", 1, cause, "Generate index.json again.")
    if skip:
        return finding_of(lesson, fault, "warning", "Not loaded")
    if lost:
        return finding_of(lesson, fault, "warning", f"`{lost[0]}` is ignored")
    return None


def _never_fires(lesson: Lesson, skip: Skip, faults: list[Fault]) -> Finding:
    if faults:
        return finding_of(lesson, faults[0], "error", "It never fires")
    fault = fault_of_skip(lesson, skip)
    if skip.code != "no-triggers":
        return finding_of(lesson, fault, "error", "It never fires")
    if cause := lesson.format.untriggered_because:
        fault = Fault(skip.code, 1, cause, "")
        return finding_of(lesson, fault, "info", f"Only {lesson.format.native_reader} applies it")
    if lookup(lesson.fields, "match", "tools"):
        cause = "only gptme itself reads `match.tools`"
        fault = fault._replace(line=lesson.line_of_key("tools"), cause=cause)
    return finding_of(lesson, fault, "warning", "It never fires")


def _ignored_trigger(lesson: Lesson, trigger: str, faults: list[Fault]) -> Finding:
    unexplained = Fault("dropped", lesson.line_of(trigger), "it is not plain text", "Quote it.")
    fault = first_of(faults, "unquoted", *_HIDES_TRIGGERS, *BREAKS_FRONTMATTER) or unexplained
    if fault.code == "unquoted":  # Its cause already names the trigger.
        return finding_of(lesson, fault, "warning")
    return finding_of(lesson, fault, "warning", f"`{trigger}` is ignored")
