"""The table of every keyword in a library."""

from collections.abc import Mapping, Sequence

from rich.console import RenderableType
from rich.text import Text

from lessonlab.runtimes.model import Channel
from lessonlab.study.table import fits_words
from lessonlab.study.triggers import TriggerRow
from lessonlab.views.elements import QUIET, Cell, Column, line, plain, table
from lessonlab.views.estimates import precision_cell, tokens_cell

_COLUMNS = (
    Column("Keyword", flexible=True),
    Column("Lesson", flexible=True),
    Column("Sessions", align="right", width=8),
    Column("Tokens", align="right", width=6),
    Column("Precision", align="right", width=9),
)
TOKENS_NOTE = "A keyword's tokens are those that it alone causes."


def fits_cause(cause: TriggerRow, query: str) -> bool:
    everything = " ".join(filter(None, [cause.kind, cause.text, cause.lesson])).lower()
    return fits_words(query, lambda word: word in everything)


def _name(cause: TriggerRow) -> Text:
    if cause.text is None:
        return line(f"({cause.kind})", "italic")
    is_keyword = cause.kind == Channel.KEYWORD.label
    return line(cause.text if is_keyword else f"{cause.kind}: {cause.text}")


def keyword_table(causes: Sequence[TriggerRow], names: Mapping[str, str]) -> RenderableType:
    rows: list[list[Cell]] = [
        [
            _name(cause),
            line(names.get(cause.lesson, cause.lesson) if cause.lesson else "", QUIET),
            plain(f"{cause.sessions:,}", "" if cause.sessions else QUIET),
            tokens_cell(cause.tokens),
            precision_cell(cause.precision),
        ]
        for cause in causes
    ]
    return table(_COLUMNS, rows)
