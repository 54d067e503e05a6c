"""The calls and failures of many sessions, in flat arrays that the cache maps."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, NamedTuple, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray

from lessonlab.matching.arrays import Numbers, Offsets, TextBytes
from lessonlab.replay.calls.causes import Cause
from lessonlab.replay.calls.recorder import FailureTexts, Recording, Remedy
from lessonlab.text import ratio
from lessonlab.transcripts.session import Outcome

CALL = np.dtype([("line", "i4"), ("time", "f8"), ("uid", "u8"), ("outcome", "u1")])
OCCURRENCE = np.dtype(
    [
        ("session", "i4"),
        ("line", "i4"),
        ("result_line", "i4"),
        ("calls", "i4"),
        ("tokens", "i4"),
        ("cause", "i4"),  # A place in `causes`.
        ("remedy", "i4"),  # A place in `remedies`.
        ("action", "i4"),  # This and the next two are places in `words`.
        ("name", "i4"),
        ("instead", "i4"),
        ("story", "i4"),  # Its own place in its table.
    ]
)
CallRows = NDArray[Any]
"""Rows of CALL."""
OccurrenceTable = NDArray[Any]
"""Rows of OCCURRENCE."""
Value = TypeVar("Value")


class Success(NamedTuple):
    """How some tool calls went. One that the user stopped is neither a success nor a failure."""

    succeeded: int
    failed: int

    @classmethod
    def of(cls, calls: CallRows) -> "Success":
        counts = np.bincount(calls["outcome"], minlength=len(Outcome)).tolist()
        return cls(counts[Outcome.SUCCEEDED], counts[Outcome.FAILED])

    @property
    def share(self) -> float | None:
        return ratio(self.succeeded, self.succeeded + self.failed)


class Numbering(dict[Value, int]):
    """Numbers values in the order in which they are first looked up."""

    def __missing__(self, value: Value) -> int:
        self[value] = len(self)
        return self[value]

    def of_all(self, values: Sequence[Value]) -> Numbers:
        return np.array([self[value] for value in values], np.int32)


@dataclass
class CallTable:
    """One shard's calls, with its failures already grouped by cause."""

    calls: CallRows
    session_call: Offsets
    """Each session's first call, and then the end."""
    occurrences: OccurrenceTable
    causes: list[Cause]
    remedies: list[Remedy]
    words: list[str]
    stories: TextBytes
    """The bytes of all stories. Only those that are shown are ever decoded."""
    story_start: Offsets

    @classmethod
    def of(cls, recordings: Sequence[Recording]) -> "CallTable":
        causes: Numbering[Cause] = Numbering()
        remedies: Numbering[Remedy] = Numbering()
        words: Numbering[str] = Numbering()
        rows = []
        stories: list[bytes] = []
        for session, recording in enumerate(recordings):
            for found in recording.occurrences:
                place = (session, found.line, found.result_line)
                cost = (found.calls, found.tokens)
                group = (causes[found.cause], remedies[found.remedy])
                names = (words[found.action], words[found.name], words[found.instead])
                rows.append((*place, *cost, *group, *names, len(stories)))
                stories.append(msgspec.msgpack.encode(found.story))
        calls = [call for recording in recordings for call in recording.calls]
        return cls(
            calls=np.array(calls, CALL),
            session_call=_starts([len(recording.calls) for recording in recordings]),
            occurrences=np.array(rows, OCCURRENCE),
            causes=list(causes),
            remedies=list(remedies),
            words=list(words),
            stories=np.frombuffer(b"".join(stories), np.uint8),
            story_start=_starts([len(story) for story in stories]),
        )

    def of_session(self, session: int) -> CallRows:
        return self.calls[self.session_call[session] : self.session_call[session + 1]]

    def story(self, number: int) -> FailureTexts:
        start, end = self.story_start[number : number + 2].tolist()
        return msgspec.msgpack.decode(self.stories.data[start:end], type=FailureTexts)


def _starts(sizes: list[int]) -> Offsets:
    return np.array(list(accumulate(sizes, initial=0)), np.int64)
