"""What lessonlab's own hook has logged, and whether it works."""

import json
import shutil
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec

from lessonlab.hook import state
from lessonlab.hook.state import Error, Log
from lessonlab.lessons.files import Files
from lessonlab.outcomes.records import session_key
from lessonlab.outcomes.run import DropoutDraw
from lessonlab.replay.calls.table import Success
from lessonlab.replay.history import History
from lessonlab.runtimes.choice import doubled_hooks
from lessonlab.runtimes.own_hook.loading import printed_path, unapproved_folders
from lessonlab.runtimes.own_hook.registration import served_workspace
from lessonlab.runtimes.registry import OWN_HOOK
from lessonlab.text import count
from lessonlab.transcripts.session import LoggedInjection
from lessonlab.workspace.codex_settings import codex_hooks_file, own_codex_hooks, why_untrusted
from lessonlab.workspace.local_settings import SHARED_MARK
from lessonlab.workspace.root import Workspace

_RECENT_SESSIONS = 20


class HookLogs(NamedTuple):
    """The log of each session in which the hook ran, oldest first. They outlast the transcripts."""

    sessions: list[Log]
    unreadable: list[Path]
    """Files that are damaged, or in a newer format."""


def logs_folder(workspace: Workspace) -> Path:
    return workspace.state / state.LOGS_FOLDER


def read_hook_logs(workspace: Workspace) -> HookLogs:
    logs = HookLogs([], [])
    for path in sorted(logs_folder(workspace).glob("*.json")):
        try:
            log = msgspec.convert(_stored(path), Log)
        except (OSError, ValueError, RecursionError):
            log = None
        if log and log["format"] == state.FORMAT:
            logs.sessions.append(log)
        else:
            logs.unreadable.append(path)
    logs.sessions.sort(key=lambda log: log["started"])
    return logs


def _stored(path: Path) -> object:
    """Read a file with `json`, which unlike msgspec takes invalid Unicode. NaN is no value."""
    return json.loads(path.read_bytes(), parse_constant=lambda _: None)


def all_calls(log: Log) -> Success:
    """Count a session's calls, with its subagents' and those that Claude Code refused."""
    return _success(log["outcomes"], log["late_failures"])


def draw_of(log: Log, logged: state.Draw) -> DropoutDraw:
    """Convert a draw, with the calls on either side of it. Those under way are on neither."""
    known = logged["calls_before"]
    first_own = known + logged["calls_pending"]
    outcomes = log["outcomes"] + [0] * log["late_failures"]
    return DropoutDraw(
        kept=not logged["withheld"],
        epsilon=logged["rate"],
        time=logged["time"],
        before=_success(outcomes[:known]),
        after=_success(outcomes[first_own:]),
    )


def _success(outcomes: list[int], more_failures: int = 0) -> Success:
    return Success(outcomes.count(1), outcomes.count(0) + more_failures)


def injection_of(logged: state.Injection, path: str) -> LoggedInjection:
    """Convert an injection in the hook's log. `path` is the one that its transcript shows."""
    return LoggedInjection(
        path=path,
        time=logged["time"],
        point=logged["point"],
        channel=logged["channel"],
        tokens=logged["tokens"],
    )


class Health(NamedTuple):
    """Whether the hook runs, and whether what it prints reaches the model."""

    files: list[str]
    """The settings that register it."""
    last_call: float | None
    sessions: int
    injections: int
    checked: int
    """The main agents' injections in sessions whose transcripts were found."""
    arrived: int
    """Those of them that the transcripts show."""
    last_error: Error | None
    problems: list[str]

    @property
    def installed_in(self) -> str | None:
        return next(iter(self.files), None)


def health_of(workspace: Workspace, history: History) -> Health:
    """Set the hook's log against the transcripts, and look for what keeps lessons away."""
    served = served_workspace(workspace)
    logs = read_hook_logs(served).sessions
    handlers = OWN_HOOK.handlers(workspace)
    transcripts = {session_key(info.id): info for info in history.sessions}
    checked = 0
    arrived = 0
    for log in logs:
        if info := transcripts.get(log["session"]):
            own = (each["lesson"] for each in log["injections"] if not each["agent"])
            printed = Counter(printed_path(served, lesson) for lesson in own)
            checked += printed.total()
            arrived += (printed & Counter(each.path for each in info.logged)).total()
    found = [*OWN_HOOK.problems(workspace), *doubled_hooks(workspace)]
    problems = [f"{problem.message} {problem.cure}" for problem in found]
    files = list(dict.fromkeys(handler.file for handler in handlers))
    if has_codex := bool(own_codex_hooks(workspace.root)):
        files.append(codex_hooks_file(workspace.root))
    if has_codex or any(SHARED_MARK in handler.command for handler in handlers):
        problems += _unmet_needs(workspace, has_codex=has_codex)
    if handlers and not found:
        problems += _silence(handlers[0].file, logs, history)
    if files:
        problems += _held_back(served, logs)
    return Health(
        files=list(map(workspace.name_of, files)),
        last_call=max((log["updated"] for log in logs), default=None),
        sessions=len(logs),
        injections=sum(len(log["injections"]) for log in logs),
        checked=checked,
        arrived=arrived,
        last_error=_last_error(served),
        problems=problems,
    )


def _unmet_needs(workspace: Workspace, *, has_codex: bool) -> Iterator[str]:
    """Say what the shared hook needs of this user."""
    if not shutil.which("lessonlab"):
        yield "The shared hook never runs: `lessonlab` is not on your PATH."
    if has_codex and (reason := why_untrusted(workspace.root)):
        yield f"Codex skips the hook: {reason}."


def _silence(settings: Path, logs: list[Log], history: History) -> Iterator[str]:
    """Say so if sessions have gone without the hook, whatever the cause, since it last ran."""
    since = max([settings.stat().st_mtime, *(log["updated"] for log in logs)])
    logged = {log["session"] for log in logs}
    silent = [
        session
        for session in history.sessions
        if session.harness == OWN_HOOK.harness and session.started > since
        if not session.absence and session.id not in logged
    ]
    if silent:
        yield (
            f"The hook did not run in the latest {count(len(silent), 'session')}. "
            "`claude doctor` says whether Claude Code accepts its settings."
        )


def _held_back(workspace: Workspace, logs: list[Log]) -> Iterator[str]:
    for folder in unapproved_folders(Files(workspace)):
        yield (
            f"The lessons in {folder} are not sent, since it lies outside the checkout. "
            "If you trust it, `lessonlab hook install` approves it."
        )
    recent = logs[-_RECENT_SESSIONS:]
    if spent := sum(log.get("out_of_budget", False) for log in recent):
        yield (
            f"The token budget kept lessons out of {spent} of the latest "
            f"{count(len(recent), 'session')}. `lessonlab hook set budget=N` allows more."
        )


def _last_error(workspace: Workspace) -> Error | None:
    path = workspace.state / state.ERROR_FILE
    try:
        written = path.stat().st_mtime
    except OSError:
        return None
    try:
        return msgspec.convert(_stored(path), Error)
    except (OSError, ValueError, RecursionError):
        return Error(time=written, message=f"unknown, since {path} is damaged")
