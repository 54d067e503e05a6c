"""What loo, usage, recall and journals share."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import RenderableType

    from lessonlab.cli.invocation import Invocation
    from lessonlab.evidence.effects import Effect
    from lessonlab.evidence.recall import Pairs

ROWS = 20


def effect_reply(effect: Effect) -> dict[str, object]:
    return vars(effect) | {"verdict": effect.verdict, "signs_disagree": effect.signs_disagree}


def pairs_reply(pairs: Pairs) -> dict[str, object]:
    return {
        "should_fire": pairs.should_fire,
        "fired": pairs.fired,
        "recall": pairs.recall,
        "causes": pairs.causes,
    }


def reply_with_inputs(
    call: Invocation, data: Mapping[str, object], *parts: RenderableType | None
) -> None:
    """Every measurement ends with what was read, joined and left out."""
    from lessonlab.cli.replies import inputs_reply
    from lessonlab.views.elements import sections
    from lessonlab.views.overview import inputs_view

    inputs, simulated = call.study.ledger.inputs, call.workspace.settings.simulated
    if simulated:
        call.note(["This history is simulated."])
    read = [own for own in inputs if own.read]
    call.reply(
        {**data, "inputs": inputs_reply(inputs), "simulated": simulated},
        lambda: sections(*parts, inputs_view(read) if read else None),
    )
