"""Case folding that makes a plain substring search equal to `re.IGNORECASE` on lower-case text."""

import re
from typing import NamedTuple

# The lower-case letters that `re` takes for one another. The first of each group stands for all.
_GROUPS = (
    "i\u0131 s\u017f \u03bc\u00b5 \u03b9\u0345\u1fbe \u0390\u1fd3 \u03b0\u1fe3 \u03b2\u03d0 "
    "\u03b5\u03f5 \u03b8\u03d1 \u03ba\u03f0 \u03c0\u03d6 \u03c1\u03f1 \u03c3\u03c2 \u03c6\u03d5 "
    "\u0432\u1c80 \u0434\u1c81 \u043e\u1c82 \u0441\u1c83 \u0442\u1c84\u1c85 \u044a\u1c86 "
    "\u0463\u1c87 \ua64b\u1c88 \u1e61\u1e9b \ufb06\ufb05"
)
_TWINS = {twin: group[0] for group in _GROUPS.split() for twin in group[1:]}
_ASCII = bytes(range(128))
_ANY_TWIN = re.compile(f"[{''.join(_TWINS)}]")


class Folded(NamedTuple):
    """A text as UTF-8. The two are the same object when there is nothing to fold."""

    lowered: bytes
    folded: bytes


def fold(lowered: str) -> str:
    """Replace each letter by the one that `re` takes it for. With none, return the same object."""
    if lowered.isascii() or not _ANY_TWIN.search(_beyond_ascii(encode(lowered))):
        return lowered
    return _ANY_TWIN.sub(lambda found: _TWINS[found[0]], lowered)


def fold_encoded(original: bytes) -> Folded:
    """Lower and fold a text in UTF-8.

    Where only ASCII letters have a case, it makes no string, which one emoji would quadruple.
    """
    rest = _beyond_ascii(original)
    if rest == fold(rest.lower()):
        simple = original.lower()
        return Folded(simple, simple)
    text = decode(original).lower()
    folded = fold(text)
    lowered = encode(text)
    return Folded(lowered, lowered if folded is text else encode(folded))


def _beyond_ascii(encoded: bytes) -> str:
    """Return a text's characters outside ASCII, which are far quicker to read than all of it."""
    return "" if encoded.isascii() else decode(encoded.translate(None, _ASCII))


def fold_pattern_text(literal: str) -> str:
    """Fold a pattern's literal. `re` lowers it letter by letter, so its İ is a plain i."""
    return fold(literal.replace("\u0130", "i").lower())


def encode(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def decode(encoded: bytes | memoryview) -> str:
    return str(encoded, "utf-8", "surrogatepass")
