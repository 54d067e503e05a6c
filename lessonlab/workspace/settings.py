"""The optional lessonlab.toml."""

import re
import time
from datetime import date
from pathlib import Path

import msgspec

from lessonlab.errors import FileError, LabError, did_you_mean
from lessonlab.text import epoch
from lessonlab.workspace.config import read_toml

RUNTIMES = ("gptme", "claude-hook", "gptme-hook")
_UNITS = {"h": 3600, "d": 86400, "w": 7 * 86400}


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


def read_settings(root: Path) -> Settings:
    path = root / "lessonlab.toml"
    table = read_toml(path)

    def refuse(key: str, problem: str) -> FileError:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
        places = (n for n, line in enumerate(lines, 1) if line.lstrip(" [\t\"'").startswith(key))
        return FileError(path, next(places, 1), problem)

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
