"""Repairs for faults that have one right cure. Each takes a lesson's text and returns it mended."""

import re
from collections.abc import Callable, Iterator

from lessonlab.changes import splice
from lessonlab.changes.frontmatter import Swap, drop_field, edit_list, edit_source, set_field
from lessonlab.changes.splice import Bare, quoted
from lessonlab.lessons.document import as_written, top_level_items
from lessonlab.lessons.formats.match_block import MATCH_LISTS, misread_items
from lessonlab.lessons.header import LEADING_BLANKS, find_header, mask_globs

_VALUE_WITH_COLON = re.compile(
    r"^(\w+: +)([^\s\"'\[{|>&*](?=[^\r\n#]*: )[^\r\n]*+)(?!\r?\n +\S)", re.MULTILINE
)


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


REPAIRS: dict[str, Callable[[str], str]] = {
    "fence": _fences,
    "bad-yaml": lambda text: edit_source(text, _syntax),
    "dashes": lambda text: edit_source(text, _dashes),
    "not-a-list": lambda text: edit_source(text, _empty_lists),
    "unquoted": lambda text: edit_source(text, _quote_items),
    "outside-match": _top_level_lists,
    "status-case": _status_case,
    "status-nested": _nested_status,
}
