"""Dialogs that settle what becomes of the draft."""

from rich.console import RenderableType

from lessonlab.advice.edit.check_effect import measure_check
from lessonlab.changes.change import Change
from lessonlab.changes.check_edits import CheckEdit
from lessonlab.changes.draft import Draft
from lessonlab.checks.parsing import parse_checks
from lessonlab.errors import LabError
from lessonlab.lessons.lesson import stem_of
from lessonlab.tui.dialogs.confirm import Confirm, effect_on, local_option
from lessonlab.tui.dialogs.general import Choice, KeyQuestion
from lessonlab.tui.live import Live
from lessonlab.views.cases import scenario_effect
from lessonlab.views.check_effect import check_effect_view
from lessonlab.views.elements import heading, sections, stack

_SHIFTS = 5
_CHECK_EXAMPLES = 3


class SaveDraft(Confirm):
    def __init__(self, live: Live) -> None:
        if not live.draft:
            raise LabError("There is no draft to save. Press e on a lesson to start one.")
        names = list(live.draft.lessons)
        intro = None
        if live.saved:
            scenarios = live.workbench.saved.score_change(live.workbench.current)
            intro = scenario_effect(scenarios, _SHIFTS, names[0] if len(names) == 1 else None)
        title = f"Save {live.draft.subject}"
        replay = effect_on(() if live.draft.settings else names)
        super().__init__(live, title, intro=intro, replay=replay, option=local_option(live, names))

    def on_mount(self) -> None:
        if any(isinstance(edit, CheckEdit) for edit in self.live.draft.edits):
            self.start("saved checks", self._replay_checks, self._got_checks)

    def _replay_checks(self) -> RenderableType:
        """Show what each drafted check finds, and the past calls that it would have held."""
        views = []
        for edit in self.live.draft.edits:
            if isinstance(edit, CheckEdit) and (checks := parse_checks(edit.after).checks):
                effect = measure_check(self.workbench.saved.history, checks, _CHECK_EXAMPLES)
                shown = check_effect_view(effect._replace(followed=[]))
                views.append(stack(heading(f"The check of {stem_of(edit.lesson)}"), shown))
        return sections(*views)

    def _got_checks(self, view: RenderableType) -> None:
        self._intro = sections(view, self._intro)
        self._draw()

    def plan(self) -> Change:
        return self.workbench.saving(self.live.draft, local=self.option_is_on)

    def write(self, change: Change) -> None:
        self.workbench.commit_draft(change)
        self.live.discard_draft()


class DiscardDraft(KeyQuestion[Draft]):
    """Asks how much of the draft to discard, and answers with what is left."""

    def __init__(self, draft: Draft, lesson: str | None) -> None:
        if not draft:
            raise LabError("There is no draft.")
        choices = [Choice("y", "All of it", Draft())]
        if lesson and lesson in draft.lessons:
            choices.append(Choice("l", "This lesson's part", draft.without(lesson)))
        if draft.settings and draft.edits:
            choices.append(Choice("h", "The hook's part", Draft(draft.edits)))
        super().__init__("Discard the draft?", f"It changes {draft.subject}.", choices)


class QuitWithDraft(KeyQuestion[str]):
    def __init__(self, draft: Draft) -> None:
        choices = [
            Choice("s", "Save", "save"),
            Choice("k", "Keep for next time", "keep"),
            Choice("d", "Discard", "discard"),
        ]
        super().__init__("Quit with an unsaved draft?", f"It changes {draft.subject}.", choices)
