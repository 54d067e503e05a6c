"""Keys that arrive together, before the first has had its effect."""

import random

import pytest
from textual.command import CommandPalette

from lessonlab.tui.dialogs.confirm import Confirm
from tests.tui.driver import KEYS, QUOTE, WORKTREE, in_event_loop, running, tree


@pytest.mark.parametrize("key", [*"2345ea", "question_mark", "ctrl+p"])
@in_event_loop
async def test_keys_after_quitting_are_dropped(root, key):
    async with running(root) as lab:
        await lab.burst("q", key)
    assert lab.app.return_code == 0


@in_event_loop
async def test_a_tick_that_comes_once_the_screens_are_closed_does_nothing(root):
    async with running(root) as lab:
        await lab.press("q")
    assert not lab.app.screen_stack
    lab.app._tick()


@pytest.mark.parametrize("before", [(), ("e",)])
@in_event_loop
async def test_ctrl_c_quits_also_from_a_field(root, before):
    async with running(root) as lab:
        await lab.press(*before, "ctrl+c")
        assert lab.app.return_code == 0


@pytest.mark.parametrize("key", ["pagedown", "pageup", "down", "ctrl+end"])
@in_event_loop
async def test_the_palette_can_be_paged_before_its_list_is_drawn(root, key):
    async with running(root) as lab:
        await lab.burst("ctrl+p", "u", *[key] * 30)
        await lab.see("Take back the last change")
        assert isinstance(lab.app.screen, CommandPalette)


@in_event_loop
async def test_each_key_goes_where_the_one_before_it_led(root):
    async with running(root) as lab:
        await lab.burst("e", *"quay", "escape", "j", "e", *"dual", "escape", "2")
        draft = lab.app.live.draft
        assert draft.list_edit(WORKTREE, "keywords").added == ["quay"]
        assert draft.list_edit(QUOTE, "keywords").added == ["dual"]
        assert lab.app.tab.TITLE == "Scenarios"


@pytest.mark.parametrize("keys", ["a y", "s ctrl+s", "e z ctrl+s ctrl+s", "n x y ctrl+s"])
@in_event_loop
async def test_a_diff_must_be_on_screen_before_a_key_confirms_it(root, keys):
    before = tree(root)
    async with running(root) as lab:
        await lab.burst(*keys.split())
        assert isinstance(lab.app.screen, Confirm)
        assert tree(root) == before
        await lab.press("ctrl+s")
        assert tree(root) != before


@in_event_loop
async def test_a_diff_that_has_changed_must_be_seen_too(root):
    async with running(root) as lab:
        await lab.press("a")
        path = root / WORKTREE
        path.write_text(changed := path.read_text() + "Another line.\n")
        await lab.burst("y", "y")
        await lab.see("The files have changed")
        assert path.read_text() == changed


@pytest.mark.parametrize("keys", ["D a", "q d"])
@in_event_loop
async def test_a_burst_cannot_discard_the_draft(root, keys):
    async with running(root) as lab:
        await lab.press("e", "z", "escape")
        await lab.burst(*keys.split())
        assert lab.app.live.draft


@pytest.mark.parametrize("seed", range(6))
@in_event_loop
async def test_random_bursts_never_crash_and_never_write(root, seed):
    rng = random.Random(seed)
    keys = [*KEYS, "ctrl+p", "pagedown", "pageup", "y", "y", "ctrl+s"]
    before = tree(root)
    async with running(root, rng.choice([(80, 24), (160, 40)])) as lab:
        for _ in range(12):
            burst = rng.choices(keys, k=rng.randint(2, 20))
            await lab.burst(*burst)
            assert tree(root) == before, burst
            while len(lab.app.screen_stack) > 1:  # A dialog in view may rightly be confirmed.
                await lab.app.pop_screen()
        await lab.burst("escape", "q", *rng.choices(keys, k=10))
    assert tree(root) == before
