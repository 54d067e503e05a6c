"""Ids for the messages of formats that have none, so that a fork's copy can be recognised."""

import stringzilla


class Lineage:
    """Names each message of one conversation by all that was said up to it.

    Two conversations share an id only for as long as one is a copy of the other.
    """

    def __init__(self) -> None:
        self._so_far = 0

    def extend(self, *facts: str) -> str:
        """The id of the next message, which these facts describe."""
        for fact in facts:
            self._so_far = stringzilla.hash(fact, self._so_far)
        return f"{self._so_far:x}"
