"""Lessons that a runtime passes over for their name or place, and whether that is meant."""

import os
import re
from pathlib import Path

from lessonlab.advice.check.finding import Finding, finding_of
from lessonlab.changes.archive import loaded_by
from lessonlab.lessons.faults import Fault
from lessonlab.lessons.lesson import Lesson
from lessonlab.runtimes.model import Skip
from lessonlab.runtimes.snapshot import Snapshot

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


def fault_of_skip(lesson: Lesson, skip: Skip) -> Fault:
    """A runtime's reasons call it "it", which in a finding means the lesson."""
    cause = re.sub(r"^it (?=skips|reads|does|finds)", "the runtime ", skip.reason)
    line = lesson.line_of_key("keywords") if skip.code == "no-triggers" else 1
    return Fault(skip.code, line, cause, _CURES.get(skip.code, "Correct the frontmatter."))


def skip_finding(snapshot: Snapshot, lesson: Lesson, skip: Skip) -> Finding:
    fault = fault_of_skip(lesson, skip)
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
    return any(_is_git_worktree(folder) for folder in folders)


def _is_git_worktree(folder: Path) -> bool:
    """A submodule has a `.git` file too, but that leads to `modules`."""
    try:
        return b"/worktrees/" in (folder / ".git").read_bytes()
    except OSError:
        return False


def _has_loaded_twin(snapshot: Snapshot, lesson: Lesson) -> bool:
    library = snapshot.library
    twins = [name for name in library.named(lesson.stem) if library[name].text == lesson.text]
    return any(name != lesson.name and loaded_by(snapshot, name) for name in twins)


def _overrides(winner: Lesson, loser: Lesson) -> bool:
    """A local copy of a shared lesson, rather than another lesson that happens to share a name."""
    comes_from_outside = os.path.isabs(winner.name) and not os.path.isabs(loser.name)
    if winner.folder == loser.folder or comes_from_outside:
        return False
    same_place = winner.entry.parts == loser.entry.parts
    return same_place or winner.title == loser.title or winner.format.owns_folder
