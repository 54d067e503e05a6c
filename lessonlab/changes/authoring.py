"""New lessons, and lessons opened in the user's editor."""

import os
import re
import shlex
import subprocess
from collections.abc import Sequence
from pathlib import Path

from lessonlab.changes.archive import note_if_silent
from lessonlab.changes.change import Change, FileEdit
from lessonlab.changes.draft import problem_with
from lessonlab.changes.plan import Plan
from lessonlab.changes.splice import quoted
from lessonlab.errors import LabError
from lessonlab.lessons.lesson import Lesson
from lessonlab.text import one_line

_LONGEST_FILE_NAME = 120
_RULE = "What to do, in one sentence."
_CONTEXT = "When this applies."
_ERROR_SIGN = "An error message, quoted as it appears."
_COMMAND_SIGN = "A command that it is about to run."
_PATTERN = "The right way, as a short example."
_OUTCOME = "What following the rule achieves."
_RELATED = "Lessons and documents on the same subject."
PLACEHOLDERS = (_RULE, _CONTEXT, _ERROR_SIGN, _COMMAND_SIGN, _PATTERN, _OUTCOME, _RELATED)
"""The template's sentences that an author is meant to replace."""
_HEAD = """\
---
match:
  keywords:
{keywords}
status: active
---

# {title}

## Rule
{rule}

"""
_GUIDANCE = f"""\
## Context
{_CONTEXT}

## Detection
Signs that the agent can see when it is about to go wrong:
- {_ERROR_SIGN}
- {_COMMAND_SIGN}

## Pattern
```text
{_PATTERN}
```

## Outcome
{_OUTCOME}

## Related
- {_RELATED}
"""


def placeholders_in(text: str) -> dict[int, str]:
    """The template's sentences that still fill a line of a lesson's file, by line number."""
    lines = (line.strip().removeprefix("- ") for line in text.split("\n"))
    return {number: line for number, line in enumerate(lines, 1) if line in PLACEHOLDERS}


def new_lesson(
    plan: Plan,
    given: str,
    keywords: Sequence[str] = (),
    title: str = "",
    rule: str = "",
    symptom: str = "",
) -> str:
    """Plan a lesson with a name such as `git/rebase-first`, and return its full name.

    With a symptom the lesson is complete, so it gets none of the sections to fill in.
    """
    path = _path_for(plan, given)
    name = plan.workspace.name_of(path)
    words = re.sub("[-_]", " ", path.stem)
    if os.path.lexists(path):
        raise LabError(f"{name} already exists.")
    for keyword in keywords:
        if problem := problem_with("keywords", keyword):
            raise LabError(f"Cannot add {keyword!r}: {problem}.")
    text = _HEAD.format(
        keywords="\n".join(f"    - {quoted(keyword.strip())}" for keyword in keywords or [words]),
        title=one_line(title) or words.capitalize(),
        rule=rule.strip() or _RULE,
    )
    text += f"## Detection\n{symptom.strip()}\n" if symptom.strip() else _GUIDANCE
    plan.rewrite(path, lambda _: text)
    plan.intended.add(name)
    if plan.base.library.folders:
        note_if_silent(plan, name)
    return name


def _path_for(plan: Plan, given: str) -> Path:
    """Place a name: from the workspace if that leads into a lesson folder, else in the first."""
    workspace = plan.workspace
    listed = [*workspace.hook_folders, *plan.base.library.folders, workspace.root / "lessons"]
    folders = [Path(os.path.normpath(folder)) for folder in listed]
    relative = re.sub(r"\s+", "-", given.strip()).removesuffix(".md") + ".md"
    for start in (workspace.root, folders[0]):
        path = Path(os.path.normpath(start / relative))
        is_inside = any(path.is_relative_to(folder) for folder in folders)
        is_nameable = path.name != ".md" and len(path.name) <= _LONGEST_FILE_NAME
        if is_inside and is_nameable and relative.isprintable():
            return path
    raise LabError(f"{given!r} is not a lesson name. Write one such as git/rebase-first.")


def run_editor(lesson: Lesson) -> Change:
    """The editor writes the file itself. The result describes what it did, for the undo history."""
    command = os.environ.get("VISUAL") or os.environ.get("EDITOR")
    if not command:
        raise LabError("Set EDITOR (or VISUAL) to your editor's command first.")
    file = FileEdit(os.fsencode(lesson.entry.real), None, None)
    try:
        before = file.on_disk()
        subprocess.run([*shlex.split(command, posix=os.name != "nt"), file.path], check=False)
        after = file.on_disk()
    except (OSError, ValueError) as error:
        raise LabError(f"Cannot run the editor {command!r}: {error}") from None
    edits = [FileEdit(file.raw_path, before, after)] if before != after else []
    return Change(f"Edit {lesson.name}", edits)
