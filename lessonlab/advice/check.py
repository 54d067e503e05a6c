"""Compares what each lesson's author meant with what each runtime in use loads."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

from lessonlab.advice.check_workspace import folder_findings, scenario_findings
from lessonlab.advice.faults import Fault, faults_of, key_line
from lessonlab.advice.finding import SEVERITIES, Finding, Severity
from lessonlab.advice.patterns import pattern_findings
from lessonlab.advice.style import style_findings
from lessonlab.changes.archive import archive, loaded_by
from lessonlab.changes.draft import CHANNELS, Draft, Repair, apply_edits
from lessonlab.changes.plan import Plan
from lessonlab.changes.repairs import REPAIRS
from lessonlab.errors import LabError
from lessonlab.library.lesson import Lesson
from lessonlab.runtimes.model import Skip
from lessonlab.runtimes.registry import Snapshot

_TEXT_CODES = ("bad-yaml", "bad-field", "unreadable", "status", "no-triggers", "crash")
_CURES = {
    "no-triggers": "Add `match.keywords`.",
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


def check(snapshot: Snapshot) -> list[Finding]:
    """Worst first."""
    crashing = {name for runtime in snapshot.in_use for name in snapshot.loaded(runtime).crashes}
    findings = [*folder_findings(snapshot, crashing), *scenario_findings(snapshot)]
    for name, lesson in snapshot.library.documents.items():
        if (name in snapshot.library.lessons or name in crashing) and not lesson.renamed_away:
            findings += _lesson_findings(snapshot, lesson)
    return sorted(_merged(findings), key=lambda f: (SEVERITIES.index(f.severity), f.file, f.line))


def fix(plan: Plan) -> list[Finding]:
    """Plan every single right repair, and return what was repaired. One fault can hide another."""
    fixed: list[Finding] = []
    while due := [f for f in check(plan.snapshot) if f.fixable and f not in fixed]:
        for finding in due:
            fixed.append(finding)
            plan.intended.add(finding.file)
            if finding.archives:
                archive(plan, [plan.snapshot.library[finding.file]])
            else:
                apply_edits(plan, Draft(finding.edits))
    return fixed


def _merged(findings: Iterable[Finding]) -> list[Finding]:
    merged: dict[Finding, tuple[str, ...]] = {}
    for finding in findings:
        key = replace(finding, runtimes=())
        merged[key] = tuple(dict.fromkeys(merged.get(key, ()) + finding.runtimes))
    return [replace(finding, runtimes=runtimes) for finding, runtimes in merged.items()]


def _lesson_findings(snapshot: Snapshot, lesson: Lesson) -> Iterator[Finding]:
    faults = list(faults_of(lesson))
    retired = lesson.status != "active" or "archive" in lesson.entry.parts[:-1]
    for runtime in snapshot.in_use:
        loaded = snapshot.loaded(runtime)
        if reason := loaded.crashes.get(lesson.name):
            fallback = Fault("crash", 1, reason, "Correct the frontmatter.")
            fault = next(
                (f for f in faults if f.code in ("dashes", "not-a-list", "bad-yaml")), fallback
            )
            yield _finding(lesson, fault, "error", "No lesson at all is injected", runtime)
        elif retired:
            yield from _retired_findings(snapshot, lesson, runtime, faults)
        else:
            yield from _active_findings(snapshot, lesson, runtime, faults)
    loading = tuple(loaded_by(snapshot, lesson.name))
    for fault in faults:
        if (
            fault.always
            and (loading or fault.code == "status-unknown")
            and fault.code != "unquoted"
        ):
            yield replace(_finding(lesson, fault, "warning", ""), runtimes=loading)
    if loading:
        yield from pattern_findings(lesson, loading)
        yield from style_findings(snapshot, lesson, loading)


def _finding(
    lesson: Lesson, fault: Fault, severity: Severity, effect: str, *runtimes: str
) -> Finding:
    edits: tuple[Repair, ...] = ()
    with suppress(LabError):
        if fault.code in REPAIRS and REPAIRS[fault.code](lesson.text) != lesson.text:
            edits = (Repair(lesson.name, fault.code),)
    message = (
        f"{effect}: {fault.cause}." if effect else f"{fault.cause[0].upper()}{fault.cause[1:]}."
    )
    return Finding(
        lesson.name, fault.line, severity, fault.code, message, fault.cure, runtimes, edits
    )


def _active_findings(
    snapshot: Snapshot, lesson: Lesson, runtime: str, faults: list[Fault]
) -> Iterator[Finding]:
    skip, rule = (
        snapshot.why_silent(runtime, lesson.name),
        snapshot.loaded(runtime).rule(lesson.name),
    )
    if skip and skip.code not in _TEXT_CODES:
        severity = _severity_of_skip(snapshot, lesson, skip)
        cure = _CURES.get(skip.code, "") if severity != "info" else ""
        yield _finding(
            lesson, Fault(skip.code, 1, skip.reason, cure), severity, "Not loaded", runtime
        )
        return
    written = [
        (item, channel) for field, channel in CHANNELS.items() for item in lesson.items(field)
    ]
    lost = [i for i, c in written if not rule or i not in map(str.strip, rule.texts(c))]
    if not lost:
        faults = [fault for fault in faults if fault.code not in ("cursor-rule", "outside-match")]
    if lesson.name in snapshot.loaded(runtime).manifests:
        if lost or skip:
            cure = "Generate index.json again."
            fault = Fault("stale-index", 1, "index.json decides, and says otherwise", cure)
            effect = "Not loaded" if skip else f"`{lost[0]}` is ignored"
            yield _finding(lesson, fault, "warning", effect, runtime)
    elif skip:
        cause = "gptme guesses no keyword from its globs" if lesson.is_cursor_rule else skip.reason
        fault = Fault(skip.code, 1, cause, _CURES.get(skip.code, "Correct the frontmatter."))
        if lesson.is_cursor_rule and not faults and skip.code == "no-triggers":
            yield _finding(
                lesson, fault._replace(cure=""), "info", "Only Cursor applies it", runtime
            )
        else:
            severity = "error" if faults or skip.code != "no-triggers" else "warning"
            yield _finding(lesson, (faults or [fault])[0], severity, "It never fires", runtime)
    elif unquoted := [fault for fault in faults if fault.code == "unquoted"]:
        yield from (_finding(lesson, fault, "warning", "", runtime) for fault in unquoted)
    elif lost:
        fault = Fault("dropped", lesson.line_of(lost[0]), "it is not plain text", "Quote it.")
        yield _finding(
            lesson, (faults or [fault])[0], "warning", f"`{lost[0]}` is ignored", runtime
        )
    elif broken := [fault for fault in faults if fault.code in ("bad-yaml", "dashes", "fence")]:
        yield _finding(
            lesson, broken[0], "warning", "Only a part of its frontmatter is read", runtime
        )


def _severity_of_skip(snapshot: Snapshot, lesson: Lesson, skip: Skip) -> Severity:
    """Some files are meant not to load."""
    library, parts = snapshot.library, [part.lower() for part in lesson.entry.parts]
    if skip.by and (winner := library.documents.get(skip.by)):
        outside = os.path.isabs(winner.name) and not os.path.isabs(lesson.name)
        overrides = winner.folder != lesson.folder and not outside
        meant = skip.code == "same-file" or overrides or winner.text == lesson.text
    elif skip.code == "template":
        example = re.fullmatch(
            r"((lesson|skill)[-_]?)?template([-_]?(lesson|skill))?", lesson.stem.lower()
        )
        meant = bool(example) or "templates" in parts or not lesson.keywords
    elif skip.code == "worktree":
        meant = any(part.endswith("worktree") or part == ".git" for part in parts[:-1])
    elif skip.code == "hidden":
        meant = not (lesson.keywords and loaded_by(snapshot, lesson.name))
    elif skip.code == "not-searched":
        meant = lesson.is_skill or lesson.is_cursor_rule or os.path.isabs(lesson.name)
    else:
        meant = False
    return "info" if meant else "warning"


def _retired_findings(
    snapshot: Snapshot, lesson: Lesson, runtime: str, faults: list[Fault]
) -> Iterator[Finding]:
    loaded, line = snapshot.loaded(runtime), key_line(lesson, "status")
    if not snapshot.why_silent(runtime, lesson.name):
        if lesson.name in loaded.manifests:
            faults = [Fault("stale-index", line, "index.json still lists it as active", "")]
        elif lesson.status == "active":
            faults = [Fault("archive-folder", 1, "a folder named `archive` means nothing here", "")]
        fault = (faults or [Fault("still-fires", line, "its status is not read", "")])[0]
        finding = _finding(lesson, fault, "error", "It is retired but still fires", runtime)
        yield (
            finding
            if finding.edits
            else replace(finding, cure="Archive it with lessonlab.", archives=True)
        )
    elif lesson.status in ("archived", "deprecated") or "archive" in lesson.entry.parts:
        for name in snapshot.library.named(lesson.stem):
            copy, folders = snapshot.library[name], snapshot.library.folders
            if loaded.rule(name) and folders.index(copy.folder) > folders.index(lesson.folder):
                message = f"It is retired, but its copy {name} still fires."
                cure = f"Archive {name} too."
                yield Finding(lesson.name, line, "warning", "copy-fires", message, cure, (runtime,))
