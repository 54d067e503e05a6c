"""gptme conversation logs, in the markdown, xml and tool formats."""

import json
import os
import re
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, pairwise
from operator import attrgetter
from pathlib import Path
from typing import Any, BinaryIO, Literal, NamedTuple

import msgspec

from lessonlab.errors import FileError
from lessonlab.text import epoch, estimate_tokens
from lessonlab.transcripts.codeblocks import Block, code_blocks
from lessonlab.transcripts.guidance import Guidance, GuidanceNotes, Route
from lessonlab.transcripts.jsonl import Lines
from lessonlab.transcripts.results import GPTME_SHELL_HEADINGS, gptme_verdict
from lessonlab.transcripts.session import (
    Lineage,
    LoggedInjection,
    Message,
    Part,
    Reading,
    Session,
    Source,
    tool_call,
)
from lessonlab.workspace.config import Table, lookup, read_toml

SKILL_PROMPT = "Skill invoked: /"
_LOADED = ("queued", "completed")
LOG_NAMES = ("lossless.jsonl", "lossless.jsonl.zst", "conversation.jsonl", "conversation.jsonl.zst")
"""The names of a conversation's main log, the fullest first."""
_TOOLS = {"shell", "ipython", "save", "append", "patch", "morph", "read", "tmux", "gh", "browser"}
_NO_TOOLS = ("", "text", "markdown")
_MOST_CALLS = 200  # In one reply. Each unclosed one costs a pass over the text.
_MACHINE_PROMPTS = ("<system>", SKILL_PROMPT)
_EXACT_TIME = re.compile(r":\d\d\.0*[1-9]")
_MATCH_REASON = re.compile(r"\*Matched by: (keyword|pattern|skill|tool):")
_LESSON_PATH = re.compile(r"^\*Path:[ \t]++(.+)\*\r?$", re.MULTILINE)
_XML_CALL = re.compile(
    r'<tool-use>\s*<(\w++)[^>]{0,999}>|<function_calls>\s*<invoke name="(\w+)"[^>]{0,999}>'
)
_XML_ARGUMENT = re.compile(r"""\s(?:args|path)=["']([^"']*)""")
_NATIVE_CALL = re.compile(r"^@([\w.-]+)\(([\w:.-]*)\): *(?=\{)", re.MULTILINE)


class _Event(msgspec.Struct):
    invocation_id: str
    skill_name: str
    skill_path: str
    phase: str
    timestamp: str | None = None


_EVENT_DECODER = msgspec.json.Decoder(_Event)


class SkillEvents:
    """Joins a chat's log, which has a skill's text, to skill-events.jsonl, which has its path."""

    def __init__(self, guidance: Guidance, chat: Path | None) -> None:
        self._notes = GuidanceNotes(guidance)
        self._unseen = _queued_events(chat) if chat else {}

    def note(self, message: Message, invocation_id: object) -> None:
        """Take note of a message in the user's name."""
        text = message.text
        if not text.startswith(SKILL_PROMPT):
            return
        heading, _, _ = text.partition("\n")
        command, _, _ = heading.removeprefix(SKILL_PROMPT).partition(" ")
        self._notes.note_prompt(heading, message.line)
        skill = command.removeprefix("skill:")
        load = self._notes.add(Route.USER, message.line, message.stamp, skill)
        load.tokens = estimate_tokens(text)
        if event := self._unseen.pop(str(invocation_id), None):
            load.path = event.skill_path

    def add_the_unseen(self) -> None:
        """Add the invocations whose message is gone from the log, as after a compaction."""
        self._notes.note_prompt("", 0)
        for event in self._unseen.values():
            load = self._notes.add(Route.USER, 0, event.timestamp, event.skill_name)
            load.path = event.skill_path


def _queued_events(chat: Path) -> dict[str, _Event]:
    """Read the queued events by id. An invocation that was never queued loaded nothing."""
    path = chat / "skill-events.jsonl"
    if path.is_file():
        with suppress(OSError), path.open("rb") as stream:
            events = (event for _, event in Lines(stream, _EVENT_DECODER))
            return {each.invocation_id: each for each in events if each.phase in _LOADED}
    return {}


class _Record(msgspec.Struct, gc=False):
    role: Literal["user", "assistant", "system", "tool"]
    content: str
    timestamp: str | None = None
    hide: bool | None = None
    call_id: Any = None
    metadata: Any = None


class _Call(NamedTuple):
    """A tool call, and where it stands in a reply."""

    start: int
    end: int
    tool: str
    arguments: object


class _OpenCalls:
    """The calls of one reply that await their results.

    Only the tool format has ids. In the others, results come in order, among hooks' notices.
    """

    def __init__(self, parts: list[Part]) -> None:
        self._calls = [part for part in parts if part.source is Source.TOOL_INPUT]

    def answered_by(self, result: Part, call_id: object) -> Part | None:
        for place, call in enumerate(self._calls):
            if _answers(result, call_id, call):
                return self._calls.pop(place)
        return None


def _answers(result: Part, call_id: object, call: Part) -> bool:
    if native := _NATIVE_CALL.match(call.text):
        return native[2] == (call_id or "")
    if result.text.startswith(GPTME_SHELL_HEADINGS):
        return call.tool == "shell"
    return result.failed or call.tool != "shell"


_DECODER = msgspec.json.Decoder(_Record)


def recognises(record: dict[str, Any]) -> bool:
    return isinstance(record.get("role"), str) and isinstance(record.get("content"), str)


def _chat_config(log: Path) -> Table:
    try:
        table = read_toml(log.with_name("config.toml"))
    except (FileError, OSError):
        return {}
    return table["chat"] if isinstance(table.get("chat"), dict) else table


def chat_folder(log: Path) -> str | None:
    """The folder that a chat ran in."""
    return _folder_of(log, _chat_config(log))


def _folder_of(log: Path, config: Table) -> str | None:
    named = config.get("workspace")
    if not isinstance(named, str):
        link = log.with_name("workspace")
        return str(link) if os.path.lexists(link) else None
    return None if "\0" in named else os.path.expanduser(named)


def read(stream: BinaryIO, path: Path) -> Reading:
    chat = None
    if path.name in LOG_NAMES:
        chat = path.parent
        config = _chat_config(path)
        session = Session(chat.name, "gptme", folder=_folder_of(path, config))
        tools = config.get("tools")
        session.lessons_off = isinstance(tools, list) and bool(tools) and "lessons" not in tools
        session.compacted = path.name == LOG_NAMES[0]
    else:
        session = Session(path.stem, "gptme")
    return Reading(session, _messages(stream, session, SkillEvents(session.guidance, chat)))


def _messages(stream: BinaryIO, session: Session, skills: SkillEvents) -> Iterator[Message]:
    lines = Lines(stream, _DECODER)
    lineage = Lineage()
    has_replied = False
    open_calls = _OpenCalls([])
    for line, record in lines:
        if record.role == "assistant":
            has_replied = True
            message = reply(record.content, line, record.timestamp)
            open_calls = _OpenCalls(message.parts)
        elif record.role == "user":
            session.compacted |= _is_compaction(record)
            message = _user_message(record, line)
            skills.note(message, lookup(record.metadata, "skill_invocation_id"))
        else:
            source = _system_source(record, has_replied)
            if source is Source.LESSON:
                session.logged += _logged(record.content, line, epoch(record.timestamp))
            part = Part(source, record.content)
            if source is Source.TOOL_OUTPUT:
                gptme_verdict(part.text).mark(part)
                part.call = open_calls.answered_by(part, record.call_id)
            message = Message("system", line, record.timestamp, [part])
        # A fork keeps the times. Only their microseconds tell it from a second run of one job.
        if message.role != "system" and record.timestamp and _EXACT_TIME.search(record.timestamp):
            message.uid = lineage.extend(record.timestamp, record.content)
        yield message
    skills.add_the_unseen()
    session.damaged = lines.damaged


def _is_compaction(record: _Record) -> bool:
    return bool(lookup(record.metadata, "compaction_checkpoint_view"))


def _user_message(record: _Record, line: int) -> Message:
    is_typed = not (_is_compaction(record) or record.content.startswith(_MACHINE_PROMPTS))
    part = Part(Source.USER if is_typed else Source.SCAFFOLD, record.content)
    return Message("user", line, record.timestamp, [part], prompt=is_typed)


def _system_source(record: _Record, has_replied: bool) -> Source:
    if record.content.startswith("# Relevant Lessons"):
        return Source.LESSON
    if record.call_id or (has_replied and not record.hide):
        return Source.TOOL_OUTPUT
    return Source.SCAFFOLD


def reply(text: str, line: int, stamp: str | None) -> Message:
    blocks = code_blocks(text)
    fences = tuple([block.info.split()[0] for block in blocks if block.info not in _NO_TOOLS])
    return Message("assistant", line, stamp, _reply_parts(text, blocks), fences=fences)


def _logged(text: str, line: int, time: float) -> Iterator[LoggedInjection]:
    paths = list(_LESSON_PATH.finditer(text))
    bounds = [*(path.start() for path in paths), len(text)]
    for path, (start, end) in zip(paths, pairwise(bounds), strict=True):
        entry = text[start:end]
        # Older versions list the reasons; newer ones only count them.
        reason = _MATCH_REASON.search(entry)
        channel = reason[1] if reason else ""
        if channel == "skill":
            channel = "skill name"
        yield LoggedInjection(path[1], time, line, "STEP_PRE", channel, estimate_tokens(entry))


def _reply_parts(text: str, blocks: list[Block]) -> list[Part]:
    """Cut a reply into the agent's words and its tool calls. The parts add up to the text."""
    calls = [*_markdown_calls(text, blocks), *_xml_calls(text, blocks), *_tool_calls(text, blocks)]
    parts = []
    at = 0
    for call in sorted(calls, key=attrgetter("start")):
        if call.start < at:
            continue
        if call.start > at:
            parts.append(Part(Source.AGENT, text[at : call.start]))
        parts.append(tool_call(call.tool, call.arguments, text[call.start : call.end]))
        at = call.end
    if at < len(text):
        parts.append(Part(Source.AGENT, text[at:]))
    return parts


def _markdown_calls(text: str, blocks: list[Block]) -> Iterator[_Call]:
    for block in blocks:
        tool, _, argument = block.info.partition(" ")
        if tool in _TOOLS:
            _, _, body = text[block.start : block.end].partition("\n")
            arguments = {"file_path": argument, "command": body.rstrip("`\r\n")}
            yield _Call(block.start, block.end, tool, arguments)


def _xml_calls(text: str, blocks: list[Block]) -> Iterator[_Call]:
    if "</tool-use>" not in text and "</function_calls>" not in text:
        return
    for found in _outside_blocks(_XML_CALL, text, blocks):
        closer = "</tool-use>" if found[1] else "</function_calls>"
        end = text.find(closer, found.end())
        if end < 0:
            return
        body, _, _ = text[found.end() : end].rpartition("</")
        tool = found[1] or found[2]
        arguments = {"command": body.strip()}
        if argument := _XML_ARGUMENT.search(found[0]):
            arguments["file_path"] = argument[1]
        yield _Call(found.start(), end + len(closer), tool, arguments)


def _tool_calls(text: str, blocks: list[Block]) -> Iterator[_Call]:
    if "\n@" not in text and not text.startswith("@"):
        return
    for found in _outside_blocks(_NATIVE_CALL, text, blocks):
        try:
            arguments, end = json.JSONDecoder(strict=False).raw_decode(text, found.end())
        except (ValueError, RecursionError):
            continue
        yield _Call(found.start(), end, found[1], arguments)


def _outside_blocks(
    pattern: re.Pattern[str], text: str, blocks: list[Block]
) -> Iterator[re.Match[str]]:
    bounds = [bound for block in blocks for bound in (block.start, block.end)]
    every = pattern.finditer(text)
    outside = (found for found in every if bisect_right(bounds, found.start()) % 2 == 0)
    return islice(outside, _MOST_CALLS)
