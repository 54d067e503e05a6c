"""Registers lessonlab's own hook in the clients' settings, and takes it out again."""

import os
import re
import shlex
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from itertools import groupby
from pathlib import Path

import msgspec

from lessonlab.changes import json_splice
from lessonlab.changes.change import Change, FileEdit
from lessonlab.changes.json_splice import KeyPath
from lessonlab.changes.plan import Plan
from lessonlab.errors import FileError, LabError
from lessonlab.hook.event import EVENTS
from lessonlab.hook.selection import CODEX
from lessonlab.hook.state import BUNDLE_FILE, ERROR_FILE
from lessonlab.lessons.files import Files
from lessonlab.runtimes.claude_code.hook import ClaudeCodeHook, line_of_fault
from lessonlab.runtimes.interface import Runtime
from lessonlab.runtimes.own_hook.approval import approvals_with
from lessonlab.runtimes.own_hook.compiling import compile_bundle
from lessonlab.runtimes.own_hook.loading import unapproved_folders
from lessonlab.runtimes.own_hook.registration import (
    personal_command,
    served_workspace,
    shared_commands,
)
from lessonlab.runtimes.reach import DEMOTED_FROM
from lessonlab.runtimes.registry import OWN_HOOK, RUNTIMES
from lessonlab.text import count
from lessonlab.workspace.claude_settings import Handler, hooks_in, read_settings_file
from lessonlab.workspace.config import lookup
from lessonlab.workspace.git import git
from lessonlab.workspace.local_settings import (
    CODEX_HOOKS,
    LOCAL_SETTINGS,
    SHARED_SETTINGS,
    is_own_command,
    read_or_empty,
)
from lessonlab.workspace.root import Workspace
from lessonlab.workspace.storage import claim_state, write_private

_TIMEOUT_SECONDS = 15
_CODEX_SIGNS = (".codex", ".agents/skills", "AGENTS.md")
"""With one of these, somebody may work on the project in Codex."""
_SEPARATORS = ";&|\n()"
_SHELL_PLUMBING = ("cd", "true", ":", "exit", "export", "source", ".")


def other_hooks(workspace: Workspace) -> list[Runtime]:
    """List the other lesson hooks that are registered."""
    others = (runtime for runtime in RUNTIMES.values() if runtime.name != OWN_HOOK.name)
    return [runtime for runtime in others if runtime.handlers(workspace)]


def install(plan: Plan, *, replace: bool, shared: bool = False, has_codex: bool = False) -> None:
    """Plan the registration. With `replace`, the project's other lesson hooks are taken out.

    `has_codex` says that past sessions ran in Codex, which only the shared hook serves.
    """
    workspace = plan.workspace
    if os.name != "posix":
        raise LabError("The hook runs on Linux, macOS and WSL only.")
    for runtime in other_hooks(workspace):
        _make_way(plan, runtime, replace=replace)
    if file := workspace.claude.hooks_disabled_by:
        plan.notes.append(f"No hook runs while {workspace.name_of(file)} sets `disableAllHooks`.")
    if workspace.settings.runtime not in (None, OWN_HOOK.name):
        plan.notes.append(
            f"Figures stay those of {workspace.settings.runtime} while `runtime` is set."
        )
    for folder in unapproved_folders(plan.base.files):
        plan.notes.append(f"This approves {folder}: the hook may send the lessons in it.")
    if shared:
        has_sign = any((workspace.root / sign).exists() for sign in _CODEX_SIGNS)
        _install_shared(plan, with_codex=has_codex or has_sign)
        return
    if has_codex and not OWN_HOOK.serves(workspace, CODEX):
        plan.notes.append("Codex gets lessons only from `lessonlab hook install --shared`.")
    _install_personal(plan)


def _install_shared(plan: Plan, *, with_codex: bool) -> None:
    workspace = plan.workspace
    _refuse_if_skipped(workspace, SHARED_SETTINGS)
    names = [SHARED_SETTINGS, CODEX_HOOKS] if with_codex else [SHARED_SETTINGS]
    for name in names:
        _register(plan, name, shared_commands()[name])
        if git(workspace.root, "check-ignore", "--", name):
            plan.notes.append(f"git ignores {name}. Add it with `git add -f`.")
    plan.notes.append(f"Commit {' and '.join(names)}. Each user needs `lessonlab` on their PATH.")
    plan.notes.append(
        "Claude Code does not read shared settings in a session that starts in a subfolder. "
        "Whoever works that way also needs the personal hook: `lessonlab hook install`."
    )
    if with_codex:
        plan.notes.append("Codex skips the hook until each user has trusted it, with `/hooks`.")


def _install_personal(plan: Plan) -> None:
    workspace = plan.workspace
    if (served := served_workspace(workspace)) is not workspace:
        plan.notes.append(f"The hook of {served.root} runs here too, with that checkout's lessons.")
        return
    _refuse_unfit_settings(workspace)
    if _needs_ignoring(workspace):
        plan.notes.append(f"{LOCAL_SETTINGS} is personal, so git is told to ignore it here.")
    _register(plan, LOCAL_SETTINGS, dict.fromkeys(EVENTS, personal_command(workspace)))


def _register(plan: Plan, name: str, commands: Mapping[str, str]) -> None:
    """Make these, by event, the hook's only commands in a file."""
    file = plan.workspace.root / name
    if sorted(_own_commands(file)) != sorted(commands.items()):
        _unregister(plan, file, is_own_command)
        plan.rewrite(file, partial(_with_hook, commands=commands, name=name))


def prepare_machine(workspace: Workspace, change: Change) -> None:
    """Do what `install` noted and no undo takes back: approve folders, and tell git."""
    files = Files(workspace)
    if folders := unapproved_folders(files):
        for path, content in approvals_with(files, folders).items():
            write_private(Path(path), [content], durable=True)
    local = os.path.realpath(workspace.root / LOCAL_SETTINGS)
    is_personal = os.path.exists(local) or any(edit.path == local for edit in change.edits)
    if is_personal and _needs_ignoring(workspace):
        found = git(workspace.root, "rev-parse", "--git-path", "info/exclude") or b""
        excludes = workspace.root / os.fsdecode(found.rstrip(b"\n"))
        excludes.parent.mkdir(exist_ok=True)
        with excludes.open("a") as stream:
            stream.write(f"\n**/{LOCAL_SETTINGS}\n")


def warm_up(workspace: Workspace) -> None:
    """Compile the lessons, so that the first call is quick. The hook can also do that itself."""
    with suppress(OSError):
        claim_state(workspace.root)
        bundle = compile_bundle(workspace.root, workspace.state)
        write_private(workspace.state / BUNDLE_FILE, [bundle])
        (workspace.state / ERROR_FILE).unlink(missing_ok=True)


def _refuse_if_skipped(workspace: Workspace, name: str) -> None:
    file = workspace.root / name
    if fault := workspace.claude.rejected.get(file):
        message = f"Claude Code skips this file, and would skip the hook. {fault}. Correct that"
        raise FileError(file, line_of_fault(file, fault), message)


def _refuse_unfit_settings(workspace: Workspace) -> None:
    _refuse_if_skipped(workspace, LOCAL_SETTINGS)
    if git(workspace.root, "ls-files", "--", LOCAL_SETTINGS):
        raise LabError(
            f"Refused: git tracks {LOCAL_SETTINGS}, and the hook's command holds paths of yours. "
            f"Run `git rm --cached {LOCAL_SETTINGS}` first."
        )


def _needs_ignoring(workspace: Workspace) -> bool:
    is_in_git = git(workspace.root, "rev-parse", "--git-dir")
    return bool(is_in_git) and not git(workspace.root, "check-ignore", "--", LOCAL_SETTINGS)


def _make_way(plan: Plan, runtime: Runtime, *, replace: bool) -> None:
    """Take another lesson hook out where that is asked for and harmless, and note what is left."""
    workspace = plan.workspace
    cures = {}
    for handler in runtime.handlers(workspace):
        if not _is_the_workspaces(handler, workspace):
            cures[handler.file] = "That file serves other folders, so take it out there yourself."
        elif others := _other_programs(handler.command):
            cures[handler.file] = f"Its command also runs {others}, so take it out yourself."
        elif replace:
            _unregister(plan, handler.file, handler.command.__eq__)
        else:
            cures[handler.file] = "`lessonlab hook install --replace` takes it out."
    for file, cure in cures.items():
        plan.notes.append(
            f"Two lesson hooks will run: {runtime.name} is registered too, "
            f"in {workspace.name_of(file)}. {cure}"
        )


def remove(plan: Plan, past: Iterable[Change], *, shared: bool = False) -> str:
    """Plan the removal of the personal hook, else of the shared one, and return its title.

    `past` holds the changes in force, newest first.
    """
    workspace = plan.workspace
    personal = _files_with(workspace, [LOCAL_SETTINGS])
    committed = _files_with(workspace, [SHARED_SETTINGS, CODEX_HOOKS])
    if not (personal or shared) and (served := served_workspace(workspace)) is not workspace:
        raise LabError(f"The hook is installed in the main checkout. Remove it in {served.root}.")
    shared = shared or bool(committed and not personal)
    going = committed if shared else personal
    changes = list(past)
    for file in going:
        _unregister(plan, file, is_own_command)
        _restore_original(plan, os.path.realpath(file), changes)
    if committed and not shared:
        plan.notes.append("The shared hook stays. `lessonlab hook remove --shared` takes it out.")
    elif going and not other_hooks(workspace):
        losers = "Clones" if shared and personal else "The agent"
        plan.notes += _stranded_sections(plan, losers)
    if personal and shared:
        plan.notes.append("Your personal hook stays. `lessonlab hook remove` takes it out.")
    return f"Remove the {'shared' if shared else 'personal'} hook"


def _files_with(workspace: Workspace, names: list[str]) -> list[Path]:
    files = (workspace.root / name for name in names)
    return [file for file in files if is_own_command(read_or_empty(str(file.parent), file.name))]


def _stranded_sections(plan: Plan, losers: str) -> Iterator[str]:
    loaded = plan.base.loaded(OWN_HOOK.name)
    lessons = (lesson for lesson in plan.base.library if loaded.rule(lesson.name))
    if demoted := [lesson.name for lesson in lessons if lesson.text_field(DEMOTED_FROM)]:
        yield (
            f"{losers} will no longer get {count(len(demoted), 'demoted section')}: "
            f"{', '.join(demoted)}. `lessonlab promote LESSON` makes one always loaded again."
        )


def _restore_original(plan: Plan, local: str, past: list[Change]) -> None:
    """Restore a settings file as it was before `install`, if nothing else has changed."""
    if local not in plan.edits:
        return
    left = plan.text(local)
    installed = _installing_edit(local, past)
    if installed is None or installed.after is None:
        return
    if _without(installed.after.decode(), is_own_command) != left:
        return  # Other settings have changed since, and must stay.
    before = installed.before
    if before is None or _same_but_for_empty_lists(before.decode(), left):
        restoring = msgspec.structs.replace(installed.reversed(), before=plan.edits[local].before)
        plan.discard(local)
        plan.add(restoring)


def _installing_edit(path: str, past: Iterable[Change]) -> FileEdit | None:
    for change in past:
        for edit in (edit for edit in change.edits if edit.path == path):
            before, after = (os.fsdecode(side or b"") for side in (edit.before, edit.after))
            if is_own_command(after) and not is_own_command(before):
                return edit
    return None


def _same_but_for_empty_lists(first: str, second: str) -> bool:
    """Compare settings, ignoring empty lists. They differ if `install` took a hook out."""

    def filled(text: str) -> dict[str, object]:
        events = lookup(json_splice.parsed(text), "hooks") if text.strip() else None
        return {event: entries for event, entries in (events or {}).items() if entries}

    return filled(first) == filled(second)


def _is_the_workspaces(handler: Handler, workspace: Workspace) -> bool:
    return handler.in_project and handler.file.parent.parent == workspace.root


def _own_commands(file: Path) -> list[tuple[str, str]]:
    """Return the hook's commands in a file, each after its event."""
    hooks = hooks_in(read_settings_file(file))
    return [(hook.event, hook.command) for hook in hooks if is_own_command(hook.command)]


def _other_programs(command: str) -> str:
    """Name what a hook's command runs beside a lesson hook. Empty if nothing."""
    if any(command in own.values() for own in shared_commands().values()):
        return ""
    lexer = shlex.shlex(
        re.sub(r"\d*>&\d|&>", " >", command), posix=True, punctuation_chars=_SEPARATORS
    )
    lexer.whitespace = " \t"
    lexer.whitespace_split = True
    try:
        runs = groupby(list(lexer), lambda word: not word.strip(_SEPARATORS))
    except ValueError:
        return "text with an open quotation mark"
    hooks = [runtime for runtime in RUNTIMES.values() if isinstance(runtime, ClaudeCodeHook)]
    others = []
    for words in (list(run) for is_separator, run in runs if not is_separator):
        if words[0].endswith("sh") and len(words) > 2 and re.fullmatch(r"-\w*c", words[1]):
            others.append(_other_programs(words[2]))
        elif words[0] not in _SHELL_PLUMBING:
            program = " ".join(words)
            if not any(hook.is_run_by(program) for hook in hooks):
                others.append(f"`{program}`")
    return ", ".join(filter(None, others))


def _unregister(plan: Plan, file: Path, is_meant: Callable[[str], bool]) -> None:
    hooks = hooks_in(read_settings_file(file))
    commands = [hook.command for hook in hooks if is_meant(hook.command)]
    for others in filter(None, map(_other_programs, commands)):
        name = plan.workspace.name_of(file)
        raise LabError(f"Refused: in {name}, the hook's command also runs {others}. Part them.")
    if commands:
        plan.rewrite(file, partial(_without, is_meant=is_meant))


def _with_hook(text: str, commands: Mapping[str, str], name: str) -> str:
    if not text.strip("\ufeff \t\r\n"):
        text = "{\n}\n"
    entries = {
        event: [{"hooks": [{"type": "command", "command": command, "timeout": _TIMEOUT_SECONDS}]}]
        for event, command in commands.items()
    }
    settings = json_splice.parsed(text)
    if not isinstance(settings, dict) or not isinstance(settings.get("hooks", {}), dict):
        raise LabError(f"{name} must be a JSON object, and so must its `hooks`.")
    if "hooks" not in settings:
        return json_splice.append(text, [], entries, "hooks")
    for event, own in entries.items():
        if event not in settings["hooks"]:
            text = json_splice.append(text, ["hooks"], own, event)
        elif isinstance(settings["hooks"][event], list):
            text = json_splice.append(text, ["hooks", event], own[0])
        else:
            raise LabError(f"In {name}, `hooks.{event}` must be a list.")
    return text


def _without(text: str, is_meant: Callable[[str], bool]) -> str:
    """Take out the hooks with some commands, and what held only them."""
    while True:
        settings = json_splice.parsed(text)
        hook = next((each for each in hooks_in(settings) if is_meant(each.command)), None)
        if hook is None:
            return text
        route: KeyPath = ["hooks"]
        if len(hook.group["hooks"]) > 1:
            route = ["hooks", hook.event, hook.group_number, "hooks", hook.number]
        elif len(settings["hooks"][hook.event]) > 1:
            route = ["hooks", hook.event, hook.group_number]
        elif len(settings["hooks"]) > 1:
            route = ["hooks", hook.event]
        text = json_splice.remove(text, route)
