"""Hits in their context, fitted to the room at hand so that the hit itself is always whole."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, RenderResult
from rich.text import Text

from lessonlab.replay.searcher import Example
from lessonlab.text import day, one_line, printable
from lessonlab.views.elements import HIT, NOTE, QUIET

_SPACES = re.compile(r"\s+")
_LEAST_CONTEXT = 12
_SOURCE_WIDTH = 11


@dataclass(frozen=True)
class HitLines:
    """A line for each hit. The source and date give way to a long one, which wraps if it must."""

    examples: Sequence[Example]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for example in self.examples:
            yield hit_line(example, options.max_width)


def hit_line(example: Example, width: int) -> Text:
    excerpt = example.excerpt
    hit = Text(printable(one_line(excerpt.hit)), HIT)
    if hit.cell_len >= width:
        return Text.assemble(hit, overflow="fold")
    _, _, month_and_day = day(example.session.ended).partition("-")
    labels = [
        Text(f"{month_and_day} ", QUIET),
        Text(f"{excerpt.source.label:<{_SOURCE_WIDTH}} ", NOTE),
    ]
    text = Text()
    for label in labels:
        if text.cell_len + label.cell_len + hit.cell_len + _LEAST_CONTEXT <= width:
            text.append_text(label)
    room = width - text.cell_len - hit.cell_len
    text.append(_ending(_flat(excerpt.before).lstrip(), room // 2))
    text.append_text(hit)
    after = Text(_flat(excerpt.after).rstrip())
    after.truncate(width - text.cell_len, overflow="ellipsis")
    return text.append_text(after)


def _flat(text: str) -> str:
    return printable(_SPACES.sub(" ", text))


def _ending(text: str, width: int) -> str:
    """As much of a text's end as fits."""
    if cell_len(text) <= width:
        return text
    if not width:
        return ""
    ending = text[-width:]
    while cell_len(ending) >= width:
        ending = ending[1:]
    return f"…{ending}"
