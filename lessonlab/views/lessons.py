"""The lesson table's columns, and one lesson in detail."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from rich.console import RenderableType
from rich.text import Text

from lessonlab.advice.broad import BROAD
from lessonlab.advice.profile import Profile
from lessonlab.evidence.effects import in_a_sentence
from lessonlab.evidence.journal_proxy import PROXY_NOTE
from lessonlab.evidence.study import Study
from lessonlab.evidence.table import Row
from lessonlab.text import count, day, percent
from lessonlab.views.elements import (
    BAD,
    QUIET,
    VERDICT_STYLES,
    WARN,
    Cell,
    heading,
    line,
    notes,
    plain,
    share,
    signed,
    sparkline,
    stack,
    table,
)


class Column(NamedTuple):
    title: str
    width: int
    sort: str | None
    cell: Callable[[Row], Text]
    help: str

    @property
    def is_number(self) -> bool:
        return self.title not in ("Trend", "Verdict", "Last fired", "Category")


def _rate(rate: float | None, style: str = "") -> Text:
    return Text(percent(rate), style if rate else QUIET, justify="right")


def _match(row: Row) -> Text:
    if row.match_rate is None and row.journal_rate is not None:
        return Text(f"~{percent(row.journal_rate)}", QUIET, justify="right")
    return _rate(row.match_rate, BAD if (row.match_rate or 0) > BROAD else "")


def _counts(part: int, whole: int, style: str = "") -> Text:
    return Text(f"{part}/{whole}" if whole else "–", style if whole else QUIET, justify="right")


def _loo(row: Row) -> Text:
    doubt = row.confounded and row.loo_delta is not None
    return Text(
        signed(row.loo_delta) + ("?" if doubt else " "),
        QUIET if doubt or row.loo_delta is None else "",
        justify="right",
    )


def _verdict(row: Row) -> Text:
    if row.silent:
        return Text("broken", BAD)
    if row.status != "active":
        return line(row.status, QUIET)
    return Text(row.verdict or "–", VERDICT_STYLES.get(row.verdict or "too-few", ""))


def compact(number: int | None) -> str:
    if not number:
        return "–"
    return (
        f"{number / 1e6:.1f}M"
        if number >= 1e6
        else f"{number / 1e3:.0f}k"
        if number >= 1e4
        else f"{number:,}"
    )


COLUMNS = (
    Column(
        "Match",
        7,
        "match",
        _match,
        "Share of sessions in which a trigger hits text that the runtime reads. Red over 40%. ~ marks a rate in journals, which is a proxy.",
    ),
    Column(
        "Trend",
        6,
        None,
        lambda row: Text(sparkline(row.trend), "cyan"),
        "Match rate from the oldest sessions to the newest, scaled to its own peak.",
    ),
    Column(
        "Inject",
        7,
        "inject",
        lambda row: _rate(row.injection_rate),
        "Share of sessions in which the replay delivers it, after gates, word overlap, ranking and limits.",
    ),
    Column(
        "Prec",
        5,
        "precision",
        lambda row: _counts(row.tp, row.tp + row.fp, WARN if row.fp else ""),
        "Precision: of the scenarios in which it fires, those that expect it.",
    ),
    Column(
        "Use",
        5,
        "use",
        lambda row: _rate(row.use_rate),
        "Share of its logged injections that the agent later referred to. A lower bound.",
    ),
    Column(
        "LOO Δ",
        6,
        "loo",
        _loo,
        "Mean reward with it logged, less the mean without. An association; ? marks a confounded one.",
    ),
    Column(
        "Verdict",
        13,
        "verdict",
        _verdict,
        "From randomized dropout: helpful, harmful, negligible or unclear; else observed-only or too-few. Or its status; broken means no runtime can match it.",
    ),
    Column(
        "Tokens",
        7,
        "tokens",
        lambda row: Text(compact(row.tokens), "" if row.tokens else QUIET, justify="right"),
        "Tokens that its replayed injections cost over all sessions.",
    ),
    Column(
        "Last fired",
        11,
        "last",
        lambda row: Text(day(row.last_fired), QUIET),
        "The day of its latest replayed injection.",
    ),
    Column(
        "Category",
        14,
        None,
        lambda row: line(row.category, QUIET),
        "Its `category` field, else its folder.",
    ),
)


def display_names(names: Sequence[str]) -> dict[str, str]:
    """The shortest ending that tells each lesson apart, without the extension."""

    def ending(name: str, size: int) -> str:
        parts = name.removesuffix("/SKILL.md").removesuffix(".md").split("/")
        return "/".join(parts[-size:])

    shown, size, waiting = {}, 1, list(names)
    while waiting and size < 12:
        groups: dict[str, list[str]] = {}
        for name in waiting:
            groups.setdefault(ending(name, size), []).append(name)
        shown |= {group[0]: text for text, group in groups.items() if len(group) == 1}
        waiting, size = [name for name in waiting if name not in shown], size + 1
    return shown | {name: name for name in waiting}


def lesson_table(rows: Sequence[Row], names: dict[str, str], width: int) -> RenderableType:
    columns = COLUMNS[: 7 if width < 115 else 9]
    cells = (
        [
            line(names[row.lesson], "" if row.status == "active" else QUIET),
            *(c.cell(row) for c in columns),
        ]
        for row in rows
    )
    return table(
        [
            "Lesson*",
            *(">" * c.is_number + c.title for c in columns),
        ],
        cells,
    )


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
                _rate(trigger.rate, BAD if (trigger.rate or 0) > BROAD else ""),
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
    name, sessions = row.lesson, len(study.past.history)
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
        causes = (
            "; missed: " + ", ".join(f"{c} {n:,}" for c, n in pairs.causes.most_common())
            if pairs and pairs.causes
            else ""
        )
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
                f"{percent(proxy.rate)} ({count(proxy.entries, 'entry', 'entries')}), effectiveness {signed(proxy.delta)}. {PROXY_NOTE}",
            )
        )
    return table(
        ["", "Value*"], ((plain(label, QUIET), value) for label, value in rows), header=False
    )


def title_block(row: Row) -> RenderableType:
    return stack(heading(row.title), plain(f"{row.lesson} · {row.status} · {row.category}", QUIET))
