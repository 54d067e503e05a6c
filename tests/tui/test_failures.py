"""From a failure, or from any step, to a lesson."""

import pytest

from lessonlab.demo.workspace import write_demo
from tests.builders import write
from tests.calls import failed, logs, ran, rejected
from tests.cli.runner import Lab, titled
from tests.tui.driver import in_event_loop, running, tree

SMALL = (80, 24)
LESSON = "lessons/is-still-too-hot-to-open.md"
FAILURE = ("5", "slash", *"hot", "enter")
"""The keys that go to the kiln's failure in Review."""
SESSION = ("3", "p", *"s003", "enter")


def kiln_workspace(root, runtime="claude-hook"):
    def burnt(number):
        opening = failed(
            f"kilnctl --door {number}", f"error: kiln {number} is still too hot to open"
        )
        return ["Unload it.", ran("ls"), opening, ran("coolant"), ran("kilnctl --door 1")]

    stopped = ["Go.", failed("pytest", "1 failed"), rejected("git push"), "Not on main."]
    quiet = [[f"Tidy shelf {n}.", ran("ls", f"a [b]Vase[/b] {n}"), ran("pwd")] for n in range(3)]
    files = {
        "lessonlab.toml": f'sessions = ["logs"]\nruntime = "{runtime}"\n',
        "CLAUDE.md": "@SOUL.md\n",
        "SOUL.md": "# SOUL\n",
        "lessons/shelves.md": titled("Stack shelves evenly", "tidy shelf"),
    }
    return write(root, files | logs(*map(burnt, range(4)), stopped, stopped, *quiet))


@pytest.fixture
def kiln(tmp_path):
    return kiln_workspace(tmp_path)


@in_event_loop
async def test_the_tour_goes_from_the_planted_failure_to_a_passing_scenario(tmp_path):
    write_demo(tmp_path, 200)
    async with running(tmp_path, SMALL) as lab:
        await lab.press("5", "slash", *"target", "enter")
        await lab.see("alembic upgrade, then alembic revision again")
        await lab.press("enter")
        await lab.see("“Target database is not up to date” matches")
        await lab.press("ctrl+s")
        name = "lessons/target-database-is-not-up-to-date.md"
        assert lab.app.lessons.selected == name
        await lab.press("2", "slash")
        await lab.type("target")
        await lab.see("target-database-is-not-up-to-date")
        results = lab.app.live.saved.study.scores.results
        (result,) = (result for result in results if "target" in result.scenario.id)
        assert result.hits == [name]
        assert result.passes


@in_event_loop
async def test_without_logs_evidence_shows_cost_and_how_to_get_effects(kiln):
    async with running(kiln, SMALL) as lab:
        await lab.press("4")
        await lab.see("Cost What if")
        await lab.see("lessonlab hook install --dropout 0.2")


@in_event_loop
async def test_a_dismissed_failure_can_be_brought_back(kiln):
    async with running(kiln) as lab:
        await lab.press(*FAILURE, "x")
        assert Lab(kiln).json("failures")["failures"] == []
        await lab.press("m", "x")
        assert len(Lab(kiln).json("failures")["failures"]) == 1


@in_event_loop
async def test_the_id_shown_with_a_failing_call_works_in_a_command(kiln):
    async with running(kiln, (120, 50)) as lab:
        await lab.press(*FAILURE)
        await lab.see("s003:4")
    assert Lab(kiln).json("preview", "s003")["steps"]


@in_event_loop
async def test_private_words_are_kept_on_request_and_the_keyword_can_be_replaced(kiln):
    before = tree(kiln)
    async with running(kiln, (120, 50)) as lab:
        await lab.press(*FAILURE, "enter")
        await lab.see("are left out: kiln, hot, kilnctl, coolant. F4 keeps them.")
        await lab.press("f4")
        await lab.see("matches 4 sessions, with 4 of the 4 that fail, and comes in time in 0")
        await lab.see("scenarios/failures.yaml (new)")
        await lab.press("tab", "tab", "tab", "tab", "ctrl+u")
        await lab.type("unload")
        await lab.press("ctrl+s")
        assert lab.app.live.lesson(LESSON).keywords == ["unload"]
        assert lab.app.lessons.selected == LESSON
        await lab.press("u", "y")
    assert tree(kiln) == before


@in_event_loop
async def test_an_error_that_the_runtime_cannot_see_is_offered_to_soul(tmp_path):
    kiln = kiln_workspace(tmp_path, "gptme")
    async with running(kiln) as lab:
        await lab.press(*FAILURE, "enter", "f4")
        await lab.see("cannot see this error")
        await lab.press("ctrl+s", "s", "y")
        assert lab.app.live.workbench.find(["is-still-too-hot-to-open"])[0].status == "archived"
    assert "Use `coolant` before `kilnctl`" in (kiln / "SOUL.md").read_text()


@in_event_loop
async def test_a_lesson_from_the_template_takes_the_cursor(kiln):
    async with running(kiln) as lab:
        await lab.press("n", "z", "ctrl+s")
        assert lab.app.lessons.selected == "lessons/z.md"


@in_event_loop
async def test_search_finds_tool_output_and_opens_at_the_hit(kiln):
    async with running(kiln, SMALL) as lab:
        await lab.press("ctrl+f")
        await lab.type("vase")
        await lab.see("In 3 of 9 sessions")
        await lab.see("s008 1 tool output a [b]Vase[/b] 2")
        await lab.press("down", "enter")
        assert lab.app.preview.rows.current.text == "a [b]Vase[/b] 1"


@in_event_loop
async def test_the_timeline_jumps_to_a_text_and_to_the_next_failure(kiln):
    async with running(kiln, SMALL) as lab:
        await lab.press(*SESSION, "g", "slash")
        await lab.type("door")
        await lab.press("enter")
        rows = lab.app.preview.rows
        assert rows.current.text == "kilnctl --door 3"
        await lab.press("right_square_bracket")
        assert rows.current.text == "kilnctl --door 1"
        await lab.press("exclamation_mark")
        assert "too hot" in rows.current.text
        await lab.see("✗ failed")


@in_event_loop
async def test_a_step_is_masked_and_shown_before_it_becomes_a_lesson(tmp_path):
    secret = "ghp_" + "a1B2" * 9
    session = [f"Deploy the pottery site with token {secret}", ran("ls")]
    root = write(tmp_path, logs(session) | {"lessonlab.toml": 'sessions = ["logs"]\n'})
    async with running(root, (120, 50)) as lab:
        await lab.press("3", "p", "enter", "n")
        await lab.see("This quotes a transcript, masked")
        await lab.press("ctrl+s")
    written = [text for name, text in tree(root).items() if name.startswith(("lessons", "scen"))]
    assert len(written) == 2
    assert all(b"pottery site" in text and secret.encode() not in text for text in written)


@in_event_loop
async def test_a_step_is_labelled_in_private(kiln):
    before = tree(kiln)
    async with running(kiln) as lab:
        await lab.press(*SESSION, "exclamation_mark", "up", "J", "enter")
        await lab.see("Saved a private label")
    (label,) = Lab(kiln).json("judge", "--labelled")["labels"]
    assert (label["session"], label["line"], label["right"]) == ("s003", 4, True)
    assert tree(kiln) == before
