"""Whether the registered match-lessons.py is the program that the replay copies."""

import hashlib
import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from lessonlab.runtimes.claude_code.hook import line_in
from lessonlab.runtimes.model import Problem
from lessonlab.workspace.claude_settings import Handler

COMMAND_MARK = "match-lessons"
REVISION = "aabb1db"
_REVISION_SHA256 = "96cb753a62e3951e003c593ba662c19ebe5be2cb002337055f05870a8ae557a5"
_PYTHON = re.compile(r"python[\d.]*(?:\.exe)?")
_FIND_YAML = "import importlib.util, sys; sys.exit(0 if importlib.util.find_spec('yaml') else 3)"


def installation_problems(handler: Handler, root: Path) -> Iterator[Problem]:
    line = line_in(handler.file, COMMAND_MARK)
    words = _words(handler.command, root)
    named = next((word for word in words if COMMAND_MARK in word), COMMAND_MARK)
    source = _source(root / named)
    if source is None:
        yield Problem(
            handler.file,
            line,
            "info",
            "hook-not-found",
            f"The hook's script was not found at {named}, so its revision is not known.",
            "",
        )
    elif hashlib.sha256(source).hexdigest() != _REVISION_SHA256:
        yield Problem(
            handler.file,
            line,
            "warning",
            "hook-revision",
            f"The registered match-lessons.py is not the revision that replays copy ({REVISION}), "
            "so its real injections can differ.",
            f"Take replayed figures as approximate, or register the script as of {REVISION}.",
        )
    if _lacks_yaml(words, root, script_exists=source is not None):
        yield Problem(
            handler.file,
            line,
            "warning",
            "hook-without-yaml",
            "match-lessons.py runs without PyYAML, so it reads only keywords in double quotes, "
            "and ignores patterns and category gates. Replays assume PyYAML.",
            "Install PyYAML for the Python that the hook's command names.",
        )


def _words(command: str, root: Path) -> list[str]:
    command = re.sub(r"\$\{?CLAUDE_PROJECT_DIR\}?", "\0", command)
    try:
        words = shlex.split(command, posix=os.name != "nt")
    except ValueError:
        words = command.split()
    expanded = (os.path.expandvars(word.replace("\0", str(root))) for word in words)
    return [os.path.expanduser(word) for word in expanded]


def _source(script: Path) -> bytes | None:
    """Read a script, with the line ends that git stores."""
    if not os.path.isfile(script):
        return None
    try:
        return script.read_bytes().replace(b"\r\n", b"\n")
    except OSError:
        return None


def _lacks_yaml(words: list[str], root: Path, *, script_exists: bool) -> bool:
    """Whether the hook's Python is known to lack PyYAML. Behind `uv run` or a script, it is not."""
    pythons = [n for n, word in enumerate(words) if _PYTHON.fullmatch(os.path.basename(word))]
    if not pythons:
        runs_by_its_first_line = bool(words) and COMMAND_MARK in words[0]
        return script_exists and runs_by_its_first_line and _lacks_on_path("python3", root)
    python, *arguments = words[pythons[0] :]
    if "-S" in arguments:
        return True
    if not script_exists or "run" in words[: pythons[0]]:
        return False
    if os.path.dirname(python):
        return _lacks_in_virtualenv(Path(root, python).parent.parent)
    return _lacks_on_path(python, root)


def _lacks_in_virtualenv(folder: Path) -> bool:
    """Whether a virtualenv lacks PyYAML. It is not run, since a workspace can name any program."""
    try:
        settings = (folder / "pyvenv.cfg").read_text(errors="replace")
    except OSError:
        return False
    sees_the_system = re.search(r"include-system-site-packages *= *true", settings)
    packages = [*folder.glob("lib/*/site-packages/yaml"), *folder.glob("Lib/site-packages/yaml")]
    return not (sees_the_system or packages)


@lru_cache(maxsize=8)
def _lacks_on_path(name: str, root: Path) -> bool:
    python = shutil.which(name)
    if python is None:
        return False
    if Path(python).absolute().is_relative_to(root):
        return _lacks_in_virtualenv(Path(python).parent.parent)
    try:
        # From its own folder, so that it imports nothing of the workspace.
        done = subprocess.run(
            [python, "-c", _FIND_YAML], cwd=Path(python).parent, capture_output=True, timeout=5
        )
    except (OSError, subprocess.TimeoutExpired):
        return False
    return done.returncode == 3
