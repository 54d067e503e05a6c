"""The dialog that turns a section of an always-loaded file into a lesson."""

from collections.abc import Iterable
from functools import partial

from textual.widget import Widget

from lessonlab.advice.demote import DemotionReplay
from lessonlab.changes.change import Change
from lessonlab.errors import LabError
from lessonlab.tui.dialogs.confirm import Confirm
from lessonlab.tui.live import Live
from lessonlab.tui.widgets.basic import Field, Shown, labelled
from lessonlab.views.context_cost import outcome_view
from lessonlab.views.elements import BAD, QUIET, plain

_CHOOSING = "demotion keywords"
_REPLAYING = "demotion replay"
_SEPARATOR = ", "


class Demote(Confirm):
    """The keywords start as the chooser's. The replay follows each change to the fields."""

    def __init__(self, live: Live, section: str) -> None:
        self._study = live.workbench.saved
        self._demotion = live.workbench.demotion(section)
        self._lesson_name = Field(placeholder=self._demotion.default_name)
        self._keywords = Field(placeholder="phrases, with commas between them")
        self._outcome = Shown()
        self._chosen: list[str] | None = None
        self._replayed: Change | None = None
        fields = {"Keywords": self._keywords, "Name": self._lesson_name}
        super().__init__(live, f"Make a lesson of {self._demotion.title}", fields=fields)

    def content(self) -> Iterable[Widget]:
        yield labelled("Keywords", self._keywords)
        yield labelled("Name", self._lesson_name)
        yield self._outcome
        yield self.pane

    @property
    def holds_typed_text(self) -> bool:
        return bool(self._lesson_name.value) or self._typed_keywords() != (self._chosen or [])

    def on_mount(self) -> None:
        work = self._demotion.chosen_keywords
        self.live.jobs.start(_CHOOSING, "asked", work, self._got_keywords, self._got_no_keywords)

    def on_unmount(self) -> None:
        self.live.jobs.cancel(_CHOOSING)
        self.live.jobs.cancel(_REPLAYING)

    def _got_no_keywords(self, problem: str) -> None:
        self._chosen = []
        self._replan(problem)

    def _got_keywords(self, chosen: list[str]) -> None:
        self._chosen = chosen
        if not self._keywords.value:
            with self._keywords.prevent(Field.Changed):
                self._keywords.value = _SEPARATOR.join(chosen)
        self._replan()
        self.ask_afresh()

    def _typed_keywords(self) -> list[str]:
        parts = (part.strip(_SEPARATOR) for part in self._keywords.value.split(_SEPARATOR))
        return [part for part in parts if part]

    def plan(self) -> Change:
        keywords = self._typed_keywords()
        try:
            if self._chosen is None and not keywords:
                raise LabError("Choosing keywords…")
            planned = self.workbench.demoting(self._demotion, self._lesson_name.value, keywords)
        except LabError:
            self.live.jobs.cancel(_REPLAYING)
            self._replayed = None
            self._outcome.show(None)
            raise
        if planned.change != self._replayed:
            self._replayed = planned.change
            self._outcome.show(plain("Replaying…", QUIET))
            work = partial(self._demotion.outcome, planned)
            self.live.jobs.start(_REPLAYING, "asked", work, self._got_outcome, self._failed)
        return planned.change

    def _got_outcome(self, outcome: DemotionReplay) -> None:
        self._outcome.show(outcome_view(outcome, self._study.history))

    def _failed(self, problem: str) -> None:
        self._outcome.show(plain(problem, BAD))
