"""One queue of findings and suggestions, worst first."""

from dataclasses import dataclass

from lessonlab.advice.check.checker import check, with_history_findings
from lessonlab.advice.check.finding import Finding
from lessonlab.advice.suggest.suggestion import Action, Suggestion
from lessonlab.changes.draft import Edit
from lessonlab.study.study import Study


@dataclass(frozen=True)
class Item:
    """A finding or a suggestion, in the terms that they share."""

    key: str
    kind: str
    """A suggestion's kind, or a finding's severity."""
    lesson: str
    message: str
    edits: tuple[Edit, ...]
    action: Action | None
    is_minor: bool
    source: Finding | Suggestion


def finding_items(study: Study) -> list[Item]:
    return list(map(_finding_item, with_history_findings(check(study.snapshot), study)))


def _finding_item(finding: Finding) -> Item:
    return Item(
        key=finding.key,
        kind=finding.severity,
        lesson=finding.file,
        message=finding.message,
        edits=finding.edits,
        action="archive" if finding.archives else None,
        is_minor=finding.severity == "info",
        source=finding,
    )


def suggestion_item(suggestion: Suggestion) -> Item:
    return Item(
        key=suggestion.key,
        kind=suggestion.kind,
        lesson=suggestion.lesson,
        message=suggestion.message,
        edits=suggestion.edits,
        action=suggestion.action,
        is_minor=suggestion.is_note,
        source=suggestion,
    )


def worst_first(findings: list[Item], suggestions: list[Item]) -> list[Item]:
    """Errors, then suggestions by their gain, then warnings, then what is only worth knowing."""
    errors = [item for item in findings if item.kind == "error"]
    others = [item for item in findings if item.kind != "error"]
    return sorted([*errors, *suggestions, *others], key=lambda item: item.is_minor)
