"""Pages to read: the help, what was found, all about one lesson, and two lesson sets compared."""

from collections.abc import Iterable, Mapping
from functools import partial

from rich.console import RenderableType
from textual.binding import Binding, BindingType
from textual.widget import Widget

from lessonlab.advice.compare.comparison import Comparison, compare
from lessonlab.advice.lesson_detail import LessonProfile, profile_of
from lessonlab.errors import LabError
from lessonlab.study.caveats import caveats
from lessonlab.tui.dialogs.base import JobDialog
from lessonlab.tui.dialogs.general import Reader
from lessonlab.tui.live import Live
from lessonlab.tui.widgets.basic import Field, labelled
from lessonlab.tui.widgets.keys import described, key_name
from lessonlab.views.compare import comparison_view
from lessonlab.views.elements import (
    LABEL_AND_VALUE,
    NOTE,
    QUIET,
    heading,
    notes,
    plain,
    sections,
    stack,
    table,
)
from lessonlab.views.lesson_detail import HITS_SHOWN, lesson_report
from lessonlab.views.overview import overview

_MOVING = {
    "j k ↑ ↓": "Move; g and G go to the ends",
    "tab": "Go to the next pane",
    "^p": "The command palette, and themes",
}
_BLAMED = 200
_HOW = (
    "Each side is a folder, several joined by +, a git revision, `saved` or `draft`.\n"
    "For example: saved+../shared/lessons"
)


def help_page(
    tab: str, keys: Iterable[BindingType], terms: Mapping[str, str], app_keys: Iterable[BindingType]
) -> Reader:
    """Explain a tab's keys and terms, then the keys that work everywhere."""
    page = sections(
        _listing(tab, _meanings(keys)),
        _listing("What it shows", terms),
        _listing("Everywhere", _meanings(app_keys) | _MOVING),
    )
    return Reader("Help", page)


def _listing(title: str, meanings: Mapping[str, str]) -> RenderableType:
    rows = ([plain(f"{term:<9}", NOTE), plain(meaning)] for term, meaning in meanings.items())
    return stack(heading(title), table(LABEL_AND_VALUE, rows, header=False))


def _meanings(bindings: Iterable[BindingType]) -> dict[str, str]:
    return {key_name(key): key.tooltip for key in described(bindings) if key.tooltip}


class Overview(Reader):
    """Every warning, then the folders, runtimes, sessions and logs that were found."""

    def __init__(self, live: Live) -> None:
        super().__init__("What was found", plain("…"))
        study = (live.saved or live.ready()).study

        def report() -> RenderableType:
            return sections(notes(caveats(study), ""), overview(study, in_the_app=True))

        live.jobs.start("overview", "quick", report, self.pane.show)


class LessonReport(Reader):
    """A lesson's text and all its evidence. Recall is slow, and is added when it is ready."""

    def __init__(self, live: Live, name: str) -> None:
        super().__init__(name, plain("…"))
        figures = live.ready()
        if name not in figures.rows:
            raise LabError("Its figures are still being worked out.")
        logs = (live.saved or figures).study

        def show(profile: LessonProfile) -> None:
            self.pane.show(lesson_report(logs, figures.rows[name], profile, profile.document.body))
            if not logs.has("recall"):
                live.jobs.start("recall", "long", lambda: logs.recall, lambda _: show(profile))

        live.jobs.start("view", "quick", partial(profile_of, figures.study, name, HITS_SHOWN), show)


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
