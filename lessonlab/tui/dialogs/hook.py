"""Dialogs that install and remove lessonlab's own hook."""

from collections.abc import Iterable

from rich.console import RenderableType
from textual.binding import Binding, BindingType

from lessonlab.changes.change import Change
from lessonlab.errors import LabError
from lessonlab.tui.dialogs.confirm import Confirm
from lessonlab.tui.live import Live
from lessonlab.tui.messages import Tell
from lessonlab.tui.widgets.basic import Field
from lessonlab.views.elements import BAD, QUIET, plain, sections
from lessonlab.views.hook import switch_view

_OWN = "For you alone. Ctrl+T makes it the shared hook, which the team commits."
_SHARED = "The shared hook: commit its files, and every clone has it, in Codex too."


def hook_dialog(live: Live) -> Confirm:
    """The one that applies."""
    return RemoveHook(live) if live.workbench.hook_is_installed else InstallHook(live)


class InstallHook(Confirm):
    """Nothing is written until it has shown what the hook would have done in past sessions."""

    BINDINGS = [Binding("ctrl+t", "share", priority=True)]

    def __init__(self, live: Live, reason: str = "") -> None:
        self._is_shared = False
        self._dropout = Field(placeholder="optional: 0.2 withholds 1 in 5, to measure effects")
        self._reason = plain(reason) if reason else None
        self._is_replayed = False
        self._outlook: RenderableType = plain("Replaying past sessions under the hook…", QUIET)
        option = "Keep other hook" if live.workbench.has_other_hook else None
        fields = {"Dropout": self._dropout}
        super().__init__(live, "Install lessonlab's hook", fields=fields, option=option)

    def keys(self) -> Iterable[BindingType]:
        *others, cancel = super().keys()
        whose = "Only mine" if self._is_shared else "For team"
        return [*others, Binding("ctrl+t", "", whose), cancel]

    def action_share(self) -> None:
        self._is_shared = not self._is_shared
        self.key_bar.show(self.keys())
        self._replan()
        self.ask_afresh()

    def on_mount(self) -> None:
        self.start("forecast", self._forecast, self._got, self._failed)

    def _forecast(self) -> RenderableType:
        return switch_view(self.workbench.saved, self.workbench.study_with_hook())

    def _got(self, outlook: RenderableType) -> None:
        self._is_replayed = True
        self._outlook = outlook
        self._replan()
        self.ask_afresh()

    def _failed(self, problem: str) -> None:
        self._outlook = plain(problem, BAD)
        self._replan()

    def introduction(self) -> RenderableType:
        return sections(self._reason, plain(_SHARED if self._is_shared else _OWN), self._outlook)

    def plan(self) -> Change:
        return self.workbench.installing_hook(
            self._rate(), replace=not self.option_is_on, shared=self._is_shared
        )

    def _rate(self) -> float | None:
        typed = self._dropout.value.strip()
        try:
            return float(typed) if typed else None
        except ValueError:
            raise LabError(f"{typed!r} is not a dropout rate. Write one such as 0.2.") from None

    def action_confirm(self) -> None:
        if self._is_replayed:
            super().action_confirm()
        else:
            self.post_message(Tell("Wait for the replay of past sessions."))

    def write(self, change: Change) -> None:
        self.workbench.commit_hook(change)


class RemoveHook(Confirm):
    """The hook's logs and its policy stay."""

    def __init__(self, live: Live) -> None:
        super().__init__(live, "Remove lessonlab's hook")

    def plan(self) -> Change:
        return self.workbench.removing_hook()
