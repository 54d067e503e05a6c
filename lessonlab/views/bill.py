"""What a session pays, and what moving a section into a lesson would change."""

from collections.abc import Sequence

from rich.console import RenderableType
from rich.text import Text

from lessonlab.advice.demotion import Outcome
from lessonlab.evidence.bill import Bill, Charge, Need
from lessonlab.replay.history import History
from lessonlab.replay.shard import SessionInfo
from lessonlab.text import count, day, percent
from lessonlab.views.changes import labelled
from lessonlab.views.elements import (
    BAD,
    GOOD,
    QUIET,
    Cell,
    Column,
    heading,
    line,
    number_column,
    plain,
    stack,
    table,
)

COLUMNS = (Column("Paid for", flexible=True), number_column("Tokens"), number_column("Relevant in"))
LIMIT = (
    "~ is an estimate from shared words. A style or safety rule applies everywhere and shares "
    "no words with any moment, so a low share does not make it dispensable."
)
_MISSES_SHOWN = 3


def bill_title(bill: Bill) -> Text:
    title = heading(f"A {bill.client} session pays about {count(round(bill.tokens), 'token')}")
    sessions = count(bill.sessions, "session") if bill.sessions else "no session was found"
    return title.append(f" ({sessions})", f"not bold {QUIET}")


def other_rows(bill: Bill) -> list[list[Cell]]:
    """What is paid for beside the always-loaded files."""
    return [_injected_cells(bill)]


def _injected_cells(bill: Bill) -> list[Cell]:
    injected = bill.injected
    label = line("").append("Injected lessons", "bold")
    if injected.tokens is None:
        return [label.append(f": {injected.why_unknown}", QUIET), "–", ""]
    return [label, f"{injected.tokens:,.0f}", ""]


def charge_cells(charge: Charge) -> list[Cell]:
    label = line(charge.file, "bold")
    if section := charge.section:
        label = line("").append("  " * (1 + len(section.parents))).append_text(line(section.title))
    return [label, f"{charge.tokens:,}", _need_cell(charge.need)]


def _need_cell(need: Need | None) -> Text:
    if need is None or not need.searched:
        return Text("–", QUIET)
    counts = f"{len(need.relevant):,}/{need.searched:,}"
    widest = 2 * len(f"{need.searched:,}") + 1
    return Text(f"~{percent(need.share)} ").append(counts.rjust(widest), QUIET)


def largest(bill: Bill, limit: int | None) -> list[Charge]:
    """Every file, and the largest sections, in the files' order."""
    sections = [charge for charge in bill.charges if charge.section]
    kept = sorted(sections, key=lambda charge: -charge.tokens)[:limit]
    return [charge for charge in bill.charges if charge.section is None or charge in kept]


def bill_view(bill: Bill, limit: int | None) -> RenderableType:
    shown = largest(bill, limit)
    rows = [*other_rows(bill), *map(charge_cells, shown)]
    more = None
    if hidden := len(bill.charges) - len(shown):
        more = plain(f"… and {count(hidden, 'smaller section')} (--all)", QUIET)
    return stack(bill_title(bill), table(COLUMNS, rows), more)


def bill_footnote(bills: Sequence[Bill]) -> RenderableType | None:
    if not any(bill.searched and bill.charges for bill in bills):
        return None
    offer = "`lessonlab demote SECTION --dry-run` tries a section as a lesson."
    return stack(plain(LIMIT, QUIET), plain(offer, QUIET))


def outcome_view(outcome: Outcome, history: History) -> RenderableType:
    if outcome.tokens_saved is None:
        return stack(
            labelled("Saves", f"at most {count(outcome.tokens, 'token')} a session"),
            labelled("Reaches", "– no session was found to replay"),
            plain(LIMIT, QUIET),
        )
    arrives = f"in {outcome.injected:,} of {count(outcome.sessions, 'session')}"
    missed = (history.sessions[number] for number in outcome.missed[:_MISSES_SHOWN])
    return stack(
        _saving_line(outcome.tokens, outcome.tokens_saved),
        labelled("Arrives", arrives).append(", from its trigger on", QUIET),
        _reach_line(outcome),
        *map(_missed_line, missed),
        plain(LIMIT, QUIET),
    )


def _missed_line(session: SessionInfo) -> Text:
    return labelled("", "").append_text(line(f"{day(session.ended)} {session.opening}", QUIET))


def _saving_line(tokens: int, saved: float) -> Text:
    if saved < 1:
        return labelled("Saves", "").append("nothing: the lesson costs as much or more", BAD)
    text = labelled("Saves", "").append(f"{saved:,.0f}", f"bold {GOOD}")
    return text.append(f" of its {count(tokens, 'token')} a session")


def _reach_line(outcome: Outcome) -> Text:
    need = outcome.need
    if not len(need.relevant):
        return labelled("Reaches", "– no session shares enough words with it to tell")
    relevant = count(len(need.relevant), "relevant session")
    text = labelled("Reaches", f"{outcome.reached:,} of ~{relevant}, and ")
    text.append(f"misses {len(outcome.missed):,}", f"bold {BAD}" if outcome.missed else "")
    if need.searched < outcome.sessions:
        text.append(f" ({need.searched:,} searched)", QUIET)
    return text
