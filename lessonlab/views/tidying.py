"""What `tidy` would change, and what that does."""

from collections.abc import Iterator

from rich.console import RenderableType
from rich.padding import Padding
from rich.text import Text

from lessonlab.advice.keywords.proposal import Keyword
from lessonlab.advice.suggest.tidy import Standing, Tidying
from lessonlab.changes.draft import ListEdit
from lessonlab.text import count, decimal, percent
from lessonlab.views.elements import (
    BAD,
    GOOD,
    QUIET,
    Column,
    heading,
    number_column,
    plain,
    sections,
    stack,
    table,
)
from lessonlab.views.estimates import about_chance, about_percent
from lessonlab.views.scenarios import scenario_figures

_MOSTLY = 0.5


def tidying_view(tidying: Tidying, *, in_the_app: bool = False) -> RenderableType:
    """The figures, then each change."""
    return sections(tidying_summary(tidying, in_the_app=in_the_app), *_changes(tidying))


def tidying_summary(tidying: Tidying, *, in_the_app: bool = False) -> RenderableType:
    remarks = stack(*map(plain, _remarks(tidying, in_the_app)))
    if not tidying.draft:
        return stack(heading("There is nothing safe to fix."), remarks)
    before = _figures(tidying.before)
    after = _figures(tidying.after)
    columns = [
        Column(f"On {count(tidying.sessions, 'session')}"),
        number_column("Before"),
        number_column("After"),
    ]
    rows = [[label, before[label], after[label]] for label in before]
    title = heading(f"Safe fixes for {count(len(tidying.draft.lessons), 'lesson')}")
    return sections(title, table(columns, rows) if rows else None, remarks)


def _figures(standing: Standing) -> dict[str, str]:
    figures = {}
    if standing.injections is not None:
        precision = standing.precision
        figures = {
            "Injections a session": decimal(standing.injections, ".1f"),
            "Tokens a session": decimal(standing.tokens, ",.0f"),
            "Precision": about_percent(precision),
            "Likely-right injections": f"{standing.right:,}",
        }
    if standing.scenarios:
        figures |= scenario_figures(standing.scenarios)
    return figures


def _remarks(tidying: Tidying, in_the_app: bool) -> Iterator[str]:
    installer = "P" if in_the_app else "`lessonlab hook install`"
    reviewer = "Review (5)" if in_the_app else "`lessonlab suggest`"
    if not tidying.sessions:
        yield "There are no past sessions, so keywords were judged by scenarios alone."
    overlap = tidying.after.overlap
    if overlap is not None and overlap > _MOSTLY:
        yield (
            f"Word overlap makes {percent(overlap)} of the injections that remain, and keywords "
            f"cannot stop those. {installer} sets up a quieter matcher."
        )
    if tidying.left:
        yield (
            f"{count(len(tidying.left), 'proposal')} left for you to judge: "
            f"{reviewer} shows the evidence."
        )


def _changes(tidying: Tidying) -> Iterator[RenderableType]:
    edits = {edit.lesson: edit for edit in tidying.keyword_edits}
    for name in sorted(tidying.draft.lessons):
        repairs = [each for each in tidying.repairs if each.file == name]
        lines = [plain(f"Repaired: {finding.message}") for finding in repairs]
        if name in edits:
            lines += _keyword_lines(tidying, edits[name])
        yield stack(heading(name), Padding(stack(*lines), (0, 0, 0, 2), expand=False))


def _keyword_lines(tidying: Tidying, edit: ListEdit) -> Iterator[Text]:
    evidence: dict[str, Keyword] = {}
    for proposal in tidying.proposals:
        if proposal.lesson == edit.lesson:
            evidence |= {keyword.text: keyword for keyword in proposal.remove + proposal.add}
    for sign, texts, style in (("−", edit.removed, BAD), ("+", edit.added, GOOD)):
        for text in texts:
            line = plain(f"{sign} {text}", style)
            if keyword := evidence.get(text):
                figures = keyword.figures
                note = keyword.reason
                if figures.precision is not None:
                    sessions = count(figures.sessions, "session")
                    note = f"{sessions}, {about_chance(figures.precision)} right"
                line.append_text(plain(f"  {note}", f"default {QUIET}"))
            yield line
