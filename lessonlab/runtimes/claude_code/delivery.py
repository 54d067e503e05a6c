"""How much of a hook's output Claude Code shows the model."""

from typing import NamedTuple

import numpy as np

from lessonlab.hook.output import OUTPUT_LIMIT as OUTPUT_LIMIT
from lessonlab.matching.corpus import Array
from lessonlab.runtimes.model import Arrivals, LoadedLibrary, Printed
from lessonlab.transcripts.session import Delivery

PREVIEW = 2_000
"""Of a longer output, the model sees about this many characters and the path of a file."""

CUT_REASON = (
    f"Claude Code cuts a hook's output of over {OUTPUT_LIMIT:,} characters to its first 2 KB"
)


class Layout(NamedTuple):
    """What a hook prints around its lessons."""

    opening: str
    separator: str
    closing: str = ""

    def length_alone(self, lesson: Printed) -> int:
        return len(self.opening) + lesson.heading + lesson.body + len(self.closing)


def _printed_lengths(loaded: LoadedLibrary) -> Array:
    return np.array([loaded.printed[rule.name] for rule in loaded.rules], np.int64).reshape(-1, 2)


def arrivals(loaded: LoadedLibrary, layout: Layout, steps: Array, rules: Array) -> Arrivals:
    """The lessons of one step share an output, so one that fits alone can be cut in company."""
    heading, body = loaded.derived(_printed_lengths)[rules].T
    spans = heading + body + len(layout.separator)

    is_first = np.diff(steps, prepend=-1) != 0
    output = np.cumsum(is_first) - 1
    offsets = np.cumsum(spans) - spans
    body_start = len(layout.opening) + offsets - offsets[is_first][output] + heading
    around = len(layout.opening) + len(layout.closing) - len(layout.separator)
    is_too_long = (np.bincount(output, spans) + around > OUTPUT_LIMIT)[output]

    shown = np.where(is_too_long, np.clip(PREVIEW - body_start, 0, body), body)
    delivery = np.full(len(rules), Delivery.WHOLE, np.uint8)
    delivery[shown < body] = Delivery.CUT
    delivery[is_too_long & (body_start >= PREVIEW)] = Delivery.LOST
    tokens = loaded.rule_tokens[rules] * shown // np.maximum(body, 1)
    return Arrivals(delivery, tokens)
