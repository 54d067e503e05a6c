"""The command line. A command imports what it needs when it runs, so that each starts quickly."""

import gc
import io
import os
import sys

BAD_INPUT = 2
INTERRUPTED, CLOSED_PIPE = 130, 141
"""What shells report for SIGINT and SIGPIPE. click would give 1, which means a failed gate."""


def main() -> None:
    # The matrices are small: more BLAS threads only slow the start and fight the workers.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(100_000)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    try:
        from lessonlab.cli.root import lessonlab

        lessonlab(prog_name="lessonlab")
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
