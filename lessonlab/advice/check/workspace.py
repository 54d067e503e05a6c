"""Findings about the configuration, the lesson folders and the scenarios."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from lessonlab.advice.check.finding import Finding, Severity
from lessonlab.errors import FileError
from lessonlab.lessons.header import line_at
from lessonlab.runtimes.registry import Snapshot
from lessonlab.scenarios.baseline import read_baseline
from lessonlab.scenarios.files import read_scenarios
from lessonlab.scenarios.scoring import resolve_expectations
from lessonlab.workspace.config import lookup


def folder_findings(snapshot: Snapshot, crashing: set[str]) -> Iterator[Finding]:
    yield from _crashing_settings(snapshot, crashing)
    yield from _missing_folders(snapshot)
    yield from _linked_folders(snapshot)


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
        if os.path.isdir(folder):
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


def _linked_folders(snapshot: Snapshot) -> Iterator[Finding]:
    message = "Nothing in it is loaded: linked subfolders are not entered."
    cure = "Add it to `[lessons] dirs` in gptme.toml."
    loaded = {os.path.realpath(folder) for folder in snapshot.library.folders}
    for folder in snapshot.library.folders:
        severity: Severity = "info" if folder.parent.name == ".claude" else "warning"
        for link in snapshot.files.listing(folder).linked_folders:
            reached = any(Path(os.path.realpath(link)).is_relative_to(other) for other in loaded)
            if not reached and any(Path(link).rglob("*.md")):
                name = snapshot.workspace.name_of(link)
                yield Finding(name, 1, severity, "linked-folder", message, cure, snapshot.in_use)


def scenario_findings(snapshot: Snapshot) -> Iterator[Finding]:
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
