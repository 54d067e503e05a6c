"""What a client tells the hook, and the form of the hook's answer."""

import json
import os
from typing import TYPE_CHECKING, Any, NamedTuple

from lessonlab.checks import HOLD_REASON
from lessonlab.hook import codex, moments
from lessonlab.hook.moments import Moment
from lessonlab.hook.selection import CODEX
from lessonlab.hook.state import file_name

if TYPE_CHECKING:
    from lessonlab.checks.actions import AgentAction

PROMPT = "UserPromptSubmit"
BEFORE = "PreToolUse"
SUCCESS = "PostToolUse"
FAILURE = "PostToolUseFailure"
BATCH = "PostToolBatch"
STOP = "Stop"
END = "SessionEnd"
EVENTS = (PROMPT, BEFORE, SUCCESS, FAILURE, BATCH, STOP, END)
CODEX_EVENTS = (PROMPT, BEFORE, SUCCESS, STOP)
"""Codex runs SUCCESS after a command that failed, too."""
_HOLD_ERROR = (
    f"{HOLD_REASON}, because it would break the rule that comes with this message. Nothing of it "
    "ran. Follow the rule, or if it does not apply here, make the same call again."
)


class HookError(Exception):
    """Something that `status` should report. Its message holds no text of a session."""


class FinishedCall(NamedTuple):
    """A tool call, and what came of it."""

    id: str
    outcome: int | None
    """1 if it succeeded and 0 if it failed. One that was stopped has none."""
    moment: Moment


class Event(NamedTuple):
    """One call of the hook."""

    client: str
    name: str
    session: str
    agent: str
    """Empty for the main agent."""
    transcript: str
    """That of this agent."""
    prompt: Moment | None
    calls: list[FinishedCall]
    folder: str
    """Where the session started."""
    call_id: str
    """With `tool` and `arguments`, the one call that is about to run or has just run."""
    tool: str
    arguments: dict[str, Any]

    def read_actions(self) -> "list[AgentAction]":
        """Return what the event's one call is about to do, or did."""
        from lessonlab.checks.actions import read_actions  # A library with no check needs none.

        actions = read_actions(self.tool, self.arguments, self.folder) if self.tool else []
        return [action for action in actions if action.counts(succeeded=self.name != FAILURE)]

    def answer(self, text: str) -> dict[str, object]:
        """Return the output that gives the model a text. Before a call, that holds the call."""
        if self.name == STOP and self.client == CODEX:
            return {"decision": "block", "reason": text}
        added = {"hookEventName": self.name, "additionalContext": text}
        if self.name == BEFORE:
            added |= {"permissionDecision": "deny", "permissionDecisionReason": _HOLD_ERROR}
        return {"hookSpecificOutput": added}


def parse_event(given: bytes, client: str) -> Event:
    """Read the hook's standard input."""
    try:
        fields = json.loads(given)
    except (ValueError, RecursionError):
        raise HookError("its input was not JSON") from None
    if not isinstance(fields, dict) or fields.get("hook_event_name") not in EVENTS:
        raise HookError(f"its input was not one of the events {', '.join(EVENTS)}")
    session = _text(fields, "session_id")
    if not session:
        raise HookError("its input had no session_id")
    name = fields["hook_event_name"]
    agent = file_name(_text(fields, "agent_id"))
    transcript = _text(fields, "transcript_path")
    if agent and client != CODEX:
        folder = transcript.removesuffix(".jsonl")
        transcript = os.path.join(folder, "subagents", f"agent-{agent}.jsonl")
    prompt = moments.prompt_moment(_text(fields, "prompt")) if name == PROMPT else None
    event = Event(
        client=client,
        name=name,
        session=session,
        agent=agent,
        transcript=transcript,
        prompt=prompt,
        calls=[],
        folder=_text(fields, "cwd"),
        call_id=_text(fields, "tool_use_id"),
        tool=_text(fields, "tool_name"),
        arguments=_arguments(fields),
    )
    if client == CODEX:
        return _with_codex_call(event, fields) if name == SUCCESS else event
    folder = os.environ.get("CLAUDE_PROJECT_DIR") or event.folder
    return event._replace(folder=folder, calls=_calls(name, fields))


def _with_codex_call(event: Event, fields: dict[str, Any]) -> Event:
    result = moments.live_result(fields.get("tool_response"))
    call = codex.finished_call(event.tool, event.arguments, result, event.call_id, event.transcript)
    outcome = None if call.failed is None else int(not call.failed)
    finished = FinishedCall(event.call_id, outcome, call.moment)
    return event._replace(calls=[finished], arguments=dict(call.arguments))


def _calls(name: str, fields: dict[str, Any]) -> list[FinishedCall]:
    if name == BATCH:
        return list(map(_refused_call, fields.get("tool_calls") or ()))
    if name == FAILURE:
        moment = moments.failure_moment(_arguments(fields), _text(fields, "error"))
        outcome = None if fields.get("is_interrupt") else 0
        return [FinishedCall(_text(fields, "tool_use_id"), outcome, moment)]
    if name == SUCCESS:
        result = moments.live_result(fields.get("tool_response"))
        moment = moments.success_moment(_text(fields, "tool_name"), _arguments(fields), result)
        return [FinishedCall(_text(fields, "tool_use_id"), 1, moment)]
    return []


def _refused_call(fields: dict[str, Any]) -> FinishedCall:
    """Read a batch's call as a refusal, which it is if it ran no hook of its own."""
    error = moments.text_of(fields.get("tool_response"))
    outcome = 0 if moments.was_invalid(error) else None
    moment = moments.failure_moment(_arguments(fields), error)
    return FinishedCall(_text(fields, "tool_use_id"), outcome, moment)


def _arguments(fields: dict[str, Any]) -> dict[str, Any]:
    given = fields.get("tool_input")
    return given if isinstance(given, dict) else {}


def _text(fields: dict[str, Any], key: str) -> str:
    value = fields.get(key)
    return value if isinstance(value, str) else ""
