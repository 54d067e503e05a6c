"""Dialogs that choose what the lesson table shows: its order, its columns and its runtime."""

from collections.abc import Collection
from operator import attrgetter

import tomlkit

from lessonlab.changes.change import Change
from lessonlab.changes.hook_settings import edit_settings
from lessonlab.tui.dialogs.confirm import Confirm
from lessonlab.tui.dialogs.general import Picker
from lessonlab.tui.live import Live
from lessonlab.views.elements import QUIET, Cell, Column, line
from lessonlab.views.lesson_columns import ON_REQUEST, SORTS, SortOrder

_NAME_AND_MEANING = (Column(), Column(flexible=True))
_RUNTIMES = {
    "lessonlab": "lessonlab's own hook, for Claude Code and Codex",
    "claude-hook": "The match-lessons.py hook, for Claude Code",
    "gptme": "gptme by itself",
    "gptme-hook": "gptme's hook for Claude Code",
}


def pick_sort() -> Picker[SortOrder]:
    sorts = list(SORTS.values())
    return Picker(
        "Sort", [Column("First come")], sorts, lambda sort: [sort.title], attrgetter("title")
    )


def pick_column(shown: Collection[str]) -> Picker[str]:
    def cells(name: str) -> list[Cell]:
        return [f"{'✓' if name in shown else ' '} {name}", line(ON_REQUEST[name].help, QUIET)]

    return Picker("Show or hide a column", _NAME_AND_MEANING, list(ON_REQUEST), cells)


def pick_runtime(live: Live) -> Picker[str]:
    has_gptme = live.workbench.workspace.has_gptme or "gptme" in live.ready().study.runtimes
    names = [name for name in _RUNTIMES if has_gptme or "gptme" not in name]
    return Picker(
        "What brings lessons to your agent?",
        _NAME_AND_MEANING,
        names,
        lambda name: [name, line(_RUNTIMES[name], QUIET)],
    )


class SetRuntime(Confirm):
    """Writes the runtime to lessonlab.toml, so that every command replays under it."""

    def __init__(self, live: Live, runtime: str) -> None:
        super().__init__(live, f"Always replay under {runtime}")
        self._runtime = runtime

    def plan(self) -> Change:
        def set_runtime(document: tomlkit.TOMLDocument) -> None:
            document["runtime"] = self._runtime

        plan = self.workbench.plan()
        edit_settings(plan, set_runtime)
        return plan.change(f"Replay under {self._runtime}")
