"""The dialog that edits the hook's policy, as part of the draft."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import msgspec
from textual.binding import Binding
from textual.containers import Horizontal
from textual.widget import Widget

from lessonlab.changes.hook_settings import setting_edits
from lessonlab.study.summary import THRESHOLDS, CurvePoint, threshold_curve
from lessonlab.tui.dialogs.draft import SaveDraft
from lessonlab.tui.dialogs.general import JobDialog
from lessonlab.tui.live import Live
from lessonlab.tui.messages import OpenDialog
from lessonlab.tui.widgets.row_list import RowList
from lessonlab.views.elements import QUIET, WARN, Cell, Column, plain
from lessonlab.views.hook import CurvePlot
from lessonlab.workspace.settings import HOOK_CHANNELS, HookSettings, HookValue

_COLUMNS = (Column(), Column(align="right", width=6))
_NO_LIMIT = 0
_BELOW_PLOT = 8
_LEAST_PLOT = 4
_TALLEST_PLOT = 18
_NO_CURVE = "No past session replays under the hook, so there is nothing to plot."


@dataclass(frozen=True)
class _Amount:
    """A number, which moves by steps."""

    label: str
    key: str
    steps: Sequence[float]

    def shown(self, settings: HookSettings) -> str:
        value = getattr(settings, self.key)
        return f"{value:,}" if value else "none"

    def moved(self, settings: HookSettings, saved: HookSettings, by: int) -> HookValue:
        """The saved value is a step too, so that one can come back to it."""
        current = getattr(settings, self.key)
        steps = sorted({*self.steps, current, getattr(saved, self.key)}, key=self._size)
        place = min(max(steps.index(current) + by, 0), len(steps) - 1)
        value: float = steps[place]
        return value

    def _size(self, value: float) -> float:
        return float("inf") if self.key == "budget" and value == _NO_LIMIT else value


@dataclass(frozen=True)
class _Flag:
    """A setting that is on or off."""

    label: str
    key: str

    def shown(self, settings: HookSettings) -> str:
        return "on" if getattr(settings, self.key) else "off"

    def moved(self, settings: HookSettings, saved: HookSettings, by: int) -> HookValue:
        return not getattr(settings, self.key)


@dataclass(frozen=True)
class _Channel:
    """One channel at one point, which is on or off."""

    label: str
    key: str
    channel: str

    def shown(self, settings: HookSettings) -> str:
        return "on" if self.channel in getattr(settings, self.key) else "off"

    def moved(self, settings: HookSettings, saved: HookSettings, by: int) -> HookValue:
        channels = set(getattr(settings, self.key)) ^ {self.channel}
        as_saved: tuple[str, ...] = getattr(saved, self.key)
        if channels == set(as_saved):
            return as_saved
        return tuple(channel for channel in HOOK_CHANNELS if channel in channels)


_Control = _Amount | _Flag | _Channel
_CONTROLS: tuple[_Control, ...] = (
    _Amount("Relevance threshold", "threshold", THRESHOLDS),
    _Amount("Least relevance of a hit", "trigger_floor", (0.0, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3)),
    *(_Channel(f"Prompt: {channel}", "on_prompt", channel) for channel in HOOK_CHANNELS),
    *(_Channel(f"After a tool: {channel}", "after_tool", channel) for channel in HOOK_CHANNELS),
    _Flag("Long skills as pointers", "pointers"),
    _Amount("Tokens a session", "budget", (1000, 2500, 5000, 10_000, 20_000, 40_000, _NO_LIMIT)),
    _Amount("Dropout", "dropout", (0.0, 0.1, 0.2, 0.3, 0.5)),
)


class EditPolicy(JobDialog):
    """Each change goes into the draft at once. The plot is replayed unless only its mark moves."""

    DEFAULT_CSS = """
    EditPolicy Horizontal { height: 1fr; }
    EditPolicy RowList { width: 34; }
    EditPolicy Pane { width: 1fr; }
    """
    BINDINGS = [
        Binding("right,l,space", "move(1)", "Change", key_display="←→", priority=True),
        Binding("left,h", "move(-1)", show=False, priority=True),
        Binding("ctrl+s", "save", "Save"),
    ]

    def __init__(self, live: Live) -> None:
        super().__init__(live, "The hook's policy")
        self._points: list[CurvePoint] = []
        self.rows: RowList[_Control] = RowList(id, header=False)

    def content(self) -> Iterable[Widget]:
        yield Horizontal(self.rows, self.pane)

    def on_mount(self) -> None:
        self.rows.show(_COLUMNS, _CONTROLS, self._cells)
        self._replay()

    @property
    def _saved(self) -> HookSettings:
        return self.live.workbench.workspace.settings.hook

    @property
    def _drafted(self) -> HookSettings:
        values = {edit.key: edit.value for edit in self.live.draft.settings}
        return msgspec.structs.replace(self._saved, **values)

    def _cells(self, control: _Control) -> list[Cell]:
        value = control.shown(self._drafted)
        if value == control.shown(self._saved):
            return [control.label, value]
        return [f"{control.label}*", plain(value, WARN)]

    def _replay(self) -> None:
        self._points = []
        self.pane.show(plain("Replaying each threshold…", QUIET))
        self.start(lambda: threshold_curve(self.live.workbench.current), self._got)

    def _got(self, points: list[CurvePoint]) -> None:
        self._points = points
        if not points:
            self.pane.show(plain(_NO_CURVE, QUIET))
        elif all(point.threshold != self._drafted.threshold for point in points):
            self._replay()
        else:
            height = min(max(self.pane.size.height - _BELOW_PLOT, _LEAST_PLOT), _TALLEST_PLOT)
            self.pane.show(CurvePlot(points, self._drafted.threshold, height))

    def on_row_list_chosen(self) -> None:
        self.action_move(1)

    def action_move(self, by: int) -> None:
        control = self.rows.current
        assert control
        value = control.moved(self._drafted, self._saved, by)
        self.live.draft_settings(setting_edits({control.key: value}))
        self.rows.show(_COLUMNS, _CONTROLS, self._cells)
        if control.key != "threshold":
            self._replay()
        elif self._points:
            self._got(self._points)

    def action_save(self) -> None:
        self.post_message(OpenDialog(partial(SaveDraft, self.live), lambda _: self.close(None)))
