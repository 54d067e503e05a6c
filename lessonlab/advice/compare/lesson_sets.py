"""Turns what `compare` is given into a workspace: folders, several joined, or a git revision."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

import tomlkit

from lessonlab.advice.compare.revisions import Revision
from lessonlab.errors import LabError
from lessonlab.lessons.files import LESSON_ENDINGS, Files
from lessonlab.lessons.formats.registry import usual_folders
from lessonlab.workspace.root import Workspace

_LESSON_FILES = (*LESSON_ENDINGS, "index.json")
_SETTINGS_FILES = ("gptme.toml", ".github/gptme.toml")


def workspace_for(saved: Workspace, given: str, scratch: Path) -> Workspace:
    """The workspace that `given` names. One that has to be put together is below `scratch`."""
    if parts := _folders(saved, [given]) or _folders(saved, given.split("+")):
        if len(parts) == 1 and _is_workspace(parts[0]):
            return Workspace(parts[0], saved.settings)
        return _joined(saved, parts, scratch)
    if revision := Revision.find(saved.root, given):
        return _at_revision(saved, revision, scratch)
    raise LabError(f"{given!r} is neither a folder nor a git revision of {saved.root}.")


def mirror(scratch: Path, path: Path) -> Path:
    """A path's place below `scratch`. All of it is kept, so that `../shared` stays inside."""
    return scratch.joinpath(*path.parts[1:])


def _folders(saved: Workspace, names: list[str]) -> list[Path]:
    """Empty unless each name is a folder."""
    found: list[Path] = []
    for name in names:
        paths = [Path(os.path.expanduser(name)), saved.root / name]
        if name == "saved":
            paths = [saved.root]
        existing = next(filter(os.path.isdir, paths), None)
        if not name or existing is None:
            return []
        found.append(existing.resolve())
    return found


def _is_workspace(folder: Path) -> bool:
    """Whether it is more than a lesson folder, which can have a `skills` folder of its own."""
    signs = ["gptme.toml", "lessons", ".cursor", ".claude/skills"]
    if folder.name != "lessons":
        signs.append("skills")
    return any((folder / sign).exists() for sign in signs)


def _lesson_folders(workspace: Workspace) -> list[Path]:
    folders = [*workspace.hook_folders, *usual_folders(workspace.root)]
    return list(dict.fromkeys(Path(os.path.normpath(folder)) for folder in folders))


def _joined(saved: Workspace, parts: list[Path], scratch: Path) -> Workspace:
    """The first part is copied, so that its lessons keep their names. The rest stay in place."""
    root = mirror(scratch, saved.root)
    first, *others = parts
    if _is_workspace(first):
        base = Workspace(first, saved.settings)
        for folder in _lesson_folders(base):
            if folder.is_relative_to(first):
                _write(root / base.name_of(folder), _files_in(saved, folder))
        listed = [base.name_of(folder) for folder in base.hook_folders]
        settings = base.project
    else:
        _write(root / "lessons", _files_in(saved, first))
        listed = ["lessons"]
        settings = saved.project
    for part in others:
        listed += map(str, _added_folders(saved, part))
    text = tomlkit.dumps(settings | {"lessons": {"dirs": listed}})
    _write(root, [("gptme.toml", text.encode(errors="replace"))])
    return Workspace(root, saved.settings)


def _added_folders(saved: Workspace, part: Path) -> list[Path]:
    if not _is_workspace(part):
        return [part]
    other = Workspace(part, saved.settings)
    return list(filter(Path.is_dir, other.hook_folders)) or _lesson_folders(other)


def _at_revision(saved: Workspace, revision: Revision, scratch: Path) -> Workspace:
    """A lesson folder outside the repository has no past, and is taken as it is now."""
    root = mirror(scratch, saved.root)
    _write(root, revision.files(saved.root, _SETTINGS_FILES, at_any_depth=False))
    then = Workspace(root, saved.settings)
    for folder in _lesson_folders(then):
        if folder.is_relative_to(scratch):
            source = Path(saved.root.anchor, folder.relative_to(scratch)).resolve()
            if source.is_relative_to(revision.top):
                _write(folder, revision.files(source, _LESSON_FILES))
            else:
                _write(folder, _files_in(saved, source))
    return then


def _files_in(workspace: Workspace, folder: Path) -> Iterator[tuple[str, bytes]]:
    files = Files(workspace)
    for path in folder.rglob("*"):
        if path.name.endswith(_LESSON_FILES) and (content := files.read_or_none(str(path))):
            yield path.relative_to(folder).as_posix(), content


def _write(folder: Path, files: Iterable[tuple[str, bytes]]) -> None:
    for name, content in files:
        if ".." not in Path(name).parts:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
