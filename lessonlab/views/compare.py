"""Two lesson sets side by side, and reports as Markdown, where users' text is set as code."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence

from rich.console import RenderableType

from lessonlab.advice.compare.comparison import (
    Comparison,
    Difference,
    LessonShare,
    LessonShift,
    Side,
)
from lessonlab.scenarios.baseline import Regression
from lessonlab.scenarios.scoring import SuiteScores
from lessonlab.text import count, decimal, one_line, printable
from lessonlab.views.elements import (
    QUIET,
    Cell,
    Column,
    arrow,
    number_column,
    plain,
    sections,
    short,
    table,
)
from lessonlab.views.summary import before_after_table, summary_figures

_NO_LABELS = "Your private labels are left out here, so that every machine gives the same figures."


def comparison_view(comparison: Comparison, limit: int | None) -> RenderableType:
    """The totals, then the `limit` lessons that differ most."""
    a, b = comparison.a, comparison.b
    totals = before_after_table(
        _side_figures(a, comparison),
        _side_figures(b, comparison),
        f"On {count(comparison.sessions, 'session')} and {count(comparison.scenarios, 'scenario')}",
        (f"A: {a.name[-20:]}", f"B: {b.name[-20:]}"),
    )
    caveat = plain(_NO_LABELS, QUIET) if comparison.leaves_out_labels else None
    return sections(totals, caveat, _blame_table(comparison.lessons[:limit]))


def _side_figures(side: Side, comparison: Comparison) -> dict[str, str]:
    """Return one lesson set's figures as text, by name."""
    figures = {"Active lessons": f"{side.lessons:,}"}
    if comparison.sessions:
        figures["Matches"] = f"{side.matches:,}"
    figures |= summary_figures(side.summary)
    if comparison.scenarios:
        figures["Scenario precision"] = decimal(side.scores.precision)
        figures["Scenario recall"] = decimal(side.scores.recall)
        figures["Scenario F1"] = decimal(side.scores.f1)
    return figures


def _move(old: int, new: int) -> str:
    return arrow(f"{old:,}", f"{new:,}", tight=True)


def _blame_cells(blame: LessonShift) -> list[Cell]:
    name = short(blame.lesson)
    if blame.b is None:
        name.append(" (A only)", QUIET)
    elif blame.a is None:
        name.append(" (B only)", QUIET)
    a = blame.a or LessonShare()
    b = blame.b or LessonShare()
    return [
        name,
        _move(a.fp, b.fp),
        _move(a.matched_sessions, b.matched_sessions),
        _move(a.injections, b.injections),
        _move(a.tokens, b.tokens),
    ]


def _blame_table(blames: Sequence[LessonShift]) -> RenderableType:
    if not blames:
        return plain("No lesson behaves differently.")
    columns = [
        Column("Lesson, noisiest first", flexible=True),
        *map(number_column, ("False", "Matched", "Injected", "Tokens")),
    ]
    return table(columns, map(_blame_cells, blames))


def _code(text: str) -> str:
    """A code span, which keeps users' text from being read as Markdown, HTML or a mention."""
    text = printable(one_line(text)).replace("|", "\\|")
    if not text:
        return ""
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def _codes(texts: Iterable[str]) -> str:
    return ", ".join(map(_code, texts))


def _table(titles: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [titles, ["---"] * len(titles), *rows]
    return "\n".join(f"| {' | '.join(map(str, cells))} |" for cells in lines)


def scores_report(
    scores: SuiteScores,
    runtime: str,
    regressions: Sequence[Regression] | None,
    name_of: Callable[[str], str],
) -> str:
    """`name_of` names a lesson without this machine's folders."""
    totals = scores.totals
    verdict = "no baseline" if regressions is None else count(len(regressions), "regression")
    means = map(decimal, (scores.precision, scores.recall, scores.f1))
    titles = ["Runtime", "Scenarios", "Precision", "Recall", "F1", "Hits", "False hits", "Misses"]
    figures = [runtime, len(scores.results), *means, totals.tp, totals.fp, totals.fn]
    blocks = [f"## Lesson scenarios: {verdict}", _table(titles, [figures])]
    if regressions:
        worse = (
            [_code(one.scenario), _code(name_of(one.lesson)), one.kind, _codes(one.matched_by)]
            for one in regressions
        )
        blocks += ["### Regressions", _table(["Scenario", "Lesson", "Now", "Trigger"], worse)]
    if failing := [result for result in scores.results if not result.passes]:
        rows = (
            [
                _code(result.scenario.id),
                _codes(map(name_of, result.misses)),
                _codes(map(name_of, result.false_hits)),
            ]
            for result in failing
        )
        blocks += [
            f"<details><summary>{count(len(failing), 'failing scenario')}</summary>",
            _table(["Scenario", "Misses", "False hits"], rows),
            "</details>",
        ]
    return "\n\n".join(blocks)


def comparison_report(
    comparison: Comparison, name_of: Callable[[str], str], hits: Mapping[str, list[str]]
) -> str:
    """`name_of` names a lesson without this machine's folders. `hits` quotes each new keyword."""
    changed = comparison.differences
    blocks = [f"## Lessons: {len(changed):,} changed", *_figures(comparison)]
    if edited := [one for one in changed if one.kind in ("added", "edited", "restored")]:
        rows = (_edit_cells(one, name_of) for one in edited)
        blocks += ["### New and edited", _table(["Lesson", "Change", "Added", "Removed"], rows)]
    if retired := [one for one in changed if one not in edited]:
        gone = ([_code(name_of(one.lesson)), one.kind, _code(one.reason) or "–"] for one in retired)
        blocks += ["### Retired", _table(["Lesson", "Change", "Why"], gone)]
    if comparison.shifts:
        moved = (
            [_code(shift.scenario), _code(name_of(shift.lesson)), shift.kind]
            for shift in comparison.shifts
        )
        blocks += ["### Scenarios that moved", _table(["Scenario", "Lesson", "Now"], moved)]
    if quoted := [[_code(keyword), _code(text)] for keyword, own in hits.items() for text in own]:
        blocks += ["### Hits of the new keywords, masked", _table(["Keyword", "Hit"], quoted)]
    return "\n\n".join(blocks)


def _figures(comparison: Comparison) -> list[str]:
    before = _side_figures(comparison.a, comparison)
    after = _side_figures(comparison.b, comparison)
    rows = ([label, before[label], after[label]] for label in before)
    sessions = count(comparison.sessions, "past session")
    basis = f"Replayed on {sessions} and {count(comparison.scenarios, 'scenario')}."
    if comparison.sessions:
        basis += " A figure marked ~ is an estimate, with its 95% interval."
    else:
        basis += " Tokens and estimated precision need transcripts."
    # GitHub would strike out the text between two tildes.
    return [_table(["", "Before", "After"], rows).replace("~", "\\~"), basis]


def _edit_cells(difference: Difference, name_of: Callable[[str], str]) -> list[str]:
    added = []
    removed = []
    for items in difference.lists:
        label = "" if items.field == "keywords" else f"{items.field}: "
        if items.added:
            added.append(label + _codes(items.added))
        if items.removed:
            removed.append(label + _codes(items.removed))
    change = f"{difference.kind}, with new text" if difference.text_changed else difference.kind
    return [_code(name_of(difference.lesson)), change, "; ".join(added), "; ".join(removed)]
