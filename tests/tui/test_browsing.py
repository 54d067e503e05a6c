import pytest
from textual import events

from lessonlab.demo.workspace import write_demo
from lessonlab.errors import LabError
from lessonlab.tui.app import LessonLab
from lessonlab.workspace.root import Workspace
from tests.builders import write
from tests.tui.driver import SCENARIOS, WORKTREE, in_event_loop, running


@in_event_loop
async def test_a_rate_leads_to_its_sessions_and_their_timeline(root):
    async with running(root) as lab:
        await lab.press("M")
        await lab.see("matches: 9 sessions")
        await lab.type("worktree add ../a")
        await lab.press("enter")
        await lab.see("%), injected, but lost")
        await lab.press("y")
        await lab.type("quote")
        await lab.press("enter")
        await lab.see("only in the agent's own words, which gptme-hook never reads")
        await lab.press("r")
        await lab.see("lessonlab (hypothetical)")
        await lab.press("r")
        await lab.see("gptme (approximate)")
        await lab.see("● quote looks")


@in_event_loop
async def test_pasted_text_is_previewed_with_the_draft(root):
    async with running(root) as lab:
        await lab.press("e", "z", "z", "escape", "3")
        await lab.see("Paste a text")
        lab.app.post_message(events.Paste("fizz"))
        await lab.see('keyword "zz"')
        await lab.press("ctrl+o")
        await lab.type("nope.txt")
        await lab.press("enter")
        await lab.see("Cannot read nope.txt")


@in_event_loop
async def test_scenarios_are_filtered_created_edited_and_deleted(root):
    async with running(root) as lab:
        await lab.press("2")
        await lab.see("false worktree")
        await lab.press("slash", *"tag:git", "enter")
        assert [result.scenario.id for result in lab.app.tab.rows.items] == ["parallel"]
        await lab.press("escape", "G", "e", "tab", "tab", "tab")
        await lab.type("worktree")
        await lab.press("ctrl+s")
        await lab.see("2 of 2 pass")
        assert (root / "scenarios/all.yaml").read_text() == SCENARIOS.replace(
            "[]", f'["{WORKTREE}"]'
        )
        await lab.press("n", "x", "tab", "tab")
        await lab.type("a path with spaces")
        await lab.press("tab")
        await lab.type("quot")
        await lab.see("Did you mean quote?")
        await lab.press("e", "ctrl+s")
        await lab.see("3 of 3 pass")
        await lab.press("G", "d", "y")
        await lab.see("2 of 2 pass")


@in_event_loop
async def test_a_draft_is_shown_against_the_baseline(root):
    async with running(root) as lab:
        await lab.press("2", "equals_sign", "y")
        await lab.see("0 regressions against the baseline")
        await lab.press("1", "e", "up", "z", "escape", "2")
        await lab.see("1 regression against the baseline")
        await lab.see("regressed missed worktree")


@in_event_loop
async def test_every_evidence_section_of_the_demo_fits_a_small_terminal(tmp_path):
    write_demo(tmp_path, 500)
    async with running(tmp_path, (80, 24)) as lab:
        await lab.see("500 simulated sessions")
        await lab.press("4")
        await lab.see("500 graded sessions")
        assert any(
            "read-whole-file-first" in row and "harmful" in row for row in lab.screen.split("\n")
        )
        await lab.press("enter")
        await lab.see("withheld")
        await lab.press("escape")
        for text in (
            "force-with-lease",
            "Unused tokens",
            "a session",
            "inject nothing by keyword",
            "Missed: dropout",
        ):
            await lab.press("right")
            await lab.see(text)
        await lab.press("w")
        await lab.see("since 30d")
        assert len(lab.app.live.saved.study.history) == pytest.approx(500 / 3, abs=2)


@pytest.mark.parametrize(
    ("files", "key", "advice"),
    [
        ({}, "1", "No lessons were found"),
        ({"lessons/a.md": "---\nname: kiln\n---\n"}, "1", "No past sessions were found"),
        (
            {".claude/skills/a/SKILL.md": "---\nname: kiln\n---\n"},
            "1",
            "Claude Code offers it to the model",
        ),
        ({}, "2", "There are no scenarios yet"),
        ({}, "4", "lessonlab hook install --dropout 0.2"),
        ({}, "5", "show in past sessions"),
        ({"lessonlab.toml": 'sessions = ["gone"]'}, "1", "it does not exist"),
    ],
)
@in_event_loop
async def test_an_empty_state_says_what_to_do(tmp_path, files, key, advice):
    async with running(write(tmp_path, files), (80, 24)) as lab:
        await lab.press(key)
        await lab.see(advice)


@in_event_loop
async def test_help_explains_the_columns_and_the_palette_runs_commands(root):
    async with running(root, (120, 50)) as lab:
        await lab.press("question_mark")
        await lab.see("Match Share of sessions in which a trigger hits")
        await lab.press("escape", "ctrl+p")
        await lab.type("what was")
        await lab.see("Show the folders")
        await lab.pilot.pause(0.5)
        await lab.press("enter")
        await lab.see("Lesson folders lessons: 2 lessons")


def test_bad_settings_are_refused_before_the_screen_opens(tmp_path):
    write(tmp_path, {".claude/settings.json": "{oops"})
    with pytest.raises(LabError, match="not valid"):
        LessonLab(Workspace.at(tmp_path))


@in_event_loop
async def test_the_table_says_why_a_lesson_is_off_and_tells_namesakes_apart(tmp_path):
    text = "---\nname: kiln\n---\n"
    config = '[lessons]\ndirs = ["lessons", "shared/lessons"]\n'
    files = ("lessons/a.md", "shared/lessons/a.md", ".claude/skills/b/SKILL.md")
    async with running(write(tmp_path, {"gptme.toml": config} | dict.fromkeys(files, text))) as lab:
        await lab.see("a (lessons)")
        await lab.see("a (shared) – – – – shadowed")
        await lab.press("C", *"loading", "enter")
        await lab.see("on offer")
