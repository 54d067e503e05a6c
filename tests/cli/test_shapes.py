"""The JSON is valid whatever the figures are, and the manual names every field."""

import re
from pathlib import Path

import msgspec
import numpy as np

from lessonlab.cli.root import lessonlab
from lessonlab.cli.shapes.encoding import as_json
from tests.cli.runner import strict_json

MANUAL = Path(__file__).parents[2] / "docs/json.md"


def declared_shapes(base=msgspec.Struct):
    for shape in base.__subclasses__():
        if shape.__module__.startswith("lessonlab.cli."):
            yield shape
            yield from declared_shapes(shape)


def test_every_declared_field_is_in_the_manual():
    for name in lessonlab.list_commands(None):
        lessonlab.get_command(None, name)
    fields = {field for shape in declared_shapes() for field in shape.__struct_fields__}
    documented = set(re.findall(r"`(\w+)(?:\[\])?`", MANUAL.read_text()))
    assert "match_rate" in fields
    assert fields - documented == set()


def test_figures_become_plain_json():
    figures = {"count": np.int64(3), "rates": (np.float64("nan"), 0.1 + 0.2, float("inf"))}
    printed = as_json(figures, {"name": "bad \udcff byte"})
    assert printed.isascii()
    assert strict_json(printed) == {
        "count": 3,
        "rates": [None, 0.3, None],
        "name": "bad \udcff byte",
    }
