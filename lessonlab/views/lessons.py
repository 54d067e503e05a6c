"""The lesson table: its rows' order and names, and the columns that fit."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence

from rich.console import RenderableType
from rich.text import Text

from lessonlab.lessons.lesson import stem_of
from lessonlab.study.problems import problem_of
from lessonlab.study.table import Row, are_for_clients
from lessonlab.text import count
from lessonlab.views import invocations
from lessonlab.views.elements import (
    LESSON,
    QUIET,
    WARN,
    line,
    plain,
    stack,
    table,
)
from lessonlab.views.followed import followed_cell
from lessonlab.views.lesson_columns import (
    COLUMNS,
    FOLLOWED,
    IN_FULL,
    INVOKED,
    LOO,
    MATCH,
    MOST_BROKEN,
    ON_REQUEST,
    PRECISION,
    PROBLEM,
    SORTS,
    START_TOKENS,
    WORST,
    LessonColumn,
    SortOrder,
)

_SHORT_NAME = 14
_ROOMY_NAME = 36


def sort_in_effect(rows: Collection[Row], sort: SortOrder) -> SortOrder:
    """Return the order that stands in for the default one where no row has any waste."""
    if sort is not WORST or not are_for_clients(rows):
        return sort
    orders = (MOST_BROKEN, SORTS["invoked"], SORTS["start"])
    return next((each for each in orders if any(each.key(row) is not None for row in rows)), sort)


def _tie_order(row: Row) -> tuple[float, int, bool, bool, int, str]:
    is_off = row.native is not None and not row.client_loads
    invoked = invocations.invoked_order(row) or 0
    tokens = row.start_tokens or 0
    return -(row.journal_rate or 0), -invoked, row.is_section, is_off, -tokens, row.lesson


def sort_rows(rows: Iterable[Row], by: str, *, reverse: bool = False) -> list[Row]:
    """The rows in the order named `by`. Ties go by journals, invocations and name."""
    sort = SORTS[by]
    rows = sorted(rows, key=_tie_order)
    known = [row for row in rows if sort.key(row) is not None]
    unknown = [row for row in rows if sort.key(row) is None]
    known.sort(key=sort.key, reverse=reverse if sort.ascending else not reverse)
    return known + unknown


def count_rows(rows: Iterable[Row]) -> str:
    """Count rows by what they are: "2 skills, 1 section"."""
    nouns = Counter(map(_noun, rows)) or {"lesson": 0}
    return ", ".join(count(number, noun) for noun, number in sorted(nouns.items()))


def _noun(row: Row) -> str:
    if row.is_section:
        return "section"
    if row.native is None:
        return "lesson"
    return "skill" if row.native.is_skill else "rule"


def display_names(names: Iterable[str]) -> dict[str, str]:
    """Name each lesson by its stem. Namesakes get the first folder in which they differ."""
    by_stem: dict[str, list[str]] = defaultdict(list)
    for name in names:
        by_stem[stem_of(name)].append(name)
    shown: dict[str, str] = {}
    for stem, namesakes in by_stem.items():
        shown |= _told_apart(stem, namesakes)
    sections = {name: name.partition(".md#") for name in shown if ".md#" in name}
    if len({file for file, _, _ in sections.values()}) == 1:  # Its name would tell none apart.
        mark = "#" if len(sections) < len(shown) else ""
        shown |= {name: mark + title for name, (_, _, title) in sections.items()}
    return shown


def _told_apart(stem: str, namesakes: list[str]) -> dict[str, str]:
    if len(namesakes) == 1:
        return {namesakes[0]: stem}
    levels = zip(*(name.split("/") for name in namesakes), strict=False)
    folders = next((level for level in levels if len(set(level)) > 1), ())
    if len(set(folders)) < len(namesakes):
        return {name: name for name in namesakes}
    return {
        name: f"{stem} ({folder or '/'})" for name, folder in zip(namesakes, folders, strict=True)
    }


def name_cell(row: Row, names: dict[str, str]) -> Text:
    if row.is_broken:
        return line(names[row.lesson], WARN)
    is_off = (row.silent or row.status != "active") and not row.client_loads
    return line(names[row.lesson], QUIET if is_off else "")


def table_columns(
    rows: Collection[Row], asked: Iterable[str], sort: SortOrder, room: int
) -> list[LessonColumn]:
    """Choose the usual columns, those asked for, and the one that is sorted by.

    Where clients load everything, what they record takes the place of Match and Precision.
    """
    usual = [MATCH, PRECISION, FOLLOWED, LOO]
    if are_for_clients(rows):
        usual = [FOLLOWED, LOO]
        if any(map(invocations.has_recorded_use, rows)):
            usual.insert(0, INVOKED)
        elif any(row.start_tokens for row in rows):
            usual.insert(0, START_TOKENS)
    extra = [ON_REQUEST[name] for name in asked if name in ON_REQUEST]
    if sort is not WORST:
        extra += [column for column in COLUMNS if column.sort is sort]
    columns = list(dict.fromkeys([*usual, *extra, PROBLEM]))

    def spare(columns: list[LessonColumn]) -> int:
        return room - sum(column.width + 1 for column in columns)

    in_full = [IN_FULL.get(column, column) for column in columns]
    if spare(in_full) >= _ROOMY_NAME:
        return in_full
    for column in reversed(usual):
        if extra and column not in extra and spare(columns) < _SHORT_NAME:
            columns.remove(column)
    return columns


def row_note(row: Row) -> str:
    """Say what a narrow table has no room for: the whole problem, counts, and what LOO needs."""
    problem = problem_of(row)
    parts = [problem.text] if problem else []
    if row.followed and row.followed.occasions:
        parts.append(f"followed {followed_cell(row.followed).plain}")
    if row.loo_needs:
        parts.append(f"LOO: {row.loo_needs}")
    return " · ".join(parts)


def lesson_table(
    rows: Sequence[Row], names: dict[str, str], columns: Sequence[LessonColumn]
) -> RenderableType:
    cells = ([name_cell(row, names), *(column.cell(row) for column in columns)] for row in rows)
    needs = Counter(row.loo_needs for row in rows if row.loo_needs)
    note = None
    if needs and LOO in columns:
        commonest = ", ".join(f"{need} ({lessons:,})" for need, lessons in needs.most_common(3))
        note = plain(f"Where LOO is unknown: {commonest}.", QUIET)
    return stack(table([LESSON, *columns], cells), note)
