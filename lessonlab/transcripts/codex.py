"""Codex CLI rollouts."""

import html
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import msgspec

from lessonlab.text import estimate_tokens
from lessonlab.transcripts.codex_scripts import ENDINGS, Scripts
from lessonlab.transcripts.guidance import GuidanceNotes, Route
from lessonlab.transcripts.jsonl import Lines, decode_json, is_misspelt
from lessonlab.transcripts.results import CODEX_RUNNING, codex_verdict
from lessonlab.transcripts.session import (
    Lineage,
    Message,
    Outcome,
    Part,
    Reading,
    Session,
    Source,
    block_texts,
    lessons_in,
    tool_call,
)
from lessonlab.workspace.config import lookup, strings

_PASTED_ELEMENT = re.compile(
    r"<(environment_context|user_instructions|skill|recommended_plugins|user_shell_command"
    r"|turn_aborted|subagent_notification|agent_message_board_notification|hook_prompt"
    r"|codex_internal_context|goal_context|external_\w++)[\s>].*</\1>",
    re.IGNORECASE | re.DOTALL,
)
"""Codex logs its own context as the user's, each part in a block of its own."""
_PASTED_STARTS = (
    "# AGENTS.md instructions",
    "Warning: The maximum number of unified exec processes",
    "Warning: Your account was flagged for",
    "Warning: apply_patch was requested via",
)
_REQUEST_HEADING = "\n## My request for Codex:\n"
"""The editor extension and the app put their own context above this."""
_PASTED_SKILL = re.compile(
    r"<skill>\s*<name>([^<]+)</name>\s*(?:<path>([^<]*)</path>)?.*?(?:</skill>|\Z)", re.DOTALL
)
_SKILL_LISTING = re.compile(r"^### Available skills\n((?:- .*\n)+)", re.MULTILINE)
_HOOK_PROMPT = re.compile(r"<hook_prompt[^>]*+>([^<]*+)</hook_prompt>")
"""The output of a hook that kept the agent from stopping."""
_HELPER_THREADS = ("subagent", "guardian_review", "memory_consolidation")
_RECORD_TYPES = ("session_meta", "response_item", "turn_context")
_ITEM_TYPES = (
    "message",
    "function_call",
    "custom_tool_call",
    "function_call_output",
    "custom_tool_call_output",
)


class _Record(msgspec.Struct, gc=False):
    type: Any = None
    timestamp: Any = None
    payload: Any = None


_DECODER = msgspec.json.Decoder(_Record)


def recognises(record: dict[str, Any]) -> bool:
    return record.get("type") in _RECORD_TYPES and "payload" in record


def read(stream: BinaryIO, path: Path) -> Reading:
    session = Session(path.stem, "codex")
    return Reading(session, _Reader(session).messages(stream))


class _Reader:
    """Turns records into messages, and joins each result to its call."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._notes = GuidanceNotes(session.guidance)
        self._scripts = Scripts()
        self._lineage = Lineage()
        self._first_thread: object = None
        self._has_begun = False
        self._point = ""
        """The event that a hook's output would now be from. A rollout does not name it."""
        self._open_calls: dict[str, Part] = {}
        self._running: dict[str, Part] = {}
        """The commands that outlasted their calls, by Codex's session id."""

    def messages(self, stream: BinaryIO) -> Iterator[Message]:
        """Yield the messages. A helper's rollout has none: it is part of its parent's session."""
        lines = Lines(stream, _DECODER)
        for line, record in lines:
            kind = record.type
            payload = record.payload
            self._session.compacted |= kind == "compacted"
            if not isinstance(payload, dict):
                continue
            stamp = str(record.timestamp or "")
            if kind == "session_meta" and not self._has_begun:
                if self._first_thread is None and _is_helper(payload):
                    return
                # A fork's own heading is followed by copies of its ancestors', the oldest last.
                self._first_thread = payload.get("forked_from_id") or payload.get("id")
                self._scripts.logs_commands = payload.get("history_mode") == "paginated"
            elif kind == "response_item":
                parts = _parts(payload)
                if not parts and _should_have_parts(payload):
                    lines.damaged += 1
                for part in parts:
                    yield from self._scripts.add_message(self._message(payload, part, line, stamp))
            elif kind == "compacted":
                summary = Part(Source.SCAFFOLD, "")
                notice = Message("system", line, stamp, [summary], after_compaction=True)
                yield from self._scripts.add_message(notice)
            elif kind == "event_msg":
                if payload.get("type") in ENDINGS:
                    yield from self._scripts.add_event(payload, line, stamp)
            elif is_misspelt(str(kind), _RECORD_TYPES):
                lines.damaged += 1
        yield from self._scripts.release()
        self._session.damaged = lines.damaged

    def _message(self, item: dict[str, Any], part: Part, line: int, stamp: str) -> Message:
        if part.source is Source.TOOL_INPUT:
            self._open_calls[str(item.get("call_id"))] = part
            if part.tool == "write_stdin":
                given = decode_json(str(item.get("arguments")))
                part.continues = self._running.get(str(lookup(given, "session_id")))
        elif part.source is Source.TOOL_OUTPUT:
            self._answer(item, part)
        message = _message_of(part, line, stamp)
        if item.get("role") == "user":
            _note_skills(self._notes, message)
            if part.source is Source.SCAFFOLD:
                for output in _HOOK_PROMPT.findall(part.text):
                    self._note_lessons(html.unescape(output), message, "Stop")
        elif item.get("role") == "developer":
            _note_listing(self._notes, part.text)
            self._note_lessons(part.text, message, self._point)
        if message.role != "system":
            self._point = "UserPromptSubmit" if message.prompt else "PostToolUse"
        if self._first_thread and message.role != "system":
            # A fork gives its copy new times, so they cannot be part of the id.
            message.uid = self._lineage.extend(str(self._first_thread), message.role, part.text)
            self._has_begun = True
        return message

    def _note_lessons(self, output: str, message: Message, point: str) -> None:
        if logged := lessons_in(output, message.time, message.line, point):
            self._session.logged += logged
            message.parts[0].source = Source.LESSON

    def _answer(self, item: dict[str, Any], result: Part) -> None:
        call = result.call = self._open_calls.pop(str(item.get("call_id")), None)
        codex_verdict(item.get("output"), result.text).mark(result)
        is_running = result.outcome is Outcome.UNKNOWN
        if call and is_running and (running := CODEX_RUNNING.search(result.text)):
            self._running[running[1]] = call.continues or call


def _note_skills(notes: GuidanceNotes, message: Message) -> None:
    """Codex pastes a skill that the user names. One that the model picks leaves no such trace."""
    if message.prompt:
        notes.note_prompt(message.text, message.line)
        return
    for pasted in _PASTED_SKILL.finditer(message.text):
        load = notes.add(Route.USER, message.line, message.stamp, pasted[1].strip())
        load.path = pasted[2] or ""
        load.tokens = estimate_tokens(pasted[0])


def _note_listing(notes: GuidanceNotes, instructions: str) -> None:
    if listing := _SKILL_LISTING.search(instructions):
        notes.note_listing(listing[1])


def _is_helper(heading: dict[str, Any]) -> bool:
    """Whether Codex itself started the thread: a subagent, the approval reviewer or the like."""
    source = heading.get("source")
    if isinstance(source, dict) and ("subagent" in source or "internal" in source):
        return True
    return heading.get("thread_source") in _HELPER_THREADS


def _message_of(part: Part, line: int, stamp: str) -> Message:
    if part.source is Source.USER:
        return Message("user", line, stamp, [part], prompt=True)
    if part.source in (Source.AGENT, Source.TOOL_INPUT):
        return Message("assistant", line, stamp, [part])
    return Message("system", line, stamp, [part])


def _parts(item: dict[str, Any]) -> list[Part]:
    match item.get("type"):
        case "message" if item.get("role") == "user":
            return _user_parts(item)
        case "message" if item.get("role") == "assistant":
            return [Part(Source.AGENT, block_texts(item.get("content")))]
        case "message" if item.get("role") in ("developer", "system"):
            return [Part(Source.SCAFFOLD, block_texts(item.get("content")))]
        case "function_call":
            return [tool_call(str(item.get("name")), _arguments(item.get("arguments")))]
        case "custom_tool_call":
            return [tool_call(str(item.get("name")), {"input": item.get("input")})]
        case "function_call_output" | "custom_tool_call_output":
            return [Part(Source.TOOL_OUTPUT, _output_text(item.get("output")))]
    return []


def _should_have_parts(item: dict[str, Any]) -> bool:
    kind = str(item.get("type"))
    return kind == "message" or is_misspelt(kind, _ITEM_TYPES)


def _user_parts(item: dict[str, Any]) -> list[Part]:
    """Split a message into what Codex pasted, and then what the user typed."""
    content = item.get("content")
    blocks = content if isinstance(content, list) else [content]
    kinds = strings(
        lookup(item, "internal_chat_message_metadata_passthrough", "content_item_kinds")
    )
    if len(kinds) != len(blocks):
        kinds = ["unknown"] * len(blocks)
    pasted = []
    typed = []
    for block, kind in zip(blocks, kinds, strict=True):
        text = block_texts(block)
        if not kind.startswith(("user.", "unknown")) or _is_pasted(text.strip()):
            pasted.append(text)
        elif text:
            context, _, request = text.rpartition(_REQUEST_HEADING)
            pasted += filter(None, [context])
            typed.append(request)
    parts = []
    if pasted:
        notice = Part(Source.SCAFFOLD, "\n".join(pasted))
        if "<turn_aborted>" in notice.text:
            notice.outcome = Outcome.INTERRUPTED
        parts.append(notice)
    if typed or not pasted:
        parts.append(Part(Source.USER, "\n".join(typed)))
    return parts


def _is_pasted(text: str) -> bool:
    return text.startswith(_PASTED_STARTS) or bool(_PASTED_ELEMENT.fullmatch(text))


def _output_text(output: object) -> str:
    values = list(output.values()) if isinstance(output, dict) else output
    return "\n".join(strings(values)) or block_texts(output)


def _arguments(encoded: object) -> dict[str, str]:
    given = decode_json(str(encoded))
    if not isinstance(given, dict):
        given = {"command": encoded}
    texts = {name: " ".join(strings(value)) for name, value in given.items()}
    return {("command" if name == "cmd" else name): text for name, text in texts.items() if text}
