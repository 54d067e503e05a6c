"""The `match` block and `status` field of gptme's lessons, which skills can have too."""

import re
from collections.abc import Iterator
from functools import lru_cache

from lessonlab.errors import did_you_mean
from lessonlab.lessons import safe_yaml
from lessonlab.lessons.document import Document, as_written
from lessonlab.lessons.faults import Fault, source_line
from lessonlab.lessons.formats.interface import ListField, Switch
from lessonlab.workspace.config import lookup

MATCH_LISTS = {
    "keywords": ListField(("match", "keywords"), also_at_top=True),
    "patterns": ListField(("match", "patterns"), also_at_top=True),
    "session_categories": ListField(("match", "session_categories")),
}
TOOLS = ListField(("match", "tools"))
"""Only gptme itself reads it, so it is not among the lists that can be edited."""
STATUS = Switch("status", active="active", retired="archived")
RETIRED_STATUSES = ("archived", "deprecated")

_STATUSES = ("active", "automated", "deprecated", "archived", "draft")
_MATCH_KEYS = (*MATCH_LISTS, "tools")
_TOP_KEYS = ("match", "status", "keywords")
_NO_MISSPELLINGS = {*_TOP_KEYS, "patterns", "tags", "state", "stats", "patch", "batch", "watch"}
_LIST_KEY = re.compile(rf"\s*(?:{'|'.join(MATCH_LISTS)}):")
_BARE_ITEM = re.compile(r"\s*- +([^\s\"'\[{*&|>#].*)")
_CUT_BY_HASH = re.compile(r"\S #[^\s#]")


def match_faults(document: Document) -> Iterator[Fault]:
    for offset, item in misread_items(document.source).items():
        line = source_line(document, offset)
        cause = f"YAML does not read the unquoted `{item}` as that text"
        yield Fault("unquoted", line, cause, "Put it in double quotes.", always=True)
    if not isinstance(document.fields.get("match", {}), dict):
        line = document.line_of_key("match")
        cause = "`match` is empty or not a mapping"
        yield Fault("bad-match", line, cause, "Put `keywords:` under it, indented.")
    for field in MATCH_LISTS.values():
        yield from _list_faults(document, field)


def status_faults(document: Document, status: str) -> Iterator[Fault]:
    """Yield the faults in how a status is written. `status` is what the author meant."""
    written = document.fields.get("status", "active")
    line = document.line_of_key("status")
    if lookup(document.fields, "match", "status") not in (None, status):
        cause = "`status` is indented under `match:`, where it is ignored"
        yield Fault("status-nested", line, cause, "Move it to the top level.", always=True)
    if status not in _STATUSES:
        cause = f"the status {written!r} is unknown, so it is off"
        cure = f"Use one of {', '.join(_STATUSES)}.{did_you_mean(status, _STATUSES)}"
        yield Fault("status-unknown", line, cause, cure, always=True)
    elif status == "active" and written != "active":
        cause = f"only exactly `active` loads, and its status is {written or 'empty'}"
        yield Fault("status-case", line, cause, "Write `status: active`.")


def misspelt_keys(document: Document) -> Iterator[Fault]:
    for key in _match_of(document):
        if key not in _MATCH_KEYS:
            yield from _misspelling(document, str(key), _MATCH_KEYS)
    for key in document.fields:
        if key not in _NO_MISSPELLINGS:
            yield from _misspelling(document, str(key), _TOP_KEYS)


def misread_items(source: str) -> dict[int, str]:
    """Unquoted items that YAML does not read as the text they show, by line from 0."""
    found = {}
    inside_a_list = False
    for number, line in enumerate(source.split("\n")):
        if inside_a_list and (bare := _BARE_ITEM.match(line)):
            item = re.split(r"\s# ", bare[1], maxsplit=1)[0].rstrip()
            if _CUT_BY_HASH.search(item) or not _reads_as_text(item):
                found[number] = item
        elif line.strip() and not line.lstrip().startswith(("-", "#")):
            inside_a_list = bool(_LIST_KEY.match(line))
    return found


def _reads_as_text(item: str) -> bool:
    try:
        return isinstance(safe_yaml.load(f"- {item}")[0], str)
    except safe_yaml.YamlProblem:
        return False


def _match_of(document: Document) -> dict[object, object]:
    match = document.fields.get("match")
    return match if isinstance(match, dict) else {}


def _list_faults(document: Document, field: ListField) -> Iterator[Fault]:
    name = field.name
    value = _match_of(document).get(name, [])
    line = document.line_of_key(name)
    is_empty_gate = name == "session_categories" and not value
    if not isinstance(value, str | list) and not is_empty_gate:
        yield Fault("not-a-list", line, f"`{name}` is empty or not a list", "Write `[]`.")
    elif name in document.fields and not field.also_at_top:
        cause = f"`{name}` is not under `match:`, so it is ignored"
        yield Fault("misplaced-field", line, cause, "Move it there.", always=True)
    elif isinstance(value, str) and "," in value and name != "patterns":
        cause = f"`{name}` is one string, which is not split at its commas"
        yield Fault("comma-string", line, cause, "Write it as a list.", always=True)
    elif set(field.read(document)) - set(as_written(value)):
        yield Fault("outside-match", line, f"`{name}` is not under `match:`", "Move it there.")


def _misspelling(document: Document, key: str, choices: tuple[str, ...]) -> Iterator[Fault]:
    if hint := _nearest(key, choices):
        line = document.line_of_key(key)
        yield Fault("misspelt-field", line, f"`{key}` is ignored", hint, always=True)


@lru_cache(maxsize=1024)
def _nearest(key: str, choices: tuple[str, ...]) -> str:
    return did_you_mean(key, choices, closeness=0.8).strip()
