"""`lessonlab usage`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from lessonlab.cli.measuring import ROWS, reply_with_inputs
from lessonlab.cli.options import all_rows, command

if TYPE_CHECKING:
    from lessonlab.cli.invocation import Invocation
    from lessonlab.evidence.use import Use


def _use_reply(use: Use) -> dict[str, object]:
    return {key: getattr(use, key) for key in ("injections", "used", "tokens", "unused_tokens")} | {
        "use_rate": use.rate
    }


@command("usage")
@click.option("--what-ifs/--no-what-ifs", default=True, help="Each one is a replay of all history.")
@all_rows
def usage(call: Invocation, what_ifs: bool, everything: bool) -> None:
    """Show how often injected lessons are used, and what they cost.

    \b
    lessonlab usage --no-what-ifs
    """
    from lessonlab.replay.timeline import point_name
    from lessonlab.views import usage as views
    from lessonlab.views.elements import rows_table

    study, limit = call.study, None if everything else ROWS // 2
    use, cost, history = study.usage, study.cost, study.history
    tried = study.what_ifs if what_ifs else []
    reply = {
        **_use_reply(use.total),
        "left_out": use.left_out,
        "routes": [
            {"point": point, "channel": channel} | _use_reply(u)
            for (point, channel), u in use.by_route.items()
        ],
        "lessons": [
            {"lesson": name} | _use_reply(use.by_lesson[name]) for name, _ in views.use_rows(use)
        ],
        "cost": {
            **vars(cost.total),
            "tokens_per_session": cost.per_session,
            "routes": [
                {"point": point_name(kind), "channel": channel.label} | vars(s)
                for (kind, channel), s in cost.by_route.items()
            ],
            "lessons": [
                {"lesson": name} | vars(cost.by_lesson[name]) for name, _ in views.cost_rows(cost)
            ],
            "sessions": [
                {"session": history.sessions[n].id, "tokens": int(cost.by_session[n])}
                for n in cost.costliest_sessions(len(history.sessions) if everything else ROWS)
            ],
        },
        "what_ifs": tried,
    }
    reply_with_inputs(
        call,
        reply,
        views.use_summary(use),
        rows_table(views.USE_COLUMNS, views.use_rows(use), limit),
        views.cost_summary(cost, history),
        rows_table(views.COST_COLUMNS, views.cost_rows(cost), limit),
        views.costliest_sessions(cost, history, 5),
        views.what_if_table(tried),
    )
