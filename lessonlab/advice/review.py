"""Gathers all that is worth doing into one list: faults, broken rules, fixes and failures."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from enum import IntEnum
from itertools import filterfalse
from typing import Literal

from lessonlab.advice.check.checker import check, with_history_findings
from lessonlab.advice.check.finding import Finding
from lessonlab.advice.failures.coverage import FailureRow, measured, recurring_failures
from lessonlab.advice.failures.drafting import is_clients_own
from lessonlab.advice.suggest.adviser import find_notes, find_suggestions
from lessonlab.advice.suggest.runtime import find_runtime_faults
from lessonlab.advice.suggest.suggestion import WHOLE_LIBRARY, SuggestedAction, Suggestion
from lessonlab.advice.suggest.tidy import Checklist, suggest_repair
from lessonlab.replay.calls.causes import FailureKind
from lessonlab.study.followed import Followed
from lessonlab.study.study import Study

ReviewStep = SuggestedAction | Literal["take", "edit", "open", "breaches", "draft", "sessions"]
"""What leads to an item's cure."""


class Topic(IntEnum):
    """The parts of the list, in order."""

    URGENT = 1
    BROKEN_RULE = 2
    DEAD_PATH = 3
    FIX = 4
    ADVICE = 5
    FAILURE = 6
    WARNING = 7
    NOTE = 8


_TOPIC_OF_SEVERITY = {"error": Topic.URGENT, "warning": Topic.WARNING, "info": Topic.NOTE}


@dataclass(frozen=True)
class Item:
    """One line of the list."""

    key: str
    topic: Topic
    lesson: str
    """The lesson, section or file that it is about. Empty if there is none."""
    step: ReviewStep | None
    source: Finding | Suggestion | FailureRow | Followed

    @property
    def fix(self) -> Suggestion | None:
        """What a tick writes, if it can be ticked."""
        if self.step != "take":
            return None
        if isinstance(self.source, Finding):
            return suggest_repair(self.source)
        assert isinstance(self.source, Suggestion)
        return self.source

    @property
    def dismissal_keys(self) -> list[str]:
        """Any of these dismisses it."""
        return self.source.dismissal_keys if isinstance(self.source, Suggestion) else [self.key]

    def is_dismissed(self, dismissed: Collection[str]) -> bool:
        return any(key in dismissed for key in self.dismissal_keys)


def find_items(study: Study, read_dismissed: Callable[[], Collection[str]]) -> Iterator[list[Item]]:
    """Yield the items in batches, the quickest to find first."""
    findings = with_history_findings(check(study.snapshot), study)
    yield [*(_finding_item(study, finding) for finding in findings), *_find_broken_rules(study)]
    yield list(map(_suggestion_item, find_runtime_faults(study)))
    yield list(_find_failures(study))
    yield _find_fixes(study, Checklist(study, read_dismissed()))


def _find_fixes(study: Study, checklist: Checklist) -> list[Item]:
    """List the checklist's lines and the other suggestions. Lessons with a tick come first."""
    lines = {line.key: line for line in checklist.lines}
    offered = {(line.lesson, text) for line in checklist.lines for text in line.keywords}

    def is_listed(suggestion: Suggestion) -> bool:
        if suggestion.keywords or suggestion.key in lines or suggestion.lesson == WHOLE_LIBRARY:
            return True
        edit = suggestion.edit
        changed = {(edit.lesson, text) for text in edit.added + edit.removed} if edit else set()
        return bool(changed) and changed <= offered

    suggestions = find_suggestions(study, checklist.fixes)
    found = [*lines.values(), *filterfalse(is_listed, suggestions), *find_notes(study, suggestions)]
    promise = {each.lesson: each.promise for each in sorted(found, key=lambda each: each.promise)}
    ticked = {each.lesson for each in checklist.select(checklist.ticked)}
    found.sort(key=lambda each: (each.lesson not in ticked, -promise[each.lesson], each.lesson))
    return list(map(_suggestion_item, found))


def worst_first(batches: Iterable[list[Item]]) -> list[Item]:
    """Join batches by topic. A repair on the checklist stands for the findings that it cures."""
    items = [item for batch in batches for item in batch]
    suggestions = (item.source for item in items if isinstance(item.source, Suggestion))
    cured = {finding.key for suggestion in suggestions for finding in suggestion.findings}
    kept = (item for item in items if item.key not in cured)
    # The hook's items come early, but a file that does not load is worse.
    return sorted(kept, key=lambda item: (item.topic, item.step == "hook"))


def fixes_of(items: Iterable[Item]) -> list[Suggestion]:
    return [fix for item in items if (fix := item.fix)]


def find_rule_in(study: Study, file: str) -> str | None:
    """Name the lesson that is this file, or else a section of it."""
    names = [*study.library.lessons, *study.library.sections]
    return next((name for name in names if name == file or name.startswith(f"{file}#")), None)


def _finding_item(study: Study, finding: Finding) -> Item:
    step: ReviewStep | None = None
    if finding.fixable:
        step = "archive" if finding.archives else "take"
    elif find_rule_in(study, finding.file):
        step = "open"
    topic = _TOPIC_OF_SEVERITY[finding.severity]
    if finding.code == "missing-path":
        topic = Topic.DEAD_PATH
    return Item(finding.key, topic, finding.file, step, finding)


def _find_broken_rules(study: Study) -> list[Item]:
    active = (rule.name for rule in study.library.checked if rule.status == "active")
    broken = {name: own for name in active if (own := study.followed(name)) and own.broken}
    return [
        Item(f"broken:{name}:", Topic.BROKEN_RULE, name, "breaches", broken[name])
        for name in sorted(broken, key=lambda name: -broken[name].broken)
    ]


def _find_failures(study: Study) -> Iterator[Item]:
    failures = sorted(recurring_failures(study.history), key=is_clients_own)
    for row in measured(study, failures):
        lesson = row.covers[0].lesson if row.covers else WHOLE_LIBRARY
        step: ReviewStep = "edit" if lesson else "draft"
        if is_clients_own(row.failure):
            step = "sessions"
        is_mistake = row.failure.cause.sort is FailureKind.MISTAKE
        yield Item(row.failure.key, Topic.FAILURE if is_mistake else Topic.NOTE, lesson, step, row)


def _suggestion_item(suggestion: Suggestion) -> Item:
    topic = Topic.FIX if suggestion.can_apply else Topic.ADVICE
    cures_an_error = any(finding.severity == "error" for finding in suggestion.findings)
    if suggestion.is_note:
        topic = Topic.NOTE
    elif cures_an_error or suggestion.kind == "harmful" or suggestion.action == "hook":
        topic = Topic.URGENT
    step: ReviewStep | None = "take" if suggestion.can_apply else suggestion.action
    if step is None and suggestion.lesson != WHOLE_LIBRARY:
        step = "edit"
    return Item(suggestion.key, topic, suggestion.lesson, step, suggestion)
