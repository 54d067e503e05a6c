"""What other settings of the runtimes would save, and lose."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

from lessonlab.runtimes.registry import RUNTIMES
from lessonlab.scenarios.scoring import ScoreDiff
from lessonlab.study.study import Study
from lessonlab.study.summary import ReplaySummary
from lessonlab.text import ratio
from lessonlab.workspace.settings import HookValue


@dataclass(frozen=True)
class WhatIf:
    """Another setting, replayed on all past sessions and scored on the scenarios."""

    change: str
    before: ReplaySummary
    after: ReplaySummary
    scenarios: ScoreDiff
    settings: Mapping[str, HookValue]
    """The values of lessonlab.toml's `[hook]` that apply it. Empty if no setting can."""
    wording: str
    """For people: `change` can be in the runtime's own terms."""

    @property
    def tokens_saved(self) -> int:
        return self.before.tokens - self.after.tokens

    @property
    def share_saved(self) -> float | None:
        return ratio(self.tokens_saved, self.before.tokens)

    @property
    def injections_saved(self) -> int:
        return self.before.injections - self.after.injections

    @property
    def scenario_hits_lost(self) -> int | None:
        return self._count_shifts("new miss")

    @property
    def false_hits_gone(self) -> int | None:
        return self._count_shifts("false hit gone")

    def _count_shifts(self, kind: str) -> int | None:
        """Count the scenarios' changes of one kind. Without scenarios, they are unknown."""
        if not self.scenarios.before.results:
            return None
        return sum(shift.kind == kind for shift in self.scenarios.shifts)


_replayed: WeakKeyDictionary[Study, list[WhatIf]] = WeakKeyDictionary()


def what_ifs_of(study: Study) -> list[WhatIf]:
    """Replay each other setting that the runtimes offer, once a study. Greatest saving first."""
    if study not in _replayed:
        _replayed[study] = _replay_each(study)
    return _replayed[study]


def _replay_each(study: Study) -> list[WhatIf]:
    libraries = study.tally.libraries
    before = ReplaySummary.count(study.tally)
    found = []
    for name, loaded in libraries.items():
        for other in RUNTIMES[name].alternatives(loaded.policy, set(study.cost.by_route)):
            altered = {**libraries, name: replace(loaded, policy=other.policy)}
            changed = study.with_libraries(altered)
            after = ReplaySummary.count(changed.tally)
            diff = study.score_change(changed)
            wording = other.wording or other.description
            found.append(WhatIf(other.description, before, after, diff, other.settings, wording))
    return sorted(found, key=lambda what_if: -what_if.tokens_saved)
