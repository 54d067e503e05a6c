"""The dialog that makes a lesson, and its scenario, from a failure or from one step."""

from dataclasses import replace
from functools import partial

from rich.console import RenderableType
from textual.binding import Binding

from lessonlab.advice.failures.drafting import LessonDraft, draft_from_failure
from lessonlab.changes.promote import SOUL
from lessonlab.tui.dialogs.lesson import NewLesson
from lessonlab.tui.live import Live
from lessonlab.tui.widgets.basic import Field
from lessonlab.tui.widgets.text_box import TextBox
from lessonlab.views.elements import WARN, plain, stack
from lessonlab.views.failures import triggers_view
from lessonlab.workbench.planner import Created

_QUOTED = "This quotes a transcript, masked. Read the diff before you write it."
_LEFT_OUT = "These words may be private, and are left out: {}. F4 keeps them."
_UNSEEN = f"The runtime cannot see this error. Once it is written, s moves its rule to {SOUL}."


class DraftedLesson(NewLesson):
    """A form that starts with the drafted texts."""

    BINDINGS = [Binding("f4", "share", priority=True)]

    def __init__(self, live: Live, draft: LessonDraft) -> None:
        self._draft = draft
        self._lesson_name = Field(draft.name, "git/pull-first")
        self._lesson_title = Field(draft.title, "what the lesson is about")
        self._symptom = Field(draft.symptom, "what the agent sees")
        self._rule = TextBox(draft.rule, "what to do, in one sentence")
        self._rule.add_class("short")
        self._keyword = Field(draft.keyword, "a phrase that signals the situation")
        fields: dict[str, Field | TextBox] = {
            "Name": self._lesson_name,
            "Title": self._lesson_title,
            "Symptom": self._symptom,
            "Rule": self._rule,
            "Keyword": self._keyword,
        }
        super().__init__(live, fields)

    def create(self) -> Created:
        keyword = self._keyword.value.strip()
        edited = replace(
            self._draft,
            title=self._lesson_title.value,
            symptom=self._symptom.value,
            rule=self._rule.value,
            keywords=(keyword,) if keyword else (),
        )
        return self.workbench.creating_from(self._lesson_name.value, edited)

    def introduction(self) -> RenderableType:
        warnings = [_QUOTED] if self._draft.is_quoted else []
        if self._draft.left_out:
            warnings.append(_LEFT_OUT.format(", ".join(self._draft.left_out)))
        if self._draft.error_is_unseen:
            warnings.append(_UNSEEN)
        return stack(*(plain(text, WARN) for text in warnings), triggers_view(self._draft))

    def action_share(self) -> None:
        if self._draft.failure and self._draft.left_out:
            study = self.live.ready().study
            work = partial(draft_from_failure, study, self._draft.failure, share=True)
            self.start("shared draft", work, self._got_shared)

    def _got_shared(self, shared: LessonDraft) -> None:
        """Take the fuller draft's texts, but leave the fields that the user has changed."""
        old = self._draft
        self._draft = shared
        for field, before, after in (
            (self._lesson_name, old.name, shared.name),
            (self._lesson_title, old.title, shared.title),
            (self._symptom, old.symptom, shared.symptom),
            (self._keyword, old.keyword, shared.keyword),
        ):
            if field.value == before:
                field.value = after
        if self._rule.value == old.rule:
            self._rule.text = shared.rule
        self._replan()
