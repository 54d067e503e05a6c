"""The one object that both front ends use: the saved state, the draft, and the way to write."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from lessonlab.changes import hook_install
from lessonlab.changes.authoring import run_editor
from lessonlab.changes.change import Change
from lessonlab.changes.draft import Draft, DraftStore
from lessonlab.changes.plan import Plan
from lessonlab.changes.saving import apply_edits
from lessonlab.changes.undo import UndoLog
from lessonlab.changes.undo_records import UndoAction, UndoStep
from lessonlab.errors import LabError
from lessonlab.replay.result_cache import keep_parsed, load_parsed
from lessonlab.replay.workers import Progress, no_progress
from lessonlab.scenarios.labels import Label, forget_labels, save_labels
from lessonlab.study.study import Study
from lessonlab.workbench.memory import read_dismissed, write_dismissed
from lessonlab.workbench.planner import Planner
from lessonlab.workspace.root import Workspace


class PastChange(NamedTuple):
    """A change that can be undone or, if it is undone, redone."""

    step: UndoStep
    undone: bool


class _Drafted(NamedTuple):
    """The study that a draft makes of a saved one."""

    saved: Study
    draft: Draft
    study: Study


class Workbench(Planner):
    """An open workspace, with its draft. `commit` writes a change that was planned."""

    def __init__(self, workspace: Workspace, progress: Progress = no_progress) -> None:
        self.recovered = UndoLog(workspace).recover()
        """What became of a change that was interrupted, if there was one."""
        load_parsed(workspace.root)
        super().__init__(workspace, progress)
        self.draft = Draft()
        self._draft_store = DraftStore(workspace)
        self._drafted: _Drafted | None = None

    def close(self) -> None:
        super().close()
        self._draft_store.close()
        keep_parsed(self.workspace.root)

    # The draft

    @property
    def current(self) -> Study:
        """The library with the draft applied.

        An edit that no longer applies is left out here, and reported on saving.
        """
        # Another thread may replace these while the study is made.
        saved = self.saved
        draft = self.draft
        known = self._drafted
        if not draft:
            return saved
        if known and known.saved is saved and known.draft == draft:
            return known.study
        plan = Plan(saved.snapshot)
        with suppress(LabError):
            apply_edits(plan, Draft(settings=draft.settings))
        for name in draft.lessons:
            edits = tuple(edit for edit in draft.edits if edit.lesson == name)
            with suppress(LabError):
                apply_edits(plan, Draft(edits))
        study = saved.with_snapshot(plan.snapshot)
        self._drafted = _Drafted(saved, draft, study)
        return study

    def keep_draft(self, draft: Draft) -> None:
        """Replace the draft, and keep it on disk so that it outlives this process."""
        self.draft = draft
        with suppress(OSError):  # On a full disk the draft still lives in memory.
            self._draft_store.save(draft)

    def recover_draft(self) -> Draft:
        """Take over the drafts that earlier runs left unsaved."""
        if not self.workspace.settings.read_only:
            self.draft = self._draft_store.adopt()
        return self.draft

    def commit_draft(self, change: Change) -> Change:
        """Write what `saving(draft)` planned. If that is refused, the draft is kept."""
        written = self.commit(change)
        self.keep_draft(Draft())
        return written

    # Writing

    def commit(self, change: Change) -> Change:
        with self.write_lock:
            written = self.undo_log.commit(change)
            self._reload_after_writing()
        return written

    def commit_hook(self, change: Change) -> Change:
        """Write what `installing_hook` planned, and get this machine ready for the hook."""
        if self.workspace.settings.read_only:
            raise LabError("The workspace is open read-only. Nothing was written.")
        with self.write_lock:
            hook_install.prepare_machine(self.workspace, change)
            written = self.undo_log.commit(change)
            hook_install.warm_up(self.workspace)
            self._reload_after_writing()
        return written

    def edit_by_hand(self, name: str) -> Change:
        if self.workspace.settings.read_only:
            raise LabError("The workspace is open read-only.")
        change = run_editor(self.saved.library.find_rule(name))
        if change.edits:
            self.undo_log.note(change)
            self._reload_after_writing()
        return change

    def _reload_after_writing(self) -> None:
        """Reload, without letting a broken configuration make a finished write look refused."""
        with suppress(LabError):
            self.reload()

    def label(self, labels: Sequence[Label]) -> None:
        """Save labels. They are kept outside the workspace, so read-only allows them."""
        save_labels(self.workspace, labels)
        self._reload_after_writing()

    def forget(self, labels: Sequence[Label]) -> None:
        forget_labels(self.workspace, labels)
        self._reload_after_writing()

    def dismissed(self) -> set[str]:
        return read_dismissed(self.workspace)

    def dismiss(self, key: str, *, dismissed: bool = True) -> None:
        known = self.dismissed()
        write_dismissed(self.workspace, known | {key} if dismissed else known - {key})

    # Undoing

    def past_changes(self) -> list[PastChange]:
        """List the changes that can be undone or redone, newest first."""
        return [PastChange(*row) for row in self.undo_log.listing()]

    def change_of(self, step: UndoStep) -> Change:
        return self.undo_log.change_of(step)

    def next_title(self, action: UndoAction) -> str:
        """Return the title of the change that an undo, a redo or a skip would reach."""
        done, undone = self.undo_log.stacks()
        stack = undone if action == "redo" else done
        if not stack:
            raise LabError(f"There is nothing to {action}.")
        return stack[-1].title

    def reversing(self, action: UndoAction) -> Change:
        """Plan what `reverse` would write. A skip writes nothing, so no conflict can stop it."""
        if action == "skip":
            return Change(self.next_title(action), [])
        return self.undo_log.next_reversal(action)

    def reverse(self, action: UndoAction, title: str | None = None) -> Change:
        """Undo, redo or skip. With `title`, it is refused if another change has become the next."""
        with self.write_lock:
            change = self.undo_log.reverse(action, title)
            self._reload_after_writing()
        return change
