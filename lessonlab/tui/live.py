"""Keeps the workbench's figures current while the app runs."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from lessonlab.changes.change import Change
from lessonlab.changes.draft import Draft
from lessonlab.changes.undo import Action
from lessonlab.errors import LabError
from lessonlab.evidence.caveats import caveats, runtime_labels
from lessonlab.evidence.study import Study
from lessonlab.evidence.table import Row, table_rows
from lessonlab.lessons.lesson import Lesson
from lessonlab.tui.jobs import Jobs, OnUiThread
from lessonlab.views.overview import needs
from lessonlab.workbench import Workbench
from lessonlab.workbench.watching import Changed, Watcher
from lessonlab.workspace.root import Workspace

_NEXT_WINDOW = {None: "30d", "30d": "7d", "7d": "2d"}
_URGENT = {Changed.LESSONS, Changed.CONFIGURATION}


@dataclass(frozen=True)
class Figures:
    """A study, with what the header and the lesson table show of it."""

    study: Study
    rows: dict[str, Row]
    runtimes: list[str]
    notices: list[str]


def _figures(study: Study, logs: Study | None) -> Figures:
    return Figures(
        study=study,
        rows={row.lesson: row for row in table_rows(study, logs)},
        runtimes=runtime_labels(study) or study.runtimes,
        notices=[*needs(study), *caveats(study, standing=False)],
    )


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
        self.draft_is_measured = True
        self.is_typing = False
        self._on_ui_thread = on_ui_thread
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
        """The figures in view, for work that cannot begin without them."""
        if self.shown is None:
            raise LabError("Past sessions are still being read.")
        return self.shown

    def lesson(self, name: str) -> Lesson | None:
        return self.workbench.saved.library.lessons.get(name)

    # Changing

    def set_draft(self, draft: Draft, *, measure: bool = True) -> None:
        self.workbench.keep_draft(draft)
        self.draft_is_measured = not draft
        self.jobs.cancel("draft")
        if measure:
            self.measure_draft()

    def discard_draft(self) -> None:
        self.set_draft(Draft())

    def commit(self, change: Change) -> None:
        self.workbench.commit(change)
        self.measure()

    def commit_draft(self, change: Change) -> None:
        self.workbench.commit_draft(change)
        self.measure()
        self.discard_draft()

    def reverse(self, action: Action, title: str) -> None:
        self.workbench.reverse(action, title)
        self.measure()

    def edit_by_hand(self, name: str) -> None:
        """Never raises, which would leave the app suspended."""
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
        """While a configuration file is broken, the last good state stays in view."""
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
            self._watcher = Watcher(self.workbench, self._report)
            self._watcher.start()
        due = set(self._unread)
        if self.is_typing or self.jobs.busy("long", "asked"):
            due &= _URGENT
        if due:
            self._unread -= due
            self.reload(past=due != {Changed.LESSONS})

    def _report(self, changed: Changed) -> None:
        """Runs on the watcher's thread."""
        self._on_ui_thread(lambda: self._unread.add(changed))

    # Measuring

    def measure(self) -> None:
        """Replay first. The slower columns from logs keep their old values until they follow."""
        old_logs = None
        if self.saved and self.saved.study.has("effects"):
            old_logs = self.saved.study
        work = partial(_figures, self.workbench.saved, old_logs)
        self.jobs.start("replay", "figures", work, self._got_replay, self._failed)

    def measure_draft(self) -> None:
        def work() -> Figures:
            return _figures(self.workbench.current, self.workbench.saved)

        if self.draft:
            self.jobs.start("draft", "figures", work, self._got_draft)
        else:
            self.drafted = None
        self._announce()

    def _got_replay(self, figures: Figures) -> None:
        self.saved = figures
        self.drafted = None
        self.problem = None
        self.draft_is_measured = not self.draft
        work = partial(_figures, figures.study, figures.study)
        self.jobs.start("replay", "figures", work, self._got_logs, self._failed)
        self.measure_draft()

    def _got_logs(self, figures: Figures) -> None:
        self.saved = figures
        self._announce()

    def _got_draft(self, figures: Figures) -> None:
        self.drafted = figures
        self.draft_is_measured = True
        self._announce()

    def _failed(self, problem: str) -> None:
        self.problem = problem
        self._announce()
