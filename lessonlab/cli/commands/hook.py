"""`lessonlab hook`."""

import tomllib

import click
from msgspec import Struct

from lessonlab.advice.edit.effect import measure_change
from lessonlab.changes.draft import Draft
from lessonlab.changes.hook_settings import setting_edits
from lessonlab.cli.invocation import Invocation
from lessonlab.cli.options import Texts, command
from lessonlab.cli.shapes.edit_effect import EditEffectJson, GainJson, ScoreJson
from lessonlab.cli.shapes.hook import HealthJson, YieldJson
from lessonlab.cli.shapes.shape import Shape
from lessonlab.errors import LabError
from lessonlab.outcomes.hook_log import health_of
from lessonlab.study.caveats import runtime_labels
from lessonlab.study.study import Study
from lessonlab.study.summary import ReplaySummary, threshold_curve
from lessonlab.views import hook as views
from lessonlab.views.edit_effect import effect_view
from lessonlab.views.elements import sections
from lessonlab.workspace.settings import HookSettings

_ACTIONS = ("show", "install", "remove", "set", "curve")


class HookJson(Struct):
    hook: HealthJson
    settings: HookSettings


class SwitchJson(Struct):
    runtimes_before: list[str] = []
    before: YieldJson | None = None
    after: YieldJson | None = None
    scenarios_before: ScoreJson | None = None
    scenarios_after: ScoreJson | None = None


class CurvePointJson(Shape):
    threshold: float
    is_current: bool
    figures: YieldJson


class CurveJson(Struct):
    curve: list[CurvePointJson]


@command("hook", writes=True)
@click.argument("action", type=click.Choice(_ACTIONS), default="show")
@click.argument("assignments", nargs=-1, metavar="[KEY=VALUE]...")
@click.option("--dropout", type=float, metavar="RATE", help="Withhold lessons at this rate.")
@click.option("--replace", is_flag=True, help="Take the project's other lesson hooks out.")
@click.option("--shared", is_flag=True, help="The hook that the team commits, for Codex too.")
def hook(
    call: Invocation,
    action: str,
    assignments: Texts,
    dropout: float | None,
    replace: bool,
    shared: bool,
) -> None:
    """Install, remove or tune lessonlab's own hook for Claude Code and Codex.

    Alone, it says whether the hook works. A dry run of `install` shows what the hook would have
    done in past sessions, and `curve` sets tokens against right hits for each threshold.

    \b
    lessonlab hook install --dry-run
    lessonlab hook install --shared
    lessonlab hook install --dropout 0.2
    lessonlab hook
    lessonlab hook curve
    lessonlab hook set threshold=0.5 after_tool=keyword,pattern
    lessonlab hook remove
    """
    if action != "install" and (replace or dropout is not None):
        raise click.UsageError("--dropout and --replace go with `hook install`.")
    if shared and action not in ("install", "remove"):
        raise click.UsageError("--shared goes with `hook install` or `hook remove`.")
    if bool(assignments) != (action == "set"):
        raise click.UsageError("KEY=VALUE goes with `hook set`, as in: hook set threshold=0.5")
    if action == "install":
        _install(call, dropout, replace=replace, shared=shared)
    elif action == "remove":
        call.write(call.workbench.removing_hook(shared=shared))
    elif action == "set":
        edits = setting_edits(dict(map(_assignment, assignments)))
        change = call.workbench.saving(Draft().with_settings(edits))
        effect = measure_change(call.study, change)
        call.write(change, EditEffectJson(GainJson.of(effect)), lambda: effect_view(effect))
    elif action == "curve":
        _curve(call)
    else:
        _show(call)


def _install(call: Invocation, dropout: float | None, *, replace: bool, shared: bool) -> None:
    workbench = call.workbench
    change = workbench.installing_hook(dropout, replace=replace, shared=shared)
    # Both are measured before the write, which changes what the runtimes read.
    hooked = workbench.study_with_hook(shared=shared)
    reply = _switch_json(call.study, hooked)
    view = views.switch_view(call.study, hooked)
    if not call.dry_run:
        change = workbench.commit_hook(change)
    call.report(change, reply, lambda: view)


def _switch_json(saved: Study, hooked: Study) -> SwitchJson:
    if not len(hooked.history):
        return SwitchJson()
    # The hook's replay comes first, while this process is small: its workers need the memory.
    after, before = (YieldJson.of(ReplaySummary.of(each)) for each in (hooked, saved))
    reply = SwitchJson(runtime_labels(saved), before, after)
    if saved.suite.files.shared:
        reply.scenarios_before = ScoreJson.of(saved.scores.shared.totals)
        reply.scenarios_after = ScoreJson.of(hooked.scores.shared.totals)
    return reply


def _assignment(given: str) -> tuple[str, object]:
    """Parse KEY=VALUE. The value is TOML, or else words with commas between them."""
    key, equals, written = given.partition("=")
    if not equals:
        raise LabError(f"{given!r} is not KEY=VALUE, such as threshold=0.5.")
    try:
        value = tomllib.loads(f"value = {written}")["value"]
    except ValueError:
        value = [word.strip() for word in written.split(",") if word.strip()]
    return key.strip(), value


def _curve(call: Invocation) -> None:
    points = threshold_curve(call.study)
    call.reply(CurveJson(list(map(CurvePointJson.of, points))), lambda: views.curve_view(points))


def _show(call: Invocation) -> None:
    health = health_of(call.workspace, call.study.history)
    settings = call.workspace.settings.hook
    call.reply(
        HookJson(HealthJson.of(health), settings),
        lambda: sections(views.health_view(health), views.settings_view(settings)),
    )
