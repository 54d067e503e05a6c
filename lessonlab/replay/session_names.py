"""The names by which users refer to a past session, and to a line in it."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from lessonlab.errors import LabError
from lessonlab.replay.history import History
from lessonlab.replay.shard import SessionInfo

_UUID_ENDING = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\Z")
_SHORT = 8
_CANDIDATES_NAMED = 3


class SessionLine(NamedTuple):
    """A line of a session, as the user names it."""

    session: str
    line: int

    @classmethod
    def parse(cls, given: str) -> "SessionLine":
        session, _, line = given.strip().rpartition(":")
        if not (session and line.isdecimal()):
            raise LabError(f"{given!r} is not SESSION:LINE, such as 5f3c19a5:42.")
        return cls(session, int(line))


def short_id(session_id: str) -> str:
    """Shorten a UUID to its end, since Codex's begin with the time. Any other id stays whole."""
    return session_id[-_SHORT:] if _UUID_ENDING.search(session_id) else session_id


def session_named(history: History, given: str) -> int | None:
    """Find the session with this path, file name or id, or this start or end of an id."""

    def is_whole_name(session: SessionInfo) -> bool:
        return given in (session.id, session.path, Path(session.path).name)

    def is_part_of_id(session: SessionInfo) -> bool:
        return session.id.startswith(given) or session.id.endswith(given)

    fitting = _fitting(history, is_whole_name) or _fitting(history, is_part_of_id)
    if len(fitting) > 1:
        paths = ", ".join(history.sessions[number].path for number in fitting[:_CANDIDATES_NAMED])
        raise LabError(f"{given!r} fits {len(fitting):,} sessions. Name one, such as {paths}.")
    return fitting[0] if fitting else None


def _fitting(history: History, fits: Callable[[SessionInfo], bool]) -> list[int]:
    return [number for number, session in enumerate(history.sessions) if fits(session)]
