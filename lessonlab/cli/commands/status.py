"""`lessonlab status`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from lessonlab.cli.options import command

if TYPE_CHECKING:
    from lessonlab.cli.invocation import Invocation


@command("status")
def status(call: Invocation) -> None:
    """Show what was found, and where: folders, runtimes, sessions, logs.

    \b
    lessonlab status --all-sessions
    """
    from lessonlab.cli.replies import inputs_reply
    from lessonlab.views.overview import needs, overview

    study, history = call.study, call.study.history
    reply = {
        "workspace": str(call.workspace.root),
        "lesson_folders": list(map(call.workspace.name_of, study.library.folders)),
        "lessons": len(study.library),
        "runtimes_in_use": study.snapshot.in_use,
        "sessions": history.runtimes,
        "session_folders": list(map(str, history.roots)),
        "scenarios": len(study.suite.files.scenarios),
        "inputs": inputs_reply(study.ledger.inputs),
        "needs": needs(study),
    }
    call.reply(reply, lambda: overview(study))
