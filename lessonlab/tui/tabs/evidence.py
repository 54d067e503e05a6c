"""The Evidence tab: effects, use, cost, what-ifs, recall, journals and inputs."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from rich.console import RenderableType
from textual.app import ComposeResult
from textual.binding import Binding
from textual.widget import Widget

from lessonlab.evidence.effects import in_a_sentence
from lessonlab.evidence.study import Study
from lessonlab.tui.base import Tab
from lessonlab.tui.widgets.basic import Choices, Pane, Shown, set_title
from lessonlab.tui.widgets.row_list import RowList
from lessonlab.views.effects import EFFECT_LEGEND, effect_table, effects_summary, ghost_table
from lessonlab.views.elements import BAD, QUIET, Cell, Rows, plain, sections
from lessonlab.views.journals import JOURNAL_COLUMNS, journal_rows, journal_summary
from lessonlab.views.overview import inputs_view
from lessonlab.views.recall import RECALL_COLUMNS, recall_rows, recall_summary
from lessonlab.views.usage import (
    COST_COLUMNS,
    USE_COLUMNS,
    cost_rows,
    cost_summary,
    costliest_sessions,
    use_rows,
    use_summary,
    what_if_table,
)

SECTIONS = ("Effects", "Use", "Cost", "What if", "Recall", "Journals", "Inputs")


class _Page(NamedTuple):
    summary: RenderableType
    columns: Sequence[str] = ()
    rows: Rows = []


def _page(study: Study, section: str, width: int) -> _Page:
    history = study.history
    match section:
        case "Effects":
            return _Page(
                effects_summary(study.effects),
                *effect_table(study.effects.lessons, width),
            )
        case "Use":
            return _Page(use_summary(study.usage), USE_COLUMNS, use_rows(study.usage))
        case "Cost":
            return _Page(
                cost_summary(study.cost, history),
                COST_COLUMNS,
                cost_rows(study.cost),
            )
        case "What if":
            tried = what_if_table(study.what_ifs) or cost_summary(study.cost, history)
            return _Page(sections(tried, costliest_sessions(study.cost, history, 5)))
        case "Recall":
            return _Page(
                recall_summary(study.recall),
                RECALL_COLUMNS,
                recall_rows(study.recall),
            )
        case "Journals":
            return _Page(
                journal_summary(study.ledger.journal),
                JOURNAL_COLUMNS,
                journal_rows(study.proxies),
            )
    return _Page(sections(inputs_view(study.ledger.inputs), ghost_table(study.effects)))


class EvidenceTab(Tab):
    BINDINGS = [
        Binding(
            "right,l", "section(1)", "Section", key_display="←→", tooltip="Go to the next section"
        ),
        Binding("left,h", "section(-1)", show=False),
        Binding("enter", "sessions", "Sessions", tooltip="List the sessions behind this row"),
        Binding("v", "lesson", "Lesson", tooltip="Go to this lesson"),
        Binding(
            "a", "archive", "Archive", tooltip="Archive this lesson, with its evidence in view"
        ),
        Binding("w", "app.window", "Window", tooltip="Switch the time window"),
        Binding("escape", "app.interrupt", show=False),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._sections, self._summary, self._note = (
            Choices(SECTIONS),
            Pane(id="findings"),
            Shown(id="sentence"),
        )
        self.rows: RowList[tuple[str, list[Cell]]] = RowList(lambda row: row[0])
        self._wanted: tuple[Study, str, int] | None = None

    def compose(self) -> ComposeResult:
        yield from (self._sections, self._summary, self.rows, self._note)

    def main_widget(self) -> Widget:
        return self.rows if self.rows.display else self._summary

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action == "section" or bool(self.rows.current)

    @property
    def _section(self) -> str:
        return SECTIONS[self._sections.index]

    def on_resize(self) -> None:
        self.update()

    def update(self) -> None:
        """Cost follows the draft. The rest comes from logs, which no draft changes."""
        figures = self.live.shown if self._section in ("Cost", "What if") else self.live.saved
        if figures is None:
            self._show(_Page(plain(self.live.problem or "Reading past sessions…", QUIET)))
        elif (wanted := (figures.study, self._section, self.app.size.width)) != self._wanted:
            if not self._wanted or self._wanted[1] != self._section:
                self._show(_Page(plain("Working… Esc cancels.", QUIET)))
            self._wanted = wanted
            self.live.jobs.cancel("review")
            self.live.jobs.start(
                "evidence", "long", partial(_page, *wanted), self._show, self._fail
            )

    def _fail(self, problem: str) -> None:
        self._wanted = None
        self._show(_Page(plain(problem, BAD)))

    def _show(self, page: _Page) -> None:
        self._summary.show(page.summary)
        self._summary.set_class(not page.rows, "alone")
        self.rows.display = bool(page.rows)
        self.rows.show(page.columns, page.rows, lambda row: row[1])
        set_title(self.rows, "By lesson", EFFECT_LEGEND if self._section == "Effects" else "")
        if self.display:
            self.screen.set_focus(self.main_widget())

    def on_row_list_moved(self) -> None:
        row = self.rows.current
        self._note.display = bool(row) and self._section == "Effects"
        if row and self._wanted and self._note.display:
            self._note.show(plain(in_a_sentence(self._wanted[0].effects.by_name.get(row[0]))))

    def on_row_list_chosen(self) -> None:
        self.action_sessions()

    def on_choices_picked(self, event: Choices.Picked) -> None:
        event.stop()
        self.action_section(event.index - self._sections.index)

    def action_section(self, by: int) -> None:
        self._sections.pick(self._sections.index + by)
        self.update()

    def action_sessions(self) -> None:
        if not (self.rows.current and self._wanted):
            return
        name, study, browsing = self.rows.current[0], self._wanted[0], self.lab.browsing
        if self._section == "Effects":
            browsing.labelled(
                f"{name} was logged, with a transcript", study, _logged(study, name), name
            )
        elif self._section == "Use":
            labels = {
                n: "used" if used else "not used"
                for n, used in study.usage.by_lesson[name].sessions
            }
            browsing.labelled(f"{name} was logged", study, labels, name)
        elif self._section == "Recall":
            misses = study.recall.by_lesson[study.recall.main_group][name].misses
            browsing.labelled(
                f"{name} was missed", study, {n: cause for n, _, cause in misses}, name
            )
        else:
            (browsing.injections if self._section == "Cost" else browsing.matches)(name)

    def action_lesson(self) -> None:
        if self.rows.current:
            self.lab.show_lesson(self.rows.current[0])

    def action_archive(self) -> None:
        if self.rows.current:
            self.lab.writing.archive([self.rows.current[0]])


def _logged(study: Study, name: str) -> dict[int, str]:
    labels, scale = {}, study.effects.by_name[name].reward
    for run in study.ledger.runs:
        if run.number is not None and (name in run.injections or name in run.first_draws):
            withheld = name in run.first_draws and not run.first_draws[name].kept
            reward = f" {run.rewards[scale]:.2f}" if scale in run.rewards else ""
            labels[run.number] = ("withheld" if withheld else "kept") + reward
    return labels
