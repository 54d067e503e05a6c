"""A session replayed: what was read, what fired, and what was held back."""

from collections import defaultdict

from rich.console import RenderableType
from rich.text import Text

from lessonlab.replay.timeline import Firing, Passage, Timeline
from lessonlab.text import count, one_line, printable
from lessonlab.views.elements import (
    GOOD,
    HIT,
    NOTE,
    QUIET,
    WARN,
    heading,
    line,
    plain,
    short,
    stack,
    table,
)

_PASSAGE_CHARACTERS = 200


def timeline_summary(timeline: Timeline, label: str) -> Text:
    injections = timeline.injections
    tokens = sum(firing.tokens for firing in injections)
    held = {f.lesson for f in timeline.firings} - {f.lesson for f in injections}
    facts = [
        label,
        count(timeline.steps, "step"),
        f"{len(injections)} injected ({tokens:,} tokens), {len(held)} held",
    ]
    facts += [f"category {timeline.category}"] if timeline.category else []
    facts += (
        [f"{count(timeline.session.damaged, 'damaged line')} skipped"]
        if timeline.session.damaged
        else []
    )
    return heading(" · ".join(facts))


def firing_line(firing: Firing) -> Text:
    text = Text("○ " if firing.held_back else "● ", WARN if firing.held_back else GOOD)
    text.append_text(short(firing.lesson, "bold"))
    text.append(
        f" held back: {firing.held_back}"
        if firing.held_back
        else f" injected, {count(firing.tokens, 'token')}"
    )
    return text.append(printable(f" · {one_line(', '.join(firing.matched_by))}"), QUIET)


def passage_text(passage: Passage, size: int = _PASSAGE_CHARACTERS) -> Text:
    """The part around its first hit. What the runtime does not read is dim."""
    start = max(passage.hits[0][0] - 40, 0) if passage.hits and len(passage.text) > size else 0
    shown = passage.text[start : start + size]
    text = Text(printable(shown.replace("\r", " ").replace("\n", " ").replace("\t", " ")))
    text.stylize(QUIET, max(passage.read - start, 0))
    for first, last in passage.hits:
        if last > start:
            text.stylize(HIT, max(first - start, 0), last - start)
    return Text.assemble(
        "…" if start else "", text, ("…" if start + size < len(passage.text) else "", QUIET)
    )


def source_label(passage: Passage) -> Text:
    return line(
        passage.tool[:11] or passage.source.label.removeprefix("injected "),
        NOTE if passage.read else QUIET,
    )


def entries(timeline: Timeline, *, everything: bool) -> list[Passage | Firing]:
    """In order. Without `everything`, only the passages with a hit or a firing."""
    fired: dict[int, list[Firing]] = defaultdict(list)
    injected = {firing.lesson for firing in timeline.injections}
    for firing in timeline.firings:
        if not (firing.held_back and firing.lesson in injected and "already" in firing.held_back):
            fired[firing.line].append(firing)
    passages = [
        p
        for p in timeline.passages
        if everything or (p.line in fired and p.read) or (p.hits and _leads_to(p, fired))
    ]
    rows: list[Passage | Firing] = [
        *passages,
        *(firing for own in fired.values() for firing in own),
    ]
    return sorted(rows, key=lambda row: row.line)


def _leads_to(passage: Passage, fired: dict[int, list[Firing]]) -> bool:
    return any(passage.line + ahead in fired for ahead in range(4))


def timeline_view(timeline: Timeline, label: str, *, everything: bool) -> RenderableType:
    rows = [
        ["", "", firing_line(entry)]
        if isinstance(entry, Firing)
        else [plain(str(entry.line), QUIET), source_label(entry), passage_text(entry)]
        for entry in entries(timeline, everything=everything)
    ]
    body = (
        table([">Line", "Source", "Text*"], rows, header=False)
        if rows
        else plain("Nothing fires.", QUIET)
    )
    return stack(timeline_summary(timeline, label), body)
