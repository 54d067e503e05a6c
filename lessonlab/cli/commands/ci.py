"""`lessonlab ci`."""

import io
import json
from contextlib import nullcontext, redirect_stdout

import click
from msgspec import Struct

from lessonlab.cli import FAILED_GATE
from lessonlab.cli.commands.check import check
from lessonlab.cli.commands.eval import evaluate
from lessonlab.cli.invocation import Invocation
from lessonlab.cli.options import command
from lessonlab.cli.shapes.shape import as_json
from lessonlab.scenarios.baseline import read_baseline


class CiJson(Struct):
    passes: bool
    check: object
    eval: object = None


@command("ci")
def ci(call: Invocation) -> None:
    """Run `check`, and `eval` if there are scenarios. Exits 1 if either fails.

    It needs no transcripts, so it suits CI and a pre-commit hook.

    \b
    lessonlab ci
    """
    scenarios = call.study.suite.files
    gates = [check, evaluate] if scenarios.shared or scenarios.problems else [check]
    if scenarios.shared and read_baseline(call.workspace) is None:
        call.note(["No baseline, so no regression can show. Run `lessonlab eval --save-baseline`."])
    replies: dict[str, object] = {}
    passes = True
    for gate in gates:
        printed = io.StringIO()
        with redirect_stdout(printed) if call.as_json else nullcontext():
            passes &= _passes(gate)
        replies[str(gate.name)] = json.loads(printed.getvalue() or "null")
    if call.as_json:
        click.echo(as_json(CiJson(passes, **replies)))
    if not passes:
        raise SystemExit(FAILED_GATE)


def _passes(gate: click.Command) -> bool:
    """Run a command with this one's options."""
    try:
        click.get_current_context().forward(gate)
    except SystemExit as stop:
        if stop.code != FAILED_GATE:
            raise
        return False
    return True
