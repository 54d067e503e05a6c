import pytest

from tests.builders import write
from tests.cli.natives import PROJECT, RULE, SKILL
from tests.tui.driver import in_event_loop, running


@pytest.fixture
def root(tmp_path):
    return write(tmp_path, PROJECT | {"lessonlab.toml": 'sessions = ["logs"]\n'})


async def edit(app, name):
    app.app.lessons.select(name)
    await app.press("e")


@in_event_loop
async def test_a_description_is_edited_with_no_guess_at_its_effect(root):
    async with running(root) as app:
        await edit(app, SKILL)
        await app.see("The model picks a skill by its description")
        await app.type(" pyrometer and cone pack")
        assert "Precision" not in app.words.partition("If you save")[2]
        await app.press("ctrl+s", "y")
        assert "pyrometer and cone pack" in (root / SKILL).read_text()


@in_event_loop
async def test_each_keystroke_in_a_path_shows_the_sessions_and_their_files(root):
    async with running(root) as app:
        await edit(app, RULE)
        await app.type("cla")
        await app.see("Loads in 10% +0 −0 of 20 sessions")
        await app.type("y")
        await app.see("Loads in 10% → 15% +1 −0")
        assert "1 clay/notes.md" in app.words
        await app.press("ctrl+s", "y")
        assert '"glaze/**"  # why\n  - "clay"\n' in (root / RULE).read_text()


@in_event_loop
async def test_keywords_that_no_hook_reads_get_no_figures_of_a_hook(root):
    async with running(root) as app:
        await edit(app, SKILL)
        await app.press("tab", "tab")
        await app.type("shelf")
        await app.see("No hook reads it.")
        assert "65%" not in app.words
