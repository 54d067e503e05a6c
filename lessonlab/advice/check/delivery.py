"""What keeps a loaded lesson from the model: a runtime's set-up, or the client's limits."""

from collections.abc import Iterator

from lessonlab.advice.check.finding import Finding
from lessonlab.lessons.lesson import Lesson
from lessonlab.runtimes.interface import Runtime
from lessonlab.runtimes.snapshot import Snapshot


def set_up_findings(snapshot: Snapshot) -> Iterator[Finding]:
    workspace = snapshot.workspace
    for runtime in snapshot.runtimes:
        for problem in runtime.problems(workspace):
            yield Finding(
                file=workspace.name_of(problem.file),
                line=problem.line,
                severity=problem.severity,
                code=problem.code,
                message=problem.message,
                cure=problem.cure,
                runtimes=(runtime.name,),
            )


def length_findings(
    snapshot: Snapshot, lesson: Lesson, loading: list[Runtime]
) -> Iterator[Finding]:
    for runtime in loading:
        if reason := runtime.too_long(snapshot.loaded(runtime.name), lesson.name):
            message = f"It never arrives whole: {reason}."
            cure = "Shorten it, and move the detail to a file that it links to."
            yield Finding(lesson.name, 1, "warning", "too-long", message, cure, (runtime.name,))
