"""What `tidy` and `tune` would change, and what that does."""

from collections import Counter
from collections.abc import Iterator

from rich.console import RenderableType
from rich.padding import Padding
from rich.text import Text

from lessonlab.advice.suggest.suggestion import Suggestion
from lessonlab.advice.suggest.tidy import Fixes, Tidying
from lessonlab.advice.suggest.tune import Tuning
from lessonlab.text import count, percent
from lessonlab.views.edit_effect import effect_view
from lessonlab.views.elements import (
    BAD,
    GOOD,
    QUIET,
    WARN,
    heading,
    plain,
    sections,
    stack,
)
from lessonlab.views.scenarios import pooled
from lessonlab.views.suggestions import keyword_figures, outcome_view

_MOSTLY = 0.5


def tidying_view(tidying: Tidying, *, in_the_app: bool = False) -> RenderableType:
    """Show the figures, then each change."""
    return sections(tidying_summary(tidying, in_the_app=in_the_app), *_changes(tidying.fixes))


def tidying_summary(tidying: Tidying, *, in_the_app: bool = False) -> RenderableType:
    """Show what the safe fixes do together, and what they leave."""
    remarks = stack(*map(plain, _remarks(tidying, in_the_app)))
    draft = tidying.fixes.draft
    if not draft:
        return stack(heading("There is nothing safe to fix."), remarks)
    title = heading(f"Safe fixes for {count(len(draft.lessons), 'lesson')}")
    return sections(title, effect_view(tidying.effect), remarks)


def _remarks(tidying: Tidying, in_the_app: bool) -> Iterator[str]:
    installer = "P" if in_the_app else "`lessonlab hook install`"
    reviewer = "Review (5)" if in_the_app else "`lessonlab suggest`"
    after = tidying.effect.after
    if not after.sessions:
        yield "There are no past sessions, so keywords were judged by scenarios alone."
    if (after.overlap_share or 0) > _MOSTLY:
        yield (
            f"Word overlap makes {percent(after.overlap_share)} of the injections that remain, and "
            f"keywords cannot stop those. {installer} sets up a quieter matcher."
        )
    if left := tidying.fixes.left:
        yield (
            f"{count(len(left), 'suggestion')} left for you to judge: "
            f"{reviewer} shows the evidence."
        )


def _changes(fixes: Fixes) -> Iterator[RenderableType]:
    taken = {suggestion.lesson: suggestion for suggestion in fixes.taken}
    for name in sorted(fixes.draft.lessons):
        lines = [plain(f"Repaired: {each.message}") for each in fixes.repairs if each.file == name]
        if name in taken:
            lines += _keyword_lines(taken[name])
        yield _under_name(name, stack(*lines))


def _keyword_lines(suggestion: Suggestion) -> Iterator[Text]:
    assert suggestion.edit
    for text, keyword in suggestion.keywords.items():
        is_added = text in suggestion.edit.added
        line = plain(f"+ {text}", GOOD) if is_added else plain(f"− {text}", BAD)
        note = keyword_figures(keyword) if keyword.figures.sessions else keyword.reason
        yield line.append_text(plain(f"  {note}", f"default {QUIET}"))


def _under_name(lesson: str, body: RenderableType) -> RenderableType:
    return stack(heading(lesson), Padding(body, (0, 0, 0, 2), expand=False))


def tuning_view(tuning: Tuning) -> RenderableType:
    """Show the expected score, then each lesson's new keywords."""
    examples = count(tuning.before.tp + tuning.before.fn, "expected hit")
    lines = [
        plain(f"Now: {pooled(tuning.before)}."),
        heading(f"Expected on new scenarios: {pooled(tuning.cross_validated)}."),
        plain(f"Pooled, by {tuning.folds}-fold cross-validation on {examples}.", QUIET),
    ]
    for reason, lessons in sorted(Counter(tuning.left_alone.values()).items()):
        lines.append(plain(f"{count(lessons, 'lesson')} left alone: {reason}.", QUIET))
    if tuning.refusal:
        lines.append(plain(f"{tuning.refusal} Tune fewer lessons at a time.", WARN))
    if not tuning.suggestions:
        return sections(stack(*lines), plain("No better keywords were found."))
    tuned = (_under_name(each.lesson, outcome_view(each)) for each in tuning.suggestions)
    return sections(stack(*lines), *tuned)
