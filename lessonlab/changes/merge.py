"""Carries an edit over to a file that someone else has changed since."""

import json
import os
import tomllib
from collections.abc import Iterator, Sequence

import msgspec
import yaml
from merge3 import Merge3
from patiencediff import PatienceSequenceMatcher

from lessonlab.changes.change import FileEdit
from lessonlab.errors import LabError
from lessonlab.lessons import safe_yaml
from lessonlab.lessons.header import find_header, quote_globs

Lines = Sequence[bytes]


class Conflict(LabError):
    """A change that does not fit the files as they are now."""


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


def merge(base: bytes, ours: bytes, theirs: bytes) -> bytes | None:
    """Both sides' changes, or None if they touch the same lines."""
    merger = Merge3(
        base.splitlines(keepends=True),
        ours.splitlines(keepends=True),
        theirs.splitlines(keepends=True),
        # difflib's matcher is quadratic on repeated lines.
        sequence_matcher=PatienceSequenceMatcher,  # type: ignore[arg-type]
    )
    parts: list[Lines] = []
    for group in merger.merge_groups():
        lines = _side_by_side(*group[1:]) if group[0] == "conflict" else group[1]
        if lines is None:
            return None
        parts.append(lines)
    merged = [line for part in parts for line in part]
    # A last line without a line end must not run into what the other side added.
    if not all(line.endswith((b"\n", b"\r")) for line in merged[:-1]):
        return None
    return b"".join(merged)


def _side_by_side(base: Lines, ours: Lines, theirs: Lines) -> Lines | None:
    """Two changes that meet without overlapping, which merge3 calls a conflict.

    They are common in a list of keywords, where each line stands alone.
    """
    if not base:
        return None  # Both added lines at one place, and neither comes first.
    for upper, lower in ((ours, theirs), (theirs, ours)):
        kept_below = _shared_start(base[::-1], upper[::-1])
        border = len(base) - kept_below
        if _shared_start(base, lower) >= border:
            return [*upper[: len(upper) - kept_below], *lower[border:]]
    return None


def _shared_start(one: Lines, other: Lines) -> int:
    """How many lines both start with."""
    for number, line in enumerate(one):
        if number == len(other) or line != other[number]:
            return number
    return len(one)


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
