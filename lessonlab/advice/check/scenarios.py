"""Findings about the scenario files and their baseline."""

from collections.abc import Iterator

from lessonlab.advice.check.finding import Finding
from lessonlab.errors import FileError
from lessonlab.runtimes.snapshot import Snapshot
from lessonlab.scenarios.baseline import read_baseline
from lessonlab.scenarios.files import read_scenarios
from lessonlab.scenarios.scoring import resolve_expectations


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
