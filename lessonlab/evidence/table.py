"""The lesson table's rows, and the caveats that belong beside them."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from lessonlab.evidence.logs import dropout_files
from lessonlab.evidence.study import Study
from lessonlab.lessons.lesson import Lesson
from lessonlab.runtimes.model import Skip
from lessonlab.runtimes.registry import RUNTIMES, Snapshot
from lessonlab.text import count, ratio

BROAD = 0.4
"""A match rate above this is too high."""


@dataclass
class Row:
    lesson: str
    title: str
    status: str
    category: str
    keywords: list[str]
    silent: str | None
    """Why no runtime can match it, although it is active."""
    silent_code: str | None = None
    matched_sessions: int | None = None
    injected_sessions: int | None = None
    match_rate: float | None = None
    injection_rate: float | None = None
    trend: list[float] = field(default_factory=list)
    last_fired: float | None = None
    tokens: int | None = None
    precision: float | None = None
    tp: int = 0
    fp: int = 0
    fn: int = 0
    use_rate: float | None = None
    used: int = 0
    logged: int = 0
    loo_delta: float | None = None
    confounded: bool = False
    verdict: str | None = None
    journal_rate: float | None = None


SORTS = {
    "match": "match_rate",
    "inject": "injection_rate",
    "precision": "precision",
    "use": "use_rate",
    "loo": "loo_delta",
    "verdict": "verdict",
    "tokens": "tokens",
    "last": "last_fired",
    "name": "lesson",
}


def _silence(snapshot: Snapshot, lesson: Lesson, runtimes: Iterable[str]) -> Skip | None:
    """The first runtime's reason, if none of them can match an active lesson."""
    skips = [(runtime, snapshot.why_silent(runtime, lesson.name)) for runtime in runtimes]
    runtime, first = skips[0]
    if first is None or lesson.status != "active" or not all(skip for _, skip in skips):
        return None
    return first._replace(reason=f"{runtime}: {first.reason}")


def bare_rows(snapshot: Snapshot) -> list[Row]:
    """Rows with no figure, for the first paint."""
    return [
        Row(lesson.name, lesson.title, lesson.status, lesson.category, lesson.keywords, None)
        for lesson in snapshot.library
    ]


def table_rows(study: Study, logs: Study | None) -> list[Row]:
    """`logs` gives the columns that rest on logs, which a draft does not change."""
    tally, sessions, rows = study.tally, len(study.history), bare_rows(study.snapshot)
    proxies = {} if sessions or not logs else {p.lesson: p.rate for p in logs.proxies}
    for row in rows:
        name = row.lesson
        runtimes = study.runtimes or study.snapshot.in_use
        if skip := _silence(study.snapshot, study.library[name], runtimes):
            row.silent, row.silent_code = skip.reason, skip.code
        matched, injections = tally.matched(name), tally.injections_of(name)
        row.matched_sessions, row.injected_sessions = len(matched), len(injections)
        row.match_rate = ratio(len(matched), sessions)
        row.injection_rate = ratio(len(injections), sessions)
        row.trend, row.last_fired = tally.trend(matched), tally.last_fired(name)
        row.tokens, row.journal_rate = int(injections["tokens"].sum()), proxies.get(name)
        if counts := study.scores.by_lesson.get(name):
            row.precision = counts.precision
            row.tp, row.fp, row.fn = counts.tp, counts.fp, counts.fn
        if logs and (use := logs.usage.by_lesson.get(name)):
            row.use_rate, row.used, row.logged = use.rate, use.used, use.injections
        if logs and (effect := logs.effects.by_name.get(name)):
            row.loo_delta, row.verdict = effect.observed.delta, effect.verdict
            row.confounded = bool(effect.confounds)
    return rows


def sort_rows(rows: Iterable[Row], by: str, *, reverse: bool = False) -> list[Row]:
    """Largest first, or by name. Unknown figures come last either way."""
    key, rows = SORTS[by], sorted(rows, key=lambda row: (-(row.journal_rate or 0), row.lesson))
    if by == "name":
        return sorted(rows, key=lambda row: row.lesson, reverse=reverse)
    known = [row for row in rows if getattr(row, key) is not None]
    descending = reverse if by == "verdict" else not reverse
    known.sort(key=lambda row: getattr(row, key), reverse=descending)
    return known + [row for row in rows if getattr(row, key) is None]


def fits_words(query: str, holds: Callable[[str], bool]) -> bool:
    """Every word of a filter must hold, and `!` negates one."""
    words = (word for word in query.lower().split() if word != "!")
    return all(holds(word.removeprefix("!")) != word.startswith("!") for word in words)


def fits_filter(row: Row, query: str) -> bool:
    """`status:` and `category:` pick a field."""
    status = "broken" if row.silent else row.status
    everything = " ".join([row.lesson, row.title, status, row.category, *row.keywords]).lower()
    fields = {"status": (row.status, status), "category": (row.category.lower(),)}

    def holds(word: str) -> bool:
        name, _, value = word.partition(":")
        if name in fields:
            return any(option.startswith(value) for option in fields[name])
        return word in everything

    return fits_words(query, holds)


def runtime_label(study: Study, runtime: str, harnesses: Iterable[str]) -> str:
    if any(harness not in ("text", RUNTIMES[runtime].harness) for harness in harnesses):
        return f"{runtime} (approximate)"
    hook = study.workspace.hook
    registered = runtime == "gptme" or (hook and hook.runtime == runtime)
    return runtime if registered else f"{runtime} (hypothetical)"


def runtime_labels(study: Study) -> list[str]:
    sessions = study.history.sessions
    return [
        runtime_label(study, runtime, {s.harness for s in sessions if s.runtime == runtime})
        for runtime, _ in study.history.runtimes.most_common()
    ]


def caveats(study: Study, *, standing: bool = True) -> list[str]:
    """Signs that the real runtime did something that no replay shows.

    `standing` includes those that describe how the workspace is set up, and need no attention.
    """
    history, workspace = study.history, study.workspace
    sessions = [history.sessions[number] for number in history.newest_first()]
    notes = ["This history is simulated."] if standing and workspace.settings.simulated else []
    for runtime, loaded in study.tally.libraries.items():
        for name, reason in loaded.crashes.items():
            notes.append(f"{runtime} injects nothing: {name} crashes it ({reason}).")
        if not loaded.policy.enabled:
            notes.append(f"{runtime} injects nothing: LESSONS_AUTO_INCLUDE is off.")
    notes += [f"The pattern {p!r} ran away and was stopped." for p in sorted(study.tally.runaways)]
    if damaged := sum(info.damaged for info in sessions):
        notes.append(f"{count(damaged, 'damaged line')} skipped.")
    if compacted := sum(info.compacted for info in sessions):
        notes.append(f"{count(compacted, 'session')} had a compaction, which replays leave out.")
    absences = Counter(info.absence for info in sessions if info.absence)
    notes += [f"{count(n, 'session')} {absence}." for absence, n in absences.most_common()]
    if standing and dropout_files(workspace):
        notes.append("Dropout is on: the real hook withheld some lessons at random.")
    if (workspace.root / "state/lesson-predictions").exists():
        notes.append("The hook also injects predicted lessons, which replays leave out.")
    for setting in ("LESSONS_SELECTOR_COMMAND", "LESSONS_USE_HYBRID"):
        if workspace.gptme_setting(setting).lower() not in ("", "0", "false"):
            notes.append(f"GPTME_{setting} is set, which replays leave out.")
    return notes
