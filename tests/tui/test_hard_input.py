import asyncio
import json
import random
import re

import pytest

from lessonlab.tui.dialogs.confirm import Confirm
from tests.builders import bash, markdown, prompt, reply, result
from tests.tui.driver import KEYS, in_event_loop, running, small_workspace, tree

NASTY = "[/tmp/x] [b]bold \x1b]0;title\x07 \x9b31m \u202eשלום 漢字 🙂"
CONTROLS = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e\ud800-\udfff]")


def nasty_workspace(root):
    fields = {"match": {"keywords": [NASTY, "[b]"], "patterns": ["[" + NASTY]}, "category": NASTY}
    scenario = {"id": NASTY, "session_text": NASTY, "expected_lessons": [NASTY], "tags": [NASTY]}
    text = f"{NASTY} \ud83d"
    return small_workspace(
        root,
        **{
            "lessons/[red]\x1b[2J\udcff.md": markdown(fields, f"# {NASTY}\n## Rule\n{NASTY}\n"),
            "history/[b]\x1b[0m.jsonl": [
                prompt(text),
                bash(text),
                result(text),
                bash("x"),
                reply(text),
            ],
            "scenarios/odd.yaml": json.dumps(scenario, ensure_ascii=False).translate(
                {0x9B: "\\x9b"}
            ),
            "SOUL.md": f"# SOUL\n## {NASTY}\n",
        },
    )


@in_event_loop
async def test_users_text_stays_text_on_every_screen(tmp_path):
    async with running(nasty_workspace(tmp_path), (200, 50)) as lab:
        await lab.press("slash", "[", "enter")
        await lab.see("[/tmp/x] [b]bold ␛]0;title␇")
        tour = "v escape e up escape a y a y s escape J y escape H enter escape t escape i escape "
        tour += "enter enter j y escape 2 G e escape t escape enter 4 right right 5 j j j m G"
        for key in tour.split():
            await lab.press(key)
            assert not CONTROLS.search(lab.screen), key


@pytest.mark.parametrize("seed", range(4))
@in_event_loop
async def test_random_keys_never_crash_and_never_write_unasked(tmp_path, seed):
    rng = random.Random(seed)
    root = nasty_workspace(tmp_path)
    async with running(root, rng.choice([(80, 24), (160, 40), (40, 12)])) as lab:
        for _ in range(120):
            key = rng.choice(KEYS)
            before = tree(root)
            screen = lab.app.screen
            await lab.press(key)
            confirms = isinstance(screen, Confirm) and key in ("y", "ctrl+s")
            assert confirms or tree(root) == before, key
            assert not CONTROLS.search(lab.screen), key


def test_a_crash_report_shows_no_local_variables(root, capsys):
    def crash():
        private = "".join(reversed("txet etavirp"))
        raise RuntimeError(len(private))

    async def run():
        async with running(root) as driver:
            driver.app.call_later(crash)
            await driver.settle()

    with pytest.raises(RuntimeError):
        asyncio.run(run())
    report = capsys.readouterr().err
    assert "RuntimeError" in report
    assert "private text" not in report
