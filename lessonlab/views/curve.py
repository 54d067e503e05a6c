"""Tokens against right hits, plotted for each relevance threshold."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rich.console import Console, ConsoleOptions, RenderResult
from rich.text import Text

from lessonlab.study.summary import CurvePoint
from lessonlab.views.elements import NOTE, QUIET, heading, plain
from lessonlab.views.estimates import about_percent

_MARGIN = 7
_PLOT_NOTE = "The hook selects by the score that judges it here, so its estimates run high."


class _Axis(NamedTuple):
    """It spans the values at hand, since the thresholds may differ by little."""

    least: float
    most: float
    cells: int

    @classmethod
    def over(cls, values: Sequence[float], cells: int) -> "_Axis":
        return cls(min(values), max(values), cells)

    def place(self, value: float) -> int:
        if self.most == self.least:
            return 0
        return round((value - self.least) / (self.most - self.least) * (self.cells - 1))


@dataclass(frozen=True)
class CurvePlot:
    """A plot that fits the width at hand, with `threshold` marked."""

    points: Sequence[CurvePoint]
    threshold: float
    height: int

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        width = max(options.max_width - _MARGIN - 1, 1)
        hits = _Axis.over([point.figures.right_hits for point in self.points], self.height)
        tokens = _Axis.over(list(map(_tokens, self.points)), width)
        grid = [[Text(" ")] * width for _ in range(self.height)]
        for point in sorted(self.points, key=self._is_marked):
            mark = Text("●", f"bold {NOTE}") if self._is_marked(point) else Text("○")
            grid[hits.place(point.figures.right_hits)][tokens.place(_tokens(point))] = mark
        labels = {0: f"{hits.least:,.0f}", hits.place(hits.most): f"{hits.most:,.0f}"}
        yield heading("Right hits, by tokens a session")
        for row in reversed(range(self.height)):
            axis = Text(f"{labels.get(row, ''):>{_MARGIN}}│", QUIET)
            yield Text.assemble(axis, *grid[row])
        yield Text(f"{'':>{_MARGIN}}└{'─' * width}", QUIET)
        least = f"{'':>{_MARGIN}} {tokens.least:,.0f}"
        yield Text(least + f"{tokens.most:,.0f}".rjust(options.max_width - len(least)), QUIET)
        yield from map(_in_words, filter(self._is_marked, self.points))
        yield plain(_PLOT_NOTE, QUIET)

    def _is_marked(self, point: CurvePoint) -> bool:
        return point.threshold == self.threshold


def _tokens(point: CurvePoint) -> float:
    return point.figures.tokens / point.figures.sessions


def _in_words(point: CurvePoint) -> Text:
    figures = point.figures
    return Text.assemble(
        (f"● {point.threshold:.2f}: ", f"bold {NOTE}"),
        f"{_tokens(point):,.0f} tokens a session, ~{figures.right_hits:,.0f} right hits of ",
        f"{figures.injections:,} ({about_percent(figures.precision)})",
    )
