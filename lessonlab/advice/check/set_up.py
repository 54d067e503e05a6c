"""Findings about a workspace as a whole: its hooks, settings, folders and scenario files."""

import json
import mimetypes
import os
import re
from collections.abc import Iterator
from pathlib import Path

from lessonlab.advice.check.finding import Finding, Severity
from lessonlab.errors import FileError, did_you_mean
from lessonlab.lessons.document import line_at
from lessonlab.lessons.files import why_unlistable
from lessonlab.lessons.library import FOREIGN_FOLDERS
from lessonlab.lessons.sections import line_of_check, stored_checks
from lessonlab.runtimes.choice import RuntimeChoice, doubled_hooks
from lessonlab.runtimes.claude_code.hook import line_in
from lessonlab.runtimes.model import Problem
from lessonlab.runtimes.reach import reach_problems
from lessonlab.runtimes.snapshot import Snapshot
from lessonlab.scenarios.baseline import read_baseline
from lessonlab.scenarios.files import read_scenarios
from lessonlab.scenarios.scoring import resolve_expectations
from lessonlab.workspace.client_folders import client_folders
from lessonlab.workspace.config import lookup
from lessonlab.workspace.root import Workspace
from lessonlab.workspace.settings import SETTINGS_FILE


def set_up_findings(snapshot: Snapshot, crashing: set[str]) -> Iterator[Finding]:
    """Yield the findings that are about no one lesson. The `crashing` files stop a runtime."""
    yield from _hook_findings(snapshot)
    yield from _crashing_settings(snapshot, crashing)
    yield from _missing_folders(snapshot)
    yield from _unreadable_folders(snapshot)
    yield from _linked_folders(snapshot)
    yield from _skill_index_findings(snapshot)
    yield from _scenario_findings(snapshot)
    yield from _section_findings(snapshot)


def _hook_findings(snapshot: Snapshot) -> Iterator[Finding]:
    workspace = snapshot.workspace
    for runtime in snapshot.runtimes:
        for problem in runtime.problems(workspace):
            yield _finding(workspace, problem, (runtime.name,))
    for problem in reach_problems(snapshot):
        yield _finding(workspace, problem, ())
    for problem in doubled_hooks(workspace):
        yield _finding(workspace, problem, RuntimeChoice.of(workspace).hooks)
    for name in workspace.settings.hook.exempt:
        if not snapshot.library.named(name):
            line = line_in(workspace.root / SETTINGS_FILE, name)
            message = f"`exempt` names {name!r}, which is no lesson."
            cure = "Correct the name, or dropout may withhold the lesson."
            yield Finding(SETTINGS_FILE, line, "warning", "unknown-exempt", message, cure)


def _finding(workspace: Workspace, problem: Problem, runtimes: tuple[str, ...]) -> Finding:
    file, line, severity, code, message, cure = problem
    return Finding(workspace.name_of(file), line, severity, code, message, cure, runtimes)


def _runtimes(snapshot: Snapshot) -> tuple[str, ...]:
    return () if snapshot.is_for_clients_only else snapshot.in_use


def _crashing_settings(snapshot: Snapshot, crashing: set[str]) -> Iterator[Finding]:
    cure = "Save it as UTF-8 without a BOM."
    for runtime in snapshot.in_use:
        for name, reason in snapshot.loaded(runtime).crashes.items():
            if name not in snapshot.library.documents:
                message = f"No lesson at all is injected: {reason}."
                yield Finding(name, 1, "error", "crash", message, cure, (runtime,))
    if snapshot.workspace.config_has_bom and "gptme.toml" not in crashing:
        message = "gptme cannot parse it: it starts with a byte order mark (BOM)."
        yield Finding("gptme.toml", 1, "error", "crash", message, cure, snapshot.in_use)


def _missing_folders(snapshot: Snapshot) -> Iterator[Finding]:
    workspace = snapshot.workspace
    if not lookup(workspace.project, "lessons", "dirs"):
        return
    for folder in workspace.hook_folders:
        if os.path.isdir(folder) or why_unlistable(folder):
            continue
        message = f"The lesson folder {workspace.name_of(folder)} does not exist."
        cure = "Correct the path, or run `git submodule update --init`."
        settings = snapshot.files.read_or_none(os.path.realpath(workspace.config_file)) or b""
        text = settings.decode(errors="replace")
        listed = re.search(rf"{re.escape(folder.name)}/?[\"']", text)
        line = line_at(text, listed.start()) if listed else 1
        is_usual = folder.parent == workspace.root and folder.name in ("lessons", "skills")
        severity: Severity = "info" if is_usual else "warning"
        yield Finding("gptme.toml", line, severity, "no-folder", message, cure, snapshot.in_use)


def _unreadable_folders(snapshot: Snapshot) -> Iterator[Finding]:
    library = snapshot.library
    reasons = {str(folder): why_unlistable(folder) for folder in library.searched}
    for folder in library.folders:
        for path, reason in snapshot.files.listing(folder).unreadable_folders.items():
            if not FOREIGN_FOLDERS.intersection(Path(path).relative_to(folder).parts):
                reasons[path] = reason
    for path, why in reasons.items():
        if why is None:
            continue
        name = snapshot.workspace.name_of(path)
        message = f"No lesson in it can be loaded: {why}."
        is_link = os.path.islink(path) and not os.path.exists(path)
        cure = "Correct the link, or remove it." if is_link else "Make the folder readable."
        # A broken link with a name such as logo.png was hardly a folder.
        was_a_file = is_link and mimetypes.guess_type(path)[0]
        severity: Severity = "info" if was_a_file else "warning"
        yield Finding(name, 1, severity, "unreadable-folder", message, cure, _runtimes(snapshot))


def _linked_folders(snapshot: Snapshot) -> Iterator[Finding]:
    for folder in snapshot.library.folders:
        listing = snapshot.files.listing(folder)
        for link in listing.linked_folders:
            if link not in listing.unreadable_folders:
                yield from _linked_folder(snapshot, folder, Path(link))


def _linked_folder(snapshot: Snapshot, folder: Path, link: Path) -> Iterator[Finding]:
    name = snapshot.workspace.name_of(link)
    target = link.resolve()
    is_read_anyway = any(target.is_relative_to(each.resolve()) for each in snapshot.library.folders)
    if link.parent.resolve().is_relative_to(target):
        message = "It is a link to a folder that holds it, and is not entered."
        yield Finding(name, 1, "warning", "link-loop", message, "Remove it.", _runtimes(snapshot))
    elif not (is_read_anyway or _is_a_clients(snapshot, folder)) and any(link.rglob("*.md")):
        message = "Nothing in it is loaded: linked subfolders are not entered."
        cure = "Add it to `[lessons] dirs` in gptme.toml."
        yield Finding(name, 1, "warning", "linked-folder", message, cure, snapshot.in_use)


def _is_a_clients(snapshot: Snapshot, folder: Path) -> bool:
    """Whether a folder is a client's own, in which it does enter links."""
    return any(home.path == folder for home in client_folders(snapshot.workspace.root))


def _skill_index_findings(snapshot: Snapshot) -> Iterator[Finding]:
    for folder in snapshot.library.folders:
        path = folder / "index.json"
        content = snapshot.files.read_or_none(os.path.realpath(path)) or b""
        if b'"skills"' not in content:
            continue
        try:
            json.loads(content.decode(errors="replace"))
        except (ValueError, RecursionError) as error:
            name = snapshot.workspace.name_of(path)
            line = getattr(error, "lineno", 1)
            message = f"gptme ignores it and its keywords: it is not valid JSON ({error})."
            yield Finding(name, line, "warning", "bad-index", message, "Generate it again.")


def _scenario_findings(snapshot: Snapshot) -> Iterator[Finding]:
    files = read_scenarios(snapshot.workspace)
    _, unknown = resolve_expectations(
        files.scenarios, snapshot.library, snapshot.loaded(snapshot.in_use[0])
    )
    try:
        read_baseline(snapshot.workspace)
    except FileError as error:
        files.problems.append(error)
    for problem in files.problems:
        yield Finding(problem.file, problem.line, "error", "bad-scenario", problem.problem)
    for problem in unknown:
        yield Finding(problem.file, problem.line, "warning", "unknown-lesson", problem.problem)


def _section_findings(snapshot: Snapshot) -> Iterator[Finding]:
    """Name each stored check whose section is gone, and the bad fields of the others."""
    for name in stored_checks(snapshot.files):
        line = line_of_check(snapshot.files, name)
        sections = snapshot.library.sections
        if name not in sections:
            message = f"The check of {name} does nothing: no always-loaded file has that section."
            cure = f"Rename it, or remove it.{did_you_mean(name, sections)}"
            yield Finding(SETTINGS_FILE, line, "warning", "no-such-section", message, cure)
            continue
        for fault in sections[name].check_faults:
            message = f"In the check of {name}, {fault.cause}."
            yield Finding(SETTINGS_FILE, line, "error", fault.code, message, fault.cure)
