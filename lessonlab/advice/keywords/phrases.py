"""Words and phrases as a keyword would spell them."""

import re
from collections.abc import Iterator
from functools import lru_cache

from lessonlab.matching.folding import fold
from lessonlab.matching.queries import Query, finder
from lessonlab.matching.relevance import english
from lessonlab.matching.relevance.words import EVERYDAY_STEMS, split_words, stem

LONGEST = 48
"""The most characters in a keyword that is offered."""
_MORE_FILLERS = """can't didn't doesn't don't i'd i'll i'm i've isn't it's let's that's won't you're
always before never even every instead like need needs use used uses using want without"""
FILLERS = frozenset(english.STOP_WORDS.split() + _MORE_FILLERS.split())
"""Words that neither start nor end a phrase."""

_HAN = "\u3400-\u9fff"
_KATAKANA = "\u30a1-\u30fa\u30fc"
_UNSPACED = f"\u3041-\u3096{_KATAKANA}{_HAN}"
_LETTER = rf"[^\W\d{_UNSPACED}]"
_CHARACTER = rf"[^\W{_UNSPACED}]"
_WORD = re.compile(
    rf"(?<!{_CHARACTER})(?<![-./])-{{0,2}}{_LETTER}(?:{_CHARACTER}|[-'.](?={_CHARACTER}))*"
)
_GAPS = (" ", ": ")
_UNSPACED_RUN = re.compile(f"[{_HAN}{_KATAKANA}]{{2,}}")
_UNSPACED_TOKEN = re.compile(f"[{_KATAKANA}]+|[{_HAN}]")
_UNSPACED_CHARACTER = re.compile(f"[{_UNSPACED}]")
_CHINESE_FILLERS = re.compile("[的了和或与在是把被时请要不就都也而之]")
_MOST_WORDS = 3
_MOST_UNSPACED_TOKENS = 6
_MOST_DIGITS = 3


def stems(text: str) -> list[str]:
    """The stems of the words that carry meaning, in order, with compounds taken apart."""
    return [stem(word) for word in split_words(text.replace("/", " ")) if word not in FILLERS]


def content_stems(text: str) -> set[str]:
    return set(stems(text))


def telling_stems(text: str) -> set[str]:
    """Return a text's stems, less those that any lesson and any coding session use."""
    return content_stems(text) - EVERYDAY_STEMS


def holds(keyword: str, text: str) -> bool:
    """Whether a keyword, with its wildcards, occurs in a text."""
    return finder(Query("keyword", (fold(keyword.strip().lower()),))).holds(text.lower())


def is_unspaced(text: str) -> bool:
    """Whether it has Chinese or Japanese, where no space marks the end of a word."""
    return bool(_UNSPACED_CHARACTER.search(text))


def words(text: str) -> list[str]:
    """A text's words and flags in lower case. Chinese and Japanese have none."""
    return _WORD.findall(text.lower())


def phrases(text: str) -> list[str]:
    """Runs of words in lower case, with repeats. They are the text's own, secrets included."""
    lowered = text.lower()
    return [*_spaced_phrases(lowered), *_unspaced_phrases(lowered)]


def _spaced_phrases(lowered: str) -> Iterator[str]:
    found = list(_WORD.finditer(lowered))
    for number, first in enumerate(found):
        if first[0] in FILLERS:
            continue
        start = first.start()
        end = start
        for word in found[number : number + _MOST_WORDS]:
            is_joined = word is first or lowered[end : word.start()] in _GAPS
            if not is_joined or _is_identifier(word[0]):
                break
            end = word.end()
            if word[0] not in FILLERS and 3 < end - start <= LONGEST:
                yield lowered[start:end]


@lru_cache(maxsize=1 << 16)
def _is_identifier(word: str) -> bool:
    """Hashes and ids never come again. `---` would cut the frontmatter."""
    return sum(map(str.isdigit, word)) > _MOST_DIGITS or "---" in word


def _unspaced_phrases(lowered: str) -> Iterator[str]:
    """Stretches of characters that cut no katakana word, and cross no kana ending or particle."""
    for run in _UNSPACED_RUN.findall(_CHINESE_FILLERS.sub(" ", lowered)):
        tokens = _UNSPACED_TOKEN.findall(run)
        for start in range(len(tokens)):
            last = min(start + _MOST_UNSPACED_TOKENS, len(tokens))
            for end in range(start + 1, last + 1):
                phrase = "".join(tokens[start:end])
                if 1 < len(phrase) <= LONGEST:
                    yield phrase


def singular(phrase: str) -> str:
    """Drop a plural's s. As a keyword, the rest still finds the plural."""
    last = phrase.rpartition(" ")[2]
    is_plural = re.fullmatch(r"[a-z]{3,}s", last) and not last.endswith(("ss", "us", "is", "ies"))
    if is_plural and not last.endswith(("ches", "shes", "xes", "sses")):
        return phrase[:-1]
    return phrase
