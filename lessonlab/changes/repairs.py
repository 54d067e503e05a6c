"""Repairs for faults that have one right cure. Each takes a lesson's text and returns it mended."""

import re
from collections.abc import Callable

from lessonlab.changes import splice
from lessonlab.changes.frontmatter import drop_field, edit_list, edit_source, set_field
from lessonlab.changes.splice import Bare, quoted
from lessonlab.lessons import safe_yaml
from lessonlab.lessons.header import find_header, mask_globs
from lessonlab.lessons.lesson import LIST_FIELDS, as_written, top_level_items

_LIST_KEY = re.compile(rf"\s*(?:{'|'.join(LIST_FIELDS)}):")
_BARE_ITEM = re.compile(r"\s*- +([^\s\"'\[{*&|>#].*)")
_VALUE_WITH_COLON = re.compile(
    r"^(\w+: +)([^\s\"'\[{|>&*](?=[^\r\n#]*: )[^\r\n]*+)(?!\r?\n +\S)", re.MULTILINE
)
_CUT_BY_HASH = re.compile(r"\S #[^\s#]")


def _fences(text: str) -> str:
    text = text.lstrip("\ufeff \t\r\n")
    if header := find_header(text):
        closing = re.sub(r"^-+", "---", text[header.end :], count=1)
        return re.sub(r"^-+", "---", text[: header.end], count=1) + closing
    return text


def _dashes(source: str, newline: str) -> str:
    """Escaped in a value, and shortened in a comment."""

    def escape(place: splice.Place, value: object) -> None:
        nonlocal source
        if place and isinstance(value, str) and "---" in value:
            source = splice.assign(source, place, value, newline)
        elif isinstance(value, dict | list):
            for key, item in value.items() if isinstance(value, dict) else enumerate(value):
                escape((*place, key), item)

    escape((), splice.value_at(source, ()))
    return re.sub(r"-{3,}", "--", source)


def _empty_lists(source: str, newline: str) -> str:
    match = splice.value_at(source, ("match",))
    for field in LIST_FIELDS if isinstance(match, dict) else ():
        if field in match and not isinstance(match[field], str | list | dict):
            source = splice.assign(source, ("match", field), as_written(match[field]), newline)
    return source


def misread_items(source: str) -> dict[int, str]:
    """Unquoted items that YAML does not read as the text they show, by line from 0."""
    found, inside = {}, False
    for number, line in enumerate(source.split("\n")):
        if inside and (bare := _BARE_ITEM.match(line)):
            item = re.split(r"\s# ", bare[1], maxsplit=1)[0].rstrip()
            if _CUT_BY_HASH.search(item) or not _reads_as_text(item):
                found[number] = item
        elif line.strip() and not line.lstrip().startswith(("-", "#")):
            inside = bool(_LIST_KEY.match(line))
    return found


def _reads_as_text(item: str) -> bool:
    try:
        return isinstance(safe_yaml.load(f"- {item}")[0], str)
    except safe_yaml.YamlProblem:
        return False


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
    return splice.value_at(mask_globs(text[header.start : header.end]), place) if header else None


def _top_level_lists(text: str) -> str:
    for field in ("keywords", "patterns"):
        items = top_level_items(_value(text, field))
        text = edit_list(text, field, [(None, item) for item in items])
    return text


def _status_case(text: str) -> str:
    return set_field(text, "status", Bare(str(_value(text, "status") or "active").strip().lower()))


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
