"""A lesson's breaches show in its detail, and open in Preview."""

from tests.builders import write
from tests.calls import logs
from tests.cli.test_followed import CAREFUL, CARELESS, rule
from tests.tui.driver import in_event_loop, running


@in_event_loop
async def test_a_breach_opens_in_preview(tmp_path):
    settings = {"lessonlab.toml": 'sessions = ["logs"]\nruntime = "gptme"\n'}
    async with running(write(tmp_path, settings | rule() | logs(CARELESS, CAREFUL))) as lab:
        await lab.see("50% of 2")
        await lab.see("edited cart.py")
        await lab.press("B")
        await lab.see("was broken: 1 time")
        await lab.press("enter")
        await lab.see("git commit -m x")
