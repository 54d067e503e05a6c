"""What an edit does to a file that its client loads: a rule's paths, or a skill's description."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from lessonlab.advice.session_matches import Checkpoint, never_cancelled
from lessonlab.advice.skill_descriptions import DescriptionDiff, measure_description
from lessonlab.changes.draft import Draft
from lessonlab.changes.plan import Plan
from lessonlab.changes.saving import apply_edits
from lessonlab.lessons.lesson import Lesson
from lessonlab.lessons.native import Mode, Native, Scope, scope_of
from lessonlab.replay.history import History
from lessonlab.study.study import Study
from lessonlab.text import ratio

_FILES_BETWEEN_CHECKPOINTS = 2_000
_ANSWERS_REMEMBERED = 64


class Touched(NamedTuple):
    """A file, and how many of the sessions in question read or wrote it."""

    file: str
    sessions: int


@dataclass(frozen=True)
class PathsDiff:
    """The sessions that would load a rule, before an edit to its `paths` and after it."""

    sessions: int
    before: int
    after: int
    gained: int
    lost: int
    gained_files: list[Touched]
    lost_files: list[Touched]
    kept_files: list[Touched]
    """Each list has the files behind those sessions, the commonest first."""
    is_always: bool
    """Whether the rule would load at every start."""


class TouchedFiles:
    """The files that one client's sessions read or wrote. Keep one: it remembers its answers."""

    def __init__(self, history: History, harness: str) -> None:
        self._sessions: set[int] = set()
        self._users: dict[str, set[int]] = {}
        self._known: dict[tuple[str, ...], list[str]] = {}
        for number in history.newest_first():
            session = history.sessions[number]
            if session.harness == harness:
                self._sessions.add(number)
                for file in session.guidance.files:
                    self._users.setdefault(file, set()).add(number)

    def rate(self, glob: str, checkpoint: Checkpoint = never_cancelled) -> float | None:
        """The share of sessions that this glob alone would load a rule in."""
        if glob.startswith("!"):
            return None
        return ratio(len(self._loading(Scope([glob]), checkpoint)), len(self._sessions))

    def diff(
        self, old: Scope, new: Scope, limit: int, checkpoint: Checkpoint = never_cancelled
    ) -> PathsDiff:
        before = self._loading(old, checkpoint)
        after = self._loading(new, checkpoint)
        old_files = self._files_in(old, checkpoint)
        new_files = self._files_in(new, checkpoint)
        return PathsDiff(
            sessions=len(self._sessions),
            before=len(before),
            after=len(after),
            gained=len(after - before),
            lost=len(before - after),
            gained_files=self._commonest(new_files, after - before, limit),
            lost_files=self._commonest(old_files, before - after, limit),
            kept_files=self._commonest(new_files, before & after, limit),
            is_always=new.is_always,
        )

    def _loading(self, scope: Scope, checkpoint: Checkpoint) -> set[int]:
        if scope.is_always:
            return self._sessions
        return set().union(*(self._users[file] for file in self._files_in(scope, checkpoint)))

    def _files_in(self, scope: Scope, checkpoint: Checkpoint) -> list[str]:
        """List the files that make a rule load. Empty for one that always loads."""
        if scope.is_always:
            return []
        key = tuple(scope.globs)
        if key not in self._known:
            found = []
            for done, file in enumerate(self._users):
                if done % _FILES_BETWEEN_CHECKPOINTS == 0:
                    checkpoint()
                if scope.holds(file):
                    found.append(file)
            if len(self._known) > _ANSWERS_REMEMBERED:
                self._known.clear()
            self._known[key] = found
        return self._known[key]

    def _commonest(self, files: Sequence[str], sessions: set[int], limit: int) -> list[Touched]:
        counted = (Touched(file, len(self._users[file] & sessions)) for file in files)
        touched = [each for each in counted if each.sessions]
        return sorted(touched, key=lambda each: (-each.sessions, each.file))[:limit]


ClientDiff = DescriptionDiff | PathsDiff | str
"""A text says why no edit changes when the client loads the file."""


class ClientEffect:
    """What edits to one saved skill or rule change in its client. It caches across keystrokes."""

    def __init__(self, study: Study, lesson: Lesson, native: Native) -> None:
        self.study = study
        self.lesson = lesson
        self._native = native

    @classmethod
    def of(cls, study: Study, name: str) -> "ClientEffect | None":
        """Start measuring a lesson, or return None for one outside the clients' own folders."""
        native = study.snapshot.native(name)
        return cls(study, study.library[name], native) if native else None

    @property
    def field(self) -> str:
        """The field by which its client picks it."""
        return "description" if self._native.is_skill else "paths"

    def diff(
        self, draft: Draft, limit: int, checkpoint: Checkpoint = never_cancelled
    ) -> ClientDiff:
        """Compare a draft with the saved lesson, with up to `limit` files in each list."""
        if self._native.is_described:
            return measure_description(self.study, self.lesson, self._drafted(draft), self._native)
        if self._native.mode in (Mode.SCOPED, Mode.ALWAYS):
            drafted = scope_of(self._drafted(draft))
            return self._files.diff(scope_of(self.lesson), drafted, limit, checkpoint)
        return self._native.restriction

    def glob_rates(self, globs: Sequence[str], checkpoint: Checkpoint) -> dict[str, float | None]:
        return {glob: self._files.rate(glob, checkpoint) for glob in globs}

    @cached_property
    def _files(self) -> TouchedFiles:
        return TouchedFiles(self.study.history, self._native.home.client.harness)

    def _drafted(self, draft: Draft) -> Lesson:
        """Read the one edited file, which is far quicker than loading the library."""
        own = tuple(edit for edit in draft.edits if edit.lesson == self.lesson.name)
        plan = Plan(self.study.snapshot)
        apply_edits(plan, Draft(own))
        return Lesson.read(plan.snapshot.files, self.lesson.folder, self.lesson.entry)
