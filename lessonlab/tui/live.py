"""Keeps the workbench's figures current while the app runs."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

from lessonlab.advice.diagnosis import Diagnosis, diagnose
from lessonlab.changes.draft import Draft
from lessonlab.changes.hook_settings import SettingEdit
from lessonlab.errors import LabError
from lessonlab.lessons.lesson import Lesson
from lessonlab.study.caveats import caveats, runtime_labels
from lessonlab.study.estimates import Estimates, estimates_of
from lessonlab.study.study import Study
from lessonlab.study.table import Row, table_rows
from lessonlab.tui.jobs import Jobs, OnUiThread
from lessonlab.views.overview import needs
from lessonlab.workbench import Workbench
from lessonlab.workbench.memory import (
    SinceLastLook,
    load_memory,
    news_since,
    save_memory,
    take_look,
)
from lessonlab.workbench.watched_paths import Changed
from lessonlab.workbench.watching import Watcher
from lessonlab.workspace.root import Workspace

_NEXT_WINDOW = {None: "30d", "30d": "7d", "7d": "2d"}
_URGENT = {Changed.LESSONS, Changed.CONFIGURATION}


@dataclass(frozen=True)
class Figures:
    """A study, with what the header and the lesson table show of it."""

    study: Study
    rows: dict[str, Row]
    runtimes: list[str]
    estimates: Estimates | None
    """None in the first figures, which do not wait for them."""
    diagnosis: Diagnosis
    needs: list[str]
    warnings: list[str]


def _figures(study: Study, logs: Study | None, estimates: Estimates | None = None) -> Figures:
    rows = table_rows(study, logs, estimates)
    return Figures(
        study=study,
        rows={row.lesson: row for row in rows},
        runtimes=runtime_labels(study) or study.runtimes,
        estimates=estimates,
        diagnosis=diagnose(study, rows, estimates),
        needs=needs(study, in_the_app=True),
        warnings=caveats(study, with_setup=False),
    )


def _replayed(study: Study, logs: Study | None, old: Figures | None) -> Figures:
    """Replay, and keep the old estimates unless they are of another runtime's injections."""
    is_alike = old is not None and old.study.runtimes == study.runtimes
    return _figures(study, logs, old.estimates if old and is_alike else None)


def _estimated(study: Study, logs: Study | None) -> Figures:
    return _figures(study, logs, estimates_of(study))


class Live:
    """The state that tabs and dialogs are given: the workbench, its figures, and the jobs.

    `saved` and `drafted` lag behind the workbench while new figures are computed.
    """

    def __init__(
        self,
        workspace: Workspace,
        on_ui_thread: OnUiThread,
        tell: Callable[[str], None],
        announce: Callable[[], None],
    ) -> None:
        self.jobs = Jobs(on_ui_thread, tell)
        self.workbench = Workbench(workspace, self.jobs.progress)
        self.workbench.saved.library  # noqa: B018  A refusal must come before the screen opens.
        self.saved: Figures | None = None
        self.drafted: Figures | None = None
        self.problem: str | None = None
        self.memory = load_memory(workspace)
        """As it was on opening."""
        self.news: SinceLastLook | None = None
        self.has_all_figures = False
        self.draft_is_measured = True
        self.is_typing = False
        self._on_ui_thread = on_ui_thread
        self._first_window = workspace.settings.since
        self._tell = tell
        self._announce = announce
        self._watcher: Watcher | None = None
        self._unread: set[Changed] = set()

    def recover(self) -> None:
        """Take up what an earlier run left: its draft, and news of an interrupted change."""
        if self.workbench.recover_draft():
            self._tell("An unsaved draft was recovered. Ctrl+S saves it; D discards it.")
        if self.workbench.recovered:
            self._tell(self.workbench.recovered)

    def close(self) -> None:
        self.jobs.close()
        if self._watcher:
            self._watcher.stop()
        self.workbench.close()

    # Reading

    @property
    def draft(self) -> Draft:
        return self.workbench.draft

    @property
    def shown(self) -> Figures | None:
        """The draft's figures once there are any, else the saved ones."""
        if self.draft and self.drafted:
            return self.drafted
        return self.saved

    def ready(self) -> Figures:
        """Return the figures in view, for work that cannot begin without them."""
        if self.shown is None:
            raise LabError("Past sessions are still being read.")
        return self.shown

    def lesson(self, name: str) -> Lesson | None:
        library = self.workbench.saved.library
        return library.lessons.get(name) or library.sections.get(name)

    # Changing

    def set_draft(self, draft: Draft, *, measure: bool = True) -> None:
        self.workbench.keep_draft(draft)
        self.draft_is_measured = not draft
        self.jobs.cancel("draft")
        if measure:
            self.measure_draft()

    def draft_settings(self, edits: Iterable[SettingEdit]) -> None:
        self.set_draft(self.draft.with_settings(edits, self.workbench.workspace.settings.hook))

    def discard_draft(self) -> None:
        self.set_draft(Draft())

    def edit_by_hand(self, name: str) -> None:
        """Open a lesson in $EDITOR. An error is told, since raising it would leave us suspended."""
        try:
            self.workbench.edit_by_hand(name)
        except (LabError, OSError) as error:
            self._tell(str(error))
        self.reload()

    # Reading again

    def reload(self, *, past: bool = False) -> None:
        self._reopen(partial(self.workbench.reload, past=past))

    def next_window(self) -> None:
        since = self.workbench.workspace.settings.since
        self._reopen(partial(self.workbench.set_window, _NEXT_WINDOW.get(since)))

    def _reopen(self, read_again: Callable[[], None]) -> None:
        """Read and measure again. While a configuration is broken, the last good state stays."""
        try:
            read_again()
        except (LabError, OSError) as error:
            self._failed(str(error))
        else:
            self.measure()

    def catch_up(self) -> None:
        """Read what other programs have changed, as soon as that disturbs nothing.

        A running agent keeps appending to its transcript, so history waits for calm.
        """
        if self.jobs.busy("figures"):
            return
        if self._watcher is None:
            self._watcher = Watcher(self.workbench, self._note_change)
            self._watcher.start()
        due = set(self._unread)
        if self.is_typing or self.jobs.busy("long", "asked"):
            due &= _URGENT
        if due:
            self._unread -= due
            self.reload(past=due != {Changed.LESSONS})

    def _note_change(self, changed: Changed) -> None:
        self._on_ui_thread(lambda: self._unread.add(changed))

    # Measuring

    def measure(self) -> None:
        """Replay first. Estimates, then columns from logs, keep old values until they follow."""
        old_logs = None
        if self.saved and self.saved.study.has("effects"):
            old_logs = self.saved.study
        work = partial(_replayed, self.workbench.saved, old_logs, self.saved)
        self._measure_saved(work, partial(self._got_replay, old_logs))

    def _measure_saved(self, work: Callable[[], Figures], then: Callable[[Figures], None]) -> None:
        self.jobs.start("replay", "figures", work, then, self._failed)

    def _got_replay(self, old_logs: Study | None, figures: Figures) -> None:
        self.saved = figures
        self.drafted = None
        self.problem = None
        self.draft_is_measured = not self.draft
        self._measure_saved(partial(_estimated, figures.study, old_logs), self._got_estimates)
        self.measure_draft()

    def _got_estimates(self, figures: Figures) -> None:
        work = partial(_figures, figures.study, figures.study, figures.estimates)
        self._measure_saved(work, self._got_all)
        self._show_saved(figures)

    def _got_all(self, figures: Figures) -> None:
        """Tell the news once, and remember every look, so that the user's own edits are no news."""
        study = figures.study
        rows = figures.rows.values()
        if self.memory.look and not self.has_all_figures:
            self.news = news_since(self.memory.look, study, rows)
        if study.workspace.settings.since == self._first_window:
            save_memory(study.workspace, look=take_look(study, rows))
        if figures.diagnosis.is_guess and not figures.needs:
            save_memory(study.workspace, told_of_guess=True)
        self.has_all_figures = True
        self._show_saved(figures)

    def _show_saved(self, figures: Figures) -> None:
        self.saved = figures
        self._announce()

    def measure_draft(self) -> None:
        def work() -> Figures:
            return _figures(self.workbench.current, self.workbench.saved)

        if self.draft:
            self.jobs.start("draft", "figures", work, self._got_draft)
        else:
            self.drafted = None
        self._announce()

    def _got_draft(self, figures: Figures) -> None:
        work = partial(_estimated, figures.study, self.workbench.saved)
        self.jobs.start("draft", "figures", work, self._show_draft)
        self._show_draft(figures)

    def _show_draft(self, figures: Figures) -> None:
        self.drafted = figures
        self.draft_is_measured = True
        self._announce()

    def _failed(self, problem: str) -> None:
        self.problem = problem
        self._announce()
