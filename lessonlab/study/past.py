"""All that a workspace has recorded, whatever its lessons are. Each part is read lazily."""

import copy
import io
import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from lessonlab.errors import LabError
from lessonlab.outcomes.inputs import Input
from lessonlab.outcomes.records import join_records, read_records, session_key
from lessonlab.replay.history import History
from lessonlab.replay.searcher import Searcher
from lessonlab.replay.session_names import session_named
from lessonlab.replay.workers import Progress, Workers
from lessonlab.runtimes.choice import RuntimeChoice
from lessonlab.scenarios.suite import Suite
from lessonlab.transcripts.gptme import LOG_NAMES
from lessonlab.transcripts.reader import read_input
from lessonlab.transcripts.session import Session
from lessonlab.workspace.root import Workspace
from lessonlab.workspace.settings import window_start


class Past:
    """History, categories and scenarios, which every state of the library shares."""

    def __init__(
        self,
        workspace: Workspace,
        workers: Workers,
        progress: Progress,
        earlier: "Past | None" = None,
    ) -> None:
        self.workspace = workspace
        self.workers = workers
        self.progress = progress
        self.suite = Suite(workspace, lambda: self.text_runtime)
        self._earlier: History | None = None
        if earlier:
            self._earlier = earlier.history if earlier.is_read else earlier._earlier

    def with_scenarios_reread(self) -> "Past":
        fresh = copy.copy(self)
        fresh.suite = Suite(self.workspace, lambda: fresh.text_runtime)
        return fresh

    @property
    def is_read(self) -> bool:
        return "history" in vars(self)

    @cached_property
    def history(self) -> History:
        history = History(self.workspace, self.workers, self.progress, self._earlier)
        self._earlier = None
        return history.since(window_start(self.workspace.settings.since))

    @cached_property
    def searcher(self) -> Searcher:
        return Searcher(self.history)

    @cached_property
    def categories(self) -> Sequence[str | None]:
        return self.categories_of([info.id for info in self.history.sessions])

    def categories_of(self, session_ids: Sequence[str]) -> list[str | None]:
        """The hook is told the planned category. The final one stands in where that is unknown."""
        keys = list(map(session_key, session_ids))
        records = read_records(self.workspace, Input(""))
        joined = join_records(records, keys, Input("")) if records else {}
        known = {key: record.planned or record.category for key, record in joined.items()}
        return [known.get(key) or self.workspace.settings.category for key in keys]

    @cached_property
    def text_runtime(self) -> str:
        return RuntimeChoice.of(self.workspace).for_text(lambda: self.history.runtimes)

    def open_session(self, given: str) -> Session:
        """A transcript, a text file, a gptme log folder, or the start or end of a session's id."""
        path = Path(os.path.expanduser(given))
        if os.path.isdir(path):
            path = next(filter(Path.exists, (path / name for name in LOG_NAMES)), path)
        elif not os.path.exists(path) and path.name == given:
            number = session_named(self.history, given)
            if number is None:
                raise LabError(f"Cannot read {given}: no file or past session has that name.")
            path = Path(self.history.sessions[number].path)
        try:
            with path.open("rb") as stream:
                whole = stream if stream.seekable() else io.BytesIO(stream.read())
                return read_input(whole, path, self.workspace.settings.scaffold_markers)
        except OSError as error:
            raise LabError(f"Cannot read {given}: {error.strerror}.") from None
