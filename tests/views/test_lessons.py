from dataclasses import replace

import pytest
from rich.console import Console

from lessonlab.study.table import Row
from lessonlab.views.elements import LESSON, LessonRow, number_column, rows_table
from lessonlab.views.lesson_columns import SORTS
from lessonlab.views.lessons import display_names, sort_rows


def row(name, **figures):
    bare = Row(lesson=name, title=name, status="active", category="", keywords=[], silent=None)
    return replace(bare, **figures)


@pytest.mark.parametrize(
    ("by", "reverse", "order"),
    [
        ("match", False, "cab"),
        ("match", True, "acb"),
        ("verdict", False, "bca"),
        ("verdict", True, "cba"),
        ("name", False, "abc"),
        ("name", True, "cba"),
    ],
)
def test_unknown_figures_sort_last_either_way(by, reverse, order):
    rows = [
        row("b", verdict="harmful"),
        row("c", match_rate=0.5, verdict="helpful"),
        row("a", match_rate=0.0),
    ]
    assert "".join(r.lesson for r in sort_rows(rows, by, reverse=reverse)) == order


def test_the_columns_give_the_documented_orders():
    usual = "waste broken match estimate followed loo"
    assert " ".join(SORTS) == f"{usual} inject tokens precision use verdict invoked start last name"


@pytest.mark.parametrize(
    "shown",
    [
        {"lessons/a.md": "a", "lessons/b.md": "b"},
        {"lessons/git/a.md": "a (git)", "lessons/shell/a.md": "a (shell)"},
        {"CLAUDE.md#A": "A", "CLAUDE.md#B": "B"},
        {"CLAUDE.md#A": "#A", ".claude/skills/a/SKILL.md": "a"},
        {"CLAUDE.md#A": "CLAUDE.md#A", "AGENTS.md#B": "AGENTS.md#B"},
        {"lessons/c#.md": "c#"},
        {"x/p/a.md": "x/p/a.md", "x/q/a.md": "x/q/a.md", "y/a.md": "y/a.md"},
    ],
)
def test_namesakes_are_told_apart(shown):
    assert display_names(list(shown)) == shown


def test_a_title_is_only_text_and_a_number_is_set_right():
    rows = [LessonRow(name, [name, "7"]) for name in ("[b]one", "two")]
    console = Console(width=40)
    with console.capture() as captured:
        console.print(rows_table([LESSON, number_column(">Hits*")], rows, limit=1))
    assert captured.get().splitlines() == [
        "Lesson  >Hits*",
        "[b]one       7",
        "… and 1 more (--all)",
    ]
