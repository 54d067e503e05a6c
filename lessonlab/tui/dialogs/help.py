"""The help page, made from the bindings and columns themselves."""

from collections.abc import Iterable, Mapping

from rich.console import RenderableType
from textual.binding import BindingType

from lessonlab.tui.dialogs.general import Reader
from lessonlab.tui.widgets.keys import described, key_name
from lessonlab.views.elements import (
    LABEL_AND_VALUE,
    NOTE,
    Cell,
    heading,
    plain,
    sections,
    stack,
    table,
)

_MOVING = {
    "j k ↑ ↓": "Move; g and G go to the ends",
    "tab": "Go to the next pane",
    "^p": "The command palette, and themes",
}


class Help(Reader):
    """A tab's keys and terms, then the keys that work everywhere."""

    def __init__(
        self,
        tab: str,
        tab_keys: Iterable[BindingType],
        terms: Mapping[str, str],
        app_keys: Iterable[BindingType],
    ) -> None:
        page = sections(
            _listing(tab, _meanings(tab_keys)),
            _listing("What it shows", terms),
            _listing("Everywhere", _meanings(app_keys) | _MOVING),
        )
        super().__init__("Help", page)


def _listing(title: str, meanings: Mapping[str, str]) -> RenderableType:
    rows: list[list[Cell]] = [
        [plain(f"{term:<9}", NOTE), meaning] for term, meaning in meanings.items()
    ]
    return stack(heading(title), table(LABEL_AND_VALUE, rows, header=False))


def _meanings(bindings: Iterable[BindingType]) -> dict[str, str]:
    return {
        key_name(binding): binding.tooltip for binding in described(bindings) if binding.tooltip
    }
