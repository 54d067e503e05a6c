"""Reads what a transcript has gained since the last call, for what no hook is told.

That is which lessons the model really has, and the calls that ran no hook.
"""

import json
import mmap
import os
import time
from collections.abc import Iterator
from typing import Any

from lessonlab.hook import moments, output
from lessonlab.hook.moments import Moment
from lessonlab.hook.state import Agent, Log
from lessonlab.matching.channels import Channel
from lessonlab.text import estimate_tokens

_MOST_BYTES = 16_000_000
"""Of a longer backlog, only the end is read."""
_GRACE_SECONDS = 2

Record = dict[str, Any]


class News:
    """What one agent's transcript says since the hook last looked. Reading it updates `agent`."""

    def __init__(self, log: Log, agent: Agent, root: str, *, is_subagent: bool) -> None:
        self._log = log
        self._agent = agent
        self._root = os.path.join(root, "")
        self._is_subagent = is_subagent
        started = time.gmtime(log["started"] - _GRACE_SECONDS)
        self._earliest = time.strftime("%Y-%m-%dT%H:%M:%S", started)
        self.has_grown = False
        self.failure_count = 0
        """Of the calls that failed and ran no hook. One that was stopped did not fail."""
        self.missed: list[Moment] = []
        """The errors that ran no hook, and a prompt that was answered as if before its rewind."""

    def read(self, path: str) -> None:
        """Take in the transcript's new lines."""
        if not os.path.isfile(path) or not os.path.getsize(path):
            return
        with open(path, "rb") as stream:
            self._content = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
        for offset, record in self._new_records():
            self.has_grown = True
            if self._is_subagent or not record.get("isSidechain"):
                self._note(record, offset)

    def give_up_awaited(self) -> None:
        """Count the printed lessons that the transcript does not show as lost."""
        for number in self._agent.pop("awaited", []):
            injection = self._log["injections"][number]
            injection["lost"] = True
            if injection["channel"] != Channel.CHECK.label:
                self._agent["spent"] -= injection["tokens"]

    def _new_records(self) -> Iterator[tuple[int, Record]]:
        """Yield each new record with its offset. A line that is half written is left for later."""
        size = len(self._content)
        if self._agent["offset"] > size:
            self._agent["offset"] = 0
            self._agent["earlier"] = []
        offset = max(self._agent["offset"], size - _MOST_BYTES)
        while (end := self._content.find(b"\n", offset)) >= 0:
            self._agent["offset"] = end + 1
            yield offset, self._record_at(offset)
            offset = end + 1

    def _record_at(self, offset: int) -> Record:
        """Parse the line that holds this offset."""
        start = self._content.rfind(b"\n", 0, offset) + 1
        try:
            return as_table(json.loads(self._content[start : self._content.find(b"\n", offset)]))
        except (ValueError, RecursionError):
            return {}

    def _note(self, record: Record, offset: int) -> None:
        if record.get("isCompactSummary"):
            self._set_context([], offset)
            self.missed.clear()
        elif _may_branch(record):
            self._follow_branch(record, offset)
        elif record.get("preventContinuation"):  # Another hook blocked the prompt.
            self.give_up_awaited()
        elif record.get("type") == "assistant":  # Older clients log no hook's output.
            self._note_arrival(self._awaited_lessons(), offset)
        attachment = as_table(record.get("attachment"))
        if attachment.get("type") == "hook_additional_context":
            self._note_output(attachment.get("content"), offset)
        for block in _blocks(record):
            if block.get("type") == "tool_use":
                self._agent["open_calls"][str(block.get("id"))] = offset
            elif block.get("type") == "tool_result":
                self._note_result(record, block)

    # Which lessons the model has

    def _set_context(self, lessons: list[str], offset: int) -> None:
        if lessons != self._agent["sent"]:
            self._agent.setdefault("earlier", []).append((offset, self._agent["sent"]))
            self._agent["sent"] = lessons

    def _awaited_lessons(self) -> set[str]:
        injections = self._log["injections"]
        return {injections[number]["lesson"] for number in self._agent.get("awaited", [])}

    def _note_output(self, content: object, offset: int) -> None:
        known = self._awaited_lessons().union(self._agent["sent"])
        for text in content if isinstance(content, list) else [content]:
            for path, block in output.blocks_in(str(text)).items():
                lesson = path.removeprefix(self._root)
                # A fork inherits lessons. Those that a breach brought are outside the budget.
                if lesson not in known and output.MISSED not in block:
                    self._agent["spent"] += estimate_tokens(block)
                self._note_arrival({lesson}, offset)

    def _note_arrival(self, lessons: set[str], offset: int) -> None:
        injections = self._log["injections"]
        awaited = self._agent.get("awaited", [])
        self._agent["awaited"] = [n for n in awaited if injections[n]["lesson"] not in lessons]
        self._set_context(sorted(lessons.union(self._agent["sent"])), offset)

    def _follow_branch(self, record: Record, offset: int) -> None:
        """After a rewind, go back to the lessons that the model had at the record's parent."""
        earlier = self._agent.get("earlier")
        if not earlier or (parent := self._offset_of(record["parentUuid"], offset)) is None:
            return
        then = next((lessons for changed, lessons in earlier if changed > parent), None)
        if then is None or then == self._agent["sent"]:
            return
        self._set_context(then, offset)
        self.missed.clear()
        prompt = moments.logged_prompt(
            moments.text_of(as_table(record.get("message")).get("content"))
        )
        if prompt and not record.get("isMeta"):
            self.missed.append(prompt)

    def _offset_of(self, uuid: str | None, before: int) -> int | None:
        """Find an earlier record. None is the parent of a session's first, and lies before all."""
        while uuid is not None:
            before = self._content.rfind(json.dumps(uuid).encode(), 0, before)
            if before < 0:
                return None
            record = self._record_at(before)
            if record.get("uuid") == uuid:
                # On a resume, such a hook's output stands between the branch point and the prompt.
                if as_table(record.get("attachment")).get("hookEvent") != "SessionStart":
                    return before
                uuid = record.get("parentUuid")
        return -1

    # Calls that ran no hook

    def _is_old(self, record: Record) -> bool:
        """Whether a record is from before the session's first hook, as a fork's copies are."""
        return str(record.get("timestamp") or self._earliest) < self._earliest

    def _note_result(self, record: Record, result: Record) -> None:
        call = str(result.get("tool_use_id"))
        call_offset = self._agent["open_calls"].pop(call, None)
        if self._is_old(record) or call_offset is None or call in self._agent["hooked"]:
            return
        if not result.get("is_error"):
            return
        self._agent["hooked"].append(call)
        blocks = _blocks(self._record_at(call_offset))
        arguments = next((block.get("input") for block in blocks if block.get("id") == call), None)
        error = moments.text_of(result.get("content"))
        self.failure_count += moments.was_invalid(error)
        self.missed.append(moments.failure_moment(as_table(arguments), error))


def _may_branch(record: Record) -> bool:
    """Whether a record can open a turn. Parallel calls' results branch too, and discard nothing."""
    is_result = any(block.get("type") == "tool_result" for block in _blocks(record))
    return record.get("type") == "user" and "parentUuid" in record and not is_result


def as_table(value: object) -> Record:
    """Return a JSON object as it is, and an empty one for any other value."""
    return value if isinstance(value, dict) else {}


def _blocks(record: Record) -> list[Record]:
    content = as_table(record.get("message")).get("content")
    return list(map(as_table, content)) if isinstance(content, list) else []
