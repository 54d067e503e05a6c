"""What installing lessonlab's own hook takes, beside the change to the settings."""

from pathlib import Path
from typing import NamedTuple

import msgspec

from lessonlab.changes import hook_install
from lessonlab.changes.plan import Plan
from lessonlab.evidence.caveats import runtime_labels
from lessonlab.evidence.past import Past
from lessonlab.evidence.relevance import Relevance
from lessonlab.evidence.study import Study
from lessonlab.evidence.yields import Yield, yield_of
from lessonlab.hook.state import BUNDLE_FILE, ERROR_FILE
from lessonlab.lessons.files import Files
from lessonlab.matching.relevance.wording import pack_discounts
from lessonlab.replay.workers import Progress, Workers
from lessonlab.runtimes.own_hook.compiling import compile_bundle
from lessonlab.runtimes.own_hook.loading import statistics_path
from lessonlab.runtimes.registry import OWN_HOOK
from lessonlab.runtimes.snapshot import Snapshot
from lessonlab.scenarios.scoring import Counts
from lessonlab.workspace.claude_settings import read_claude_settings
from lessonlab.workspace.root import Workspace
from lessonlab.workspace.storage import claim_state, write_private


class Switch(NamedTuple):
    """What past sessions got, and what they would have got from lessonlab's own hook."""

    runtimes_before: list[str]
    before: Yield
    after: Yield
    scenarios: tuple[Counts, Counts] | None
    """Before and after, labels included. Unlike the estimates, they owe nothing to its score."""


class Forecast:
    """The workspace as it would be with the hook installed. Making one reads all of history."""

    def __init__(self, plan: Plan, workers: Workers, progress: Progress) -> None:
        hook_install.install(plan, replace=True)
        root = plan.workspace.root
        settings = msgspec.structs.replace(plan.workspace.settings, runtime=None)
        claude = read_claude_settings(root, plan.contents())
        workspace = Workspace(root, settings).assuming(claude=claude)
        past = Past(workspace, workers, progress)
        past.suite.runtime = OWN_HOOK.name  # Whichever runtime a baseline names.
        snapshot = Snapshot(Files(workspace), [OWN_HOOK.name])
        self.statistics: bytes | None = None
        """The word statistics to pin. With no history there are none."""
        if past.history.sessions:
            discounts = Relevance(snapshot.library, past.history, progress).discounts
            self.statistics = pack_discounts(discounts)
            snapshot = snapshot.with_changes({statistics_path(workspace): self.statistics})
        self.study = Study(snapshot, past)

    def switch_from(self, saved: Study) -> Switch | None:
        if not len(self.study.history):
            return None
        scenarios = (saved.scores.totals, self.study.scores.totals) if saved.expectations else None
        return Switch(runtime_labels(saved), yield_of(saved), yield_of(self.study), scenarios)

    def prepare(self) -> None:
        """Pin the word statistics, and compile the lessons, so that the first call is quick."""
        workspace = self.study.workspace
        claim_state(workspace.root)
        if self.statistics:
            write_private(Path(statistics_path(workspace)), [self.statistics])
        bundle = compile_bundle(workspace.root, workspace.state)
        write_private(workspace.state / BUNDLE_FILE, [bundle])
        (workspace.state / ERROR_FILE).unlink(missing_ok=True)
