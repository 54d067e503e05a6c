"""The app, on a project that has only Claude Code's own skills and rules."""

from tests.builders import prompt, reply, write
from tests.skills import by_model, skill, skill_at
from tests.tui.driver import in_event_loop, running


@in_event_loop
async def test_it_opens_on_the_most_invoked_skill_and_lists_its_sessions(tmp_path):
    files = {
        "lessonlab.toml": 'sessions = ["logs"]',
        skill_at("glaze"): skill("Use to glaze."),
        skill_at("kiln"): skill(),
        "logs/a.jsonl": [prompt("Light it."), *by_model("kiln", 1), reply(at=2)],
        "logs/b.jsonl": [prompt("Hello.", 5), reply(at=6)],
    }
    async with running(write(tmp_path, files), (80, 24)) as lab:
        await lab.see("1 of 2 skills invoked")
        await lab.see("kiln 1/2")
        await lab.see("Use to fire the kiln.")
        assert "Match" not in lab.words
        await lab.press("M")
        await lab.see("was loaded: 1 session")
        await lab.see("model Light it.")
