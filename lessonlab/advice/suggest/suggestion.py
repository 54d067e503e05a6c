"""One suggestion, and the record of those that the user has dismissed."""

import json
import re
import shlex
from dataclasses import dataclass, field
from typing import Literal

from lessonlab.advice.impact import Impact
from lessonlab.advice.keywords.proposal import Keyword
from lessonlab.advice.suggest.gain import Gain
from lessonlab.advice.suggest.hook_replay import HookReplay
from lessonlab.changes.draft import ListEdit
from lessonlab.errors import LabError
from lessonlab.replay.searcher import Example
from lessonlab.workspace.root import Workspace
from lessonlab.workspace.storage import claim_state, digest, write_private

Kind = Literal[
    "missed",
    "broad",
    "dead",
    "blind-spot",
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
Action = Literal["promote", "archive", "judge", "hook"]
WHOLE_LIBRARY = ""
"""The `lesson` of a suggestion that is about no one lesson."""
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
    gain: Gain = field(default_factory=Gain)
    edit: ListEdit | None = None
    action: Action | None = None
    """The step to take, where no edit is the answer."""
    examples: list[Example] = field(default_factory=list)
    """The hits that bear out the message."""
    example_lessons: list[str] = field(default_factory=list)
    """For the whole library, the lesson of each example."""
    keywords: dict[str, Keyword] = field(default_factory=dict)
    """The chooser's evidence on each keyword, if the edit is the chooser's."""
    impact: Impact | None = None
    hook_replay: HookReplay | None = None
    """The before-and-after, where the cure is another hook."""
    priority: int = 0
    """Its place among all the suggestions, from 1."""

    @property
    def key(self) -> str:
        return f"{self.kind}:{self.lesson}:{self.subject}"

    @property
    def id(self) -> str:
        return digest(self.key)[:6]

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
        """A stored `broad` or `dead` key may name keywords, but it holds for its whole lesson."""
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
