"""Edits to a lesson's frontmatter. Each takes the whole file's text and returns it changed."""

from collections.abc import Callable

from lessonlab.changes import splice
from lessonlab.changes.splice import CannotSplice, Place
from lessonlab.lessons.header import find_header, mask_globs
from lessonlab.lessons.lesson import as_written


def edit_source(text: str, change: Callable[[str, str], str]) -> str:
    """`change` takes the YAML between the fences, and the file's line ending."""
    newline = splice.newline_of(text)
    header = find_header(text)
    if header is None:
        if "\r" in text and "\n" not in text:
            raise CannotSplice("its lines end in a lone carriage return. Save it with LF or CRLF")
        if text.lstrip("\ufeff \t\r\n").startswith("---"):
            raise CannotSplice("its frontmatter has no closing `---` line")
        bom = "\ufeff" if text.startswith("\ufeff") else ""
        added = change("", newline)
        return f"{bom}---{newline}{added}---{newline}{text.removeprefix(bom)}" if added else text
    source = text[header.start : header.end]
    masked = mask_globs(source)
    result = change(masked, newline)
    for real, mask in zip(source.split("\n"), masked.split("\n"), strict=True):
        if real != mask:
            result = "\n".join(real if line == mask else line for line in result.split("\n"))
    return text[: header.start] + result + text[header.end :]


def set_field(text: str, key: str, value: str) -> str:
    return edit_source(text, lambda source, newline: splice.assign(source, (key,), value, newline))


def drop_field(text: str, *place: str) -> str:
    def change(source: str, newline: str) -> str:
        parent = splice.value_at(source, place[:-1])
        present = isinstance(parent, dict) and place[-1] in parent
        return splice.remove(source, place, newline) if present else source

    return edit_source(text, change)


def edit_list(text: str, field: str, swaps: list[tuple[str | None, str | None]]) -> str:
    """Apply (old, new) pairs to a `match` list. Removals reach a top-level list too."""

    def change(source: str, newline: str) -> str:
        for old, new in swaps:
            source = swap_item(source, ("match", field), old, new, newline)
            if old is not None and field != "session_categories":
                source = _remove_top_level(source, field, old, newline)
        return source

    return edit_source(text, change)


def swap_item(source: str, place: Place, old: str | None, new: str | None, newline: str) -> str:
    """Remove `old` and add `new`, in the same spot if possible. Doing it twice changes nothing."""
    value = splice.value_at(source, place)
    if new in as_written(value):
        new = None
    if not isinstance(value, list):
        if old is not None and as_written(value) == [old]:
            return splice.assign(source, place, new or [], newline)
        return source if new is None else splice.append(source, place, new, newline)
    spots = [n for n, item in enumerate(value) if as_written(item) == [old]]
    unwanted = spots if new is None else spots[1:]
    for spot in reversed(unwanted):
        source = splice.remove(source, (*place, spot), newline)
    if new is None:
        return source
    if spots:
        try:
            return splice.assign(source, (*place, spots[0]), new, newline)
        except CannotSplice:  # The list is an alias, whose items have no place of their own.
            items = [new if n == spots[0] else item for n, item in enumerate(value)]
            return splice.assign(source, place, items, newline)
    return splice.append(source, place, new, newline)


def _remove_top_level(source: str, field: str, item: str, newline: str) -> str:
    value = splice.value_at(source, (field,))
    if isinstance(value, str) and item in (items := as_written(value.split(","))):
        return splice.assign(source, (field,), [i for i in items if i != item], newline)
    return swap_item(source, (field,), item, None, newline)
