"""One suggestion, and how some are written."""

import shlex
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

import msgspec

from lessonlab.advice.check.finding import Finding
from lessonlab.advice.edit.effect import EditEffect
from lessonlab.advice.keywords.chooser import Keyword
from lessonlab.advice.session_matches import queries_in
from lessonlab.changes.draft import Draft, Edit, ListEdit
from lessonlab.changes.plan import Plan
from lessonlab.changes.saving import merge_lessons, save_draft
from lessonlab.lessons.lesson import Lesson
from lessonlab.replay.searcher import Example
from lessonlab.study.relevance import LikelyMoments
from lessonlab.study.study import Study
from lessonlab.workspace.storage import digest

SuggestionKind = Literal[
    "repair",
    "missed",
    "broad",
    "dead",
    "scaffold",
    "categories",
    "overlap",
    "delivery",
    "duplicate",
    "harmful",
    "costly",
    "dormant",
]
SuggestedAction = Literal["archive", "merge", "judge", "hook"]
WHOLE_LIBRARY = ""
"""The `lesson` of a suggestion that is about no one lesson."""
RIGHT_HIT_TOKENS = 5_000
"""What one right hit is worth. Assumed: a few wrong injections are a fair price for it."""
_EXAMPLES = 6


class DuplicatePair(NamedTuple):
    """Two lessons that state one rule. A merge gives the first the triggers of both."""

    kept: Lesson
    archived: Lesson


@dataclass
class Suggestion:
    """Something worth changing, with the evidence and what the change would gain."""

    kind: SuggestionKind
    lesson: str
    subject: str
    """What tells it from others of its kind and lesson, such as a keyword."""
    message: str
    promise: int = 0
    """About the most that it can be worth, in tokens. This ranks it until it is measured."""
    edit: ListEdit | None = None
    repairs: tuple[Edit, ...] = ()
    """Edits that are not to a list, such as those without which no runtime would read the edit."""
    findings: tuple[Finding, ...] = ()
    """The faults that a `repair` cures."""
    pair: DuplicatePair | None = None
    is_safe: bool = False
    """Whether `tidy` ticks it."""
    doubt: str | None = None
    """Why `tidy` does not."""
    action: SuggestedAction | None = None
    """The step to take, where no edit is the answer."""
    examples: list[Example] = field(default_factory=list)
    """The hits that bear out the message."""
    example_lessons: list[str] = field(default_factory=list)
    """For the whole library, the lesson of each example."""
    keywords: dict[str, Keyword] = field(default_factory=dict)
    """The chooser's evidence on each keyword, if the edit is the chooser's."""
    effect: EditEffect | None = None
    """None until it is measured, and where the step changes nothing by itself."""
    priority: int = 0
    """Its place among all the suggestions, from 1."""

    @property
    def key(self) -> str:
        return f"{self.kind}:{self.lesson}:{self.subject}"

    @property
    def id(self) -> str:
        return digest(self.key)[:6]

    @property
    def edits(self) -> tuple[Edit, ...]:
        return (*self.repairs, self.edit) if self.edit else self.repairs

    @property
    def lessons(self) -> list[str]:
        """Those that taking it changes."""
        return [lesson.name for lesson in self.pair] if self.pair else [self.lesson]

    @property
    def can_apply(self) -> bool:
        return bool(self.edits or self.pair)

    @property
    def comment(self) -> str:
        """What the lesson's author wrote about the keywords that it removes."""
        return " ".join(dict.fromkeys(k.comment for k in self.keywords.values() if k.comment))

    @property
    def is_past_budget(self) -> bool:
        return any(keyword.is_past_budget for keyword in self.keywords.values())

    @property
    def dismissal_keys(self) -> list[str]:
        """Any of these dismisses it. One holds for all that the chooser says of a lesson."""
        if self.keywords:
            return [*(f"{kind}:{self.lesson}:" for kind in ("broad", "dead", "missed")), self.key]
        return [*(finding.key for finding in self.findings), self.key]

    def is_dismissed(self, dismissed: Collection[str]) -> bool:
        return any(key in dismissed for key in self.dismissal_keys)

    def leaving(self, left: Collection[str]) -> "Suggestion":
        """Return it unmeasured, with these items of its edit neither added nor removed."""
        assert self.edit
        kept = [item for item in self.edit.before if item in self.edit.after or item in left]
        added = [item for item in self.edit.added if item not in left]
        edit = msgspec.structs.replace(self.edit, after=(*kept, *added))
        return replace(self, edit=edit, effect=None)

    @property
    def is_note(self) -> bool:
        """Whether there is nothing to do about it."""
        return self.kind == "dormant"

    @property
    def command(self) -> str:
        """The next step, on the command line."""
        if self.can_apply:
            return f"lessonlab suggest --apply {self.id}"
        if self.action == "hook":
            return "lessonlab hook install --dry-run"
        return f"lessonlab {self.action or 'edit'} {shlex.quote(self.lesson)}"


def pick_examples(examples: Iterable[Example]) -> list[Example]:
    """Return the first few that would not look alike on one line."""
    found: dict[str, Example] = {}
    for example in examples:
        excerpt = example.excerpt
        found.setdefault(excerpt.before[-10:] + excerpt.hit + excerpt.after[:20], example)
        if len(found) == _EXAMPLES:
            break
    return list(found.values())


def quote_matches(study: Study, name: str, matches: LikelyMoments) -> list[Example]:
    """Quote the first few of a lesson's matches."""
    queries = queries_in(study, name)
    quoted = (
        study.searcher.example(session, piece, queries) for session, piece, _ in matches.each()
    )
    return pick_examples(quoted)


def plan_suggestions(plan: Plan, suggestions: Sequence[Suggestion]) -> None:
    """Plan their edits, and then their merges, which so carry over the edited triggers."""
    save_draft(plan, Draft().plus(edit for each in suggestions for edit in each.edits))
    for suggestion in suggestions:
        if suggestion.pair:
            merge_lessons(plan, *suggestion.lessons)
