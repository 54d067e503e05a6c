"""Installing the hook, and trying its settings."""

import json

import pytest

from tests.cli.runner import HOOK
from tests.tui.driver import in_event_loop, running, small_workspace, tree

LOCAL = ".claude/settings.local.json"


def with_runtime(root, runtime=None, **more):
    settings = 'sessions = ["history"]\n'
    if runtime:
        settings += f'runtime = "{runtime}"\n'
    return small_workspace(root, **{"lessonlab.toml": settings}, **more)


@pytest.fixture
def hooked(tmp_path):
    return with_runtime(tmp_path, "lessonlab")


@in_event_loop
async def test_one_key_installs_the_hook_after_its_forecast_and_removes_it(tmp_path):
    root = with_runtime(tmp_path)
    before = tree(root)
    async with running(root, (80, 24)) as lab:
        await lab.burst("P", "y")
        await lab.see("What it would have done in 10 past sessions")
        assert tree(root) == before
        await lab.press("y")
        assert (root / LOCAL).exists()
        assert lab.app.live.saved.study.runtimes == ["lessonlab"]
        await lab.press("4", "left")
        await lab.see("Installed in .claude/settings.local.json")
        await lab.press("P")
        await lab.see("Remove lessonlab's hook")
        await lab.press("y")
    assert tree(root) == before


@in_event_loop
async def test_installing_takes_a_dropout_rate_and_replaces_the_other_hook(tmp_path):
    root = with_runtime(tmp_path, **{".claude/settings.json": json.dumps(HOOK)})
    async with running(root) as lab:
        await lab.press("P", "tab", "x")
        await lab.see("'x' is not a dropout rate")
        await lab.press("backspace", "0", ".", "2", "ctrl+s")
    assert "dropout = 0.2" in (root / "lessonlab.toml").read_text()
    assert "match-lessons" not in (root / ".claude/settings.json").read_text()


@in_event_loop
async def test_a_drafted_setting_outlasts_the_app_and_is_saved(hooked):
    async with running(hooked, (80, 24)) as lab:
        await lab.press("4", "right", "f", "q")
        await lab.see("It changes the hook's settings.")
        await lab.press("k")
    async with running(hooked) as lab:
        await lab.press("ctrl+s")
        await lab.see("Save the hook's settings")
        await lab.press("y")
    saved = (hooked / "lessonlab.toml").read_text()
    assert 'on_prompt = ["pattern", "skill name", "relevance"]' in saved


@in_event_loop
async def test_a_what_if_goes_into_the_draft_and_can_be_discarded_alone(hooked):
    async with running(hooked) as lab:
        await lab.press("e", "z", "escape", "4", "right", "f")
        await lab.see("In the draft: no keyword channel")
        assert [edit.key for edit in lab.app.live.draft.settings] == ["on_prompt"]
        await lab.press("D", "h")
        assert lab.app.live.draft.edits
        assert not lab.app.live.draft.settings


@in_event_loop
async def test_a_what_if_without_a_setting_offers_the_hook(tmp_path):
    async with running(with_runtime(tmp_path, "claude-hook")) as lab:
        await lab.press("4", "right", "f")
        await lab.see("The runtime in use has no such setting")
        assert not lab.app.live.draft


@in_event_loop
async def test_reviews_advice_to_switch_leads_to_the_hook(root):
    async with running(root) as lab:
        await lab.press("5")
        await lab.see("enter try our hook")
        await lab.press("enter")
        await lab.see("What it would have done in 10 past sessions")
