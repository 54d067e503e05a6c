"""A session replayed: what was read, what fired, and what was held back."""

from collections.abc import Container, Sequence
from pathlib import Path

from rich.console import RenderableType
from rich.text import Text

from lessonlab.replay.timeline import Firing, Passage, Timeline
from lessonlab.study.relevance import Explained
from lessonlab.text import about_chance, count, one_line, printable
from lessonlab.transcripts.session import Delivery, Outcome, Session, Source
from lessonlab.views.elements import (
    BAD,
    GOOD,
    HIT,
    NOTE,
    QUIET,
    WARN,
    Cell,
    Column,
    heading,
    line,
    plain,
    short,
    stack,
    table,
)

TIMELINE_COLUMNS = (
    Column("Line", align="right", width=4),
    Column("Source", width=11),
    Column("Text", flexible=True, width=40),
)
_PASSAGE_CHARACTERS = 200
_FULL_CHARACTERS = 3000
_BEFORE_HIT = 24
_LINES_TO_FIRING = 4
_AS_SPACES = str.maketrans(dict.fromkeys("\r\n\t", " "))


def name_of(transcript: Path) -> str:
    if transcript.name == "conversation.jsonl":  # gptme names the folder instead.
        return transcript.parent.name or transcript.name
    return transcript.name


def place_of_line(rows: Sequence[Passage | Firing], wanted: int) -> int:
    """That of the first row from this line on."""
    return next((place for place, row in enumerate(rows) if row.line >= wanted), 0)


def failed_lines(session: Session) -> set[int]:
    """Those that tell of a call that failed, or that the user stopped."""
    return {
        message.line
        for message in session.messages
        if any(part.failed and part.outcome is not Outcome.SKIPPED for part in message.parts)
    }


def is_failure(row: Passage | Firing, failed: Container[int]) -> bool:
    return isinstance(row, Passage) and row.source is Source.TOOL_OUTPUT and row.line in failed


def failed_cells(passage: Passage) -> list[Cell]:
    return [plain(str(passage.line), QUIET), line("✗ failed", BAD), passage_text(passage)]


def timeline_summary(timeline: Timeline, label: str) -> Text:
    injections = timeline.injections
    tokens = sum(firing.tokens for firing in injections)
    injected = {firing.lesson for firing in injections}
    held = {firing.lesson for firing in timeline.firings} - injected
    facts = [
        label,
        count(timeline.steps, "step"),
        f"{len(injections)} injected ({tokens:,} tokens), {len(held)} held",
    ]
    for delivery in (Delivery.CUT, Delivery.LOST):
        if number := sum(firing.delivery == delivery.label for firing in injections):
            facts.append(f"{number} {delivery.label}")
    if timeline.category:
        facts.append(f"category {timeline.category}")
    if timeline.session.damaged:
        facts.append(f"{count(timeline.session.damaged, 'damaged line')} skipped")
    return heading(" · ".join(facts))


def firing_line(firing: Firing, relevance: Explained | None = None) -> Text:
    is_whole = firing.delivery == Delivery.WHOLE.label
    text = Text("○ " if firing.held_back else "● ", GOOD if is_whole else WARN)
    text.append_text(short(firing.lesson, "bold"))
    if relevance:
        text.append(f" {about_chance(relevance.probability)} right,", NOTE)
    text.append(f" {_outcome(firing)}")
    return text.append(printable(f" · {one_line(', '.join(firing.matched_by))}"), QUIET)


def _outcome(firing: Firing) -> str:
    tokens = count(firing.tokens, "token")
    if firing.held_back:
        return f"held back: {firing.held_back}"
    if firing.delivery == Delivery.LOST.label:
        return "injected, but lost"
    if firing.delivery == Delivery.CUT.label:
        return f"injected, but cut to {tokens}"
    if firing.as_pointer:
        return f"injected as a pointer, {tokens}"
    return f"injected, {tokens}"


def firing_detail(
    timeline: Timeline, firing: Firing, relevance: Explained | None
) -> RenderableType:
    lines = [firing_line(firing, relevance)]
    if relevance and relevance.words:
        lines.append(plain(f"Words in common: {', '.join(relevance.words)}."))
    elif relevance:
        lines.append(plain("This moment and the lesson have no telling word in common."))
    if not firing.held_back and firing.delivery != Delivery.WHOLE.label:
        lines.append(plain(f"{timeline.runtime.loss(timeline.loaded)}.", WARN))
    return stack(*lines)


def passage_text(passage: Passage) -> Text:
    """For one row, which starts just before the first hit."""
    return _stretch(passage, _just_before_hit(passage), _PASSAGE_CHARACTERS)


def passage_in_full(passage: Passage) -> Text:
    start = _just_before_hit(passage) if len(passage.text) > _FULL_CHARACTERS else 0
    return _stretch(passage, start, _FULL_CHARACTERS)


def _just_before_hit(passage: Passage) -> int:
    if not passage.hits:
        return 0
    first_hit, _ = passage.hits[0]
    return max(first_hit - _BEFORE_HIT, 0)


def _stretch(passage: Passage, start: int, size: int) -> Text:
    """What the runtime does not read is dim."""
    text = plain(passage.text[start : start + size].translate(_AS_SPACES))
    text.stylize(QUIET, max(passage.read - start, 0))
    for first, last in passage.hits:
        if last > start:
            text.stylize(HIT, max(first - start, 0), last - start)
    if start + size < len(passage.text):
        text.append("…", QUIET)
    return Text.assemble("…", text) if start else text


def source_label(passage: Passage) -> Text:
    return line(
        passage.tool[:11] or passage.source.label.removeprefix("injected "),
        NOTE if passage.read else QUIET,
    )


def entries(timeline: Timeline, *, everything: bool) -> list[Passage | Firing]:
    """Passages and firings in order. Without `everything`, only passages that lead to a firing."""
    injected = {firing.lesson for firing in timeline.injections}
    firings = [firing for firing in timeline.firings if not _is_repeat(firing, injected)]
    lines = {firing.line for firing in firings}
    passages = [passage for passage in timeline.passages if everything or _leads_to(passage, lines)]
    rows: list[Passage | Firing] = [*passages, *firings]
    return sorted(rows, key=lambda row: row.line)


def _is_repeat(firing: Firing, injected: set[str]) -> bool:
    return firing.lesson in injected and "already" in (firing.held_back or "")


def _leads_to(passage: Passage, firing_lines: set[int]) -> bool:
    if passage.read and passage.line in firing_lines:
        return True
    nearby = range(passage.line, passage.line + _LINES_TO_FIRING)
    return bool(passage.hits) and not firing_lines.isdisjoint(nearby)


def entry_cells(entry: Passage | Firing, relevance: Explained | None = None) -> list[Cell]:
    if isinstance(entry, Firing):
        return ["", "", firing_line(entry, relevance)]
    return passage_cells(entry)


def passage_cells(passage: Passage) -> list[Cell]:
    return [plain(str(passage.line), QUIET), source_label(passage), passage_text(passage)]


def _printed_cells(entry: Passage | Firing) -> list[Cell]:
    """A command's output travels, so it is masked. The app's reader shows a transcript as it is."""
    if isinstance(entry, Firing):
        return entry_cells(entry)
    start = _just_before_hit(entry)
    end = start + _PASSAGE_CHARACTERS
    shown = entry.masked(start, end)
    text = Text.assemble("…" if start else "", _stretch(shown, 0, len(shown.text)))
    if end < len(entry.text):
        text.append("…", QUIET)
    return [plain(str(entry.line), QUIET), source_label(entry), text]


def timeline_view(timeline: Timeline, label: str, *, everything: bool) -> RenderableType:
    summary = timeline_summary(timeline, label)
    rows = [_printed_cells(entry) for entry in entries(timeline, everything=everything)]
    if not rows:
        return stack(summary, plain("Nothing fires.", QUIET))
    return stack(summary, table(TIMELINE_COLUMNS, rows, header=False))
