"""Scenario scores."""

from collections.abc import Mapping, Sequence

from rich.console import RenderableType
from rich.text import Text

from lessonlab.advice.judge.excerpts import shown_excerpt
from lessonlab.lessons.lesson import stem_of
from lessonlab.scenarios.files import Scenario
from lessonlab.scenarios.scoring import HitCounts, Result, SuiteScores
from lessonlab.text import count, decimal
from lessonlab.views.elements import (
    BAD,
    GOOD,
    LESSON,
    NOTE,
    QUIET,
    WARN,
    Cell,
    Column,
    excerpt_in_full,
    heading,
    line,
    number_column,
    plain,
    share,
    short,
    stack,
    table,
)

SCORE_COLUMNS = tuple(map(number_column, ("P", "R", "F1")))
SCENARIO = Column("Scenario", flexible=True)
PROBLEMS = Column("Problems", flexible=True)
_NOISY_COLUMNS = (
    Column("Noisiest lessons", flexible=True),
    number_column("False hits"),
    number_column("Precision"),
)
_VERDICT_COLUMNS = (Column(), LESSON, Column("By", flexible=True))
_MOST_TURNS = 40
_TURN_CHARACTERS = 4000


def pooled(counts: HitCounts) -> str:
    return (
        f"precision {decimal(counts.precision)}, recall {decimal(counts.recall)}, F1 "
        f"{decimal(counts.f1)}"
    )


def score_summary(scores: SuiteScores, runtime: str) -> RenderableType:
    totals = scores.totals
    passing = sum(result.passes for result in scores.results)
    means = (
        f"Precision {decimal(scores.precision)}  Recall {decimal(scores.recall)}  F1 "
        f"{decimal(scores.f1)}"
    )
    counts = (
        f"{count(totals.tp, 'hit')}, {count(totals.fp, 'false hit')}, "
        f"{count(totals.fn, 'miss', 'misses')}"
    )
    outcome = f"  {passing} of {len(scores.results)} pass under {runtime}"
    if labels := len(scores.results) - len(scores.shared.results):
        outcome += f", with {count(labels, 'label')}"
    return stack(
        heading(means).append(outcome, "not bold"),
        plain(f"Those are means. In all: {counts}; pooled F1 {decimal(totals.f1)}.", QUIET),
    )


def mark(result: Result) -> Text:
    return Text("✓", GOOD) if result.passes else Text("✗", BAD)


def name_cell(scenario: Scenario) -> Text:
    if scenario.private:
        return line("").append("private ", NOTE).append_text(line(scenario.id))
    return line(scenario.id)


def _listed(label: str, style: str, names: Sequence[str]) -> Text:
    return Text.assemble((f"{label} ", style), Text(", ").join(map(short, names)))


def problems(result: Result) -> Text:
    parts = []
    if result.misses:
        parts.append(_listed("missed", BAD, result.misses))
    if result.false_hits:
        parts.append(_listed("false", WARN, result.false_hits))
    if result.failed_assertions:
        parts.append(_listed("check", BAD, [each.lesson for each in result.failed_assertions]))
    return line("").append_text(Text("; ").join(parts))


def score_cells(counts: HitCounts) -> list[Cell]:
    return [decimal(counts.precision), decimal(counts.recall), decimal(counts.f1)]


def result_table(results: Sequence[Result]) -> RenderableType:
    rows: list[list[Cell]] = [
        [
            mark(result),
            line(result.scenario.id),
            *score_cells(result.counts),
            problems(result).plain,
        ]
        for result in results
    ]
    return table([Column(" "), SCENARIO, *SCORE_COLUMNS, PROBLEMS], rows)


def noisiest(scores: SuiteScores, limit: int) -> RenderableType | None:
    rows: list[list[Cell]] = [
        [short(name), str(counts.fp), share(counts.tp, counts.tp + counts.fp)]
        for name, counts in scores.noisiest[:limit]
    ]
    return table(_NOISY_COLUMNS, rows) if rows else None


def noisiest_line(scores: SuiteScores) -> Text | None:
    worst = ", ".join(f"{stem_of(name)} ({counts.fp})" for name, counts in scores.noisiest[:4])
    return line(f"Noisiest: {worst}", WARN) if worst else None


def _verdicts(result: Result, reasons: Mapping[str, list[str]]) -> RenderableType:
    def fired(label: Text, name: str) -> list[Cell]:
        return [label, short(name), plain(", ".join(reasons.get(name, [])), QUIET)]

    rows: list[list[Cell]] = [[plain("✗ missed", BAD), short(name), ""] for name in result.misses]
    rows += [fired(plain("✗ false", WARN), name) for name in result.false_hits]
    rows += [fired(plain("✓ hit", GOOD), name) for name in result.hits]
    for name, problem in result.failed_assertions:
        rows.append([plain("✗ check", BAD), short(name), plain(problem)])
    if not rows:
        return plain("Nothing fires that should not.", GOOD)
    return table(_VERDICT_COLUMNS, rows, header=False)


def result_detail(result: Result, reasons: Mapping[str, list[str]]) -> RenderableType:
    scenario = result.scenario
    if scenario.label:
        excerpt = excerpt_in_full(shown_excerpt(scenario.label.moment, ()))
        return stack(heading(scenario.name), _verdicts(result, reasons), excerpt)
    facts = [f"{scenario.file.name}:{scenario.line}", *scenario.tags]
    if scenario.partial:
        facts.append("partial")
    title = Text.assemble(heading(scenario.name), plain(f"  {' · '.join(facts)}", QUIET))
    turns = [
        Text.assemble(plain(f"{role}: ", NOTE), plain(text.strip()[:_TURN_CHARACTERS]))
        for role, text in scenario.turns[:_MOST_TURNS]
    ]
    return stack(title, *turns, _verdicts(result, reasons))
