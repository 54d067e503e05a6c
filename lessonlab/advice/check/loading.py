"""What a runtime makes of one lesson file, traced back to the fault that causes it."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace

from lessonlab.advice.check.faults import Fault, faults_of, key_line
from lessonlab.advice.check.finding import Finding, Severity
from lessonlab.changes.archive import loaded_by
from lessonlab.changes.draft import CHANNELS, Repair
from lessonlab.changes.repairs import REPAIRS
from lessonlab.errors import LabError
from lessonlab.lessons.lesson import Lesson
from lessonlab.runtimes.model import Channel, Rule, Skip
from lessonlab.runtimes.registry import Snapshot
from lessonlab.workspace.config import lookup

_SKIPPED_FOR_ITS_TEXT = ("bad-yaml", "bad-field", "unreadable", "status", "no-triggers", "crash")
_BREAKS_FRONTMATTER = ("bad-yaml", "dashes", "fence")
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
    "not-searched": "Add its folder to `[lessons] dirs` in gptme.toml.",
}


def loading_findings(snapshot: Snapshot, lesson: Lesson) -> Iterator[Finding]:
    faults = list(faults_of(lesson))
    for runtime in snapshot.in_use:
        found = list(_under(snapshot, lesson, runtime, faults))
        told = {(finding.code, finding.line) for finding in found}
        loads = snapshot.loaded(runtime).rule(lesson.name) is not None
        for fault in faults:
            matters = fault.always and (loads or fault.code == "status-unknown")
            if matters and (fault.code, fault.line) not in told:
                found.append(_finding(lesson, fault, "warning"))
        yield from (replace(finding, runtimes=(runtime,)) for finding in found)


def _under(
    snapshot: Snapshot, lesson: Lesson, runtime: str, faults: list[Fault]
) -> Iterator[Finding]:
    if reason := snapshot.loaded(runtime).crashes.get(lesson.name):
        causes = [f for f in faults if f.code in ("dashes", "not-a-list", "bad-yaml")]
        fault = causes[0] if causes else Fault("crash", 1, reason, "Correct the frontmatter.")
        yield _finding(lesson, fault, "error", "It crashes the hook, so no lesson is injected")
    elif lesson.status != "active" or _in_archive_folder(lesson):
        yield from _retired(snapshot, lesson, runtime, faults)
    elif finding := _active(snapshot, lesson, runtime, faults):
        yield finding


def _in_archive_folder(lesson: Lesson) -> bool:
    return "archive" in lesson.entry.parts[:-1]


def _finding(lesson: Lesson, fault: Fault, severity: Severity, effect: str = "") -> Finding:
    sentence = f"{effect}: {fault.cause}" if effect else fault.cause[0].upper() + fault.cause[1:]
    edits = (Repair(lesson.name, fault.code),) if _has_repair(lesson, fault) else ()
    return Finding(
        lesson.name, fault.line, severity, fault.code, f"{sentence}.", fault.cure, edits=edits
    )


def _has_repair(lesson: Lesson, fault: Fault) -> bool:
    if fault.code not in REPAIRS:
        return False
    if fault.code == "fence" and lesson.yaml_problem and "not a list of" in lesson.yaml_problem[1]:
        return False  # Once the hook can see prose between the fences, it crashes.
    try:
        return REPAIRS[fault.code](lesson.text) != lesson.text
    except LabError:
        return False


def _fault_of_skip(lesson: Lesson, skip: Skip) -> Fault:
    """A runtime's reasons call it "it", which in a finding means the lesson."""
    cause = re.sub(r"^it (?=skips|reads|does|finds)", "the runtime ", skip.reason)
    line = key_line(lesson, "keywords") if skip.code == "no-triggers" else 1
    return Fault(skip.code, line, cause, _CURES.get(skip.code, "Correct the frontmatter."))


def _active(
    snapshot: Snapshot, lesson: Lesson, runtime: str, faults: list[Fault]
) -> Finding | None:
    loaded, skip = snapshot.loaded(runtime), snapshot.why_silent(runtime, lesson.name)
    if skip and skip.code not in _SKIPPED_FOR_ITS_TEXT:
        return _not_loaded(snapshot, lesson, skip)
    rule = loaded.rule(lesson.name)
    lost = _lost_triggers(lesson, rule)
    if runtime != "gptme" and rule and {t.channel for t in rule.triggers} == {Channel.TOOL}:
        skip = Skip("no-triggers", "it finds no trigger in it")
    if lesson.name in loaded.manifests:
        if not (lost or skip):
            return None
        cause = "index.json decides, and says otherwise"
        fault = Fault("stale-index", 1, cause, "Generate index.json again.")
        effect = "Not loaded" if skip else f"`{lost[0]}` is ignored"
        return _finding(lesson, fault, "warning", effect)
    if not lost:
        faults = [fault for fault in faults if fault.code not in ("cursor-rule", "outside-match")]
    if runtime != "claude-hook":
        faults = [fault for fault in faults if not fault.claude_hook_only]
    if skip:
        return _never_fires(lesson, skip, faults)
    if lost:
        return _ignored_trigger(lesson, lost[0], faults)
    if broken := [fault for fault in faults if fault.code in _BREAKS_FRONTMATTER]:
        return _finding(lesson, broken[0], "warning", "Only a part of its frontmatter is read")
    return None


def _lost_triggers(lesson: Lesson, rule: Rule | None) -> list[str]:
    """Keywords and patterns that the author wrote, and the runtime does not have."""
    lost = []
    for field, channel in CHANNELS.items():
        seen = {text.strip() for text in rule.texts(channel)} if rule else set()
        lost += [item for item in lesson.items(field) if item not in seen]
    return lost


def _never_fires(lesson: Lesson, skip: Skip, faults: list[Fault]) -> Finding:
    if faults:
        return _finding(lesson, faults[0], "error", "It never fires")
    fault = _fault_of_skip(lesson, skip)
    if skip.code != "no-triggers":
        return _finding(lesson, fault, "error", "It never fires")
    if lesson.is_cursor_rule:
        fault = Fault(skip.code, 1, "gptme guesses no keyword from its globs", "")
        return _finding(lesson, fault, "info", "Only Cursor applies it")
    if lookup(lesson.fields, "match", "tools"):
        cause = "only gptme itself reads `match.tools`"
        fault = fault._replace(line=key_line(lesson, "tools"), cause=cause)
    return _finding(lesson, fault, "warning", "It never fires")


def _ignored_trigger(lesson: Lesson, trigger: str, faults: list[Fault]) -> Finding:
    fallback = Fault("dropped", lesson.line_of(trigger), "it is not plain text", "Quote it.")
    causes = ("unquoted", "outside-match", "cursor-rule", *_BREAKS_FRONTMATTER)
    fault = next((fault for fault in faults if fault.code in causes), fallback)
    effect = "" if fault.code == "unquoted" else f"`{trigger}` is ignored"
    return _finding(lesson, fault, "warning", effect)


def _not_loaded(snapshot: Snapshot, lesson: Lesson, skip: Skip) -> Finding:
    fault = _fault_of_skip(lesson, skip)
    if not _is_meant_to_be_skipped(snapshot, lesson, skip):
        return _finding(lesson, fault, "warning", "Not loaded")
    can_be_added = skip.code == "not-searched" and lesson.is_skill
    return _finding(
        lesson, fault if can_be_added else fault._replace(cure=""), "info", "Not loaded"
    )


def _is_meant_to_be_skipped(snapshot: Snapshot, lesson: Lesson, skip: Skip) -> bool:
    folders = [part.lower() for part in lesson.entry.parts[:-1]]
    if skip.by and (winner := snapshot.library.documents.get(skip.by)):
        return skip.code == "same-file" or winner.text == lesson.text or _overrides(winner, lesson)
    match skip.code:
        case "template":
            is_example = bool(_EXAMPLE_STEM.fullmatch(lesson.stem.lower()))
            return is_example or "templates" in folders or not lesson.keywords
        case "worktree":
            return any(part.endswith("worktree") or part == ".git" for part in folders)
        case "hidden":
            return not (lesson.keywords and loaded_by(snapshot, lesson.name))
        case "not-searched":
            # Claude Code and Cursor read these themselves.
            has_other_readers = lesson.is_cursor_rule or (
                lesson.is_skill and "match" not in lesson.fields
            )
            return has_other_readers or os.path.isabs(lesson.name)
    return False


def _overrides(winner: Lesson, loser: Lesson) -> bool:
    """A local copy of a shared lesson, rather than another lesson that happens to share a name."""
    comes_from_outside = os.path.isabs(winner.name) and not os.path.isabs(loser.name)
    if winner.folder == loser.folder or comes_from_outside:
        return False
    same_place = winner.entry.parts == loser.entry.parts
    return same_place or winner.title == loser.title or winner.is_skill


def _retired(
    snapshot: Snapshot, lesson: Lesson, runtime: str, faults: list[Fault]
) -> Iterator[Finding]:
    loaded, line = snapshot.loaded(runtime), key_line(lesson, "status")
    if not snapshot.why_silent(runtime, lesson.name):
        yield _still_fires(lesson, faults, listed=lesson.name in loaded.manifests)
    elif lesson.status in ("archived", "deprecated") or _in_archive_folder(lesson):
        folders = snapshot.library.folders
        for name in snapshot.library.named(lesson.stem):
            loads_later = folders.index(snapshot.library[name].folder) > folders.index(
                lesson.folder
            )
            if loads_later and loaded.rule(name):
                message = f"It is retired, but its copy {name} still fires."
                cure = f"Archive {name} too."
                yield Finding(lesson.name, line, "warning", "copy-fires", message, cure)


def _still_fires(lesson: Lesson, faults: list[Fault], *, listed: bool) -> Finding:
    line = key_line(lesson, "status")
    causes = [f for f in faults if f.code in ("cursor-rule", *_BREAKS_FRONTMATTER)]
    if listed:
        fault = Fault("stale-index", line, "index.json still lists it as active", "")
    elif lesson.status == "active":
        fault = Fault("archive-folder", 1, "this runtime also loads folders named `archive`", "")
    elif causes:
        fault = causes[0]
    else:
        fault = Fault("still-fires", line, "its status is not read", "")
    if fault.code == "cursor-rule":
        fault = fault._replace(line=line)
    finding = _finding(lesson, fault, "error", "It is retired but still fires")
    if finding.edits:
        return finding
    return replace(finding, cure="Retire it with `lessonlab archive`.", archives=True)
