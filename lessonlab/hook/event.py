"""What Claude Code tells the hook."""

import json
import os
from typing import Any, NamedTuple

from lessonlab.hook import moments
from lessonlab.hook.moments import Moment
from lessonlab.hook.state import file_name

PROMPT = "UserPromptSubmit"
SUCCESS = "PostToolUse"
FAILURE = "PostToolUseFailure"
END = "SessionEnd"
EVENTS = (PROMPT, SUCCESS, FAILURE, END)


class HookError(Exception):
    """Something that `status` should report. Its message holds no text of a session."""


class Event(NamedTuple):
    """One call of the hook."""

    name: str
    session: str
    agent: str
    """Empty for the main agent."""
    transcript: str
    """That of this agent."""
    call: str
    """The id of the tool call, if it is about one."""
    outcome: int | None
    """1 for a call that succeeded and 0 for one that failed. An interrupted one has none."""
    moment: Moment


def parse_event(given: bytes) -> Event:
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
    if agent:
        folder = transcript.removesuffix(".jsonl")
        transcript = os.path.join(folder, "subagents", f"agent-{agent}.jsonl")
    outcome = None if fields.get("is_interrupt") else {SUCCESS: 1, FAILURE: 0}.get(name)
    call = _text(fields, "tool_use_id")
    return Event(name, session, agent, transcript, call, outcome, _moment(name, fields))


def _moment(name: str, fields: dict[str, Any]) -> Moment:
    if name == END:
        return Moment("")
    if name == PROMPT:
        return moments.prompt_moment(_text(fields, "prompt"))
    arguments = fields["tool_input"] if isinstance(fields.get("tool_input"), dict) else {}
    if name == FAILURE:
        return moments.failure_moment(arguments, _text(fields, "error"))
    result = moments.live_result(fields.get("tool_response"))
    return moments.success_moment(_text(fields, "tool_name"), arguments, result)


def _text(fields: dict[str, Any], key: str) -> str:
    value = fields.get(key)
    return value if isinstance(value, str) else ""
