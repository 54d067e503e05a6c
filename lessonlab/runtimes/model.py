"""The data that every runtime works with: lessons as loaded, and what became of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import blake2b
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol, TypeVar

import msgspec
import numpy as np
import stringzilla
from numpy.typing import NDArray

from lessonlab.checks.check import Check
from lessonlab.hook.selection import LessonFacts
from lessonlab.matching.arrays import Counts, Numbers, PieceMask, Scores
from lessonlab.matching.channels import Channel as Channel
from lessonlab.matching.channels import Fate as Fate
from lessonlab.matching.corpus import Corpus, Kind, Piece
from lessonlab.matching.hits import Hits
from lessonlab.matching.queries import Query, patterns_among
from lessonlab.matching.relevance.library_text import LibraryText
from lessonlab.runtimes.action_table import ActionTable
from lessonlab.transcripts.session import Message
from lessonlab.workspace.settings import HookSettings
from lessonlab.workspace.storage import digest

Table = TypeVar("Table")
TRIGGER_WEIGHTS = (1.0, 1.0, 1.5, 2.0)

FIRING = np.dtype(
    [
        ("step", "i4"),
        ("rule", "i4"),
        ("score", "f4"),
        ("bm25", "f4"),  # Its score on shared words: BM25 if that passed, or relevance.
        ("channels", "u1"),  # One bit for each Channel.
        ("fate", "u1"),
        ("as_pointer", "?"),
        ("point", "u1"),  # Kind.HOLD before its step, Kind.STOP after it, or 0 at the step.
    ]
)
FiringTable = NDArray[Any]
"""Rows of FIRING."""


def merged(some: FiringTable, others: FiringTable) -> FiringTable:
    """Merge two tables that have no step in common, in the order of the steps."""
    both = np.concatenate([some, others])
    return both.take(np.argsort(both["step"], kind="stable"))


class Trigger(NamedTuple):
    """A keyword, pattern, name or tool, with the search that finds it."""

    channel: Channel
    text: str
    query: Query

    @property
    def label(self) -> str:
        kind = "skill" if self.channel is Channel.SKILL_NAME else self.channel.label
        return f"{kind}:{self.text}"


class Rule(NamedTuple):
    """A lesson as one runtime loaded it."""

    name: str
    triggers: tuple[Trigger, ...]
    document: tuple[str, ...] = ()
    """The words that BM25 scores."""
    descriptors: tuple[tuple[str, ...], ...] = ()
    """The descriptor words of its name, description and tags."""
    categories: tuple[str, ...] = ()
    other_harness: bool = False
    held_out: bool = False
    bonus: float = 0.0
    facts: LessonFacts | None = None
    """What selection needs to know of it, under a runtime that scores relevance."""
    checks: tuple[Check, ...] = ()
    """Those whose breach brings it."""

    @property
    def by_relevance(self) -> bool:
        """Whether it can fire with no trigger."""
        return self.facts is not None and not self.facts.keywords_only

    def texts(self, channel: Channel) -> list[str]:
        return [trigger.text for trigger in self.triggers if trigger.channel == channel]


class Use(NamedTuple):
    """A rule, by its number, that a query scores for."""

    rule: int
    channel: int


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
    category: str | None = None
    """The category that the client's settings give to every session."""
    hook: HookSettings = HookSettings()


class Problem(NamedTuple):
    """Something wrong with how a runtime is set up."""

    file: Path
    line: int
    severity: Literal["error", "warning", "info"]
    code: str
    message: str
    cure: str


class Printed(NamedTuple):
    """A lesson's length in a hook's output, in the UTF-16 units that Claude Code counts."""

    heading: int
    body: int

    @classmethod
    def of(cls, heading: str, body_length: int) -> "Printed":
        return cls(utf16_length(heading), body_length)


class Arrivals(NamedTuple):
    """For each of some injections, its Delivery, and the tokens that reach the model."""

    delivery: Numbers
    tokens: Counts


def utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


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
    printed: dict[str, Printed] = field(default_factory=dict)
    is_heard: bool = True
    """Whether the client reads the runtime's output at all."""
    manifests: dict[str, str] = field(default_factory=dict)
    """For each skill that an index.json describes, that file's path."""
    text: LibraryText | None = None
    """What the lessons say, under a runtime that scores relevance."""
    is_draft: bool = False
    """Whether some of its files are not as they are on disk."""

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {rule.name: n for n, rule in enumerate(self.rules)}

    @cached_property
    def rule_tokens(self) -> Counts:
        return np.array([self.tokens.get(rule.name, 0) for rule in self.rules], np.int32)

    def rule(self, name: str) -> Rule | None:
        return self.rules[self.numbers[name]] if name in self.numbers else None

    @cached_property
    def uses(self) -> dict[Query, list[Use]]:
        uses: dict[Query, list[Use]] = {}
        for number, rule in enumerate(self.rules):
            for channel, _, query in rule.triggers:
                uses.setdefault(query, []).append(Use(number, int(channel)))
        return uses

    @cached_property
    def queries(self) -> list[Query]:
        """The distinct queries of all triggers, in the order of `uses`."""
        return list(self.query_numbers)

    @cached_property
    def _triggers(self) -> list[Trigger]:
        return [trigger for rule in self.rules for trigger in rule.triggers]

    @cached_property
    def _numbering(self) -> tuple[dict[Query, int], Numbers]:
        """Each query's number, and that of each trigger's. One pass, since a hash is slow."""
        numbers: dict[Query, int] = {}
        of_triggers = [numbers.setdefault(each.query, len(numbers)) for each in self._triggers]
        return numbers, np.array(of_triggers, np.int32)

    @property
    def query_numbers(self) -> dict[Query, int]:
        return self._numbering[0]

    @cached_property
    def patterns(self) -> set[str]:
        return patterns_among(self.queries)

    @cached_property
    def use_table(self) -> Numbers:
        """A row for each use: its query's number, its rule and its channel."""
        _, queries = self._numbering
        rules = np.repeat(np.arange(len(self.rules)), [len(rule.triggers) for rule in self.rules])
        channels = np.frombuffer(bytes([each.channel for each in self._triggers]), np.uint8)
        return np.column_stack([queries, rules, channels]).astype(np.int32)

    @cached_property
    def bonuses(self) -> Scores:
        return np.array([rule.bonus for rule in self.rules])

    def derived(self, derive: Callable[["LoadedLibrary"], Table]) -> Table:
        """Return what `derive` makes of the whole library. It is made once, for all the corpora."""
        if derive not in self._derived:
            self._derived[derive] = derive(self)
        value: Table = self._derived[derive]
        return value

    @cached_property
    def _derived(self) -> dict[object, Any]:
        return {}

    @property
    def injects(self) -> bool:
        return self.policy.enabled and not self.crashes

    @cached_property
    def fingerprint(self) -> str:
        """A digest that is equal for two libraries that replay alike."""
        try:
            rules = blake2b(msgspec.msgpack.encode(self.rules)).hexdigest()
        except UnicodeEncodeError:  # Half a surrogate pair needs the far slower way.
            rules = ascii(self.rules)
        return digest(self.runtime, self.policy, self.injects, rules, self.text)

    def for_replay(self) -> "LoadedLibrary":
        """Copy only what selection needs, to send to a worker."""
        bare = LoadedLibrary(
            self.runtime, self.rules, self.policy, crashes=self.crashes, text=self.text
        )
        bare.is_draft = self.is_draft
        bare.fingerprint = self.fingerprint
        return bare


class LoggedFacts(NamedTuple):
    """What a runtime's own log says of a session, and its transcript cannot."""

    withheld: frozenset[str] = frozenset()
    """The lessons that dropout kept out."""
    blind_at: float | None = None
    """When it ran without knowing what a fork had inherited."""


class TableStore(Protocol):
    """Keeps a table for one corpus under a name, between replays."""

    def __call__(self, name: str, compute: Callable[[], Table]) -> Table: ...


class Replay(NamedTuple):
    """All that selection needs. `hits` follows the order of `loaded.queries`."""

    loaded: LoadedLibrary
    corpus: Corpus
    hits: Sequence[Hits]
    categories: Sequence[str | None]
    explain: bool = False
    """Also report the lessons that were held back."""
    keep: TableStore | None = None
    only_steps: PieceMask | None = None
    """A mask of whole sessions. If given, the firings elsewhere are of no interest."""
    logged_facts: LoggedFacts = LoggedFacts()
    """For a corpus of one session."""
    actions: ActionTable | None = None
    """Without them, no breach brings a lesson."""

    def remembered(self, name: str, compute: Callable[[], Table]) -> Table:
        return self.keep(name, compute) if self.keep else compute()


class PreviousReplay(NamedTuple):
    """A replay of the same corpus before an edit to a few lessons' triggers and BM25 words."""

    replay: Replay
    firings: FiringTable
    moved_pieces: PieceMask
    """A mask of the pieces that a changed trigger hits."""


def is_held_out(setting: str, path: str, lesson_id: object) -> bool:
    """Whether a comma-separated holdout list names this lesson."""
    if not setting:
        return False
    file = Path(path.lower())
    stem = file.parent.name if file.name == "skill.md" else file.stem
    names = {file.as_posix(), file.name, stem, str(lesson_id or "").strip().lower()}
    for item in setting.split(","):
        token = item.strip().lower().replace("\\", "/")
        if not token:
            continue
        is_path = "/" in token or token.endswith(".md")
        if token in names or (is_path and file.as_posix().endswith("/" + token.lstrip("./"))):
            return True
    return False


def uid_number(uid: str | None) -> int:
    """A record's uuid as a number; 0 if it has none."""
    return int(stringzilla.hash(uid)) if uid else 0


def piece_of(message: Message, kind: Kind, text: str, sources: list[tuple[int, int]]) -> Piece:
    return Piece(kind, text, message.line, message.time, uid_number(message.uid), sources)
