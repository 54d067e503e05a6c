"""One suggestion, and the record of those that the user has dismissed."""

import json
import re
import shlex
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Literal

import msgspec

from lessonlab.advice.edit.effect import EditEffect
from lessonlab.advice.keywords.chooser import Keyword
from lessonlab.changes.draft import Edit, ListEdit
from lessonlab.errors import LabError
from lessonlab.replay.searcher import Example
from lessonlab.workspace.root import Workspace
from lessonlab.workspace.storage import claim_state, digest, write_private

Kind = Literal[
    "missed",
    "broad",
    "dead",
    "scaffold",
    "categories",
    "overlap",
    "delivery",
    "duplicate",
    "co-firing",
    "harmful",
    "costly",
    "dormant",
]
Action = Literal["archive", "judge", "hook"]
WHOLE_LIBRARY = ""
"""The `lesson` of a suggestion that is about no one lesson."""
RIGHT_HIT_TOKENS = 5_000
"""What one right hit is worth. Assumed: a few wrong injections are a fair price for it."""
DISMISSED_FORMAT = 1
_KEYWORDS_IN_KEY = re.compile(r"^((?:broad|dead):.*?\.mdc?:).+")


@dataclass
class Suggestion:
    """Something worth changing, with the evidence and what the change would gain."""

    kind: Kind
    lesson: str
    subject: str
    """What tells it from others of its kind and lesson, such as a keyword."""
    message: str
    promise: int = 0
    """About the most that it can be worth, in tokens. This ranks it until it is measured."""
    edit: ListEdit | None = None
    repairs: tuple[Edit, ...] = ()
    """Those without which no runtime would read the edit."""
    is_safe: bool = False
    """Whether `tidy` takes it."""
    action: Action | None = None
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
        return (*self.repairs, self.edit) if self.edit else ()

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
        if self.edit:
            return f"lessonlab suggest --apply {self.id}"
        if self.action == "hook":
            return "lessonlab hook install"
        return f"lessonlab {self.action or 'edit'} {shlex.quote(self.lesson)}"


class Dismissals:
    """The keys of what the user does not want to see again."""

    def __init__(self, workspace: Workspace) -> None:
        self._root = workspace.root
        self._path = workspace.state / "dismissed.json"

    def keys(self) -> set[str]:
        """Read the keys. A `broad` or `dead` one may name keywords, but holds for its lesson."""
        try:
            stored = json.loads(self._path.read_bytes())["dismissed"]
            return {_KEYWORDS_IN_KEY.sub(r"\1", key) for key in stored}
        except FileNotFoundError:
            return set()
        except (ValueError, KeyError, TypeError):
            raise LabError(f"{self._path} is damaged. Move it away to carry on.") from None

    def set(self, key: str, *, dismissed: bool) -> None:
        keys = self.keys() | {key} if dismissed else self.keys() - {key}
        stored = {"format": DISMISSED_FORMAT, "dismissed": sorted(keys)}
        claim_state(self._root)
        write_private(self._path, [json.dumps(stored, indent=1).encode()])
