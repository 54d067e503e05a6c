"""Two lesson sets side by side, on the same scenarios and sessions."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from lessonlab.advice.compare.lesson_sets import workspace_for
from lessonlab.evidence.cost import Spend
from lessonlab.evidence.estimates import precision_without_labels
from lessonlab.evidence.precision import Precision
from lessonlab.evidence.study import Study
from lessonlab.lessons.files import Files
from lessonlab.runtimes.snapshot import Snapshot
from lessonlab.scenarios.scoring import Counts

_BLAMED_FIGURES = ("fp", "matched_sessions", "injections", "tokens", "tp")


@dataclass(frozen=True)
class Share:
    """One lesson's part in one side."""

    matched_sessions: int = 0
    injections: int = 0
    tokens: int = 0
    tp: int = 0
    fp: int = 0


@dataclass(frozen=True)
class Side:
    """One lesson set's figures."""

    name: str
    lessons: int
    precision: float | None
    recall: float | None
    f1: float | None
    totals: Counts
    matches: int
    injections: int
    tokens: int
    estimate: Precision | None
    """The share of its injections that look right."""


@dataclass(frozen=True)
class Blame:
    """A lesson whose share differs between the sides. None stands for a side without it."""

    lesson: str
    a: Share | None
    b: Share | None

    def change(self, figure: str) -> int:
        before: int = getattr(self.a or Share(), figure)
        after: int = getattr(self.b or Share(), figure)
        return after - before


@dataclass(frozen=True)
class Comparison:
    sessions: int
    scenarios: int
    a: Side
    b: Side
    lessons: list[Blame]


def compare(saved: Study, a: str, b: str, draft: Study | None = None) -> Comparison:
    side_a, shares_a = _side(saved, a, draft)
    side_b, shares_b = _side(saved, b, draft)
    names = sorted(shares_a | shares_b)
    blames = [Blame(name, shares_a.get(name), shares_b.get(name)) for name in names]
    blames = [blame for blame in blames if any(map(blame.change, _BLAMED_FIGURES))]
    blames.sort(key=lambda blame: [-abs(blame.change(figure)) for figure in _BLAMED_FIGURES])
    return Comparison(len(saved.history), len(saved.suite.files.shared), side_a, side_b, blames)


def _side(saved: Study, given: str, draft: Study | None) -> tuple[Side, dict[str, Share]]:
    if given == "saved":
        return _measure(saved, given)
    if given == "draft" and draft:
        return _measure(draft, given)
    with tempfile.TemporaryDirectory(prefix="lessonlab-") as folder:
        scratch = Path(folder).resolve()
        files = Files(workspace_for(saved.workspace, given, scratch))
        snapshot = Snapshot(files, saved.snapshot.in_use)
        side, shares = _measure(saved.with_snapshot(snapshot), given)
    return side, {_real_name(saved, name, scratch): share for name, share in shares.items()}


def _real_name(saved: Study, name: str, scratch: Path) -> str:
    """A lesson outside its workspace has an absolute name, which must be alike on both sides."""
    path = Path(name)
    if path.is_relative_to(scratch):
        path = Path(saved.workspace.root.anchor, path.relative_to(scratch))
    return saved.workspace.name_of(path)


def _measure(study: Study, name: str) -> tuple[Side, dict[str, Share]]:
    active = {lesson.name for lesson in study.library if lesson.status == "active"}
    scores = study.scores.shared
    total = study.cost.total
    # A retired lesson that a runtime loads all the same takes its share of the blame.
    shares = {lesson.name: _share(study, lesson.name) for lesson in study.library}
    shares = {own: share for own, share in shares.items() if own in active or share != Share()}
    side = Side(
        name,
        lessons=len(active),
        precision=scores.precision,
        recall=scores.recall,
        f1=scores.f1,
        totals=scores.totals,
        matches=sum(share.matched_sessions for share in shares.values()),
        injections=total.injections,
        tokens=total.tokens,
        estimate=precision_without_labels(study),
    )
    return side, shares


def _share(study: Study, lesson: str) -> Share:
    spend = study.cost.by_lesson.get(lesson, Spend(0, 0))
    counts = study.scores.shared.by_lesson.get(lesson, Counts())
    matched = len(study.tally.matched(lesson))
    return Share(matched, spend.injections, spend.tokens, counts.tp, counts.fp)
