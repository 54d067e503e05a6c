"""The use that transcripts record of skills and rules, which their clients load by themselves."""

import os
import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import numpy as np

from lessonlab.lessons.native import Mode, Native
from lessonlab.replay.history import History
from lessonlab.replay.shard import SessionInfo
from lessonlab.replay.tally import TREND_POINTS
from lessonlab.runtimes.snapshot import Snapshot
from lessonlab.text import is_time, ratio
from lessonlab.transcripts.guidance import Load, Route
from lessonlab.workspace.worktrees import checkouts

_RULES_FOLDER = "/.claude/rules/"
_CLIENT_FOLDER = re.compile(r"(.*)/\.(?:claude|agents)/(?:skills|rules)/")
_WORKTREE = re.compile(r".*/\.claude/worktrees/[^/]+")
_LISTED = (Mode.OFFERED, Mode.SCOPED, Mode.NAME_ONLY, Mode.OFF, Mode.ARCHIVED)
"""Skills for which a session's listing tells whether they were on offer."""

Loads = dict[int, list[Load]]
"""By session number, oldest session first."""


@dataclass(frozen=True)
class RecordedUse:
    """One skill's invocations, or one rule's loads."""

    is_skill: bool
    loads: Loads
    available: list[int]
    """The sessions that could have loaded it, oldest first."""
    assumed: int = 0
    """How many of those record nothing either way."""
    undescribed: int = 0
    """How many of those listed it without its description."""

    @property
    def sessions(self) -> int | None:
        """The number of sessions that used it. None for a rule if no transcript records rules."""
        return len(self.loads) if self.is_skill or self.available else None

    @property
    def rate(self) -> float | None:
        return ratio(len(self.loads), len(self.available))

    def sessions_by(self, route: Route) -> int:
        return sum(any(load.route is route for load in own) for own in self.loads.values())

    @cached_property
    def tokens(self) -> int:
        return sum(load.tokens for own in self.loads.values() for load in own)

    @cached_property
    def last_used(self) -> float | None:
        times = (load.time for own in self.loads.values() for load in own)
        return max(filter(is_time, times), default=None)

    @cached_property
    def trend(self) -> list[float]:
        """The rate in each of several periods with equally many of the available sessions."""
        if not self.available:
            return []
        was_loaded = np.isin(self.available, list(self.loads))
        periods = np.array_split(was_loaded, min(TREND_POINTS, len(was_loaded)))
        return [float(period.mean()) for period in periods]


class _Owned(NamedTuple):
    """All logged loads, by what they were of."""

    by_lesson: dict[str, Loads]
    by_plugin_skill: dict[str, Loads]
    by_other_skill: dict[str, Loads]


class Invocations:
    """Tells which lesson each logged load was of.

    A skill goes by its name where the path differs, as it does in a worktree or on another machine.
    """

    def __init__(self, snapshot: Snapshot, history: History) -> None:
        self._snapshot = snapshot
        self._history = history
        self._by_path: dict[str, str] = {}
        self._by_name: dict[str, dict[str, str]] = defaultdict(dict)
        """For each harness, by a skill's name or by a rule's path from its folder."""
        self._index_lessons()

    @cached_property
    def _sessions(self) -> dict[int, SessionInfo]:
        """The sessions by number, oldest first."""
        return {n: self._history.sessions[n] for n in reversed(self._history.newest_first())}

    @cached_property
    def _loads(self) -> _Owned:
        owned = _Owned(defaultdict(dict), defaultdict(dict), defaultdict(dict))
        for number, info in self._sessions.items():
            for load in _loads_in(info):
                if name := self._lesson_of(load, info):
                    owned.by_lesson[name].setdefault(number, []).append(load)
                elif load.is_of_a_plugin:
                    owned.by_plugin_skill[load.skill].setdefault(number, []).append(load)
                elif load.skill and _is_a_skills(load, info):
                    owned.by_other_skill[load.skill].setdefault(number, []).append(load)
        return owned

    def of(self, name: str) -> RecordedUse | None:
        """Return the recorded use of a skill or rule, or None for any other lesson."""
        views = self._snapshot.natives.get(name, [])
        if not (views or self._snapshot.library[name].format.owns_folder):
            return None
        loads = self._loads.by_lesson.get(name, {})
        if views and not views[0].is_skill:
            return self._rule_recorded_use(views[0], loads)
        listed = {}
        unlisted = set(self._harnesses_with_a_command_for(name))
        for view in views:
            harness = view.home.client.harness
            if view.mode is Mode.USER_ONLY:
                unlisted.add(harness)
            elif view.mode in _LISTED and self._by_name[harness][view.handle] == name:
                listed[harness] = view.handle
        return self._skill_recorded_use(loads, listed, unlisted)

    @property
    def plugin_skills(self) -> dict[str, RecordedUse]:
        """The plugins' skills that history shows in use, by name, the most used first."""
        return self._recorded_uses(self._loads.by_plugin_skill)

    @property
    def other_skills(self) -> dict[str, RecordedUse]:
        """Invoked skills with no file in the library: built in, removed, or kept elsewhere."""
        return self._recorded_uses(self._loads.by_other_skill)

    def _recorded_uses(self, in_use: dict[str, Loads]) -> dict[str, RecordedUse]:
        found = {}
        by_use = sorted(in_use.items(), key=lambda each: (-len(each[1]), each[0]))
        for skill, loads in by_use:
            listed = {self._sessions[number].harness: skill for number in loads}
            found[skill] = self._skill_recorded_use(loads, listed, set())
        return found

    def _index_lessons(self) -> None:
        """Index the lessons by path and by name. Of namesakes, one that loads comes first."""
        library = self._snapshot.library
        views = [(name, view) for name, own in self._snapshot.natives.items() for view in own]
        views.sort(key=lambda each: not each[1].mode.is_loaded)
        for name, view in views:
            known = self._by_name[view.home.client.harness]
            known.setdefault(view.handle or view.path_in_folder, name)
            self._by_path.setdefault(Path(view.live_path).as_posix(), name)
            self._by_path.setdefault(Path(view.live_path).resolve().as_posix(), name)
        for lesson in library:
            if not lesson.format.owns_folder:
                continue
            own = self._snapshot.natives.get(lesson.name, [])
            harnesses = [view.home.client.harness for view in own]
            harnesses += self._harnesses_with_a_command_for(lesson.name)
            for harness in harnesses:
                self._by_name[harness].setdefault(lesson.stem, lesson.name)
                self._by_name[harness].setdefault(lesson.text_field("name"), lesson.name)

    def _harnesses_with_a_command_for(self, name: str) -> list[str]:
        """Name gptme if the skill is in its lesson folders, since it makes a command of each."""
        folder = self._snapshot.library[name].folder
        return ["gptme"] if folder in self._gptme_folders else []

    @cached_property
    def _gptme_folders(self) -> list[Path]:
        own = (runtime for runtime in self._snapshot.runtimes if runtime.harness == "gptme")
        return [folder for runtime in own for folder in runtime.folders(self._snapshot.workspace)]

    def _lesson_of(self, load: Load, info: SessionInfo) -> str | None:
        if load.path in self._by_path:
            return self._by_path[load.path]
        if self._is_of_another_folder(load, info):
            return None
        known = self._by_name[info.harness]
        if not load.skill:
            _, is_rule, in_folder = load.path.rpartition(_RULES_FOLDER)
            return known.get(in_folder) if is_rule else None
        if load.is_of_a_plugin:
            return None
        folder = PurePosixPath(load.path).parent.name
        return known.get(folder or load.skill) or known.get(load.skill)

    @cached_property
    def _checkouts(self) -> list[str]:
        return list(checkouts(self._snapshot.workspace.root))

    def _is_of_another_folder(self, load: Load, info: SessionInfo) -> bool:
        """Whether a load came from a package's or an outer project's own skills or rules."""
        found = _CLIENT_FOLDER.match(load.path)
        if found is None or found[1] in self._checkouts or _WORKTREE.fullmatch(found[1]):
            return False
        owner = found[1]
        if info.folder and _lies_below(owner, info.folder.replace("\\", "/")):
            return True
        is_related = any(
            _lies_below(owner, top) or _lies_below(top, owner) for top in self._checkouts
        )
        return is_related and owner != str(Path.home()) and os.path.exists(load.path)

    def _skill_recorded_use(
        self, loads: Loads, listed: dict[str, str], unlisted: set[str]
    ) -> RecordedUse:
        """Gather a skill's recorded use.

        `listed` has its name in each harness that lists it. `unlisted` ones keep no record.
        """
        available = []
        assumed = 0
        undescribed = 0
        for number, info in self._sessions.items():
            handle = listed.get(info.harness)
            offered = info.guidance.offered
            if number in loads or (offered and handle in offered):
                available.append(number)
                undescribed += handle in info.guidance.undescribed
            elif info.harness in unlisted or (handle and offered is None):
                available.append(number)
                assumed += 1
        return RecordedUse(True, loads, available, assumed, undescribed)

    def _rule_recorded_use(self, view: Native, loads: Loads) -> RecordedUse:
        def would_record(info: SessionInfo) -> bool:
            if view.mode is Mode.ALWAYS:
                return info.guidance.instructions is not None
            return info.guidance.records_rules

        sessions = self._sessions.items()
        return RecordedUse(
            False, loads, [n for n, info in sessions if n in loads or would_record(info)]
        )


def _lies_below(path: str, folder: str) -> bool:
    return path.startswith(folder.rstrip("/") + "/")


def _is_a_skills(load: Load, info: SessionInfo) -> bool:
    """Tell a skill's load from a command: a `/NAME` that brings no skill's folder."""
    return bool(load.path) or load.route is Route.MODEL or info.harness != "claude-code"


def _loads_in(info: SessionInfo) -> list[Load]:
    if not info.guidance.instructions:
        return info.guidance.loads
    at_start = info.guidance.instructions.items()
    return [
        *(Load(Route.START, 0, info.started, path=path, tokens=size) for path, size in at_start),
        *info.guidance.loads,
    ]
