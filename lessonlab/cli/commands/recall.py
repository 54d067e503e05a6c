"""`lessonlab recall`."""

from msgspec import Struct
from rich.console import RenderableType

from lessonlab.cli.invocation import Invocation
from lessonlab.cli.measuring import ROWS, reply_with_inputs
from lessonlab.cli.options import all_rows, command
from lessonlab.cli.shapes.outcomes import RecallJson
from lessonlab.outcomes.recall import Recall
from lessonlab.replay.history import History
from lessonlab.views.elements import rows_table, sections
from lessonlab.views.recall import RECALL_COLUMNS, recall_rows, recall_summary

_COUNTED = "counted"


class GroupRecallJson(RecallJson):
    sessions: int


class LessonRecallJson(RecallJson):
    lesson: str


class MissJson(Struct):
    session: str
    lesson: str
    cause: str
    group: str


class LibraryRecallJson(GroupRecallJson):
    apart: dict[str, GroupRecallJson]
    unlogged_sessions: int
    lessons: list[LessonRecallJson]
    misses: list[MissJson]


@command("recall")
@all_rows
def recall(call: Invocation, everything: bool) -> None:
    """Compare the lessons that should have fired with those that were logged.

    \b
    lessonlab recall --since 7d
    """
    measured = call.study.recall

    def view() -> RenderableType:
        table = rows_table(RECALL_COLUMNS, recall_rows(measured), None if everything else ROWS)
        return sections(recall_summary(measured), table)

    reply_with_inputs(call, _json(measured, call.study.history), view)


def _json(measured: Recall, history: History) -> LibraryRecallJson:
    apart = {
        group: GroupRecallJson.of(pairs, sessions=measured.sessions[group])
        for group, pairs in measured.groups.items()
        if group != _COUNTED
    }
    lessons = [
        LessonRecallJson.of(pairs, lesson=name)
        for name, pairs in measured.by_lesson[_COUNTED].items()
    ]
    misses = [
        MissJson(session=history.sessions[number].id, lesson=name, cause=cause, group=group)
        for group, pairs in measured.groups.items()
        for number, name, cause in pairs.misses
    ]
    return LibraryRecallJson.of(
        measured.groups[_COUNTED],
        sessions=measured.sessions[_COUNTED],
        apart=apart,
        unlogged_sessions=measured.unlogged_sessions,
        lessons=lessons,
        misses=misses,
    )
