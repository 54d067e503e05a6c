"""Opens each of the app's tabs, and each dialog in its palette, and times it until it is idle.

It runs the app without a terminal, in a process of its own, and prints a JSON line for each.
"""

import asyncio
import json
import subprocess
import sys
import time
from collections.abc import Iterator
from typing import NamedTuple, get_args

_NOT_DIALOGS = ("quit", "reload", "window", "interrupt", "edit_by_hand", "tab(")
_POLL_SECONDS = 0.005


class Opening(NamedTuple):
    name: str
    seconds: float


def openings(*arguments: object) -> Iterator[Opening]:
    command = [sys.executable, "-m", "benchmarks.screens", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        yield from (Opening(*json.loads(line)) for line in process.stdout)
    if process.returncode:
        sys.exit(f"{' '.join(command)} failed.")


async def _open_all(workspace) -> None:
    from lessonlab.tui.app import LessonLab
    from lessonlab.tui.jobs import Lane
    from lessonlab.tui.widgets.keys import described

    app = LessonLab(workspace)

    async def until_idle(pilot, action: str, owner) -> float:
        start = time.perf_counter()
        await app.run_action(action, owner)
        await pilot.pause(0)
        while app.live.jobs.busy(*get_args(Lane)):
            await asyncio.sleep(_POLL_SECONDS)
        await pilot.pause(0)
        return time.perf_counter() - start

    async def open_dialogs(pilot, bindings, owner) -> None:
        for binding in bindings:
            if not binding.action.startswith(_NOT_DIALOGS):
                seconds = await until_idle(pilot, binding.action, owner)
                if len(app.screen_stack) > 1:
                    _report(f"{app.tab.TITLE}: {binding.description}", seconds)
                while len(app.screen_stack) > 1:
                    await app.pop_screen()

    async with app.run_test(size=(140, 40)) as pilot:
        while not app.is_loaded:
            await asyncio.sleep(_POLL_SECONDS)
        await until_idle(pilot, "tab(0)", app)
        await open_dialogs(pilot, described(app.BINDINGS), app)
        for number in range(5):
            seconds = await until_idle(pilot, f"tab({number})", app)
            _report(app.tab.TITLE, seconds)
            for binding in list(app.tab.commands()):
                await until_idle(pilot, f"tab({number})", app)
                await open_dialogs(pilot, [binding], app.tab)


def _report(name: str, seconds: float) -> None:
    print(json.dumps([name, seconds]), file=sys.__stdout__, flush=True)


if __name__ == "__main__":
    from lessonlab.cli import main, root

    root.open_app = lambda workspace: asyncio.run(_open_all(workspace))
    main()
