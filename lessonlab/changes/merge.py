"""Carries an edit over to a file that someone else has changed since."""

from difflib import SequenceMatcher

import msgspec

from lessonlab.changes.change import FileEdit
from lessonlab.errors import LabError
from lessonlab.library import safe_yaml
from lessonlab.library.header import find_header, quote_globs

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


def _is_well_formed(path: str, content: bytes) -> bool:
    text = content.decode("utf-8-sig", "replace")
    if path.endswith((".md", ".mdc")):
        header = find_header(text)
        text = quote_globs(text[header.start : header.end]) if header else ""
    elif not path.endswith((".yaml", ".yml", ".json")):
        return True
    try:
        safe_yaml.load(text)
    except safe_yaml.YamlProblem:
        return False
    return True


def rebased(edit: FileEdit) -> FileEdit:
    """The same edit, starting from what is on disk now."""
    now, path = edit.on_disk(), edit.path
    if now in (edit.before, edit.after):
        return msgspec.structs.replace(edit, before=now)
    if now is None:
        raise Conflict(f"{path} has been deleted or moved since. Nothing was written.")
    if edit.before is not None and edit.after is not None and not edit.is_link:
        merged = merge(edit.before, edit.after, now)
        if merged is not None and (_is_well_formed(path, merged) or not _is_well_formed(path, now)):
            return msgspec.structs.replace(edit, before=now, after=merged)
    raise Conflict(f"{path} has been changed since, in the same place. Nothing was written.")
