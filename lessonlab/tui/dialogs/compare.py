"""The dialog that compares two lesson sets."""

from collections.abc import Iterable

from textual.binding import Binding
from textual.widget import Widget

from lessonlab.advice.compare.comparison import Comparison, compare
from lessonlab.tui.dialogs.base import JobDialog
from lessonlab.tui.live import Live
from lessonlab.tui.widgets.basic import Field, labelled
from lessonlab.views.compare import comparison_view
from lessonlab.views.elements import QUIET, plain

_BLAMED = 200
_HOW = (
    "Each side is a folder, several joined by +, a git revision, `saved` or `draft`.\n"
    "For example: saved+../shared/lessons"
)


class Compare(JobDialog[None]):
    BINDINGS = [
        Binding("enter", "run", "Compare", priority=True),
        Binding("tab", "app.focus_next", "Next field"),
    ]

    def __init__(self, live: Live) -> None:
        live.ready()
        super().__init__(live, "Compare two lesson sets")
        self._a = Field(placeholder="saved" if live.draft else "HEAD")
        self._b = Field(placeholder="draft" if live.draft else "saved")
        self.pane.show(plain(_HOW, QUIET))

    def content(self) -> Iterable[Widget]:
        yield labelled("A", self._a)
        yield labelled("B", self._b)
        yield self.pane

    def action_run(self) -> None:
        workbench = self.live.workbench
        a = self._a.value.strip() or self._a.placeholder
        b = self._b.value.strip() or self._b.placeholder
        self.pane.show(plain("Replaying both…", QUIET))
        self.start(
            "compare",
            lambda: compare(workbench.saved, a, b, workbench.current),
            self._got,
            self.show_problem,
        )

    def _got(self, comparison: Comparison) -> None:
        self.pane.show(comparison_view(comparison, _BLAMED))
