"""How often a rule was followed, and its breaches."""

from collections.abc import Sequence

from rich.console import RenderableType
from rich.text import Text

from lessonlab.study.followed import Followed, OccasionCount, OccasionExample, SessionBreach
from lessonlab.text import count, day, percent
from lessonlab.views.elements import BAD, QUIET, heading, plain, share, short, sparkline, stack

UNSEEN = (
    "A check sees only the main agent's tool calls: not your own commands, nor those of "
    "subagents, git hooks or scripts, nor files that a command reads or writes."
)
TOO_SLOW = "– an `adds` expression of its check is too slow"


def followed_cell(followed: Followed | None) -> Text:
    if followed is None or not followed.occasions:
        return Text("–", QUIET, justify="right")
    return Text(f"{percent(followed.rate)} of {followed.occasions:,}", justify="right")


def _followed(counts: OccasionCount) -> str:
    if not counts.occasions:
        return "no occasion"
    return share(counts.occasions - counts.broken, counts.occasions)


def followed_figures(followed: Followed | None) -> dict[str, str]:
    """Return the figures of a rule that has a check, by their labels."""
    if followed is None:
        return {"Followed": TOO_SLOW}
    known = {"Followed": "– its check has had no occasion"}
    if followed.occasions:
        sessions = f"{followed.broken_sessions:,} of {count(followed.sessions, 'session')}"
        known["Followed"] = f"{_followed(followed)} {sparkline(followed.trend)}"
        known["Broken"] = f"{count(followed.broken, 'time')}, in {sessions}"
    if followed.held:
        known["Held"] = f"{count(followed.held, 'call')}, by the hook"
    if followed.occasions and followed.until_added and followed.since_added:
        known["Added"] = (
            f"{day(followed.added)}. Followed until then: {_followed(followed.until_added)}; "
            f"since: {_followed(followed.since_added)}. An association, not an effect."
        )
    if followed.occasions and followed.in_time is not None:
        in_time = share(followed.in_time, followed.occasions)
        known["In time"] = f"a replay brings it before the occasion in {in_time}"
    return known


def breach_lines(
    breaches: Sequence[OccasionExample], *, with_places: bool = False
) -> RenderableType:
    """List breaches with their evidence. `with_places` names each one's session and line."""

    def describe(breach: OccasionExample) -> Text:
        place = f"{breach.session.id}:{breach.line}\n  " if with_places else ""
        return plain(f"{day(breach.time)} {place}", QUIET).append_text(plain(breach.evidence))

    return stack(*map(describe, breaches))


def breach_report(breaches: Sequence[OccasionExample]) -> RenderableType | None:
    if not breaches:
        return None
    return stack(
        heading("Latest breaches"),
        breach_lines(breaches, with_places=True),
        plain(f"`preview SESSION` replays one. {UNSEEN}", QUIET),
    )


def session_breaches_view(
    breaches: Sequence[SessionBreach], limit: int | None = None
) -> RenderableType | None:
    """List the rules that one session broke."""
    if not breaches:
        return None
    lines = [
        Text.assemble(
            (f"✗ line {breach.line} ", BAD), short(breach.lesson), plain(f": {breach.evidence}")
        )
        for breach in breaches[:limit]
    ]
    return stack(heading(f"Breaches: {len(breaches):,}"), *lines)
