"""A what-if as a row of the app, and in words."""

from rich.text import Text

from lessonlab.study.cost import WhatIf
from lessonlab.text import count, decimal, percent
from lessonlab.views.elements import WARN, Cell, Column, number_column, plain

COLUMNS = (
    Column("What if", flexible=True),
    *map(number_column, ("Tokens saved", "Share", "Hits lost")),
)


def cells(what_if: WhatIf) -> list[Cell]:
    lost = what_if.scenario_hits_lost
    return [
        what_if.change,
        f"{what_if.tokens_saved:,}".replace("-", "−"),
        _signed_share(what_if.share_saved),
        plain(decimal(lost, "d"), WARN if lost else ""),
    ]


def _signed_share(share: float | None) -> str:
    if share is None or share >= 0:
        return percent(share)
    return f"−{-share:.0%}" if share <= -0.01 else f"−{-share:.1%}"


def explanation(what_if: WhatIf) -> Text:
    sentences = [_injections(what_if.injections_saved), _scenarios(what_if)]
    if what_if.settings:
        sentences.append("f puts it in the draft.")
    else:
        sentences.append("This runtime has no such setting. f offers lessonlab's own hook.")
    return plain(" ".join(sentences))


def _injections(saved: int) -> str:
    if not saved:
        return "As many injections as now."
    direction = "fewer" if saved > 0 else "more"
    return f"{count(abs(saved), 'injection')} {direction}."


def _scenarios(what_if: WhatIf) -> str:
    if what_if.scenario_hits_lost is None or what_if.false_hits_gone is None:
        return "Without scenarios, the hits that it loses are unknown."
    right = count(what_if.scenario_hits_lost, "right hit")
    return f"In the scenarios, it loses {right} and {count(what_if.false_hits_gone, 'false one')}."
