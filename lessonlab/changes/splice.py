"""Changes one value in YAML or JSON text, and no other byte.

Every result is loaded again and compared with the intended value, so an odd layout can cause a
refusal but never a wrong file.
"""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import yaml

from lessonlab.errors import LabError
from lessonlab.lessons import safe_yaml

Place = tuple[str | int, ...]
"""Keys and indexes that lead from the top to a value."""
_NEEDS_ESCAPE = re.compile("(?<=-)-(?=-)|[\x7f-\xa0\u2028\u2029\ufeff\ufffe\uffff]")
_UP_TO_COMMA = re.compile(r"(?:\s|#[^\n]*\n)*+,")

_COLON = re.compile(r"[ \t]*:(?:[ \t]+&\S+)?")
_DASH = re.compile(r"^ *-(?=\s)", re.MULTILINE)


class CannotSplice(LabError):
    """The text's layout does not allow the change. The message is a clause that says why."""


class Bare(str):
    """A word to write without quotes, where the layout allows."""


class _Pair(NamedTuple):
    key: yaml.Node
    value: yaml.Node


class _Span(NamedTuple):
    start: int
    end: int


def quoted(value: object) -> str:
    """Valid as JSON and as YAML, and never holds the `---` at which the runtimes cut."""
    try:
        text = json.dumps(value, ensure_ascii=False)
    except TypeError:
        raise CannotSplice("it holds a date or the like. Put that in quotes") from None
    return _NEEDS_ESCAPE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def newline_of(text: str) -> str:
    first_line, _, _ = text.partition("\n")
    return "\r\n" if first_line.endswith("\r") else "\n"


def value_at(source: str, place: Place) -> Any:
    value = _load(source)
    for step in place:
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list) and isinstance(step, int) and step < len(value):
            value = value[step]
        else:
            return None
    return value


def assign(source: str, place: Place, value: object, newline: str) -> str:
    """Set a value, adding whatever keys are missing on the way to it."""

    def checked(result: str) -> str:
        return _checked(source, result, place, lambda parent: parent.__setitem__(place[-1], value))

    editor = _Editor(source, newline)
    if isinstance(value, str) and "\n" in value.strip() and "---" not in value:
        with suppress(CannotSplice):
            return checked(editor.assign_block(place, value))
    return checked(editor.assign(place, value))


def append(source: str, place: Place, item: str, newline: str) -> str:
    """Add to a list. One string counts as a list of one."""
    editor = _Editor(source, newline)
    old = value_at(source, place)
    node = editor.find(place)
    if old is None:
        return assign(source, place, [item], newline)
    if not isinstance(old, list):
        return assign(source, place, [old, item], newline)
    if not isinstance(node, yaml.SequenceNode):  # An alias.
        return assign(source, place, [*old, item], newline)
    result = editor.append(node, item)
    return _checked(source, result, place, lambda parent: parent[place[-1]].append(item))


def remove(source: str, place: Place, newline: str) -> str:
    """Remove a list item or a key. A comment beside it stays."""
    editor = _Editor(source, newline)
    last = place[-1]
    if isinstance(last, int) and not isinstance(editor.find(place[:-1]), yaml.SequenceNode):
        items = value_at(source, place[:-1])
        return assign(source, place[:-1], items[:last] + items[last + 1 :], newline)
    return _checked(source, editor.remove(place), place, lambda parent: parent.pop(last))


def _load(source: str) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(source)  # YAML refuses JSON's escaped surrogate pairs.
    try:
        return safe_yaml.load(source)
    except safe_yaml.YamlProblem as error:
        raise CannotSplice(f"it is not valid YAML ({error})") from None


def _unshared(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _unshared(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_unshared(item) for item in value]
    return value


def _same(one: Any, other: Any) -> bool:
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(_same(one[key], other[key]) for key in one)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(_same, one, other))
    return bool(one == other) or repr(one) == repr(other)


def _checked(source: str, result: str, place: Place, intend: Callable[[Any], object]) -> str:
    """Check that `result` loads as `source` does once `intend` changes the place's parent."""
    intended = _unshared(_load(source)) or {}
    parent = intended
    with suppress(CannotSplice, LookupError, TypeError, AttributeError):
        for step in place[:-1]:
            if isinstance(step, str) and parent.get(step) is None:
                parent[step] = {}
            parent = parent[step]
        intend(parent)
        if _same(_load(result) or {}, intended or {}):
            return result
    name = ".".join(step for step in place if isinstance(step, str))
    raise CannotSplice(f"`{name}` cannot be changed without changing another value")


class _Editor:
    """Finds where nodes lie in the source, and rewrites those stretches. It checks nothing."""

    def __init__(self, source: str, newline: str) -> None:
        self.source = source
        self.newline = newline
        try:
            self.root = safe_yaml.compose(source)
        except safe_yaml.YamlProblem as error:
            raise CannotSplice(f"it is not valid YAML ({error})") from None

    def find(self, place: Place) -> yaml.Node | None:
        node = self.root
        for step in place:
            if isinstance(node, yaml.SequenceNode) and isinstance(step, int):
                node = node.value[step]
            else:
                pair = _pair(node, step)
                node = pair.value if pair else None
        return node

    def assign(self, place: Place, value: object) -> str:
        if (node := self.find(place)) is not None:
            return self._replace(place, node, value)
        parent = self.find(place[:-1])
        if isinstance(parent, yaml.MappingNode):
            return self._add_key(parent, str(place[-1]), value)
        if len(place) > 1:
            return self.assign(place[:-1], {place[-1]: value})
        return self.source + self._block_lines(str(place[0]), value, "")

    def assign_block(self, place: Place, text: str) -> str:
        """Write several lines as a literal block."""
        pair = _pair(self.find(place[:-1]), place[-1])
        if not pair:
            return self.source
        indent = " " * (pair.key.start_mark.column + 2)
        lines = [indent + line if line else "" for line in text.removesuffix("\n").split("\n")]
        indicator = "|" if text.endswith("\n") else "|-"
        block = self.newline.join([indicator, *lines])
        return self._put(pair.value.start_mark.index, self._end(pair.value), block)

    def append(self, node: yaml.SequenceNode, item: str) -> str:
        if node.flow_style:
            return self._append_in_flow(node, quoted(item))
        first = node.value[0].start_mark.index
        prefix = self._before(first)
        if not re.fullmatch(r" *- +", prefix):
            prefix = " " * len(self._before(self._dash_of(first))) + "- "
        return self._add_lines(self._end(node), prefix + quoted(item) + self.newline)

    def remove(self, place: Place) -> str:
        parent = self.find(place[:-1])
        last = place[-1]
        if not isinstance(parent, yaml.CollectionNode):
            return self.source
        pair = _pair(parent, last)
        if pair:
            index = parent.value.index(pair)
        elif isinstance(last, int) and isinstance(parent, yaml.SequenceNode):
            index = last
        else:
            return self.source  # The key comes from a `<<` merge.
        spans = self._spans(parent)
        if parent.flow_style:
            return self._remove_in_flow(spans, index)
        start, end = spans[index]
        if not pair:
            start = self._dash_of(start)
        elif self._before(start).strip() and len(spans) > 1:  # The key follows an item's dash.
            return self._put(start, spans[1].start, "")
        result = self._remove_lines(start, end)
        owner = _pair(self.find(place[:-2]), place[-2]) if len(place) > 1 else None
        if owner and len(spans) == 1:
            # An empty value would be null, which crashes claude-hook.
            at = self._value_start(owner.key)
            empty = "{}" if pair else "[]"
            return f"{result[:at]} {empty}{result[at:]}"
        return result

    def _remove_lines(self, start: int, end: int) -> str:
        """Remove the lines that a stretch lies on, but for a comment at their end."""
        before = self._before(start)
        line_end = self._line_end(end)
        comment = self.source[end:line_end].lstrip(" \t")
        indent = " " * (len(before) - len(before.lstrip()))
        kept = indent + comment if comment.strip() else ""
        return self._put(start - len(before), line_end, kept)

    def _replace(self, place: Place, node: yaml.Node, value: object) -> str:
        start = node.start_mark.index
        end = self._end(node)
        text = quoted(value)
        if isinstance(value, Bare) and isinstance(node, yaml.ScalarNode):
            quote = node.style if node.style in ("'", '"') else ""
            text = f"{quote}{value}{quote}"
        pair = _pair(self.find(place[:-1]), place[-1])
        if pair and isinstance(node, yaml.CollectionNode) and not node.flow_style:
            return self._put(self._value_start(pair.key), end, f" {text}")
        return self._put(start, end, f" {text}" if start == end else text)

    def _add_key(self, node: yaml.MappingNode, key: str, value: object) -> str:
        if node.flow_style:
            return self._append_in_flow(node, f"{quoted(key)}: {quoted(value)}")
        indent = " " * node.value[0][0].start_mark.column
        return self._add_lines(self._end(node), self._block_lines(key, value, indent))

    def _block_lines(self, key: str, value: object, indent: str) -> str:
        head = f"{indent}{key}:"
        if isinstance(value, dict):
            lines = (self._block_lines(name, item, indent + "  ") for name, item in value.items())
            return head + self.newline + "".join(lines)
        if isinstance(value, list) and value:
            items = (f"{indent}  - {quoted(item)}" for item in value)
            return self.newline.join([head, *items, ""])
        text = value if isinstance(value, Bare) else quoted(value)
        return f"{head} {text}{self.newline}"

    def _append_in_flow(self, node: yaml.CollectionNode, text: str) -> str:
        if not node.value:
            return self._put(node.end_mark.index - 1, node.end_mark.index - 1, text)
        start, end = self._spans(node)[-1]
        if self._owns_line(start, end):
            return self._add_lines(end, f"{self._before(start)}{text},{self.newline}")
        return self._put(end, end, f", {text}")

    def _remove_in_flow(self, spans: list[_Span], index: int) -> str:
        start, end = spans[index]
        if self._owns_line(start, end) and "#" not in self.source[end : self._line_end(end)]:
            return self._put(start - len(self._before(start)), self._line_end(end), "")
        if index and "#" not in self.source[spans[index - 1].end : start]:
            return self._put(spans[index - 1].end, end, "")
        if comma := _UP_TO_COMMA.match(self.source, end):
            after = self.source[comma.end() :]
            if not after.lstrip(" ").startswith("#"):
                after = after.lstrip(" ")
            return self.source[:start] + self.source[end : comma.end() - 1] + after
        return self._put(start, end, "")

    def _owns_line(self, start: int, end: int) -> bool:
        """Whether a flow item stands alone on its line, followed by a comma."""
        rest = self.source[end : self._line_end(end)]
        return not self._before(start).strip() and bool(re.fullmatch(r" *,\s*(#.*\s*)?", rest))

    def _spans(self, node: yaml.CollectionNode) -> list[_Span]:
        """Where each item lies, or each key with its value."""
        if isinstance(node, yaml.MappingNode):
            return [_Span(key.start_mark.index, self._end(value)) for key, value in node.value]
        return [_Span(item.start_mark.index, self._end(item)) for item in node.value]

    def _end(self, node: yaml.Node) -> int:
        """Where a node's text ends. A block's own end mark lies beyond the comments after it."""
        if isinstance(node, yaml.CollectionNode) and not node.flow_style:
            last = node.value[-1]
            return self._end(last[1] if isinstance(last, tuple) else last)
        start: int = node.start_mark.index
        return start + len(self.source[start : node.end_mark.index].rstrip())

    def _value_start(self, key: yaml.Node) -> int:
        """Just past the key's colon, and past any anchor."""
        found = _COLON.match(self.source, key.end_mark.index)
        if not found:
            raise CannotSplice(f"`{key.value}` is not written as `key: value`")
        return found.end()

    def _dash_of(self, item_start: int) -> int:
        """The offset of a block item's dash, which may stand on a line above its item."""
        dashes = [found.end() - 1 for found in _DASH.finditer(self.source, 0, item_start)]
        return dashes[-1] if dashes else item_start

    def _before(self, offset: int) -> str:
        return self.source[self.source.rfind("\n", 0, offset) + 1 : offset]

    def _line_end(self, offset: int) -> int:
        return self.source.find("\n", offset) + 1 or len(self.source)

    def _add_lines(self, after: int, lines: str) -> str:
        at = self._line_end(after)
        if self.source[at - 1] != "\n":
            lines = self.newline + lines
        return self._put(at, at, lines)

    def _put(self, start: int, end: int, text: str) -> str:
        return self.source[:start] + text + self.source[end:]


def _pair(node: yaml.Node | None, key: object) -> _Pair | None:
    """A mapping's entry. Of two equal keys, YAML uses the last."""
    if isinstance(node, yaml.MappingNode):
        for key_node, value_node in reversed(node.value):
            if key_node.value == key:
                return _Pair(key_node, value_node)
    return None
