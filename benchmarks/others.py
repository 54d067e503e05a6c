"""The commands that have no target of their own. None of them writes."""

import json
import subprocess
import sys
from pathlib import Path

_CHECK = "{when: {command: git commit}, before: {command: git status}}"


def other_commands(places: list[object], transcript: Path) -> dict[str, list[object]]:
    """Return each command's arguments, by its name in the report."""
    lesson = _costliest_lesson(places)
    dry = "--dry-run"
    return {
        "status": ["status"],
        "show": ["show", lesson],
        "preview": ["preview", transcript],
        "check": ["check"],
        "eval": ["eval"],
        "ci": ["ci"],
        "keywords --add": ["keywords", lesson, "--add", "git push", dry],
        "keywords --missed": ["keywords", lesson, "--missed"],
        "expect": ["expect", lesson, _CHECK, dry],
        "archive": ["archive", lesson, dry],
        "promote": ["promote", lesson, "--text", "Take care.", dry],
        "new": ["new", "push-first", "--keyword", "git push", dry],
        "scenario": ["scenario", "pushing", "--text", "git push", "--expect", lesson, dry],
        "compare": ["compare", "lessons", Path(lesson).parent],
        "judge": ["judge"],
        "tune": ["tune", lesson],
        "hook install": ["hook", "install", dry],
        "loo": ["loo"],
        "usage": ["usage"],
        "recall": ["recall"],
        "journals": ["journals"],
        "history": ["history"],
    }


def _costliest_lesson(places: list[object]) -> str:
    listing = ["list", "--sort", "tokens", "--limit", "1", "--json", *map(str, places)]
    done = subprocess.run([sys.executable, "-m", "lessonlab", *listing], capture_output=True)
    return json.loads(done.stdout)["lessons"][0]["lesson"]
