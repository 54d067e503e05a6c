"""Plans each kind of change against the files as they are now. Nothing here writes."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec

from lessonlab.advice.check import checker
from lessonlab.advice.check.finding import Finding
from lessonlab.advice.demote import Demotion, plan_demotion
from lessonlab.advice.failures.drafting import LessonDraft, plan_lesson
from lessonlab.advice.judge.sharing import sharing
from lessonlab.advice.suggest.suggestion import Suggestion, plan_suggestions
from lessonlab.changes import hook_install, scenario_edits
from lessonlab.changes.archive import archive, restore
from lessonlab.changes.authoring import new_lesson
from lessonlab.changes.change import Change
from lessonlab.changes.demote import SourceSection, find_section
from lessonlab.changes.draft import Draft
from lessonlab.changes.hook_settings import apply_settings, setting_edits
from lessonlab.changes.plan import Plan
from lessonlab.changes.promote import SOUL, promote, promoted_rule, sections_of, take_back_rule
from lessonlab.changes.saving import save_draft
from lessonlab.changes.shared import is_shared
from lessonlab.changes.undo import UndoLog
from lessonlab.errors import LabError
from lessonlab.lessons.files import Files
from lessonlab.runtimes.own_hook.approval import approvals_with
from lessonlab.runtimes.own_hook.loading import unapproved_folders
from lessonlab.runtimes.registry import OWN_HOOK
from lessonlab.runtimes.snapshot import Snapshot
from lessonlab.scenarios.baseline import baseline_path, make_baseline
from lessonlab.scenarios.files import Scenario
from lessonlab.scenarios.labels import Label
from lessonlab.study.past import Past
from lessonlab.study.study import Study
from lessonlab.text import count
from lessonlab.workbench.saved_state import SavedState
from lessonlab.workspace.claude_settings import read_claude_settings
from lessonlab.workspace.root import Workspace


class Created(NamedTuple):
    """A planned new lesson."""

    change: Change
    lesson: str
    """Its full name."""


class Checked(NamedTuple):
    """What `check` finds. After repairs, `findings` holds what would be left."""

    findings: list[Finding]
    fixed: list[Finding]
    change: Change
    runtimes: list[str]
    lessons: int


def titled(verb: str, names: Sequence[str]) -> str:
    subject = names[0] if len(names) == 1 else count(len(names), "lesson")
    return f"{verb} {subject}"


def _require_name(name: str) -> None:
    if not name.strip():
        raise LabError("Give the lesson a name, such as git/rebase-first.")


class Planner(SavedState):
    """The part of the workbench that plans. A method whose name ends in -ing returns a change."""

    @property
    def undo_log(self) -> UndoLog:
        return UndoLog(self.workspace)

    def plan(self) -> Plan:
        """Begin an empty plan, which starts from the files as they are now."""
        if self.configuration_is_outdated() or self.saved.snapshot.files.outdated():
            self.reload()
        return Plan(self.saved.snapshot)

    def any_shared(self, names: Sequence[str]) -> bool:
        """Tell whether `local` would make a difference to a change to these lessons."""
        documents = self.saved.library.documents
        return any(is_shared(self.workspace, documents[n]) for n in names if n in documents)

    def saving(self, draft: Draft, *, local: bool = False) -> Change:
        plan = self.plan()
        save_draft(plan, draft, local=local)
        return plan.change(f"Edit {draft.subject}")

    def taking(self, suggestions: Sequence[Suggestion], verb: str = "Edit") -> Change:
        """Plan some suggestions' edits and merges, as one change."""
        plan = self.plan()
        plan_suggestions(plan, suggestions)
        names = sorted({name for each in suggestions for name in each.lessons})
        return plan.change(titled(verb, names))

    def creating(
        self, name: str, keywords: Sequence[str] = (), *, title: str = "", rule: str = ""
    ) -> Created:
        _require_name(name)
        plan = self.plan()
        lesson = new_lesson(plan, name, keywords, title, rule)
        return Created(plan.change(f"Create {lesson}"), lesson)

    def creating_from(self, name: str, draft: LessonDraft) -> Created:
        """Plan a drafted lesson, and a scenario for it."""
        _require_name(name)
        plan = self.plan()
        lesson = plan_lesson(plan, name, draft, self.saved.suite.runtime)
        return Created(plan.change(f"Create {lesson}"), lesson)

    def archiving(self, names: Sequence[str], reason: str = "", *, local: bool = False) -> Change:
        plan = self.plan()
        lessons = self.find(names)
        archive(plan, lessons, reason, local=local)
        return plan.change(titled("Archive", [lesson.name for lesson in lessons]))

    def restoring(self, names: Sequence[str], *, remove_rule: bool = False) -> Change:
        plan = self.plan()
        past = list(self.undo_log.in_force())
        lessons = self.find(names)
        restore(plan, lessons, past)
        for lesson in lessons:
            if found := promoted_rule(plan, lesson, past):
                if remove_rule:
                    take_back_rule(plan, lesson, found)
                else:
                    cure = "--remove-rule takes it out."
                    plan.notes.append(f"{found.file} still holds its rule. {cure}")
        return plan.change(titled("Restore", [lesson.name for lesson in lessons]))

    def any_promoted(self, names: Sequence[str]) -> bool:
        """Tell whether `remove_rule` would make a difference to restoring these lessons."""
        try:
            plan = self.plan()
            past = list(self.undo_log.in_force())
            return any(promoted_rule(plan, lesson, past) for lesson in self.find(names))
        except LabError:
            return False  # `restoring` says what is wrong.

    def soul_sections(self) -> list[str]:
        soul = self.saved.snapshot.files.read_or_none(str(self.workspace.root / SOUL)) or b""
        return sections_of(soul.decode(errors="replace"))

    def promoting(
        self,
        name: str,
        *,
        target: str = SOUL,
        section: str | None = None,
        rule: str | None = None,
        local: bool = False,
    ) -> Change:
        plan = self.plan()
        target = target.strip()
        lesson = self.saved.library.find(name)
        promote(plan, lesson, target=target, section=section, rule=rule, local=local)
        return plan.change(f"Move {lesson.name} to {target}")

    def find_section(self, given: str) -> SourceSection:
        """Find a section to demote, by its heading, FILE#HEADING or FILE:LINE."""
        return find_section(self.plan(), given)

    def demoting(
        self, source: SourceSection, name: str, keywords: Sequence[str], paths: Sequence[str]
    ) -> Demotion:
        plan = self.plan()
        return plan_demotion(self.saved, plan, source, name, keywords, paths)

    def checking(self, *, fix: bool = False) -> Checked:
        plan = self.plan()
        fixed = checker.fix(plan) if fix else []
        return Checked(
            findings=checker.check(plan.snapshot),
            fixed=fixed,
            change=plan.change(f"Repair {count(len(fixed), 'fault')}"),
            runtimes=plan.base.readers,
            lessons=len(plan.snapshot.library),
        )

    def saving_scenario(self, old: Scenario | None, fields: dict[str, Any]) -> Change:
        """Plan a scenario. `fields` are named as in its file, and None removes one."""
        return scenario_edits.saving(self.plan(), old, fields)

    def deleting_scenario(self, scenario: Scenario) -> Change:
        return scenario_edits.deleting(self.plan(), scenario)

    def saving_baseline(self) -> Change:
        plan = self.plan()
        study = self.saved
        text = make_baseline(study.scores, study.reasons, study.suite.runtime).as_text()
        plan.rewrite(baseline_path(self.workspace), lambda _: text)
        return plan.change("Save the baseline")

    def sharing(self, labels: Sequence[Label]) -> Change:
        """Plan masked excerpts of private labels as scenarios in the workspace."""
        return sharing(self.plan(), labels, self.saved.suite.runtime)

    # lessonlab's own hook

    @property
    def hook_is_installed(self) -> bool:
        return OWN_HOOK.is_set_up(self.workspace)

    @property
    def has_other_hook(self) -> bool:
        """Whether `replace` would make a difference to installing ours."""
        return bool(hook_install.other_hooks(self.workspace))

    def installing_hook(
        self, dropout: float | None = None, *, replace: bool = False, shared: bool = False
    ) -> Change:
        """Plan our hook. With `replace`, the project's other lesson hooks are taken out."""
        plan = self.plan()
        has_codex = any(info.harness == "codex" for info in self.saved.history.sessions)
        hook_install.install(plan, replace=replace, shared=shared, has_codex=has_codex)
        if dropout is not None:
            apply_settings(plan, setting_edits({"dropout": dropout}))
        return plan.change("Install the shared hook" if shared else "Install the hook")

    def study_with_hook(self, *, shared: bool = False) -> Study:
        """Return the study as it would be under our hook. It reloads nothing, so a job may ask."""
        plan = Plan(self.saved.snapshot)
        hook_install.install(plan, replace=True, shared=shared)
        root = plan.workspace.root
        settings = msgspec.structs.replace(plan.workspace.settings, runtime=None)
        claude = read_claude_settings(root, plan.contents())
        workspace = Workspace(root, settings).assuming(claude=claude)
        past = Past(workspace, self._workers, self._progress)
        past.suite.runtime = OWN_HOOK.name  # Whichever runtime a baseline names.
        files = Files(workspace)
        files = files.overlay(approvals_with(files, unapproved_folders(files)))
        return Study(Snapshot(files, [OWN_HOOK.name]), past)

    def removing_hook(self, *, shared: bool = False) -> Change:
        plan = self.plan()
        title = hook_install.remove(plan, self.undo_log.in_force(), shared=shared)
        # Not `plan.change`, which would refuse to make a settings file empty again.
        return Change(title, list(plan.edits.values()), plan.notes)
