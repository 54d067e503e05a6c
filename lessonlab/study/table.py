"""The lesson table's rows, and how they sort and filter."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field

from lessonlab.lessons.lesson import Lesson
from lessonlab.lessons.native import Mode, Native
from lessonlab.lessons.sections import SectionRule
from lessonlab.matching.search import distinct
from lessonlab.outcomes.effects import what_loo_needs
from lessonlab.outcomes.invocations import RecordedUse
from lessonlab.replay.tally import Tally, by_breach
from lessonlab.runtimes.model import Skip
from lessonlab.runtimes.snapshot import Snapshot
from lessonlab.scenarios.scoring import HitCounts
from lessonlab.study.estimates import Estimates
from lessonlab.study.followed import Followed
from lessonlab.study.precision import Precision, wasted
from lessonlab.study.study import Study
from lessonlab.study.triggers import by_overlap_alone
from lessonlab.text import ratio

BROAD = 0.4
"""A match rate above this is too high."""
SHADOWED = ("overridden", "shadowed", "same-file")
"""The codes of a lesson that is silent because another takes its place."""
NOT_SEARCHED = "not-searched"


@dataclass
class Row:
    """One lesson's figures. An unknown figure is None."""

    lesson: str
    title: str
    status: str
    category: str
    keywords: list[str]
    silent: str | None
    """Why nothing can load or match it, although it is active."""
    silent_code: str | None = None
    native: Native | None = None
    """How its client loads it, if it lies in a client's own folder."""
    recorded_use: RecordedUse | None = None
    """A skill's or a rule's recorded use."""
    is_replayed: bool = True
    """If not, no runtime reads it, and it has none of a replay's figures."""
    sessions: int = 0
    """How many it was replayed over."""
    matched_sessions: int | None = None
    injected_sessions: int | None = None
    match_rate: float | None = None
    injection_rate: float | None = None
    unprompted_rate: float = 0
    """The share of sessions in which anything but a breach of its check injects it."""
    overlap_rate: float = 0
    """The share of sessions in which shared words alone inject it."""
    broadest: str | None = None
    """The trigger that matches most sessions, if it is ever injected."""
    delivered_sessions: int | None = None
    """The injected sessions in which it reached the model, whole or cut."""
    cut_sessions: int | None = None
    delivery_rate: float | None = None
    trend: list[float] = field(default_factory=list)
    last_fired: float | None = None
    tokens: int | None = None
    estimate: Precision | None = None
    """The share of its injections that look right."""
    wasted_tokens: int | None = None
    precision: float | None = None
    """On scenarios."""
    tp: int = 0
    fp: int = 0
    fn: int = 0
    followed: Followed | None = None
    start_tokens: int | None = None
    """What a section costs at every start."""
    use_rate: float | None = None
    used: int = 0
    logged: int = 0
    loo_delta: float | None = None
    loo_needs: str | None = None
    """What would fill an unknown `loo_delta`, in a few words."""
    confounded: bool = False
    verdict: str | None = None
    journal_rate: float | None = None

    @property
    def lost_sessions(self) -> int:
        return (self.injected_sessions or 0) - (self.delivered_sessions or 0)

    @property
    def breaches(self) -> int:
        return self.followed.broken if self.followed else 0

    @property
    def invoked_sessions(self) -> int | None:
        return self.recorded_use.sessions if self.recorded_use else None

    @property
    def is_section(self) -> bool:
        return self.start_tokens is not None

    @property
    def is_clients_only(self) -> bool:
        """Whether it is a client's own file that no runtime reads."""
        return self.native is not None and not self.is_replayed

    @property
    def client_loads(self) -> bool:
        return self.native is not None and self.native.mode.is_loaded

    @property
    def is_broken(self) -> bool:
        """Whether a fault of its own keeps it from firing."""
        if self.native and not self.is_replayed:
            return self.native.mode.is_misplaced
        return bool(self.silent) and self.silent_code not in (*SHADOWED, NOT_SEARCHED)


def are_for_clients(rows: Collection[Row]) -> bool:
    """Tell whether the clients load all of them by themselves, so that nothing is replayed."""
    return bool(rows) and all(row.is_clients_only for row in rows)


def _silence(snapshot: Snapshot, lesson: Lesson, runtimes: Iterable[str]) -> Skip | None:
    """The first runtime's reason, if none of them can match an active lesson."""
    skips = [(runtime, snapshot.why_silent(runtime, lesson.name)) for runtime in runtimes]
    runtime, first = skips[0]
    if first is None or lesson.status != "active" or not all(skip for _, skip in skips):
        return None
    return first._replace(reason=f"{runtime}: {first.reason}")


def _client_silence(native: Native) -> Skip | None:
    if native.mode.is_loaded or native.mode is Mode.ARCHIVED:
        return None
    return Skip(native.mode.value, f"{native.home.client.title} does not load it ({native.mode})")


def is_replayed(study: Study, lesson: Lesson) -> bool:
    """Whether a runtime that history replays under looks at the file at all."""
    snapshot = study.snapshot
    is_archived_native = lesson.renamed_away and lesson.name in snapshot.natives
    if is_archived_native or not snapshot.runtimes_for(lesson):
        return False
    skips = (snapshot.why_silent(runtime, lesson.name) for runtime in study.runtimes)
    return not all(skip and _is_unread(lesson, skip) for skip in skips)


def _is_unread(lesson: Lesson, skip: Skip) -> bool:
    has_foreign_triggers = skip.code == "no-triggers" and "triggers" in lesson.fields
    return skip.code == NOT_SEARCHED or has_foreign_triggers


def bare_rows(snapshot: Snapshot, only: Lesson | None = None) -> list[Row]:
    """Rows with no figure, for the first paint."""
    return [
        Row(lesson.name, lesson.title, lesson.status, lesson.category, lesson.keywords, None)
        for lesson in ([only] if only else snapshot.library.rules)
    ]


def table_rows(
    study: Study, logs: Study | None, estimates: Estimates | None = None, only: Lesson | None = None
) -> list[Row]:
    """Fill the rows. `logs` gives the columns that rest on logs, which no draft changes."""
    rows = bare_rows(study.snapshot, only)
    for row in rows:
        lesson = study.library[row.lesson]
        row.start_tokens = lesson.tokens if isinstance(lesson, SectionRule) else None
        row.native = study.snapshot.native(row.lesson)
        row.recorded_use = study.invocations.of(row.lesson)
        row.is_replayed = is_replayed(study, lesson)
        if row.native and not row.is_replayed:
            skip = _client_silence(row.native)
        else:
            skip = _silence(study.snapshot, lesson, study.runtimes)
        if skip:
            row.silent = skip.reason
            row.silent_code = skip.code
        if row.is_replayed and not study.tally.is_unknown(row.lesson):
            _add_replay(row, study.tally)
        if estimates and row.tokens is not None:
            row.estimate = estimates.by_lesson.get(row.lesson)
            injections = study.tally.injections_of(row.lesson)
            well_spent = int(injections["tokens"][by_breach(injections)].sum())
            row.wasted_tokens = wasted(row.tokens - well_spent, row.estimate)
        row.followed = study.followed(row.lesson)
        if counts := study.scores.by_lesson.get(row.lesson):
            _add_scenarios(row, counts)
        if logs:
            _add_logs(row, study, logs)
    if logs and not len(study.history):
        rates = {proxy.lesson: proxy.rate for proxy in logs.proxies}
        for row in rows:
            row.journal_rate = rates.get(row.lesson)
    return rows


def _add_replay(row: Row, tally: Tally) -> None:
    sessions = len(tally.history)
    matched = tally.matched(row.lesson)
    row.sessions = sessions
    row.matched_sessions = len(matched)
    row.match_rate = ratio(len(matched), sessions)
    row.trend = tally.trend(matched)

    totals = tally.totals_of(row.lesson)
    row.injected_sessions = totals.injected_sessions
    row.injection_rate = ratio(totals.injected_sessions, sessions)
    row.delivered_sessions = totals.delivered_sessions
    row.delivery_rate = ratio(row.delivered_sessions, sessions)
    row.cut_sessions = totals.cut_sessions
    row.last_fired = totals.last_fired
    row.tokens = totals.tokens
    if totals.injected_sessions:
        row.broadest = _broadest_trigger(tally, row.lesson)
        injections = tally.injections_of(row.lesson)
        unprompted = injections["session"][~by_breach(injections)]
        row.unprompted_rate = len(distinct(unprompted)) / sessions
        overlapping = injections["session"][by_overlap_alone(injections)]
        row.overlap_rate = len(distinct(overlapping)) / sessions


def _broadest_trigger(tally: Tally, lesson: str) -> str | None:
    sessions: Counter[str] = Counter()
    for runtime, loaded in tally.libraries.items():
        rule = loaded.rule(lesson)
        for trigger in rule.triggers if rule else ():
            if matches := tally.known_matches(runtime, trigger.query):
                sessions[trigger.text.strip()] += len(matches.sessions)
    matching = (trigger for trigger in sessions if sessions[trigger])
    return max(matching, key=sessions.__getitem__, default=None)


def _add_scenarios(row: Row, counts: HitCounts) -> None:
    row.precision = counts.precision
    row.tp = counts.tp
    row.fp = counts.fp
    row.fn = counts.fn


def _add_logs(row: Row, study: Study, logs: Study) -> None:
    if use := logs.usage.by_lesson.get(row.lesson):
        row.use_rate = use.rate
        row.used = use.used
        row.logged = use.injections
    if row.status == "active" and not row.silent:
        row.loo_needs = what_loo_needs(logs.effects, row.lesson, study.occasions.get(row.lesson))
        if row.loo_needs and not (len(logs.history) or logs.ledger.runs):
            row.loo_needs = "needs sessions"
    if effect := logs.effects.by_name.get(row.lesson):
        row.loo_delta = effect.observed.delta
        row.verdict = effect.verdict
        row.confounded = bool(effect.confounds)


def fits_words(query: str, holds: Callable[[str], bool]) -> bool:
    """Every word of a filter must hold, and `!` negates one."""
    words = (word for word in query.lower().split() if word != "!")
    return all(holds(word.removeprefix("!")) != word.startswith("!") for word in words)


def fits_filter(row: Row, query: str) -> bool:
    """Tell whether a row fits all of a filter's words. `status:` and `category:` pick a field."""
    if not query:
        return True
    status = "broken" if row.silent else row.status
    everything = " ".join([row.lesson, row.title, status, row.category, *row.keywords]).lower()
    fields = {"status": (row.status, status), "category": (row.category.lower(),)}

    def holds(word: str) -> bool:
        name, _, value = word.partition(":")
        if name in fields:
            return any(option.startswith(value) for option in fields[name])
        return word in everything

    return fits_words(query, holds)
