"""What keeps Claude Code or Codex from loading a skill or a rule as its author meant."""

from collections.abc import Iterator
from pathlib import Path

from lessonlab.advice.check.finding import Finding, Severity
from lessonlab.lessons.faults import first_of, syntax_faults
from lessonlab.lessons.formats.client_fields import client_fields
from lessonlab.lessons.formats.match_block import RETIRED_STATUSES
from lessonlab.lessons.lesson import Lesson
from lessonlab.lessons.listing import LONGEST_DESCRIPTION, offered_description
from lessonlab.lessons.native import Mode, Native
from lessonlab.runtimes.snapshot import Snapshot
from lessonlab.workspace.client_folders import CLAUDE_CODE

_FORBIDS_THE_MODEL = "disable-model-invocation"
_OVERRIDDEN = {
    Mode.OFF: "{client} does not load it",
    Mode.NAME_ONLY: "The model is offered only its name",
    Mode.USER_ONLY: "The model is not offered it",
}


def client_findings(snapshot: Snapshot, lesson: Lesson) -> Iterator[Finding]:
    for view in snapshot.natives.get(lesson.name, []):
        if view.mode.is_misplaced:
            yield _misplaced(snapshot, lesson, view)
        elif view.mode is Mode.SHADOWED:
            yield _shadowed(snapshot, lesson, view)
        elif view.mode is Mode.ARCHIVED and not snapshot.runtimes_for(lesson):
            yield Finding(lesson.name, 1, "info", "retired", "Not loaded: it is archived.")
        elif view.mode is Mode.UNAPPROVED:
            yield _unapproved(lesson, view)
        if view.mode in _OVERRIDDEN:
            yield _hidden(lesson, view)
        if view.mode.is_loaded and lesson.status in RETIRED_STATUSES:
            yield _still_loads(lesson, view)
        if view.mode.is_loaded and view.home.client == CLAUDE_CODE:
            yield from _frontmatter_findings(lesson, view)


def _misplaced(snapshot: Snapshot, lesson: Lesson, view: Native) -> Finding:
    name_of = snapshot.workspace.name_of
    right_folder = name_of(view.home.path / view.handle)
    if view.mode is Mode.TOO_DEEP:
        cause = f"it looks only one folder below {name_of(view.home.path)}"
        cure = f"Move its folder to {right_folder}, or put a link to it there."
    elif view.mode is Mode.FLAT:
        cause = "a skill needs a folder of its own"
        cure = f"Move it to {right_folder}/SKILL.md."
    elif view.is_skill:
        cause = "it looks for SKILL.md, in exactly those letters"
        cure = "Rename it to SKILL.md."
    else:
        cause = "it reads only rules that end in lower-case .md"
        cure = f"Rename it to {Path(view.path).stem}.md."
    runtimes = snapshot.runtimes_for(lesson)
    is_a_runtimes = any(snapshot.loaded(each.name).rule(lesson.name) for each in runtimes)
    severity: Severity = "info" if is_a_runtimes or lesson.status != "active" else "warning"
    message = f"{view.home.client.title} never finds it: {cause}."
    return Finding(lesson.name, 1, severity, view.mode.value, message, cure)


def _shadowed(snapshot: Snapshot, lesson: Lesson, view: Native) -> Finding:
    is_a_copy = snapshot.library[view.shadowed_by].text == lesson.text
    message = f"Claude Code loads your personal skill {view.shadowed_by} instead."
    cure = "Rename one of the two folders, or archive one."
    return Finding(lesson.name, 1, "info" if is_a_copy else "warning", "shadowed", message, cure)


def _unapproved(lesson: Lesson, view: Native) -> Finding:
    message = f"Claude Code does not load it: {view.cause}."
    cure = "Approve that when Claude Code asks."
    # Whoever works in a project trusts it, but many never approve an outside file.
    severity: Severity = "info" if view.is_skill else "warning"
    return Finding(lesson.name, 1, severity, view.mode.value, message, cure)


def _hidden(lesson: Lesson, view: Native) -> Finding:
    line = lesson.line_of_key(_FORBIDS_THE_MODEL) if view.mode is Mode.USER_ONLY else 1
    forbids_the_user = lesson.fields.get("user-invocable") in (False, "false")
    if view.mode is Mode.USER_ONLY and forbids_the_user and view.home.client == CLAUDE_CODE:
        message = f"Nobody can invoke it: {view.cause}, and it has `user-invocable: false`."
        return Finding(lesson.name, line, "warning", "hidden", message, "Remove one of the two.")
    message = f"{_OVERRIDDEN[view.mode].format(client=view.home.client.title)}: {view.cause}."
    cure = "Remove that to offer it." if view.is_skill else "Remove that to load it."
    return Finding(lesson.name, line, "info", "hidden", message, cure)


def _still_loads(lesson: Lesson, view: Native) -> Finding:
    line = lesson.line_of_key("status")
    message = f"It is retired but still loads: {view.home.client.title} ignores `status`."
    cure = "Retire it with `lessonlab archive`."
    return Finding(lesson.name, line, "error", "still-loads", message, cure, archives=True)


def _frontmatter_findings(lesson: Lesson, view: Native) -> Iterator[Finding]:
    def warning(key: str, code: str, message: str, cure: str) -> Finding:
        return Finding(lesson.name, lesson.line_of_key(key), "warning", code, message, cure)

    fields = client_fields(lesson)
    faults = list(syntax_faults(lesson))
    if fault := first_of(faults, "unreadable"):
        message = f"It cannot be read: {fault.cause}."
        yield Finding(lesson.name, 1, "warning", fault.code, message, fault.cure)
    elif fields is None or first_of(faults, "unclosed"):
        effect = "The model gets no description" if view.is_skill else "It loads at every start"
        fault = faults[0]
        message = f"{effect}: {fault.cause}."
        yield Finding(lesson.name, fault.line, "warning", fault.code, message, fault.cure)
    elif view.mode is Mode.ALWAYS and "globs" in fields:
        message = "It loads at every start: Claude Code reads `paths`, not `globs`."
        yield warning("globs", "globs-for-paths", message, "Rename the field to `paths`.")
    elif view.is_described and not fields.get("description"):
        message = "The model is offered only its first line: it has no `description`."
        yield warning("name", "no-description", message, "Add one that says when to use it.")
    elif view.is_described and len(offered_description(lesson)) > LONGEST_DESCRIPTION:
        message = f"The model gets only {LONGEST_DESCRIPTION:,} characters of its description."
        yield warning("description", "long-description", message, "Shorten it.")
