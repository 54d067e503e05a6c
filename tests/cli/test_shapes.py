"""The JSON is valid whatever the figures are, and the manual names every field."""

import re
from pathlib import Path
from types import SimpleNamespace

import msgspec
import numpy as np
import pytest

from lessonlab.cli.root import lessonlab
from lessonlab.cli.shapes.outcomes import NoCallsJson
from lessonlab.cli.shapes.shape import Shape, as_json
from lessonlab.outcomes.trials import Idle
from lessonlab.workspace.settings import HookSettings
from tests.cli.runner import strict_json

MANUAL = Path(__file__).parents[2] / "docs/json.md"
QUOTED_COMMANDS = {"archive", "install", "new", "promote", "set", "tidy"}
QUOTED_VALUES = {"chosen", "cut", "near", "null", "overlap", "whole"}


def declared_shapes(base=msgspec.Struct):
    for shape in base.__subclasses__():
        if shape.__module__.startswith("lessonlab.cli."):
            yield shape
            yield from declared_shapes(shape)


def documented_fields():
    """The quoted words in the second column of the manual's tables."""
    rows = [line.split("|") for line in MANUAL.read_text().splitlines() if line.startswith("| ")]
    quoted = {word for row in rows for word in re.findall(r"`(\w+)(?:\[\])?`", row[2])}
    return quoted - QUOTED_COMMANDS - QUOTED_VALUES


def test_every_declared_field_is_in_the_manual_and_no_other():
    for name in lessonlab.list_commands(None):
        lessonlab.get_command(None, name)
    shapes = [*declared_shapes(), HookSettings]
    fields = {field for shape in shapes for field in shape.__struct_encode_fields__}
    assert "match_rate" in fields
    assert fields == documented_fields()


class LeafJson(Shape):
    size: int

    @classmethod
    def of(cls, leaf, **computed):
        return super().of(leaf, size=len(leaf.text), **computed)


class TreeJson(Shape):
    name: str
    top: LeafJson | None
    leaves: list[LeafJson] | None


def test_a_shape_takes_only_its_declared_fields_and_converts_nested_records():
    leaf = SimpleNamespace(text="abc")
    tree = SimpleNamespace(name="oak", top=leaf, leaves=(leaf, LeafJson(7)), private="secret")
    assert TreeJson.of(tree) == TreeJson("oak", LeafJson(3), [LeafJson(3), LeafJson(7)])
    assert TreeJson.of(tree, name="elm", top=None, leaves=None) == TreeJson("elm", None, None)


def test_a_field_that_cannot_be_filled_raises():
    tree = SimpleNamespace(top=None, leaves=[])
    with pytest.raises(AttributeError, match="name"):
        TreeJson.of(tree)
    with pytest.raises(TypeError, match="height"):
        TreeJson.of(tree, name="oak", height=3)


def test_brief_keywords_are_the_main_fields_of_the_full_ones(lab):
    full = lab.json("list", "--keywords")["keywords"][0]
    brief = lab.json("list", "--keywords", "--brief")["keywords"][0]
    assert brief.pop("estimated_precision") == round(full["estimated_precision"], 2)
    assert brief == {name: full[name] for name in ("kind", "text", "lesson", "sessions", "tokens")}


def test_sessions_without_calls_are_counted_by_arm():
    printed = strict_json(as_json(NoCallsJson.of(Idle(kept=9, withheld=1, p=0.001))))
    assert printed == {"kept": 9, "withheld": 1, "p": 0.001, "uneven": True}


def test_figures_become_plain_json():
    figures = {"count": np.int64(3), "rates": (np.float64("nan"), 0.1 + 0.2, float("inf"))}
    printed = as_json(figures, {"name": "bad \udcff byte"})
    assert printed.isascii()
    assert strict_json(printed) == {
        "count": 3,
        "rates": [None, 0.3, None],
        "name": "bad \udcff byte",
    }
