"""Whether the agent referred to a lesson after a log says that it was injected."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

import numpy as np

from lessonlab.lessons.lesson import Lesson
from lessonlab.lessons.library import Library
from lessonlab.matching.queries import Query
from lessonlab.outcomes.ledger import Ledger
from lessonlab.replay.history import History
from lessonlab.replay.transcript_scan import scan_transcripts
from lessonlab.replay.workers import Progress
from lessonlab.text import estimate_tokens, ratio
from lessonlab.transcripts.session import Delivery, Source

_THE_AGENTS_OWN = (Source.AGENT, Source.TOOL_INPUT)


@dataclass
class LessonUse:
    """How many injections arrived, and how many of them the agent referred to."""

    injections: int = 0
    """Those whose transcript is at hand."""
    used: int = 0
    tokens: int = 0
    unused_tokens: int = 0
    sessions: list[tuple[int, bool]] = field(default_factory=list)

    @property
    def rate(self) -> float | None:
        return ratio(self.used, self.injections)

    def add(self, session: int, tokens: int, used: bool) -> None:
        self.injections += 1
        self.used += used
        self.tokens += tokens
        if not used:
            self.unused_tokens += tokens
        self.sessions.append((session, used))


@dataclass
class Usage:
    """Use in all, by lesson and by route, and the injections that could not be counted."""

    total: LessonUse = field(default_factory=LessonUse)
    by_lesson: dict[str, LessonUse] = field(default_factory=lambda: defaultdict(LessonUse))
    by_route: dict[tuple[str, str], LessonUse] = field(
        default_factory=lambda: defaultdict(LessonUse)
    )
    """By injection point and channel."""
    left_out: Counter[str] = field(default_factory=Counter)


def _references(lesson: Lesson, all_names: str) -> Query:
    """Build the query for a lesson's mentions: its file name, or a title of several words.

    The name includes the folder if another lesson's ends alike.
    """
    parts = lesson.name.lower().split("/")
    is_ambiguous = lesson.format.owns_folder or all_names.count(parts[-1] + "\n") > 1
    spellings = ["/".join(parts[-2:]) if is_ambiguous else parts[-1]]
    title = lesson.title.lower()
    if " " in title or "-" in title:
        spellings.append(title)
    return Query("spellings", tuple(spellings))


def measure_use(ledger: Ledger, history: History, library: Library, progress: Progress) -> Usage:
    usage = Usage()
    wanted = np.zeros(len(history.sessions), bool)
    logged = []
    for run in ledger.runs:
        for name, entries in run.injections.items():
            if name not in library.documents:
                usage.left_out["the lesson no longer exists"] += len(entries)
            elif run.number is None:
                usage.left_out["no transcript"] += len(entries)
            else:
                wanted[run.number] = True
                logged += [(run.number, name, entry) for entry in entries]
    if not logged:
        return usage
    all_names = "".join(f"{name.lower()}\n" for name in library.lessons)
    names = list(library.documents)
    queries = [_references(library[name], all_names) for name in names]
    last_seen: dict[tuple[int, str], list[tuple[int, float]]] = defaultdict(list)
    hits = scan_transcripts(history, queries, _THE_AGENTS_OWN, progress, wanted)
    for query, session, _, line, time in hits.tolist():
        last_seen[session, names[query]].append((line, time))
    for session, name, entry in logged:
        if entry.delivery == Delivery.LOST:
            usage.left_out["it never reached the model"] += 1
            continue
        if not (entry.line or entry.time >= 0):
            usage.left_out["no time"] += 1
            continue
        places = last_seen.get((session, name), [])
        if entry.line:
            used = any(line >= entry.line for line, _ in places)
        else:
            used = any(time >= entry.time for _, time in places)
        tokens = entry.tokens or estimate_tokens(library[name].body)
        route = entry.point or "unknown", entry.channel or "unknown"
        for use in (usage.total, usage.by_lesson[name], usage.by_route[route]):
            use.add(session, tokens, used)
    return usage
