"""Findings about the configuration, the lesson folders and the scenarios."""

import os
from collections.abc import Iterator
from pathlib import Path

from lessonlab.advice.finding import Finding, Severity
from lessonlab.errors import FileError
from lessonlab.evidence.baseline import read_baseline
from lessonlab.evidence.scenarios import read_scenarios
from lessonlab.evidence.scoring import resolve_labels
from lessonlab.runtimes.registry import Snapshot
from lessonlab.workspace.config import lookup


def folder_findings(snapshot: Snapshot, crashing: set[str]) -> Iterator[Finding]:
    workspace, in_use = snapshot.workspace, snapshot.in_use
    for runtime in in_use:
        for name, reason in snapshot.loaded(runtime).crashes.items():
            if name not in snapshot.library.documents:
                message = f"No lesson at all is injected: {reason}."
                yield Finding(
                    name, 1, "error", "crash", message, "Save it as plain UTF-8.", (runtime,)
                )
    if workspace.config_has_bom and "gptme.toml" not in crashing:
        message = "gptme cannot parse it: it starts with a byte order mark (BOM)."
        yield Finding("gptme.toml", 1, "error", "crash", message, "Save it as plain UTF-8.", in_use)
    for folder in workspace.hook_folders if lookup(workspace.project, "lessons", "dirs") else ():
        if not folder.is_dir():
            message = f"The lesson folder {workspace.name_of(folder)} does not exist."
            cure = "Correct the path, or run `git submodule update --init`."
            lines = workspace.config_file.read_text(encoding="utf-8-sig").split("\n")
            line = next((n for n, text in enumerate(lines, 1) if f'{folder.name}"' in text), 1)
            severity: Severity = (
                "info"
                if folder.parent == workspace.root and folder.name in ("lessons", "skills")
                else "warning"
            )
            yield Finding("gptme.toml", line, severity, "no-folder", message, cure, in_use)
    loaded = {os.path.realpath(folder) for folder in snapshot.library.folders}
    for folder in snapshot.library.folders:
        for link in snapshot.files.listing(folder).linked_folders:
            reached = any(Path(os.path.realpath(link)).is_relative_to(other) for other in loaded)
            if not reached and any(Path(link).rglob("*.md")):
                message = "Nothing in it is loaded: linked subfolders are not entered."
                severity = "info" if folder.parent.name == ".claude" else "warning"
                cure = "Add it to `[lessons] dirs` in gptme.toml."
                yield Finding(
                    workspace.name_of(link), 1, severity, "linked-folder", message, cure, in_use
                )


def scenario_findings(snapshot: Snapshot) -> Iterator[Finding]:
    files = read_scenarios(snapshot.workspace)
    _, unknown = resolve_labels(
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
