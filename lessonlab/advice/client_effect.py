"""What an edit does to a skill or a rule that its client loads with no lesson runtime."""

from collections.abc import Sequence
from functools import cached_property

from lessonlab.advice.rule_paths import PathsDiff, TouchedFiles
from lessonlab.advice.session_matches import Checkpoint, never_cancelled
from lessonlab.advice.skill_descriptions import DescriptionDiff, measure_description
from lessonlab.changes.draft import Draft
from lessonlab.changes.plan import Plan
from lessonlab.changes.saving import apply_edits
from lessonlab.lessons.lesson import Lesson
from lessonlab.lessons.native import Mode, Native, scope_of
from lessonlab.study.study import Study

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
