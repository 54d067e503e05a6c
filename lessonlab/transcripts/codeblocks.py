"""The code blocks that gptme finds in a reply. Its rules are not CommonMark's."""

import re
from itertools import accumulate
from typing import NamedTuple

_SHELLS = {"shell", "sh", "bash", "zsh", "fish", "ksh", "nu", "ps1", "powershell"}
_THINKING_TAGS = ("<thinking>", "<think>")
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n|\Z)")
_GLUED_OPENER = re.compile(r"`{6}[^`\s]")
_GLUED_AFTER_CLOSER = re.compile(r"`{3,}\S|<think>|<thinking>")
_TELLING = re.compile("['\"<`]")  # No other line can open or close anything.
_FENCE = re.compile("```")
_SHELL_TOKEN = re.compile(
    r"""\\.?|\$'|['"]|(?<!\S)\#|\$\(\((?:.*?\)\)|.*)|(?<!<)<<(?:<|-?\s*['"\\]?([^\s'"\\]+))?"""
)
_PYTHON_TOKEN = re.compile(r"""\"\"\"|'''|['"#]""")
_SHELL_ENDS = {"'": r"[^']*'", '"': r'(?:\\.?|[^"\\])*+"', "$'": r"(?:\\.?|[^'\\])*+'"}
_PYTHON_ENDS = {q: rf"(?:\\.?|(?!{q})[^\\])*+{q}" for q in ("'", '"', "'''", '"""')}
_SHELL_QUOTE_END = {quote: re.compile(rest) for quote, rest in _SHELL_ENDS.items()}
_PYTHON_QUOTE_END = {quote: re.compile(rest) for quote, rest in _PYTHON_ENDS.items()}


class Block(NamedTuple):
    """A fenced block: its info string, and where it lies in the text, fences included."""

    info: str
    start: int
    end: int


def code_blocks(text: str) -> list[Block]:
    if text.count("\n```") + text.startswith("```") < 2:
        return []
    skipped = _after_thinking(text)
    if skipped is None:
        return []
    rest = text[skipped:]
    if "\r" in rest:
        ended = _LINE.findall(rest)
        lines = [line.rstrip("\r\n") for line in ended]
        sizes = [len(line) for line in ended]
    else:
        lines = rest.split("\n")
        sizes = [len(line) + 1 for line in lines]
    starts = list(accumulate(sizes, initial=skipped))
    has_long_strings = '"""' in rest or "'''" in rest
    blocks = []
    at = 0
    while at < len(lines):
        if not lines[at].startswith("```"):
            at += 1
            continue
        opener = lines[at][3:] if _GLUED_OPENER.match(lines[at]) else lines[at]
        width = _fence_width(opener)
        info = opener[width:].strip()
        closer = _closing_line(lines, at + 1, width, info, has_long_strings=has_long_strings)
        if closer is None:
            break
        blocks.append(Block(info, starts[at], starts[closer] + width))
        # Whatever is glued to the closing fence is read as a line of its own.
        lines[closer] = lines[closer][width:]
        starts[closer] += width
        at = closer
    return blocks


def _after_thinking(text: str) -> int | None:
    """Where the search for blocks begins; None while a thinking section is still open."""
    if "think" not in text:
        return 0
    text = "\n" + text
    tail = 0
    for opening in _THINKING_TAGS:
        closing = opening.replace("<", "</")
        before, found, _ = text.partition(closing)
        if found:
            if "\n" + opening in before or opening not in before:
                return len(before) + len(closing) - 1
            tail = len(before) + len(closing)
    text = "\n" + text[tail:]
    for opening in _THINKING_TAGS:
        start = text.find("\n" + opening)
        if start >= 0 and opening.replace("<", "</") not in text[start:]:
            return None
    return 0


def _fence_width(line: str) -> int:
    return len(line) - len(line.lstrip("`"))


def _closing_line(
    lines: list[str], first: int, width: int, info: str, *, has_long_strings: bool
) -> int | None:
    """The line that closes a block, passing over nested blocks and fences in strings."""
    fence = "`" * width
    shell = info in _SHELLS
    python = info == "ipython"
    # In Python, only a string in triple quotes can hold a fence.
    follows_quotes = shell or (python and has_long_strings)
    is_telling = _TELLING.search if follows_quotes else _FENCE.match
    depth = 1
    quote = ""
    heredoc = None
    for at in range(first, len(lines)):
        line = lines[at]
        if heredoc is None and not is_telling(line) and not (python and quote):
            continue
        if depth == 1 and line.startswith(fence) and _GLUED_AFTER_CLOSER.match(line, width):
            return at
        if shell and heredoc is None:
            quote, word = _scan_shell(line, quote)
            if word and any(later.strip() == word for later in lines[at + 1 : at + 201]):
                heredoc = word
        elif shell and line.strip() == heredoc:
            heredoc = None
        elif python and follows_quotes:
            quote = _scan_python(line, quote)
        if not line.startswith("```"):
            continue
        in_string = bool(quote) if shell else len(quote) == 3
        tag = line.lstrip("`").strip()
        if tag:
            names_a_block = tag[0].isalnum() or tag[0] in "_/.~"
            if names_a_block and not (python and in_string):
                depth += 1
        elif in_string:
            continue
        elif depth > 1:
            depth -= 1
        elif _fence_width(line) == width:
            following = lines[at + 1] if at + 1 < len(lines) else ""
            runnable = (shell or python) and heredoc is None
            if runnable or not following.strip() or following.startswith("```"):
                return at
            if _opens_inner_block(lines, at):
                depth += 1
    return None


def _opens_inner_block(lines: list[str], at: int) -> bool:
    for later in range(at + 1, min(at + 20, len(lines))):
        stripped = lines[later].strip()
        if stripped.startswith("```") and not stripped.strip("`"):
            return any(line.strip() for line in lines[later + 1 : later + 5])
        if lines[later].startswith("```"):
            return False
    return False


def _scan_shell(line: str, quote: str) -> tuple[str, str | None]:
    """The quote still open after this line, and the terminator of a heredoc that it starts."""
    at = 0
    while True:
        if quote:
            closed = _SHELL_QUOTE_END[quote].match(line, at)
            if not closed:
                return quote, None
            at = closed.end()
            quote = ""
        token = _SHELL_TOKEN.search(line, at)
        if not token or token[0] == "#":
            return "", None
        at = token.end()
        if token[0] in _SHELL_QUOTE_END:
            quote = token[0]
        elif token[1]:
            if not token[1].lstrip("+-").isdigit():
                return "", token[1]
            at = token.start() + 2


def _scan_python(line: str, quote: str) -> str:
    """The quote still open after this line."""
    at = 0
    while True:
        if quote:
            closed = _PYTHON_QUOTE_END[quote].match(line, at)
            if not closed:
                continued = (len(line) - len(line.rstrip("\\"))) % 2
                return quote if len(quote) == 3 or continued else ""
            at = closed.end()
        token = _PYTHON_TOKEN.search(line, at)
        if not token or token[0] == "#":
            return ""
        at = token.end()
        quote = token[0]
