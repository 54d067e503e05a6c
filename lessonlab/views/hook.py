"""lessonlab's own hook: its health, its settings, and what it would have done."""

from collections.abc import Sequence
from datetime import datetime

import msgspec
import tomlkit
from rich.console import RenderableType

from lessonlab.outcomes.hook_log import Health
from lessonlab.study.caveats import runtime_labels
from lessonlab.study.study import Study
from lessonlab.study.summary import CurvePoint, ReplaySummary
from lessonlab.text import count
from lessonlab.views.elements import (
    LABEL_AND_VALUE,
    QUIET,
    WARN,
    Cell,
    heading,
    notes,
    number_column,
    plain,
    share,
    stack,
    table,
)
from lessonlab.views.summary import (
    INJECTIONS,
    PRECISION,
    TOKENS,
    before_after_table,
    summary_figures,
)
from lessonlab.workspace.settings import HookSettings

_OWN_SCORE = "~ marks an estimate. The hook selects by the same score, so its own runs high."
_FIGURES = (INJECTIONS, TOKENS, PRECISION)


def _minute(seconds: float) -> str:
    return datetime.fromtimestamp(seconds).strftime("%Y-%m-%d %H:%M")


def health_view(health: Health) -> RenderableType:
    rows = []
    if health.installed_in:
        rows += [("Installed", f"in {', '.join(health.files)}"), ("Last call", _last_call(health))]
        rows += [("Arrives", _arrival(health)), ("Last error", _last_error(health))]
    else:
        rows.append(("Installed", "no; `lessonlab hook install --dry-run` shows what it would do"))
    return stack(
        heading("lessonlab's hook"),
        table(LABEL_AND_VALUE, rows, header=False),
        notes(health.problems, WARN),
    )


def _last_call(health: Health) -> str:
    if health.last_call is None:
        return "none yet; start a session in this folder"
    logged = f"{count(health.injections, 'injection')} in {count(health.sessions, 'session')}"
    return f"{_minute(health.last_call)} ({logged})"


def _arrival(health: Health) -> str:
    if not health.injections:
        return "– (nothing has been injected)"
    if not health.checked:
        return "– (no transcript of an injection was found)"
    return f"{share(health.arrived, health.checked)} of injections are in their transcripts"


def _last_error(health: Health) -> str:
    error = health.last_error
    return f"{_minute(error['time'])}: {error['message']}" if error else "none"


def settings_view(settings: HookSettings) -> RenderableType:
    written = tomlkit.dumps(msgspec.to_builtins(settings))
    return stack(heading("[hook] in lessonlab.toml, with the defaults"), plain(written.rstrip()))


def switch_view(saved: Study, hooked: Study) -> RenderableType:
    """Set what past sessions got beside what they would have got from the hook."""
    if not len(hooked.history):
        return plain("There are no past sessions to try it on.", QUIET)
    before, after = (
        summary_figures(ReplaySummary.of(each), each.scores) for each in (saved, hooked)
    )
    titles = (", ".join(runtime_labels(saved)) or "Before", "With the hook")
    figures = before_after_table(before, after, titles=titles)
    if before == after:  # The sessions replay under the hook already.
        figures = table(LABEL_AND_VALUE, after.items(), header=False)
    return stack(
        heading(f"What it would have done in {count(len(hooked.history), 'past session')}"),
        figures,
        plain(_OWN_SCORE, QUIET),
    )


def curve_view(points: Sequence[CurvePoint]) -> RenderableType:
    if not points:
        return plain("No past session replays under the hook. Add --runtime lessonlab.", QUIET)
    columns = list(map(number_column, ["Threshold", *_FIGURES, "Right hits"]))
    return stack(table(columns, map(_curve_cells, points)), plain(_OWN_SCORE, QUIET))


def _curve_cells(point: CurvePoint) -> list[Cell]:
    figures = summary_figures(point.figures)
    texts = [f"{point.threshold:.2f}", *(figures[name] for name in _FIGURES)]
    texts.append(f"~{point.figures.right_hits:,.0f}")
    if point.is_current:
        texts[0] = f"now {texts[0]}"
    return [plain(text, "bold" if point.is_current else "") for text in texts]
