"""One lesson in detail."""

from rich.console import RenderableType
from rich.text import Text

from lessonlab.advice.lesson_detail import LessonProfile, TriggerRate
from lessonlab.outcomes.effects import in_a_sentence
from lessonlab.outcomes.journals import PROXY_NOTE, Proxy
from lessonlab.outcomes.recall import Recall
from lessonlab.study.study import Study
from lessonlab.study.table import Row
from lessonlab.text import count, day, percent
from lessonlab.views.elements import (
    LABEL_AND_VALUE,
    QUIET,
    WARN,
    Cell,
    Column,
    heading,
    notes,
    number_column,
    plain,
    sections,
    share,
    signed,
    sparkline,
    stack,
    table,
)
from lessonlab.views.estimates import describe_lesson_precision, precision_cell, tokens_cell
from lessonlab.views.followed import breach_report, followed_figures
from lessonlab.views.hits import HitLines
from lessonlab.views.invocations import how_it_loads, recorded_use_figures
from lessonlab.views.lesson_columns import match_style, rate_cell
from lessonlab.views.recall import describe_misses

HITS_SHOWN = 25
_MOST_CHARACTERS = 20_000
_TRIGGER_COLUMNS = (
    Column("Trigger", flexible=True),
    number_column("Match"),
    number_column("Precision"),
    number_column("Sessions"),
    number_column("Tokens"),
)
_BRIEF_COLUMNS = 3


def _trigger_name(trigger: TriggerRate) -> Text:
    kind = "" if trigger.kind == "keyword" else f"{trigger.kind}: "
    text = plain(kind + trigger.text)
    if trigger.ignored_by:
        text.append(f" (ignored by {', '.join(trigger.ignored_by)})", WARN)
    return text


def _trigger_table(profile: LessonProfile, *, brief: bool) -> RenderableType:
    if not profile.triggers:
        return plain("It has no triggers.", QUIET)
    rows: list[list[Cell]] = []
    for trigger in profile.triggers:
        name = _trigger_name(trigger)
        rate = rate_cell(trigger.rate, match_style(trigger.rate))
        right = precision_cell(trigger.estimate)
        sessions = "–" if trigger.rate is None else f"{trigger.sessions:,}"
        rows.append([name, rate, right, sessions, tokens_cell(trigger.tokens)])
    columns = _TRIGGER_COLUMNS[:_BRIEF_COLUMNS] if brief else _TRIGGER_COLUMNS
    return table(columns, (row[: len(columns)] for row in rows))


def triggers(profile: LessonProfile, *, brief: bool = False) -> RenderableType:
    """Show what loads it: its client, the runtimes' triggers, or both. `brief` is narrower."""
    by_client = how_it_loads(profile.document, profile.native) if profile.native else None
    if by_client and not (profile.triggers or profile.silent):
        return by_client
    silence = (f"{runtime} cannot match it: {why}." for runtime, why in profile.silent.items())
    return stack(by_client, notes(silence, WARN), _trigger_table(profile, brief=brief))


def _matches(row: Row, sessions: int) -> str:
    if not sessions:
        return "– no sessions were found"
    return f"{share(row.matched_sessions or 0, sessions)} {sparkline(row.trend)}"


def _injected(row: Row, profile: LessonProfile, sessions: int) -> str:
    injected = share(row.injected_sessions or 0, sessions)
    channels = ", ".join(f"{channel} {n:,}" for channel, n in profile.injections_by_channel.items())
    return f"{injected}: {channels}" if channels else injected


def _arrives(row: Row) -> str:
    injected = row.injected_sessions or 0
    cut = share(row.cut_sessions or 0, injected)
    return f"cut in {cut}, lost in {share(row.lost_sessions, injected)}"


def _right(row: Row) -> str:
    if not row.injected_sessions:
        return "– it is never injected"
    if row.estimate is None and row.wasted_tokens is not None:
        return "– only breaches bring it, which is always right"
    if row.estimate is None:
        return "– still being estimated"
    return f"{describe_lesson_precision(row.estimate)} of {count(row.estimate.hits, 'injection')}"


def _cost(row: Row, sessions: int) -> str:
    if not sessions:
        return "–"
    if not row.tokens:
        return "none"
    cost = f"{row.tokens:,} tokens in all"
    if row.wasted_tokens is not None:
        cost += f", ~{row.wasted_tokens:,} wasted"
    return f"{cost}; last fired {day(row.last_fired)}"


def _scenarios(row: Row) -> str:
    if not row.tp + row.fp + row.fn:
        return "– none names it, and it fires in none"
    return f"precision {share(row.tp, row.tp + row.fp)}, recall {share(row.tp, row.tp + row.fn)}"


def _use(row: Row) -> str:
    if not row.logged:
        return "– no logged injection with a transcript"
    return share(row.used, row.logged)


def _recall(recall: Recall, name: str) -> str:
    pairs = recall.by_lesson[recall.main_group].get(name)
    if not pairs:
        return "– no logged session should have had it"
    fired = share(pairs.fired, pairs.should_fire)
    return f"{fired}; missed: {describe_misses(pairs)}" if pairs.causes else fired


def _journals(proxy: Proxy) -> str:
    entries = count(proxy.entries, "entry", "entries")
    return f"{percent(proxy.rate)} ({entries}), effectiveness {signed(proxy.delta)}. {PROXY_NOTE}"


def _replay_figures(study: Study, row: Row, profile: LessonProfile) -> dict[str, str]:
    sessions = len(study.history)
    known = {"Matches": _matches(row, sessions), "Injected": _injected(row, profile, sessions)}
    if row.cut_sessions or row.lost_sessions:
        known["Arrives"] = _arrives(row)
    known["Precision"] = _right(row)
    known["Cost"] = _cost(row, sessions)
    known["Scenarios"] = _scenarios(row)
    if study.has("usage"):
        known["Use"] = _use(row)
    if study.has("recall"):
        known["Recall"] = _recall(study.recall, row.lesson)
    return known


def _figures(study: Study, row: Row, profile: LessonProfile) -> RenderableType:
    """Show every measurement of one lesson, with its counts or the reason why it is unknown."""
    known: dict[str, str] = {}
    if row.recorded_use and (row.native or row.recorded_use.loads):
        known |= recorded_use_figures(row.recorded_use)
    if row.is_replayed:
        known |= _replay_figures(study, row, profile)
    elif not row.native:
        known["Matches"] = "– no runtime reads it"
    if profile.document.checks:
        known |= followed_figures(row.followed)
    if study.has("effects"):
        effect = study.effects.by_name.get(row.lesson)
        known["Effect"] = in_a_sentence(effect)
        if effect and effect.confounds and effect.observed.delta is not None:
            known["Confound"] = "\n".join(confound.reason for confound in effect.confounds)
    for proxy in study.proxies if study.has("proxies") else ():
        if proxy.lesson == row.lesson:
            known["Journals"] = _journals(proxy)
    rows = ((plain(label, QUIET), plain(value)) for label, value in known.items())
    return table(LABEL_AND_VALUE, rows, header=False)


def _latest_hits(profile: LessonProfile) -> RenderableType | None:
    """List its latest hits with their places; without any, its injections by word overlap."""
    title = "Latest hits" if profile.hits else "Latest injections, by word overlap"
    examples = profile.hits or profile.overlaps
    return stack(heading(title), HitLines(examples, with_places=True)) if examples else None


def lesson_report(
    study: Study, row: Row, profile: LessonProfile, text: str | None
) -> RenderableType:
    """Show all that is known of one lesson, with `text` as its own words."""
    return sections(
        stack(heading(row.title), plain(f"{row.lesson} · {row.status} · {row.category}", QUIET)),
        triggers(profile),
        _figures(study, row, profile),
        plain(text[:_MOST_CHARACTERS]) if text else None,
        breach_report(profile.breaches),
        _latest_hits(profile),
    )
