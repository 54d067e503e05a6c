"""A replay's figures under their one set of names, and the table that sets two side by side."""

from collections.abc import Mapping

from rich.console import RenderableType

from lessonlab.scenarios.scoring import SuiteScores
from lessonlab.study.summary import ReplaySummary
from lessonlab.text import decimal
from lessonlab.views.elements import Column, number_column, share, table
from lessonlab.views.estimates import with_interval

INJECTIONS = "Injections a session"
TOKENS = "Tokens a session"
PRECISION = "Precision"
_LEAST_SHOWN = 0.1


def injections_per_session(summary: ReplaySummary) -> str:
    """Format the injections in an average session. A few never read as none."""
    average = summary.injections_per_session
    if average and average < _LEAST_SHOWN:
        return f"<{_LEAST_SHOWN}"
    return decimal(average, ".1f")


def tokens_per_session(summary: ReplaySummary) -> str:
    """Format the tokens that arrive in an average session."""
    return decimal(summary.tokens_per_session, ",.0f")


def summary_figures(summary: ReplaySummary, scores: SuiteScores | None = None) -> dict[str, str]:
    """Return the figures as text, by name, without those that have nothing to count."""
    figures = {}
    if summary.sessions:
        likely = summary.likely_right_sessions
        figures = {
            INJECTIONS: injections_per_session(summary),
            TOKENS: tokens_per_session(summary),
            PRECISION: with_interval(summary.precision),
            "Likely-right deliveries": f"{summary.likely_right:,}",
            "Sessions with one": (
                "– (sampled)" if likely is None else share(likely, summary.sessions)
            ),
        }
    return figures | _score_figures(scores) if scores else figures


def _score_figures(scores: SuiteScores) -> dict[str, str]:
    """Return the scenarios' figures and, apart from them, those of the private labels."""
    figures = {}
    if scores.shared.results:
        counts = scores.shared.totals
        figures["Scenario hits"] = f"{counts.tp} of {counts.tp + counts.fn}"
        figures["Scenario false hits"] = str(counts.fp)
    for should_fire, answer in ((True, "right"), (False, "wrong")):
        fires = [
            bool(result.hits or result.false_hits)
            for result in scores.results
            if result.scenario.label and result.scenario.label.should_fire == should_fire
        ]
        if fires:
            figures[f"Fires where answered {answer}"] = f"{sum(fires)} of {len(fires)}"
    return figures


def before_after_table(
    before: Mapping[str, str],
    after: Mapping[str, str],
    basis: str = "",
    titles: tuple[str, str] = ("Before", "After"),
) -> RenderableType | None:
    """Set two sides' `summary_figures` side by side. `basis` says what they were measured on."""
    rows = [[name, before[name], after.get(name, "–")] for name in before]
    return table([Column(basis), *map(number_column, titles)], rows) if rows else None
