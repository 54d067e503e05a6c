"""The command line. A command imports what it needs when it runs, so that each starts quickly."""

import gc
import os
import sys


def main() -> None:
    # The matrices are small: more BLAS threads only slow the start and fight the workers.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(100_000)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    from lessonlab.cli.root import lessonlab

    lessonlab(prog_name="lessonlab")
