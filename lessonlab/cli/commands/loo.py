"""`lessonlab loo`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from lessonlab.cli.measuring import ROWS, effect_reply, reply_with_inputs
from lessonlab.cli.options import all_rows, command

if TYPE_CHECKING:
    from lessonlab.cli.invocation import Invocation


@command("loo")
@all_rows
def loo(call: Invocation, everything: bool) -> None:
    """Show each lesson's association with reward, and its randomized effect.

    \b
    lessonlab loo --since 4w
    """
    from lessonlab.views.effects import effects_view
    from lessonlab.views.elements import plain

    effects = call.study.effects
    reply = {
        "sessions": effects.sessions,
        "reward": effects.reward,
        "baseline": effects.baseline,
        "summary": {way: effects.leaning(way) for way in ("higher", "lower", "confounded")},
        "pooled": effects.pooled,
        "lessons": list(map(effect_reply, effects.lessons)),
        "ghosts": list(map(effect_reply, effects.ghosts)),
        "missing": effects.missing,
    }
    hint = (
        plain("`lessonlab journals` gives a proxy from the journal.")
        if call.study.ledger.journal and not effects.sessions
        else None
    )
    reply_with_inputs(
        call, reply, effects_view(effects, call.console.width, None if everything else ROWS), hint
    )
