"""`lessonlab scenario`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from lessonlab.cli.options import command
from lessonlab.errors import LabError, did_you_mean

if TYPE_CHECKING:
    from lessonlab.cli.invocation import Invocation

Texts = tuple[str, ...]


@command("scenario", writes=True)
@click.argument("scenario_id", metavar="ID")
@click.option("--text", help="What the user says.")
@click.option("--name")
@click.option("--expect", multiple=True, metavar="LESSON", help="Should fire. Repeatable.")
@click.option("--forbid", multiple=True, metavar="LESSON", help="Must not fire. Repeatable.")
@click.option("--tag", "tags", multiple=True, help="Repeatable.")
@click.option("--partial/--whole", default=None, help="Judge only the lessons named, or all.")
@click.option("--remove", is_flag=True, help="Delete the scenario.")
def scenario(
    call: Invocation,
    scenario_id: str,
    text: str | None,
    name: str | None,
    expect: Texts,
    forbid: Texts,
    tags: Texts,
    partial: bool | None,
    remove: bool,
) -> None:
    """Create, change or delete one scenario.

    \b
    lessonlab scenario spaces --text "cd fails on a path with spaces" --expect quote-paths
    """
    from lessonlab.changes.scenario_edits import deleting, saving

    scenarios = call.study.suite.files.scenarios
    existing = next((own for own in scenarios if own.id == scenario_id), None)
    if remove:
        if existing is None:
            hint = did_you_mean(scenario_id, [own.id for own in scenarios])
            raise LabError(f"No scenario has the id {scenario_id!r}.{hint}")
        call.write(deleting(call.workbench.plan(), existing))
        return
    given = {
        "id": scenario_id,
        "name": name,
        "session_text": text,
        "expected_lessons": list(expect),
        "forbidden_lessons": list(forbid),
        "tags": list(tags),
    }
    fields: dict[str, object] = {key: value for key, value in given.items() if value}
    if partial is not None:
        fields["partial"] = partial
    call.write(saving(call.workbench.plan(), existing, fields))
