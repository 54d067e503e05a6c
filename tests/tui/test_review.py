"""The Review tab: its order, what is in view, and its keys."""

import pytest

from lessonlab.advice import review
from tests.advice.suggest.studio import DUE, KILN, OTHERS, kiln, paintwork
from tests.builders import write
from tests.cli.runner import chatter, sessions
from tests.tui.driver import in_event_loop, running, tree

SMALL = (80, 24)


def studio(root, runtime="gptme", **more):
    settings = {"lessonlab.toml": f'sessions = ["logs"]\nruntime = "{runtime}"\n'}
    history = sessions(*[DUE] * 3, *paintwork(9), *chatter(8))
    lessons = OTHERS | {KILN: kiln("run", "fence", "kiln door")}
    return write(root, settings | lessons | history | more)


@pytest.fixture
def root(tmp_path):
    return studio(tmp_path)


@in_event_loop
async def test_a_small_screen_shows_the_edit_its_gain_and_the_next_step(root):
    async with running(root, SMALL) as lab:
        await lab.press("5")
        for words in ("− run", "Saves ", "60% → 15%", "paint", "f stages this fix"):
            assert words in lab.words
        assert lab.app.tab.rows.size.height == 1 + len(lab.app.tab.rows.items)


@in_event_loop
async def test_errors_come_first_and_check_runs_once(tmp_path, monkeypatch):
    broken = {"lessons/bom.md": '\ufeff---\nmatch:\n  keywords: ["bisque"]\n---\n# Bisque\n'}
    checked = []
    check = review.check
    monkeypatch.setattr(review, "check", lambda snapshot: checked.append(1) or check(snapshot))
    async with running(studio(tmp_path, **broken)) as lab:
        await lab.press("5")
        assert [item.kind for item in lab.app.tab.rows.items][:2] == ["error", "broad"]
    assert len(checked) == 1


@in_event_loop
async def test_a_keyword_that_is_left_changes_the_figures_and_the_draft(root):
    async with running(root, SMALL) as lab:
        await lab.press("5", "f", "g", "space")
        await lab.see("60% → 15%")
        lab.app.screen.rows.select("fence")
        await lab.press("space")
        await lab.see("leave − fence")
        assert "60% → 15%" not in lab.words
        await lab.press("f")
        assert lab.app.live.draft.list_edit(KILN, "keywords").removed == ["run"]
        await lab.see("f stages all of this fix")


@in_event_loop
async def test_tidying_is_one_draft_and_one_undo(root):
    before = tree(root)
    async with running(root) as lab:
        await lab.press("5", "T", "f")
        assert tree(root) == before
        await lab.press("ctrl+s", "y")
        assert b"fence" not in (root / KILN).read_bytes()
        await lab.press("u", "y")
    assert tree(root) == before


@in_event_loop
async def test_an_item_for_the_whole_library_offers_no_lesson(tmp_path):
    async with running(studio(tmp_path, "gptme-hook"), SMALL) as lab:
        await lab.press("5")
        assert lab.app.tab.rows.select("delivery::ignored")
        await lab.press("e", "J", "enter", "space")
        assert lab.app.tab.TITLE == "Review"
        assert len(lab.app.screen_stack) == 1
        await lab.see("Claude Code ignores")


@in_event_loop
async def test_the_evidence_ends_with_the_lessons_rule(root):
    async with running(root) as lab:
        await lab.press("5")
        await lab.see("The lesson: A kiln door warps when hot.")
