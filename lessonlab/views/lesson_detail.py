"""One lesson in detail."""

from rich.console import RenderableType

from lessonlab.advice.profile import Profile
from lessonlab.evidence.effects import in_a_sentence
from lessonlab.evidence.journal_proxy import PROXY_NOTE
from lessonlab.evidence.study import Study
from lessonlab.evidence.table import Row
from lessonlab.text import count, day, percent
from lessonlab.views.elements import (
    QUIET,
    WARN,
    Cell,
    heading,
    notes,
    plain,
    share,
    signed,
    sparkline,
    stack,
    table,
)
from lessonlab.views.lessons import match_style, rate_cell
from lessonlab.views.recall import causes_of


def trigger_table(profile: Profile) -> RenderableType:
    rows: list[list[Cell]] = []
    for trigger in profile.triggers:
        text = plain(
            trigger.text if trigger.kind == "keyword" else f"{trigger.kind}: {trigger.text}"
        )
        if trigger.ignored_by:
            text.append(f" (ignored by {', '.join(trigger.ignored_by)})", WARN)
        sessions = "" if trigger.rate is None else f"{trigger.sessions:,}"
        rows.append(
            [
                rate_cell(trigger.rate, match_style(trigger.rate)),
                plain(sessions, QUIET),
                text,
            ]
        )
    return (
        table([">Rate", ">Sessions", "Trigger*"], rows, header=False)
        if rows
        else plain("It has no triggers.", QUIET)
    )


def silence(profile: Profile) -> RenderableType | None:
    return notes(
        (f"{runtime} cannot match it: {reason}." for runtime, reason in profile.silent.items()),
        WARN,
    )


def figures(study: Study, row: Row, profile: Profile) -> RenderableType:
    """Every measurement of one lesson, each with its counts, or the reason why it is unknown."""
    name, sessions = row.lesson, len(study.history)
    channels = ", ".join(f"{channel} {n:,}" for channel, n in profile.injections_by_channel.items())
    cost = (
        f"{row.tokens:,} tokens in all; last fired {day(row.last_fired)}" if row.tokens else "none"
    )
    judged = f"precision {share(row.tp, row.tp + row.fp)}, recall {share(row.tp, row.tp + row.fn)}"
    rows = [
        (
            "Matches",
            f"{share(row.matched_sessions or 0, sessions)} {sparkline(row.trend)}"
            if sessions
            else "– no sessions were found",
        ),
        (
            "Injected",
            share(row.injected_sessions or 0, sessions) + (f": {channels}" if channels else ""),
        ),
        ("Cost", cost if sessions else "–"),
        (
            "Scenarios",
            judged if row.tp + row.fp + row.fn else "– none names it, and it fires in none",
        ),
    ]
    if study.has("usage"):
        rows.append(
            (
                "Use",
                share(row.used, row.logged)
                if row.logged
                else "– no logged injection with a transcript",
            )
        )
    if study.has("recall"):
        pairs = study.recall.by_lesson[study.recall.main_group].get(name)
        causes = f"; missed: {causes_of(pairs)}" if pairs and pairs.causes else ""
        rows.append(
            (
                "Recall",
                share(pairs.fired, pairs.should_fire) + causes
                if pairs
                else "– no logged session should have had it",
            )
        )
    if study.has("effects"):
        effect = study.effects.by_name.get(name)
        rows.append(("Effect", in_a_sentence(effect)))
        rows += (
            [("Confound", confound.reason) for confound in effect.confounds]
            if effect and effect.observed.delta is not None
            else []
        )
    if study.has("proxies") and (
        proxy := next((p for p in study.proxies if p.lesson == name), None)
    ):
        rows.append(
            (
                "Journals",
                f"{percent(proxy.rate)} ({count(proxy.entries, 'entry', 'entries')}), "
                f"effectiveness {signed(proxy.delta)}. {PROXY_NOTE}",
            )
        )
    return table(
        ["", "Value*"], ((plain(label, QUIET), value) for label, value in rows), header=False
    )


def title_block(row: Row) -> RenderableType:
    return stack(heading(row.title), plain(f"{row.lesson} · {row.status} · {row.category}", QUIET))
