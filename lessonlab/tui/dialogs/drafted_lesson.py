"""The dialog that makes a lesson, and its scenario, from a failure or from one step."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from rich.console import RenderableType
from textual.binding import Binding, BindingType
from textual.widget import Widget

from lessonlab.advice.failures.drafting import LessonDraft, draft_from_failure
from lessonlab.advice.failures.triggers import TriggerProposal, replayed
from lessonlab.text import count
from lessonlab.tui.dialogs.lesson import NewLesson
from lessonlab.tui.live import Live
from lessonlab.tui.widgets.basic import Field, Shown
from lessonlab.tui.widgets.text_box import TextBox
from lessonlab.views.elements import QUIET, WARN, plain
from lessonlab.views.failures import proposals_to_take
from lessonlab.workbench import SOUL, Created

_TAKING_KEYS = ("F2", "F3")
_QUOTED = "This quotes a transcript, masked. Read the diff before you write it."
_LEFT_OUT = "These words may be private, and are left out: {}. F4 keeps them."
_UNSEEN = f"The runtime in use cannot see this error. Ctrl+O puts the rule in {SOUL} instead."
_IN_SOUL = f"The rule goes into {SOUL}, which is always read. Ctrl+O makes it a lesson again."


class DraftedLesson(NewLesson):
    """The drafted texts can be edited, and each proposed trigger taken or left."""

    DEFAULT_CSS = """
    DraftedLesson #proposals { height: auto; margin-bottom: 1; }
    """
    BINDINGS = [
        Binding("f4", "share", priority=True),
        *(
            Binding(key.lower(), f"switch({number})", priority=True)
            for number, key in enumerate(_TAKING_KEYS)
        ),
    ]

    def __init__(self, live: Live, draft: LessonDraft) -> None:
        self._draft = draft
        self._taken = set(draft.keywords)
        self._typed: TriggerProposal | None = None
        """The replay of the user's own keyword."""
        self._lesson_name = Field(draft.name, "git/pull-first")
        self._lesson_title = Field(draft.title, "what the lesson is about")
        self._symptom = Field(draft.symptom, "what the agent sees")
        self._rule = TextBox(draft.rule, "what to do, in one sentence")
        self._rule.add_class("short")
        self._keyword = Field(placeholder="one of your own, replayed as you type")
        self._proposals = Shown(id="proposals")
        fields: dict[str, Field | TextBox] = {
            "Name": self._lesson_name,
            "Title": self._lesson_title,
            "Symptom": self._symptom,
            "Rule": self._rule,
            "Keyword": self._keyword,
        }
        option = f"To {SOUL}" if draft.error_is_unseen else None
        super().__init__(live, fields, option)
        figures = live.ready()
        self._study = figures.study
        sessions = count(len(self._study.history), "session")
        self.retitle(f"New lesson, replayed on {sessions} under {' + '.join(figures.runtimes)}")

    def content(self) -> Iterable[Widget]:
        *fields, pane = super().content()
        return [*fields, self._proposals, pane]

    def keys(self) -> Iterable[BindingType]:
        write, *others = super().keys()
        yield write
        if keys := self._keys_in_use:
            yield Binding("f2", "", "Take or leave", key_display=" ".join(keys))
        yield from others

    @property
    def _keys_in_use(self) -> tuple[str, ...]:
        return _TAKING_KEYS[: len(self._draft.proposals)]

    def _edited(self) -> LessonDraft:
        proposals = self._draft.proposals
        keywords = [proposal.keyword for proposal in proposals if proposal.keyword in self._taken]
        if own := self._keyword.value.strip():
            keywords.append(own)
        if self._typed and self._typed.keyword == own:
            proposals += (self._typed,)
        return replace(
            self._draft,
            title=self._lesson_title.value,
            symptom=self._symptom.value,
            rule=self._rule.value,
            keywords=tuple(dict.fromkeys(keywords)),
            proposals=proposals,
        )

    def create(self) -> Created:
        self._show_proposals()
        name = self._lesson_name.value
        return self.workbench.creating_from(name, self._edited(), in_soul=self.option_is_on)

    def _show_proposals(self) -> None:
        self._proposals.show(proposals_to_take(self._edited(), self._keys_in_use))

    def introduction(self) -> RenderableType | None:
        if self.option_is_on:
            return plain(_IN_SOUL, QUIET)
        warnings = []
        if self._draft.error_is_unseen:
            warnings.append(_UNSEEN)
        if self._draft.is_quoted:
            warnings.append(_QUOTED)
        if self._draft.left_out:
            warnings.append(_LEFT_OUT.format(", ".join(self._draft.left_out)))
        return plain(" ".join(warnings), WARN) if warnings else None

    def on_input_changed(self, event: Field.Changed) -> None:
        keyword = self._keyword.value.strip()
        if event.input is self._keyword and keyword.strip("*"):
            work = partial(replayed, self._study, keyword, "given", self._draft.failure)
            self.live.jobs.start("own keyword", "quick", work, self._got_replay)

    def _got_replay(self, proposal: TriggerProposal) -> None:
        self._typed = proposal
        self._show_proposals()

    def on_unmount(self) -> None:
        self.live.jobs.cancel("own keyword")
        self.live.jobs.cancel("shared draft")

    def action_share(self) -> None:
        if self._draft.failure and self._draft.left_out:
            work = partial(draft_from_failure, self._study, self._draft.failure, share=True)
            self.live.jobs.start("shared draft", "asked", work, self._got_shared)

    def _got_shared(self, shared: LessonDraft) -> None:
        """Fields that the user has changed stay as they are."""
        old = self._draft
        self._draft = shared
        self._taken |= set(shared.keywords)
        for field, before, after in (
            (self._lesson_name, old.name, shared.name),
            (self._lesson_title, old.title, shared.title),
            (self._symptom, old.symptom, shared.symptom),
        ):
            if field.value == before:
                field.value = after
        if self._rule.value == old.rule:
            self._rule.text = shared.rule
        self.key_bar.show(self.keys())
        self._replan()

    def action_switch(self, number: int) -> None:
        if number < len(self._draft.proposals):
            self._taken ^= {self._draft.proposals[number].keyword}
            self._replan()
