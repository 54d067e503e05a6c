"""The parts of a lesson's Markdown: its title, sections, gist and code blocks.

The hook imports this, so it uses no Markdown library.
"""

import re
from collections.abc import Iterator

CODE_BLOCK = re.compile(
    r"^[ \t]*+(?P<fence>`{3,}+|~{3,}+)[ \t]*+(?P<language>\w*+)[^`\n]*+\n"
    r"(?P<code>(?s:.*?))(?:^[ \t]*+(?P=fence)|\Z)",
    re.MULTILINE,
)
"""A fenced block. One that is never closed runs to the end."""
_CODE_OR_HEADING = re.compile(
    rf"{CODE_BLOCK.pattern}|^(?P<marks>##?)[ \t]++(?P<words>[^\r\n]+)", re.MULTILINE
)
_SECTION_START = re.compile(r"\n##[ \t]+")
_GIST_HEADINGS = ("rule", "context", "detection", "when to use")
_OPENING_CHARACTERS = 600


def _headings(body: str) -> Iterator[re.Match[str]]:
    """Yield the headings of the first two levels. A comment in a code block is none."""
    return (found for found in _CODE_OR_HEADING.finditer(body) if found["marks"])


def find_title(body: str) -> slice | None:
    """Locate the words of the first `# ` heading."""
    titles = (heading for heading in _headings(body) if heading["marks"] == "#")
    return next((slice(*title.span("words")) for title in titles), None)


def find_section(body: str, title: str) -> str:
    """Return the text under the first `## ` heading with this title, in any letter case."""
    headings = _headings(body)
    for heading in headings:
        if heading["marks"] == "##" and heading["words"].rstrip(" \t:").lower() == title.lower():
            end = next((following.start() for following in headings), len(body))
            return body[heading.end() : end].strip()
    return ""


def find_gist(body: str) -> str:
    """Return the sections that say when a lesson applies, or else its opening.

    The relevance score was fitted to this split, which takes no notice of code blocks.
    """
    found = []
    for section in _SECTION_START.split("\n" + body)[1:]:
        heading, _, content = section.partition("\n")
        if heading.lower().startswith(_GIST_HEADINGS):
            found.append(content)
    return "\n".join(found) or body[:_OPENING_CHARACTERS]
