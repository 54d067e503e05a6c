"""A workspace's scenarios, ready to be replayed."""

from collections.abc import Callable
from functools import cached_property

from lessonlab.errors import FileError
from lessonlab.scenarios.baseline import read_baseline
from lessonlab.scenarios.files import ScenarioFiles, read_scenarios
from lessonlab.scenarios.scoring import ScenarioIndex
from lessonlab.workspace.root import Workspace


class Suite:
    """The scenarios, the runtime that they run under, and their index. Each is read lazily."""

    def __init__(self, workspace: Workspace, usual_runtime: Callable[[], str]) -> None:
        self._workspace = workspace
        self._usual_runtime = usual_runtime

    @cached_property
    def files(self) -> ScenarioFiles:
        return read_scenarios(self._workspace)

    @cached_property
    def runtime(self) -> str:
        """A baseline fixes the runtime, so that CI, which has no sessions, scores alike."""
        if self._workspace.settings.runtime:
            return self._workspace.settings.runtime
        try:
            baseline = read_baseline(self._workspace)
        except FileError:  # `eval` and `check` report it.
            baseline = None
        return baseline.runtime if baseline else self._usual_runtime()

    @cached_property
    def index(self) -> ScenarioIndex:
        return ScenarioIndex(self.files.scenarios, self.runtime, self._workspace)
