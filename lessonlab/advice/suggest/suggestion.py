"""One suggestion, and the record of those that the user has dismissed."""

import json
from dataclasses import dataclass, field

from lessonlab.advice.impact import Impact
from lessonlab.changes.draft import ListEdit
from lessonlab.errors import LabError
from lessonlab.replay.searcher import Example
from lessonlab.workspace.root import Workspace
from lessonlab.workspace.storage import claim_state, digest, write_private

KINDS = (
    "missed",
    "broad",
    "dead",
    "blind-spot",
    "scaffold",
    "categories",
    "overlap",
    "duplicate",
    "co-firing",
    "harmful",
    "costly",
    "dormant",
)
"""In priority order."""
DISMISSED_FORMAT = 1


@dataclass
class Suggestion:
    kind: str
    lesson: str
    subject: str
    """The keyword or other lesson that it is about."""
    message: str
    weight: float = 0.0
    """Orders suggestions of one kind."""
    edit: ListEdit | None = None
    action: str | None = None
    """`promote`, `archive` or `judge`, where no edit is the answer."""
    examples: list[Example] = field(default_factory=list)
    impact: Impact | None = None

    @property
    def priority(self) -> int:
        return KINDS.index(self.kind) + 1

    @property
    def key(self) -> str:
        return f"{self.kind}:{self.lesson}:{self.subject}"

    @property
    def id(self) -> str:
        return digest(self.key)[:6]


class Dismissals:
    def __init__(self, workspace: Workspace) -> None:
        self._root = workspace.root
        self._path = workspace.state / "dismissed.json"

    def keys(self) -> set[str]:
        try:
            return set(json.loads(self._path.read_bytes())["dismissed"])
        except FileNotFoundError:
            return set()
        except (ValueError, KeyError, TypeError):
            raise LabError(f"{self._path} is damaged. Move it away to carry on.") from None

    def set(self, key: str, *, dismissed: bool) -> None:
        keys = self.keys() | {key} if dismissed else self.keys() - {key}
        stored = {"format": DISMISSED_FORMAT, "dismissed": sorted(keys)}
        claim_state(self._root)
        write_private(self._path, [json.dumps(stored, indent=1).encode()])
