"""One queue of findings and suggestions, worst first."""

from dataclasses import dataclass

from lessonlab.advice.check.checker import check
from lessonlab.advice.check.finding import Finding
from lessonlab.advice.suggest.gather import suggest
from lessonlab.advice.suggest.suggestion import Suggestion
from lessonlab.changes.draft import Edit
from lessonlab.evidence.study import Study


@dataclass(frozen=True)
class Item:
    key: str
    kind: str
    lesson: str
    message: str
    edits: tuple[Edit, ...]
    action: str | None
    source: Finding | Suggestion

    @property
    def is_minor(self) -> bool:
        return self.kind in ("info", "dormant")


def finding_items(study: Study) -> list[Item]:
    return list(map(_finding_item, check(study.snapshot)))


def _finding_item(finding: Finding) -> Item:
    key = f"{finding.code}:{finding.file}:{finding.message}"
    action = "archive" if finding.archives else None
    return Item(
        key, finding.severity, finding.file, finding.message, finding.edits, action, finding
    )


def review_queue(study: Study) -> list[Item]:
    suggestions = (
        Item(s.key, s.kind, s.lesson, s.message, (s.edit,) if s.edit else (), s.action, s)
        for s in suggest(study)
    )
    return sorted([*finding_items(study), *suggestions], key=lambda item: item.is_minor)
