"""Which patterns were too slow for a workspace's history, told without reading that history."""

from collections.abc import Iterable

from lessonlab.errors import LabError
from lessonlab.matching.pattern_guard import guard
from lessonlab.matching.slow_texts import Slowness
from lessonlab.replay.cache import index_root, scope_name
from lessonlab.replay.discovery import session_roots
from lessonlab.replay.shard import IndexOptions
from lessonlab.workspace.root import Workspace


def slow_patterns(workspace: Workspace, patterns: Iterable[str]) -> dict[str, Slowness]:
    """Return the patterns that earlier replays and searches found too slow."""
    try:
        roots = session_roots(workspace)
    except LabError:
        return {}
    return guard.slow_in(index_root() / scope_name(roots, IndexOptions.of(workspace)), patterns)
