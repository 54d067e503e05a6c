"""Turns declared shapes into one JSON object."""

import json
import math
from collections.abc import Mapping
from datetime import UTC, datetime
from functools import lru_cache
from types import NoneType
from typing import Any

import msgspec

from lessonlab.text import is_time

Reply = msgspec.Struct | Mapping[str, object]
_DIGITS = 12
_EXACT = {str, int, bool, NoneType}
"""Most values are, and a large reply is quicker without a call for each."""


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
