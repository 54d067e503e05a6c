"""Scenario scores, for the terminal and as Markdown."""

import re
from collections.abc import Mapping, Sequence

from rich.console import RenderableType
from rich.text import Text

from lessonlab.lessons.lesson import stem_of
from lessonlab.scenarios.baseline import Regression
from lessonlab.scenarios.scoring import Counts, Result, Scores
from lessonlab.text import count, decimal, one_line, printable
from lessonlab.views.elements import (
    BAD,
    GOOD,
    NOTE,
    QUIET,
    WARN,
    Cell,
    heading,
    line,
    plain,
    share,
    short,
    stack,
    table,
)


def pooled(counts: Counts) -> str:
    return (
        f"precision {decimal(counts.precision)}, recall {decimal(counts.recall)}, F1 "
        f"{decimal(counts.f1)}"
    )


def score_summary(scores: Scores, runtime: str) -> RenderableType:
    totals, passing = scores.totals, sum(result.passes for result in scores.results)
    means = (
        f"Precision {decimal(scores.precision)}  Recall {decimal(scores.recall)}  F1 "
        f"{decimal(scores.f1)}"
    )
    counts = (
        f"{count(totals.tp, 'hit')}, {count(totals.fp, 'false hit')}, "
        f"{count(totals.fn, 'miss', 'misses')}"
    )
    return stack(
        heading(means).append(
            f"  {passing} of {len(scores.results)} pass under {runtime}", "not bold"
        ),
        plain(f"Those are means. In all: {counts}; pooled F1 {decimal(totals.f1)}.", QUIET),
    )


def mark(result: Result) -> Text:
    return Text("✓", GOOD) if result.passes else Text("✗", BAD)


def problems(result: Result) -> Text:
    text = line("")
    for sign, style, names in (("missed", BAD, result.misses), ("false", WARN, result.false_hits)):
        if names:
            text.append(f"{'; ' if text else ''}{sign} ", style).append_text(
                Text(", ").join(map(short, names))
            )
    return text


def result_table(results: Sequence[Result]) -> RenderableType:
    rows = (
        [
            mark(r),
            line(r.scenario.id),
            *map(decimal, (r.counts.precision, r.counts.recall, r.counts.f1)),
            plain(problems(r).plain),
        ]
        for r in results
    )
    return table([" ", "Scenario*", ">P", ">R", ">F1", "Problems*"], rows)


def noisiest(scores: Scores, limit: int) -> RenderableType | None:
    rows = [
        [short(name), str(c.fp), share(c.tp, c.tp + c.fp)] for name, c in scores.noisiest[:limit]
    ]
    return table(["Noisiest lessons*", ">False hits", ">Precision"], rows) if rows else None


def noisiest_line(scores: Scores) -> Text | None:
    worst = ", ".join(f"{stem_of(name)} ({counts.fp})" for name, counts in scores.noisiest[:4])
    return line(f"Noisiest: {worst}", WARN) if worst else None


def result_detail(result: Result, reasons: Mapping[str, list[str]]) -> RenderableType:
    scenario = result.scenario
    rows: list[list[Cell]] = [[plain("✗ missed", BAD), short(name), ""] for name in result.misses]
    for label, style, names in (("✗ false", WARN, result.false_hits), ("✓ hit", GOOD, result.hits)):
        rows += [
            [plain(label, style), short(name), plain(", ".join(reasons.get(name, [])), QUIET)]
            for name in names
        ]
    facts = [
        f"{scenario.file.name}:{scenario.line}",
        *scenario.tags,
        *["partial"] * scenario.partial,
    ]
    turns = (
        plain(f"{role}: ", NOTE).append(printable(text.strip()[:4000]), "not dim default")
        for role, text in scenario.turns[:40]
    )
    verdicts = (
        table(["", "Lesson*", "By*"], rows, header=False)
        if rows
        else plain("Nothing fires that should not.", GOOD)
    )
    title = (
        plain("")
        .append_text(heading(scenario.name))
        .append(printable(f"  {' · '.join(facts)}"), QUIET)
    )
    return stack(title, *turns, verdicts)


def _code(text: str) -> str:
    """A code span keeps users' text from being read as Markdown, HTML or a mention."""
    text = printable(one_line(text)).replace("|", "\\|")
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def as_markdown(scores: Scores, runtime: str, regressions: Sequence[Regression] | None) -> str:
    totals = scores.totals
    verdict = "no baseline" if regressions is None else count(len(regressions), "regression")
    lines = [
        f"## Lesson scenarios: {verdict}",
        "",
        "| Runtime | Scenarios | Precision | Recall | F1 | Hits | False hits | Misses |",
        "|---|" + "---:|" * 7,
    ]
    figures = (
        runtime,
        len(scores.results),
        *map(decimal, (scores.precision, scores.recall, scores.f1)),
        totals.tp,
        totals.fp,
        totals.fn,
    )
    lines.append("| " + " | ".join(map(str, figures)) + " |")
    if regressions:
        lines += [
            "",
            "### Regressions",
            "",
            "| Scenario | Lesson | Now | Trigger |",
            "|---|---|---|---|",
        ]
        lines += [
            f"| {_code(r.scenario)} | {_code(r.lesson)} | {r.kind} | "
            f"{', '.join(map(_code, r.matched_by))} |"
            for r in regressions
        ]
    if failing := [result for result in scores.results if not result.passes]:
        lines += [
            "",
            f"<details><summary>{count(len(failing), 'failing scenario')}</summary>",
            "",
            "| Scenario | Misses | False hits |",
            "|---|---|---|",
        ]
        lines += [
            f"| {_code(r.scenario.id)} | {', '.join(map(_code, r.misses))} | "
            f"{', '.join(map(_code, r.false_hits))} |"
            for r in failing
        ]
        lines += ["", "</details>"]
    return "\n".join(lines)
