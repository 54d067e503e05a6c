"""Hides credentials and personal details in transcript text, at three depths.

`without_secrets` is for the user's own screen. `masked` also hides the value of every argument and
assignment, since no pattern knows that `-a tuna` is a password. `shareable` adds Kingfisher's
rules, and is for text that enters the workspace.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from lessonlab.scenarios.masking_rules import HOME_FOLDER, MASK, SECRETS, VALUES
from lessonlab.text import printable
from lessonlab.workspace.storage import cache_root, make_private

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner

__all__ = ["MASK", "Masking", "load_rules", "masked", "shareable", "without_secrets"]

_COLOURS = re.compile(r"\x1b\[[\d;]*m")


class _Hidden(NamedTuple):
    """A stretch of the text, and what is shown in its place."""

    start: int
    end: int
    stand_in: str = MASK


class Masking:
    """A text and what to hide in it. It is cut only afterwards: half a secret looks like none."""

    def __init__(self, text: str, hidden: Iterable[_Hidden]) -> None:
        self._text = text
        self._hidden = _merged(hidden)

    @classmethod
    def for_screen(cls, text: str) -> "Masking":
        return cls(text, _secrets(text))

    @classmethod
    def for_sharing(cls, text: str) -> "Masking":
        return cls(text, [*_secrets(text), *_values(text), *_known_credentials(text)])

    def between(self, start: int, end: int) -> str:
        """The masked form of `text[start:end]`."""
        shown = []
        at = start
        for hidden in self._hidden:
            if max(hidden.start, start) < min(hidden.end, end):
                shown += [self._text[at : hidden.start], hidden.stand_in]
                at = hidden.end
        shown.append(self._text[at:end])
        return "".join(shown)

    def whole(self) -> str:
        return self.between(0, len(self._text))


def without_secrets(text: str) -> str:
    return Masking.for_screen(text).whole()


def masked(text: str) -> str:
    return Masking(text, [*_secrets(text), *_values(text)]).whole()


def shareable(text: str) -> str:
    """The text as it may enter the workspace. The first call on a machine takes a few seconds."""
    return Masking.for_sharing(as_plain_text(text)).whole()


def load_rules() -> None:
    """Pay for the first call now, such as in the background."""
    _scanner()


def as_plain_text(text: str) -> str:
    """Without colour codes, which can stand between a name and its secret, or other controls."""
    return printable(_COLOURS.sub("", text))


def _secrets(text: str) -> Iterator[_Hidden]:
    yield from _found_by(SECRETS, text)
    for found in HOME_FOLDER.finditer(text):
        yield _Hidden(found.start(), found.end(), "~")
    own_home = Path.home()
    if own_home.name:
        for found in re.finditer(rf"{re.escape(str(own_home))}(?![\w-])", text):
            yield _Hidden(found.start(), found.end(), "~")


def _values(text: str) -> Iterator[_Hidden]:
    return _found_by(VALUES, text)


def _found_by(rules: Iterable[re.Pattern[str]], text: str) -> Iterator[_Hidden]:
    for rule in rules:
        for found in rule.finditer(text):
            yield _Hidden(found.end(1), found.end())


def _known_credentials(text: str) -> Iterator[_Hidden]:
    content = text.encode(errors="replace")
    for finding in _scanner().scan(content):
        place = finding.to_dict()["location"]
        start = len(content[: place["start_offset"]].decode(errors="ignore"))
        end = len(content[: place["end_offset"]].decode(errors="replace"))
        yield _Hidden(start, end)


@cache
def _scanner() -> "Scanner":
    """Scanning is offline. Only Kingfisher's Validator and Revoker, unused here, make requests."""
    from kingfisher_sdk import Rules, Scanner  # 30 ms that only sharing should pay.

    compiled = make_private(cache_root() / "masking-rules")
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
