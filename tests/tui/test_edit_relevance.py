"""The editor knows what an edit would lose, and Preview what an injection is worth."""

from threading import Event

from tests.advice.test_edit_effect import KILN, MISSED, RIGHT, WRONG
from tests.builders import write
from tests.cli.runner import chatter, sessions
from tests.tui.driver import in_event_loop, running

SETTINGS = {"lessonlab.toml": 'sessions = ["logs"]\nruntime = "gptme-hook"\n'}
HISTORY = sessions(RIGHT, WRONG, WRONG, MISSED, MISSED, MISSED, *chatter(8))


@in_event_loop
async def test_the_right_sessions_come_first_and_an_offer_is_taken_with_one_key(tmp_path):
    async with running(write(tmp_path, KILN | SETTINGS | HISTORY), (80, 24)) as lab:
        await lab.press("e", "up", "ctrl+r")
        await lab.see("Lost 1 likely right, 2 likely wrong")
        await lab.see("Missed 3 sessions where it belongs")
        await lab.see("→ – of 3 → 0 injections")
        assert lab.words.index("by its door") < lab.words.index("garage door")
        await lab.see("3 of 3")
        await lab.press("f2")
        await lab.see("Gained 3 likely right, 0 likely wrong")
        (added,) = lab.app.live.draft.list_edit("lessons/kiln.md", "keywords").added
        assert added in "furnacectl cool --slowly"


@in_event_loop
async def test_the_counts_do_not_wait_for_relevance(tmp_path, monkeypatch):
    released = Event()
    monkeypatch.setattr("lessonlab.tui.tabs.edit_effect.measure_effect", lambda *_: released.wait())
    async with running(write(tmp_path, KILN | SETTINGS | HISTORY)) as lab:
        await lab.pilot.press("e")
        while not lab.app.live.jobs.busy("asked"):
            await lab.pilot.pause(0.02)
        lab.app.lessons.editor.input.value = "furnacectl"
        try:
            await lab.see("+3 −0 of 14")
        finally:
            lab.app.lessons.close_editor()
            released.set()


@in_event_loop
async def test_a_title_is_edited_live_and_an_empty_one_is_not_drafted(tmp_path):
    history = sessions("glaze teapot", *chatter(8))
    async with running(write(tmp_path, KILN | SETTINGS | history), (80, 24)) as lab:
        await lab.press("e", "shift+tab", "shift+tab", "ctrl+r")
        await lab.see("The title stays as it is saved")
        assert not lab.app.live.draft
        await lab.type("Glaze teapot")
        await lab.see("belongs in 0 → 1 of 9 sessions")
        await lab.press("ctrl+s", "y")
    assert "# Glaze teapot\n" in (tmp_path / "lessons/kiln.md").read_text()


@in_event_loop
async def test_a_format_with_no_list_says_why_and_offers_its_texts(tmp_path):
    rule = '---\ndescription: Old\nglobs: ["*.py"]\n---\n# Style\n'
    async with running(write(tmp_path, {".cursor/rules/style.mdc": rule} | HISTORY)) as lab:
        await lab.press("e")
        await lab.see("Title: style")
        await lab.see("Its keywords cannot be edited")


@in_event_loop
async def test_preview_gives_an_injections_delivery_and_relevance(tmp_path):
    async with running(write(tmp_path, KILN | SETTINGS | HISTORY), (80, 24)) as lab:
        await lab.press("3", "ctrl+t")
        lab.app.preview.text.text = RIGHT
        await lab.see("looks right (~")
        await lab.press("escape", "right_square_bracket")
        await lab.see("Words in common:")
        await lab.see("1 lost")
