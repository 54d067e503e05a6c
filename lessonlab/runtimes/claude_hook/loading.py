"""Which files claude-hook loads, and which one wins when two share a name."""

import json
import math
from pathlib import Path
from typing import Any

from lessonlab.lessons.files import Files, LessonFile, Unreadable
from lessonlab.runtimes.claude_hook.parsing import ClaudeHookLesson, parse
from lessonlab.runtimes.model import LoadedLibrary, Printed, Skip, is_held_out

_SKIPPED_FOLDERS = {"node_modules", ".git", "__pycache__", ".venv"}


def load_library(runtime: str, files: Files) -> LoadedLibrary:
    workspace = files.workspace
    loaded = LoadedLibrary(runtime)
    if workspace.config_has_bom:
        loaded.crashes["gptme.toml"] = "it starts with a byte order mark (BOM)"
    means = _bandit_means(workspace.root)
    holdout = workspace.claude.variable("HOLDOUT_LESSONS")
    owners: dict[str, str] = {}
    for folder in dict.fromkeys(workspace.hook_folders):
        entries = [entry for entry in files.walk(folder) if entry.path.endswith(".md")]
        live_names = {entry.parts[-1] for entry in entries if "archive" not in entry.parts}
        for entry in entries:
            outcome = _claim(entry, owners, live_names) or _read(files, entry)
            if isinstance(outcome, ClaudeHookLesson):
                rule = outcome.rule
                if means or holdout:
                    held_out = is_held_out(holdout, entry.path, outcome.id)
                    rule = rule._replace(bonus=means.get(entry.path, 0.5), held_out=held_out)
                loaded.rules.append(rule)
                loaded.tokens[entry.name] = outcome.tokens
                heading = f"### {outcome.title}\n*Source: {entry.path}*\n\n"
                loaded.printed[entry.name] = Printed.of(heading, outcome.body_length)
            elif outcome.by != entry.name:
                loaded.skipped[entry.name] = outcome
                if outcome.code == "crash":
                    loaded.crashes[entry.name] = outcome.reason
    return loaded


def _claim(entry: LessonFile, owners: dict[str, str], live_names: set[str]) -> Skip | None:
    """Take a file's real path and bare name in `owners`, or say which earlier file has them."""
    file = entry.parts[-1]
    if file == "README.md":
        return Skip("file-name", "it skips every README.md")
    if skipped := _SKIPPED_FOLDERS.intersection(entry.parts):
        return Skip("hidden", f"it skips everything under {min(skipped)}")
    if owner := owners.get(entry.real):
        return Skip("same-file", f"it is the same file as {owner}", owner)
    owners[entry.real] = entry.name
    if "archive" in entry.parts:
        if file not in live_names:
            owners.setdefault(file, entry.name)
        return Skip("archive-folder", "it skips folders named `archive`")
    if file != "SKILL.md" and (owner := owners.get(file)):
        return Skip("shadowed", f"{owner} has the same file name and loads first", owner)
    owners[file] = entry.name
    return None


def _read(files: Files, entry: LessonFile) -> ClaudeHookLesson | Skip:
    try:
        return parse(files.text(entry.real), entry.name)
    except Unreadable as error:
        return Skip("unreadable", str(error))


def _bandit_means(root: Path) -> dict[str, float]:
    """Read each lesson's mean reward. Like the hook, it takes a damaged file for no file."""
    try:
        arms = json.loads((root / "state/lesson-thompson/bandit-state.json").read_bytes())["arms"]
        return {path: _mean(arm) for path, arm in arms.items()}
    except (OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return {}


def _mean(arm: Any) -> float:
    try:
        alpha = arm.get("alpha", 1.0)
        beta = arm.get("beta", 1.0)
        least = 0.5 if arm.get("confounded") else 0.0
        mean: float = max(alpha / (alpha + beta), least)
    except (TypeError, AttributeError, ArithmeticError):
        return 0.5
    return mean if math.isfinite(mean) else 0.5
