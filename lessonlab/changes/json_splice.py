"""Adds and removes items in JSON text, and leaves every other byte as it is.

Removing the item that was added gives the original text back.
"""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from lessonlab.lessons.document import BOM

KeyPath = Sequence[str | int]
"""The keys and indices that lead to a value."""
_BETWEEN = re.compile(r"[\s,:]*")
_FIRST_INDENT = re.compile(r"\n([ \t]+)\S")
_DECODER = json.JSONDecoder()


class _Item(NamedTuple):
    """A member of an object, or an element of an array."""

    key: str | int
    start: int
    value_start: int
    end: int


def parsed(text: str) -> Any:
    return json.loads(text.removeprefix(BOM))


def append(text: str, route: KeyPath, value: object, key: str | None = None) -> str:
    """Add a value at the end of an array, or under `key` at the end of an object."""
    opening = _start_of(text, route)
    items = _items(text, opening)
    newline = "\r\n" if "\r\n" in text else "\n"
    found = _FIRST_INDENT.search(text)
    unit = found[1] if found else "  "
    written = json.dumps(value, indent=unit)
    if key is not None:
        written = f"{json.dumps(key)}: {written}"
    written = f"\n{written}".replace("\n", newline + unit * (len(route) + 1))
    if items:
        return f"{text[: items[-1].end]},{written}{text[items[-1].end :]}"
    return text[: opening + 1] + written + text[opening + 1 :]


def remove(text: str, route: KeyPath) -> str:
    opening = _start_of(text, route[:-1])
    items = _items(text, opening)
    number = _number_of(items, route[-1])
    item = items[number]
    if number:
        return text[: items[number - 1].end] + text[item.end :]
    if len(items) > 1:
        return text[: item.start] + text[items[1].start :]
    return text[: opening + 1] + text[item.end :]


def _start_of(text: str, route: KeyPath) -> int:
    start = _skip(text, int(text.startswith(BOM)))
    for key in route:
        items = _items(text, start)
        start = items[_number_of(items, key)].value_start
    return start


def _number_of(items: list[_Item], key: str | int) -> int:
    """Find a member's place. Of a key that is written twice, the last counts."""
    return max(number for number, item in enumerate(items) if item.key == key)


def _items(text: str, opening: int) -> list[_Item]:
    items: list[_Item] = []
    start = _skip(text, opening + 1)
    while text[start] not in "]}":
        key: str | int = len(items)
        value_start = start
        if text[opening] == "{":
            key, key_end = _DECODER.raw_decode(text, start)
            value_start = _skip(text, key_end)
        _, end = _DECODER.raw_decode(text, value_start)
        items.append(_Item(key, start, value_start, end))
        start = _skip(text, end)
    return items


def _skip(text: str, at: int) -> int:
    found = _BETWEEN.match(text, at)
    return found.end() if found else at
