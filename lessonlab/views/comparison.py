"""Two lesson sets side by side."""

from rich.console import RenderableType

from lessonlab.advice.compare.comparison import Comparison
from lessonlab.views.advice import blame_table, comparison_summary
from lessonlab.views.elements import plain, sections
from lessonlab.views.estimates import with_interval


def comparison_view(comparison: Comparison, limit: int | None) -> RenderableType:
    """The totals, then the `limit` lessons that differ most."""
    estimates = None
    if comparison.sessions:
        a = with_interval(comparison.a.estimate)
        b = with_interval(comparison.b.estimate)
        estimates = plain(f"Injections that look right: {a} in A, {b} in B.")
    blame = blame_table(comparison.lessons[:limit])
    return sections(comparison_summary(comparison), estimates, blame)
