"""The lesson table's cells that show a skill's or a rule's recorded use."""

from rich.text import Text

from lessonlab.lessons.native import Mode
from lessonlab.outcomes.invocations import RecordedUse
from lessonlab.study.table import Row
from lessonlab.transcripts.guidance import Route
from lessonlab.views.elements import QUIET, WARN, sparkline

_MODE_WORDS = {
    Mode.OFFERED: "on offer",
    Mode.USER_ONLY: "you only",
    Mode.SCOPED: "by paths",
    Mode.FOREIGN: "OpenHands",
}
"""Other modes go by their own names."""


def _recorded(row: Row) -> RecordedUse | None:
    """A file that no runtime reads has its recorded use in the replay's columns."""
    return None if row.is_replayed else row.recorded_use


def trend(row: Row) -> str:
    recorded_use = _recorded(row)
    return sparkline(recorded_use.trend if recorded_use else row.trend)


def tokens(row: Row) -> int | None:
    recorded_use = _recorded(row)
    return recorded_use.tokens if recorded_use and recorded_use.available else row.tokens


def last_fired(row: Row) -> float | None:
    recorded_use = _recorded(row)
    return recorded_use.last_used if recorded_use else row.last_fired


def invoked(row: Row) -> Text:
    if not (row.recorded_use and row.recorded_use.available):
        return Text("–", QUIET, justify="right")
    sessions = len(row.recorded_use.loads)
    text = Text(f"{sessions:,}", "" if sessions else QUIET, justify="right")
    return text.append(f"/{len(row.recorded_use.available):,}", QUIET)


def invoked_order(row: Row) -> int | None:
    """A rule that always loads was never picked, so it is left out."""
    if row.native and row.native.mode is Mode.ALWAYS:
        return None
    return len(row.recorded_use.loads) if row.recorded_use and row.recorded_use.available else None


def has_recorded_use(row: Row) -> bool:
    return row.recorded_use is not None and bool(
        row.recorded_use.loads or (row.native and row.recorded_use.available)
    )


def was_invoked(row: Row) -> bool:
    return (
        row.recorded_use is not None and row.recorded_use.is_skill and bool(row.recorded_use.loads)
    )


def invoked_by(route: Route, row: Row) -> Text:
    if not (row.recorded_use and was_invoked(row)):
        return Text()
    sessions = row.recorded_use.sessions_by(route)
    return Text(f"{sessions:,}", "" if sessions else QUIET, justify="right")


def loading(row: Row) -> Text:
    if row.native is None:
        return Text()
    mode = row.native.mode
    words = _MODE_WORDS.get(mode, mode.replace("-", " "))
    return Text(words, WARN if mode.is_misplaced else QUIET)
