"""What lessonlab remembers between runs: the columns, the last look, and what was dismissed."""

import json
import re
from collections.abc import Collection
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec

from lessonlab.errors import LabError
from lessonlab.study.problems import is_noisy
from lessonlab.study.study import Study
from lessonlab.study.table import Row
from lessonlab.workspace.root import Workspace
from lessonlab.workspace.storage import claim_state, write_private

_FILE = "memory.json"
_DISMISSED_FILE = "dismissed.json"
_DISMISSED_FORMAT = 1
_KEYWORDS_IN_KEY = re.compile(r"^((?:broad|dead):.*?\.mdc?:).+")
_NOTICEABLE_RISE = 0.05


class Look(msgspec.Struct, frozen=True):
    """What the app showed, as far as is needed to tell later what is new."""

    scope: str
    """Which sessions were replayed, and how. Looks of different scopes cannot be compared."""
    until: float
    """The end of the newest session."""
    noisy: dict[str, float]
    """The injection rate of each noisy lesson."""


class Memory(msgspec.Struct, frozen=True):
    """One user's memory of one workspace. Losing it loses no work."""

    format: int = 1
    columns: tuple[str, ...] = ()
    told_of_guess: bool = False
    look: Look | None = None


class SinceLastLook(NamedTuple):
    """What has changed since a look."""

    sessions: int
    noisier: list[str]
    broken: list[str]


def load_memory(workspace: Workspace) -> Memory:
    try:
        return msgspec.json.decode((workspace.state / _FILE).read_bytes(), type=Memory)
    except (OSError, msgspec.DecodeError):
        return Memory()


def save_memory(workspace: Workspace, **fields: Any) -> None:
    known = load_memory(workspace)
    memory = msgspec.structs.replace(known, **fields)
    if memory != known:
        with suppress(OSError):
            claim_state(workspace.root)
            write_private(workspace.state / _FILE, [msgspec.json.encode(memory)])


def take_look(study: Study, rows: Collection[Row]) -> Look:
    settings = study.workspace.settings
    sessions = (settings.sessions, settings.all_sessions, settings.category, settings.since)
    return Look(
        scope=repr((sessions, settings.runtime)),
        until=float(study.history.ended[study.history.counted].max(initial=0)),
        noisy={row.lesson: row.injection_rate or 0 for row in rows if is_noisy(row)},
    )


def news_since(last: Look, study: Study, rows: Collection[Row]) -> SinceLastLook | None:
    """Tell what is new. Return None if the last look was at other sessions."""
    now = take_look(study, rows)
    if now.scope != last.scope:
        return None

    def is_noisier(name: str) -> bool:
        return name not in last.noisy or now.noisy[name] - last.noisy[name] >= _NOTICEABLE_RISE

    def is_newly_broken(name: str) -> bool:
        return study.occasions[name].is_broken_after(last.until)

    return SinceLastLook(
        sessions=int((study.history.started[study.history.counted] > last.until).sum()),
        noisier=list(filter(is_noisier, now.noisy)),
        broken=[row.lesson for row in rows if row.breaches and is_newly_broken(row.lesson)],
    )


def read_dismissed(workspace: Workspace) -> set[str]:
    """Return the keys of the findings, suggestions and failures that the user has dismissed."""
    path = workspace.state / _DISMISSED_FILE
    try:
        stored = json.loads(path.read_bytes())["dismissed"]
        # A `broad` or `dead` one may name keywords, but holds for its lesson.
        return {_KEYWORDS_IN_KEY.sub(r"\1", key) for key in stored}
    except FileNotFoundError:
        return set()
    except (ValueError, KeyError, TypeError):
        raise LabError(f"{path} is damaged. Move it away to carry on.") from None


def write_dismissed(workspace: Workspace, keys: set[str]) -> None:
    stored = {"format": _DISMISSED_FORMAT, "dismissed": sorted(keys)}
    claim_state(workspace.root)
    write_private(workspace.state / _DISMISSED_FILE, [json.dumps(stored, indent=1).encode()])
