"""Finds the comments that a lesson's author wrote over or beside its keywords."""

from collections.abc import Iterator

import yaml


def find_comments(source: str) -> dict[str, str]:
    """Map each commented keyword of some frontmatter to its comment.

    A comment on a line of its own covers the keywords below it, up to the next such comment or an
    empty line. One at the end of a line covers that line's keywords, or all if it follows the key.
    """
    if "#" not in source:
        return {}
    try:
        lists = list(_keyword_lists(yaml.compose(source, yaml.SafeLoader)))
    except yaml.YAMLError:
        return {}
    lines = source.splitlines()
    found = {}
    for key, items in lists:
        beside = _comments_beside(lines, [key, *items])
        first = key.start_mark.line
        over_all = _comment_over(lines, first) or beside.get(first, "")
        over = ""
        previous = first
        for item in items:
            line = item.start_mark.line
            if any(not text.strip() for text in lines[previous + 1 : line]):
                over = ""
            between = [text for text in lines[previous + 1 : line] if _is_comment(text)]
            over = " ".join(map(_words_of, between)) or over
            previous = item.end_mark.line
            if comment := beside.get(previous) or over or over_all:
                found[item.value] = comment
    return found


def _keyword_lists(node: yaml.Node | None) -> Iterator[tuple[yaml.Node, list[yaml.Node]]]:
    """Yield the key and the items of `keywords`, at the top or under `match`."""
    if not isinstance(node, yaml.MappingNode):
        return
    pairs = list(node.value)
    for key, value in node.value:
        if key.value == "match" and isinstance(value, yaml.MappingNode):
            pairs += value.value
    for key, value in pairs:
        if key.value == "keywords":
            items = value.value if isinstance(value, yaml.SequenceNode) else [value]
            yield key, [item for item in items if isinstance(item, yaml.ScalarNode)]


def _comments_beside(lines: list[str], nodes: list[yaml.Node]) -> dict[int, str]:
    """Map a line to the comment after the last of the nodes that end on it."""
    ends = {node.end_mark.line: node.end_mark.column for node in nodes}
    rests = {line: lines[line][column:] for line, column in ends.items() if line < len(lines)}
    return {line: _words_of(rest[rest.index("#") :]) for line, rest in rests.items() if "#" in rest}


def _comment_over(lines: list[str], line: int) -> str:
    start = line
    while start and _is_comment(lines[start - 1]):
        start -= 1
    return " ".join(map(_words_of, lines[start:line]))


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith("#")


def _words_of(comment: str) -> str:
    return comment.strip().lstrip("#").strip()
