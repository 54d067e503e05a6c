"""One lesson in detail: each trigger's own rate, and its hits in context."""

from collections import Counter
from dataclasses import dataclass

from lessonlab.advice.impact import examples, lesson_queries, matching
from lessonlab.evidence.cost import first_channels
from lessonlab.evidence.study import Study
from lessonlab.replay.searcher import Example
from lessonlab.runtimes.model import Channel
from lessonlab.text import ratio


@dataclass(frozen=True)
class TriggerRate:
    """How many sessions one trigger matches."""

    kind: str
    text: str
    sessions: int
    rate: float | None
    ignored_by: list[str]


@dataclass(frozen=True)
class Profile:
    """One lesson's triggers, latest hits and channels."""

    lesson: str
    triggers: list[TriggerRate]
    hits: list[Example]
    injections_by_channel: dict[str, int]
    silent: dict[str, str]
    """For each runtime that cannot match it, the reason."""


def profile_of(study: Study, name: str, limit: int) -> Profile:
    lesson = study.library[name]
    snapshot = study.snapshot
    tally = study.tally
    runtimes = list(dict.fromkeys([*study.runtimes, *snapshot.in_use]))
    rules = {runtime: snapshot.loaded(runtime).rule(name) for runtime in runtimes}
    seen = {
        r: {(t.channel, t.text.strip()) for t in rule.triggers} for r, rule in rules.items() if rule
    }
    written = [(Channel.KEYWORD, text) for text in lesson.keywords]
    written += [(Channel.PATTERN, text) for text in lesson.items("patterns")]
    triggers = []
    for channel, text in dict.fromkeys([*written, *sorted(set().union(*seen.values()))]):
        sessions = len(tally.matched(name, text))
        ignored_by = [runtime for runtime in seen if (channel, text) not in seen[runtime]]
        rate = ratio(sessions, len(study.history)) if len(ignored_by) < len(seen) else None
        triggers.append(TriggerRate(channel.label, text, sessions, rate, ignored_by))
    queries = lesson_queries(snapshot, study.runtimes, name)
    hits = examples(study, matching(study, queries), queries, limit)
    channels = Counter(Channel(c).label for c in first_channels(tally.injections_of(name)).tolist())
    silent = {r: skip.reason for r in runtimes if (skip := snapshot.why_silent(r, name))}
    return Profile(name, triggers, hits, dict(channels.most_common()), silent)
