"""What lessonlab's own hook would have done in past sessions."""

from typing import NamedTuple

import msgspec

from lessonlab.changes import hook_install
from lessonlab.changes.plan import Plan
from lessonlab.lessons.files import Files
from lessonlab.replay.workers import Progress, Workers
from lessonlab.runtimes.own_hook.approval import approvals_with
from lessonlab.runtimes.own_hook.loading import unapproved_folders
from lessonlab.runtimes.registry import OWN_HOOK
from lessonlab.runtimes.snapshot import Snapshot
from lessonlab.scenarios.scoring import Scores
from lessonlab.study.caveats import runtime_labels
from lessonlab.study.past import Past
from lessonlab.study.study import Study
from lessonlab.study.summary import ReplaySummary
from lessonlab.workspace.claude_settings import read_claude_settings
from lessonlab.workspace.root import Workspace


class HookComparison(NamedTuple):
    """What past sessions got, and what they would have got from lessonlab's own hook."""

    runtimes_before: list[str]
    before: ReplaySummary
    after: ReplaySummary
    scenarios: tuple[Scores, Scores] | None
    """Before and after, labels included. Unlike the estimates, they owe nothing to its score."""


class Forecast:
    """The workspace as it would be with the hook installed. Making one reads all of history."""

    def __init__(self, plan: Plan, workers: Workers, progress: Progress, *, shared: bool) -> None:
        hook_install.install(plan, replace=True, shared=shared)
        root = plan.workspace.root
        settings = msgspec.structs.replace(plan.workspace.settings, runtime=None)
        claude = read_claude_settings(root, plan.contents())
        workspace = Workspace(root, settings).assuming(claude=claude)
        past = Past(workspace, workers, progress)
        past.suite.runtime = OWN_HOOK.name  # Whichever runtime a baseline names.
        files = Files(workspace)
        files = files.overlay(approvals_with(files, unapproved_folders(files)))
        self.study = Study(Snapshot(files, [OWN_HOOK.name]), past)

    def switch_from(self, saved: Study) -> HookComparison | None:
        if not len(self.study.history):
            return None
        scenarios = (saved.scores, self.study.scores) if saved.expectations else None
        before, after = map(ReplaySummary.of, (saved, self.study))
        return HookComparison(runtime_labels(saved), before, after, scenarios)
