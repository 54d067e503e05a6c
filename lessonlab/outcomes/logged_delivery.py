"""Which of the injections in claude-hook's log reached the model."""

import numpy as np

from lessonlab.lessons.identity import Identities
from lessonlab.outcomes.logs import Logged
from lessonlab.runtimes.registry import RUNTIMES
from lessonlab.runtimes.snapshot import Snapshot
from lessonlab.transcripts.session import Delivery, LoggedInjection


def mark_deliveries(logged: Logged, snapshot: Snapshot, identities: Identities) -> None:
    """An estimate, from the lessons' lengths today. One that no longer loads is taken as whole."""
    if not logged:
        return
    runtime = next(runtime for runtime in RUNTIMES.values() if runtime.writes_trajectories)
    loaded = snapshot.loaded(runtime.name)
    entries: list[LoggedInjection] = []
    outputs: list[int] = []
    rules: list[int] = []
    output_numbers: dict[tuple[str, float], int] = {}
    for session, own in logged.items():
        for entry in own:
            rule = loaded.numbers.get(identities.resolve(entry.path) or "")
            if rule is not None:
                entries.append(entry)
                output = output_numbers.setdefault((session, entry.time), len(output_numbers))
                outputs.append(output)
                rules.append(rule)
    arrivals = runtime.arrivals(loaded, np.array(outputs, int), np.array(rules, int))
    for number in np.flatnonzero(arrivals.delivery != Delivery.WHOLE).tolist():
        entries[number].delivery = Delivery(arrivals.delivery[number])
        entries[number].tokens = int(arrivals.tokens[number])
