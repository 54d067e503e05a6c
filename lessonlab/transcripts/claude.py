"""Claude Code transcripts."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import msgspec

from lessonlab.text import epoch, estimate_tokens
from lessonlab.transcripts.jsonl import Lines
from lessonlab.transcripts.session import (
    LOGGED_SOURCE,
    LoggedInjection,
    Message,
    Part,
    Reading,
    Session,
    Source,
    block_texts,
    tool_call,
)
from lessonlab.workspace.config import lookup, strings

_NOT_PROMPTS = ("<command-name>", "<local-command-", "<bash-", "[Request interrupted")


class _Block(msgspec.Struct, gc=False):
    type: str | None = None
    text: str | None = None
    thinking: str | None = None
    name: str | None = None
    input: Any = None
    content: Any = None


class _Body(msgspec.Struct, gc=False):
    content: str | list[_Block | str] | None = None


class _Record(msgspec.Struct, gc=False, rename="camel"):
    type: str | None = None
    uuid: str | None = None
    timestamp: str | None = None
    is_sidechain: bool | None = None
    is_meta: bool | None = None
    is_compact_summary: bool | None = None
    message: _Body | str | None = None
    attachment: Any = None


_DECODER = msgspec.json.Decoder(_Record)


def recognises(record: dict[str, Any]) -> bool:
    return record.get("type") in ("user", "assistant") and isinstance(record.get("message"), dict)


def read(stream: BinaryIO, path: Path) -> Reading:
    session = Session(path.stem, "claude-code")
    return Reading(session, _messages(stream, session))


def _messages(stream: BinaryIO, session: Session) -> Iterator[Message]:
    lines = Lines(stream, _DECODER)
    for line, record in lines:
        if record.is_sidechain:
            continue
        if record.type == "attachment":
            yield from _hook_context(session, record, line)
        elif record.type in ("user", "assistant") and isinstance(record.message, _Body):
            content = record.message.content or ""
            if isinstance(content, str):
                blocks = [_Block("text", content)]
            else:
                blocks = [block for block in content if isinstance(block, _Block)]
            message = Message(record.type, line, record.timestamp, [], record.uuid)
            if record.type == "assistant":
                message.parts = _reply_parts(blocks)
            else:
                _fill_user_message(message, record, blocks, whole=isinstance(content, str))
                session.compacted |= bool(record.is_compact_summary)
            yield message
    session.damaged = lines.damaged


def _reply_parts(blocks: list[_Block]) -> list[Part]:
    parts = []
    for block in blocks:
        if block.type == "tool_use":
            parts.append(tool_call(block.name or "", block.input))
        elif text := block.text or block.thinking:
            parts.append(Part(Source.AGENT, text))
    return parts


def _fill_user_message(
    message: Message, record: _Record, blocks: list[_Block], *, whole: bool
) -> None:
    for block in blocks:
        if block.type == "tool_result":
            plain = isinstance(block.content, str)
            text = block.content if plain else block_texts(block.content)
            message.parts.append(Part(Source.TOOL_OUTPUT, text, in_blocks=not plain))
    if message.parts:
        message.role = "system"
        return
    texts = (block.text or "" for block in blocks if block.type == "text")
    text = "\n".join(text for text in texts if whole or not text.startswith("<ide_"))
    if record.is_meta or record.is_compact_summary or text.startswith(_NOT_PROMPTS):
        message.role, message.parts = "system", [Part(Source.SCAFFOLD, text)]
        return
    if text.startswith("<command-message>"):
        text = f"{_tagged(text, 'command-name')} {_tagged(text, 'command-args')}"
    message.prompt, message.parts = True, [Part(Source.USER, text)]


def _tagged(text: str, tag: str) -> str:
    inside, closed, _ = text.partition(f"<{tag}>")[2].partition(f"</{tag}>")
    return inside if closed else ""


def _hook_context(session: Session, record: _Record, line: int) -> Iterator[Message]:
    if lookup(record.attachment, "type") != "hook_additional_context":
        return
    point = str(record.attachment.get("hookEvent", ""))
    for text in strings(record.attachment.get("content")):
        # claude-hook starts with a fixed heading; gptme-hook, with the first lesson's title.
        sources = list(LOGGED_SOURCE.finditer(text)) if text.startswith("## ") else []
        bounds = [0, *(found.start() for found in sources), len(text)]
        for previous, found, end in zip(bounds, sources, bounds[2:], strict=False):
            predicted = text[previous : found.start()].rstrip().endswith("(predicted)")
            tokens = estimate_tokens(text[found.start() : end])
            channel, time = "predicted" if predicted else "", epoch(record.timestamp)
            session.logged.append(LoggedInjection(found[1], time, line, point, channel, tokens))
        part = Part(Source.LESSON if sources else Source.SCAFFOLD, text)
        yield Message("system", line, record.timestamp, [part], record.uuid)
