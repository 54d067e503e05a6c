"""Keeps a large library's parsed lessons in the cache. An answer is found by its file's content."""

import inspect
from contextlib import suppress
from pathlib import Path

from lessonlab.lessons.files import stamp
from lessonlab.lessons.memo import MEMOS
from lessonlab.replay.cache import index_root
from lessonlab.replay.sealed import Damaged, seal, unseal
from lessonlab.workspace.storage import digest

_WORTH_STORING = 200
"""Parsing fewer texts again is quicker than writing the file."""


def recall_parsed(workspace: Path) -> None:
    with suppress(Damaged):
        parsers, answers = unseal(_file_of(workspace))
        if parsers == _parsers():
            for memo, stored in zip(MEMOS, answers, strict=True):
                memo.stored = stored
    for memo in MEMOS:
        memo.newly_parsed = 0


def keep_parsed(workspace: Path) -> None:
    if any(memo.newly_parsed >= _WORTH_STORING for memo in MEMOS):
        with suppress(OSError):
            seal(_file_of(workspace), (_parsers(), [memo.worth_storing() for memo in MEMOS]))


def _file_of(workspace: Path) -> Path:
    return index_root() / f"lessons-{digest(str(workspace))}"


def _parsers() -> list[object]:
    """Return a stamp that changes with any parser's code, as when lessonlab is installed again."""
    files = [inspect.getfile(memo.parse) for memo in MEMOS]
    return [(file, stamp(file)) for file in files]
