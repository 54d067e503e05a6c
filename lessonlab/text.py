"""Small conversions between text, numbers and times that every layer needs."""

import math
import re
from datetime import datetime

_CONTROLS = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)

_SURROGATE = re.compile("[\ud800-\udfff]")

_CONTROL_PICTURES = 0x2400
"""Where Unicode keeps a visible sign for each control below the space."""
_LATEST_SECONDS = 1e11


def printable(text: str) -> str:
    """Text that cannot drive a terminal: controls become visible signs."""

    def sign(found: re.Match[str]) -> str:
        code = ord(found[0])
        return chr(_CONTROL_PICTURES + code) if code < ord(" ") else "\ufffd"

    return _CONTROLS.sub(sign, text.replace("\r\n", "\n"))


def is_valid_unicode(text: str) -> bool:
    """Tell whether it has no half of a surrogate pair, as a misread file name can."""
    return not _SURROGATE.search(text)


def one_line(text: str) -> str:
    return " ".join(text.split())


def index_before_lowering(text: str, index: int) -> int:
    """Where an index into `text.lower()` lies in the text. İ alone grows, to two characters."""
    at = text.find("İ", 0, index)
    while 0 <= at < index - 1:
        index -= 1
        at = text.find("İ", at + 1, index)
    return index


def estimate_tokens(text: str) -> int:
    """gptme's own estimate."""
    return len(text) // 3


def count(number: int, noun: str, plural: str = "") -> str:
    """Such as "1 lesson" or "1,200 lessons"."""
    if number == 1:
        return f"1 {noun}"
    plural = plural or f"{noun}s"
    return f"{number:,} {plural}"


def ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def percent(share: float | None) -> str:
    """Never rounds to 0% or 100%, and shows an unknown as a dash."""
    if share is None:
        return "–"
    if 0 < share < 0.01:
        return "<1%"
    if 0.99 < share < 1:
        return ">99%"
    return f"{share:.0%}"


def decimal(value: float | None, spec: str = ".2f") -> str:
    return "–" if value is None else format(value, spec)


def is_time(seconds: float) -> bool:
    """Whether a number can be seconds since 1970. NaN cannot, nor a recent time in milliseconds."""
    return 0 <= seconds < _LATEST_SECONDS


def epoch(stamp: object) -> float:
    """Seconds for an ISO time (local if it has no offset) or a number; NaN if unknown."""
    if not isinstance(stamp, str):
        return float(stamp) if isinstance(stamp, int | float) and is_time(stamp) else math.nan
    try:
        return datetime.fromisoformat(stamp.replace("T24:", "T23:")).timestamp()
    except (ValueError, OverflowError, OSError):
        return math.nan


def day(seconds: float | None) -> str:
    if seconds is None or not is_time(seconds):
        return "–"
    return datetime.fromtimestamp(seconds).date().isoformat()


def about_chance(chance: float) -> str:
    """Format an estimated share, which is never shown as 0% or 100%."""
    if chance < 0.0095:
        return f"~{max(chance, 0.001):.1%}"
    return f"~{min(chance, 0.99):.0%}"
