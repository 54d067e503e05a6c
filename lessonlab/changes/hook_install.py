"""Registers lessonlab's own hook in Claude Code's settings, and takes it out again."""

import os
import re
import shlex
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import groupby
from pathlib import Path

import msgspec

from lessonlab.changes import json_splice
from lessonlab.changes.change import Change, FileEdit
from lessonlab.changes.json_splice import Route
from lessonlab.changes.plan import Plan
from lessonlab.errors import FileError, LabError
from lessonlab.hook.event import EVENTS
from lessonlab.hook.state import BUNDLE_FILE, ERROR_FILE
from lessonlab.lessons.files import Files
from lessonlab.runtimes.claude_code.hook import ClaudeCodeHook, line_of_fault
from lessonlab.runtimes.interface import Runtime
from lessonlab.runtimes.own_hook.approval import approvals_with
from lessonlab.runtimes.own_hook.compiling import compile_bundle
from lessonlab.runtimes.own_hook.loading import unapproved_folders
from lessonlab.runtimes.own_hook.registration import command_for, served_workspace
from lessonlab.runtimes.registry import OWN_HOOK, RUNTIMES
from lessonlab.text import count
from lessonlab.workspace.claude_settings import Handler, command_of
from lessonlab.workspace.config import lookup
from lessonlab.workspace.git import git
from lessonlab.workspace.local_settings import HOOK_MARK, LOCAL_SETTINGS
from lessonlab.workspace.root import Workspace
from lessonlab.workspace.storage import claim_state, write_private

_TIMEOUT_SECONDS = 15
_SEPARATORS = ";&|\n()"
_SHELL_PLUMBING = ("cd", "true", ":", "exit", "export", "source", ".")
_DEMOTION_TITLE = re.compile(r"Move .* from .* to (.+)", re.DOTALL)


def other_hooks(workspace: Workspace) -> list[Runtime]:
    """The other lesson hooks that are registered."""
    others = (runtime for runtime in RUNTIMES.values() if runtime.name != OWN_HOOK.name)
    return [runtime for runtime in others if runtime.handlers(workspace)]


def install(plan: Plan, *, replace: bool) -> None:
    """Plan the registration. With `replace`, the project's other lesson hooks are taken out."""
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
    if (served := served_workspace(workspace)) is not workspace:
        plan.notes.append(f"The hook of {served.root} runs here too, with that checkout's lessons.")
        return
    _refuse_unfit_settings(workspace)
    if _needs_ignoring(workspace):
        plan.notes.append(f"{LOCAL_SETTINGS} is personal, so git is told to ignore it here.")
    command = command_for(workspace)
    local = workspace.root / LOCAL_SETTINGS
    own = _own_handlers(workspace)
    wanted = [Handler(event, "", "", command, local, in_project=True) for event in EVENTS]
    if sorted(own) != sorted(wanted):
        _unregister(plan, own)
        plan.rewrite(local, partial(_with_hook, command=command))


def prepare_machine(workspace: Workspace) -> None:
    """Do what `install` noted and no undo takes back: approve folders, and tell git."""
    files = Files(workspace)
    if folders := unapproved_folders(files):
        for path, content in approvals_with(files, folders).items():
            write_private(Path(path), [content], durable=True)
    if _needs_ignoring(workspace):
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


def _refuse_unfit_settings(workspace: Workspace) -> None:
    local = workspace.root / LOCAL_SETTINGS
    if fault := workspace.claude.rejected.get(local):
        message = f"Claude Code skips this file, and would skip the hook. {fault}. Correct that"
        raise FileError(local, line_of_fault(local, fault), message)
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
            _unregister(plan, [handler])
        else:
            cures[handler.file] = "`lessonlab hook install --replace` takes it out."
    for file, cure in cures.items():
        plan.notes.append(
            f"Two lesson hooks will run: {runtime.name} is registered too, "
            f"in {workspace.name_of(file)}. {cure}"
        )


def remove(plan: Plan, past: Iterable[Change]) -> None:
    """Plan the removal. `past` holds the changes in force, newest first."""
    workspace = plan.workspace
    own = _own_handlers(workspace)
    if not own and (served := served_workspace(workspace)) is not workspace:
        raise LabError(f"The hook is installed in the main checkout. Remove it in {served.root}.")
    _unregister(plan, own)
    changes = list(past)
    if own and not other_hooks(workspace):
        plan.notes += _stranded_sections(plan, changes)
    _restore_original(plan, changes)


def _stranded_sections(plan: Plan, past: list[Change]) -> Iterator[str]:
    loaded = plan.base.loaded(OWN_HOOK.name)
    titles = (_DEMOTION_TITLE.fullmatch(change.title) for change in past)
    if demoted := sorted({title[1] for title in titles if title and loaded.rule(title[1])}):
        yield (
            f"Claude Code will no longer get {count(len(demoted), 'demoted section')}: "
            f"{', '.join(demoted)}. `lessonlab promote LESSON` makes one always loaded again."
        )


def _restore_original(plan: Plan, past: list[Change]) -> None:
    """Restore the settings file as it was before `install`, if nothing else has changed."""
    local = os.path.realpath(plan.workspace.root / LOCAL_SETTINGS)
    if local not in plan.edits:
        return
    left = plan.text(local)
    installed = _installing_edit(local, past)
    if installed is None or installed.after is None:
        return
    if _without_own(installed.after.decode()) != left:
        return  # Other settings have changed since, and must stay.
    before = installed.before
    if before is None or _same_but_for_empty_lists(before.decode(), left):
        restoring = msgspec.structs.replace(installed.reversed(), before=plan.edits[local].before)
        plan.discard(local)
        plan.add(restoring)


def _installing_edit(path: str, past: Iterable[Change]) -> FileEdit | None:
    mark = HOOK_MARK.encode()
    for change in past:
        for edit in change.edits:
            if (
                edit.path == path
                and mark in (edit.after or b"")
                and mark not in (edit.before or b"")
            ):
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


def _own_handlers(workspace: Workspace) -> list[Handler]:
    own = (each for each in workspace.claude.handlers if HOOK_MARK in each.command)
    return [handler for handler in own if _is_the_workspaces(handler, workspace)]


def _other_programs(command: str) -> str:
    """Name what a hook's command runs beside a lesson hook. Empty if nothing."""
    lexer = shlex.shlex(
        re.sub(r"\d*>&\d|&>", " >", command), posix=True, punctuation_chars=_SEPARATORS
    )
    lexer.whitespace = " \t"
    lexer.whitespace_split = True
    try:
        runs = groupby(list(lexer), lambda word: not word.strip(_SEPARATORS))
    except ValueError:
        return "text with an open quotation mark"
    marks = [
        runtime.command_mark for runtime in RUNTIMES.values() if isinstance(runtime, ClaudeCodeHook)
    ]
    others = []
    for words in (list(run) for is_separator, run in runs if not is_separator):
        if words[0].endswith("sh") and len(words) > 2 and re.fullmatch(r"-\w*c", words[1]):
            others.append(_other_programs(words[2]))
        elif words[0] not in _SHELL_PLUMBING and not any(mark in " ".join(words) for mark in marks):
            others.append(f"`{' '.join(words)}`")
    return ", ".join(filter(None, others))


def _unregister(plan: Plan, handlers: list[Handler]) -> None:
    for handler in handlers:
        if others := _other_programs(handler.command):
            name = plan.workspace.name_of(handler.file)
            raise LabError(f"Refused: in {name}, the hook's command also runs {others}. Part them.")
        plan.rewrite(handler.file, partial(_without, is_meant=handler.command.__eq__))


def _with_hook(text: str, command: str) -> str:
    if not text.strip("\ufeff \t\r\n"):
        text = "{\n}\n"
    hook = {"type": "command", "command": command, "timeout": _TIMEOUT_SECONDS}
    entries = [{"hooks": [hook]}]
    settings = json_splice.parsed(text)
    if not isinstance(settings, dict):
        raise LabError(f"{LOCAL_SETTINGS} must be a JSON object.")
    if "hooks" not in settings:
        return json_splice.append(text, [], dict.fromkeys(EVENTS, entries), "hooks")
    for event in EVENTS:
        if event not in settings["hooks"]:
            text = json_splice.append(text, ["hooks"], entries, event)
        elif isinstance(settings["hooks"][event], list):
            text = json_splice.append(text, ["hooks", event], entries[0])
        else:
            raise LabError(f"In {LOCAL_SETTINGS}, `hooks.{event}` must be a list.")
    return text


def _without_own(text: str) -> str:
    return _without(text, lambda command: HOOK_MARK in command)


def _without(text: str, is_meant: Callable[[str], bool]) -> str:
    """Take out the hooks with some commands, and what held only them."""
    while route := next(_routes(json_splice.parsed(text), is_meant), None):
        text = json_splice.remove(text, route)
    return text


def _routes(settings: object, is_meant: Callable[[str], bool]) -> Iterator[Route]:
    events = lookup(settings, "hooks") or {}
    for event, entries in events.items():
        for number, entry in enumerate(entries if isinstance(entries, list) else []):
            hooks = lookup(entry, "hooks")
            for place, hook in enumerate(hooks if isinstance(hooks, list) else []):
                if not is_meant(command_of(hook)):
                    continue
                if len(hooks) > 1:
                    yield ["hooks", event, number, "hooks", place]
                elif len(entries) > 1:
                    yield ["hooks", event, number]
                elif len(events) > 1:
                    yield ["hooks", event]
                else:
                    yield ["hooks"]
