"""Codex CLI rollouts."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import msgspec

from lessonlab.transcripts.jsonl import Lines
from lessonlab.transcripts.session import (
    Message,
    Part,
    Reading,
    Session,
    Source,
    block_texts,
    tool_call,
)
from lessonlab.workspace.config import strings

_SCAFFOLD_STARTS = ("<environment_context>", "<user_instructions>", "# AGENTS.md")
_DECODER = msgspec.json.Decoder(dict[str, Any])


def recognises(record: dict[str, Any]) -> bool:
    kinds = ("session_meta", "response_item", "turn_context")
    return record.get("type") in kinds and "payload" in record


def read(stream: BinaryIO, path: Path) -> Reading:
    session = Session(path.stem, "codex")
    return Reading(session, _messages(stream, session))


def _messages(stream: BinaryIO, session: Session) -> Iterator[Message]:
    lines = Lines(stream, _DECODER)
    for line, record in lines:
        session.compacted |= record.get("type") == "compacted"
        item = record.get("payload")
        if record.get("type") == "response_item" and isinstance(item, dict):
            role, part = _read_item(item)
            if part:
                stamp, prompt = str(record.get("timestamp")), part.source is Source.USER
                yield Message(role, line, stamp, [part], prompt=prompt)
    session.damaged = lines.damaged


def _read_item(item: dict[str, Any]) -> tuple[str, Part | None]:
    match item.get("type"):
        case "message":
            text = block_texts(item.get("content"))
            if item.get("role") == "assistant":
                return "assistant", Part(Source.AGENT, text)
            if item.get("role") == "user" and not text.lstrip().startswith(_SCAFFOLD_STARTS):
                return "user", Part(Source.USER, text)
            return "system", Part(Source.SCAFFOLD, text)
        case "function_call":
            return "assistant", tool_call(str(item.get("name")), _arguments(item.get("arguments")))
        case "custom_tool_call":
            return "assistant", tool_call(str(item.get("name")), {"input": item.get("input")})
        case "function_call_output" | "custom_tool_call_output":
            output = item.get("output")
            texts = strings(list(output.values()) if isinstance(output, dict) else output)
            return "system", Part(Source.TOOL_OUTPUT, "\n".join(texts) or block_texts(output))
    return "", None


def _arguments(encoded: object) -> dict[str, str]:
    try:
        given = dict(json.loads(str(encoded)))
    except (ValueError, TypeError, RecursionError):
        given = {"command": encoded}
    texts = {"command" if k == "cmd" else k: " ".join(strings(v)) for k, v in given.items()}
    return {key: text.encode(errors="replace").decode() for key, text in texts.items() if text}
