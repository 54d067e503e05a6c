"""What every runtime has in common."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lessonlab.lessons.files import Files
from lessonlab.matching.corpus import Array, Corpus, Kind, Piece, build_corpus
from lessonlab.matching.queries import Query
from lessonlab.transcripts.session import Reading, Session, Source
from lessonlab.workspace.root import Workspace
from lessonlab.workspace.storage import digest


class Channel(IntEnum):
    """Ways to score, in the order that a runtime lists them."""

    KEYWORD = 0
    PATTERN = 1
    SKILL_NAME = 2
    TOOL = 3
    DESCRIPTOR = 4
    SEMANTIC = 5

    @property
    def label(self) -> str:
        return self.name.lower().replace("_", " ")

    @classmethod
    def first_of(cls, bits: int) -> "Channel":
        return cls((bits & -bits).bit_length() - 1)


TRIGGER_WEIGHTS = (1.0, 1.0, 1.5, 2.0)


class Fate(IntEnum):
    """What became of a lesson that scored at a step."""

    INJECTED = 0
    ALREADY_INJECTED = 1
    STEP_LIMIT = 2
    SESSION_LIMIT = 3
    TURN_LIMIT = 4
    PAUSE = 5
    CATEGORY = 6
    HARNESS = 7
    HOLDOUT = 8
    RUNTIME_OFF = 9


FIRING = np.dtype(
    [
        ("step", "i4"),
        ("rule", "i4"),
        ("score", "f4"),
        ("overlap", "f4"),  # The BM25 score, if it passed.
        ("channels", "u1"),  # One bit for each Channel.
        ("fate", "u1"),
    ]
)


class Trigger(NamedTuple):
    channel: Channel
    text: str
    query: Query

    @property
    def label(self) -> str:
        return f"{('keyword', 'pattern', 'skill', 'tool')[self.channel]}:{self.text}"


class Rule(NamedTuple):
    """A lesson as one runtime loaded it."""

    name: str
    triggers: tuple[Trigger, ...]
    document: tuple[str, ...] = ()
    descriptors: tuple[tuple[str, ...], ...] = ()
    """The descriptor words of its name, description and tags."""
    categories: tuple[str, ...] = ()
    other_harness: bool = False
    held_out: bool = False
    bonus: float = 0.0

    def texts(self, channel: Channel) -> list[str]:
        return [trigger.text for trigger in self.triggers if trigger.channel == channel]


class Skip(NamedTuple):
    """Why a runtime did not load a file. `by` names the file that took its place."""

    code: str
    reason: str
    by: str | None = None


class Policy(NamedTuple):
    """A runtime's settings, and the what-ifs that a replay can try."""

    enabled: bool = True
    per_session: int = 20
    per_turn: int = 0
    silenced: tuple[tuple[Kind, Channel], ...] = ()
    least_z: float | None = None


@dataclass
class LoadedLibrary:
    """A library as one runtime sees it."""

    runtime: str
    rules: list[Rule] = field(default_factory=list)
    policy: Policy = field(default_factory=Policy)
    skipped: dict[str, Skip] = field(default_factory=dict)
    crashes: dict[str, str] = field(default_factory=dict)
    """Files that stop the runtime from injecting anything, and how."""
    tokens: dict[str, int] = field(default_factory=dict)
    manifests: dict[str, str] = field(default_factory=dict)
    """For each skill that an index.json describes, that file's path."""

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {rule.name: n for n, rule in enumerate(self.rules)}

    def rule(self, name: str) -> Rule | None:
        return self.rules[self.numbers[name]] if name in self.numbers else None

    @cached_property
    def uses(self) -> dict[Query, list[tuple[int, int]]]:
        """For each query, the (rule, channel) pairs that it scores for."""
        uses: dict[Query, list[tuple[int, int]]] = {}
        for number, rule in enumerate(self.rules):
            for channel, _, query in rule.triggers:
                uses.setdefault(query, []).append((number, int(channel)))
        return uses

    @cached_property
    def queries(self) -> list[Query]:
        return list(self.uses)

    @property
    def injects(self) -> bool:
        return self.policy.enabled and not self.crashes

    @cached_property
    def fingerprint(self) -> str:
        """Equal for two libraries that replay alike."""
        return digest(self.runtime, self.policy, self.injects, self.rules)

    def for_replay(self) -> "LoadedLibrary":
        return LoadedLibrary(self.runtime, self.rules, self.policy, crashes=self.crashes)


def _compute_afresh(name: str, compute: Callable[[], Array]) -> Array:
    return compute()


class Replay(NamedTuple):
    """All that selection needs. `hits` follows the order of `loaded.queries`."""

    loaded: LoadedLibrary
    corpus: Corpus
    hits: Sequence[Array]
    categories: Sequence[str | None]
    explain: bool = False
    """Also report the lessons that were held back."""
    remembered: Callable[[str, Callable[[], Array]], Array] = _compute_afresh
    """Keeps a table for this corpus under a name, between replays."""


@dataclass(frozen=True)
class Runtime:
    name: str
    harness: str
    folders: Callable[[Workspace], list[Path]]
    load: Callable[[Files], LoadedLibrary]
    trigger: Callable[[Channel, str], Trigger]
    pieces: Callable[[Session | Reading, str], list[Piece]]
    """Takes the hook's tool matcher too."""
    select: Callable[[Replay], Array]
    unread: Mapping[int, str]
    """For each Source that it does not read in full, the words that say so."""
    never_reads: tuple[Source, ...]
    windowed: bool = False
    word_overlap: bool = False

    def corpus(self, sessions: Sequence[list[Piece]]) -> Corpus:
        return build_corpus(sessions, windowed=self.windowed, with_terms=self.word_overlap)


def is_held_out(setting: str, path: str, lesson_id: object) -> bool:
    """Whether a comma-separated holdout list names this lesson."""
    if not setting:
        return False
    file = Path(path.lower())
    stem = file.parent.name if file.name == "skill.md" else file.stem
    names = {file.as_posix(), file.name, stem, str(lesson_id or "").strip().lower()}
    for token in filter(None, (t.strip().lower().replace("\\", "/") for t in setting.split(","))):
        is_path = "/" in token or token.endswith(".md")
        if token in names or (is_path and file.as_posix().endswith("/" + token.lstrip("./"))):
            return True
    return False
