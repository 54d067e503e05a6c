"""Where a lesson's frontmatter and title lie, as its author sees them and as the runtimes do."""

import re
from typing import NamedTuple

from frontmatter.default_handlers import YAMLHandler

BOM = "\ufeff"
LEADING_BLANKS = BOM + " \t\r\n"
_UNQUOTED_GLOB = re.compile(r"^([^\S\n]*globs:[^\S\n]*)(\*[^\"'\r\n]+)(?=\r?$)", re.MULTILINE)
_HEADING = re.compile(r"^#\s+(.+)$", re.MULTILINE)
_CODE_OR_TITLE = re.compile(
    r"^ {0,3}(?P<fence>`{3,}+|~{3,}+)(?s:.*?)(?:^ {0,3}(?P=fence)|\Z)"
    r"|^#[ \t]++(?P<title>[^\r\n]+)",
    re.MULTILINE,
)


class FrontmatterSpan(NamedTuple):
    """Offsets of the YAML between the fences, and of the body after them."""

    start: int
    end: int
    body: int


def find_header(text: str) -> FrontmatterSpan | None:
    """Locate the frontmatter that `Document.read` parses, for edits and for line numbers."""
    fence = YAMLHandler.FM_BOUNDARY
    assert fence is not None
    skipped = len(text) - len(text.lstrip(LEADING_BLANKS))
    if not fence.match(text[skipped:]):
        return None
    start = text.find("\n", skipped) + 1
    if start and (closing := fence.search(text, start)):
        return FrontmatterSpan(start, closing.start(), closing.end())
    return None


def opens_with_fence(text: str) -> bool:
    return text.lstrip(LEADING_BLANKS).startswith("---")


def cut(text: str) -> tuple[str | None, str]:
    """The runtimes' rule: `---` at the very start, up to the next `---` anywhere."""
    source, closing, body = text.removeprefix("---").partition("---")
    if text.startswith("---") and closing:
        return source, body.strip()
    return None, text


def quote_globs(source: str) -> str:
    """Cursor writes `globs: *.py`, which YAML would take for an alias."""
    return _UNQUOTED_GLOB.sub(r'\1"\2"', source) if "globs:" in source else source


def mask_globs(source: str) -> str:
    """Make unquoted globs parse without moving any offset."""
    return _UNQUOTED_GLOB.sub(lambda found: found[1] + "x" * len(found[2]), source)


def find_title(body: str) -> slice | None:
    """The words of the first `# ` heading. A comment in a code block is no heading."""
    for found in _CODE_OR_TITLE.finditer(body):
        if found["title"]:
            return slice(*found.span("title"))
    return None


def first_heading(body: str) -> str | None:
    """The title by the runtimes' rule, which also looks inside code blocks."""
    found = _HEADING.search(body)
    return found[1].strip() if found else None


def line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1
