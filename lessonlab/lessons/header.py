"""Where a lesson's frontmatter lies, as its author sees it and as the runtimes cut it."""

import re
from typing import NamedTuple

from frontmatter.default_handlers import YAMLHandler

_UNQUOTED_GLOB = re.compile(r"^([^\S\n]*globs:[^\S\n]*)(\*[^\"'\r\n]+)(?=\r?$)", re.MULTILINE)
_HEADING = re.compile(r"^#\s+(.+)$", re.MULTILINE)


class Header(NamedTuple):
    """Offsets of the YAML between the fences, and of the body after them."""

    start: int
    end: int
    body: int


def find_header(text: str) -> Header | None:
    """By python-frontmatter's rule: two lines of dashes, after any BOM or blank lines."""
    fence = YAMLHandler.FM_BOUNDARY
    assert fence is not None
    skipped = len(text) - len(text.lstrip("\ufeff \t\r\n"))
    if not fence.match(text[skipped:]):
        return None
    start = text.find("\n", skipped) + 1
    closing = fence.search(text, start) if start else None
    return Header(start, closing.start(), closing.end()) if closing else None


def cut(text: str) -> tuple[str | None, str]:
    """The runtimes' rule: `---` at the very start, up to the next `---` anywhere."""
    pieces = text.split("---", 2) if text.startswith("---") else []
    return (pieces[1], pieces[2].strip()) if len(pieces) == 3 else (None, text)


def quote_globs(source: str) -> str:
    """Cursor writes `globs: *.py`, which YAML would take for an alias."""
    return _UNQUOTED_GLOB.sub(r'\1"\2"', source) if "globs:" in source else source


def mask_globs(source: str) -> str:
    """Make unquoted globs parse without moving any offset."""
    return _UNQUOTED_GLOB.sub(lambda found: found[1] + "x" * len(found[2]), source)


def first_heading(body: str) -> str | None:
    found = _HEADING.search(body)
    return found[1].strip() if found else None


def line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1
