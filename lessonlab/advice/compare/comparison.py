"""Two lesson sets side by side, on the same scenarios and sessions."""

import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Literal

from lessonlab.advice.compare.lesson_sets import workspace_for
from lessonlab.advice.session_matches import examples, matching
from lessonlab.changes.draft import ListEdit
from lessonlab.changes.promote import PROMOTED_TO
from lessonlab.lessons.files import Files
from lessonlab.lessons.lesson import Lesson
from lessonlab.replay.searcher import queries_for
from lessonlab.runtimes.model import Channel
from lessonlab.runtimes.snapshot import Snapshot
from lessonlab.scenarios.scoring import HitCounts, ScoreDiff, Shift, SuiteScores
from lessonlab.study.cost import Spend
from lessonlab.study.study import Study
from lessonlab.study.summary import ReplaySummary

ChangeKind = Literal["added", "deleted", "archived", "promoted", "restored", "edited"]
_BLAMED_FIGURES = ("fp", "matched_sessions", "injections", "tokens", "tp")
_SHOWN = 50
"""Characters on each side of a hit."""


@dataclass(frozen=True)
class Difference:
    """One lesson that is not the same on both sides."""

    lesson: str
    kind: ChangeKind
    reason: str = ""
    """Why it was archived, or where it was promoted to."""
    lists: list[ListEdit] = field(default_factory=list)
    text_changed: bool = False


def differences(a: Mapping[str, Lesson], b: Mapping[str, Lesson]) -> list[Difference]:
    found = (_difference(name, a.get(name), b.get(name)) for name in sorted({*a, *b}))
    return [difference for difference in found if difference]


def _difference(name: str, old: Lesson | None, new: Lesson | None) -> Difference | None:
    if new is None:
        return Difference(name, "deleted")
    if old is None:
        return Difference(name, "added", lists=_lists(None, new))
    if old.status == "active" and new.status != "active":
        reason = new.text_field("archived_reason")
        return Difference(
            name, "promoted" if reason.startswith(PROMOTED_TO) else "archived", reason
        )
    lists = _lists(old, new)
    text_changed = _text(old) != _text(new)
    if old.status != "active" and new.status == "active":
        return Difference(name, "restored", lists=lists, text_changed=text_changed)
    if lists or text_changed or old.fields != new.fields:
        return Difference(name, "edited", lists=lists, text_changed=text_changed)
    return None


def _text(lesson: Lesson) -> list[str]:
    return [lesson.body, lesson.text_field("description")]


def _lists(old: Lesson | None, new: Lesson) -> list[ListEdit]:
    edits = (
        ListEdit(new.name, name, tuple(old.items(name) if old else ()), tuple(new.items(name)))
        for name in new.format.lists
    )
    return [edit for edit in edits if not edit.changes_nothing]


@dataclass(frozen=True)
class LessonShare:
    """One lesson's part in one side."""

    matched_sessions: int = 0
    injections: int = 0
    tokens: int = 0
    tp: int = 0
    fp: int = 0


@dataclass(frozen=True)
class Side:
    """One lesson set, with its lessons under the names that they have in this workspace."""

    name: str
    library: dict[str, Lesson]
    shares: dict[str, LessonShare]
    scores: SuiteScores
    summary: ReplaySummary
    """Without private labels, so that every machine gives the same."""

    @property
    def lessons(self) -> int:
        return sum(lesson.status == "active" for lesson in self.library.values())

    @property
    def matches(self) -> int:
        return sum(share.matched_sessions for share in self.shares.values())


@dataclass(frozen=True)
class LessonShift:
    """A lesson whose share differs between the sides. None stands for a side without it."""

    lesson: str
    a: LessonShare | None
    b: LessonShare | None

    def change(self, figure: str) -> int:
        before: int = getattr(self.a or LessonShare(), figure)
        after: int = getattr(self.b or LessonShare(), figure)
        return after - before


@dataclass(frozen=True)
class Comparison:
    """Two lesson sets' figures, what was changed, and the lessons that move the figures."""

    sessions: int
    scenarios: int
    a: Side
    b: Side
    lessons: list[LessonShift]
    differences: list[Difference]
    shifts: list[Shift]
    leaves_out_labels: bool


def compare(saved: Study, a: str, b: str, draft: Study | None = None) -> Comparison:
    old = _side(saved, a, draft)
    new = _side(saved, b, draft)
    names = sorted(old.shares | new.shares)
    shifts = [LessonShift(name, old.shares.get(name), new.shares.get(name)) for name in names]
    shifts = [shift for shift in shifts if any(map(shift.change, _BLAMED_FIGURES))]
    shifts.sort(key=lambda shift: [-abs(shift.change(figure)) for figure in _BLAMED_FIGURES])
    return Comparison(
        sessions=len(saved.history),
        scenarios=len(saved.suite.files.shared),
        a=old,
        b=new,
        lessons=shifts,
        differences=differences(old.library, new.library),
        shifts=ScoreDiff(old.scores, new.scores).shifts,
        leaves_out_labels=bool(saved.judgements),
    )


def _side(saved: Study, given: str, draft: Study | None) -> Side:
    if given == "saved":
        return _measure(saved, given)
    if given == "draft" and draft:
        return _measure(draft, given)
    with tempfile.TemporaryDirectory(prefix="lessonlab-") as folder:
        scratch = Path(folder).resolve()
        files = Files(workspace_for(saved.workspace, given, scratch))
        snapshot = Snapshot(files, saved.snapshot.in_use)
        return _measure(saved.with_snapshot(snapshot), given, partial(_real_name, saved, scratch))


def _real_name(saved: Study, scratch: Path, name: str) -> str:
    """Name a copy below `scratch` as its original is named, so that both sides agree."""
    path = Path(name)
    if path.is_relative_to(scratch):
        path = Path(saved.workspace.root.anchor, path.relative_to(scratch))
    return saved.workspace.name_of(path)


def _measure(study: Study, name: str, real_name: Callable[[str], str] = str) -> Side:
    scores = study.scores.shared
    shares = {}
    for lesson in study.library:
        share = _share(study, lesson.name)
        # A retired lesson that a runtime loads all the same takes its share of the blame.
        if lesson.status == "active" or share != LessonShare():
            shares[real_name(lesson.name)] = share
    lessons = {real_name(lesson.name): lesson for lesson in study.library}
    results = [
        replace(
            result,
            false_hits=list(map(real_name, result.false_hits)),
            misses=list(map(real_name, result.misses)),
        )
        for result in scores.results
    ]
    summary = ReplaySummary.of(study.without_labels())
    return Side(name, lessons, shares, SuiteScores(results), summary)


def _share(study: Study, lesson: str) -> LessonShare:
    spend = study.cost.by_lesson.get(lesson, Spend(0, 0))
    counts = study.scores.shared.by_lesson.get(lesson, HitCounts())
    matched = len(study.tally.matched(lesson))
    return LessonShare(matched, spend.injections, spend.tokens, counts.tp, counts.fp)


def masked_hits(study: Study, differences: Sequence[Difference], most: int) -> dict[str, list[str]]:
    """Quote the latest hits of each keyword that was added."""
    if not most:
        return {}
    lists = (items for one in differences for items in one.lists if items.field == "keywords")
    return {keyword: _hits(study, keyword, most) for items in lists for keyword in items.added}


def _hits(study: Study, keyword: str, most: int) -> list[str]:
    queries = queries_for(Channel.KEYWORD, [keyword])
    quoted = (each.excerpt for each in examples(study, matching(study, queries), queries, most))
    return [own.before[-_SHOWN:] + own.hit + own.after[:_SHOWN] for own in quoted if own.hit]
