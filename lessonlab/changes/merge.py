"""Carries an edit over to a file that someone else has changed since."""

import json
import os
import tomllib
from collections.abc import Iterator
from typing import NamedTuple

import msgspec
import yaml

from lessonlab.changes.change import FileEdit, LineMatcher
from lessonlab.errors import LabError
from lessonlab.lessons import safe_yaml
from lessonlab.lessons.document import find_header, quote_globs


class Conflict(LabError):
    """A change that does not fit the files as they are now."""


class _Patch(NamedTuple):
    """The lines that one side has in place of the base's lines `start:end`."""

    start: int
    end: int
    lines: tuple[bytes, ...]


def rebased(edit: FileEdit) -> FileEdit:
    """Return the same edit, starting from what is on disk now."""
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


def merge(base: bytes, ours: bytes, theirs: bytes) -> bytes | None:
    """Merge both sides' changes, or return None if they touch the same lines.

    Changes that only meet are merged. They are common in a list of keywords.
    """
    lines = base.splitlines(keepends=True)
    patches = sorted(_patches(lines, ours) | _patches(lines, theirs))
    if len({(patch.start, patch.end) for patch in patches}) < len(patches):
        return None  # Where both add lines at one place, neither comes first.
    merged: list[bytes] = []
    done = 0
    for patch in patches:
        if patch.start < done:
            return None
        merged += [*lines[done : patch.start], *patch.lines]
        done = patch.end
    merged += lines[done:]
    # A last line without a line end must not run into what the other side added.
    if not all(line.endswith((b"\n", b"\r")) for line in merged[:-1]):
        return None
    return b"".join(merged)


def _patches(base: list[bytes], side: bytes) -> set[_Patch]:
    lines = side.splitlines(keepends=True)
    return {
        _Patch(start, end, tuple(lines[new_start:new_end]))
        for kind, start, end, new_start, new_end in LineMatcher(base, lines).get_opcodes()
        if kind != "equal"
    }


def syntax_error(path: str, content: bytes) -> str | None:
    """Why a TOML or JSON file cannot be parsed. Any other file passes."""
    try:
        if path.endswith(".toml"):
            tomllib.loads(content.decode("utf-8-sig"))
        elif path.endswith(".json"):
            json.loads(content)
    except (ValueError, RecursionError) as error:
        return str(error)
    return None


def _flaws(path: str, content: bytes) -> set[str]:
    """What two edits that are sound alone can cause together."""
    if syntax_error(path, content):
        return {"invalid"}
    text = content.decode("utf-8-sig", "replace")
    try:
        if path.endswith((".yaml", ".yml")):
            return set(_bad_keys(safe_yaml.compose(text)))
        if header := find_header(text):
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
