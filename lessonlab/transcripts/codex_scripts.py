"""Replaces each script of Codex's code mode by the tool calls that it made.

A script's own result reads "Script completed" even if its commands fail. Events log each inner
call and its exit code. Older rollouts have events only for patches and MCP calls, so there the
commands are those that the script spells out, and their outcome is unknown unless it prints it.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from lessonlab.checks.actions import patch_of_changes
from lessonlab.transcripts.jsonl import decode_json
from lessonlab.transcripts.results import Verdict, codex_error
from lessonlab.transcripts.session import Message, Outcome, Part, Source, block_texts, tool_call
from lessonlab.workspace.config import lookup, strings

_SCRIPT_TOOLS = ("exec", "wait")
"""`wait` collects the rest of a script that outlasted its call."""
_INNER_ID = "exec-"
_COMMAND = "exec_command"
_PATCH = "apply_patch"
_PATCH_START = "*** Begin Patch"
_STRING = r""""(?:[^"\\]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+'|`(?:[^`\\]++|\\.)*+`"""
_COMMAND_KEY = r"""(?:\bcmd|"cmd"|'cmd')\s*+:\s*+"""
_TOKEN = re.compile(
    rf"//[^\n]*+|{_COMMAND_KEY}(?P<command>{_STRING})|(?P<text>{_STRING})", re.DOTALL
)
_ESCAPE = re.compile(r"\\(u[\da-fA-F]{4}|.)", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}
_PRINTED_RESULT = re.compile(r'\{"(?:chunk_id|wall_time_seconds|exit_code|session_id)":.*')
ENDINGS = ("item_completed", "patch_apply_end", "mcp_tool_call_end")
"""The events that can end an inner call."""


class _InnerCall(NamedTuple):
    """A call that a script made, and the message that holds its result."""

    call: Part
    answer: Message


class _Script(NamedTuple):
    """A script that awaits its result, with the inner calls that events have logged so far."""

    request: Message
    logged: list[_InnerCall]


class Scripts:
    """Holds messages back while a script runs, to put its calls on the script's line."""

    def __init__(self) -> None:
        self.logs_commands = False
        """Whether this rollout has an event for each command."""
        self._open: list[_Script] = []
        self._held: list[Message] = []

    def add_message(self, message: Message) -> list[Message]:
        """Take the next message, and return those that are now complete."""
        part = message.parts[0]
        if part.tool in _SCRIPT_TOOLS:
            self._open.append(_Script(message, []))
            return []
        if not self._open:
            return [message]
        if script := next((s for s in self._open if s.request.parts[0] is part.call), None):
            self._open = [other for other in self._open if other is not script]
            self._hold(script.request, self._calls_of(script, message))
        else:
            self._held.append(message)
        return self.release() if message.prompt or not self._open else []

    def add_event(self, event: dict[str, Any], line: int, stamp: str) -> list[Message]:
        """Take one of the ENDINGS, and return the messages that are now complete."""
        inner = _logged_call(event, line, stamp)
        if inner is None:
            return []
        self.logs_commands |= inner.call.tool == _COMMAND
        if self._open:
            self._maker_of(inner.call).logged.append(inner)
            return []
        # A command can end long after its script.
        return [Message("assistant", line, stamp, [inner.call]), inner.answer]

    def release(self) -> list[Message]:
        """Return all that is held back. A script that is still open will get no result."""
        for script in self._open:
            self._hold(script.request, script.logged)
            if not script.logged:
                self._held.append(script.request)
        messages = sorted(self._held, key=lambda message: message.line)
        self._open = []
        self._held = []
        return messages

    def _maker_of(self, call: Part) -> _Script:
        """Return the open script that spells a call out, else the oldest. Events name none."""
        for script in self._open[1:]:
            if call in _unlogged_calls(script.request.text, script.logged):
                return script
        return self._open[0]

    def _hold(self, request: Message, calls: list[_InnerCall]) -> None:
        for call, answer in calls:
            asked = Message("assistant", request.line, request.stamp, [call], request.uid)
            self._held += [asked, answer]

    def _calls_of(self, script: _Script, answer: Message) -> list[_InnerCall]:
        """Return a finished script's calls. It stands for itself if no inner call explains it."""
        source = script.request.parts[0]
        result = answer.parts[0]
        itself = _InnerCall(source, answer)
        if not result.text.startswith("Script ") or result.outcome is Outcome.INTERRUPTED:
            return [*script.logged, itself]
        printed = result.text.partition("Output:\n")[2].removeprefix("\n")
        unlogged = _unlogged_calls(source.text, script.logged)
        if result.failed:
            error = printed.rpartition("Script error:\n")[2]
            return self._calls_until(error, script.logged, unlogged, itself)
        if self.logs_commands:
            return script.logged or [itself]
        commands = [call for call in unlogged if call.tool == _COMMAND]
        if commands or script.logged:
            return [*script.logged, *_with_printed_results(commands, printed, answer)]
        return list(_with_printed_results([source], printed, answer))

    def _calls_until(
        self, error: str, logged: list[_InnerCall], unlogged: list[Part], itself: _InnerCall
    ) -> list[_InnerCall]:
        """Return the calls of a script that threw, with its error on the call that caused it."""
        result = itself.answer.parts[0]
        verdict = codex_error(error)
        if verdict is None:
            Verdict(Outcome.FAILED, error).mark(result)
            return [*logged, itself]
        suspects = [call for call in unlogged if call.text in error]
        if not suspects:
            tool = _PATCH if error.startswith((_PATCH, "patch")) else _COMMAND
            suspects = [call for call in unlogged if call.tool == tool]
        if not suspects and logged and logged[-1].answer.parts[0].failed:
            verdict.mark(logged[-1].answer.parts[0])
            return logged
        if not suspects or (len(suspects) > 1 and not self.logs_commands):
            verdict.mark(result)
            return [*logged, itself]
        culprit = suspects[0]
        earlier = [] if self.logs_commands else unlogged[: unlogged.index(culprit)]
        return [
            *logged,
            *_with_printed_results(earlier, "", itself.answer),
            _answered(culprit, error, verdict, itself.answer.line, itself.answer.stamp),
        ]


def _answered(call: Part, text: str, verdict: Verdict, line: int, stamp: str | None) -> _InnerCall:
    result = Part(Source.TOOL_OUTPUT, text, call=call)
    verdict.mark(result)
    return _InnerCall(call, Message("system", line, stamp, [result]))


def _logged_call(event: dict[str, Any], line: int, stamp: str) -> _InnerCall | None:
    """Read the event that ends an inner call. A direct call has a result of its own."""
    item = event.get("item", event)
    if not str(lookup(item, "id") or lookup(item, "call_id")).startswith(_INNER_ID):
        return None
    has_started = True
    has_failed = item.get("status") == "failed" or item.get("success") is False
    match item.get("type"):
        case "CommandExecution":
            call = tool_call(_COMMAND, {"command": _command_line(strings(item.get("command")))})
            text = "".join(strings(item.get("aggregated_output")))
            has_failed |= bool(item.get("exit_code"))
            has_started = item.get("exit_code") is not None or "process_id" in item
        case "FileChange" | "patch_apply_end":
            call = tool_call(_PATCH, {"input": patch_of_changes(item.get("changes"))})
            text = "".join(strings([item.get("stdout"), item.get("stderr")]))
        case "McpToolCall" | "mcp_tool_call_end":
            asked = item.get("invocation", item)
            name = f"mcp__{lookup(asked, 'server')}__{lookup(asked, 'tool')}"
            call = tool_call(name, lookup(asked, "arguments"))
            reply = lookup(item, "result", "Ok") or item.get("result")
            error = "".join(strings(lookup(reply, "Err") or lookup(item, "error", "message")))
            text = error or block_texts(lookup(reply, "content"))
            has_failed |= bool(error or lookup(reply, "isError"))
        case _:
            return None
    verdict = Verdict(Outcome.SUCCEEDED)
    if item.get("status") == "declined":
        verdict = codex_error(text) or Verdict(Outcome.REJECTED)
    elif has_failed:
        verdict = codex_error(text) or Verdict(Outcome.FAILED, text.strip(), not has_started)
    return _answered(call, text, verdict, line, stamp)


def _command_line(words: list[str]) -> str:
    """Return a command as the agent wrote it, without the shell that Codex wrapped around it."""
    match words:
        case [_, *_, "-lc" | "-c" | "-Command", script]:
            return script
    return " ".join(words)


def _unlogged_calls(script: str, logged: list[_InnerCall]) -> list[Part]:
    """Return the commands and patches that a script spells out, and that no event has logged."""
    runs_commands = f"tools.{_COMMAND}" in script
    if not runs_commands and _PATCH_START not in script:
        return []
    commands = {inner.call.text for inner in logged}
    patches_logged = sum(inner.call.tool == _PATCH for inner in logged)
    calls = []
    for token in _TOKEN.finditer(script):
        if token["command"] and runs_commands:
            command = _unquoted(token["command"])
            if command not in commands:
                calls.append(tool_call(_COMMAND, {"command": command}))
        elif token["text"] and token["text"].startswith(_PATCH_START, 1):
            patches_logged -= 1
            if patches_logged < 0:
                calls.append(tool_call(_PATCH, {"input": _unquoted(token["text"])}))
    return calls


def _unquoted(literal: str) -> str:
    """Return the value of a JavaScript string."""

    def unescaped(escape: re.Match[str]) -> str:
        code = escape[1]
        return chr(int(code[1:], 16)) if code[1:] else _ESCAPED.get(code, code)

    # An emoji is written as two escapes, which UTF-16 joins.
    text = _ESCAPE.sub(unescaped, literal[1:-1])
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _with_printed_results(calls: list[Part], printed: str, answer: Message) -> Iterator[_InnerCall]:
    """Answer calls from their script's output, which has exit codes if it prints whole results."""
    results = [decode_json(found) for found in _PRINTED_RESULT.findall(printed)]
    if len(results) != len(calls):
        results = [None] * len(calls)
    for call, result in zip(calls, results, strict=True):
        own = strings(lookup(result, "output"))
        # Output that cannot be told apart goes with the last call.
        text = own[0] if own else (printed if call is calls[-1] else "")
        code = lookup(result, "exit_code")
        verdict = Verdict(Outcome.FAILED, text.strip()) if code else Verdict(Outcome.SUCCEEDED)
        if code is None:
            verdict = Verdict(Outcome.UNKNOWN)
        yield _answered(call, text, verdict, answer.line, answer.stamp)
