"""Turns a file or a text into a Session."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path
from types import ModuleType
from typing import Any, BinaryIO

import msgspec

from lessonlab.errors import FileError, LabError
from lessonlab.transcripts import claude, codex, gptme
from lessonlab.transcripts.damage import (
    Damage,
    DamagedTranscript,
    decompressed,
    plain_name,
    wrong_form,
)
from lessonlab.transcripts.jsonl import Lines
from lessonlab.transcripts.session import Message, Part, Reading, Session, Source, tool_call
from lessonlab.workspace.config import lookup

FORMATS = (claude, codex, gptme)
MAX_TEXT_BYTES = 20_000_000
_CALL_ROLES = ("command", "edit", "read")
ROLES = ("user", "assistant", *_CALL_ROLES, "tool")
_LINES_TO_RECOGNISE = 2000
_OBJECTS = msgspec.json.Decoder(dict[str, Any])


def is_transcript_name(name: str) -> bool:
    return plain_name(name).lower().endswith(".jsonl")


def _opening_records(stream: BinaryIO) -> Iterator[dict[str, Any]]:
    for line, record in Lines(stream, _OBJECTS):
        if line > _LINES_TO_RECOGNISE:
            return
        yield record


def _format_of(stream: BinaryIO) -> ModuleType | None:
    for record in _opening_records(stream):
        for reader in FORMATS:
            if reader.recognises(record):
                return reader
    return None


def _refuse_wrong_form(stream: BinaryIO, path: Path) -> None:
    """Refuse a transcript saved in another form. Under another name, it may be a text."""
    if is_transcript_name(path.name) and (damage := wrong_form(stream)):
        raise DamagedTranscript(damage, path)


def _start(stream: BinaryIO, path: Path, scaffold_markers: Sequence[str]) -> Reading | None:
    reader = _format_of(stream)
    if reader is None:
        _refuse_wrong_form(stream, path)
    stream.seek(0)
    if reader is None:
        return None
    session, messages = reader.read(stream, path.parent / plain_name(path.name))
    return Reading(session, chain(_to_first_prompt(messages, scaffold_markers), messages))


def _to_first_prompt(messages: Iterator[Message], markers: Sequence[str]) -> Iterator[Message]:
    for message in messages:
        if message.prompt and any(marker in message.parts[0].text for marker in markers):
            message.parts[0].source = Source.SCAFFOLD
        yield message
        if message.prompt:
            return


def _until_sound(reading: Reading, path: Path) -> Iterator[Message]:
    """The messages until a reply and a usable time have passed. Raises if damage hides either."""
    has_reply = False
    has_usable_time = False
    for message in reading.messages:
        yield message
        has_reply |= message.role == "assistant"
        # Old logs have no times at all, and take their file's.
        has_usable_time |= not message.stamp or message.time >= 0
        if has_reply and has_usable_time:
            return
    if has_reply:
        raise DamagedTranscript(Damage.TIMES, path)
    if reading.session.damaged:
        raise DamagedTranscript(Damage.NO_REPLY, path)


@contextmanager
def open_transcript(path: Path, scaffold_markers: Sequence[str] = ()) -> Iterator[Reading | None]:
    """Open a transcript, or give None for an unknown format. May raise DamagedTranscript."""
    with path.open("rb", buffering=1 << 16) as stream, decompressed(stream, path) as plain:
        if reading := _start(plain, path, scaffold_markers):
            yield Reading(reading.session, chain(_until_sound(reading, path), reading.messages))
        else:
            yield None


def read_messages(
    path: Path, scaffold_markers: Sequence[str] = (), *, after_line: int = 0
) -> Iterator[Message]:
    """Yield a transcript's messages after a line, or none if the file has gone."""
    with suppress(OSError), open_transcript(path, scaffold_markers) as reading:
        if reading:
            yield from (message for message in reading.messages if message.line > after_line)


def working_folder(path: Path) -> str | None:
    """Where a session started, found without reading all of it. May raise DamagedTranscript."""
    if path.name in gptme.LOG_NAMES:
        return gptme.chat_folder(path)
    with path.open("rb") as stream, decompressed(stream, path) as plain:
        for record in _opening_records(plain):
            folder = record.get("cwd") or lookup(record, "payload", "cwd")
            if isinstance(folder, str):
                return folder
        _refuse_wrong_form(plain, path)
    return None


def read_input(stream: BinaryIO, path: Path, scaffold_markers: Sequence[str] = ()) -> Session:
    """A transcript in any format, or else plain text as one prompt."""
    try:
        with decompressed(stream, path) as plain:
            reading = _start(plain, path, scaffold_markers)
            return reading.whole() if reading else _as_one_prompt(plain, path)
    except DamagedTranscript as error:
        raise LabError(f"Cannot read {path}: {error.strerror}.") from None


def _as_one_prompt(stream: BinaryIO, path: Path) -> Session:
    content = stream.read(MAX_TEXT_BYTES + 1)
    if len(content) > MAX_TEXT_BYTES:
        raise LabError(f"{path} is no transcript, and is over {MAX_TEXT_BYTES:,} bytes of text.")
    if b"\0" in content:
        raise FileError(path, 1, "not UTF-8 text; save it as UTF-8")
    if is_transcript_name(path.name) and content.strip():
        raise FileError(path, 1, "holds no gptme, Claude Code or Codex messages")
    with io.TextIOWrapper(io.BytesIO(content), "utf-8-sig", "replace") as text:
        return from_turns([("user", text.read())], path.name)


def from_turns(turns: Sequence[tuple[str, str]], name: str = "") -> Session:
    """A session from (role, text) pairs, closed by a reply so that its last turn is read."""
    session = Session(name, "text")
    call = None
    roles = [role for role, _ in turns] + [""]
    for line, (role, text) in enumerate(turns, 1):
        next_role = roles[line]
        if role == "user":
            message = Message(role, line, None, [Part(Source.USER, text)], prompt=True)
        elif role == "assistant":
            message = gptme.reply(text, line, None)
        elif role in _CALL_ROLES:
            call = _stated_call(role, text)
            fences = ("shell",) if role == "command" else ()
            message = Message("assistant", line, None, [call], fences=fences)
            if next_role != "tool":  # It ran all the same. A message of its own would move windows.
                message.parts.append(Part(Source.TOOL_OUTPUT, "", call=call))
                call = None
        else:
            message = Message("system", line, None, [Part(Source.TOOL_OUTPUT, text, call=call)])
            call = None
        session.messages.append(message)
        # A hook reads tool output only when another tool is about to run.
        if role == "tool" and next_role != "command":
            session.messages.append(Message("assistant", line, None, [tool_call("Bash", {})]))
    session.messages.append(Message("assistant", max(len(turns), 1), None, []))
    return session


def _stated_call(role: str, text: str) -> Part:
    """Make a scenario's call. An edit's first line is its path, and the rest is what it adds."""
    if role == "command":
        return tool_call("Bash", {"command": text})
    path, _, added = text.strip().partition("\n")
    if role == "read":
        return tool_call("Read", {"file_path": path})
    return tool_call("Edit", {"file_path": path, "new_string": added})
