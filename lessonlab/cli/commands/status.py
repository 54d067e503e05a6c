"""`lessonlab status`."""

from msgspec import Struct

from lessonlab.cli.invocation import Invocation
from lessonlab.cli.options import command
from lessonlab.cli.shapes.hook import HealthJson
from lessonlab.cli.shapes.outcomes import InputJson
from lessonlab.cli.shapes.shape import iso
from lessonlab.outcomes.hook_log import health_of
from lessonlab.study.caveats import caveats, period_of
from lessonlab.views.elements import sections
from lessonlab.views.hook import health_view
from lessonlab.views.overview import needs, overview


class StatusJson(Struct):
    workspace: str
    lesson_folders: list[str]
    lessons: int
    runtimes_in_use: list[str]
    sessions: dict[str, int]
    first_session: str | None
    last_session: str | None
    session_folders: list[str]
    scenarios: int
    inputs: list[InputJson]
    needs: list[str]
    caveats: list[str]
    hook: HealthJson


@command("status")
def status(call: Invocation) -> None:
    """Show what was found, and where: folders, runtimes, sessions, logs.

    \b
    lessonlab status --all-sessions
    """
    study = call.study
    period = period_of(study.history)
    health = health_of(call.workspace, study.history)
    reply = StatusJson(
        workspace=str(call.workspace.root),
        lesson_folders=[call.workspace.name_of(folder) for folder in study.library.folders],
        lessons=len(study.library),
        runtimes_in_use=[] if study.snapshot.is_for_clients_only else list(study.snapshot.in_use),
        sessions=study.history.runtimes,
        first_session=iso(period.first) if period else None,
        last_session=iso(period.last) if period else None,
        session_folders=[str(root) for root in study.history.roots],
        scenarios=len(study.suite.files.shared),
        inputs=[InputJson.of(given) for given in study.ledger.inputs],
        needs=needs(study),
        caveats=caveats(study),
        hook=HealthJson.of(health),
    )
    call.note(reply.caveats)
    is_of_interest = health.installed_in or health.problems
    hook_view = health_view(health) if is_of_interest else None
    call.reply(reply, lambda: sections(overview(study), hook_view))
