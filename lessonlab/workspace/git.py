"""The little that lessonlab asks of git."""

import subprocess
from pathlib import Path


def git(folder: Path, *arguments: str, feed: bytes = b"") -> bytes | None:
    """The command's output, or None if it failed or git is missing."""
    # Left alone, `git diff` would rewrite the index, and could get in the way of the agent's git.
    command = ["git", "-c", "diff.autoRefreshIndex=false", "-C", str(folder), *arguments]
    try:
        done = subprocess.run(command, input=feed, capture_output=True, timeout=120)
    except (OSError, subprocess.TimeoutExpired):
        return None
    return done.stdout if done.returncode == 0 else None
