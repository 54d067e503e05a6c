"""Findings, suggestions, cases to judge, tuned keywords and comparisons."""

from collections.abc import Sequence

from rich.console import RenderableType
from rich.padding import Padding
from rich.text import Text

from lessonlab.advice.check.finding import Finding
from lessonlab.advice.compare.comparison import Blame, Comparison, Share
from lessonlab.advice.judge.cases import Case
from lessonlab.advice.keywords.tune import Tuning
from lessonlab.advice.suggest.suggestion import Suggestion
from lessonlab.text import count, decimal, printable
from lessonlab.views.changes import edit_lines, impact_view, session_summary, shift_summary
from lessonlab.views.elements import (
    BAD,
    GOOD,
    HIT,
    NOTE,
    QUIET,
    WARN,
    Cell,
    arrow,
    example_lines,
    heading,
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
    runtimes = f" ({', '.join(finding.runtimes)})" if finding.runtimes else ""
    head = plain(f"{finding.file}:{finding.line}: ", "bold").append_text(
        kind_label(finding.severity)
    )
    cure = plain(f" {finding.cure}", QUIET).append(" [fixable]" if finding.fixable else "", GOOD)
    return stack(
        head.append(f" {finding.code}{runtimes}", "not bold"),
        indented(plain(finding.message).append_text(cure)),
    )


def suggestion_body(suggestion: Suggestion) -> RenderableType:
    return sections(
        stack(plain(suggestion.message), example_lines(suggestion.examples)),
        stack(
            edit_lines(suggestion.edit),
            impact_view(suggestion.impact, 4) if suggestion.impact else None,
        )
        if suggestion.edit
        else None,
    )


def suggestion_view(suggestion: Suggestion) -> RenderableType:
    head = kind_label(suggestion.kind).append(printable(f" {suggestion.lesson}"), "bold default")
    head.append(f"  {suggestion.id}", "dim default")
    return stack(head, indented(suggestion_body(suggestion)))


def case_view(case: Case) -> RenderableType:
    excerpt = case.excerpt
    text = (
        plain(excerpt.before).append(printable(excerpt.hit), HIT).append(printable(excerpt.after))
    )
    return stack(
        plain(
            f"{_CASE_KINDS[case.kind]}, in {excerpt.source.label} text (session "
            f"…{case.session[-8:]}, line {excerpt.line})",
            QUIET,
        ),
        text,
    )


def tuning_view(tuning: Tuning) -> RenderableType:
    edits = (
        stack(
            heading(edit.lesson),
            indented(
                stack(
                    edit_lines(edit),
                    shift_summary(impact.scenarios),
                    session_summary(impact.sessions),
                )
            ),
        )
        for edit, impact in zip(tuning.edits, tuning.impacts, strict=True)
    )
    examples = count(tuning.before.tp + tuning.before.fn, "expected hit")
    reasons = sorted(set(tuning.left_alone.values()))
    alone = (
        plain(
            f"{count(list(tuning.left_alone.values()).count(why), 'lesson')} left alone: {why}.",
            QUIET,
        )
        for why in reasons
    )
    summary = stack(
        plain(f"Now: {pooled(tuning.before)}."),
        heading(f"Expected on new scenarios: {pooled(tuning.cross_validated)}."),
        plain(f"Pooled, by {tuning.folds}-fold cross-validation on {examples}.", QUIET),
        *alone,
    )
    return sections(
        summary, *edits, None if tuning.edits else plain("No better keywords were found.")
    )


def comparison_summary(comparison: Comparison) -> RenderableType:
    a, b = comparison.a, comparison.b
    rows: list[list[Cell]] = []
    for label, key in (
        (("Precision", "precision"), ("Recall", "recall"), ("F1", "f1"))
        if comparison.scenarios
        else ()
    ):
        old, new = getattr(a, key), getattr(b, key)
        rows.append(
            [label, decimal(old), decimal(new), signed(None if None in (old, new) else new - old)]
        )
    for label, key in (
        ("Active lessons", "lessons"),
        ("Matches", "matches"),
        ("Injections", "injections"),
        ("Tokens", "tokens"),
    ):
        old, new = getattr(a, key), getattr(b, key)
        rows.append([label, f"{old:,}", f"{new:,}", f"{new - old:+,}".replace("-", "−")])
    basis = (
        f"On {count(comparison.sessions, 'session')} and {count(comparison.scenarios, 'scenario')}"
    )
    return table(
        [basis, f">A: {a.name[-20:]}", f">B: {b.name[-20:]}", ">Change"],
        rows[: None if comparison.sessions else -3],
    )


def blame_table(blames: Sequence[Blame]) -> RenderableType:
    def move(blame: Blame, key: str) -> str:
        return arrow(
            *(f"{getattr(side or Share(), key):,}" for side in (blame.a, blame.b)), tight=True
        )

    rows = (
        [
            short(b.lesson).append(
                " (A only)" if b.b is None else " (B only)" if b.a is None else "", QUIET
            ),
            *(move(b, key) for key in ("fp", "matched_sessions", "injections", "tokens")),
        ]
        for b in blames
    )
    return (
        table(["Lesson, noisiest first*", ">False", ">Matched", ">Injected", ">Tokens"], rows)
        if blames
        else plain("No lesson behaves differently.")
    )
