"""The Review tab: its order, what is in view, and its keys."""

import re
import threading
from contextlib import nullcontext

import pytest

from lessonlab.advice.keywords.chooser import Chooser
from lessonlab.advice.review import Topic
from tests.advice.suggest.studio import DUE, KILN, OTHERS, kiln, paintwork
from tests.advice.suggest.test_duplicates import COOL, GLAZE_NOTES, KILN_NOTES
from tests.builders import write
from tests.calls import Step, logs, ran
from tests.cli.runner import chatter, commit_all, git, sessions, titled
from tests.cli.test_followed import CAREFUL, CARELESS, rule
from tests.tui.driver import in_event_loop, running, tree
from tests.tui.test_failures import kiln_workspace

SETTINGS = {"lessonlab.toml": 'sessions = ["logs"]\nruntime = "gptme"\n'}
BOM = {"lessons/bom.md": '\ufeff---\nmatch:\n  keywords: ["bisque"]\n---\n# Bisque\n'}
SMALL = (80, 24)


def studio(root, runtime="gptme", **more):
    settings = {"lessonlab.toml": f'sessions = ["logs"]\nruntime = "{runtime}"\n'}
    history = sessions(*[DUE] * 3, *paintwork(9), *chatter(8))
    lessons = OTHERS | {KILN: kiln("run", "fence", "kiln door")}
    return write(root, settings | lessons | history | more)


@pytest.fixture
def root(tmp_path):
    return studio(tmp_path)


@pytest.mark.parametrize("size", [SMALL, (140, 40)])
@in_event_loop
async def test_a_tick_moves_the_net_effect_and_one_change_writes_the_ticks(root, size):
    before = tree(root)
    async with running(root, size) as lab:
        await lab.press("5", "A")
        if "[ ]" in lab.screen:
            await lab.press("A")
        assert "[ ]" not in lab.screen
        net_effect = lab.words.partition("ticked:")[2]
        assert "Saves " in net_effect
        assert lab.app.tab.rows.select(f"broad:{KILN}:fence")
        await lab.press("space")
        await lab.see("[ ] kiln − fence")
        await lab.see("sand garden fence")
        assert lab.words.partition("ticked:")[2] != net_effect
        await lab.press("ctrl+s")
        assert tree(root) == before
        await lab.press("y")
        keywords = lab.app.live.lesson(KILN).keywords
        assert "fence" in keywords
        assert "run" not in keywords
        await lab.press("u", "y")
    assert tree(root) == before


@in_event_loop
async def test_a_draft_is_saved_before_the_ticks(root):
    async with running(root) as lab:
        await lab.press("5", "e", *"quay", "escape", "5")
        await lab.see("saves your draft first")
        await lab.press("ctrl+s", "y")
        assert {"quay", "run"} <= set(lab.app.live.lesson(KILN).keywords)


@in_event_loop
async def test_errors_show_while_the_chooser_runs_once(tmp_path, monkeypatch):
    released = threading.Event()
    runs = []
    propose = Chooser.propose

    def held_up(*arguments):
        runs.append(released.wait(60))
        return propose(*arguments)

    monkeypatch.setattr(Chooser, "propose", held_up)
    async with running(studio(tmp_path, **BOM)) as lab:
        await lab.pilot.press("5")
        await lab.see("byte order mark")
        await lab.see("finding fixes")
        released.set()
        await lab.settle()
        first, *others = lab.app.tab.rows.items
        assert (first.topic, first.lesson) == (Topic.URGENT, "lessons/bom.md")
        assert {item.lesson for item in others} == {KILN}
    assert runs == [True]


@in_event_loop
async def test_a_dismissal_from_an_earlier_release_holds_and_can_be_taken_back(root):
    async with running(root) as lab:
        lab.app.live.workbench.dismiss(f"broad:{KILN}:fence,run")
        await lab.press("5")
        await lab.see("Nothing to fix was found")
        await lab.press("m")
        await lab.see("[ ] kiln dismissed − run")
        await lab.press("x")
        assert not lab.app.live.workbench.dismissed()


@in_event_loop
async def test_a_pair_is_shown_side_by_side_and_merged(tmp_path):
    reworded = "Never open the door of a kiln that has not cooled to 80 degrees."
    lessons = {
        "lessons/cool.md": titled("Cool the kiln", "cool", body=f"## Rule\n{COOL}\n\n{KILN_NOTES}"),
        "lessons/door.md": titled(
            "Kiln doors", "door", body=f"## Rule\n{reworded}\n\n{GLAZE_NOTES}"
        ),
    }
    root = write(tmp_path, SETTINGS | OTHERS | lessons | sessions(*chatter(3)))
    async with running(root, SMALL) as lab:
        await lab.press("5")
        await lab.see("Kept: cool Archived: door Cool the kiln Kiln doors")
        await lab.see("enter merge")
        await lab.press("enter", "y")
        library = lab.app.live.workbench.saved.library
        assert any({"cool", "door"} <= set(lesson.keywords) for lesson in library)


@in_event_loop
async def test_a_merge_shows_the_same_gain_in_review_and_in_its_dialog(tmp_path):
    lessons = {
        "lessons/long.md": titled("Cool it", "kiln cool", body=f"## Rule\n{COOL}\n\n{KILN_NOTES}"),
        "lessons/short.md": titled("Cool it", "kiln door", body=f"## Rule\n{COOL}"),
    }
    asked = [COOL] * 4 + ["Is the kiln door cool, 80 degrees, before I open it?"] * 3
    root = write(tmp_path, SETTINGS | lessons | sessions(*asked, *chatter(20)))
    async with running(root, (140, 50)) as lab:
        await lab.press("5")
        await lab.see("more tokens")
        (gain,) = re.findall(r"Costs [\d,]+ more tokens[^.]*\.", lab.words)
        await lab.press("enter")
        await lab.see("+status: archived")
        await lab.see(gain)


@in_event_loop
async def test_a_recurring_failure_leads_to_a_lesson(tmp_path):
    async with running(kiln_workspace(tmp_path), SMALL) as lab:
        await lab.press("5", "slash", *"hot", "enter")
        await lab.see("in 4 sessions error: kiln")
        await lab.press("enter", "f4")
        await lab.see("Use `coolant` before `kilnctl`")


@in_event_loop
async def test_the_clients_own_error_gets_no_lesson(tmp_path):
    edit = {"file_path": "/p/a.py", "old_string": "a", "new_string": "b"}
    refused = Step("Edit", edit, "File has not been read yet.", True)
    steps = ["Go.", refused, Step("Read", {"file_path": "/p/a.py"}, "a"), Step("Edit", edit, "ok")]
    async with running(write(tmp_path, SETTINGS | logs(steps, steps, steps)), SMALL) as lab:
        await lab.press("5")
        await lab.see("it would only repeat the client's own error")
        await lab.press("enter")
        await lab.see("s002 1 time")


@in_event_loop
async def test_a_broken_rule_leads_to_its_breaches(tmp_path):
    async with running(write(tmp_path, SETTINGS | rule() | logs(CARELESS, CAREFUL)), SMALL) as lab:
        await lab.press("5")
        await lab.see("1 broken rule")
        await lab.see("Broken 1 time of 2")
        await lab.press("enter")
        await lab.see("was broken: 1 time")


@in_event_loop
async def test_a_dead_path_leads_to_its_file(tmp_path, monkeypatch):
    files = {"CLAUDE.md": "# Map\n\nSee `src/old/a.py`.\n", "src/old/a.py": "", "src/b.py": ""}
    commit_all(write(tmp_path, files))
    git(tmp_path, "rm", "-rq", "src/old")
    commit_all(tmp_path)
    async with running(tmp_path, SMALL) as lab:
        opened = []
        monkeypatch.setattr(lab.app, "suspend", nullcontext)
        monkeypatch.setattr(lab.app.live, "edit_by_hand", opened.append)
        await lab.press("5")
        await lab.see("1 dead path")
        await lab.press("enter")
    assert opened == ["CLAUDE.md#Map"]


@in_event_loop
async def test_a_quiet_history_says_what_was_read_and_what_would_tell_more(tmp_path):
    files = SETTINGS | {"CLAUDE.md": "# Style\n\nBe brief.\n"} | logs(*[["Go.", ran("ls")]] * 5)
    async with running(write(tmp_path, files), SMALL) as lab:
        await lab.press("5", "space", "enter", "right", "A", "x")
        await lab.see("From 5 sessions and 0 lessons. To see how often a rule is broken")


@in_event_loop
async def test_an_item_for_the_whole_library_offers_no_lesson(tmp_path):
    async with running(studio(tmp_path, "gptme-hook"), SMALL) as lab:
        await lab.press("5")
        assert lab.app.tab.rows.select("delivery::ignored")
        await lab.press("e", "J", "a", "s", "space")
        assert lab.app.tab.TITLE == "Review"
        assert len(lab.app.screen_stack) == 1
        await lab.see("Claude Code ignores")


@in_event_loop
async def test_the_evidence_ends_with_the_lessons_rule(root):
    async with running(root) as lab:
        await lab.press("5")
        await lab.see("The lesson: A kiln door warps when hot.")
