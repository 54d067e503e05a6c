"""A session replayed: what was read, what fired, and what was held back."""

from collections.abc import Sequence
from pathlib import Path

from rich.console import RenderableType
from rich.text import Text

from lessonlab.advice.why_not import WhyNot, word_reasons
from lessonlab.matching.relevance.score import LIKELY_RIGHT
from lessonlab.replay.timeline import Firing, Passage, Timeline
from lessonlab.study.relevance import Explained
from lessonlab.text import about_chance, count
from lessonlab.transcripts.session import Delivery
from lessonlab.views.elements import (
    BAD,
    GOOD,
    HIT,
    LABEL_AND_VALUE,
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
from lessonlab.views.hits import hit_line

_SOURCE_WIDTH = 11
TIMELINE_COLUMNS = (
    Column("Line", align="right", width=4),
    Column("Source", width=_SOURCE_WIDTH),
    Column("Text", flexible=True, width=40),
)
_PASSAGE_CHARACTERS = 200
_FULL_CHARACTERS = 3000
_BEFORE_HIT = 24
_LINES_TO_FIRING = 4
_AS_SPACES = str.maketrans(dict.fromkeys("\r\n\t", " "))


def transcript_name(transcript: Path) -> str:
    if transcript.name == "conversation.jsonl":  # gptme names the folder instead.
        return transcript.parent.name or transcript.name
    return transcript.name


def place_of_line(rows: Sequence[Passage | Firing], wanted: int) -> int:
    """Find the first row from this line on."""
    return next((place for place, row in enumerate(rows) if row.line >= wanted), 0)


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


def looks_wrong(relevance: Explained | None) -> bool:
    return relevance is not None and relevance.probability < LIKELY_RIGHT


def firing_line(firing: Firing, relevance: Explained | None = None) -> Text:
    """Say what became of a firing. It is green only if it arrives whole and looks right."""
    if firing.held_back or relevance is None:
        style = QUIET
    elif looks_wrong(relevance):
        style = BAD
    else:
        style = GOOD if firing.delivery == Delivery.WHOLE.label else WARN
    text = Text("○ " if firing.held_back else "● ", style)
    text = Text.assemble(text, short(firing.lesson, "bold" if style == QUIET else f"bold {style}"))
    if relevance:
        verdict = "looks wrong" if looks_wrong(relevance) else "looks right"
        text.append(f" {verdict} ({about_chance(relevance.probability)}),", style)
    text.append(f" {_outcome(firing)} · ")
    return text.append_text(line(word_reasons(firing.matched_by), QUIET))


def why_view(why: WhyNot, width: int) -> RenderableType:
    """Say why a lesson fires or not. For a miss, set its closest trigger against the text."""
    rows: list[list[Cell]] = []
    if miss := why.nearest:
        unread = "" if miss.is_read else ", not read"
        place = Text(f"line {miss.passage.line}{unread}: ", QUIET)
        rows.append(["Closest", hit_line(miss.excerpt, width - len("Triggers  "), [place])])
    closest = miss.closest.trigger if miss else None
    triggers = sorted((trigger.text for trigger in why.triggers), key=lambda own: own != closest)
    if triggers:
        listed = (line(f'"{text}"', "bold" if text == closest else QUIET) for text in triggers)
        rows.append(["Triggers", Text(", ").join(listed)])
    answer = Text.assemble(short(why.lesson, f"bold {NOTE}"), ": ", plain(why.reason))
    return stack(answer, table(LABEL_AND_VALUE, rows, header=False) if rows else None)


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
    elif looks_wrong(relevance):
        lines.append(plain("This moment and the lesson have no telling word in common."))
    if not firing.held_back and firing.delivery != Delivery.WHOLE.label:
        lines.append(plain(f"{timeline.runtime.loss(timeline.loaded)}.", WARN))
    return stack(*lines)


def passage_in_full(passage: Passage) -> Text:
    start = _just_before_hit(passage) if len(passage.text) > _FULL_CHARACTERS else 0
    return _stretch(passage, start, _FULL_CHARACTERS)


def _just_before_hit(passage: Passage) -> int:
    if not passage.hits:
        return 0
    first_hit, _ = passage.hits[0]
    return max(first_hit - _BEFORE_HIT, 0)


def _stretch(passage: Passage, start: int, size: int) -> Text:
    """Show a part of a passage. What the runtime does not read is dim."""
    text = plain(passage.text[start : start + size].translate(_AS_SPACES))
    text.stylize(QUIET, max(passage.read - start, 0))
    for first, last in passage.hits:
        if last > start:
            text.stylize(HIT, max(first - start, 0), last - start)
    if start + size < len(passage.text):
        text.append("…", QUIET)
    return Text.assemble("…", text) if start else text


def entries(timeline: Timeline, *, everything: bool) -> list[Passage | Firing]:
    """List passages and firings in order. Without `everything`, only what leads to a firing."""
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


def entry_cells(
    entry: Passage | Firing, relevance: Explained | None = None, *, failed: bool = False
) -> list[Cell]:
    if isinstance(entry, Firing):
        return ["", "", firing_line(entry, relevance)]
    name = entry.tool or entry.source.label.removeprefix("injected ")
    source = line("✗ failed", BAD) if failed else line(name, NOTE if entry.read else QUIET)
    source.truncate(_SOURCE_WIDTH, overflow="ellipsis")
    text = _stretch(entry, _just_before_hit(entry), _PASSAGE_CHARACTERS)
    return [plain(str(entry.line), QUIET), source, text]


def _printed_cells(entry: Passage | Firing) -> list[Cell]:
    """Mask a row, since a command's output travels. The app shows a transcript as it is."""
    *cells, text = entry_cells(entry)
    if isinstance(entry, Passage):
        start = _just_before_hit(entry)
        end = start + _PASSAGE_CHARACTERS
        shown = entry.masked(start, end)
        more = "…" if end < len(entry.text) else ""
        text = Text.assemble("…" if start else "", _stretch(shown, 0, len(shown.text)), more)
    return [*cells, text]


def timeline_view(timeline: Timeline, label: str, *, everything: bool) -> RenderableType:
    summary = timeline_summary(timeline, label)
    rows = [_printed_cells(entry) for entry in entries(timeline, everything=everything)]
    if not rows:
        return stack(summary, plain("Nothing fires.", QUIET))
    return stack(summary, table(TIMELINE_COLUMNS, rows, header=False))
