"""The help page, made from the bindings and columns themselves."""

from collections.abc import Iterable, Mapping

from rich.console import RenderableType
from textual.binding import BindingType

from lessonlab.tui.widgets.basic import described, key_name
from lessonlab.views.elements import NOTE, heading, plain, sections, stack, table
from lessonlab.views.lessons import COLUMNS

_MOVING = {
    "j k ↑ ↓": "Move; g and G go to the ends",
    "tab": "Go to the next pane",
    "^p": "The command palette, and themes",
}
_TERMS = {
    "Lessons": {column.title: column.help for column in COLUMNS}
    | {"* ● …": "Has a draft; is marked; is being replayed."},
    "Scenarios": {
        "P": "Precision: of the lessons that fire, the share that is expected.",
        "R": "Recall: of the lessons expected, the share that fires.",
        "F1": "Their harmonic mean. A dash means that the figure is undefined.",
        "better, worse": "The draft against the saved lessons; regressed is against the baseline.",
    },
    "Preview": {
        "●": "Injected.",
        "○": "It scored, but a rule held it back.",
        "dim text": "This runtime does not read it.",
    },
    "Evidence": {
        "─●─": "The randomized effect and its 95% interval. ┊ is zero.",
        "Effect": "Reward when the first dropout draw kept the lesson, less when it withheld it.",
        "q": "The false-discovery rate at which the effect stands. A verdict needs q < .05.",
        "Kept, Withheld": "Graded sessions in each arm.",
        "LOO Δ, p, With": (
            "The observed difference, Welch's p, and the sessions that had the lesson."
        ),
        "In category": "The same difference among sessions of one category.",
        "Used": "Logged injections after which the agent named the lesson's file or title.",
        "Recall": "Of the sessions whose text holds a trigger, those where a log shows the lesson.",
        "Effectiveness Δ": "Journal entries that match, less the others. A proxy.",
    },
    "Review": {
        "•": "It has a fix that was replayed.",
        "✓": "Its fix is in the draft.",
        "x": "It was dismissed.",
    },
}


def _listing(title: str, rows: Mapping[str, str]) -> RenderableType:
    cells = ([plain(f"{term:<9}", NOTE), meaning] for term, meaning in rows.items())
    return stack(heading(title), table(["", "Meaning*"], cells, header=False))


def _keys(bindings: Iterable[BindingType]) -> dict[str, str]:
    return {key_name(b): b.tooltip for b in described(bindings) if b.tooltip}


def help_page(
    tab: str, own: Iterable[BindingType], everywhere: Iterable[BindingType]
) -> RenderableType:
    return sections(
        _listing(tab, _keys(own)),
        _listing("What it shows", _TERMS[tab]),
        _listing("Everywhere", _keys(everywhere) | _MOVING),
    )
