"""Dialogs that settle what becomes of the draft."""

from lessonlab.changes.change import Change
from lessonlab.changes.draft import Draft
from lessonlab.errors import LabError
from lessonlab.tui.dialogs.confirm import ConfirmWithEffect, local_option
from lessonlab.tui.dialogs.general import Choice, KeyQuestion
from lessonlab.tui.live import Live
from lessonlab.views.changes import scenario_effect

_SHIFTS = 5


class SaveDraft(ConfirmWithEffect):
    def __init__(self, live: Live) -> None:
        if not live.draft:
            raise LabError("There is no draft to save. Press e on a lesson to start one.")
        names = list(live.draft.lessons)
        self.changed_lessons = () if live.draft.settings else names
        intro = None
        if live.saved:
            scenarios = live.workbench.saved.score_change(live.workbench.current)
            intro = scenario_effect(scenarios, _SHIFTS, names[0] if len(names) == 1 else None)
        title = f"Save {live.draft.subject}"
        super().__init__(live, title, intro=intro, option=local_option(live, names))

    def plan_change(self) -> Change:
        return self.workbench.saving(self.live.draft, local=self.option_is_on)

    def write(self, change: Change) -> None:
        self.live.commit_draft(change)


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
        super().__init__("Discard the draft?", _what_it_changes(draft), choices)


class QuitWithDraft(KeyQuestion[str]):
    def __init__(self, draft: Draft) -> None:
        choices = [
            Choice("s", "Save", "save"),
            Choice("k", "Keep for next time", "keep"),
            Choice("d", "Discard", "discard"),
        ]
        super().__init__("Quit with an unsaved draft?", _what_it_changes(draft), choices)


def _what_it_changes(draft: Draft) -> str:
    return f"It changes {draft.subject}."
