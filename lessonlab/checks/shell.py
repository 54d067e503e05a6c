"""Splits a shell script into its simple commands, with tree-sitter."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Language, Node

Words = tuple[str, ...]

_COMMANDS = ("command", "declaration_command", "unset_command")
_NO_COMMANDS_INSIDE = ("heredoc_body", "comment", "word", "raw_string")
_NOT_WORDS = ("file_redirect", "herestring_redirect", "comment")
_SHELLS = ("bash", "sh", "zsh", "dash", "ksh")
_MOST_NESTING = 5


@lru_cache(maxsize=256)
def split_script(script: str, nesting: int = 0) -> tuple[Words, ...]:
    """Return each simple command's words, without their quotes, in the order of running."""
    from tree_sitter import Parser

    tree = Parser(_bash()).parse(script.encode(errors="replace"))
    commands = []
    # A substitution ends before the command that holds it, and runs before it too.
    for node in sorted(_command_nodes(tree.root_node), key=lambda node: node.end_byte):
        words = tuple(map(_unquote, _word_nodes(node)))
        commands.append(words)
        if nesting < _MOST_NESTING and (inner := _inner_script(words)):
            commands += split_script(inner, nesting + 1)
    return tuple(commands)


@cache
def _bash() -> "Language":
    import tree_sitter_bash
    from tree_sitter import Language

    return Language(tree_sitter_bash.language())


def _command_nodes(root: "Node") -> Iterator["Node"]:
    waiting = [root]
    while waiting:
        node = waiting.pop()
        if node.type in _COMMANDS:
            yield node
        if node.type not in _NO_COMMANDS_INSIDE:
            waiting += node.named_children


def _word_nodes(command: "Node") -> Iterator["Node"]:
    yield from (child for child in command.children if child.type not in _NOT_WORDS)
    # The grammar hangs the words after a redirection on it, and that on a whole list or pipeline.
    node = command
    while node.parent and node.parent.type in ("list", "pipeline") and not node.next_sibling:
        node = node.parent
    if node.parent and node.parent.type == "redirected_statement":
        for redirect in node.parent.children_by_field_name("redirect"):
            yield from redirect.children_by_field_name("destination")[1:]
            yield from redirect.children_by_field_name("argument")


def _unquote(node: "Node") -> str:
    text = (node.text or b"").decode(errors="replace")
    match node.type:
        case "command_name" | "concatenation" | "variable_assignment":
            return "".join(map(_unquote, node.children))
        case "raw_string":
            return text[1:-1]
        case "ansi_c_string":
            return text[2:-1]
        case "string":
            return re.sub(r'\\([$`"\\])', r"\1", text[1:-1])
        case "word" if "\\" in text:
            return re.sub(r"\\(.)", r"\1", text)
    return text


def _inner_script(words: Words) -> str:
    """Return the script that a command hands to `eval`, or to a shell's `-c`."""
    if words[:1] == ("eval",):
        return " ".join(words[1:])
    has_shell = False
    for word, following in pairwise(words):
        if has_shell and re.fullmatch(r"-[a-z]*c[a-z]*", word[:10]):
            return following
        is_option = word.startswith("-") or word == "pipefail"
        has_shell = word.rpartition("/")[2] in _SHELLS or (has_shell and is_option)
    return ""
