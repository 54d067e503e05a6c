"""A public type name has one meaning in the project, and the index's names stay below advice."""

import ast
import re
from collections import defaultdict
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "lessonlab"


def type_name(node):
    if isinstance(node, ast.Assign) and "TypeVar" not in ast.unparse(node.value):
        return ast.unparse(node.targets[0])
    return node.name if isinstance(node, ast.ClassDef) else ""


def test_no_public_class_or_alias_is_defined_twice():
    files = defaultdict(list)
    for path in PACKAGE.rglob("*.py"):
        for node in ast.parse(path.read_bytes()).body:
            if re.fullmatch(r"[A-Z][a-z]\w*", name := type_name(node)):
                files[name].append(str(path.relative_to(PACKAGE)))
    assert {"Workbench", "SessionMask"} <= files.keys()
    assert {name: paths for name, paths in files.items() if len(paths) > 1} == {}


def test_nothing_from_advice_up_reads_the_indexs_segments():
    def reads_segments(path):
        nodes = ast.walk(ast.parse(path.read_bytes()))
        return any(
            getattr(node, "attr", "") in ("segments", "segment_of", "shards") for node in nodes
        )

    layers = {
        path.relative_to(PACKAGE).parts[0] for path in filter(reads_segments, PACKAGE.rglob("*.py"))
    }
    assert "replay" in layers
    assert layers.isdisjoint(["advice", "workbench", "views", "tui", "cli"])
