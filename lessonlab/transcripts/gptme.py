"""gptme conversation logs, in the markdown, xml and tool formats."""

import json
import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

import msgspec

from lessonlab.errors import FileError
from lessonlab.text import epoch, estimate_tokens
from lessonlab.transcripts.codeblocks import Block, code_blocks
from lessonlab.transcripts.jsonl import Lines
from lessonlab.transcripts.session import (
    LoggedInjection,
    Message,
    Part,
    Reading,
    Session,
    Source,
    tool_call,
)
from lessonlab.workspace.config import Table, lookup, read_toml

LOG_NAMES = ("lossless.jsonl", "conversation.jsonl")
_TOOLS = {"shell", "ipython", "save", "append", "patch", "morph", "read", "tmux", "gh", "browser"}
_MOST_CALLS = 200  # In one reply. Each unclosed one costs a pass over the text.
_MACHINE_PROMPTS = ("<system>", "Skill invoked: /")
_LESSON_PATH = re.compile(r"^\*Path:[ \t]++(.+)\*\r?$", re.MULTILINE)
_XML_CALL = re.compile(
    r'<tool-use>\s*<(\w++)[^>]{0,999}>|<function_calls>\s*<invoke name="(\w+)"[^>]{0,999}>'
)
_NATIVE_CALL = re.compile(r"^@([\w.-]+)\([\w:.-]*\): *(?=\{)", re.MULTILINE)


class _Record(msgspec.Struct, gc=False):
    role: str
    content: str
    timestamp: str | None = None
    hide: bool | None = None
    call_id: Any = None
    metadata: Any = None


_DECODER = msgspec.json.Decoder(_Record)


def recognises(record: dict[str, Any]) -> bool:
    return isinstance(record.get("role"), str) and isinstance(record.get("content"), str)


def chat_config(log: Path) -> Table:
    try:
        table = read_toml(log.with_name("config.toml"))
    except (FileError, OSError):
        return {}
    return table["chat"] if isinstance(table.get("chat"), dict) else table


def read(stream: BinaryIO, path: Path) -> Reading:
    in_log_folder = path.name in LOG_NAMES
    session = Session(path.parent.name if in_log_folder else path.stem, "gptme")
    tools = chat_config(path).get("tools") if in_log_folder else None
    session.lessons_off = isinstance(tools, list) and bool(tools) and "lessons" not in tools
    session.compacted = path.name == LOG_NAMES[0]
    return Reading(session, _messages(stream, session))


def _messages(stream: BinaryIO, session: Session) -> Iterator[Message]:
    lines, replied = Lines(stream, _DECODER), False
    for line, record in lines:
        text, role = record.content, record.role
        message = Message(role, line, record.timestamp, [])
        if role == "assistant":
            replied, message = True, reply(text, line, record.timestamp)
        elif role == "user":
            compaction = bool(lookup(record.metadata, "compaction_checkpoint_view"))
            session.compacted |= compaction
            message.prompt = not (compaction or text.startswith(_MACHINE_PROMPTS))
            message.parts = [Part(Source.USER if message.prompt else Source.SCAFFOLD, text)]
        else:
            message.role, source = "system", Source.SCAFFOLD
            if text.startswith("# Relevant Lessons"):
                source = Source.LESSON
                session.logged += _logged(text, line, epoch(record.timestamp))
            elif record.call_id or (replied and not record.hide):
                source = Source.TOOL_OUTPUT
            message.parts = [Part(source, text)]
        yield message
    session.damaged = lines.damaged


def reply(text: str, line: int, stamp: str | None) -> Message:
    blocks = code_blocks(text)
    tagged = (block.info for block in blocks if block.info not in ("", "text", "markdown"))
    fences = tuple(info.split()[0] for info in tagged)
    return Message("assistant", line, stamp, _reply_parts(text, blocks), fences=fences)


def _logged(text: str, line: int, time: float) -> Iterator[LoggedInjection]:
    paths = list(_LESSON_PATH.finditer(text))
    for found, end in zip(paths, [p.start() for p in paths[1:]] + [len(text)], strict=False):
        entry = text[found.start() : end]
        # Older versions list the reasons; newer ones only count them.
        reason = re.search(r"\*Matched by: (keyword|pattern|skill|tool):", entry)
        channel = reason[1].replace("skill", "skill name") if reason else ""
        yield LoggedInjection(found[1], time, line, "STEP_PRE", channel, estimate_tokens(entry))


def _reply_parts(text: str, blocks: list[Block]) -> list[Part]:
    """Cut a reply into the agent's words and its tool calls. The parts add up to the text."""
    parts, at = [], 0
    for start, end, name, arguments in sorted(_calls(text, blocks), key=lambda call: call[0]):
        if start >= at:
            if start > at:
                parts.append(Part(Source.AGENT, text[at:start]))
            parts.append(tool_call(name, arguments, text[start:end]))
            at = end
    if at < len(text):
        parts.append(Part(Source.AGENT, text[at:]))
    return parts


def _calls(text: str, blocks: list[Block]) -> Iterator[tuple[int, int, str, object]]:
    def outside_blocks(pattern: re.Pattern[str]) -> Iterator[re.Match[str]]:
        bounds = [bound for block in blocks for bound in (block.start, block.end)]
        found = (f for f in pattern.finditer(text) if bisect_right(bounds, f.start()) % 2 == 0)
        return islice(found, _MOST_CALLS)

    for block in blocks:
        name, _, argument = block.info.partition(" ")
        if name in _TOOLS:
            body = text[block.start : block.end].partition("\n")[2].rstrip("`\r\n")
            yield block.start, block.end, name, {"file_path": argument, "command": body}
    if "</tool-use>" in text or "</function_calls>" in text:
        for found in outside_blocks(_XML_CALL):
            closer = "</tool-use>" if found[1] else "</function_calls>"
            end = text.find(closer, found.end())
            if end < 0:
                break
            body = text[found.end() : end].rpartition("</")[0].strip()
            yield found.start(), end + len(closer), found[1] or found[2], {"command": body}
    if "\n@" in text or text.startswith("@"):
        for found in outside_blocks(_NATIVE_CALL):
            try:
                arguments, end = json.JSONDecoder(strict=False).raw_decode(text, found.end())
            except (ValueError, RecursionError):
                continue
            yield found.start(), end, found[1], arguments
