"""A lesson that only shared words inject still leads to its moments, and to those words."""

import pytest

from tests.builders import markdown, write
from tests.cli.runner import Lab, chatter, sessions
from tests.tui.driver import in_event_loop, running

PROMPT = f"{'Some other business comes first. ' * 12}Then replace the shuttle of the loom."


@pytest.fixture
def root(tmp_path):
    skill = markdown({"name": "weaving", "description": "Mend a loom and its shuttle."})
    settings = {"lessonlab.toml": 'sessions = ["logs"]\nruntime = "claude-hook"\n'}
    return write(tmp_path, settings | {"lessons/weaving/SKILL.md": skill} | sessions(PROMPT))


@in_event_loop
async def test_the_app_shows_the_words_and_the_sessions(root):
    async with running(root) as lab:
        await lab.see("Injected by word overlap")
        await lab.see("the shuttle of the loom")
        await lab.press("M")
        await lab.see("is injected: 1 session")
        await lab.press("escape", "e")
        await lab.see("No keyword stops those.")
        await lab.see("F6 Try lessonlab's hook")
        await lab.press("f7", "y")
    assert "status: archived" in (root / "lessons/weaving/SKILL.md").read_text()


@in_event_loop
async def test_under_our_hook_one_key_makes_it_fire_on_keywords_only(root):
    settings = {"lessonlab.toml": 'sessions = ["logs"]\nruntime = "lessonlab"\n'}
    write(root, settings | sessions("Weaving: mend the loom and its shuttle.", *chatter(8)))
    async with running(root) as lab:
        await lab.press("e")
        await lab.see("F5 Fire on keywords only")
        await lab.press("f5")
        await lab.see("1 → 0 injections")
        await lab.press("ctrl+s", "y")
    assert "keywords_only: true" in (root / "lessons/weaving/SKILL.md").read_text()


def test_preview_words_the_overlap_and_its_json_keeps_the_score(root):
    lab = Lab(root, {"prompt.txt": PROMPT}, "claude-hook")
    asked = ("preview", str(root / "prompt.txt"), "--why", "weaving")
    shown = lab.run(*asked).stdout
    assert "shared words" in shown
    assert "bm25" not in shown
    assert "bm25:" in lab.run(*asked, "--json").stdout


def test_show_marks_the_word(root):
    shown = Lab(root, {}, "claude-hook").run("show", "weaving").stdout
    assert "the shuttle of the loom" in shown


@in_event_loop
async def test_another_runtime_starts_the_table_from_its_own_worst_lesson(root):
    write(root, {"lessons/business.md": markdown({"match": {"keywords": ["other business"]}})})
    async with running(root) as lab:
        assert lab.app.lessons.select("lessons/weaving/SKILL.md")
        write(root, {"lessonlab.toml": 'sessions = ["logs"]\nruntime = "gptme"\n'})
        await lab.press("ctrl+r")
        await lab.see("gptme")
        assert lab.app.lessons.selected == "lessons/business.md"
