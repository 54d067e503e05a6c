"""The file that the personal hook runs: `python -E -P start.py WORKSPACE STATE`.

Those flags keep the current folder and PYTHONPATH out of Python's path. With `--compile` first,
this is the child that builds the bundle, and it may import all of lessonlab.
"""

import gc
import os
import sys
from importlib import import_module


def _import_own_package() -> None:
    """The folder above it is searched for nothing else, since it may be somebody's workspace."""
    package = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    sys.path.insert(0, os.path.dirname(package))
    import_module("lessonlab")
    del sys.path[0]


if __name__ == "__main__":
    gc.disable()
    _import_own_package()
    if sys.argv[1] == "--compile":
        import_module("lessonlab.runtimes.own_hook.compiling").main(*sys.argv[2:])
    else:
        import_module("lessonlab.hook.live").run_personal(*sys.argv[1:])
