"""Small conversions between text, numbers and times that every layer needs."""

import math
import re
from datetime import datetime

_CONTROLS = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)


def printable(text: str) -> str:
    """Text that cannot drive a terminal: controls become visible signs."""

    def sign(found: re.Match[str]) -> str:
        code = ord(found[0])
        return chr(0x2400 + code) if code < 0x20 else "\ufffd"

    return _CONTROLS.sub(sign, text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    return " ".join(text.split())


def estimate_tokens(text: str) -> int:
    """gptme's own estimate."""
    return len(text) // 3


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def percent(share: float | None) -> str:
    """Never rounds to 0% or 100%, and shows an unknown as a dash."""
    if share is None:
        return "–"
    if 0 < share < 0.01:
        return "<1%"
    return ">99%" if 0.99 < share < 1 else f"{share:.0%}"


def decimal(value: float | None, spec: str = ".2f") -> str:
    return "–" if value is None else format(value, spec)


def epoch(stamp: object) -> float:
    """Seconds for an ISO time (local if it has no offset) or a number; NaN if unknown."""
    if isinstance(stamp, int | float):
        return float(stamp) if 0 <= stamp < 1e11 else math.nan
    try:
        return datetime.fromisoformat(str(stamp).replace("T24:", "T23:")).timestamp()
    except (ValueError, OverflowError, OSError):
        return math.nan


def day(seconds: float | None) -> str:
    if seconds is None or not 0 <= seconds < 1e11:
        return "–"
    return datetime.fromtimestamp(seconds).date().isoformat()
