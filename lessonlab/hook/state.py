"""The hook's files in the workspace's state folder. None holds any text of a session."""

import json
import os
import re
import time
from contextlib import suppress
from typing import NotRequired, TypedDict

from lessonlab.checks import CheckProgress

FORMAT = 1
BUNDLE_FILE = "hook/bundle"
ERROR_FILE = "hook/error.json"
LOGS_FOLDER = "hook/sessions"
_ID_CHARACTERS = 100


class Injection(TypedDict):
    """A lesson that was printed."""

    lesson: str
    time: float
    point: str
    channel: str
    tokens: int
    as_pointer: bool
    agent: str
    """Empty for the main agent."""
    lost: NotRequired[bool]
    """The client dropped the output, as it does when another hook blocks the prompt."""


class Draw(TypedDict):
    """Dropout's one decision on a lesson in a session."""

    lesson: str
    time: float
    rate: float
    withheld: bool
    calls_before: int
    """How many of the session's `outcomes` were known by then."""
    calls_pending: int
    """How many more calls the agent had already made, which the lesson came too late for."""


class LoggedOccasion(TypedDict):
    """An action of the main agent to which a lesson's check applied."""

    lesson: str
    time: float
    """When its call had ended, and before any draw that its breach caused."""
    followed: bool


class Agent(TypedDict):
    """Where the hook stands with the main agent, or with one subagent."""

    sent: list[str]
    """The lessons that the model has, by the transcript's live branch."""
    earlier: NotRequired[list[tuple[int, list[str]]]]
    """Each offset at which `sent` changed, with what it was until then."""
    awaited: NotRequired[list[int]]
    """The numbers of the injections that the transcript does not show yet. It is written late."""
    spent: int
    offset: int
    """How many bytes of its transcript have been read."""
    open_calls: dict[str, int]
    """By id, the offset of each call whose result has not been read."""
    hooked: list[str]
    """The ids of the latest calls that the hook has read."""
    checks: NotRequired[dict[str, CheckProgress]]
    """By each check's key."""


class Log(TypedDict):
    """All that the hook keeps of one session."""

    format: int
    session: str
    started: float
    updated: float
    category: str
    outcomes: list[int]
    """For each tool call in turn, subagents' included: 1 if it succeeded, and 0 if it failed."""
    late_failures: int
    """Calls that were refused after the last of `outcomes`, as found at the session's end."""
    draws: list[Draw]
    injections: list[Injection]
    agents: dict[str, Agent]
    blind_at: NotRequired[float]
    """When it was first called, if there was no transcript yet. A fork's is written only later."""
    out_of_budget: NotRequired[bool]
    """The token budget has kept a lesson from the main agent."""
    occasions: NotRequired[list[LoggedOccasion]]
    last_occasions: NotRequired[dict[str, LoggedOccasion]]
    """By its key, the one occasion of each `after` check, as it stands so far."""


class Error(TypedDict):
    """The last thing that went wrong."""

    time: float
    message: str


def new_log(session: str, now: float) -> Log:
    return Log(
        format=FORMAT,
        session=session,
        started=now,
        updated=now,
        category="",
        outcomes=[],
        late_failures=0,
        draws=[],
        injections=[],
        agents={},
    )


def verdicts_after(log: Log, draw: Draw) -> list[bool]:
    """Return whether each occasion that a draw came in time for was followed.

    The breach that caused a draw is left out, unless it could still be mended: a call that had
    yet to run, or an `after` check, which is open until the session ends.
    """
    later = [each for each in log.get("occasions", []) if each["time"] > draw["time"]]
    later += log.get("last_occasions", {}).values()
    return [each["followed"] for each in later if each["lesson"] == draw["lesson"]]


def file_name(identifier: str) -> str:
    """An id that came from outside, made safe to be part of a path."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", identifier)[:_ID_CHARACTERS]


def log_path(state: str, session: str) -> str:
    return os.path.join(state, LOGS_FOLDER, f"{file_name(session)}.json")


def read_log(state: str, session: str) -> Log | None:
    """Read a session's log. Return None if it is missing or damaged."""
    try:
        with open(log_path(state, session), "rb") as stream:
            log: Log = json.load(stream)
    except (OSError, ValueError):
        return None
    return log if isinstance(log, dict) and log.keys() >= Log.__required_keys__ else None


def make_private(folder: str) -> None:
    if not os.path.isdir(folder):
        make_private(os.path.dirname(folder))
        os.makedirs(folder, 0o700, exist_ok=True)


def write_private(path: str, content: bytes) -> None:
    """Replace a file in one step. workspace/storage.py does the same, and is slow to import."""
    make_private(os.path.dirname(path))
    staged = f"{path}.{os.getpid()}.part"
    try:
        with open(os.open(staged, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as stream:
            stream.write(content)
        os.replace(staged, path)
    finally:
        if os.path.exists(staged):
            os.unlink(staged)


def note_error(state: str, message: str) -> None:
    """Keeps the last error for `status`, if the disk allows."""
    noted = Error(time=time.time(), message=message)
    with suppress(OSError):
        write_private(os.path.join(state, ERROR_FILE), json.dumps(noted).encode())
