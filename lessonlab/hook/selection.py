"""Which of the lessons that score are sent. The live hook and the replay both run this."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from lessonlab.hook.output import ROOM
from lessonlab.matching.channels import Channel, Fate

CLAUDE_CODE = "claude-code"
CODEX = "codex"
"""The hook's clients, as transcripts and `metadata.harness` name them."""
CATEGORY_VARIABLES = (
    "CASCADE_CATEGORY",
    "CASCADE_EXECUTION_CATEGORY",
    "GRADE_CATEGORY",
    "WORKER_CATEGORY",
)
"""Where a launcher tells a hook the session's category. The first that is set counts."""
LEAST_SIMILARITY = 0.06
"""Below this, which no threshold reaches down to, a lesson's relevance counts as 0."""
TOOL_ODDS = 3
"""Calls far outnumber prompts, and so do their chance fits. They need this many times the odds."""
_RELEVANCE_BIT = 1 << Channel.RELEVANCE
_CHECK_BIT = 1 << Channel.CHECK


class LessonFacts(NamedTuple):
    """All that selection knows of a lesson."""

    name: str
    length: int
    """As printed whole, in UTF-16 units."""
    tokens: int
    pointer_length: int
    pointer_tokens: int
    is_long_skill: bool
    keywords_only: bool
    categories: tuple[str, ...]
    missed_length: int = 0
    """That of the longest line that a breach adds to it."""
    extra_bytes: int = 0
    """How much longer it is in UTF-8, with that line."""
    pointer_extra_bytes: int = 0
    clients: tuple[str, ...] = (CLAUDE_CODE, CODEX)

    @property
    def missed_tokens(self) -> int:
        return self.missed_length // 3


class Limits(NamedTuple):
    """The settings that selection follows. Channels are given as one bit for each."""

    threshold: float
    trigger_floor: float
    prompt_channels: int
    tool_channels: int
    pointers: bool
    budget: int

    def least_relevance(self, *, is_prompt: bool) -> float:
        if is_prompt:
            return self.threshold
        raised = TOOL_ODDS * self.threshold
        return raised / (raised + 1 - self.threshold)


class Match(NamedTuple):
    """How one lesson fits one moment."""

    step: int
    is_prompt: bool
    lesson: int
    channels: int
    relevance: float
    point: int = 0
    """In a replay, the Kind of a hold or a stop, which has an output of its own beside the step."""

    @classmethod
    def of_breach(cls, lesson: int, step: int = 0, point: int = 0) -> "Match":
        return cls(step, False, lesson, _CHECK_BIT, 0.0, point)

    @property
    def is_breach(self) -> bool:
        return self.channels == _CHECK_BIT

    @property
    def score(self) -> float:
        """A breach outranks a trigger's hit, and that outranks relevance alone."""
        is_triggered = bool(self.channels & ~_RELEVANCE_BIT)
        return 2 * self.is_breach + is_triggered + self.relevance


class Decision(NamedTuple):
    """What became of a match."""

    match: Match
    fate: Fate
    as_pointer: bool = False


class Context:
    """What one agent has been sent. A compaction empties `sent`, and leaves `spent`."""

    def __init__(self, sent: Iterable[str] = (), spent: int = 0) -> None:
        self.sent = set(sent)
        self.spent = spent


class Selector:
    """Selects for one session. `withholds` is asked only about a lesson that is about to go."""

    def __init__(
        self,
        all_facts: Sequence[LessonFacts],
        limits: Limits,
        client: str,
        category: str | None,
        withholds: Callable[[str], bool],
    ) -> None:
        self._facts = all_facts
        self._limits = limits
        self._client = client
        self._category = (category or "").lower()
        self._withholds = withholds

    def select(self, matches: Iterable[Match], context: Context) -> Iterator[Decision]:
        """Fills one output, best first. What finds no room is not sent, and can match again.

        A breach brings its lesson even if it was sent before, and is outside the budget.
        """
        room = ROOM
        scoring = filter(None, map(self._through_open_channels, matches))
        for match in sorted(scoring, key=lambda match: (-match.score, match.step, match.lesson)):
            facts = self._facts[match.lesson]
            if self._client == CODEX:
                facts = _in_bytes(facts)
            if match.is_breach:
                facts = _with_missed_line(facts)
            as_pointer = self._needs_pointer(facts, room, context)
            length = facts.pointer_length if as_pointer else facts.length
            tokens = facts.pointer_tokens if as_pointer else facts.tokens
            if self._client not in facts.clients:
                yield Decision(match, Fate.HARNESS)
            elif facts.name in context.sent and not match.is_breach:
                yield Decision(match, Fate.ALREADY_INJECTED)
            elif self._category and facts.categories and self._category not in facts.categories:
                yield Decision(match, Fate.CATEGORY)
            elif not self._affords(tokens, context):
                yield Decision(match, Fate.BUDGET)
            elif length > room:
                yield Decision(match, Fate.STEP_LIMIT)
            elif self._withholds(facts.name):
                yield Decision(match, Fate.WITHHELD)
            else:
                room -= length
                context.sent.add(facts.name)
                context.spent += tokens
                yield Decision(match, Fate.INJECTED, as_pointer)

    def _through_open_channels(self, match: Match) -> Match | None:
        if match.is_breach:
            return match
        limits = self._limits
        channels = match.channels
        least = limits.least_relevance(is_prompt=match.is_prompt)
        if not self._facts[match.lesson].keywords_only:
            if match.relevance < limits.trigger_floor:
                channels = 0
            if match.relevance >= least:
                channels |= _RELEVANCE_BIT
        channels &= limits.prompt_channels if match.is_prompt else limits.tool_channels
        return match._replace(channels=channels) if channels else None

    def _needs_pointer(self, facts: LessonFacts, room: int, context: Context) -> bool:
        if facts.length > ROOM:
            return True
        fits = facts.length <= room and self._affords(facts.tokens, context)
        return self._limits.pointers and (facts.is_long_skill or not fits)

    def _affords(self, tokens: int, context: Context) -> bool:
        budget = self._limits.budget
        return not budget or not tokens or context.spent + tokens <= budget


def _in_bytes(facts: LessonFacts) -> LessonFacts:
    return facts._replace(
        length=facts.length + facts.extra_bytes,
        pointer_length=facts.pointer_length + facts.pointer_extra_bytes,
    )


def _with_missed_line(facts: LessonFacts) -> LessonFacts:
    """Return the facts of a breach: longer by a line, and costing the budget nothing."""
    return facts._replace(
        length=facts.length + facts.missed_length,
        pointer_length=facts.pointer_length + facts.missed_length,
        tokens=0,
        pointer_tokens=0,
    )
