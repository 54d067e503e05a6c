"""What keeps a loaded lesson from the model: a runtime's set-up, or the client's limits."""

from collections.abc import Iterator

from lessonlab.advice.check.finding import Finding
from lessonlab.lessons.lesson import Lesson
from lessonlab.runtimes.choice import RuntimeChoice, doubled_hooks
from lessonlab.runtimes.claude_code.hook import line_in
from lessonlab.runtimes.interface import Runtime
from lessonlab.runtimes.model import Problem
from lessonlab.runtimes.snapshot import Snapshot
from lessonlab.workspace.root import Workspace
from lessonlab.workspace.settings import SETTINGS_FILE


def set_up_findings(snapshot: Snapshot) -> Iterator[Finding]:
    workspace = snapshot.workspace
    for runtime in snapshot.runtimes:
        for problem in runtime.problems(workspace):
            yield _finding(workspace, problem, (runtime.name,))
    for problem in doubled_hooks(workspace):
        yield _finding(workspace, problem, RuntimeChoice.of(workspace).hooks)
    for name in workspace.settings.hook.exempt:
        if not snapshot.library.named(name):
            line = line_in(workspace.root / SETTINGS_FILE, name)
            message = f"`exempt` names {name!r}, which is no lesson."
            cure = "Correct the name, or dropout may withhold the lesson."
            yield Finding(SETTINGS_FILE, line, "warning", "unknown-exempt", message, cure)


def _finding(workspace: Workspace, problem: Problem, runtimes: tuple[str, ...]) -> Finding:
    return Finding(
        file=workspace.name_of(problem.file),
        line=problem.line,
        severity=problem.severity,
        code=problem.code,
        message=problem.message,
        cure=problem.cure,
        runtimes=runtimes,
    )


def length_findings(
    snapshot: Snapshot, lesson: Lesson, loading: list[Runtime]
) -> Iterator[Finding]:
    for runtime in loading:
        if reason := runtime.too_long(snapshot.loaded(runtime.name), lesson.name):
            message = f"It never arrives whole: {reason}."
            cure = "Shorten it, and move the detail to a file that it links to."
            yield Finding(lesson.name, 1, "warning", "too-long", message, cure, (runtime.name,))
