"""What every session pays, and demoting a section of it."""

from collections.abc import Iterable
from functools import partial

from rich.console import RenderableType
from textual.binding import Binding, BindingType
from textual.widget import Widget

from lessonlab.advice.demote import replay_demotion
from lessonlab.changes.change import Change
from lessonlab.changes.demote import default_name
from lessonlab.study.context_cost import ContextCost, context_costs_of
from lessonlab.study.study import Study
from lessonlab.tui.dialogs.base import CLOSE, JobDialog
from lessonlab.tui.dialogs.confirm import Confirm
from lessonlab.tui.live import Live
from lessonlab.tui.messages import OpenDialog, Tell
from lessonlab.tui.widgets.basic import Field, Shown
from lessonlab.tui.widgets.row_list import RowList
from lessonlab.views.context_cost import (
    COLUMNS,
    ContextCostRow,
    context_cost_rows,
    context_cost_title,
    demotion_view,
    differences_view,
    row_cells,
)
from lessonlab.views.elements import plain, stack

_SEPARATOR = ", "
_LINES_SHOWN = 200
_NEXT_CLIENT = Binding("c", "next_client", "Next client")
_DEMOTE = Binding("d", "demote", "Demote")


class Demote(Confirm):
    """The replay follows each change to the fields."""

    def __init__(self, live: Live, section: str) -> None:
        self._source = live.workbench.find_section(section)
        self._lesson_name = Field(placeholder=default_name(self._source.section))
        self._keywords = Field(placeholder="phrases, with commas between them")
        self._paths = Field(placeholder="or globs, for a scoped rule in place of a lesson")
        fields = {"Keywords": self._keywords, "Paths": self._paths, "Name": self._lesson_name}
        super().__init__(
            live,
            f"Demote {self._source.section.title}",
            fields=fields,
            replay=self._replay_planned,
            start_in_fields=True,
        )

    def plan(self) -> Change:
        keywords, paths = _typed_items(self._keywords), _typed_items(self._paths)
        self._planned = self.workbench.demoting(
            self._source, self._lesson_name.value, keywords, paths
        )
        return self._planned.change

    def _replay_planned(self, saved: Study, _: Change) -> RenderableType:
        return demotion_view(replay_demotion(saved, self._planned))


def _typed_items(field: Field) -> list[str]:
    parts = (part.strip(_SEPARATOR) for part in field.value.split(_SEPARATOR))
    return [part for part in parts if part]


class ContextCostDialog(JobDialog[None]):
    """The saved files, for one client at a time. The selected section's text is below."""

    DEFAULT_CSS = """
    ContextCostDialog RowList { height: 2fr !important; }
    ContextCostDialog Pane { border-top: solid $foreground 30% !important; }
    """
    BINDINGS = [_DEMOTE, _NEXT_CLIENT, Binding("q,b", "close", show=False)]

    def __init__(self, live: Live) -> None:
        live.ready()
        super().__init__(live, "What every session pays")
        self._context_costs: list[ContextCost] = []
        self._total = Shown()
        self.rows: RowList[ContextCostRow] = RowList(id)

    def content(self) -> Iterable[Widget]:
        yield self._total
        yield self.rows
        yield self.pane

    def keys(self) -> Iterable[BindingType]:
        yield _DEMOTE
        if len(self._context_costs) > 1:
            yield _NEXT_CLIENT
        yield CLOSE

    def on_mount(self) -> None:
        self._measure()

    def _measure(self) -> None:
        self._say("Measuring…")
        work = partial(context_costs_of, self.live.workbench.saved)
        self.start("costs", work, self._got, self._say)

    def _say(self, text: str) -> None:
        self.rows.show(COLUMNS, [], row_cells, empty=text)

    def _got(self, context_costs: list[ContextCost]) -> None:
        self._context_costs = context_costs
        self.key_bar.show(self.keys())
        self._list()

    def _list(self) -> None:
        context_cost = self._context_costs[0]
        self._total.show(stack(context_cost_title(context_cost), differences_view(context_cost)))
        self.rows.show(COLUMNS, context_cost_rows(context_cost), row_cells, keep_cursor=False)

    def on_row_list_moved(self) -> None:
        row = self.rows.current
        lines = row.text.splitlines()[:_LINES_SHOWN] if row else []
        self.pane.show(plain("\n".join(lines)))

    def action_next_client(self) -> None:
        if self._context_costs:
            self._context_costs.append(self._context_costs.pop(0))
            self._list()

    def action_demote(self) -> None:
        row = self.rows.current
        if row and row.place:
            self.post_message(OpenDialog(partial(Demote, self.live, row.place), self._demoted))
        else:
            self.post_message(Tell("Pick a section, under its file."))

    def _demoted(self, _: Change) -> None:
        self._measure()
