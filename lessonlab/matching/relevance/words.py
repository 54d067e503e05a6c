"""Turns text into terms: stemmed words and pairs of neighbouring words, each as a 32-bit number.

A term's number is a hash, so it is the same in every process and needs no vocabulary. Odd numbers
are the terms that count for less. No term is 0.
"""

import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache
from itertools import pairwise
from zlib import crc32

import Stemmer

from lessonlab.matching.relevance.english import EVERYDAY_WORDS, STOP_WORDS

EVERYDAY_WEIGHT = 0.4
_EVEN_32_BITS = 0xFFFF_FFFE
_NOT_ZERO = 2
_PAIR_MIXER = 0x5BD1_E995

# With no cache of its own, a stemmer can be shared between threads.
stem: Callable[[str], str] = lru_cache(1 << 16)(Stemmer.Stemmer("english", 0).stemWord)
_STOP_WORDS = frozenset(STOP_WORDS.split())
EVERYDAY_STEMS = frozenset(map(stem, EVERYDAY_WORDS.split()))

# Only in absolute paths: a relative one, or a URL, often says what a command is for.
_FOLDERS = re.compile(r"/(?<![\w./}]/)(?:[\w.@-]++/)+")
_ASCII = bytes(range(128))
_BLANK_THE_REST = bytes(byte if bytes([byte]).isalnum() else ord(" ") for byte in range(256))
# Thai, kana and Chinese characters, which are written without spaces. Each is taken for a word.
_UNSPACED = "\u0e01-\u0e4e\u3041-\u30fa\u30fc\u3400-\u9fff"
_ANY_WORD = f"[{_UNSPACED}]|[^\\W_{_UNSPACED}]+"


def split_words(text: str) -> list[str]:
    """All the words of a text in lower case, without the folders of its absolute paths."""
    return spaced_words(text).decode().split()


def spaced_words(text: str) -> bytes:
    """Return the words of `split_words` in UTF-8, with one or more spaces between them."""
    lowered = _FOLDERS.sub(" ", text.lower().replace("\\", "/"))
    encoded = lowered.encode(errors="replace")
    if not lowered.isascii():
        normal = unicodedata.normalize("NFC", lowered)
        beyond_ascii = encoded.translate(None, _ASCII).decode()
        # Most such texts have only arrows, boxes and the like, and can go the quick way.
        if normal != lowered or re.search(_ANY_WORD, beyond_ascii):
            return " ".join(re.findall(_ANY_WORD, normal)).encode()
    return encoded.translate(_BLANK_THE_REST)


@lru_cache(maxsize=1 << 16)
def word_term(word: str) -> int:
    """The term of a lower-case word, or 0 for a stop word or a number."""
    if word in _STOP_WORDS or word.isdigit():
        return 0
    stemmed = stem(word)
    is_everyday = stemmed in EVERYDAY_STEMS or len(stemmed) == 1
    return crc32(stemmed.encode()) & _EVEN_32_BITS | _NOT_ZERO | is_everyday


def word_terms(text: str) -> list[int]:
    """The terms of a text's single words, in order."""
    return list(filter(None, map(word_term, split_words(text))))


def pair_term(first: int, second: int) -> int:
    """The term of two neighbouring words. It also takes two arrays of 64-bit numbers."""
    return (first * _PAIR_MIXER + second) >> 1 & _EVEN_32_BITS | _NOT_ZERO


def terms(text: str) -> list[int]:
    """The terms of a text's words, then those of its pairs, with repeats."""
    singles = word_terms(text)
    return singles + list(map(pair_term, singles, singles[1:]))


def term_weight(term: int) -> float:
    return EVERYDAY_WEIGHT if term & 1 else 1.0


def spellings(text: str) -> dict[int, str]:
    """How each term of a text is first written there, less any stop words inside a pair."""
    words = [word for word in split_words(text) if word_term(word)]
    written: dict[int, str] = {}
    for word in words:
        written.setdefault(word_term(word), word)
    for first, second in pairwise(words):
        gap = "" if re.fullmatch(f"[{_UNSPACED}]+", first + second) else " "
        written.setdefault(pair_term(word_term(first), word_term(second)), first + gap + second)
    return written
