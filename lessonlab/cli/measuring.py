"""What loo, usage, recall and journals share."""

from msgspec import Struct

from lessonlab.cli.invocation import Invocation, View
from lessonlab.cli.shapes.outcomes import InputJson
from lessonlab.study.caveats import broken_file_notes
from lessonlab.views.elements import sections
from lessonlab.views.overview import inputs_view

ROWS = 20
"""How many are shown without --all."""


class SourcesJson(Struct):
    inputs: list[InputJson]
    simulated: bool


def reply_with_inputs(call: Invocation, data: Struct, view: View) -> None:
    """Print a measurement, and after it what was read, joined and left out."""
    inputs = call.study.ledger.inputs
    simulated = call.workspace.settings.simulated
    if simulated:
        call.note(["This history is simulated."])
    call.note(broken_file_notes(call.study))

    sources = SourcesJson(inputs=[InputJson.of(given) for given in inputs], simulated=simulated)
    call.reply_in_parts([data, sources], lambda: sections(view(), inputs_view(inputs)))
