"""Reading the runtimes' own configuration files."""

import os
import re
import tomllib
from pathlib import Path
from typing import Any

from lessonlab.errors import FileError

Table = dict[str, Any]
_NO_BREAK_SPACE = re.compile(r"^[ \t-]*+(?:[\w.-]++ *+[:=]?+ *+)?\xa0", re.MULTILINE)
"""In the indentation, or after a dash or a key."""


def read_text(path: Path) -> str:
    """Return a configuration file's text, without any BOM. A missing file is empty."""
    try:
        return path.read_text(encoding="utf-8-sig") if path.is_file() else ""
    except UnicodeDecodeError:
        raise FileError(path, 1, "not UTF-8 text; save it as UTF-8") from None
    except OSError as error:
        raise FileError(path, 1, f"cannot be read ({error.strerror})") from None


def read_toml(path: Path) -> Table:
    text = read_text(path)
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        line = re.search(r"line (\d+)", str(error))
        problem = f"not valid TOML: {error}. {no_break_space_cure(text)}".strip()
        raise FileError(path, int(line[1]) if line else 1, problem) from None


def no_break_space_cure(text: str) -> str:
    """Advise on a no-break space in the syntax of broken YAML or TOML. Empty if it has none."""
    found = _NO_BREAK_SPACE.search(text)
    if found is None:
        return ""
    line = text.count("\n", 0, found.start()) + 1
    return f"Replace the no-break space in line {line} with a plain space."


def lookup(value: object, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def strings(value: object) -> list[str]:
    """The strings of a list; one string counts as a list of one."""
    items = value if isinstance(value, list) else [value]
    return [item for item in items if isinstance(item, str)]


def _merged(main: Table, local: Table) -> Table:
    result = dict(main)
    for key, value in local.items():
        nested = isinstance(value, dict) and isinstance(main.get(key), dict)
        result[key] = _merged(main[key], value) if nested else value
    return result


def with_local(path: Path) -> Table:
    """A gptme configuration with its `.local.toml` laid over it."""
    return _merged(read_toml(path), read_toml(path.with_suffix(".local.toml")))


def gptme_home() -> Path:
    """Return the folder of the user's config.toml and AGENTS.md, the same on every system."""
    return Path.home() / ".config/gptme"


def claude_home() -> Path:
    chosen = os.environ.get("CLAUDE_CONFIG_DIR") or os.environ.get("CLAUDE_HOME")
    return Path(os.path.expanduser(chosen or "~/.claude"))
