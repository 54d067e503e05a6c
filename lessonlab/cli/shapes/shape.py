"""Declares a command's JSON as structs, fills them by name, and encodes them."""

import json
import math
from collections.abc import Mapping
from datetime import UTC, datetime
from functools import cache, lru_cache
from types import NoneType, UnionType
from typing import Any, Self, get_args, get_origin, get_type_hints

import msgspec
from msgspec import UNSET, Struct

from lessonlab.text import is_time

Reply = msgspec.Struct | Mapping[str, object]
_DIGITS = 12
_EXACT = {str, int, bool, NoneType}
"""Most values are, and a large reply is quicker without a call for each."""


class Shape(Struct):
    """A struct of the public JSON whose fields are mostly a record's attributes, by name.

    A shape that always computes some of its fields overrides `of`, and passes them on to it.
    """

    @classmethod
    def of(cls, record: Any, /, **computed: Any) -> Self:
        """Fill each field from its keyword, or else from the record's attribute of that name.

        A record in a field that declares a shape, or a list of one, is converted to that shape.
        A missing attribute raises AttributeError, and a keyword that is no field TypeError.
        """
        fields = computed
        for name in cls.__struct_fields__:
            if name not in fields:
                fields[name] = getattr(record, name)
        for name, shape, is_list in _nested_fields(cls):
            value = fields[name]
            if value is None or value is UNSET:
                continue
            if is_list:
                fields[name] = [_convert(item, shape) for item in value]
            else:
                fields[name] = _convert(value, shape)
        return cls(**fields)


def _convert(value: object, shape: type[Shape]) -> Shape:
    return value if isinstance(value, shape) else shape.of(value)


@cache
def _nested_fields(outer: type[Shape]) -> list[tuple[str, type[Shape], bool]]:
    """List the fields that hold a shape: the name, the shape, and whether it is in a list."""
    nested = []
    for name, declared in get_type_hints(outer).items():
        for option in get_args(declared) if isinstance(declared, UnionType) else [declared]:
            is_list = get_origin(option) is list
            held = get_args(option)[0] if is_list else option
            if isinstance(held, type) and issubclass(held, Shape):
                nested.append((name, held, is_list))
    return nested


def as_json(*parts: Reply) -> str:
    """Write one object with the fields of all the parts."""
    fields: dict[str, Any] = {}
    for part in parts:
        fields |= msgspec.to_builtins(part, enc_hook=_plain_number)
    # Unlike msgspec, `json` can write a file name that is not valid Unicode.
    return json.dumps(_rounded(fields), allow_nan=False, check_circular=False)


def iso(seconds: float | None) -> str | None:
    if seconds is None or not is_time(seconds):
        return None
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")


def _plain_number(number: Any) -> Any:
    """Convert one of numpy's scalars, as figures often are."""
    return number.item()


@lru_cache(maxsize=4096)
def _rounded_number(number: float) -> float | None:
    """Round, with a cache since rates recur. Adding 0 keeps a zero's sign out of the cache."""
    return round(number, _DIGITS) + 0.0 if math.isfinite(number) else None


def _rounded(value: Any) -> Any:
    """Round off the noise in each float's last digits. NaN and infinity become null."""
    if isinstance(value, float):
        return _rounded_number(value)
    if isinstance(value, dict):
        return {
            key: item if type(item) in _EXACT else _rounded(item) for key, item in value.items()
        }
    if isinstance(value, list | tuple):
        return [item if type(item) in _EXACT else _rounded(item) for item in value]
    return value
