"""Keeps the workbench's figures current while the app runs."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from lessonlab.changes.change import Change
from lessonlab.changes.draft import Draft
from lessonlab.changes.draft_store import DraftStore
from lessonlab.errors import LabError
from lessonlab.evidence.study import Study
from lessonlab.evidence.table import Row, caveats, runtime_labels, table_rows
from lessonlab.lessons.files import stamp
from lessonlab.tui.jobs import Jobs, OnUiThread
from lessonlab.views.overview import needs
from lessonlab.workbench import Workbench
from lessonlab.workspace.root import Workspace

Stamps = dict[Path, tuple[int, int] | None]
_HISTORY_POLL_SECONDS = 6
_CONFIGURATION = (
    "gptme.toml",
    "gptme.local.toml",
    ".claude/settings.json",
    ".claude/settings.local.json",
)


@dataclass(frozen=True)
class Figures:
    study: Study
    rows: dict[str, Row]
    runtimes: list[str]
    notices: list[str]


class Live:
    """`saved` and `drafted` lag behind the workbench while new figures are computed."""

    def __init__(
        self,
        workspace: Workspace,
        on_ui_thread: OnUiThread,
        tell: Callable[[str], None],
        changed: Callable[[], None],
    ) -> None:
        self.jobs = Jobs(on_ui_thread, tell)
        self.workbench = Workbench(workspace, self.jobs.progress)
        self.saved: Figures | None = None
        self.drafted: Figures | None = None
        self.problem: str | None = None
        self.draft_is_measured = True
        self.is_typing = False
        self._store, self._tell, self._announce = DraftStore(workspace), tell, changed
        self._stamps: Stamps = {}
        self._history_polled = time.monotonic()

    @property
    def shown(self) -> Figures | None:
        return (self.drafted if self.workbench.draft else None) or self.saved

    def begin(self) -> None:
        if not self.workbench.workspace.settings.read_only:
            self.workbench.draft = self._store.adopt()
        if self.workbench.draft:
            self._tell("An unsaved draft was recovered. Ctrl+S saves it; D discards it.")
        if self.workbench.recovered:
            self._tell(self.workbench.recovered)
        self.measure()

    def close(self) -> None:
        self.jobs.close()
        self.workbench.close()
        self._store.close()

    def set_draft(self, draft: Draft, *, measure: bool = True) -> None:
        self.workbench.draft, self.draft_is_measured = draft, not draft
        self.jobs.cancel("draft")
        with suppress(OSError):  # On a full disk the draft still lives in memory.
            self._store.save(draft)
        if measure:
            self.measure_draft()

    def commit(self, change: Change) -> None:
        self.workbench.commit(change)
        self.measure()

    def reload(self, *, past: bool = False) -> None:
        self._reopen(partial(self.workbench.reload, past=past))

    def set_window(self, since: str | None) -> None:
        self._reopen(partial(self.workbench.set_window, since))

    def _reopen(self, read_again: Callable[[], None]) -> None:
        """While a configuration file is broken, the last good state stays in view."""
        try:
            read_again()
        except (LabError, OSError) as error:
            self._failed(str(error))
        else:
            self.measure()

    def measure(self) -> None:
        """Replays first. The slower columns from logs keep their old values until they follow."""
        old = self.saved.study if self.saved and self.saved.study.has("effects") else None
        work = partial(_figures, self.workbench.saved, old)
        self.jobs.start("replay", "figures", work, self._got_replay, self._failed)

    def measure_draft(self) -> None:
        def work() -> Figures:
            return _figures(self.workbench.current, self.workbench.saved)

        if self.workbench.draft:
            self.jobs.start("draft", "figures", work, self._got_draft)
        else:
            self.drafted = None
        self._announce()

    def _got_replay(self, figures: Figures) -> None:
        self.saved, self.drafted, self.problem = figures, None, None
        self.draft_is_measured = not self.workbench.draft
        work = partial(self._with_logs, figures.study)
        self.jobs.start("replay", "figures", work, self._got_logs, self._failed)
        self.measure_draft()

    def _got_logs(self, figures: Figures) -> None:
        self.saved = figures
        self._announce()

    def _with_logs(self, study: Study) -> Figures:
        if not study.has("ledger"):
            self._stamps = _stamps(study)
        return _figures(study, study)

    def _got_draft(self, figures: Figures) -> None:
        self.drafted, self.draft_is_measured = figures, True
        self._announce()

    def _failed(self, problem: str) -> None:
        self.problem = problem
        self._announce()

    def poll(self) -> None:
        """A running agent keeps appending to its transcript, so history waits for calm."""
        if self.jobs.busy("figures", "watch"):
            return
        study, now = self.workbench.saved, time.monotonic()
        calm = not (self.is_typing or self.jobs.busy("long", "asked")) and study.past.is_read
        deep = calm and now - self._history_polled > _HISTORY_POLL_SECONDS
        self._history_polled = now if deep else self._history_polled

        def look() -> bool | None:
            if deep and (study.history.outdated() or _stamps(study) != self._stamps):
                return True
            changed = study.snapshot.files.outdated() or study.suite.files.outdated()
            return False if changed else None

        def then(past: bool | None) -> None:
            if past is not None and study is self.workbench.saved:
                self.reload(past=past)

        self.jobs.start("poll", "watch", look, then, self._failed)


def _stamps(study: Study) -> Stamps:
    configuration = (study.workspace.root / name for name in _CONFIGURATION)
    return study.past.log_stamps() | {path: stamp(path) for path in configuration}


def _figures(study: Study, logs: Study | None) -> Figures:
    rows = {row.lesson: row for row in table_rows(study, logs)}
    return Figures(
        study, rows, runtime_labels(study), [*needs(study), *caveats(study, standing=False)]
    )
