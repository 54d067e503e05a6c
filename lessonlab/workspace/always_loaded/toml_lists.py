"""Adds a string to a list in a TOML file, and changes nothing else."""

import copy
import os
import re
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from lessonlab.errors import LabError
from lessonlab.workspace.always_loaded.markdown import last_line_end
from lessonlab.workspace.config import Table, lookup

_BOM = "\ufeff"
_TOKEN = re.compile(r"""#[^\r\n]*|"(?:\\.|[^"\\])*"|'[^']*'|\S""")


def with_item(text: str, keys: Sequence[str], items: list[str], new: str) -> str:
    """The text with `new` after `items`, in the list at `keys`. A missing list is created.

    The result is parsed, and must differ from the original in that list alone.
    """
    source = text.removeprefix(_BOM)
    bom = text.removesuffix(source)
    with suppress(TOMLKitError, tomllib.TOMLDecodeError, TypeError):
        before = tomllib.loads(source)
        wanted = copy.deepcopy(before)
        _set(wanted, keys, [*items, new])
        if isinstance(lookup(before, *keys), list):
            candidates = list(_extended(source, keys, new))
        else:
            candidates = [_with_new_list(source, keys, [*items, new])]
        for candidate in candidates:
            if _parsed(candidate) == wanted:
                return bom + candidate
    raise LabError(f"`{'.'.join(keys)}` cannot be edited safely. Add {new!r} to it by hand.")


def _parsed(source: str) -> Table | None:
    try:
        return tomllib.loads(source)
    except tomllib.TOMLDecodeError:
        return None


def _set(table: Any, keys: Sequence[str], value: object) -> None:
    for key in keys[:-1]:
        table = table.setdefault(key, {})
    table[keys[-1]] = value


def _extended(source: str, keys: Sequence[str], new: str) -> Iterator[str]:
    """The source with the item added, for each place that reads like the list.

    tomlkit's own `append` loses the comma when a list ends in a comment.
    """
    array = lookup(tomlkit.parse(source), *keys).as_string()
    longer = _with_last(array, tomlkit.string(new).as_string())
    for found in re.finditer(re.escape(array), source):
        yield source[: found.start()] + longer + source[found.end() :]


def _with_last(array: str, item: str) -> str:
    """An array's source with one more item, laid out as the one before it."""
    inside = array.removesuffix("]")
    last = [token for token in _TOKEN.finditer(inside) if not token[0].startswith("#")][-1]
    head = inside[: last.end()]
    rest_of_line, line_break, below = inside[last.end() :].partition("\n")
    comma = "" if last[0] in ("[", ",") else ","
    if not line_break:
        space = "" if last[0] == "[" else " "
        return f"{head}{comma}{space}{item}{rest_of_line}]"
    line = head.rpartition("\n")[2]
    indent = line.removesuffix(line.lstrip()) if "\n" in head else "    "
    newline = last_line_end(rest_of_line + line_break)
    return f"{head}{comma}{rest_of_line}{line_break}{indent}{item},{newline}{below}]"


def _with_new_list(source: str, keys: Sequence[str], items: list[str]) -> str:
    document = tomlkit.parse(source)
    array = tomlkit.item(items).multiline(True)
    _set(document, keys, array)
    return _with_matching_line_ends(source, tomlkit.dumps(document))


def _with_matching_line_ends(old: str, new: str) -> str:
    """The new text, in which the added lines end as the line before them does."""
    start = len(os.path.commonprefix([old, new]))  # noqa: RUF071
    kept_at_end = len(os.path.commonprefix([old[start:][::-1], new[start:][::-1]]))  # noqa: RUF071
    end = len(new) - kept_at_end
    added = re.sub(r"(?<!\r)\n", last_line_end(old[:start] or old), new[start:end])
    return new[:start] + added + new[end:]
