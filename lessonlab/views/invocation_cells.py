"""The lesson table's cells that show a skill's or a rule's recorded use."""

from rich.text import Text

from lessonlab.lessons.native import Mode
from lessonlab.outcomes.invocations import Uptake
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


def _recorded(row: Row) -> Uptake | None:
    """A file that no runtime reads has its recorded use in the replay's columns."""
    return None if row.is_replayed else row.uptake


def trend(row: Row) -> str:
    uptake = _recorded(row)
    return sparkline(uptake.trend if uptake else row.trend)


def tokens(row: Row) -> int | None:
    uptake = _recorded(row)
    return uptake.tokens if uptake and uptake.available else row.tokens


def last_fired(row: Row) -> float | None:
    uptake = _recorded(row)
    return uptake.last_used if uptake else row.last_fired


def invoked(row: Row) -> Text:
    if not (row.uptake and row.uptake.available):
        return Text("–", QUIET, justify="right")
    sessions = len(row.uptake.loads)
    text = Text(f"{sessions:,}", "" if sessions else QUIET, justify="right")
    return text.append(f"/{len(row.uptake.available):,}", QUIET)


def invoked_order(row: Row) -> int | None:
    """A rule that always loads was never picked, so it is left out."""
    if row.native and row.native.mode is Mode.ALWAYS:
        return None
    return len(row.uptake.loads) if row.uptake and row.uptake.available else None


def has_uptake(row: Row) -> bool:
    return row.uptake is not None and bool(
        row.uptake.loads or (row.native and row.uptake.available)
    )


def was_invoked(row: Row) -> bool:
    return row.uptake is not None and row.uptake.is_skill and bool(row.uptake.loads)


def invoked_by(route: Route, row: Row) -> Text:
    if not (row.uptake and was_invoked(row)):
        return Text()
    sessions = row.uptake.sessions_by(route)
    return Text(f"{sessions:,}", "" if sessions else QUIET, justify="right")


def loading(row: Row) -> Text:
    if row.native is None:
        return Text()
    mode = row.native.mode
    words = _MODE_WORDS.get(mode, mode.replace("-", " "))
    return Text(words, WARN if mode.is_misplaced else QUIET)
