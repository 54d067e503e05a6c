"""Reads what a transcript has gained since the last call, for what runs no hook."""

import json
import os
import time
from collections.abc import Iterator
from typing import Any, BinaryIO

from lessonlab.hook import moments, output
from lessonlab.hook.moments import Moment
from lessonlab.hook.state import Agent

_MOST_BYTES = 16_000_000
"""Of a longer backlog, only the end is read."""
_MARKS = (b'"tool_use"', b'"tool_result"', b'"isCompactSummary"', b'"hook_additional_context"')
_GRACE_SECONDS = 2


class News:
    """What one agent's transcript says since the hook last looked. Reading it moves `agent` on."""

    def __init__(self, agent: Agent, started: float, *, is_subagent: bool) -> None:
        self._agent = agent
        self._is_subagent = is_subagent
        self._earliest = time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(started - _GRACE_SECONDS))
        self.failure_count = 0
        """Of the calls that failed and ran no hook. One that was stopped did not fail."""
        self.failures: list[Moment] = []
        """The errors that ran no hook, since the last compaction."""
        self.was_compacted = False
        self.in_context: dict[str, str] = {}
        """By path, the lessons logged after the last compaction. A fork inherits some."""

    def read(self, path: str) -> None:
        if not os.path.isfile(path):
            return
        with open(path, "rb") as stream, open(path, "rb") as looking_back:
            for offset, line in self._new_lines(stream):
                if any(mark in line for mark in _MARKS):
                    self._note(_parsed(line), offset, looking_back)

    def _new_lines(self, stream: BinaryIO) -> Iterator[tuple[int, bytes]]:
        """With their offsets. A line that is still being written is left for the next call."""
        size = os.fstat(stream.fileno()).st_size
        offset = self._agent["offset"] if self._agent["offset"] <= size else 0
        offset = stream.seek(max(offset, size - _MOST_BYTES))
        for line in stream:
            if not line.endswith(b"\n"):
                break
            self._agent["offset"] = offset + len(line)
            yield offset, line
            offset += len(line)

    def _note(self, record: dict[str, Any], offset: int, looking_back: BinaryIO) -> None:
        if record.get("isSidechain") and not self._is_subagent:
            return
        if record.get("isCompactSummary"):
            self.was_compacted = True
            self.failures.clear()
            self.in_context.clear()
        attachment = _table(record.get("attachment"))
        if attachment.get("type") == "hook_additional_context":
            content = attachment.get("content")
            for text in content if isinstance(content, list) else [content]:
                self.in_context |= output.blocks_in(str(text))
        for block in _blocks(record):
            if block.get("type") == "tool_use":
                self._agent["open_calls"][str(block.get("id"))] = offset
            elif block.get("type") == "tool_result":
                self._note_result(record, block, looking_back)

    def _note_result(
        self, record: dict[str, Any], result: dict[str, Any], looking_back: BinaryIO
    ) -> None:
        call = str(result.get("tool_use_id"))
        call_offset = self._agent["open_calls"].pop(call, None)
        if call in self._agent["hooked"]:
            self._agent["hooked"].remove(call)
            return
        # What is older than the session's first hook was copied by a fork, or predates the hook.
        is_old = str(record.get("timestamp") or self._earliest) < self._earliest
        if is_old or call_offset is None or not result.get("is_error"):
            return
        looking_back.seek(call_offset)
        blocks = _blocks(_parsed(looking_back.readline()))
        arguments = next((block.get("input") for block in blocks if block.get("id") == call), None)
        error = moments.text_of(result.get("content"))
        if not moments.was_stopped(error):
            self.failure_count += 1
        self.failures.append(moments.failure_moment(_table(arguments), error))


def _parsed(line: bytes) -> dict[str, Any]:
    try:
        return _table(json.loads(line))
    except (ValueError, RecursionError):
        return {}


def _table(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _blocks(record: dict[str, Any]) -> list[dict[str, Any]]:
    content = _table(record.get("message")).get("content")
    return list(map(_table, content)) if isinstance(content, list) else []
