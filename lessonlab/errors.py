"""Errors that are shown to the user as one message, never as a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class LabError(Exception):
    """Bad input, or a change that was refused."""


class FileError(LabError):
    """A fault at one line of a file."""

    def __init__(self, file: object, line: int, problem: str) -> None:
        super().__init__(f"{file}:{line}: {problem}")
        self.file = str(file)
        self.line = line
        self.problem = problem


class Cancelled(Exception):
    """Raised by a progress callback to stop long work."""


def did_you_mean(word: str, choices: Iterable[str], closeness: float = 0.6) -> str:
    """A sentence naming the nearest choice, with a leading space; empty if none is near."""
    nearest = get_close_matches(word.lower(), list(choices), n=1, cutoff=closeness)
    return f" Did you mean {nearest[0]}?" if nearest else ""
