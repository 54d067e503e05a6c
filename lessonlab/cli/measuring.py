"""loo, usage, recall and journals."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import click

from lessonlab.cli.options import all_rows, command

if TYPE_CHECKING:
    from rich.console import RenderableType

    from lessonlab.cli.invocation import Invocation
    from lessonlab.evidence.effects import Effect
    from lessonlab.evidence.recall import Pairs
    from lessonlab.evidence.use import Use

_ROWS = 20


def effect_reply(effect: Effect) -> dict[str, object]:
    return vars(effect) | {"verdict": effect.verdict, "signs_disagree": effect.signs_disagree}


def pairs_reply(pairs: Pairs) -> dict[str, object]:
    return {
        "should_fire": pairs.should_fire,
        "fired": pairs.fired,
        "recall": pairs.recall,
        "causes": pairs.causes,
    }


def _use_reply(use: Use) -> dict[str, object]:
    return {key: getattr(use, key) for key in ("injections", "used", "tokens", "unused_tokens")} | {
        "use_rate": use.rate
    }


def _reply(call: Invocation, data: Mapping[str, object], *parts: RenderableType | None) -> None:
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
    _reply(
        call, reply, effects_view(effects, call.console.width, None if everything else _ROWS), hint
    )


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

    study, limit = call.study, None if everything else _ROWS // 2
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
                for n in cost.costliest_sessions(len(history.sessions) if everything else _ROWS)
            ],
        },
        "what_ifs": tried,
    }
    _reply(
        call,
        reply,
        views.use_summary(use),
        rows_table(views.USE_COLUMNS, views.use_rows(use), limit),
        views.cost_summary(cost, history),
        rows_table(views.COST_COLUMNS, views.cost_rows(cost), limit),
        views.costliest_sessions(cost, history, 5),
        views.what_if_table(tried),
    )


@command("recall")
@all_rows
def recall(call: Invocation, everything: bool) -> None:
    """Compare the lessons that should have fired with those that were logged.

    \b
    lessonlab recall --since 7d
    """
    from lessonlab.views import recall as views
    from lessonlab.views.elements import rows_table

    found, sessions = call.study.recall, call.study.history.sessions
    groups = {
        group: pairs_reply(pairs) | {"sessions": found.sessions[group]}
        for group, pairs in found.groups.items()
    }
    reply = {
        **groups.pop("counted"),
        "apart": groups,
        "unlogged_sessions": found.unlogged_sessions,
        "lessons": [
            {"lesson": name} | pairs_reply(pairs)
            for name, pairs in found.by_lesson["counted"].items()
        ],
        "misses": [
            {"session": sessions[n].id, "lesson": name, "cause": cause, "group": group}
            for group, pairs in found.groups.items()
            for n, name, cause in pairs.misses
        ],
    }
    _reply(
        call,
        reply,
        views.recall_summary(found),
        rows_table(views.RECALL_COLUMNS, views.recall_rows(found), None if everything else _ROWS),
    )


@command("journals")
@all_rows
def journals(call: Invocation, everything: bool) -> None:
    """Score journal entries, and show keyword rates in them (a proxy).

    \b
    lessonlab journals
    """
    from lessonlab.views import journals as views
    from lessonlab.views.elements import rows_table

    entries, proxies = call.study.ledger.journal, call.study.proxies
    keys = "path", "date", "category", "outcome", "commits", "pull_requests", "effectiveness"
    reply = {
        "proxy": True,
        "entries": [{key: getattr(e, key) for key in keys} for e in entries],
        "lessons": proxies,
    }
    _reply(
        call,
        reply,
        views.journal_summary(entries),
        rows_table(
            views.JOURNAL_COLUMNS, views.journal_rows(proxies), None if everything else _ROWS
        ),
    )
