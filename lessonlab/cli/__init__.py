"""The command line."""

import gc
import io
import os
import sys

FAILED_GATE = 1
BAD_INPUT = 2
# What shells report for SIGINT and SIGPIPE. click would give 1, which means a failed gate.
INTERRUPTED = 130
CLOSED_PIPE = 141


def main() -> None:
    if sys.argv[1:3] == ["hook", "run"] and sys.argv[3:] in ([], ["codex"]):
        gc.disable()
        # The shared hook comes here at every tool call, and cannot wait for click to load.
        from lessonlab.hook.live import run_shared

        run_shared(*sys.argv[3:])
    # The matrices are small: more BLAS threads only slow the start and fight the workers.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(1_000_000)  # A large library is many objects and next to no cycles.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    try:
        # Here, so that Ctrl+C during the import prints no traceback.
        from lessonlab.cli.root import lessonlab

        lessonlab(prog_name="lessonlab")
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    finally:
        gc.freeze()  # Python would otherwise sweep every object on its way out.
