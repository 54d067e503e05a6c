"""What a check finds in past sessions, as the editor and `expect` show it."""

from collections.abc import Sequence

import yaml
from rich.console import RenderableType
from rich.text import Text

from lessonlab.advice.edit.check_effect import CheckEffect
from lessonlab.replay.occasions import Completion
from lessonlab.replay.session_names import short_id
from lessonlab.study.followed import OccasionExample
from lessonlab.text import count, day, percent
from lessonlab.views.elements import (
    BAD,
    GOOD,
    QUIET,
    WARN,
    Column,
    heading,
    line,
    number_column,
    plain,
    sections,
    stack,
    table,
)


def check_view(value: object, advice: str) -> RenderableType:
    """Show a check as YAML, or say that there is none and how to add one."""
    if value is None:
        return plain(f"It has no check. {advice}", QUIET)
    text = yaml.safe_dump(
        {"check": value}, default_flow_style=None, sort_keys=False, allow_unicode=True
    )
    return plain(text.rstrip())


def check_effect_view(effect: CheckEffect) -> RenderableType:
    """Show the counts, then examples of breaches, of held calls and of following."""
    held = [] if effect.held_calls == effect.breaches else effect.held_calls
    return sections(
        stack(*check_summary(effect)),
        _examples("Broken", "✗", BAD, effect.breaches),
        _examples("Would have been held", "!", WARN, held),
        _examples("Followed", "✓", GOOD, effect.followed),
    )


def check_summary(effect: CheckEffect) -> list[Text]:
    """Say in a line or two how often the rule applied, was broken, and would have been held."""
    if effect.is_unknown:
        return [plain("An `adds` expression is too slow, so the figures are unknown.", WARN)]
    if not effect.searched:
        return [plain("No session was found to replay the check over.", QUIET)]
    if not effect.occasions:
        return [plain(f"No occasion in {count(effect.searched, 'session')}.", WARN)]
    followed = percent(1 - effect.broken / effect.occasions)
    lines = [
        plain(
            f"Followed {followed}: broken on {effect.broken:,} of "
            f"{count(effect.occasions, 'occasion')}, in {effect.broken_sessions:,} of "
            f"{count(effect.sessions, 'session')}."
        )
    ]
    calls = count(effect.would_hold, "past call")
    if effect.holds:
        lines.append(plain(f"The hold would have stopped {calls}, each at a breach.", WARN))
    elif effect.would_hold:
        lines.append(plain(f"`hold: true` would have stopped {calls}.", QUIET))
    return lines


def _examples(
    title: str, sign: str, style: str, examples: Sequence[OccasionExample]
) -> RenderableType | None:
    rows = []
    for example in examples:
        row = line(sign, style)
        place = f"{short_id(example.session.id)}:{example.line}"
        row.append_text(plain(f" {day(example.time)} {place} ", QUIET))
        row.append_text(line(example.evidence, "default"))
        rows.append(row)
    return stack(heading(title), *rows) if rows else None


def quoted_commands_view(commands: Sequence[Completion]) -> RenderableType:
    if not commands:
        return plain("The rule quotes no command that a past session ran.", QUIET)
    columns = [Column("Quoted command", flexible=True), number_column("Runs")]
    return table(columns, ([each.phrase, f"{each.uses:,}"] for each in commands))
