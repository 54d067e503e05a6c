"""`lessonlab scenario`."""

import click

from lessonlab.cli.invocation import Invocation
from lessonlab.cli.options import Texts, command
from lessonlab.errors import LabError, did_you_mean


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
    by_id = {known.id: known for known in call.study.suite.files.scenarios}
    existing = by_id.get(scenario_id)
    if remove:
        if existing is None:
            hint = did_you_mean(scenario_id, by_id)
            raise LabError(f"No scenario has the id {scenario_id!r}.{hint}")
        call.write(call.workbench.deleting_scenario(existing))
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
    call.write(call.workbench.saving_scenario(existing, fields))
