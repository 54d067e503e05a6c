"""Hides credentials and personal details. Transcript text is quoted only through this module.

It hides what looks like a secret, the credentials that Kingfisher's rules know, and the value of
every argument and assignment, since no pattern knows that `-a tuna` is a password.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, NamedTuple

from lessonlab.text import printable
from lessonlab.transcripts.masking_rules import MASK, home_folder, rules

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner

__all__ = ["MASK", "Masking", "Quote", "as_plain_text", "load_rules", "masked", "quote"]

_COLOURS = re.compile(r"\x1b\[[\d;]*m")
_READ_BEFORE = 1000
_READ_AFTER = 250
"""Characters read past a stretch's ends, because half a secret looks like none."""
_KEY_START = "-----BEGIN "
_LONGEST_KEY = 8000
_BLOCK = 256
"""What is read starts and ends at a multiple of this, so the next keystroke reads the same."""
_REMEMBERED = 512
_LOADING = Lock()


class _Hidden(NamedTuple):
    """A stretch of the text, and what is shown in its place."""

    start: int
    end: int
    stand_in: str = MASK


class Quote(NamedTuple):
    """A hit and the text on each side of it, masked."""

    before: str
    hit: str
    after: str


class Masking:
    """Finds what to hide in `text[start:end]`, so that any part of that can be cut out."""

    def __init__(self, text: str, start: int, end: int) -> None:
        key = text.rfind(_KEY_START, max(start - _LONGEST_KEY, 0), start)
        first = max(start - _READ_BEFORE, 0)
        if 0 <= key < first:
            first = key
        last = end + _READ_AFTER
        self._offset = first - first % _BLOCK
        self._read = text[self._offset : last - last % _BLOCK + _BLOCK]
        self._plain = as_plain_text(self._read)
        self._hidden = _hidden_in(self._plain, Path.home())

    def between(self, start: int, end: int) -> str:
        """The masked form of `text[start:end]`, without colour codes."""
        at = start = self._plain_index(start)
        end = self._plain_index(end)
        shown = []
        for hidden in self._hidden:
            if max(hidden.start, start) < min(hidden.end, end):
                shown += [self._plain[at : hidden.start], hidden.stand_in]
                at = hidden.end
        shown.append(self._plain[at:end])
        return "".join(shown)

    def _plain_index(self, index: int) -> int:
        index -= self._offset
        if len(self._plain) == len(self._read):
            return index
        return len(as_plain_text(self._read[:index]))


def masked(text: str, length: int | None = None) -> str:
    """A text, or its first `length` characters, as it may be shown or shared."""
    end = len(text) if length is None else length
    return Masking(text, 0, end).between(0, end)


def quote(text: str, start: int, end: int, side: int, known: Iterable[str] = ()) -> Quote:
    """The hit `text[start:end]`, with up to `side` characters on each side.

    A hit that is one of the `known` texts, such as a lesson's keywords, gives nothing away.
    """
    first = max(start - side, 0)
    masking = Masking(text, first, end + side)
    before = masking.between(first, start)
    after = masking.between(end, end + side)
    hit = text[start:end]
    if hit.strip().lower() not in {each.strip().lower() for each in known}:
        hit = masking.between(start, end)
    # A secret that runs across an end of the hit gets one mask.
    if hit.startswith(MASK):
        before = before.removesuffix(MASK)
    if hit.endswith(MASK):
        after = after.removeprefix(MASK)
    return Quote(before, hit, after)


def load_rules() -> "Scanner":
    """Loads Kingfisher's rules, once. The first time on a machine takes a few seconds."""
    with _LOADING:
        return _scanner()


def as_plain_text(text: str) -> str:
    """Without colour codes, which can stand between a name and its secret, or other controls."""
    return printable(_COLOURS.sub("", text))


@lru_cache(maxsize=_REMEMBERED)
def _hidden_in(text: str, home: Path) -> list[_Hidden]:
    if not text:
        return []
    return _merged([*_found_by_rules(text), *_home_folders(text, home), *_known_credentials(text)])


def _found_by_rules(text: str) -> Iterator[_Hidden]:
    for rule in rules():
        for found in rule.finditer(text):
            yield _Hidden(found.end(1), found.end())


def _home_folders(text: str, own_home: Path) -> Iterator[_Hidden]:
    for found in home_folder().finditer(text):
        yield _Hidden(found.start(), found.end(), "~")
    if own_home.name:
        for found in re.finditer(rf"{re.escape(str(own_home))}(?![\w-])", text):
            yield _Hidden(found.start(), found.end(), "~")


def _known_credentials(text: str) -> Iterator[_Hidden]:
    content = text.encode(errors="replace")
    for finding in load_rules().scan(content):
        place = finding.to_dict()["location"]
        start = len(content[: place["start_offset"]].decode(errors="ignore"))
        end = len(content[: place["end_offset"]].decode(errors="replace"))
        yield _Hidden(start, end)


@cache
def _scanner() -> "Scanner":
    """Scanning is offline. Only Kingfisher's Validator and Revoker, unused here, make requests."""
    # Only quoting should pay for these imports.
    from kingfisher_sdk import Rules, Scanner

    from lessonlab.workspace.storage import cache_root, make_private

    compiled = cache_root() / "masking-rules"
    with suppress(OSError):  # Without a cache, the rules are compiled each time.
        make_private(compiled)
    return Scanner(Rules(confidence="low", cache_dir=compiled))


def _merged(stretches: Iterable[_Hidden]) -> list[_Hidden]:
    """In order, with those that overlap made one."""
    merged: list[_Hidden] = []
    for stretch in sorted(stretches, key=lambda stretch: (stretch.start, -stretch.end)):
        if not merged or stretch.start >= merged[-1].end:
            merged.append(stretch)
        elif stretch.end > merged[-1].end:
            merged[-1] = _Hidden(merged[-1].start, stretch.end)
    return merged
