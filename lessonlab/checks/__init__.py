"""Checks: when a rule applies, and whether it was followed. The hook and replays share them.

The hook imports all but `parsing`, so the rest load nothing heavy until a call needs it.
"""

from typing import TypedDict

HOLD_REASON = "lessonlab held this call once"
"""How the error of a call that our hook stopped begins."""


class CheckProgress(TypedDict):
    """Where one agent stands with one check. The hook's log keeps it, so it holds no text."""

    state: int
    passes: list[int]
    """The identities of the actions that were held and have not run since."""
    was_reminded: bool
    """It was told at a stop, and has not followed the rule since."""
