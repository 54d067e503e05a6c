"""The optional lessonlab.toml."""

import re
import time
from datetime import date
from pathlib import Path
from typing import Annotated, Literal, get_args

import msgspec

from lessonlab.errors import FileError, LabError, did_you_mean
from lessonlab.text import epoch
from lessonlab.workspace.config import Table, read_text, read_toml

RUNTIMES = ("gptme", "claude-hook", "gptme-hook", "lessonlab")
SETTINGS_FILE = "lessonlab.toml"
CHECKS_TABLE = "checks"
"""Sections' checks. They are read with the sections, and are no setting."""
LEAST_THRESHOLD = 0.05
_UNITS = {"h": 3600, "d": 86400, "w": 7 * 86400}

HookChannel = Literal["keyword", "pattern", "skill name", "relevance"]
HOOK_CHANNELS: tuple[HookChannel, ...] = get_args(HookChannel)
HookValue = bool | int | float | tuple[str, ...]


class HookSettings(msgspec.Struct, frozen=True):
    """The `[hook]` table: the policy of lessonlab's own hook. See docs/hook.md."""

    threshold: Annotated[float, msgspec.Meta(ge=LEAST_THRESHOLD, le=1)] = 0.25
    trigger_floor: Annotated[float, msgspec.Meta(ge=0, le=1)] = 0.0
    on_prompt: tuple[HookChannel, ...] = HOOK_CHANNELS
    after_tool: tuple[HookChannel, ...] = HOOK_CHANNELS
    pointers: bool = True
    budget: Annotated[int, msgspec.Meta(ge=0)] = 10_000
    dropout: Annotated[float, msgspec.Meta(ge=0, lt=1)] = 0.0
    exempt: tuple[str, ...] = ()


_CHANNEL_LIST = f"a list of some of {', '.join(HOOK_CHANNELS)}"
_HOOK_VALUES = {
    "threshold": f"a number from {LEAST_THRESHOLD} to 1",
    "trigger_floor": "a number from 0 to 1",
    "on_prompt": _CHANNEL_LIST,
    "after_tool": _CHANNEL_LIST,
    "pointers": "true or false",
    "budget": "a whole number of tokens, or 0 for no limit",
    "dropout": "a number from 0 to less than 1",
    "exempt": "a list of lessons",
}


def hook_value(key: str, given: object) -> HookValue:
    """A value for one key of `[hook]`, checked. One string counts as a list of one."""
    if key not in _HOOK_VALUES:
        raise LabError(f"unknown hook setting {key!r}.{did_you_mean(key, _HOOK_VALUES)}")
    if isinstance(given, str) and isinstance(getattr(HookSettings(), key), tuple):
        given = [given]
    try:
        value: HookValue = getattr(msgspec.convert({key: given}, HookSettings), key)
    except msgspec.ValidationError:
        raise LabError(f"{key} must be {_HOOK_VALUES[key]}") from None
    return value


def hook_settings(table: Table, path: Path, text: str) -> HookSettings:
    """The `[hook]` of a parsed lessonlab.toml. `text` is the file's, to place an error."""
    given = table.get("hook", {})
    if not isinstance(given, dict):
        raise FileError(path, _line_of("hook", text), "hook must be a table: write [hook]")
    values = {}
    for key, value in given.items():
        try:
            values[key] = hook_value(key, value)
        except LabError as error:
            raise FileError(path, _line_of(key, text), str(error)) from None
    return msgspec.convert(values, HookSettings)


def _line_of(key: str, text: str) -> int:
    sets_key = re.compile(rf"""[^#]*?(?<![\w-]){re.escape(key)}["']?\s*[=.\]]""")
    lines = enumerate(text.split("\n"), 1)
    return next((number for number, line in lines if sets_key.match(line)), 1)


class Settings(msgspec.Struct, frozen=True):
    """Each field is also a command-line option or has a line in docs/files.md."""

    runtime: str | None = None
    sessions: tuple[str, ...] = ()
    all_sessions: bool = False
    scenarios: str = "scenarios"
    category: str | None = None
    since: str | None = None
    read_only: bool = False
    simulated: bool = False
    records: tuple[str, ...] = ()
    telemetry: tuple[str, ...] = ()
    scaffold_markers: tuple[str, ...] = (
        "_SESSION_SENTINEL",
        "# Dynamic Context",
        "starting an autonomous work session",
    )
    hook: HookSettings = HookSettings()


def read_settings(root: Path) -> Settings:
    path = root / SETTINGS_FILE
    table = read_toml(path)
    text = read_text(path)

    def refuse(key: str, problem: str) -> FileError:
        return FileError(path, _line_of(key, text), problem)

    table["hook"] = hook_settings(table, path, text)
    if not isinstance(table.pop(CHECKS_TABLE, {}), dict):
        raise refuse(CHECKS_TABLE, 'checks must be a table: write [checks."CLAUDE.md#Heading"]')
    fields = Settings.__struct_fields__
    for key, value in table.items():
        if key not in fields:
            raise refuse(key, f"unknown setting {key!r}.{did_you_mean(key, fields)}")
        if isinstance(value, str) and isinstance(getattr(Settings(), key), tuple):
            table[key] = [value]
        elif key == "since" and isinstance(value, date):
            table[key] = value.isoformat()
        try:
            msgspec.convert({key: table[key]}, Settings)
            if key == "since":
                window_start(table[key])
        except (msgspec.ValidationError, LabError) as error:
            raise refuse(key, f"{key}: {str(error).split(' - at')[0]}") from None
    if "runtime" in table:
        table["runtime"] = table["runtime"].lower()
        if table["runtime"] not in RUNTIMES:
            raise refuse("runtime", f"runtime must be one of {', '.join(RUNTIMES)}")
    return msgspec.convert(table, Settings)


def window_start(since: str | None) -> float | None:
    """The moment that `7d`, `12h`, `2w` or a date stands for."""
    if since is None or since.lower() == "all":
        return None
    if span := re.fullmatch(r"(\d{1,6}) ?([hdw])", since.lower()):
        return time.time() - int(span[1]) * _UNITS[span[2]]
    if (start := epoch(since)) >= 0:
        return start
    raise LabError(f"{since!r} is not a time window. Write 12h, 7d, 2w, 2026-03-01 or all.")
