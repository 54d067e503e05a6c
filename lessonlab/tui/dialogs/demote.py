"""The dialog that turns a section of an always-loaded file into a lesson or a scoped rule."""

from collections.abc import Iterable
from functools import partial

from textual.widget import Widget

from lessonlab.advice.demote import DemotionReplay
from lessonlab.changes.change import Change
from lessonlab.errors import LabError
from lessonlab.tui.dialogs.confirm import Confirm
from lessonlab.tui.live import Live
from lessonlab.tui.widgets.basic import Field, Shown
from lessonlab.views.context_cost import outcome_view
from lessonlab.views.elements import BAD, QUIET, plain

_REPLAYING = "demotion replay"
_SEPARATOR = ", "


class Demote(Confirm):
    """The replay follows each change to the fields."""

    def __init__(self, live: Live, section: str) -> None:
        self._demotion = live.workbench.demotion(section)
        self._lesson_name = Field(placeholder=self._demotion.default_name)
        self._keywords = Field(placeholder="phrases, with commas between them")
        self._paths = Field(placeholder="or globs, for a scoped rule in place of a lesson")
        self._outcome = Shown()
        self._replayed: Change | None = None
        fields = {"Keywords": self._keywords, "Paths": self._paths, "Name": self._lesson_name}
        super().__init__(
            live, f"Demote {self._demotion.title}", fields=fields, start_in_fields=True
        )

    def content(self) -> Iterable[Widget]:
        *fields, pane = super().content()
        return [*fields, self._outcome, pane]

    def on_unmount(self) -> None:
        self.live.jobs.cancel(_REPLAYING)

    def plan(self) -> Change:
        name = self._lesson_name.value
        try:
            planned = self.workbench.demoting(
                self._demotion, name, _typed_items(self._keywords), _typed_items(self._paths)
            )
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
        self._outcome.show(outcome_view(outcome))

    def _failed(self, problem: str) -> None:
        self._outcome.show(plain(problem, BAD))


def _typed_items(field: Field) -> list[str]:
    parts = (part.strip(_SEPARATOR) for part in field.value.split(_SEPARATOR))
    return [part for part in parts if part]
