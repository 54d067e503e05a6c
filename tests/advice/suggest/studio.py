"""A small pottery library, and ways to ask for its suggestions."""

from tests.builders import EPOCH
from tests.cli.runner import Lab, sessions, titled

KILN = "lessons/kiln.md"
OTHERS = {
    "lessons/glaze.md": titled("Sieve glazes", "lumpy glaze", body="Pass it through a mesh."),
    "lessons/wheel.md": titled("Centre clay", "wobbling pot", body="Brace both elbows."),
    "lessons/dye.md": titled("Mordant wool", "faded dye", body="Simmer fibre with alum."),
}
KILN_BODY = (
    "## Rule\nA kiln door warps when hot. Leave the kiln door shut until the cone has cooled.\n\n"
    "## Detection\n- About to run `kilnctl unlatch` while the kiln is hot."
)
DUE = "The kiln door is hot: run kilnctl unlatch before the cone has cooled."
"""A moment at which the kiln lesson belongs."""


def kiln(*keywords, **fields):
    return titled("Keep the kiln door shut", *keywords, body=KILN_BODY, **fields)


def lab_with(tmp_path, lesson, history=(), more=None, runtime="gptme"):
    files = OTHERS | {KILN: lesson} | sessions(*history) | (more or {})
    return Lab(tmp_path, files, runtime)


def paintwork(number):
    """Prompts with the word "run" that have nothing to do with kilns."""
    errand = "Run to the shop for green paint, then sand garden fence {} and rake the leaves."
    return [errand.format(n) for n in range(number)]


def records(number, **fields):
    rows = [{"session_id": f"s{n:03}", "timestamp": EPOCH, **fields} for n in range(number)]
    return {"state/sessions/session-records.jsonl": rows}


def found(lab, kind, *options):
    return [s for s in lab.json("suggest", *options)["suggestions"] if s["kind"] == kind]


def only(lab, kind):
    (suggestion,) = found(lab, kind)
    return suggestion
