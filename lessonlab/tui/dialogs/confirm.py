"""The dialog through which the app writes: it shows a diff, and asks."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial

from rich.console import RenderableType
from rich.styled import Styled
from textual import on
from textual.binding import Binding, BindingType
from textual.timer import Timer
from textual.widget import Widget

from lessonlab.advice.edit.effect import measure_change
from lessonlab.changes.change import Change
from lessonlab.errors import LabError
from lessonlab.study.study import Study
from lessonlab.tui.dialogs.base import JobDialog
from lessonlab.tui.dialogs.general import Choice, KeyQuestion
from lessonlab.tui.live import Live
from lessonlab.tui.messages import OpenDialog, Tell
from lessonlab.tui.widgets.basic import Field, TextBox, labelled
from lessonlab.views.changes import change_view
from lessonlab.views.edit_effect import effect_view
from lessonlab.views.elements import BAD, QUIET, plain, sections

ChangeReplay = Callable[[Study, Change], RenderableType]
"""Shows what a change would have done in past sessions. It runs in the background."""
_PAUSE_SECONDS = 0.15


def local_option(live: Live, names: list[str]) -> str | None:
    """Return the option's label, if any of these lessons is shared with other workspaces."""
    return "Local copy instead" if live.workbench.any_shared(names) else None


def effect_on(lessons: Sequence[str]) -> ChangeReplay:
    """Return the replay that shows what a change to these lessons wins, loses and saves."""
    return lambda saved, change: effect_view(measure_change(saved, change, lessons))


class Confirm(JobDialog[Change]):
    """Shows a change's diff, and writes exactly that on confirmation.

    A subclass gives `plan`, which is asked again whenever a field or the option changes.
    """

    BINDINGS = [
        Binding("ctrl+s", "confirm", priority=True),
        Binding("y", "confirm"),
        Binding("ctrl+o", "option", priority=True),
    ]
    done = "Done: {title}. u undoes it."

    def __init__(
        self,
        live: Live,
        title: str,
        *,
        fields: Mapping[str, Field | TextBox] | None = None,
        intro: RenderableType | None = None,
        replay: ChangeReplay | None = None,
        option: str | None = None,
        start_in_fields: bool = False,
    ) -> None:
        if live.workbench.workspace.settings.read_only:
            raise LabError(
                "The workspace is open read-only. Drafts work, but nothing can be written."
            )
        super().__init__(live, title)
        self.workbench = live.workbench
        self.option_is_on = False
        self._fields = fields or {}
        self._first_values = self._values()
        self._intro = intro
        self._replay = replay
        self._replay_view: RenderableType | None = None
        self._option = option
        self._start_in_fields = start_in_fields
        self._change: Change | None = None
        self._refusal: str | None = None
        self._plan_view: list[RenderableType] = []
        self._pause: Timer | None = None

    def plan(self) -> Change:
        raise NotImplementedError

    def introduction(self) -> RenderableType | None:
        """Return what is said above the diff."""
        return self._intro

    def write(self, change: Change) -> None:
        self.workbench.commit(change)

    def content(self) -> Iterable[Widget]:
        for label, field in self._fields.items():
            yield labelled(label, field)
        yield self.pane

    def keys(self) -> Iterable[BindingType]:
        yield Binding("ctrl+s", "", "Write", key_display="^s" if self._start_in_fields else "y/^s")
        if self._fields:
            yield Binding("tab", "", "Next field")
        if self._option:
            yield Binding("ctrl+o", "", self._option)
        yield Binding("escape", "", "Cancel")

    def commits_on(self, key: str) -> bool:
        is_in_field = self.focused in self._fields.values()
        return key == "ctrl+s" or (key == "y" and not is_in_field)

    def _values(self) -> list[str]:
        return [field.value for field in self._fields.values()]

    @property
    def holds_typed_text(self) -> bool:
        return self._values() != self._first_values

    def on_mount(self) -> None:
        self._replan()
        if self._start_in_fields:
            first_field, *_ = self._fields.values()
            self.set_focus(first_field)
        else:
            self.set_focus(self.pane)

    @on(Field.Changed)
    @on(TextBox.Changed)
    def _replan_after_pause(self) -> None:
        if self._pause:
            self._pause.stop()
        self._pause = self.set_timer(_PAUSE_SECONDS, self._replan)

    def on_input_submitted(self) -> None:
        self.focus_next()

    def _replan(self, problem: str | None = None) -> None:
        self._pause = None
        self._refusal = problem
        earlier = self._change
        try:
            self._change = self.plan()
        except (LabError, OSError) as error:
            self._change = None
            self._plan_view = [plain(str(error), BAD)]
            self._replay_view = None
            self.live.jobs.cancel("change")
        else:
            self._plan_view = [change_view(self._change, self.workbench.workspace)]
            if not self._change.edits:
                self._plan_view.append(plain("No file would change."))
            if self._replay and not (earlier and earlier.edits == self._change.edits):
                # The last figures stay, dimmed, so that the diff does not jump while one types.
                self._replay_view = Styled(self._replay_view or plain("Replaying…"), QUIET)
                work = partial(self._replay, self.workbench.saved, self._change)
                self.start("change", work, self._got_replay, self._replay_failed)
        self._draw()
        if problem:
            self.ask_afresh()

    def _got_replay(self, view: RenderableType) -> None:
        self._replay_view = view
        self._draw()

    def _replay_failed(self, problem: str) -> None:
        self._got_replay(plain(problem, BAD))

    def _draw(self) -> None:
        problem = plain(self._refusal, BAD) if self._refusal else None
        self.pane.show(sections(problem, self.introduction(), self._replay_view, *self._plan_view))

    def action_option(self) -> None:
        if self._option:
            self.option_is_on = not self.option_is_on
        self._replan()

    def action_confirm(self) -> None:
        shown = self._change
        has_just_typed = self._pause is not None
        self._replan()
        change = self._change
        if change is None:
            return
        if not has_just_typed and (shown is None or shown.edits != change.edits):
            self._replan("The files have changed. This is the new diff.")
            return
        try:
            self.write(change)
        except (LabError, OSError) as error:
            self._replan(str(error))
            return
        self.live.measure()
        if change.edits:
            self.post_message(Tell(self.done.format(title=change.title)))
        self.close(change)

    def action_close(self) -> None:
        if self.holds_typed_text:
            choices = [Choice("d", "Discard", True)]
            ask = KeyQuestion("Discard what you typed?", "It has not been written.", choices)
            self.post_message(OpenDialog(lambda: ask, lambda _: self.close(None)))
        else:
            self.close(None)
