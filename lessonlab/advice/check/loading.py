"""What a runtime makes of one lesson file, traced back to the fault that causes it."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from lessonlab.advice.check.finding import Finding, finding_of
from lessonlab.changes.archive import loaded_by
from lessonlab.changes.draft import CHANNELS
from lessonlab.lessons.faults import BREAKS_FRONTMATTER, Fault, first_of
from lessonlab.lessons.formats.match_block import TOOLS
from lessonlab.lessons.lesson import Lesson
from lessonlab.runtimes.interface import Runtime
from lessonlab.runtimes.model import Rule, Skip
from lessonlab.runtimes.snapshot import Snapshot
from lessonlab.workspace.local_settings import main_checkout

_EXAMPLE_STEM = re.compile(r"((lesson|skill)[-_]?)?template([-_]?(lesson|skill))?")
_CURES = {
    "no-triggers": "Add a keyword under `match.keywords`.",
    "skill-name": "Add a `name`.",
    "template": "Rename the file.",
    "file-name": "Rename the file.",
    "extension": "Rename the file.",
    "worktree": "Rename that folder.",
    "hidden": "Move the file.",
    "shadowed": "Rename one of the two, or archive this one.",
    "overridden": "Rename one of the two, or archive this one.",
    "unapproved-folder": "If you trust that folder, `lessonlab hook install` approves it.",
    "private-file": "Remove it. If it is a lesson, make it a Markdown file with a `match` block.",
    "not-searched": "Add its folder to `[lessons] dirs` in gptme.toml.",
}
_SKIPPED_FOR_ITS_TEXT = ("bad-yaml", "bad-field", "unreadable", "status", "no-triggers", "crash")
_HIDES_TRIGGERS = ("cursor-rule", "outside-match")
"""Faults that are harmless so long as the runtime has every trigger."""


def _is_off(lesson: Lesson) -> bool:
    """Whether its author means it not to fire."""
    return lesson.status != "active" or _in_archive_folder(lesson)


def _retired_findings(
    snapshot: Snapshot, lesson: Lesson, runtime: str, faults: list[Fault]
) -> Iterator[Finding]:
    loaded = snapshot.loaded(runtime)
    if not snapshot.why_silent(runtime, lesson.name):
        yield _still_fires(lesson, faults, is_indexed=lesson.name in loaded.manifests)
        return
    line = lesson.line_of_key("status")
    if not first_of(faults, "status-unknown"):
        yield Finding(lesson.name, line, "info", "retired", f"Not loaded: {_why_off(lesson)}.")
    if lesson.renamed_away:
        return
    if lesson.status in ("archived", "deprecated") or _in_archive_folder(lesson):
        later = snapshot.library.folders_after(lesson.folder)
        for name in snapshot.library.named(lesson.stem):
            if loaded.rule(name) and snapshot.library[name].folder in later:
                message = f"It is retired, but its copy {name} still fires."
                cure = f"Archive {name} too."
                yield Finding(lesson.name, line, "warning", "copy-fires", message, cure)


def _in_archive_folder(lesson: Lesson) -> bool:
    return "archive" in lesson.subfolders


def _why_off(lesson: Lesson) -> str:
    if lesson.status == "active":
        return "it lies in a folder named `archive`"
    return f"its status is {lesson.status}"


def _still_fires(lesson: Lesson, faults: list[Fault], *, is_indexed: bool) -> Finding:
    line = lesson.line_of_key("status")
    if is_indexed:
        fault = Fault("stale-index", line, "index.json still lists it as active", "")
    elif lesson.status == "active":
        fault = Fault("archive-folder", 1, "this runtime also loads folders named `archive`", "")
    elif broken := first_of(faults, *BREAKS_FRONTMATTER):
        fault = broken
    elif ignored := first_of(faults, "cursor-rule"):
        fault = ignored._replace(line=line)
    else:
        fault = Fault("still-fires", line, "its status is not read", "")
    finding = finding_of(lesson, fault, "error", "It is retired but still fires")
    if finding.edits:
        return finding
    return replace(finding, cure="Retire it with `lessonlab archive`.", archives=True)


def _fault_of_skip(lesson: Lesson, skip: Skip) -> Fault:
    """Word a runtime's reason as a fault, in which "it" means the lesson."""
    cause = re.sub(r"^it (?=skips|reads|does|finds)", "the runtime ", skip.reason)
    line = lesson.line_of_key("keywords") if skip.code == "no-triggers" else 1
    return Fault(skip.code, line, cause, _CURES.get(skip.code, "Correct the frontmatter."))


def _skip_finding(snapshot: Snapshot, lesson: Lesson, skip: Skip) -> Finding:
    fault = _fault_of_skip(lesson, skip)
    if not _is_meant(snapshot, lesson, skip):
        return finding_of(lesson, fault, "warning", "Not loaded")
    could_be_added = skip.code == "not-searched" and lesson.format.owns_folder
    if not could_be_added:
        fault = fault._replace(cure="")
    return finding_of(lesson, fault, "info", "Not loaded")


def _is_meant(snapshot: Snapshot, lesson: Lesson, skip: Skip) -> bool:
    if skip.by and (winner := snapshot.library.documents.get(skip.by)):
        return skip.code == "same-file" or winner.text == lesson.text or _overrides(winner, lesson)
    match skip.code:
        case "template":
            return _is_example(lesson)
        case "worktree":
            return _lies_in_a_checkout(lesson) or _has_loaded_twin(snapshot, lesson)
        case "hidden":
            return not (lesson.keywords and loaded_by(snapshot, lesson.name))
        case "not-searched":
            return not lesson.format.needs_runtime(lesson) or os.path.isabs(lesson.name)
    return False


def _is_example(lesson: Lesson) -> bool:
    if _EXAMPLE_STEM.fullmatch(lesson.stem.lower()):
        return True
    if any(folder.lower() == "templates" for folder in lesson.subfolders):
        return True
    return not (lesson.keywords or lesson.items("patterns") or lesson.text_field("name"))


def _lies_in_a_checkout(lesson: Lesson) -> bool:
    """Whether it is in git's own folder, or in a git worktree inside the lesson folder."""
    if ".git" in lesson.subfolders:
        return True
    folders = Path(lesson.entry.path).parents[: len(lesson.subfolders)]
    return any(main_checkout(str(folder)) for folder in folders)


def _has_loaded_twin(snapshot: Snapshot, lesson: Lesson) -> bool:
    library = snapshot.library
    twins = [name for name in library.named(lesson.stem) if library[name].text == lesson.text]
    return any(name != lesson.name and loaded_by(snapshot, name) for name in twins)


def _overrides(winner: Lesson, loser: Lesson) -> bool:
    """Whether it is a local copy of a shared lesson, and not one that only shares its name."""
    comes_from_outside = os.path.isabs(winner.name) and not os.path.isabs(loser.name)
    if winner.folder == loser.folder or comes_from_outside:
        return False
    same_place = winner.entry.parts == loser.entry.parts
    return same_place or winner.title == loser.title or winner.format.owns_folder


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
    elif _is_off(lesson):
        yield from _retired_findings(snapshot, lesson, runtime.name, faults)
    elif finding := _active_finding(snapshot, lesson, runtime, faults):
        yield finding


def _active_finding(
    snapshot: Snapshot, lesson: Lesson, runtime: Runtime, faults: list[Fault]
) -> Finding | None:
    skip = snapshot.why_silent(runtime.name, lesson.name)
    if skip and skip.code not in _SKIPPED_FOR_ITS_TEXT:
        return _skip_finding(snapshot, lesson, skip)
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
    return is_triggered or rule.by_relevance or bool(rule.checks)


def _lost_triggers(lesson: Lesson, rule: Rule | None) -> list[str]:
    """List the keywords and patterns that the author wrote, and the runtime does not have."""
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
    fault = _fault_of_skip(lesson, skip)
    if skip.code != "no-triggers":
        return finding_of(lesson, fault, "error", "It never fires")
    if cause := lesson.format.untriggered_because:
        fault = Fault(skip.code, 1, cause, "")
        return finding_of(lesson, fault, "info", f"Only {lesson.format.native_reader} applies it")
    if TOOLS.read(lesson):
        cause = "only gptme itself reads `match.tools`"
        fault = fault._replace(line=lesson.line_of_key("tools"), cause=cause)
    return finding_of(lesson, fault, "warning", "It never fires")


def _ignored_trigger(lesson: Lesson, trigger: str, faults: list[Fault]) -> Finding:
    unexplained = Fault("dropped", lesson.line_of(trigger), "it is not plain text", "Quote it.")
    fault = first_of(faults, "unquoted", *_HIDES_TRIGGERS, *BREAKS_FRONTMATTER) or unexplained
    if fault.code == "unquoted":  # Its cause already names the trigger.
        return finding_of(lesson, fault, "warning")
    return finding_of(lesson, fault, "warning", f"`{trigger}` is ignored")
