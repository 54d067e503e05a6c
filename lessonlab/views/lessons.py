"""The lesson table's columns."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from rich.console import RenderableType
from rich.text import Text

from lessonlab.evidence.table import BROAD, Row
from lessonlab.lessons.lesson import stem_of
from lessonlab.text import day, percent
from lessonlab.views.elements import (
    BAD,
    QUIET,
    VERDICT_STYLES,
    WARN,
    line,
    signed,
    sparkline,
    table,
)


class Column(NamedTuple):
    title: str
    width: int
    sort: str | None
    cell: Callable[[Row], Text]
    help: str

    @property
    def is_number(self) -> bool:
        return self.title not in ("Trend", "Verdict", "Last fired", "Category")


def rate_cell(rate: float | None, style: str = "") -> Text:
    return Text(percent(rate), style if rate else QUIET, justify="right")


def match_style(rate: float | None) -> str:
    return BAD if (rate or 0) > BROAD else ""


def _match(row: Row) -> Text:
    if row.match_rate is None and row.journal_rate is not None:
        return Text(f"~{percent(row.journal_rate)}", QUIET, justify="right")
    return rate_cell(row.match_rate, match_style(row.match_rate))


def _counts(part: int, whole: int, style: str = "") -> Text:
    return Text(f"{part}/{whole}" if whole else "–", style if whole else QUIET, justify="right")


def _loo(row: Row) -> Text:
    doubt = row.confounded and row.loo_delta is not None
    return Text(
        signed(row.loo_delta) + ("?" if doubt else " "),
        QUIET if doubt or row.loo_delta is None else "",
        justify="right",
    )


def _verdict(row: Row) -> Text:
    if row.silent_code in ("overridden", "shadowed", "same-file"):
        return Text("shadowed", QUIET)
    if row.silent_code == "not-searched":
        return Text("Claude picks" if ".claude/skills/" in row.lesson else "not loaded", QUIET)
    if row.silent:
        return Text("cannot fire", WARN)
    if row.status != "active":
        return line(row.status, QUIET)
    return Text(row.verdict or "–", VERDICT_STYLES.get(row.verdict or "too-few", ""))


def compact(number: int | None) -> str:
    if not number:
        return "–"
    return (
        f"{number / 1e6:.1f}M"
        if number >= 1e6
        else f"{number / 1e3:.0f}k"
        if number >= 1e4
        else f"{number:,}"
    )


COLUMNS = (
    Column(
        "Match",
        6,
        "match",
        _match,
        "Share of sessions in which a trigger hits text that the runtime reads. Red over 40%. ~ "
        "marks a rate in journals, which is a proxy.",
    ),
    Column(
        "Trend",
        6,
        None,
        lambda row: Text(sparkline(row.trend), "cyan"),
        "Match rate from the oldest sessions to the newest, scaled to its own peak.",
    ),
    Column(
        "Inject",
        7,
        "inject",
        lambda row: rate_cell(row.injection_rate),
        "Share of sessions in which the replay delivers it, after gates, word overlap, ranking "
        "and limits.",
    ),
    Column(
        "Prec",
        5,
        "precision",
        lambda row: _counts(row.tp, row.tp + row.fp, WARN if row.fp else ""),
        "Precision: of the scenarios in which it fires, those that expect it.",
    ),
    Column(
        "Use",
        4,
        "use",
        lambda row: rate_cell(row.use_rate),
        "Share of its logged injections that the agent later referred to. A lower bound.",
    ),
    Column(
        "LOO Δ",
        6,
        "loo",
        _loo,
        "Mean reward with it logged, less the mean without. An association; ? marks a confounded "
        "one.",
    ),
    Column(
        "Verdict",
        13,
        "verdict",
        _verdict,
        "From randomized dropout: helpful, harmful, negligible or unclear; else observed-only or "
        "too-few. Or why it is off.",
    ),
    Column(
        "Tokens",
        7,
        "tokens",
        lambda row: Text(compact(row.tokens), "" if row.tokens else QUIET, justify="right"),
        "Tokens that its replayed injections cost over all sessions.",
    ),
    Column(
        "Last fired",
        11,
        "last",
        lambda row: Text(day(row.last_fired), QUIET),
        "The day of its latest replayed injection.",
    ),
    Column(
        "Category",
        14,
        None,
        lambda row: line(row.category, QUIET),
        "Its `category` field, else its folder.",
    ),
)


def display_names(names: Sequence[str]) -> dict[str, str]:
    """Each lesson's stem. Namesakes get the first folder in which they differ."""
    namesakes: dict[str, list[str]] = defaultdict(list)
    for name in names:
        namesakes[stem_of(name)].append(name)
    shown = {}
    for stem, group in namesakes.items():
        paths = [name.split("/") for name in group]
        levels = enumerate(zip(*paths, strict=False))
        level = next((n for n, folders in levels if len(set(folders)) > 1), None)
        for name, path in zip(group, paths, strict=True):
            shown[name] = stem if level is None else f"{stem} ({path[level] or '/'})"
        if len({shown[name] for name in group}) < len(group):
            shown |= {name: name for name in group}
    return shown


def lesson_table(rows: Sequence[Row], names: dict[str, str], width: int) -> RenderableType:
    columns = COLUMNS[: 7 if width < 115 else 9]
    cells = (
        [
            line(names[row.lesson], "" if row.status == "active" else QUIET),
            *(c.cell(row) for c in columns),
        ]
        for row in rows
    )
    return table(
        [
            "Lesson*",
            *(">" * c.is_number + c.title for c in columns),
        ],
        cells,
    )
