"""`lessonlab loo`."""

from typing import Self

from msgspec import Struct
from rich.console import RenderableType

from lessonlab.cli.invocation import Invocation
from lessonlab.cli.measuring import ROWS, reply_with_inputs
from lessonlab.cli.options import all_rows, command
from lessonlab.cli.shapes.outcomes import EffectJson, RandomizedJson
from lessonlab.outcomes.effects import Effects
from lessonlab.views.effects import effects_view
from lessonlab.views.elements import notes, plain, sections


class LeaningsJson(Struct):
    higher: int
    lower: int
    confounded: int


class LooJson(Struct):
    sessions: int
    reward: str | None
    reward_is_proxy: bool
    baseline: float | None
    summary: LeaningsJson
    pooled: RandomizedJson | None
    lessons: list[EffectJson]
    ghosts: list[EffectJson]
    missing: list[str]
    notes: list[str]

    @classmethod
    def of(cls, effects: Effects) -> Self:
        return cls(
            sessions=effects.sessions,
            reward=effects.reward,
            reward_is_proxy=effects.is_proxy,
            baseline=effects.baseline,
            summary=LeaningsJson(
                higher=effects.leaning("higher"),
                lower=effects.leaning("lower"),
                confounded=effects.leaning("confounded"),
            ),
            pooled=RandomizedJson.of(effects.pooled) if effects.pooled else None,
            lessons=[EffectJson.of(effect) for effect in effects.lessons],
            ghosts=[EffectJson.of(effect) for effect in effects.ghosts],
            missing=effects.missing,
            notes=effects.notes,
        )


@command("loo")
@all_rows
def loo(call: Invocation, everything: bool) -> None:
    """Show each lesson's association with reward, and its randomized effect.

    \b
    lessonlab loo --since 4w
    """
    effects = call.study.effects

    def view() -> RenderableType:
        table = effects_view(effects, call.console.width, None if everything else ROWS)
        if call.study.ledger.journal and not effects.sessions:
            return sections(table, plain("`lessonlab journals` gives a proxy from the journal."))
        return sections(notes(effects.notes), table)

    reply_with_inputs(call, LooJson.of(effects), view)
