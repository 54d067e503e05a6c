"""Each way to change the workspace from the app, as a dialog that asks first."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from textual.app import SuspendNotSupported
from textual.suggester import SuggestFromList

from lessonlab.changes import scenario_edits
from lessonlab.changes.authoring import new_lesson
from lessonlab.changes.change import Change
from lessonlab.changes.draft import Draft
from lessonlab.changes.promote import SOUL, default_section, sections_of
from lessonlab.changes.shared import is_shared
from lessonlab.changes.undo import Action
from lessonlab.errors import LabError
from lessonlab.evidence.effects import in_a_sentence
from lessonlab.lessons.lesson import stem_of
from lessonlab.scenarios.files import Scenario
from lessonlab.scenarios.scoring import ScoreDiff
from lessonlab.text import printable
from lessonlab.tui.dialogs.general import Confirm, Question
from lessonlab.tui.dialogs.scenario import ScenarioForm
from lessonlab.tui.widgets.basic import Field
from lessonlab.tui.widgets.text_box import TextBox
from lessonlab.views.changes import scenario_shifts, scenario_summary
from lessonlab.views.elements import QUIET, heading, notes, plain, stack
from lessonlab.workbench import titled

if TYPE_CHECKING:
    from lessonlab.tui.app import LessonLab

_LOCAL = "Local copy instead"
_UNREAD = "Its evidence is still being read."
_EVIDENCE_SHOWN = 8


class Writing:
    def __init__(self, lab: "LessonLab") -> None:
        self._lab, self._live, self._bench = lab, lab.live, lab.live.workbench

    def _ask(
        self, dialog: Confirm, then: Callable[[], object] | None = None, done: str = "Done"
    ) -> None:
        def answered(change: Change | None) -> None:
            if change and change.edits:
                self._lab.tell(f"{done}: {change.title}.{' u undoes it.' * (done == 'Done')}")
            if change and then:
                then()

        if self._bench.workspace.settings.read_only:
            self._lab.tell(
                "The workspace is open read-only. Drafts work, but nothing can be written."
            )
        else:
            self._lab.push_screen(dialog, answered)

    def _local_option(self, names: Sequence[str]) -> str | None:
        lessons = filter(None, map(self._bench.saved.library.documents.get, names))
        return _LOCAL if any(is_shared(self._bench.workspace, x) for x in lessons) else None

    def save(self, then: Callable[[], object] | None = None) -> None:
        def write(change: Change) -> None:
            self._live.commit(change)
            self._live.set_draft(Draft())

        draft, intro = self._bench.draft, None
        if not draft:
            self._lab.tell("There is no draft to save. Press e on a lesson to start one.")
            return
        if self._live.saved:
            diff = ScoreDiff(
                self._bench.saved.scores, self._bench.saved.score(self._bench.current.snapshot)
            )
            intro = stack(scenario_summary(diff), scenario_shifts(diff, 5))

        def plan(local: bool) -> Change:
            return self._bench.saving(draft, local=local)

        self._ask(
            Confirm(
                titled("Save", draft.lessons),
                plan,
                intro=intro,
                option=self._local_option(draft.lessons),
                write=write,
            ),
            then,
        )

    def leave(self) -> None:
        def answered(key: str | None) -> None:
            if key == "s":
                self.save(self._lab.exit)
            elif key:
                if key == "d":
                    self._live.set_draft(Draft(), measure=False)
                self._lab.exit()

        if not isinstance(self._lab.screen, Question):
            answers = {"s": "Save", "k": "Keep for next time", "d": "Discard"}
            what = titled("It changes", self._bench.draft.lessons) + "."
            self._lab.push_screen(Question("Quit with an unsaved draft?", what, answers), answered)

    def discard(self, lesson: str | None) -> None:
        def answered(key: str | None) -> None:
            if key:
                self._live.set_draft(draft.without(lesson) if key == "l" and lesson else Draft())

        if not (draft := self._bench.draft):
            self._lab.tell("There is no draft.")
            return
        answers = {"a": "All of it"} | (
            {"l": "This lesson's part"} if lesson in draft.lessons else {}
        )
        self._lab.push_screen(
            Question("Discard the draft?", titled("It changes", draft.lessons) + ".", answers),
            answered,
        )

    def archive(self, names: Sequence[str], then: Callable[[], object] | None = None) -> None:
        reason, saved = Field(placeholder="optional"), self._live.saved
        known = saved.study.effects.by_name if saved and saved.study.has("effects") else None
        sentences = [
            heading(stem_of(name))
            .append(": ")
            .append_text(
                plain(in_a_sentence(known.get(name)) if known is not None else _UNREAD, "not bold")
            )
            for name in names[:_EVIDENCE_SHOWN]
        ]

        def plan(local: bool) -> Change:
            return self._bench.archiving(names, reason.value, local=local)

        self._ask(
            Confirm(
                titled("Archive", names),
                plan,
                fields={"Reason": reason},
                intro=stack(*sentences),
                option=self._local_option(names),
            ),
            then,
        )

    def restore(self, names: Sequence[str], then: Callable[[], object] | None = None) -> None:

        def plan(remove: bool) -> Change:
            return self._bench.restoring(names, remove_rule=remove)

        try:
            promoted = plan(True).edits != plan(False).edits
        except LabError:
            promoted = False
        self._ask(
            Confirm(
                titled("Restore", names),
                plan,
                option="Also take the rule out" if promoted else None,
            ),
            then,
        )

    def promote(self, name: str) -> None:
        try:
            lesson = self._bench.saved.library.find(name)
        except LabError as error:
            self._lab.tell(str(error))
            return
        rule = TextBox(lesson.section("Rule") or lesson.text_field("description"))
        soul = self._bench.saved.snapshot.files.read_or_none(str(self._bench.workspace.root / SOUL))
        sections = list(map(printable, sections_of((soul or b"").decode(errors="replace"))))
        target, section = Field(SOUL), Field(placeholder=default_section(SOUL))
        target.suggester = SuggestFromList([SOUL, "AGENTS.md"], case_sensitive=False)
        section.suggester = SuggestFromList(sections, case_sensitive=False)

        def plan(local: bool) -> Change:
            section.placeholder = default_section(target.value)
            return self._bench.promoting(
                name,
                target=target.value.strip(),
                section=section.value,
                rule=rule.value,
                local=local,
            )

        intro = notes([f"Sections of {SOUL}: {', '.join(sections)}"] if sections else [])
        fields = {"Rule": rule, "Section": section, "File": target}
        self._ask(
            Confirm(
                f"Move the rule of {lesson.stem}",
                plan,
                fields=fields,
                intro=intro,
                option=self._local_option([name]),
            )
        )

    def create(self) -> None:
        name, keyword = (
            Field(placeholder="git/pull-first"),
            Field(placeholder="a phrase that signals the situation"),
        )
        rule = Field(placeholder="what to do, in one sentence")

        def plan(_: bool) -> Change:
            if not name.value.strip():
                raise LabError("Give the lesson a name.")
            planned = self._bench.plan()
            created = new_lesson(
                planned, name.value, [keyword.value] if keyword.value else [], rule=rule.value
            )
            return planned.change(f"Create {created}")

        self._ask(
            Confirm(
                "New lesson",
                plan,
                fields={"Name": name, "Keyword": keyword, "Rule": rule},
                start_in_fields=True,
            )
        )

    def edit_by_hand(self, name: str) -> None:
        try:
            with self._lab.suspend():
                try:
                    self._bench.edit_by_hand(name)
                except LabError as error:  # An error must not leave the app suspended.
                    self._lab.tell(str(error))
        except SuspendNotSupported:
            self._lab.tell("This terminal cannot hand over to an editor.")
        self._live.reload()

    def reverse(self, action: Action) -> None:
        history = self._bench.undo_log

        def plan(skip: bool) -> Change:
            return (
                Change("skip", [], ["The change stays, and the next undo reaches the one before."])
                if skip
                else history.next_reversal(action)
            )

        def write(change: Change) -> None:
            history.reverse(action if change.title != "skip" else "skip", stack_of_action[-1].title)
            self._live.reload()

        try:
            stack_of_action = history.stacks()[action == "redo"]
        except LabError as error:
            self._lab.tell(str(error))
            return
        if not stack_of_action:
            self._lab.tell(f"There is nothing to {action}.")
            return
        title, option = (
            f"{action.capitalize()}: {stack_of_action[-1].title}",
            "Pass over it" if action == "undo" else None,
        )
        self._ask(Confirm(title, plan, write=write, option=option), done=f"{action.capitalize()}ne")

    def save_baseline(self) -> None:
        intro = plain(
            "`lessonlab eval` fails when a result gets worse than this. It holds the saved "
            "lessons, not the draft.",
            QUIET,
        )
        self._ask(
            Confirm("Save the baseline", lambda _: self._bench.saving_baseline(), intro=intro)
        )

    def delete_scenario(self, scenario: Scenario) -> None:
        self._ask(
            Confirm(
                f"Delete {scenario.id}",
                lambda _: scenario_edits.deleting(self._bench.plan(), scenario),
            )
        )

    def edit_scenario(
        self, old: Scenario | None, text: str = "", expected: Sequence[str] = ()
    ) -> None:
        form = ScenarioForm(old, text, expected)

        def plan(switch_partial: bool) -> Change:
            return scenario_edits.saving(self._bench.plan(), old, form.fields(switch_partial))

        title = f"Edit {old.id}" if old else "New scenario"
        self._ask(
            Confirm(title, plan, fields=form.widgets, option="Switch partial", start_in_fields=True)
        )
