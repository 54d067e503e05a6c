"""An instruction file's sections, which parts of it count, and where more can be added."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

from lessonlab.text import estimate_tokens, one_line

_BOM = "\ufeff"
_BLOCKS = MarkdownIt("commonmark").disable("inline")
_WHOLE = MarkdownIt("commonmark")
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_FRONTMATTER = re.compile(r"\ufeff?---[ \t]*\r?\n(?=[\w#]).*?^---[ \t]*\r?$", re.DOTALL | re.M)
_CODE_SPAN_OR_COMMENT = re.compile(r"`[^`\n]*`|<!--.*?(?:(?P<end>-->)|\Z)", re.DOTALL)
_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_CLAUDE_FRONTMATTER = re.compile(r"\ufeff?---[ \t\r]*\n.*?---", re.DOTALL)
"""Claude Code takes this out whatever it holds."""


class Span(NamedTuple):
    """A stretch of a text, by its offsets."""

    start: int
    end: int


class BlockComment(NamedTuple):
    """An HTML comment that Claude Code keeps from the model."""

    text: str
    """With its `<!--` and `-->`."""
    span: Span
    """What is taken out: the comment, and the blank lines after it if it stands alone."""


@dataclass(frozen=True)
class Heading:
    """A heading, and the number of its first line, from 0."""

    line: int
    level: int
    title: str


def lines_of(text: str) -> list[str]:
    """The lines as Markdown counts them, with their ends."""
    return _LINE.findall(text)


def line_starts(text: str) -> list[int]:
    """Return the offset of each line, and then of the end. A byte order mark is in no line."""
    body = text.removeprefix(_BOM)
    return list(accumulate(map(len, lines_of(body)), initial=len(text) - len(body)))


def find_block_comments(text: str) -> list[BlockComment]:
    """Return the comments that open a block of their own, with any others in that block.

    One inside a sentence, a list, a quotation, other HTML or code is sent, and so is not listed.
    """
    if "<!--" not in text:
        return []
    starts = line_starts(text)
    comments = []
    for token in _parse(_body(text)):
        is_comment = token.type == "html_block" and token.content.lstrip().startswith("<!--")
        if is_comment and token.level == 0 and token.map:
            first, after = token.map
            comments += _comments_in(text, Span(starts[first], starts[after]))
    return comments


def _comments_in(text: str, block: Span) -> list[BlockComment]:
    found = list(_COMMENT.finditer(text, *block))
    spans = [Span(*comment.span()) for comment in found]
    if found and not _COMMENT.sub("", text[block.start : block.end]).strip():
        end = len(text) - len(text[block.end :].lstrip("\r\n"))
        bounds = [block.start, *(span.start for span in spans[1:]), end]
        spans = [Span(*pair) for pair in pairwise(bounds)]
    return [BlockComment(comment[0], span) for comment, span in zip(found, spans, strict=True)]


def find_hidden(text: str) -> tuple[Span, ...]:
    """Return what Claude Code takes out of a file, in order: frontmatter and block comments."""
    comments = (comment.span for comment in find_block_comments(text))
    header = _CLAUDE_FRONTMATTER.match(text)
    return (Span(0, header.end() if header else 0), *comments)


def remove_spans(text: str, spans: Iterable[Span], within: Span | None = None) -> str:
    """Return the text, or a stretch of it, without some spans, which are given in order."""
    position, end = within or Span(0, len(text))
    kept = []
    for span in spans:
        kept.append(text[position : min(span.start, end)])
        position = max(position, span.end)
    return "".join(kept) + text[position:end]


def tokens_of(text: str) -> int:
    """Estimate a text's tokens. A line end costs the same however it was saved."""
    return estimate_tokens(text.replace("\r\n", "\n"))


def last_line_end(text: str) -> str:
    """The line end for whatever is added after this text."""
    return "\r\n" if text[: text.rfind("\n") + 1].endswith("\r\n") else "\n"


def frontmatter(text: str) -> str:
    """The frontmatter with its delimiters, or nothing."""
    found = _FRONTMATTER.match(text)
    return found[0] if found else ""


def live_text(text: str) -> str:
    """The text with its frontmatter, comments and code blocks blanked. Nothing changes place."""
    body = _body(text)
    lines = lines_of(body)
    for token in _parse(body):
        for number in _dead_lines(token):
            lines[number] = _blanked(lines[number])
    return _CODE_SPAN_OR_COMMENT.sub(_without_comment, "".join(lines))


def prose(text: str) -> list[str]:
    """Return each run of plain text, without markup, code or HTML."""
    tokens = _WHOLE.parse(_body(text).removeprefix(_BOM))
    inlines = (child for token in tokens for child in token.children or [])
    return [child.content for child in inlines if child.type == "text"]


def headings(text: str) -> list[Heading]:
    """The headings that are not inside a list, a quotation, a comment or code."""
    return [
        Heading(opening.map[0], int(opening.tag.removeprefix("h")), inline.content)
        for opening, inline in pairwise(_parse(_body(text)))
        if opening.type == "heading_open" and opening.level == 0 and opening.map
    ]


def closed_part(text: str) -> str:
    """The text before any fence or comment that never ends, and would swallow what is added."""
    last = _parse(f"{_body(text)}\n\nmore\n")[-1]
    if last.type in ("fence", "html_block") and last.map:
        return "".join(lines_of(text)[: last.map[0]]) or text[: line_starts(text)[0]]
    return text


def _body(text: str) -> str:
    header = frontmatter(text)
    return _blanked(header) + text.removeprefix(header)


def _parse(text: str) -> list[Token]:
    return _BLOCKS.parse(text.removeprefix(_BOM))


def _dead_lines(token: Token) -> range:
    if token.map is None:
        return range(0)
    start, end = token.map
    if token.type == "fence":
        return range(start + 1, end)  # The opening line stays, since a rule may start with it.
    is_endless = token.content.rfind("<!--") > token.content.rfind("-->")
    if token.type == "code_block" or (token.type == "html_block" and is_endless):
        return range(start, end)
    return range(0)


def _without_comment(found: re.Match[str]) -> str:
    return _blanked(found[0]) if found["end"] else found[0]


def _blanked(text: str) -> str:
    return re.sub(r"[^\r\n]", " ", text)


@dataclass(frozen=True)
class Section:
    """A heading with all that is under it, subsections included."""

    title: str
    line: int
    """That of its heading, from 1."""
    level: int
    parents: tuple[str, ...]
    """The titles of the sections around it, outermost first."""
    start: int
    """Its offset in the file's text."""
    text: str
    below_heading: str
    """What the model gets of it, from after its first line up to its first subsection."""
    tokens: int
    """Of what the model gets. Blank space at the end of the file costs none."""

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    def holds(self, other: "Section") -> bool:
        """Whether the other is this section, or one of its subsections."""
        return self.start <= other.start < self.end


def sections_in(text: str, unsent: Sequence[Span] = ()) -> list[Section]:
    """Return the sections in order. What comes before the first heading is in none.

    `unsent` holds the spans that the model does not get.
    """
    every = headings(text)
    starts = line_starts(text)
    bounds = [starts[heading.line] for heading in every] + [len(text)]
    last = len(text.rstrip())
    found: list[Section] = []
    around: list[Section] = []
    for number, (start, own_end) in enumerate(pairwise(bounds)):
        heading = every[number]
        around = [outer for outer in around if outer.level < heading.level]
        outside = (n for n in range(number + 1, len(every)) if every[n].level <= heading.level)
        end = bounds[next(outside, -1)]
        own = remove_spans(text, unsent, Span(start, own_end))
        whole = remove_spans(text, unsent, Span(start, min(end, last)))
        section = Section(
            title=one_line(heading.title),
            line=heading.line + 1,
            level=heading.level,
            parents=tuple(outer.title for outer in around),
            start=start,
            text=text[start:end],
            below_heading="".join(lines_of(own)[1:]),
            tokens=tokens_of(whole),
        )
        found.append(section)
        around.append(section)
    return found
