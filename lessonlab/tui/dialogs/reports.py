"""Texts that are worked out after their dialog has opened."""

from functools import partial

from rich.console import RenderableType

from lessonlab.advice.lesson_detail import Profile, profile_of
from lessonlab.errors import LabError
from lessonlab.study.caveats import caveats
from lessonlab.tui.dialogs.general import Reader
from lessonlab.tui.live import Live
from lessonlab.views.elements import notes, plain, sections
from lessonlab.views.hits import HitLines
from lessonlab.views.lesson_detail import HITS_SHOWN, about, triggers
from lessonlab.views.overview import overview


class Overview(Reader):
    """Every warning, then the folders, runtimes, sessions and logs that were found."""

    def __init__(self, live: Live) -> None:
        super().__init__("What was found", plain("…"))
        self._jobs = live.jobs
        self._study = (live.saved or live.ready()).study

    def on_mount(self) -> None:
        self._jobs.start("overview", "quick", self._report, self.pane.show)

    def _report(self) -> RenderableType:
        return sections(notes(caveats(self._study), ""), overview(self._study, in_the_app=True))


class LessonReport(Reader):
    """A lesson's text and all its evidence. Recall is slow, and is added when it is ready."""

    def __init__(self, live: Live, name: str) -> None:
        super().__init__(name, plain("…"))
        figures = live.ready()
        if name not in figures.rows:
            raise LabError("Its figures are still being worked out.")
        self._jobs = live.jobs
        self._study = figures.study
        self._row = figures.rows[name]
        self._logs = (live.saved or figures).study

    def on_mount(self) -> None:
        work = partial(profile_of, self._study, self._row.lesson, HITS_SHOWN)
        self._jobs.start("view", "quick", work, self._show)

    def _show(self, profile: Profile) -> None:
        lesson = self._study.library[profile.lesson]
        text = about(lesson, self._logs, self._row, profile, triggers(profile))
        self.pane.show(sections(text, HitLines(profile.hits, with_places=True)))
        if not self._logs.has("recall"):
            self._jobs.start(
                "recall", "long", lambda: self._logs.recall, lambda _: self._show(profile)
            )
