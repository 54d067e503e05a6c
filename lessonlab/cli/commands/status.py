"""`lessonlab status`."""

from msgspec import Struct

from lessonlab.cli.invocation import Invocation
from lessonlab.cli.options import command
from lessonlab.cli.shapes.evidence import InputJson
from lessonlab.views.overview import needs, overview


class StatusJson(Struct):
    workspace: str
    lesson_folders: list[str]
    lessons: int
    runtimes_in_use: list[str]
    sessions: dict[str, int]
    session_folders: list[str]
    scenarios: int
    inputs: list[InputJson]
    needs: list[str]


@command("status")
def status(call: Invocation) -> None:
    """Show what was found, and where: folders, runtimes, sessions, logs.

    \b
    lessonlab status --all-sessions
    """
    study = call.study
    reply = StatusJson(
        workspace=str(call.workspace.root),
        lesson_folders=[call.workspace.name_of(folder) for folder in study.library.folders],
        lessons=len(study.library),
        runtimes_in_use=list(study.snapshot.in_use),
        sessions=study.history.runtimes,
        session_folders=[str(root) for root in study.history.roots],
        scenarios=len(study.suite.files.scenarios),
        inputs=[InputJson.of(given) for given in study.ledger.inputs],
        needs=needs(study),
    )
    call.reply(reply, lambda: overview(study))
