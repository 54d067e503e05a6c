"""Drives the app by key, and reads what is on the screen."""

import asyncio
import functools
from contextlib import asynccontextmanager

from textual import events

from lessonlab.tui.app import LessonLab
from lessonlab.tui.dialogs.base import Dialog
from lessonlab.tui.jobs import QUICK_LANES, SLOW_LANES
from lessonlab.workspace.root import Workspace
from tests.builders import bash, markdown, prompt, reply, write

WORKTREE = "lessons/git/worktree.md"
QUOTE = "lessons/shell/quote.md"
KEYS = [*"12345jkgGeasuUJKLvoOAItnfFxmprSDHcwibly", "enter", "space", "slash", "tab", "up", "down"]
KEYS += ["left", "right", "backspace", "ctrl+s", "ctrl+o", "ctrl+r", "question_mark"]
KEYS += ["N", "P", "ctrl+f", "f2", *"CMRdz", "ctrl+l", "right_square_bracket", "equals_sign"]
KEYS += ["escape"] * 8
_CHARACTERS = {"space": " ", "slash": "/", "question_mark": "?"}
SOUL = "# SOUL\n\n## Voice\n\n- Brief.\n\n## Behavioral Pull\n\n- Finish.\n"
SCENARIOS = """\
# Two cases.
- id: parallel
  session_text: use git worktree add for the hotfix
  expected_lessons: [worktree]
  tags: [git]
- id: log
  session_text: show the git log
  expected_lessons: []
  tags: [noise]
"""


def small_workspace(root, **more):
    """Of ten sessions, nine mention git, two a worktree, and one a path with spaces."""
    texts = ["git worktree add ../a", "git worktree add ../b", "cd to a path with spaces"]
    texts += [f"git show v{n}" for n in range(7)]
    sessions = {
        f"history/session-{n}.jsonl": [
            prompt(text, 100 * n),
            reply("I will circle back.", 100 * n + 1),
            bash("ls", 100 * n + 2),
        ]
        for n, text in enumerate(texts)
    }
    return write(
        root,
        {
            "lessonlab.toml": 'sessions = ["history"]\nruntime = "gptme-hook"\n',
            "CLAUDE.md": "@SOUL.md\n",
            "SOUL.md": SOUL,
            WORKTREE: '---\nmatch:\n  keywords:\n    - "git"  # why\nstatus: active\n---\n'
            "# One worktree a task\n\n## Rule\nRun `git worktree add` for each task.\n",
            QUOTE: markdown(
                {"match": {"keywords": ["path with spaces", "circle back"]}, "status": "active"},
                "# Quote paths\n\n## Rule\nQuote every path.\n",
            ),
            "scenarios/all.yaml": SCENARIOS,
            **sessions,
            **more,
        },
    )


def tree(root):
    return {str(p.relative_to(root)): p.read_bytes() for p in root.rglob("*") if p.is_file()}


class Driver:
    def __init__(self, app, pilot):
        self.app = app
        self.pilot = pilot

    async def settle(self):
        calm = 0
        while calm < 2 and self.app.return_code is None:
            await self.pilot.pause(0.005)
            calm = 0 if self.is_busy else calm + 1

    @property
    def is_busy(self):
        app = self.app
        if app.return_code is not None:
            return False
        if isinstance(app.screen, Dialog) and app.screen.drawn_at is None:
            return True
        if not app._is_settled():  # The last key may still be on its way.
            return True
        return not app.is_loaded or app.held_input or app.live.jobs.busy(*QUICK_LANES, *SLOW_LANES)

    async def burst(self, *keys):
        """All the keys at once, as from a slow link or a paste without brackets."""
        for key in keys:
            self.app.post_message(events.Key(key, _CHARACTERS.get(key)))
        await self.settle()

    async def press(self, *keys):
        for key in keys:
            await self.burst(key)

    async def type(self, text):
        await self.press(*("space" if character == " " else character for character in text))

    async def see(self, text):
        """Waits for timers too."""
        for _ in range(500):
            if text in self.words:
                return
            await self.pilot.pause(0.02)
        raise AssertionError(f"{text!r} is not on the screen:\n{self.screen}")

    @property
    def screen(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    @property
    def words(self):
        return " ".join(self.screen.replace("│", " ").split())


@asynccontextmanager
async def running(root, size=(120, 36)):
    app = LessonLab(Workspace.at(root))
    async with app.run_test(size=size) as pilot:
        driver = Driver(app, pilot)
        await driver.settle()
        yield driver


def in_event_loop(test):
    @functools.wraps(test)
    def run(*args, **kwargs):
        asyncio.run(asyncio.wait_for(test(*args, **kwargs), 300))

    return run
