"""Findings, cases to judge and comparisons."""

from collections.abc import Sequence

from rich.console import RenderableType
from rich.padding import Padding
from rich.text import Text

from lessonlab.advice.check.finding import Finding
from lessonlab.advice.compare.comparison import Blame, Comparison, Share
from lessonlab.advice.judge.cases import Case
from lessonlab.text import count, decimal
from lessonlab.views.elements import (
    BAD,
    GOOD,
    NOTE,
    QUIET,
    WARN,
    Cell,
    Column,
    arrow,
    excerpt_in_full,
    number_column,
    plain,
    short,
    signed,
    stack,
    table,
)

_KIND_STYLES = {"error": BAD, "harmful": BAD, "warning": WARN, "info": QUIET, "dormant": QUIET}
_CASE_KINDS = {
    "hit": "A trigger matched",
    "overlap": "Shared words injected it",
    "near": "It did not fire, but this is close",
}


def kind_label(kind: str) -> Text:
    return Text(kind, _KIND_STYLES.get(kind, NOTE))


def indented(part: RenderableType) -> RenderableType:
    return Padding(part, (0, 0, 0, 2), expand=False)


def finding_view(finding: Finding) -> RenderableType:
    head = plain(f"{finding.file}:{finding.line}: ", "bold")
    head.append_text(kind_label(finding.severity))
    head.append(f" {finding.code}", "not bold")
    if finding.runtimes:
        head.append(f" ({', '.join(finding.runtimes)})", "not bold")
    cure = plain(f" {finding.cure}", QUIET)
    if finding.fixable:
        cure.append(" [fixable]", GOOD)
    return stack(head, indented(plain(finding.message).append_text(cure)))


def case_view(case: Case) -> RenderableType:
    excerpt = case.excerpt
    place = f"session …{case.session[-8:]}, line {excerpt.line}"
    origin = plain(f"{_CASE_KINDS[case.kind]}, in {excerpt.source.label} text ({place})", QUIET)
    return stack(origin, excerpt_in_full(excerpt))


def _score_row(label: str, old: float | None, new: float | None) -> list[Cell]:
    change = None if old is None or new is None else new - old
    return [label, decimal(old), decimal(new), signed(change)]


def _count_row(label: str, old: int, new: int) -> list[Cell]:
    return [label, f"{old:,}", f"{new:,}", f"{new - old:+,}".replace("-", "−")]


def comparison_summary(comparison: Comparison) -> RenderableType:
    a = comparison.a
    b = comparison.b
    rows = []
    if comparison.scenarios:
        rows.append(_score_row("Precision", a.precision, b.precision))
        rows.append(_score_row("Recall", a.recall, b.recall))
        rows.append(_score_row("F1", a.f1, b.f1))
    rows.append(_count_row("Active lessons", a.lessons, b.lessons))
    if comparison.sessions:
        rows.append(_count_row("Matches", a.matches, b.matches))
        rows.append(_count_row("Injections", a.injections, b.injections))
        rows.append(_count_row("Tokens", a.tokens, b.tokens))
    sessions = count(comparison.sessions, "session")
    scenarios = count(comparison.scenarios, "scenario")
    columns = [
        Column(f"On {sessions} and {scenarios}"),
        number_column(f"A: {a.name[-20:]}"),
        number_column(f"B: {b.name[-20:]}"),
        number_column("Change"),
    ]
    return table(columns, rows)


def _move(old: int, new: int) -> str:
    return arrow(f"{old:,}", f"{new:,}", tight=True)


def _blame_cells(blame: Blame) -> list[Cell]:
    name = short(blame.lesson)
    if blame.b is None:
        name.append(" (A only)", QUIET)
    elif blame.a is None:
        name.append(" (B only)", QUIET)
    a = blame.a or Share()
    b = blame.b or Share()
    return [
        name,
        _move(a.fp, b.fp),
        _move(a.matched_sessions, b.matched_sessions),
        _move(a.injections, b.injections),
        _move(a.tokens, b.tokens),
    ]


def blame_table(blames: Sequence[Blame]) -> RenderableType:
    if not blames:
        return plain("No lesson behaves differently.")
    columns = [
        Column("Lesson, noisiest first", flexible=True),
        *map(number_column, ("False", "Matched", "Injected", "Tokens")),
    ]
    return table(columns, map(_blame_cells, blames))
