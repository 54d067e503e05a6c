"""Carries an edit over to a file that someone else has changed since."""

import json
import os
import tomllib
from collections.abc import Iterator
from difflib import SequenceMatcher

import msgspec
import yaml

from lessonlab.changes.change import FileEdit
from lessonlab.errors import LabError
from lessonlab.lessons import safe_yaml
from lessonlab.lessons.header import find_header, quote_globs

Hunk = tuple[int, int, tuple[bytes, ...]]


class Conflict(LabError):
    pass


def _hunks(base: list[bytes], other: bytes) -> set[Hunk]:
    lines = other.splitlines(keepends=True)
    opcodes = SequenceMatcher(None, base, lines, autojunk=False).get_opcodes()
    return {(i1, i2, tuple(lines[j1:j2])) for tag, i1, i2, j1, j2 in opcodes if tag != "equal"}


def merge(base: bytes, ours: bytes, theirs: bytes) -> bytes | None:
    """Both sides' changes, or None if they touch the same lines."""
    lines = base.splitlines(keepends=True)
    result: list[bytes] = []
    at, inserted_at = 0, -1
    for start, end, new in sorted(_hunks(lines, ours) | _hunks(lines, theirs)):
        if start < at or start == end == inserted_at:
            return None
        result += [*lines[at:start], *new]
        at, inserted_at = end, start if start == end else -1
    result += lines[at:]
    return b"".join(result) if all(line.endswith((b"\n", b"\r")) for line in result[:-1]) else None


def _flaws(path: str, content: bytes) -> set[str]:
    """What two edits that are sound alone can cause together."""
    text = content.decode("utf-8-sig", "replace")
    try:
        if path.endswith(".toml"):
            tomllib.loads(text)
        elif path.endswith(".json"):
            json.loads(text)
        elif path.endswith((".yaml", ".yml")):
            return set(_bad_keys(safe_yaml.compose(text)))
        elif header := find_header(text):
            return set(_bad_keys(safe_yaml.compose(quote_globs(text[header.start : header.end]))))
    except (ValueError, RecursionError, safe_yaml.YamlProblem):
        return {"invalid"}
    return set()


def _bad_keys(node: yaml.Node | None) -> Iterator[str]:
    if isinstance(node, yaml.SequenceNode):
        for item in node.value:
            yield from _bad_keys(item)
    elif isinstance(node, yaml.MappingNode):
        seen = set()
        for key, value in node.value:
            name = str(key.value)
            if name in seen:
                yield f"{name} twice"
            if value.tag.endswith(":null"):
                yield f"{name} empty"
            seen.add(name)
            yield from _bad_keys(value)


def rebased(edit: FileEdit) -> FileEdit:
    """The same edit, starting from what is on disk now."""
    path = edit.path
    try:
        now = edit.on_disk()
    except OSError as error:
        raise Conflict(f"{path} cannot be read ({error.strerror}). Nothing was written.") from None
    if now in (edit.before, edit.after):
        return msgspec.structs.replace(edit, before=now)
    if now is None:
        raise Conflict(f"{path} has been deleted or moved since. Nothing was written.")
    is_link = edit.is_link or os.path.islink(path)
    if edit.before is not None and edit.after is not None and not is_link:
        merged = merge(edit.before, edit.after, now)
        known = _flaws(path, now) | _flaws(path, edit.after)
        if merged is not None and _flaws(path, merged) <= known:
            return msgspec.structs.replace(edit, before=now, after=merged)
    raise Conflict(f"{path} has been changed since, in the same place. Nothing was written.")
