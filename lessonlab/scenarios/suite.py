"""A workspace's scenarios and this machine's labels, ready to be replayed."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

from lessonlab.errors import FileError
from lessonlab.scenarios.baseline import read_baseline
from lessonlab.scenarios.files import Scenario, ScenarioFiles, label_as_scenario, read_scenarios
from lessonlab.scenarios.index import ScenarioIndex
from lessonlab.scenarios.labels import Labels, read_labels
from lessonlab.workspace.root import Workspace


@dataclass
class SuiteFiles(ScenarioFiles):
    """The scenario files and the labels. `scenarios` has both; `problems` only the files'."""

    labels: Labels = field(kw_only=True)

    @property
    def shared(self) -> list[Scenario]:
        """Those in the workspace, which every checkout has."""
        return [scenario for scenario in self.scenarios if not scenario.private]

    def outdated(self) -> bool:
        return super().outdated() or self.labels.outdated()


class Suite:
    """The scenarios, the runtime that they run under, and their index. Each is read lazily."""

    def __init__(self, workspace: Workspace, usual_runtime: Callable[[], str]) -> None:
        self._workspace = workspace
        self._usual_runtime = usual_runtime

    @cached_property
    def files(self) -> SuiteFiles:
        """A label that was shared counts as its scenario alone."""
        files = read_scenarios(self._workspace)
        labels = read_labels(self._workspace)
        shared_ids = {scenario.id for scenario in files.scenarios}
        unshared = [label for label in labels.by_id.values() if label.id not in shared_ids]
        scenarios = files.scenarios + [label_as_scenario(x, self._workspace) for x in unshared]
        return SuiteFiles(files.folder, files.stamps, scenarios, files.problems, labels=labels)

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
