"""`lessonlab expect`."""

import sys
from typing import Any, Self

import click
from msgspec import UNSET, Struct, UnsetType
from rich.console import RenderableType

from lessonlab.advice.edit.check_effect import find_quoted_commands, measure_check
from lessonlab.changes.check_edits import CheckEdit, CheckValue, written_check
from lessonlab.changes.draft import Draft
from lessonlab.checks.parsing import parse_checks
from lessonlab.cli.invocation import Invocation
from lessonlab.cli.options import all_rows, command, local
from lessonlab.cli.shapes.shape import Shape
from lessonlab.errors import LabError
from lessonlab.lessons import safe_yaml
from lessonlab.replay.occasions import CommandHistory
from lessonlab.study.followed import OccasionExample
from lessonlab.views.check_effect import check_effect_view, check_view, quoted_commands_view
from lessonlab.views.elements import BAD, notes, sections

_EXAMPLES = 5


class OccasionExampleJson(Shape):
    session: str
    line: int
    evidence: str

    @classmethod
    def of(cls, example: OccasionExample, /, **computed: Any) -> Self:
        return super().of(example, session=example.session.id, **computed)


class CheckEffectJson(Shape):
    searched: int
    occasions: int
    broken: int
    sessions: int
    broken_sessions: int
    would_hold: int
    breaches: list[OccasionExampleJson]
    followed: list[OccasionExampleJson]
    held_calls: list[OccasionExampleJson]


class QuotedCommandJson(Shape):
    phrase: str
    uses: int


class ExpectJson(Struct):
    lesson: str
    check: CheckValue
    faults: list[str]
    replay: CheckEffectJson | None
    commands: list[QuotedCommandJson] | UnsetType = UNSET


@command("expect", writes=True)
@click.argument("rule")
@click.argument("check", required=False)
@click.option("--remove", is_flag=True, help="Remove the rule's check.")
@click.option("--commands", is_flag=True, help="List the commands that it quotes and that ran.")
@all_rows
@local
def expect(
    call: Invocation,
    rule: str,
    check: str | None,
    remove: bool,
    commands: bool,
    everything: bool,
    local: bool,
) -> None:
    """Show, set or remove a rule's check, and replay it over past sessions.

    RULE is a lesson, a skill, a scoped rule, or a section such as CLAUDE.md#Formatting.
    CHECK is YAML or JSON, and - reads it from standard input.

    \b
    lessonlab expect CLAUDE.md#Formatting --commands
    lessonlab expect staging '{when: {command: git add}, never: {command: git add .}}' --dry-run
    lessonlab expect staging --remove
    """
    if remove and check is not None:
        raise click.UsageError("Give a check or --remove, not both.")
    lesson = call.study.library.find_rule(rule)
    change = None
    value = written_check(lesson)
    if remove or check is not None:
        edit = CheckEdit.of(lesson, None if check is None else _read(check))
        change = call.workbench.saving(Draft((edit,)), local=local)
        value = edit.after
    checks, faults = ((), ()) if value is None else parse_checks(value)
    history = call.study.history
    quoted = find_quoted_commands(lesson, CommandHistory(history)) if commands else None
    examples = sys.maxsize if everything else _EXAMPLES
    effect = measure_check(history, checks, examples) if checks else None
    reply = ExpectJson(
        lesson=lesson.name,
        check=value,
        faults=[f"{fault.cause}. {fault.cure}" for fault in faults],
        replay=CheckEffectJson.of(effect) if effect and not effect.is_unknown else None,
        commands=UNSET if quoted is None else list(map(QuotedCommandJson.of, quoted)),
    )

    def view() -> RenderableType:
        return sections(
            None
            if change
            else check_view(value, "`lessonlab expect --help` shows how to add one."),
            notes(reply.faults, BAD),
            check_effect_view(effect) if effect else None,
            None if quoted is None else quoted_commands_view(quoted),
        )

    if change:
        call.write(change, reply, view)
    else:
        call.reply(reply, view)


def _read(given: str) -> CheckValue:
    try:
        value = safe_yaml.load(sys.stdin.read() if given == "-" else given)
    except (safe_yaml.YamlProblem, UnicodeError) as problem:
        raise LabError(f"The check is not valid YAML: {problem}.") from None
    if isinstance(value, dict) and list(value) == ["check"]:
        value = value["check"]
    if not value:
        raise LabError("The check is empty. To remove one, use --remove.")
    return value
