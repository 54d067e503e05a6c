"""Two lesson sets side by side, on the same scenarios and sessions."""

import json
import os
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from lessonlab.errors import LabError
from lessonlab.evidence.scoring import Counts
from lessonlab.evidence.study import Study
from lessonlab.library.files import Files
from lessonlab.runtimes.registry import Snapshot
from lessonlab.workspace.git import git
from lessonlab.workspace.root import Workspace

_WORKSPACE_SIGNS = ("gptme.toml", "lessons", "skills", ".cursor")
_COPIED = (".md", ".mdc", "index.json", "gptme.toml")


@dataclass(frozen=True)
class Share:
    """One lesson's part in one side."""

    matched_sessions: int = 0
    injections: int = 0
    tokens: int = 0
    tp: int = 0
    fp: int = 0


@dataclass(frozen=True)
class Side:
    name: str
    lessons: int
    precision: float | None
    recall: float | None
    f1: float | None
    totals: Counts
    matches: int
    injections: int
    tokens: int


@dataclass(frozen=True)
class Blame:
    lesson: str
    a: Share | None
    b: Share | None

    def change(self, figure: str) -> int:
        return int(getattr(self.b or Share(), figure) - getattr(self.a or Share(), figure))


@dataclass(frozen=True)
class Comparison:
    sessions: int
    scenarios: int
    a: Side
    b: Side
    lessons: list[Blame]


def compare(saved: Study, a: str, b: str, draft: Study | None = None) -> Comparison:
    with tempfile.TemporaryDirectory(prefix="lessonlab-") as scratch:
        studies = (
            draft
            if draft and given == "draft"
            else _study_of(saved, given, Path(scratch).resolve() / side)
            for side, given in (("a", a), ("b", b))
        )
        (side_a, shares_a), (side_b, shares_b) = map(_measure, studies, (a, b))
    blames = [
        Blame(name, shares_a.get(name), shares_b.get(name)) for name in sorted(shares_a | shares_b)
    ]
    figures = "fp", "matched_sessions", "injections", "tokens", "tp"
    blames = [blame for blame in blames if any(map(blame.change, figures))]
    blames.sort(key=lambda blame: [-abs(blame.change(figure)) for figure in figures])
    return Comparison(len(saved.past.history), len(saved.labels), side_a, side_b, blames)


def _measure(study: Study, name: str) -> tuple[Side, dict[str, Share]]:
    shares, scores = {}, study.scores
    for lesson in study.library:
        if lesson.status == "active":
            injections, counts = (
                study.tally.injections_of(lesson.name),
                scores.by_lesson.get(lesson.name, Counts()),
            )
            spend = len(injections), int(injections["tokens"].sum())
            shares[lesson.name] = Share(
                len(study.tally.matched(lesson.name)), *spend, counts.tp, counts.fp
            )
    matches, total = sum(share.matched_sessions for share in shares.values()), study.cost.total
    quality = scores.precision, scores.recall, scores.f1, scores.totals
    return Side(name, len(shares), *quality, matches, total.injections, total.tokens), shares


def _study_of(saved: Study, given: str, scratch: Path) -> Study:
    """A workspace, a lesson folder, several of them joined by `+`, or a git revision."""
    workspace = saved.workspace
    if given == "saved":
        return saved
    if folders := _folders(workspace, [given]) or _folders(workspace, given.split("+")):
        if len(folders) == 1 and _is_workspace(folders[0]):
            scratch = folders[0]
        else:
            _write(scratch, _joined(saved, folders))
    elif (
        given.startswith("-")
        or git(workspace.root, "rev-parse", "--verify", f"{given}^{{tree}}") is None
    ):
        raise LabError(f"{given!r} is neither a folder nor a git revision of {workspace.root}.")
    else:
        _write(scratch, dict(_at_revision(workspace.root, given)))
    return Study(
        Snapshot(Files(Workspace(scratch, workspace.settings)), saved.snapshot.in_use), saved.past
    )


def _folders(workspace: Workspace, names: list[str]) -> list[Path]:
    options = (
        [workspace.root] if n == "saved" else [Path(os.path.expanduser(n)), workspace.path_of(n)]
        for n in names
    )
    found = [
        next((path.resolve() for path in paths if os.path.isdir(path)), None) for paths in options
    ]
    return [path for path in found if path] if all(found) and all(names) else []


def _is_workspace(folder: Path) -> bool:
    return any((folder / sign).exists() for sign in _WORKSPACE_SIGNS)


def _joined(saved: Study, parts: list[Path]) -> dict[str, bytes]:
    """The files of a workspace that loads these folders in this order."""
    files: dict[str, bytes] = {}
    labels: list[str] = []
    for part in parts:
        other = Workspace(part if _is_workspace(part) else part.parent, saved.workspace.settings)
        inner = (
            Snapshot(Files(other), saved.snapshot.in_use).library.folders
            if other.root == part
            else [part]
        )
        for folder in (folder for folder in inner if folder.is_relative_to(other.root)):
            label = other.name_of(folder) if other.root == part else "lessons"
            labels.append(
                label if part == parts[0] else f"{other.root.name}-{len(labels)}/{folder.name}"
            )
            for path in folder.rglob("*"):
                if path.name.endswith(_COPIED) and (
                    content := saved.snapshot.files.read_or_none(str(path))
                ):
                    files[f"{labels[-1]}/{path.relative_to(folder).as_posix()}"] = content
    return files | {
        "gptme.toml": f"[lessons]\ndirs = {json.dumps(labels, ensure_ascii=False)}\n".encode()
    }


def _at_revision(folder: Path, revision: str) -> Iterator[tuple[str, bytes]]:
    """Submodules come at the commit that the revision pins."""
    wanted = []
    for row in filter(None, (git(folder, "ls-tree", "-r", "-z", revision) or b"").split(b"\0")):
        facts, _, raw = row.partition(b"\t")
        (mode, kind, object_id), name = facts.decode().split(), os.fsdecode(raw)
        if kind == "commit" and (folder / name / ".git").exists():
            yield from (
                (f"{name}/{inner}", content)
                for inner, content in _at_revision(folder / name, object_id)
            )
        elif kind == "blob" and name.endswith(_COPIED):
            wanted.append((name, f"{revision}:./{name}" if mode == "120000" else object_id))
    feed = "".join(f"{spec}\n" for _, spec in wanted).encode(errors="surrogateescape")
    output, at = git(folder, "cat-file", "--batch", "--follow-symlinks", feed=feed) or b"", 0
    for name, _ in wanted if output else ():
        start = output.index(b"\n", at) + 1
        header = output[at:start].split()
        at = start + int(header[-1]) + 1 if header[-1].isdigit() else start
        if header[-2] == b"blob":
            yield name, output[start : at - 1]


def _write(root: Path, files: dict[str, bytes]) -> None:
    root.mkdir()
    for name, content in files.items():
        if ".." not in Path(name).parts:
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(content)
