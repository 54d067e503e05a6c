"""Finds paths that a rule mentions and that are gone: git knew them, or sessions failed on them."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from lessonlab.advice.check.finding import Finding
from lessonlab.errors import LabError
from lessonlab.lessons.document import line_at
from lessonlab.lessons.sections import own_files
from lessonlab.replay.failures import find_absences
from lessonlab.replay.history import History
from lessonlab.runtimes.snapshot import Snapshot
from lessonlab.study.study import Study
from lessonlab.text import count
from lessonlab.workspace.always_loaded import markdown
from lessonlab.workspace.git import git

_PATH = re.compile(
    r"(?<![^\s`'\"(\[=])(?:\./)?+"
    r"(?P<path>[\w.][\w.-]*+(?:/[\w.][\w.-]*+)*+/?+)"
    r"(?![^\s`'\")\],;:#])"
)
"""A relative path that stands alone: no part of an address, an import, a glob or a template."""
_FILE_NAME = re.compile(r"\.?[\w-][\w.-]*\.[a-zA-Z]\w*")
_END = re.compile(r"/$|\.[a-zA-Z]\w*$")
_WORD = re.compile(r"[\w./~@+-]+")
_MOST_COMMITS = 3000
_SESSIONS_NAMED = 3
_ID_CHARACTERS = 8


class _Mention(NamedTuple):
    """The first place at which a file names a path."""

    file: str
    line: int
    path: str
    is_plainly_a_path: bool
    """In prose, `docs/examples` may mean one or the other."""


def missing_path_findings(study: Study) -> list[Finding]:
    """Name the paths that are gone. History is read only if some path may be."""
    snapshot = study.snapshot
    mentions = list(_absent_mentions(snapshot))
    if not mentions:
        return []
    project = _Project(snapshot.workspace.root)
    suspects = list(filter(project.may_lack, mentions))
    not_found = []
    if suspects:
        with suppress(LabError):  # The folder of sessions need not exist here, as in CI.
            not_found = list(_paths_not_found(study.history))
    findings = []
    for file, line, path, is_plainly_a_path in suspects:
        former = project.former_path(path)
        failed = list(dict.fromkeys(session for session, each in not_found if _is_at(each, path)))
        # A single session may only have looked whether it is there.
        is_gone = len(failed) > 1 or (former and (failed or is_plainly_a_path))
        if is_gone and not project.ignores(former or path):
            message = _message(path, former, failed)
            cure = "Correct the path, or remove it."
            findings.append(Finding(file, line, "warning", "missing-path", message, cure))
    return findings


def _is_at(not_found: str, path: str) -> bool:
    """Whether a call's path is this one, or lies in it. Any folder above may share a bare name."""
    path = path.rstrip("/")
    return f"/{path}/" in not_found if "/" in path else not_found.endswith(f"/{path}/")


def _message(path: str, former: str | None, failed: list[str]) -> str:
    message = f"It mentions {path}, which does not exist."
    if former:
        as_what = "" if former == path.rstrip("/") else f" as {former}"
        message = f"It mentions {path}, which git once had{as_what} and which is gone."
    if failed:
        named = ", ".join(each[:_ID_CHARACTERS] for each in failed[:_SESSIONS_NAMED])
        more = ", …" if len(failed) > _SESSIONS_NAMED else ""
        message += f" {count(len(failed), 'session')} failed on it: {named}{more}."
    return message


def _absent_mentions(snapshot: Snapshot) -> Iterator[_Mention]:
    """Yield the paths that are not there, from the workspace or from the rule's own folder."""
    workspace = snapshot.workspace
    for real, text in _rule_texts(snapshot).items():
        starts = (workspace.root, os.path.dirname(real))
        seen = set()
        for found in _PATH.finditer(text, len(markdown.frontmatter(text))):
            path = found["path"].rstrip(".")
            if path.rstrip("/") in seen or not ("/" in path or _FILE_NAME.fullmatch(path)):
                continue
            seen.add(path.rstrip("/"))
            if not any(os.path.lexists(os.path.join(start, path)) for start in starts):
                line = line_at(text, found.start())
                is_marked = text.endswith(("`", "]("), 0, found.start())
                is_plain = is_marked or ("/" in path and bool(_END.search(path)))
                yield _Mention(workspace.name_of(real), line, path, is_plain)


def _rule_texts(snapshot: Snapshot) -> dict[str, str]:
    """Return the texts of the workspace's own rules that are in force, by real path."""
    inside = os.path.join(snapshot.workspace.root, "")
    texts = {file.real: file.text for _, file in own_files(snapshot.files)}
    for lesson in snapshot.library:
        if lesson.status == "active" and lesson.entry.real.startswith(inside):
            texts[lesson.entry.real] = lesson.text
    return texts


class _Project:
    """The paths that git has, and had, in a workspace."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._just_deleted = _fields(git(root, "ls-files", "-z", "--deleted"))
        present = git(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
        self._present = _by_ending(set(_fields(present)).difference(self._just_deleted))

    def may_lack(self, mention: _Mention) -> bool:
        """Whether a path is nowhere here, although it was, or would lie in a folder that is."""
        path = mention.path.rstrip("/")
        if path in self._present or ".." in path.split("/"):
            return False
        top, _, rest = path.partition("/")
        has_a_place = os.path.isdir(self._root / top) if rest else mention.is_plainly_a_path
        return has_a_place or bool(self.former_path(path))

    def former_path(self, path: str) -> str | None:
        """Return the deleted path that ends in this one. A bare name must be all of it."""
        path = path.rstrip("/")
        former = self._former.get(path)
        return former if "/" in path or former == path else None

    def ignores(self, path: str) -> bool:
        """Whether git ignores it, as a file or as a folder. A build or a user makes those."""
        path = f"./{path.rstrip('/')}"
        return bool(git(self._root, "check-ignore", "--", path, f"{path}/"))

    @cached_property
    def _former(self) -> dict[str, str]:
        commits = git(self._root, "rev-list", f"--max-count={_MOST_COMMITS}", "HEAD") or b""
        options = ("--stdin", "-r", "-z", "--no-commit-id", "--name-only", "--relative")
        deleted = git(self._root, "diff-tree", *options, "--diff-filter=D", feed=commits)
        return _by_ending([*self._just_deleted, *_fields(deleted)])


def _fields(output: bytes | None) -> list[str]:
    return os.fsdecode(output or b"").split("\0")[:-1]


def _by_ending(files: Iterable[str]) -> dict[str, str]:
    """Map each way to end the path of a file, or of a folder above it, to the first such path."""
    endings: dict[str, str] = {}
    for path in files:
        while path and endings.get(path) != path:
            endings[path] = ending = path
            while ending := ending.partition("/")[2]:
                endings.setdefault(ending, path)
            path = path.rpartition("/")[0]
    return endings


def _paths_not_found(history: History) -> Iterator[tuple[str, str]]:
    """Yield a session's id and a path of its project that a call did not find, newest first.

    The path has a slash at each end.
    """
    found = []
    for name, (session, _, texts) in find_absences(history):
        paths = _paths_ending_in(name, f"{texts.call} {texts.error}")
        project = f"/{os.path.basename(session.folder or '')}/"
        own = (path for path in paths if path[0] not in "/~" or project in path)
        found += [(session.ended, session.id, f"/{path}/") for path in own]
    return ((session, path) for _, session, path in sorted(found, reverse=True))


def _paths_ending_in(name: str, text: str) -> set[str]:
    words = (word.rstrip("./") for word in _WORD.findall(text))
    return {word for word in words if name and os.path.basename(word) == name}
