"""Where an injection's trigger hit, and how specific it was."""

from collections.abc import Sequence
from typing import NamedTuple

from lessonlab.matching.corpus import Corpus
from lessonlab.matching.queries import finder
from lessonlab.matching.relevance.score import Discounts, specificity
from lessonlab.runtimes.model import Channel, Trigger


class Hit(NamedTuple):
    """The piece that made a step inject a lesson, and how specific a trigger hit it."""

    piece: int
    specificity: float


def find_hit(corpus: Corpus, step: int, triggers: Sequence[Trigger], discounts: Discounts) -> Hit:
    """The newest piece that a step reads and a trigger hits, else the newest that it reads."""
    pieces = pieces_read(corpus, step)
    for piece in pieces:
        strength = trigger_specificity(corpus.lowered(piece), triggers, discounts)
        if strength is not None:
            return Hit(piece, strength)
    tools = [trigger.query.texts[0] for trigger in triggers if trigger.channel is Channel.TOOL]
    for piece in pieces:
        if any(piece in corpus.tools.get(tool, ()) for tool in tools):
            return Hit(piece, 0.0)
    return Hit(pieces[0], 0.0)


def pieces_read(corpus: Corpus, step: int) -> list[int]:
    """The pieces that a step reads, newest first."""
    if not corpus.windowed:
        return [step]
    row = corpus.pieces[step]
    pieces = list(reversed(range(row["opens"], step)))
    first_prompt = int(corpus.first_prompt[row["session"]])
    if 0 <= first_prompt < row["opens"]:
        pieces.append(first_prompt)
    return pieces or [step]


def trigger_specificity(
    lowered: str, triggers: Sequence[Trigger], discounts: Discounts
) -> float | None:
    """That of the most specific trigger that hits a lower-case text, or None if none does."""
    found = []
    for trigger in triggers:
        if span := finder(trigger.query).span(lowered):
            found.append(specificity(trigger.text, lowered[slice(*span)], discounts))
    return max(found, default=None)
