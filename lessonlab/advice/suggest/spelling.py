"""Other ways to write a keyword: by inflection, hyphen, word order or a line break."""

import re
from itertools import permutations

from lessonlab.advice.keywords.phrases import FILLERS

_WORD = re.compile(r"[^\W_]+")
_ENDING = re.compile(r"(?<=\w{3})(?:ies|ied|ing|ed|es|e|y|(?<!s)s)$")
_ENDINGS = ("s", "e", "es", "ed", "ing", "y", "ies")
_GAPS = (" ", "-", "_")
_MOST_WORDS = 4
_MOST_REORDERED = 3
_SHORTEST_INFLECTED = 4
_MOST_FILLING = 16
"""Characters that a near miss may have beyond the keyword's own."""


def _stem(word: str) -> str:
    """The start that a word's forms share, which a stemmer's answer need not be."""
    return _ENDING.sub("", word)


def _stems(text: str) -> list[str]:
    return [_stem(word) for word in _WORD.findall(text)]


def variants(keyword: str) -> list[str]:
    """The spellings that are one change away from a lower-case keyword of a few words."""
    parts = re.split(r"([ _-])", keyword)
    words = parts[::2]
    if "*" in keyword or not 1 < len(words) <= _MOST_WORDS:
        return []
    found = set()
    for place, part in enumerate(parts):
        is_last = place == len(parts) - 1
        options = list(_GAPS) if part in _GAPS else _forms(part, is_last=is_last)
        for option in options:
            found.add("".join([*parts[:place], option, *parts[place + 1 :]]))
    if len(words) <= _MOST_REORDERED and FILLERS.isdisjoint(words):
        found.update(map(" ".join, permutations(words)))
    return sorted(variant for variant in found if keyword not in variant)


def _forms(word: str, *, is_last: bool) -> list[str]:
    if len(word) < _SHORTEST_INFLECTED or not word.isalpha() or word in FILLERS:
        return []
    stem = _stem(word)
    forms = [stem + ending for ending in _ENDINGS]
    # At the end of a keyword, a bare stem would also match the start of other words.
    if not is_last or word == f"{stem}s":
        forms.append(stem)
    return forms


def near_miss(keyword: str, text: str) -> str | None:
    """The stretch of a text that has the keyword's words, in any form or order.

    It quotes the text, so it is only for text that is already in the workspace.
    """
    words = _WORD.findall(keyword)
    wanted = sorted(_stem(word) for word in words if word not in FILLERS)
    if not wanted:
        return None
    found = [word for word in _WORD.finditer(text) if word[0] not in FILLERS]
    stems = [_stem(word[0]) for word in found]
    for first in range(len(found) - len(wanted) + 1):
        end = first + len(wanted)
        if sorted(stems[first:end]) == wanted:
            stretch = text[found[first].start() : found[end - 1].end()]
            if len(stretch) <= len(keyword) + _MOST_FILLING:
                return stretch
    joined = "".join(words)
    return joined if len(wanted) > 1 and joined in text else None


def difference(keyword: str, variant: str) -> str:
    """How a variant differs, as words that follow "it misses by"."""
    if "\n" in variant:
        return "a line break"
    if "".join(_WORD.findall(keyword)) == "".join(_WORD.findall(variant)):
        return "a hyphen, space or underscore"
    if _stems(keyword) == _stems(variant):
        return "a plural or inflection"
    return "word order or filler words"
