"""A check is written live, and the editor's few fields never damage one."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lessonlab.checks.parsing import FILTER_KEYS, parse_checks
from lessonlab.tui.tabs.edit_check import read_line, write_lines
from tests.builders import markdown, write
from tests.calls import logs, ran
from tests.tui.driver import in_event_loop, running, tree

LESSON = "lessons/format.md"
RULE = "# Format first\n\n## Rule\nRun `ruff format` before `git commit`.\n"


def workspace(root, **fields):
    return write(
        root,
        {
            "lessonlab.toml": 'sessions = ["logs"]\nruntime = "lessonlab"\n',
            LESSON: markdown({"match": {"keywords": ["kiln"]}, **fields}, RULE),
            **logs(
                ["ship it", ran("ruff format ."), ran("git commit -m kept")],
                ["mend it", ran("ls"), ran("git commit -m broken")],
            ),
        },
    )


@in_event_loop
async def test_tab_passes_over_an_empty_check_and_steps_through_any_other(tmp_path):
    async with running(workspace(tmp_path), (80, 24)) as lab:
        await lab.press("e", "tab", "tab")
        await lab.see("Patterns: format")
        await lab.press("shift+tab")
        await lab.type("ls")
        await lab.press("tab", "tab", "tab", "shift+tab")
        await lab.type("-l")
        check = lab.app.live.draft.check(lab.app.live.lesson(LESSON))
        assert check == {"when": {"command": "ls"}, "must": {"command": "-l"}}
        await lab.press(*["tab"] * 5)
        await lab.see("Patterns: format")


@in_event_loop
async def test_a_check_is_typed_seen_on_history_and_saved(tmp_path):
    before = tree(workspace(tmp_path))
    async with running(tmp_path, (80, 24)) as lab:
        await lab.press("e", "tab")
        await lab.see("F2 ruff format 1×")
        assert not lab.app.live.draft
        await lab.type("git c")
        await lab.see("F2 git commit 2×")
        await lab.press("f2")
        await lab.see("That happened 2 times, in 2 sessions.")
        await lab.press("down", "down", "down", "f2")
        await lab.see("broken on 1 of 2 occasions")
        await lab.see("✗ broken ran `git commit`, no `ruff")
        await lab.press("enter", "enter", "enter", "y")
        await lab.see("! held ran `git commit`")
        await lab.press("down", "enter")
        await lab.see("Line 4: tool input")
        await lab.see("git commit -m broken")
        await lab.press("ctrl+s")
        await lab.see("The hold would have stopped 1 past call")
        await lab.see("no `ruff format` before")
        assert tree(tmp_path) == before
        await lab.press("y")
        assert lab.app.live.lesson(LESSON).fields["check"] == {
            "when": {"command": "git commit"},
            "before": {"command": "ruff format"},
            "hold": True,
        }


@in_event_loop
async def test_half_a_check_outlasts_the_editor_and_is_not_saved(tmp_path):
    before = tree(workspace(tmp_path))
    async with running(tmp_path) as lab:
        await lab.press("e", "tab", "l", "s", "escape", "e")
        await lab.see("when ls")
        await lab.press("ctrl+s", "y")
        await lab.see("the check expects nothing")
    assert tree(tmp_path) == before


WHEN = {"when": {"command": "git commit"}}


@pytest.mark.parametrize(
    "check",
    [
        [WHEN | {"never": {"command": "-n"}}, WHEN | {"must": {"command": "-m"}}],
        {"when": {"edit": "*.go"}, "never": {"adds": "this or that"}},
        WHEN | {"never": {"command": "-n"}, "note": "mine"},
    ],
)
@in_event_loop
async def test_a_check_that_the_fields_cannot_show_is_left_alone(tmp_path, check):
    async with running(workspace(tmp_path, check=check)) as lab:
        await lab.press("e", "tab", "x", "ctrl+r", "f2", "up", "enter", "backspace")
        await lab.see("Edit this check in its file.")
        assert not lab.app.live.draft


@in_event_loop
async def test_lines_that_are_not_typed_in_keep_their_form(tmp_path):
    check = {"hold": False, "must": {"command": ["-m"]}, "when": {"command": "git", "tool": "Bash"}}
    async with running(workspace(tmp_path, check=check)) as lab:
        await lab.press("e", "tab", "x")
        edited = lab.app.live.draft.check(lab.app.live.lesson(LESSON))
        assert edited == check | {"when": {"command": "git", "tool": "Bashx"}}
        await lab.press("backspace")
        assert not lab.app.live.draft


texts = st.lists(st.sampled_from(["a", " ", " or ", " and ", "edit:", "\n", "*"]), min_size=1)
values = texts.map("".join) | st.lists(texts.map("".join), min_size=1, max_size=2)


@settings(derandomize=True, max_examples=300)
@given(st.dictionaries(st.sampled_from(FILTER_KEYS), values, min_size=1, max_size=2))
def test_a_line_that_is_shown_means_what_the_file_says(when):
    check = {"when": when, "after": {"command": "ls"}}
    if lines := write_lines(check):
        read = {key: read_line(key, text) for key, text in lines.items()}
        assert parse_checks(read).checks == parse_checks(check).checks


@in_event_loop
async def test_a_section_has_only_its_check_to_edit(tmp_path):
    claude_md = "# Formatting\n\nRun `ruff format` first.\n"
    async with running(write(workspace(tmp_path), {"CLAUDE.md": claude_md})) as lab:
        lab.app.lessons.editor.open(lab.app.live.lesson("CLAUDE.md#Formatting"))
        await lab.press("tab", "l", "s", "down", "down", "down", "f2")
        await lab.see("broken on 1 of 1 occasion")
        await lab.press("ctrl+s", "y")
    assert "ruff format" in (tmp_path / "lessonlab.toml").read_text()
    assert (tmp_path / "CLAUDE.md").read_text() == claude_md
