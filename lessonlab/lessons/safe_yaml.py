"""YAML loading within stated limits, so that one odd file cannot exhaust time or memory."""

from functools import lru_cache
from typing import Any

import yaml

ALIAS = "alias"
MAX_DEPTH = 50
MAX_NODES = 500_000

FastLoader: type[yaml.SafeLoader] = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class YamlProblem(Exception):
    """Text that does not load as YAML. `line` counts from 0 in the text given."""

    def __init__(self, problem: str, line: int = 0) -> None:
        super().__init__(problem)
        self.line = line


class PastLimit(YamlProblem):
    """Valid YAML that is too deep or too large to load."""


def require_limits(text: str, loader: type[yaml.SafeLoader] = FastLoader) -> None:
    """Count nodes as if every alias were written out."""
    most_depth = sum(text.count(opener) for opener in "[{-:?")
    if "&" not in text and most_depth <= MAX_DEPTH:
        return
    sizes: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    nodes = 0
    for event in yaml.parse(text, loader):
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, nodes))
            sizes[event.anchor] = MAX_NODES  # An alias inside its own anchor never ends.
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = nodes - before
        if isinstance(event, yaml.AliasEvent):
            nodes += sizes.get(event.anchor, 1)
        else:
            nodes += 1
        line = event.start_mark.line if event.start_mark else 0
        if len(opened) > MAX_DEPTH:
            raise PastLimit(f"YAML nested over {MAX_DEPTH} deep", line)
        if nodes > MAX_NODES:
            raise PastLimit(f"YAML expands to over {MAX_NODES:,} values", line)


def as_yaml_problem(error: Exception) -> YamlProblem:
    if isinstance(error, YamlProblem):
        return error
    if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
        return YamlProblem(str(error.problem), error.problem_mark.line)
    return YamlProblem(str(error).split("\n")[0])


@lru_cache(maxsize=16_384)
def load(text: str, loader: type[yaml.SafeLoader] = FastLoader) -> Any:
    """The value of a document. It is shared between callers, so leave it unchanged."""
    try:
        require_limits(text, loader)
        value = yaml.load(text, loader)
        repr(value)  # Raises now for a number too long to print later.
        return value
    except Exception as error:  # Bad dates and tags raise ValueError, KeyError and others.
        raise as_yaml_problem(error) from None


class _AliasKeeper(yaml.SafeLoader):
    """An alias stays a node of its own. PyYAML would give it its anchor's place."""

    def compose_node(self, parent: yaml.Node | None, index: yaml.Node | int | None) -> yaml.Node:
        event = self.peek_event()  # type: ignore[no-untyped-call]
        node = super().compose_node(parent, index)
        if isinstance(event, yaml.AliasEvent):
            return yaml.ScalarNode(ALIAS, "", event.start_mark, event.end_mark)  # type: ignore[arg-type]
        return node


@lru_cache(maxsize=256)
def compose(text: str) -> yaml.Node | None:
    """The node tree, from the pure loader, whose offsets count characters."""
    text = text.replace("\t", " ")  # It refuses tabs that libyaml and JSON allow.
    try:
        require_limits(text, yaml.SafeLoader)
        node: yaml.Node | None = yaml.compose(text, _AliasKeeper)
    except (yaml.YAMLError, ValueError) as error:
        raise as_yaml_problem(error) from None
    return node
