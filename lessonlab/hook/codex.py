"""Codex as the hook's client: what its events lack is read from its rollout.

The replay reads calls with the same functions, so that it agrees with the live hook.
"""

import json
import mmap
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from lessonlab.hook import moments
from lessonlab.hook.catching_up import News, Record, as_table
from lessonlab.hook.moments import Moment

COMMAND_TOOL = "Bash"
PATCH_TOOL = "apply_patch"
_INNER_ID = "exec-"
"""How the id of a call that a script made begins."""
_HEADINGS = ("Exit code:", "Chunk ID:", "Wall time:")
_SCRIPT_ERROR = "Script error:\n"
_PATCH_ERROR = "apply_patch verification failed"


class CodexCall(NamedTuple):
    """A call that has ended."""

    tool: str
    arguments: Mapping[str, Any]
    result: str
    failed: bool | None
    """None if the rollout does not say."""

    @property
    def moment(self) -> Moment:
        """What the hook reads of it. Only commands, patches and MCP calls are read."""
        arguments = self.arguments
        if self.tool == COMMAND_TOOL:
            arguments = {"command": arguments.get("command")}
        elif self.tool != PATCH_TOOL and not self.tool.startswith("mcp__"):
            return Moment("")
        if self.failed:
            return moments.failure_moment(arguments, self.result)
        return moments.success_moment(self.tool, arguments, self.result)


def finished_call(
    tool: str, arguments: Mapping[str, Any], result: str, call_id: str, rollout: str
) -> CodexCall:
    """Complete a call from the event that the rollout has for it, which holds the exit code.

    Of a script's call a replay has only that event, so its texts are taken too.
    """
    item = _logged_item(rollout, call_id)
    failed = item.get("status") == "failed" or bool(item.get("exit_code")) if item else None
    if call_id.startswith(_INNER_ID) and "aggregated_output" in item:
        result = str(item["aggregated_output"])
    elif call_id.startswith(_INNER_ID) and "changes" in item:
        from lessonlab.checks.actions import patch_of_changes  # Few calls need it.

        arguments = {"command": patch_of_changes(item["changes"])}
    return CodexCall(tool, arguments, result, failed)


def _logged_item(rollout: str, call_id: str) -> Record:
    with suppress(OSError, ValueError, RecursionError), open(rollout, "rb") as stream:
        content = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
        if (found := content.rfind(f'"id":{json.dumps(call_id)}'.encode())) >= 0:
            line = content[content.rfind(b"\n", 0, found) + 1 : content.find(b"\n", found)]
            return as_table(as_table(as_table(json.loads(line)).get("payload")).get("item"))
    return {}


def logged_result(text: str) -> str:
    """Return a direct call's result without the heading that Codex puts above it."""
    return text.partition("\nOutput:\n")[2] if text.startswith(_HEADINGS) else text


def failed_patch(output: str) -> Moment | None:
    """Read the error of a patch that did not apply, which runs no hook. None for other output."""
    if output.startswith("Script failed"):
        output = output.rpartition(_SCRIPT_ERROR)[2]
    return moments.failure_moment({}, output) if output.startswith(_PATCH_ERROR) else None


class RolloutNews(News):
    """What a rollout says since the hook last looked."""

    def _note(self, record: Record, offset: int) -> None:
        payload = as_table(record.get("payload"))
        output = moments.text_of(payload.get("output"))
        if record.get("type") == "compacted":
            self._set_context([], offset)
            self.missed.clear()
        elif payload.get("role") == "developer":
            self._note_output(moments.text_of(payload.get("content")), offset)
        elif fragments := as_table(payload.get("item")).get("fragments"):  # A Stop's output.
            self._note_output([as_table(each).get("text") for each in fragments], offset)
        elif (error := failed_patch(output)) and not self._is_old(record):
            self.failure_count += 1
            self.missed.append(error)
