"""What a lesson does in its scenarios, and what an edit changes there."""

from collections import Counter
from collections.abc import Iterable, Sequence

from rich.console import RenderableType
from rich.text import Text

from lessonlab.advice.edit.cases import ScenarioCase, Standing
from lessonlab.scenarios.scoring import ScoreDiff
from lessonlab.text import decimal
from lessonlab.views.elements import (
    BAD,
    GOOD,
    HIT,
    NOTE,
    QUIET,
    arrow,
    labelled,
    line,
    short,
    stack,
)
from lessonlab.views.hits import hit_line

_NAME_WIDTH = 46
_LEAST_TEXT_WIDTH = 32
_AFTER_SHIFT = {
    "new miss": Standing.MISSED,
    "new false hit": Standing.FALSELY_HIT,
    "miss fixed": Standing.CAUGHT,
    "false hit gone": Standing.QUIET,
}


def _words(standing: Standing, is_changed: bool) -> Text:
    style = GOOD if standing.is_right else BAD
    if is_changed:
        return line(f"now {standing.value}", f"bold {style}")
    return line(standing.value, style)


def tally_cases(cases: Iterable[ScenarioCase]) -> Text:
    counts = Counter((case.standing, case.is_changed) for case in cases)
    parts = (Text.assemble(f"{number} ", _words(*kind)) for kind, number in counts.items())
    return line("").append_text(Text(", ").join(parts))


def case_title(case: ScenarioCase, own: str | None) -> Text:
    """Say what became of a case, by its name. A lesson other than `own` is named too."""
    sign = Text("✓ ", GOOD) if case.standing.is_right else Text("✗ ", BAD)
    text = line("").append_text(sign).append_text(_words(case.standing, case.is_changed))
    if case.lesson != own:
        text.append(" ").append_text(short(case.lesson, NOTE))
    return text.append("  ").append_text(line(case.scenario.name))


def _quoted(case: ScenarioCase, width: int) -> Text:
    """Quote a case on one line. A near miss, or a hit that is gone, is only underlined."""
    assert case.excerpt
    return hit_line(case.excerpt, width, mark=HIT if case.is_hit else "underline")


def case_lines(cases: Sequence[ScenarioCase], own: str, height: int, width: int) -> list[Text]:
    """List the cases that fit, each with its text beside it or below it, and count the rest."""
    is_wide = width >= _NAME_WIDTH + _LEAST_TEXT_WIDTH
    each = 1 if is_wide else 2
    shown = len(cases) if len(cases) * each <= height else max((height - 1) // each, 1)
    lines = []
    for case in cases[:shown]:
        title = case_title(case, own)
        if is_wide:
            title.truncate(_NAME_WIDTH - 1, overflow="ellipsis", pad=True)
            lines.append(title.append(" ").append_text(_quoted(case, width - _NAME_WIDTH)))
        else:
            lines += [title, line("").append("  ").append_text(_quoted(case, width - 2))]
    if rest := cases[shown:]:
        lines.append(line("").append("  and ", QUIET).append_text(tally_cases(rest)))
    return lines


def _changed_cases(diff: ScoreDiff) -> list[ScenarioCase]:
    scenarios = {result.scenario.id: result.scenario for result in diff.after.results}
    return [
        ScenarioCase(scenarios[shift.scenario], shift.lesson, _AFTER_SHIFT[shift.kind], True)
        for shift in diff.shifts
    ]


def shift_summary(diff: ScoreDiff) -> Text:
    text = labelled("Scenarios", "")
    if not diff.before.results:
        return text.append("– none yet")
    return text.append_text(tally_cases(_changed_cases(diff)) or Text("no change"))


def scenario_shifts(diff: ScoreDiff, limit: int, own: str | None = None) -> RenderableType:
    cases = _changed_cases(diff)
    more = line(f"… and {len(cases) - limit} more", QUIET) if len(cases) > limit else None
    return stack(*(case_title(case, own) for case in cases[:limit]), more)


def scenario_effect(diff: ScoreDiff, limit: int, own: str | None = None) -> RenderableType:
    """Show the scenarios that an edit changes, and their mean F1."""
    summary = shift_summary(diff)
    if diff.shifts:
        summary.append(f" · F1 {arrow(decimal(diff.before.f1), decimal(diff.after.f1))}")
    return stack(summary, scenario_shifts(diff, limit, own))
