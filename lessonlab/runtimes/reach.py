"""Finds the lessons that reach nobody, from the project's files alone."""

from collections.abc import Iterator
from pathlib import Path

from lessonlab.lessons.lesson import Lesson
from lessonlab.runtimes.interface import Runtime
from lessonlab.runtimes.model import Problem
from lessonlab.runtimes.registry import RUNTIMES
from lessonlab.runtimes.snapshot import Snapshot
from lessonlab.workspace.always_loaded import CLIENTS
from lessonlab.workspace.client_folders import CLAUDE_CODE, CODEX
from lessonlab.workspace.git import git
from lessonlab.workspace.local_settings import SHARED_SETTINGS
from lessonlab.workspace.root import Workspace

DEMOTED_FROM = "demoted_from"
"""The field in which a lesson names the always-loaded file that it was a section of."""
SHARE_THE_HOOK = "Run `lessonlab hook install --shared`, and commit what it writes."


def is_committed(file: Path) -> bool:
    """Whether git tracks a file, so that clones have it."""
    return bool(git(file.parent, "--literal-pathspecs", "ls-files", "--", file.name))


def is_personal(runtime: Runtime, workspace: Workspace, harness: str) -> bool:
    """Whether a client runs a hook only through settings that the project does not share."""
    files = [handler.file for handler in runtime.handlers(workspace)]
    is_shared = workspace.root / SHARED_SETTINGS in files
    return harness == CLAUDE_CODE.harness and bool(files) and not is_shared


def reach_problems(snapshot: Snapshot) -> Iterator[Problem]:
    """Yield an error for each client that gets no lessons, and each section that it has lost."""
    workspace = snapshot.workspace
    lessons = [
        lesson
        for lesson in snapshot.library
        if lesson.status == "active"
        and lesson.folder in workspace.hook_folders
        and not snapshot.client_loads(lesson.name)
    ]
    # Lessons that are written for gptme, or for a runtime that was chosen, reach whom they should.
    is_meant_for_hooks = not (workspace.has_gptme or workspace.settings.runtime)
    for harness in _clients_in_use(snapshot) if lessons else ():
        title = CLIENTS[harness].title
        hooks = [runtime for runtime in RUNTIMES.values() if runtime.serves(workspace, harness)]
        if is_meant_for_hooks and not hooks:
            message = f"No lesson reaches {title}: the project uses it, and has no hook there."
            file = workspace.path_of(lessons[0].name)
            yield Problem(file, 1, "error", "reaches-nobody", message, SHARE_THE_HOOK)
        if all(is_personal(hook, workspace, harness) for hook in hooks):
            yield from _lost_sections(snapshot, lessons, harness, has_hook=bool(hooks))


def _clients_in_use(snapshot: Snapshot) -> Iterator[str]:
    root = snapshot.workspace.root
    has_settings = (root / SHARED_SETTINGS).is_file()
    if has_settings or CLIENTS[CLAUDE_CODE.harness].is_set_up(snapshot.contents):
        yield CLAUDE_CODE.harness
    if (root / ".codex").is_dir() and root != Path.home().resolve():
        yield CODEX.harness


def _lost_sections(
    snapshot: Snapshot, lessons: list[Lesson], harness: str, *, has_hook: bool
) -> Iterator[Problem]:
    workspace = snapshot.workspace
    client = CLIENTS[harness]
    for lesson in lessons:
        name = lesson.text_field(DEMOTED_FROM)
        loaded = client.loaded(snapshot.contents) if name else []
        source = next((file for file in loaded if workspace.name_of(file.path) == name), None)
        if source is None or (has_hook and not is_committed(Path(source.real))):
            continue
        loss = "only your personal hook sends it" if has_hook else "no hook sends it"
        message = f"This was a section of {name}, and in {client.title} {loss}."
        line = lesson.line_of_key(DEMOTED_FROM)
        file = workspace.path_of(lesson.name)
        yield Problem(file, line, "error", "demoted-unshared", message, SHARE_THE_HOOK)
