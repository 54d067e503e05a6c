"""Findings, suggestions, cases to judge, tuned keywords and comparisons."""

from collections import Counter
from collections.abc import Sequence

from rich.console import RenderableType
from rich.padding import Padding
from rich.text import Text

from lessonlab.advice.check.finding import Finding
from lessonlab.advice.compare.comparison import Blame, Comparison, Share
from lessonlab.advice.impact import Impact
from lessonlab.advice.judge.cases import Case
from lessonlab.advice.keywords.tune import Tuning
from lessonlab.advice.suggest.suggestion import Suggestion
from lessonlab.changes.draft import ListEdit
from lessonlab.text import count, decimal, printable
from lessonlab.views.changes import edit_lines, impact_view, session_summary, shift_summary
from lessonlab.views.elements import (
    BAD,
    GOOD,
    NOTE,
    QUIET,
    WARN,
    Cell,
    Column,
    arrow,
    example_lines,
    excerpt_in_full,
    heading,
    number_column,
    plain,
    sections,
    short,
    signed,
    stack,
    table,
)
from lessonlab.views.scenarios import pooled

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


def suggestion_body(suggestion: Suggestion) -> RenderableType:
    evidence = stack(plain(suggestion.message), example_lines(suggestion.examples))
    if not suggestion.edit:
        return evidence
    impact = impact_view(suggestion.impact, 4) if suggestion.impact else None
    return sections(evidence, stack(edit_lines(suggestion.edit), impact))


def suggestion_view(suggestion: Suggestion) -> RenderableType:
    head = kind_label(suggestion.kind).append(printable(f" {suggestion.lesson}"), "bold default")
    head.append(f"  {suggestion.id}", "dim default")
    return stack(head, indented(suggestion_body(suggestion)))


def case_view(case: Case) -> RenderableType:
    excerpt = case.excerpt
    place = f"session …{case.session[-8:]}, line {excerpt.line}"
    origin = plain(f"{_CASE_KINDS[case.kind]}, in {excerpt.source.label} text ({place})", QUIET)
    return stack(origin, excerpt_in_full(excerpt))


def _tuned_edit(edit: ListEdit, impact: Impact) -> RenderableType:
    body = stack(
        edit_lines(edit), shift_summary(impact.scenarios), session_summary(impact.sessions)
    )
    return stack(heading(edit.lesson), indented(body))


def tuning_view(tuning: Tuning) -> RenderableType:
    examples = count(tuning.before.tp + tuning.before.fn, "expected hit")
    lines = [
        plain(f"Now: {pooled(tuning.before)}."),
        heading(f"Expected on new scenarios: {pooled(tuning.cross_validated)}."),
        plain(f"Pooled, by {tuning.folds}-fold cross-validation on {examples}.", QUIET),
    ]
    for reason, lessons in sorted(Counter(tuning.left_alone.values()).items()):
        lines.append(plain(f"{count(lessons, 'lesson')} left alone: {reason}.", QUIET))
    if not tuning.edits:
        return sections(stack(*lines), plain("No better keywords were found."))
    return sections(stack(*lines), *map(_tuned_edit, tuning.edits, tuning.impacts))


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
