"""How a lesson can score at a step, and what can become of it."""

from enum import IntEnum


class Channel(IntEnum):
    """Ways to score, in the order that a runtime lists them."""

    KEYWORD = 0
    PATTERN = 1
    SKILL_NAME = 2
    TOOL = 3
    DESCRIPTOR = 4
    BM25 = 5
    RELEVANCE = 6
    CHECK = 7

    @property
    def label(self) -> str:
        return self.name.lower().replace("_", " ")

    @property
    def in_words(self) -> str:
        """Its name for people. `label` is the one in JSON and settings."""
        plainer = {Channel.BM25: "word overlap", Channel.DESCRIPTOR: "skill description"}
        return plainer.get(self, self.label)

    @classmethod
    def first_of(cls, bits: int) -> "Channel":
        """The first channel among some, given as one bit for each."""
        lowest_bit = bits & -bits
        return cls(lowest_bit.bit_length() - 1)

    def is_among(self, bits: int) -> bool:
        return bool(bits & (1 << self))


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
    BUDGET = 10
    WITHHELD = 11
