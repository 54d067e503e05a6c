"""Which actions one of a check's mappings fits."""

import re
from functools import lru_cache
from typing import Any, NamedTuple

from lessonlab.checks.actions import COMMAND, EDIT, READ, AgentAction
from lessonlab.checks.shell import Words, split_script

_SEARCH_SECONDS = 0.25
"""For one `adds` expression on one text."""


class ActionFilter(NamedTuple):
    """A mapping such as `{edit: "*.go", adds: TODO}`. Of each key, any value may fit."""

    phrases: tuple[Words, ...] = ()
    edits: tuple[str, ...] = ()
    """This and `reads` are globs, as regular expressions."""
    reads: tuple[str, ...] = ()
    adds: tuple[str, ...] = ()
    tools: tuple[str, ...] = ()
    wording: str = ""
    """How a sentence names it, such as "edit of `*.go`"."""

    @property
    def kind(self) -> int | None:
        """The one kind of action that it can fit, or None if it names only tools."""
        if self.phrases:
            return COMMAND
        if self.edits or self.adds:
            return EDIT
        return READ if self.reads else None

    def places_in(self, action: AgentAction) -> list[int]:
        """Return which of a script's commands fit. Any other action has only the place 0."""
        if self.kind not in (None, action.kind) or not self.fits_tool(action.tool):
            return []
        if action.kind == COMMAND:
            is_worth_splitting = self._may_fit_script(action.subject)
            return self.places_among(split_script(action.subject)) if is_worth_splitting else []
        fits = self.fits_path(action.subject) and self.fits_change(action.old, action.new)
        return [0] if fits else []

    def fits_tool(self, tool: str) -> bool:
        return not self.tools or any(_fits_word(glob, tool) for glob in self.tools)

    def fits_path(self, path: str) -> bool:
        globs = self.edits or self.reads
        return not globs or any(re.search(glob, path) for glob in globs)

    def fits_change(self, old: str, new: str) -> bool:
        """Whether an edit adds a match. Raises TimeoutError if an expression is too slow."""
        for expression in self.adds:
            find = _compile(expression).findall
            matches = len(find(new, timeout=_SEARCH_SECONDS))
            if matches and matches > len(find(old, timeout=_SEARCH_SECONDS)):
                return True
        return not self.adds

    def _may_fit_script(self, script: str) -> bool:
        """Whether a script's text holds the words of a phrase."""
        holds = (all(text in script for text in literals(phrase)) for phrase in self.phrases)
        return not self.phrases or any(holds)

    def places_among(self, commands: tuple[Words, ...]) -> list[int]:
        if not self.phrases:
            return list(range(len(commands)))
        places = []
        for place, words in enumerate(commands):
            for phrase in self.phrases:
                if fits_phrase(phrase, words):
                    places.append(place)
                    break
        return places


def literals(phrase: Words) -> list[str]:
    """Return the texts that a script must hold to fit a phrase. Quotes can stand at `=`."""
    return " ".join(phrase).replace("*", " ").replace("=", " ").split()


def fits_phrase(phrase: Words, words: Words) -> bool:
    """Whether a command has the phrase's words, whole and in order."""
    rest = iter(words)
    for glob in phrase:
        if not (any(_fits_word(glob, word) for word in rest) if "*" in glob else glob in rest):
            return False
    return True


def _fits_word(glob: str, word: str) -> bool:
    """Whether a word fits a glob in which only `*` is special."""
    if "*" not in glob:
        return glob == word
    first, *middle, last = glob.split("*")
    if not word.startswith(first):
        return False
    rest = word[len(first) :]
    for part in middle:
        if part not in rest:
            return False
        rest = rest[rest.index(part) + len(part) :]
    return rest.endswith(last)


@lru_cache(maxsize=256)
def _compile(expression: str) -> Any:
    import regex  # Unlike `re`, it can be stopped in any thread.

    return regex.compile(expression, regex.MULTILINE)
