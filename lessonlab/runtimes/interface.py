"""The one interface through which the rest of lessonlab knows a runtime."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import ClassVar, NamedTuple

import numpy as np

from lessonlab.lessons.files import Files
from lessonlab.matching.arrays import PieceNumbers, RuleNumbers
from lessonlab.matching.corpus import Corpus, CorpusBuilder, Kind, Piece, Window
from lessonlab.matching.hits import HitLists
from lessonlab.matching.queries import finder
from lessonlab.runtimes.model import (
    Arrivals,
    Channel,
    Fate,
    FiringTable,
    LoadedLibrary,
    LoggedFacts,
    Policy,
    PreviousReplay,
    Problem,
    Replay,
    Rule,
    Trigger,
    merged,
)
from lessonlab.transcripts.session import Delivery, Reading, Session, Source
from lessonlab.workspace.always_loaded import CLIENTS, Client
from lessonlab.workspace.claude_settings import Handler
from lessonlab.workspace.root import Workspace
from lessonlab.workspace.settings import HookValue
from lessonlab.workspace.wiring import Wiring

_HELD_BACK = {
    Fate.ALREADY_INJECTED: "it was already injected",
    Fate.HOLDOUT: "it is on the holdout list",
    Fate.RUNTIME_OFF: "the runtime injects nothing: it is switched off, or a file crashes it",
}
_STEP_NOUNS = {Kind.PROMPT: "prompt", Kind.TOOL: "tool call", Kind.REPLY: "reply"}
_ALWAYS_UNREAD = {
    Source.USER: "a prompt that no step reads",
    Source.SCAFFOLD: "scaffold or a system reminder, which is not read",
    Source.LESSON: "an injected lesson, which is not read",
}


class Scoring(NamedTuple):
    """What a lesson scored on at one step."""

    window: Window
    tools: set[str]
    channels: int
    """One bit for each Channel."""
    bm25: float


class Alternative(NamedTuple):
    """Another policy that a what-if can try."""

    description: str
    policy: Policy
    settings: Mapping[str, HookValue] = {}
    """The values in lessonlab.toml's `[hook]` that give this policy. Empty if none can."""
    wording: str = ""
    """For people, where the description is in the runtime's own terms."""


class Runtime(ABC):
    """A program that injects lessons. It loads them, reads a session in steps, and selects."""

    harness: ClassVar[str]
    """The client that runs it, as transcripts name it."""
    channels: ClassVar[tuple[Channel, ...]]
    """The ways in which it lets a lesson score."""
    step_kinds: ClassVar[tuple[Kind, ...]]
    never_reads: ClassVar[tuple[Source, ...]]
    unread: ClassVar[Mapping[Source, str]]
    """For each source that it does not read in full, the words that say so, about `{name}`."""
    held_back: ClassVar[Mapping[Fate, str]]
    """Its own limits and gates, in words."""
    places: ClassVar[int | None] = None
    """The fewest lessons that one step has room for; None if a step has no limit."""
    windowed: ClassVar[bool] = False
    """A step reads several messages, joined."""
    gates_by_category: ClassVar[bool] = False
    gates_by_harness: ClassVar[bool] = False
    patterns_ignore_case: ClassVar[bool] = True
    """If not, a pattern meets lower-cased text, and its capitals never match."""
    reads_cursor_rules: ClassVar[bool] = True
    refuses_tabs: ClassVar[bool] = False
    """It parses frontmatter with PyYAML's own loader, which is stricter than libyaml."""
    writes_trajectories: ClassVar[bool] = False
    """It is the writer of state/lesson-trajectories and the telemetry files."""
    follows_compactions: ClassVar[bool] = False
    """Its replay knows that a compaction lets a lesson come again."""
    tool_point: ClassVar[str] = "PreToolUse"
    """The event at which it looks at a tool call."""
    has_settings: ClassVar[bool] = False
    """Its policy is lessonlab.toml's `[hook]` table."""

    def __init__(self, name: str) -> None:
        self.name = name

    @property
    def word_overlap(self) -> bool:
        """Whether shared words score. If so, one lesson's keywords move every other's score."""
        return Channel.BM25 in self.channels

    @property
    def client(self) -> Client:
        """Its client, which knows the files that are loaded at every start."""
        return CLIENTS[self.harness]

    # Set-up

    def handlers(self, workspace: Workspace) -> list[Handler]:
        """The entries of Claude Code's settings that run it."""
        return []

    def is_set_up(self, workspace: Workspace) -> bool:
        """Whether its client really runs it here. If not, a replay is hypothetical."""
        return True

    def serves(self, workspace: Workspace, harness: str) -> bool:
        """Whether this client really runs it here."""
        return harness == self.harness and self.is_set_up(workspace)

    @abstractmethod
    def wiring(self, workspace: Workspace) -> Wiring: ...

    def problems(self, workspace: Workspace) -> Iterator[Problem]:
        """Yield what is wrong with how it is set up, whatever the lessons are."""
        return iter(())

    def left_out(self, workspace: Workspace) -> Iterator[str]:
        """What it does in this workspace that no replay shows."""
        return iter(())

    def logged_facts(self, workspace: Workspace, session: Session) -> LoggedFacts:
        return LoggedFacts()

    def point_name(self, kind: int) -> str:
        return self.tool_point if kind == Kind.TOOL else point_name(kind)

    # Loading

    @abstractmethod
    def folders(self, workspace: Workspace) -> list[Path]: ...

    @abstractmethod
    def load(self, files: Files) -> LoadedLibrary: ...

    @abstractmethod
    def trigger(self, channel: Channel, text: str) -> Trigger: ...

    # Reading a session

    def pieces(self, session: Session | Reading, wiring: Wiring) -> list[Piece]:
        """Return the texts that it reads in a session. A session that went without it has none."""
        found = self._pieces(session, wiring)
        facts = session.session if isinstance(session, Reading) else session
        return [] if self.absence(facts, wiring) else found

    @abstractmethod
    def _pieces(self, session: Session | Reading, wiring: Wiring) -> list[Piece]: ...

    def absence(self, session: Session, wiring: Wiring) -> str | None:
        """Why it did not run in a session, as words that follow "the session"."""
        if session.harness != self.harness:
            return None
        if session.lessons_off:
            return "ran without the lessons tool"
        if wiring.misses(session.folder):
            return f"started in a subfolder, where {self.name} does not load these lessons"
        return None

    def corpus(self, sessions: Sequence[list[Piece]]) -> Corpus:
        return self.corpus_builder().build(sessions)

    def corpus_builder(self) -> CorpusBuilder:
        return CorpusBuilder(windowed=self.windowed, with_terms=self.word_overlap)

    def characters_read(self, session: Session, wiring: Wiring) -> dict[int, int]:
        """How much it reads of each tool result, or of a call, by the `id` of that part."""
        return {}

    # Selecting and delivering

    @abstractmethod
    def select(self, replay: Replay) -> FiringTable:
        """Decide which lessons fire, by step, and within a step in the order of the output."""

    def select_again(self, replay: Replay, earlier: PreviousReplay) -> FiringTable:
        """Select after a slight edit, in the sessions that a changed trigger hits.

        It decides as `select` does, but a row's scores may be the earlier ones.
        """
        touched = replay.corpus.whole_sessions(earlier.moved_pieces)
        if not touched.any():
            return earlier.firings
        hits = HitLists.of(replay.hits).within(touched)
        fresh = self.select(replay._replace(hits=hits, only_steps=touched))
        return merged(earlier.firings[~touched[earlier.firings["step"]]], fresh)

    def window_start(self, pieces: list[Piece], step: int, injecting_steps: list[int]) -> int:
        """The first piece that a step reads."""
        return step

    def arrivals(self, loaded: LoadedLibrary, steps: PieceNumbers, rules: RuleNumbers) -> Arrivals:
        """Work out what the model gets of each injection. They come in the order of `select`."""
        delivery = np.full(len(rules), Delivery.WHOLE, np.uint8)
        return Arrivals(delivery, loaded.rule_tokens[rules])

    def delivered(self, loaded: LoadedLibrary, injected: FiringTable) -> Arrivals:
        """Work out what the model gets of the injections in a table."""
        return self.arrivals(loaded, injected["step"], injected["rule"])

    def loss(self, loaded: LoadedLibrary) -> str:
        """Why some of what it emits does not arrive."""
        return ""

    def too_long(self, loaded: LoadedLibrary, lesson: str) -> str | None:
        """Why a lesson would be cut even if it were injected alone."""
        return None

    def alternatives(self, policy: Policy, used: set[tuple[Kind, Channel]]) -> list[Alternative]:
        """List the policies worth a what-if. `used` holds the points and channels that injected."""
        found = []
        for kind, channel in sorted(used):
            if kind in self.step_kinds:
                silenced = policy._replace(silenced=((kind, channel),))
                found.append(self._without(kind, channel, silenced))
        return found

    def _without(self, kind: Kind, channel: Channel, policy: Policy) -> Alternative:
        """Name a policy that switches off one channel at one point."""
        description = f"no {channel.label} channel at {self.point_name(kind)}"
        wording = f"inject nothing by {channel.in_words} at a {_STEP_NOUNS[kind]}"
        return Alternative(description, policy, wording=wording)

    # Explaining

    def reasons(self, rule: Rule, scoring: Scoring) -> list[str]:
        """The triggers and scores behind a firing."""
        found = []
        for trigger in rule.triggers:
            if trigger.channel is Channel.TOOL:
                holds = trigger.query.texts[0] in scoring.tools
            else:
                holds = finder(trigger.query).holds_in(scoring.window)
            if holds:
                found.append(trigger.label)
        return found

    def shared_words(self, rule: Rule, text: str, channels: int) -> list[str]:
        """The words by which a text scored for a lesson on these channels, the longest first."""
        return []

    def why_held_back(self, fate: Fate) -> str | None:
        return self.held_back.get(fate) or _HELD_BACK.get(fate)

    def why_unread(self, source: Source) -> str:
        phrase = self.unread.get(source) or _ALWAYS_UNREAD[source]
        return phrase.format(name=self.name)


def point_name(kind: int) -> str:
    """The clients' own name for a kind of step."""
    names = {
        Kind.PROMPT: "UserPromptSubmit",
        Kind.TOOL: "PreToolUse",
        Kind.REPLY: "STEP_PRE",
        Kind.HOLD: "PreToolUse",
        Kind.STOP: "Stop",
    }
    return names[Kind(kind)]
