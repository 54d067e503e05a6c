"""Dialogs that create, archive, restore and promote lessons."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from rich.console import RenderableType
from rich.text import Text
from textual.binding import Binding
from textual.suggester import SuggestFromList

from lessonlab.advice.failures.drafting import LessonDraft, draft_from_failure
from lessonlab.advice.suggest.suggestion import Suggestion
from lessonlab.advice.suggest.tidy import measure_suggestions
from lessonlab.changes.change import Change
from lessonlab.changes.promote import SOUL, default_section
from lessonlab.lessons.lesson import stem_of
from lessonlab.outcomes.effects import in_a_sentence
from lessonlab.study.study import Study
from lessonlab.text import printable
from lessonlab.tui.dialogs.confirm import Confirm, effect_on, local_option
from lessonlab.tui.live import Figures, Live
from lessonlab.tui.messages import ShowLesson
from lessonlab.tui.widgets.basic import Field, TextBox
from lessonlab.views.edit_effect import effect_view
from lessonlab.views.elements import QUIET, WARN, heading, plain, stack
from lessonlab.views.failures import triggers_view
from lessonlab.views.suggestions import pair_view
from lessonlab.workbench.planner import Created, titled

_EVIDENCE_SHOWN = 8
_QUOTED = "This quotes a transcript, masked. Read the diff before you write it."
_LEFT_OUT = "These words may be private, and are left out: {}. F4 keeps them."
_UNSEEN = f"The runtime cannot see this error. Once it is written, s moves its rule to {SOUL}."


class NewLesson(Confirm):
    """A form that creates a lesson, which then takes the cursor. A subclass gives `create`."""

    def __init__(self, live: Live, fields: Mapping[str, Field | TextBox]) -> None:
        super().__init__(live, "New lesson", fields=fields, start_in_fields=True)
        self._planned = ""

    def create(self) -> Created:
        raise NotImplementedError

    def plan(self) -> Change:
        created = self.create()
        self._planned = created.lesson
        return created.change

    def write(self, change: Change) -> None:
        super().write(change)
        self.post_message(ShowLesson(self._planned))


class CreateLesson(NewLesson):
    """Creates a lesson from the template."""

    def __init__(self, live: Live) -> None:
        self._lesson_name = Field(placeholder="git/pull-first")
        self._keyword = Field(placeholder="a phrase that signals the situation")
        self._rule = Field(placeholder="what to do, in one sentence")
        fields = {"Name": self._lesson_name, "Keyword": self._keyword, "Rule": self._rule}
        super().__init__(live, fields)

    def create(self) -> Created:
        keywords = [self._keyword.value] if self._keyword.value else []
        return self.workbench.creating(self._lesson_name.value, keywords, rule=self._rule.value)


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


class Archive(Confirm):
    def __init__(self, live: Live, names: list[str]) -> None:
        self._names = names
        self._reason = Field(placeholder="optional")
        super().__init__(
            live,
            titled("Archive", names),
            fields={"Reason": self._reason},
            intro=stack(*(_evidence(live.saved, name) for name in names[:_EVIDENCE_SHOWN])),
            replay=effect_on(names),
            option=local_option(live, names),
        )

    def plan(self) -> Change:
        return self.workbench.archiving(self._names, self._reason.value, local=self.option_is_on)


class TakeFixes(Confirm):
    """Writes some of Review's fixes as one change."""

    def __init__(self, live: Live, fixes: list[Suggestion]) -> None:
        names = sorted({name for fix in fixes for name in fix.lessons})
        self._fixes = fixes
        self._verb = "Merge" if all(fix.pair for fix in fixes) else "Tidy"
        pairs = stack(*(pair_view(fix.pair) for fix in fixes if fix.pair))
        intro = pairs if self._verb == "Merge" else None
        super().__init__(live, titled(self._verb, names), intro=intro, replay=self._replay_fixes)

    def plan(self) -> Change:
        return self.workbench.taking(self._fixes, self._verb)

    def _replay_fixes(self, saved: Study, _: Change) -> RenderableType:
        return effect_view(measure_suggestions(saved, self._fixes))


class Restore(Confirm):
    def __init__(self, live: Live, names: list[str]) -> None:
        self._names = names
        option = "Also take the rule out" if live.workbench.any_promoted(names) else None
        super().__init__(live, titled("Restore", names), option=option)

    def plan(self) -> Change:
        return self.workbench.restoring(self._names, remove_rule=self.option_is_on)


class Promote(Confirm):
    """Moves a lesson's rule to a file that is always loaded."""

    def __init__(self, live: Live, name: str) -> None:
        self._lesson = lesson = live.workbench.saved.library.find(name)
        sections = [printable(section) for section in live.workbench.soul_sections()]
        self._rule = TextBox(lesson.section("Rule"))
        self._section = Field()
        self._section.suggester = SuggestFromList(sections, case_sensitive=False)
        self._target = Field(SOUL)
        self._target.suggester = SuggestFromList([SOUL, "AGENTS.md"], case_sensitive=False)
        intro = plain(f"Sections of {SOUL}: {', '.join(sections)}", QUIET) if sections else None
        super().__init__(
            live,
            f"Move the rule of {lesson.stem}",
            fields={"Rule": self._rule, "Section": self._section, "File": self._target},
            intro=intro,
            replay=effect_on([name]),
            option=local_option(live, [name]),
        )

    def plan(self) -> Change:
        self._section.placeholder = default_section(self._target.value, self._lesson)
        return self.workbench.promoting(
            self._lesson.name,
            target=self._target.value,
            section=self._section.value,
            rule=self._rule.value,
            local=self.option_is_on,
        )


def _evidence(saved: Figures | None, name: str) -> Text:
    sentence = "Its evidence is still being read."
    if saved and saved.study.has("effects"):
        sentence = in_a_sentence(saved.study.effects.by_name.get(name))
    return Text.assemble(heading(f"{stem_of(name)}: "), plain(sentence))
