import pytest

from tests.calls import failed, logs, ran, rejected
from tests.cli.runner import Lab

ERROR = "error: the kiln at /srv/k{n} is still too hot to open"


def burnt(number, *before):
    opening = failed(f"kilnctl --door {number}", ERROR.format(n=number))
    return ["Unload it.", *before, opening, ran("coolant"), ran("kilnctl --door 1")]


def quiet(number):
    return [[f"Tidy shelf {n}.", ran("ls")] for n in range(number)]


@pytest.fixture
def lab(root):
    others = [
        ["Go.", failed("pytest", "1 failed"), rejected("git push"), "Not on main."],
        ["Go.", failed("pytest", "2 failed"), rejected("git push"), "Never on main."],
        ["Go.", failed("glazer", "error: out of glaze")],
        ["Go.", failed("glazer", "error: out of glaze")],
        ["Go.", failed("wheel", "error: it happened once")],
    ]
    sessions = [*map(burnt, range(4)), *others, *quiet(5)]
    return Lab(root, logs(*sessions) | {"lessons/README.md": ""}, "claude-hook")
