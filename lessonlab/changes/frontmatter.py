"""Edits and repairs to a lesson's frontmatter and title. Each returns the file's new text."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from lessonlab.changes import splice
from lessonlab.changes.splice import Bare, CannotSplice, Place, quoted
from lessonlab.lessons.document import (
    BOM,
    LEADING_BLANKS,
    FrontmatterSpan,
    as_written,
    find_header,
    mask_globs,
    opens_with_fence,
    top_level_items,
)
from lessonlab.lessons.formats.interface import ListField
from lessonlab.lessons.formats.match_block import MATCH_LISTS, misread_items
from lessonlab.outline import find_title

KEYWORDS_ONLY = "keywords-only"
"""The code of the repair for a lesson that shared words bring at wrong moments."""
_BLANK_LINES = re.compile(r"(?:[ \t\r]*+\n)*+")
_VALUE_WITH_COLON = re.compile(
    r"^(\w+: +)([^\s\"'\[{|>&*](?=[^\r\n#]*: )[^\r\n]*+)(?!\r?\n +\S)", re.MULTILINE
)


class Swap(NamedTuple):
    """A list item to remove, one to add in its place, or both."""

    old: str | None
    new: str | None


def edit_source(text: str, change: Callable[[str, str], str]) -> str:
    """`change` takes the YAML between the fences, and the file's line ending."""
    newline = splice.newline_of(text)
    header = _editable_header(text)
    if header is None:
        added = change("", newline)
        if not added:
            return text
        bom = BOM if text.startswith(BOM) else ""
        return f"{bom}---{newline}{added}---{newline}{text.removeprefix(bom)}"
    source = text[header.start : header.end]
    masked = mask_globs(source)
    result = change(masked, newline)
    for real, mask in zip(source.split("\n"), masked.split("\n"), strict=True):
        if real != mask:
            result = "\n".join(real if line == mask else line for line in result.split("\n"))
    return text[: header.start] + result + text[header.end :]


def _editable_header(text: str) -> FrontmatterSpan | None:
    """Find the frontmatter, or None. Refuse a file in which it cannot be located."""
    if header := find_header(text):
        return header
    if "\r" in text and "\n" not in text:
        raise CannotSplice("its lines end in a lone carriage return. Save it with LF or CRLF")
    if opens_with_fence(text):
        raise CannotSplice("its frontmatter has no closing `---` line")
    return None


def set_title(text: str, title: str) -> str:
    """Rewrite the first heading, or put one above the body. `title` is one line."""
    header = _editable_header(text)
    body = text[header.body :] if header else text.removeprefix(BOM)
    above = text.removesuffix(body)
    blank_lines = body[: len(body) - len(body.lstrip())]
    # A reader strips the body, so an indented first line can be the heading.
    content = body.removeprefix(blank_lines)
    if found := find_title(content):
        return above + blank_lines + content[: found.start] + title + content[found.stop :]
    newline = splice.newline_of(text)
    content = _BLANK_LINES.sub("", body, count=1)
    above = text.removesuffix(content)
    if header and not above.endswith("\n"):
        above += newline
    gap = newline if content else ""
    return f"{above}# {title}{newline}{gap}{content}"


def set_field(text: str, key: str, value: str | bool) -> str:
    return edit_source(text, lambda source, newline: splice.assign(source, (key,), value, newline))


def drop_field(text: str, *place: str) -> str:
    def change(source: str, newline: str) -> str:
        parent = splice.value_at(source, place[:-1])
        if isinstance(parent, dict) and place[-1] in parent:
            return splice.remove(source, place, newline)
        return source

    return edit_source(text, change)


def edit_list(text: str, field: ListField, swaps: Iterable[Swap]) -> str:
    def change(source: str, newline: str) -> str:
        for old, new in swaps:
            source = swap_item(source, field.place, old, new, newline)
            if old is not None and field.also_at_top:
                source = _remove_top_level(source, field.name, old, newline)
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
    if isinstance(value, str) and item in (items := top_level_items(value)):
        kept = [other for other in items if other != item]
        return splice.assign(source, (field,), kept, newline)
    return swap_item(source, (field,), item, None, newline)


def _fences(text: str) -> str:
    text = text.lstrip(LEADING_BLANKS)
    if header := find_header(text):
        closing = re.sub(r"^-+", "---", text[header.end :], count=1)
        return re.sub(r"^-+", "---", text[: header.end], count=1) + closing
    return text


def _dashes(source: str, newline: str) -> str:
    """`---` is escaped in a value, and shortened in a comment."""
    for place, text in _texts_in(splice.value_at(source, ())):
        if place and "---" in text:
            source = splice.assign(source, place, text, newline)
    return re.sub(r"-{3,}", "--", source)


def _texts_in(value: object, place: splice.Place = ()) -> Iterator[tuple[splice.Place, str]]:
    if isinstance(value, str):
        yield place, value
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from _texts_in(item, (*place, key))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _texts_in(item, (*place, index))


def _empty_lists(source: str, newline: str) -> str:
    match = splice.value_at(source, ("match",))
    if not isinstance(match, dict):
        return source
    for name, field in MATCH_LISTS.items():
        if name in match and not isinstance(match[name], str | list | dict):
            source = splice.assign(source, field.place, as_written(match[name]), newline)
    return source


def _quote_items(source: str, newline: str) -> str:
    lines = source.split("\n")
    for number, item in misread_items(source).items():
        indent, dash, rest = lines[number].partition("- ")
        lines[number] = indent + dash + rest.replace(item, quoted(item), 1)
    return "\n".join(lines)


def _syntax(source: str, newline: str) -> str:
    """Tabs, and unquoted text with a colon in it."""
    source = re.sub(r"(?m)^[ \t]+", lambda found: found[0].replace("\t", "  "), source)
    source = re.sub(r"(?m)^( *(?:\w+:|-))\t+", r"\1 ", source)
    source = _VALUE_WITH_COLON.sub(lambda found: found[1] + quoted(found[2].rstrip(" ")), source)
    source = _quote_items(source, newline)
    splice.value_at(source, ())  # Raises if that was not the fault.
    return source


def _value(text: str, *place: str) -> object:
    header = find_header(text)
    if header is None:
        return None
    return splice.value_at(mask_globs(text[header.start : header.end]), place)


def _top_level_lists(text: str) -> str:
    for name, field in MATCH_LISTS.items():
        if field.also_at_top:
            items = top_level_items(_value(text, name))
            text = edit_list(text, field, [Swap(None, item) for item in items])
    return text


def _status_case(text: str) -> str:
    written = str(_value(text, "status") or "active")
    return set_field(text, "status", Bare(written.strip().lower()))


def _nested_status(text: str) -> str:
    status = _value(text, "match", "status")
    if not isinstance(status, str) or _value(text, "status") is not None:
        return text
    return set_field(drop_field(text, "match", "status"), "status", Bare(status))


def _keywords_only(source: str, newline: str) -> str:
    return splice.assign(source, ("match", "keywords_only"), True, newline)


REPAIRS: dict[str, Callable[[str], str]] = {
    "fence": _fences,
    "bad-yaml": lambda text: edit_source(text, _syntax),
    "dashes": lambda text: edit_source(text, _dashes),
    "not-a-list": lambda text: edit_source(text, _empty_lists),
    "unquoted": lambda text: edit_source(text, _quote_items),
    "outside-match": _top_level_lists,
    "status-case": _status_case,
    "status-nested": _nested_status,
    KEYWORDS_ONLY: lambda text: edit_source(text, _keywords_only),
}
