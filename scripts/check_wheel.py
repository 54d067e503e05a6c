"""Builds the wheel, installs it in a clean environment, and runs the main job from there."""

import json
import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent
OPEN_THE_APP = """
import asyncio, pathlib
from lessonlab.tui.app import LessonLab
from lessonlab.workspace.root import Workspace

async def main():
    app = LessonLab(Workspace.at(pathlib.Path("demo")))
    async with app.run_test() as pilot:
        while not app.is_loaded:
            await pilot.pause(0.05)
        await pilot.press("2", "3", "4", "5", "1")
        assert app.lessons.rows.items

asyncio.run(main())
"""


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        subprocess.run(
            [sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", scratch, PROJECT],
            check=True,
        )
        venv.create(scratch / "env", with_pip=True)
        python = scratch / ("env/Scripts/python.exe" if os.name == "nt" else "env/bin/python")
        subprocess.run([python, "-m", "pip", "install", "-q", *scratch.glob("*.whl")], check=True)
        clean = {"HOME": name, "USERPROFILE": name, "PATH": os.environ["PATH"]}

        def run(*arguments: object) -> bytes:
            return subprocess.check_output(list(map(str, arguments)), cwd=scratch, env=clean)

        def match_rate() -> float:
            listed = run(lessonlab, "list", "worktree-per-task", "--workspace", "demo", "--json")
            return float(json.loads(listed)["lessons"][0]["match_rate"])

        lessonlab = python.with_name("lessonlab")
        run(lessonlab, "demo", "--to", "demo", "--size", 200)
        before = match_rate()
        run(lessonlab, "keywords", "worktree-per-task", "--remove", "git", "--workspace", "demo")
        after = match_rate()
        run(lessonlab, "undo", "--workspace", "demo")
        if not after < 0.4 < before == match_rate():
            sys.exit(f"Narrowing a keyword and undoing it went wrong: {before} to {after}.")
        run(python, "-c", OPEN_THE_APP)
    print("The wheel installs and runs.")


if __name__ == "__main__":
    main()
