"""Why a whole transcript or log cannot be read, in words that tell the user what to mend."""

import codecs
import re
from enum import StrEnum
from typing import BinaryIO

_OPENING_BYTES = 1_000_000
_ARRAY = re.compile(rb"\s*+\[\s*+\{")
_OPEN_OBJECT = re.compile(rb"\s*+\{\r?\n")
_LONE_RETURN = re.compile(rb"\}\r+\{")


class Damage(StrEnum):
    """The values are public, in JSON."""

    COMPRESSION = "damaged Zstandard data"
    NO_REPLY = "damaged lines, and no readable reply"
    TIMES = "times that are not in ISO 8601 form"
    ENCODING = "saved as UTF-16, not as UTF-8"
    ARRAY = "saved as one JSON array, not as a record on each line"
    INDENTED = "saved as indented JSON, not as a record on each line"
    LINE_ENDS = "saved with lines that end in CR, not in LF"


def wrong_form(stream: BinaryIO) -> Damage | None:
    """For a file that did not read as JSON lines: what it was saved as, if its start tells."""
    stream.seek(0)
    opening = stream.read(_OPENING_BYTES).removeprefix(codecs.BOM_UTF8)
    if opening.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return Damage.ENCODING
    if _ARRAY.match(opening):
        return Damage.ARRAY
    if _OPEN_OBJECT.match(opening):
        return Damage.INDENTED
    if _LONE_RETURN.search(opening):
        return Damage.LINE_ENDS
    return None
