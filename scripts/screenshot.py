"""Makes docs/screenshot.svg: the demo, while a broad keyword is being narrowed."""

import asyncio
import os
import re
import tempfile
from pathlib import Path

from lessonlab.demo.workspace import write_demo
from lessonlab.tui.app import LessonLab
from lessonlab.workspace.root import Workspace

TARGET = Path(__file__).resolve().parent.parent / "docs/screenshot.svg"


async def capture(root: Path) -> str:
    app = LessonLab(Workspace.at(root))
    async with app.run_test(size=(112, 22)) as pilot:
        for keys in ([], ["e", "up", "up", "up", *" worktree"]):
            await pilot.press(*keys)
            await pilot.pause(1)
            while app.live.jobs.busy("quick", "figures"):
                await pilot.pause(0.1)
        await pilot.pause(0.5)
        return app.export_screenshot()


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch).resolve()
        os.environ.update(HOME=str(home), USERPROFILE=str(home))
        write_demo(home / "agent", 1200)
        svg = asyncio.run(capture(home / "agent"))
    svg = svg.replace("<svg ", '<svg xml:space="preserve" ', 1)
    # Rich links to a web font, which a README cannot load.
    TARGET.write_text(re.sub(r"@font-face \{.*?\}", "", svg, flags=re.DOTALL), encoding="utf-8")


if __name__ == "__main__":
    main()
