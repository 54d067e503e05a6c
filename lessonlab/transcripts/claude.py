"""Claude Code transcripts."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import msgspec

from lessonlab.text import epoch
from lessonlab.transcripts.guidance import SKILL_HEADING, GuidanceNotes, Load, Route, complete
from lessonlab.transcripts.jsonl import Lines, is_misspelt
from lessonlab.transcripts.results import CLAUDE_INVALID, claude_verdict
from lessonlab.transcripts.session import (
    Message,
    Outcome,
    Part,
    Reading,
    Session,
    Source,
    Start,
    block_texts,
    lessons_in,
    tool_call,
    without_reminders,
)
from lessonlab.workspace.config import lookup, strings

_INTERRUPTION = "[Request interrupted"
_NOT_PROMPTS = ("<command-name>", "<local-command-", "<bash-", _INTERRUPTION)
_CLIENTS_ANSWER = re.compile(r"Operation stopped by hook: |Unknown (?:skill|slash command): \S+\Z")
_CLIENTS_PROMPTS = ("<task-notification>", "<teammate-message ", "<agent-notification>")
"""For the versions that log no `origin`."""
_COMMANDS = ("<command-message>", "<command-name>")
_BUILT_IN_OUTPUT = "<local-command-stdout>"
_FILE_TOOLS = ("Read", "Write", "Edit", "MultiEdit")
_SPEAKERS = ("user", "assistant")
_BLOCK_TYPES = ("text", "tool_use", "tool_result")


class _Block(msgspec.Struct, gc=False):
    type: str | None = None
    text: str | None = None
    thinking: str | None = None
    name: str | None = None
    input: Any = None
    content: Any = None
    id: Any = None
    tool_use_id: Any = None
    is_error: Any = None


class _Body(msgspec.Struct, gc=False):
    content: str | list[_Block | str] | None = None


class _Record(msgspec.Struct, gc=False, rename="camel"):
    type: str | None = None
    uuid: str | None = None
    parent_uuid: str | msgspec.UnsetType | None = msgspec.UNSET
    timestamp: str | None = None
    cwd: Any = None
    is_sidechain: bool | None = None
    is_meta: bool | None = None
    is_compact_summary: bool | None = None
    message: _Body | str | None = None
    attachment: Any = None
    origin: Any = None
    prompt_source: Any = None
    tool_denial_kind: Any = None
    permission_decision: Any = None
    tool_use_id: Any = None
    source_call: Any = msgspec.field(default=None, name="sourceToolUseID")


_DECODER = msgspec.json.Decoder(_Record)


def recognises(record: dict[str, Any]) -> bool:
    return record.get("type") in _SPEAKERS and isinstance(record.get("message"), dict)


def read(stream: BinaryIO, path: Path) -> Reading:
    session = Session(path.stem, "claude-code")
    return Reading(session, _Reader(session).messages(stream))


class _Reader:
    """Turns records into messages, and completes each tool call from the lines that follow it."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._open_calls: dict[str, Part] = {}
        self._notes = GuidanceNotes(session.guidance)
        self._open_loads: dict[str, Load] = {}
        """Invocations whose text is still to come, by the call's id. The user's has none."""
        self._lines: dict[str | None, int] = {None: 0}
        """By uuid, the line of each record. None is the parent of the first."""
        self._last_line = 0

    def messages(self, stream: BinaryIO) -> Iterator[Message]:
        lines = Lines(stream, _DECODER)
        for line, record in lines:
            if record.is_sidechain:
                continue
            if self._session.folder is None and isinstance(record.cwd, str):
                self._session.folder = record.cwd
            if record.type == "attachment":
                yield from self._attachment(record, line)
            elif record.type == "call-started":
                self._note_start(record, line)
            elif isinstance(record.message, _Body):
                content = record.message.content or ""
                if record.type == "assistant":
                    yield self._reply(record, line, _blocks(content))
                elif record.type == "user":
                    yield self._user_message(record, line, content)
                elif content and _is_speaker_in_other_words(record.type or ""):
                    lines.damaged += 1
            elif record.type in _SPEAKERS:
                lines.damaged += 1
            if record.uuid:
                self._note_line(record, line)
        self._session.damaged += lines.damaged

    def _reply(self, record: _Record, line: int, blocks: list[_Block]) -> Message:
        parts = []
        self._open_loads.pop("", None)
        for block in blocks:
            if block.type == "tool_use":
                call = tool_call(block.name or "", block.input)
                parts.append(call)
                if isinstance(block.id, str):
                    self._open_calls[block.id] = call
                if call.tool == "Skill":
                    self._note_skill_call(str(block.id), call, record, line)
            elif text := block.text or block.thinking:
                parts.append(Part(Source.AGENT, text))
        if len(parts) < len(blocks):
            self._note_unread(blocks)
        return Message("assistant", line, record.timestamp, parts, record.uuid)

    def _note_unread(self, blocks: list[_Block]) -> None:
        if any(is_misspelt(block.type or "", _BLOCK_TYPES) for block in blocks):
            self._session.damaged += 1

    def _note_skill_call(self, call_id: str, call: Part, record: _Record, line: int) -> None:
        # Early versions call the argument `command`.
        given = lookup(call.arguments, "skill") or lookup(call.arguments, "command") or ""
        if skill := given.strip().removeprefix("/"):
            self._open_loads[call_id] = self._notes.add(Route.MODEL, line, record.timestamp, skill)

    def _note_start(self, record: _Record, line: int) -> None:
        if call := self._open_calls.get(str(record.tool_use_id)):
            call.start = Start(line, record.timestamp)

    def _user_message(
        self, record: _Record, line: int, content: str | list[_Block | str]
    ) -> Message:
        self._session.compacted |= bool(record.is_compact_summary)
        blocks = _blocks(content)
        results = [self._result(record, block) for block in blocks if block.type == "tool_result"]
        if results:
            return Message("system", line, record.timestamp, results, record.uuid)
        if isinstance(content, str):
            return self._in_users_name(record, line, content)
        texts = [block.text or "" for block in blocks if block.type == "text"]
        if len(texts) < len(blocks):
            self._note_unread(blocks)
        return self._in_users_name(record, line, _without_editor_context(texts))

    def _in_users_name(self, record: _Record, line: int, text: str) -> Message:
        message = _typed(record, line, text)
        if record.type == "user" and not message.after_compaction:
            message.rewinds_to = self._branch_point(record)
        if message.is_typed:
            self._notes.note_prompt(without_reminders(message.text).strip(), line)
        if text.startswith(_COMMANDS):
            command = _tagged(text, "command-name").strip()
            if command.startswith("/"):
                skill = command.removeprefix("/")
                self._open_loads[""] = self._notes.add(Route.USER, line, record.timestamp, skill)
        elif text.startswith(_BUILT_IN_OUTPUT):
            if built_in := self._open_loads.pop("", None):
                self._notes.withdraw(built_in)
        elif record.is_meta and (load := self._load_behind(record, text)):
            complete(load, text)
        return message

    def _note_line(self, record: _Record, line: int) -> None:
        self._lines[record.uuid] = line
        # On a resume, such a hook's output stands between the branch point and the prompt.
        if record.attachment and lookup(record.attachment, "hookEvent") == "SessionStart":
            parent = self._branch_point(record)
            self._lines[record.uuid] = line if parent is None else parent
        self._last_line = line

    def _branch_point(self, record: _Record) -> int | None:
        """Return the line of the record's parent, unless that is simply the record before."""
        if record.parent_uuid is msgspec.UNSET:
            return None
        parent = self._lines.get(record.parent_uuid)
        return None if parent == self._last_line else parent

    def _load_behind(self, record: _Record, text: str) -> Load | None:
        """The invocation that brought this text. Early versions do not name the call."""
        if record.source_call:
            return self._open_loads.pop(str(record.source_call), None)
        if "" not in self._open_loads and self._open_loads and text.startswith(SKILL_HEADING):
            return self._open_loads.popitem()[1]
        return self._open_loads.pop("", None)

    def _result(self, record: _Record, block: _Block) -> Part:
        is_plain = isinstance(block.content, str)
        text = block.content if is_plain else block_texts(block.content)
        if call := self._open_calls.pop(str(block.tool_use_id), None):
            call.refused = text.startswith(CLAUDE_INVALID)
            self._note_answer(str(block.tool_use_id), call, failed=bool(block.is_error))
        result = Part(Source.TOOL_OUTPUT, text, in_blocks=not is_plain, call=call)
        if block.is_error:
            claude_verdict(text, record.tool_denial_kind, record.permission_decision).mark(result)
        return result

    def _note_answer(self, call_id: str, call: Part, *, failed: bool) -> None:
        if failed:
            if load := self._open_loads.pop(call_id, None):
                self._notes.withdraw(load)
        elif call.tool in _FILE_TOOLS and (path := lookup(call.arguments, "file_path")):
            self._notes.note_file(path, self._session.folder)

    def _attachment(self, record: _Record, line: int) -> Iterator[Message]:
        attachment = record.attachment
        kind = lookup(attachment, "type")
        if kind == "queued_command" and attachment.get("commandMode") == "prompt":
            record.origin = attachment.get("origin")
            yield self._in_users_name(record, line, _queued_text(attachment.get("prompt")))
        elif kind == "skill_listing":
            self._notes.note_attached_listing(attachment)
        elif kind == "instructions":
            self._notes.note_instructions(attachment)
        elif kind == "nested_memory":
            self._notes.note_nested_memory(attachment, line, record.timestamp)
        elif kind == "hook_additional_context":
            point = str(attachment.get("hookEvent", ""))
            for text in strings(attachment.get("content")):
                logged = lessons_in(text, epoch(record.timestamp), line, point)
                self._session.logged += logged
                part = Part(Source.LESSON if logged else Source.SCAFFOLD, text)
                yield Message("system", line, record.timestamp, [part], record.uuid)


def _is_speaker_in_other_words(kind: str) -> bool:
    """Whether a turn has the wrong type. Sound records of other types hold messages too."""
    return kind in ("", "human") or is_misspelt(kind, _SPEAKERS)


def _blocks(content: str | list[_Block | str]) -> list[_Block]:
    if isinstance(content, str):
        return [_Block("text", content)]
    return [block for block in content if isinstance(block, _Block)]


def _without_editor_context(texts: list[str]) -> str:
    return "\n".join(text for text in texts if not text.startswith("<ide_"))


def _queued_text(prompt: object) -> str:
    """Return a queued prompt's text. One with a picture in it is a list of blocks."""
    if isinstance(prompt, list):
        return _without_editor_context(strings([lookup(block, "text") for block in prompt]))
    return prompt if isinstance(prompt, str) else ""


def _typed(record: _Record, line: int, text: str) -> Message:
    """Read text in the user's name: a notice, a prompt that the client made, or the user's own."""
    if _is_notice(record, text):
        notice = Part(Source.SCAFFOLD, text)
        if text.startswith(_INTERRUPTION):
            notice.outcome = Outcome.INTERRUPTED
        message = Message("system", line, record.timestamp, [notice], record.uuid)
        message.after_compaction = bool(record.is_compact_summary)
        return message
    if text.startswith("<command-message>"):
        text = f"{_tagged(text, 'command-name')} {_tagged(text, 'command-args')}"
    parts = [Part(Source.USER if _is_from_a_person(record, text) else Source.SCAFFOLD, text)]
    return Message("user", line, record.timestamp, parts, record.uuid, prompt=True)


def _is_notice(record: _Record, text: str) -> bool:
    """Whether the client logged this without submitting it, so that no prompt hook ran."""
    if record.is_meta or record.is_compact_summary or text.startswith(_NOT_PROMPTS):
        return True
    return not record.origin and bool(_CLIENTS_ANSWER.match(text))


def _is_from_a_person(record: _Record, text: str) -> bool:
    if origin := lookup(record.origin, "kind"):
        return bool(origin == "human")
    return record.prompt_source != "system" and not text.startswith(_CLIENTS_PROMPTS)


def _tagged(text: str, tag: str) -> str:
    _, _, rest = text.partition(f"<{tag}>")
    inside, closed, _ = rest.partition(f"</{tag}>")
    return inside if closed else ""
