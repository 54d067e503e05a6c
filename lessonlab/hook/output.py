"""What the hook prints. The transcript readers take this form back as logged injections."""

import re
from collections.abc import Iterable

OUTPUT_LIMIT = 10_000
"""The longest output that Claude Code passes on whole, in UTF-16 units. Codex counts bytes."""
OPENING = "## Lessons that apply now (from lessonlab)"
ROOM = OUTPUT_LIMIT - len(OPENING)
_TITLE_CHARACTERS = 200
_DESCRIPTION_CHARACTERS = 500
MISSED = "\n\nThis rule's check was not met. Expected: "
_DEMAND_CHARACTERS = 400
_SOURCE_START = "\n*Source: "


def whole_block(title: str, path: str, body: str) -> str:
    # A line of the lesson's own in this form would be read back as another lesson.
    body = f"\n{body}".replace(_SOURCE_START, "\n_Source:_ *")
    return f"\n\n### {title[:_TITLE_CHARACTERS]}{_SOURCE_START}{path}*\n{body}"


def pointer_block(title: str, path: str, description: str) -> str:
    advice = f"{description[:_DESCRIPTION_CHARACTERS]}\nIf this applies, read that file first."
    return whole_block(title, path, advice.strip())


def missed_line(demand: str) -> str:
    """Return the line that follows a lesson that a breach brings."""
    return f"{MISSED}{demand[:_DEMAND_CHARACTERS]}."


def joined(blocks: Iterable[str]) -> str:
    return OPENING + "".join(blocks)


def blocks_in(output: str) -> dict[str, str]:
    """By its path, about the text of each lesson in an output. Empty for another hook's."""
    if not output.startswith(OPENING):
        return {}
    blocks = output.split(_SOURCE_START)[1:]
    return {re.split(r"\*$", block, maxsplit=1, flags=re.MULTILINE)[0]: block for block in blocks}
