"""Lessons that are meant to be off, and whether they are."""

from collections.abc import Iterator
from dataclasses import replace

from lessonlab.advice.check.finding import Finding, finding_of
from lessonlab.lessons.faults import BREAKS_FRONTMATTER, Fault, first_of
from lessonlab.lessons.lesson import Lesson
from lessonlab.runtimes.snapshot import Snapshot


def is_off(lesson: Lesson) -> bool:
    """Whether its author means it not to fire."""
    return lesson.status != "active" or _in_archive_folder(lesson)


def retired_findings(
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
        for name in _later_namesakes(snapshot, lesson):
            if loaded.rule(name):
                message = f"It is retired, but its copy {name} still fires."
                cure = f"Archive {name} too."
                yield Finding(lesson.name, line, "warning", "copy-fires", message, cure)


def _in_archive_folder(lesson: Lesson) -> bool:
    return "archive" in lesson.subfolders


def _why_off(lesson: Lesson) -> str:
    if lesson.status == "active":
        return "it lies in a folder named `archive`"
    return f"its status is {lesson.status}"


def _later_namesakes(snapshot: Snapshot, lesson: Lesson) -> list[str]:
    """The lessons with its stem, in folders that load after its own."""
    library = snapshot.library
    later = library.folders_after(lesson.folder)
    return [name for name in library.named(lesson.stem) if library[name].folder in later]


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
