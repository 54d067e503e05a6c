"""One lesson in detail: each trigger's own figures, and its hits in context."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from lessonlab.advice.session_matches import examples, matching, queries_in
from lessonlab.lessons.lesson import Lesson
from lessonlab.lessons.native import Native
from lessonlab.outcomes.invocations import RecordedUse
from lessonlab.replay.history import History
from lessonlab.replay.searcher import Example
from lessonlab.replay.shard import SessionInfo
from lessonlab.runtimes.model import Channel
from lessonlab.study.cost import first_channels
from lessonlab.study.followed import OccasionExample, latest_breaches
from lessonlab.study.injections import quote_latest_overlaps
from lessonlab.study.precision import Precision
from lessonlab.study.study import Study
from lessonlab.study.triggers import (
    TriggerKey,
    trigger_figures,
    trigger_precision,
)
from lessonlab.text import ratio
from lessonlab.transcripts.guidance import Load


@dataclass(frozen=True)
class TriggerRate:
    """How many sessions one trigger matches, what it alone costs, and how much looks right."""

    kind: str
    text: str
    sessions: int
    rate: float | None
    ignored_by: list[str]
    tokens: int
    estimate: Precision | None


@dataclass(frozen=True)
class LessonProfile:
    """One lesson's triggers, latest hits and channels."""

    document: Lesson
    native: Native | None
    """How its client loads it, if it lies in a client's own folder."""
    triggers: list[TriggerRate]
    hits: list[Example]
    overlaps: list[Example]
    """The latest moments at which shared words injected it, with no trigger."""
    injections_by_channel: dict[str, int]
    silent: dict[str, str]
    """For each runtime that cannot match it, the reason."""
    breaches: list[OccasionExample]
    """The latest, if it has a check."""

    @property
    def lesson(self) -> str:
        return self.document.name


class RecordedLoad(NamedTuple):
    """A skill's or a rule's first load in one session."""

    session: SessionInfo
    load: Load


def latest_loads(
    history: History, recorded_use: RecordedUse | None, limit: int
) -> list[RecordedLoad]:
    loads = recorded_use.loads if recorded_use else {}
    newest = list(reversed(loads))[:limit]
    return [RecordedLoad(history.sessions[number], loads[number][0]) for number in newest]


def profile_of(study: Study, name: str, limit: int, *, estimated: bool = True) -> LessonProfile:
    """Describe a lesson, with up to `limit` hits. Slow until the word statistics are ready."""
    snapshot = study.snapshot
    lesson = study.library[name]
    runtimes = []
    if snapshot.runtimes_for(lesson):
        runtimes = list(dict.fromkeys([*study.runtimes, *snapshot.in_use]))
    queries = queries_in(study, name)
    channels = first_channels(study.tally.injections_of(name)).tolist()
    by_channel = Counter(Channel(channel).label for channel in channels)
    skips = {runtime: snapshot.why_silent(runtime, name) for runtime in runtimes}
    return LessonProfile(
        document=lesson,
        native=snapshot.native(name),
        triggers=_trigger_rates(study, name, runtimes, estimated=estimated),
        hits=examples(study, matching(study, queries), queries, limit),
        overlaps=quote_latest_overlaps(study, name, limit),
        injections_by_channel=dict(by_channel.most_common()),
        silent={runtime: skip.reason for runtime, skip in skips.items() if skip},
        breaches=latest_breaches(study.occasions[name], limit) if name in study.occasions else [],
    )


def _trigger_rates(
    study: Study, name: str, runtimes: list[str], *, estimated: bool
) -> list[TriggerRate]:
    """Rate the triggers written in the file, in its order, then those that a runtime adds."""
    lesson = study.library[name]
    keys = [TriggerKey(Channel.KEYWORD, text) for text in lesson.keywords]
    keys += [TriggerKey(Channel.PATTERN, text) for text in lesson.items("patterns")]
    loaded = _loaded_triggers(study, name, runtimes)
    keys += sorted(set().union(*loaded.values()))
    replayed = {figures.key: figures for figures in trigger_figures(study.tally, name)}
    rates = []
    for key in dict.fromkeys(keys):
        figures = replayed.get(key)
        sessions = figures.sessions if figures else 0
        ignored_by = [runtime for runtime, own in loaded.items() if key not in own]
        is_read = len(ignored_by) < len(loaded)
        rate = TriggerRate(
            kind=key.channel.label,
            text=key.text,
            sessions=sessions,
            rate=ratio(sessions, len(study.history)) if is_read else None,
            ignored_by=ignored_by,
            tokens=figures.tokens if figures else 0,
            estimate=trigger_precision(study, figures) if figures and estimated else None,
        )
        rates.append(rate)
    return rates


def _loaded_triggers(study: Study, name: str, runtimes: list[str]) -> dict[str, set[TriggerKey]]:
    """Return a lesson's triggers under each runtime that loads it."""
    return {
        runtime: set(map(TriggerKey.of, study.triggers(name, runtime)))
        for runtime in runtimes
        if study.snapshot.loaded(runtime).rule(name)
    }
