"""Leave-one-out for skills and rules, each among the sessions that could have loaded it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache

from lessonlab.evidence.effects import PROXY_NOTE, Effect, Effects
from lessonlab.evidence.invocations import Invocations, Uptake
from lessonlab.evidence.observed import confounds, observe
from lessonlab.evidence.rewards import TOOL_SUCCESS, Sample
from lessonlab.evidence.run import Run
from lessonlab.evidence.scales import choose_scale
from lessonlab.replay.history import History
from lessonlab.runtimes.snapshot import Snapshot
from lessonlab.transcripts.session import LoggedInjection


def with_invocations(
    effects: Effects, runs: Sequence[Run], snapshot: Snapshot, history: History
) -> Effects:
    """`effects`, and those of what the clients load by themselves.

    These stay out of the ledger's injections. A session that invoked a skill would there pass for
    one in which a hook ran and injected nothing.
    """
    uptakes = _uptakes(effects, snapshot, history)
    if not uptakes:
        return effects
    by_number = _with_loads(runs, uptakes, history)
    scale = choose_scale(list(by_number.values()))
    if scale is None:
        return effects

    @cache
    def sample_of(sessions: tuple[int, ...]) -> Sample:
        return Sample([by_number[number] for number in sessions], scale)

    by_name = {effect.lesson: effect for effect in effects.lessons}
    for name, uptake in uptakes.items():
        sample = sample_of(tuple(uptake.available))
        seen = observe(sample, name)
        flags = confounds(sample, name, snapshot.library[name], seen)
        by_name[name] = Effect(name, sample.name, seen, flags, None)
    if effects.reward is None:
        whole = sample_of(tuple(by_number))
        effects = Effects(
            reward=whole.name,
            sessions=len(whole.runs),
            baseline=float(whole.reward.mean()),
            missing=[] if snapshot.is_for_clients_only else effects.missing,
            notes=[PROXY_NOTE] if whole.is_proxy else [],
        )
    return replace(effects, lessons=[by_name[name] for name in sorted(by_name)])


def _uptakes(effects: Effects, snapshot: Snapshot, history: History) -> dict[str, Uptake]:
    """Those that were ever loaded. One that a runtime has injected keeps that effect."""
    invocations = Invocations(snapshot, history)
    found = {}
    for lesson in snapshot.library:
        known = effects.by_name.get(lesson.name)
        if lesson.status != "active" or (known and (known.observed.n_with or known.randomized)):
            continue
        uptake = invocations.of(lesson.name)
        if uptake and uptake.loads:
            found[lesson.name] = uptake
    return found


def _with_loads(
    runs: Sequence[Run], uptakes: Mapping[str, Uptake], history: History
) -> dict[int, Run]:
    """Copies of the sessions that had any of them on offer, with its loads for injections."""
    wanted = {number for uptake in uptakes.values() for number in uptake.available}
    copies = {}
    for run in runs:
        if run.number is None or run.number not in wanted:
            continue
        calls = run.calls or history.success(run.number)
        rewards = dict(run.rewards)
        if calls.share is not None:
            rewards[TOOL_SUCCESS] = calls.share
        copies[run.number] = replace(
            run, injections={}, sent_to_subagents=set(), rewards=rewards, calls=calls
        )
    for name, uptake in uptakes.items():
        for number, loads in uptake.loads.items():
            copies[number].injections[name] = [LoggedInjection(name, loads[0].time)]
    return copies
