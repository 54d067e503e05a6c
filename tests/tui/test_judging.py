"""Judging is private, and text enters the workspace only as it was shown."""

from lessonlab.scenarios.labels import read_labels
from lessonlab.tui.dialogs.judge import Judge
from lessonlab.workspace.root import Workspace
from tests.builders import markdown, prompt, reply, write
from tests.tui.driver import WORKTREE, in_event_loop, running, tree

SECRET = "git clone --password tunafish the repository"


def verdicts(root):
    return [label.should_fire for label in read_labels(Workspace.at(root)).by_id.values()]


def only_session(root, text):
    for file in (root / "history").iterdir():
        file.unlink()
    write(root, {"history/a.jsonl": [prompt("First."), reply("Yes?"), prompt(text, 9), reply()]})


async def judge(lab, name=WORKTREE):
    lab.app.push_screen(Judge(lab.app.live, name))
    await lab.settle()


@in_event_loop
async def test_answers_move_the_estimate_and_leave_a_read_only_workspace_alone(root):
    with (root / "lessonlab.toml").open("a") as settings:
        settings.write("read_only = true\n")
    before = tree(root)
    async with running(root, (80, 24)) as lab:
        await judge(lab)
        await lab.see("Should worktree fire here? Run `git worktree add` for each task.")
        await lab.see("2 questions in Judge would settle it")
        await lab.press("y", "y", "u")
        assert verdicts(root) == [True]
        await lab.press(*"n" * 8)
        await lab.see("worktree: ~11% (11–11%, 9 labels) right.")
        await lab.see("1 right, 8 wrong.")
    assert tree(root) == before


@in_event_loop
async def test_it_moves_on_when_a_lesson_is_clear_and_a_skip_is_no_answer(root):
    async with running(root, (80, 24)) as lab:
        await judge(lab, None)
        await lab.press("n", "space")
        await lab.see("Should worktree fire here?")
        await lab.press("n")
        assert "Should worktree fire here?" not in lab.words
        await lab.press("u")
        await lab.see("Should worktree fire here?")


@in_event_loop
async def test_a_case_is_shown_among_its_turns_and_opens_its_session(root):
    only_session(root, "git and a path with spaces")
    async with running(root, (80, 24)) as lab:
        await judge(lab, None)
        await lab.see("1 user: First. 2 agent: Yes? ▸ 3 user: git and a path with spaces 4 agent")
        await lab.press("n", "o")
        await lab.see("Session a.jsonl")
        await lab.see("3 user git and a path")
        await lab.press("escape", "y")
        await lab.see("1 right, 1 wrong.")
        await lab.see("100% of injections are settled.")


@in_event_loop
async def test_sharing_shows_the_masked_text_before_it_writes(root):
    only_session(root, SECRET)
    before = tree(root)
    async with running(root) as lab:
        await judge(lab)
        await lab.press("y", "s")
        await lab.see("session_text: git clone --password [masked] the")
        assert tree(root) == before
        await lab.press("y")
    assert "git clone --password [masked] the" in (root / "scenarios/judged.yaml").read_text()


@in_event_loop
async def test_the_scenarios_tab_shares_or_forgets_a_label_and_never_edits_it(root):
    only_session(root, SECRET)
    (root / "scenarios/all.yaml").unlink()
    before = tree(root)
    async with running(root) as lab:
        await judge(lab)
        await lab.press("y", "escape", "2")
        await lab.see("private worktree-")
        await lab.press("e")
        await lab.see("A private label cannot be edited")
        await lab.press("S")
        await lab.see("+ session_text:")
        await lab.press("escape", "d", "y")
        assert verdicts(root) == []
    assert tree(root) == before


@in_event_loop
async def test_a_previewed_text_is_kept_masked(root):
    write(root, {"lessons/other.md": markdown({"match": {"keywords": ["clone"]}})})
    async with running(root) as lab:
        await lab.press("3", "ctrl+t")
        lab.app.preview.text.text = SECRET
        await lab.settle()
        await lab.press("escape", "S")
        await lab.see("--password [masked]")
        await lab.type("kept")
        await lab.press("ctrl+s")
    saved = (root / "scenarios/scenarios.yaml").read_text()
    assert "git clone --password [masked] the repository" in saved
