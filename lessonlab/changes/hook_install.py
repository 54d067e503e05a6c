"""Registers lessonlab's own hook in Claude Code's settings, and takes it out again."""

import os
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

import msgspec

from lessonlab.changes import json_splice
from lessonlab.changes.change import Change, FileEdit
from lessonlab.changes.json_splice import Route
from lessonlab.changes.plan import Plan
from lessonlab.errors import LabError
from lessonlab.hook.event import EVENTS
from lessonlab.runtimes.interface import Runtime
from lessonlab.runtimes.own_hook.registration import COMMAND_MARK, command_for
from lessonlab.runtimes.registry import OWN_HOOK, RUNTIMES
from lessonlab.workspace.claude_settings import Handler, command_of, settings_files
from lessonlab.workspace.config import lookup
from lessonlab.workspace.root import Workspace

LOCAL_SETTINGS = ".claude/settings.local.json"
_TIMEOUT_SECONDS = 15


def other_hooks(workspace: Workspace) -> list[Runtime]:
    """The other lesson hooks that are registered."""
    others = (runtime for runtime in RUNTIMES.values() if runtime.name != OWN_HOOK.name)
    return [runtime for runtime in others if runtime.handlers(workspace)]


def install(plan: Plan, *, replace: bool) -> None:
    """With `replace`, the project's other lesson hooks are taken out."""
    workspace = plan.workspace
    if os.name != "posix":
        raise LabError("The hook runs on Linux, macOS and WSL only.")
    for runtime in other_hooks(workspace):
        left = runtime.handlers(workspace)
        if replace:
            _unregister(plan, [handler for handler in left if handler.in_project])
            left = [handler for handler in left if not handler.in_project]
        if left:
            plan.notes.append(_still_running(workspace, runtime, left[0]))
    if file := workspace.claude.hooks_disabled_by:
        plan.notes.append(f"No hook runs while {workspace.name_of(file)} sets `disableAllHooks`.")
    if workspace.settings.runtime not in (None, OWN_HOOK.name):
        plan.notes.append(
            f"Figures stay those of {workspace.settings.runtime} while `runtime` is set."
        )
    command = command_for(workspace)
    local = workspace.root / LOCAL_SETTINGS
    own = _own_handlers(workspace)
    wanted = [Handler(event, "", "", command, local, in_project=True) for event in EVENTS]
    if sorted(own) != sorted(wanted):
        _unregister(plan, own)
        plan.rewrite(local, partial(_with_hook, command=command))


def remove(plan: Plan, past: Iterable[Change]) -> None:
    """`past` holds the changes in force, newest first. They tell what `install` had to create."""
    own = _own_handlers(plan.workspace)
    _unregister(plan, own)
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
    mark = COMMAND_MARK.encode()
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
    """False if `install` also took another hook out."""

    def filled(text: str) -> dict[str, object]:
        events = lookup(json_splice.parsed(text), "hooks") if text.strip() else None
        return {event: entries for event, entries in (events or {}).items() if entries}

    return filled(first) == filled(second)


def _still_running(workspace: Workspace, runtime: Runtime, handler: Handler) -> str:
    cure = "`lessonlab hook install --replace` takes it out."
    if not handler.in_project:
        cure = "That file serves all your projects, so take it out there yourself."
    where = workspace.name_of(handler.file)
    return f"Two lesson hooks will run: {runtime.name} is registered too, in {where}. {cure}"


def _own_handlers(workspace: Workspace) -> list[Handler]:
    project_files = settings_files(workspace.root)[-2:]
    in_project = (each for each in workspace.claude.handlers if each.file in project_files)
    return [handler for handler in in_project if COMMAND_MARK in handler.command]


def _unregister(plan: Plan, handlers: list[Handler]) -> None:
    commands: dict[Path, set[str]] = {}
    for handler in handlers:
        commands.setdefault(handler.file, set()).add(handler.command)
    for file, own in commands.items():
        plan.rewrite(file, partial(_without, marks=own))


def _with_hook(text: str, command: str) -> str:
    if not text.strip("\ufeff \t\r\n"):
        text = "{\n}\n"
    hook = {"type": "command", "command": command, "timeout": _TIMEOUT_SECONDS}
    entries = [{"hooks": [hook]}]
    settings = json_splice.parsed(text)
    if not isinstance(settings, dict) or not isinstance(settings.get("hooks", {}), dict):
        raise LabError(f"{LOCAL_SETTINGS} and its `hooks` must each be a JSON object.")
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
    return _without(text, {COMMAND_MARK})


def _without(text: str, marks: set[str]) -> str:
    """Without the hooks whose commands hold a mark, nor what held only them."""
    while route := next(_routes(json_splice.parsed(text), marks), None):
        text = json_splice.remove(text, route)
    return text


def _routes(settings: object, marks: set[str]) -> Iterator[Route]:
    events = lookup(settings, "hooks") or {}
    for event, entries in events.items():
        for number, entry in enumerate(entries if isinstance(entries, list) else []):
            hooks = lookup(entry, "hooks")
            for place, hook in enumerate(hooks if isinstance(hooks, list) else []):
                if not any(mark in command_of(hook) for mark in marks):
                    continue
                if len(hooks) > 1:
                    yield ["hooks", event, number, "hooks", place]
                elif len(entries) > 1:
                    yield ["hooks", event, number]
                elif len(events) > 1:
                    yield ["hooks", event]
                else:
                    yield ["hooks"]
