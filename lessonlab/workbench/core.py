"""The one object that both front ends use: the saved state, the draft, and the way to write."""

from collections.abc import Sequence
from functools import partial

import msgspec

from lessonlab.changes.archive import archive, restore
from lessonlab.changes.authoring import run_editor
from lessonlab.changes.change import Change
from lessonlab.changes.draft import Draft, apply_edits, save_draft
from lessonlab.changes.plan import Plan
from lessonlab.changes.promote import promote, promoted_rule, without_rule
from lessonlab.changes.undo import UndoLog
from lessonlab.errors import LabError
from lessonlab.evidence.past import Past
from lessonlab.evidence.study import Study
from lessonlab.lessons.files import Files, stamp
from lessonlab.lessons.lesson import Lesson
from lessonlab.replay.discovery import gptme_ran_here
from lessonlab.replay.workers import Progress, Workers, no_progress
from lessonlab.runtimes.gptme.folders import own_folders
from lessonlab.runtimes.registry import RUNTIMES, Snapshot
from lessonlab.scenarios.baseline import baseline_path, make_baseline
from lessonlab.text import count
from lessonlab.workspace.root import Workspace


def runtimes_in_use(workspace: Workspace) -> list[str]:
    """Those that `check` and every change answer to."""
    if chosen := workspace.settings.runtime:
        return [chosen]
    if workspace.hook is None:
        return ["gptme"]
    if gptme_ran_here(workspace):
        return [workspace.hook.runtime, "gptme"]
    return [workspace.hook.runtime]


def titled(verb: str, names: Sequence[str]) -> str:
    return f"{verb} {names[0] if len(names) == 1 else count(len(names), 'lesson')}"


class Workbench:
    def __init__(self, workspace: Workspace, progress: Progress = no_progress) -> None:
        self.workspace, self.draft = workspace, Draft()
        self.undo_log = UndoLog(workspace)
        self.recovered = self.undo_log.recover()
        self._workers, self._progress = Workers(), progress
        self._drafted: tuple[Study, Draft, Study] | None = None
        self._in_use = runtimes_in_use(workspace)
        self.saved = Study(self._read_lessons(), Past(workspace, self._workers, progress))

    def _read_lessons(self) -> Snapshot:
        self._configured = self._configuration_stamps()
        return Snapshot(Files(self.workspace), self._in_use)

    def _configuration_stamps(self) -> list[tuple[int, int] | None]:
        main = self.workspace.config_file
        return [stamp(main), stamp(main.with_suffix(".local.toml"))]

    def close(self) -> None:
        self._workers.close()

    def reload(self, *, past: bool = False) -> None:
        """Read the lessons and scenarios again; with `past`, everything else too."""
        self._open(Workspace(self.workspace.root, self.workspace.settings), past=past)

    def set_window(self, since: str | None) -> None:
        settings = msgspec.structs.replace(self.workspace.settings, since=since)
        self._open(Workspace(self.workspace.root, settings), past=True)

    def _open(self, workspace: Workspace, *, past: bool) -> None:
        """A configuration that cannot be read raises before anything is replaced."""
        in_use = runtimes_in_use(workspace) if past else self._in_use
        for runtime in in_use:
            RUNTIMES[runtime].folders(workspace)
        own_folders(workspace)
        if past:
            recorded = Past(workspace, self._workers, self._progress, self.saved.past)
        else:
            recorded = self.saved.past.with_scenarios_reread()
        self.workspace, self._in_use = workspace, in_use
        self.saved = Study(self._read_lessons(), recorded)

    @property
    def current(self) -> Study:
        """The library with the draft applied. An edit that no longer applies is left out here,
        and reported on saving."""
        saved, draft, known = self.saved, self.draft, self._drafted
        if not draft:
            return saved
        if known and known[0] is saved and known[1] == draft:
            return known[2]
        plan = Plan(saved.snapshot)
        for name in draft.lessons:
            try:
                apply_edits(plan, Draft(tuple(e for e in draft.edits if e.lesson == name)))
            except LabError:
                continue
        study = Study(plan.snapshot, saved.past)
        self._drafted = saved, draft, study
        return study

    def plan(self) -> Plan:
        """A change starts from the files as they are now."""
        if self.saved.snapshot.files.outdated() or self._configuration_stamps() != self._configured:
            self.reload()
        return Plan(self.saved.snapshot)

    def commit(self, change: Change) -> Change:
        written = self.undo_log.commit(change)
        self.reload()
        return written

    def saving(self, draft: Draft, *, local: bool = False) -> Change:
        plan = self.plan()
        save_draft(plan, draft, local=local)
        return plan.change(titled("Edit", draft.lessons))

    def archiving(self, names: Sequence[str], reason: str = "", *, local: bool = False) -> Change:
        plan = self.plan()
        lessons = self.find(names)
        archive(plan, lessons, reason, local=local)
        return plan.change(titled("Archive", [lesson.name for lesson in lessons]))

    def restoring(self, names: Sequence[str], *, remove_rule: bool = False) -> Change:
        plan, past = self.plan(), list(self.undo_log.in_force())
        lessons = self.find(names)
        restore(plan, lessons, past)
        for lesson in lessons:
            if found := promoted_rule(plan, lesson, past):
                target, rule = found
                if remove_rule:
                    plan.rewrite(self.workspace.path_of(target), partial(without_rule, rule=rule))
                else:
                    plan.notes.append(f"{target} still holds its rule. --remove-rule takes it out.")
        return plan.change(titled("Restore", [lesson.name for lesson in lessons]))

    def promoting(
        self, name: str, *, target: str, section: str | None, rule: str | None, local: bool = False
    ) -> Change:
        plan = self.plan()
        lesson = self.saved.library.find(name)
        promote(plan, lesson, target=target, section=section, rule=rule, local=local)
        return plan.change(f"Move {lesson.name} to {target}")

    def saving_baseline(self) -> Change:
        plan, study = self.plan(), self.saved
        text = make_baseline(study.scores, study.reasons, study.suite.runtime).as_text()
        plan.rewrite(baseline_path(self.workspace), lambda _: text)
        return plan.change("Save the baseline")

    def edit_by_hand(self, name: str) -> Change:
        if self.workspace.settings.read_only:
            raise LabError("The workspace is open read-only.")
        change = run_editor(self.saved.library.find(name))
        if change.edits:
            self.undo_log.note(change)
            self.reload()
        return change

    def find(self, names: Sequence[str]) -> list[Lesson]:
        found = map(self.saved.library.find, names)
        return list({lesson.name: lesson for lesson in found}.values())
