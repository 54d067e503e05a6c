"""The instruction files that Codex puts before the first prompt."""

from dataclasses import replace
from pathlib import Path

from lessonlab.errors import LabError
from lessonlab.workspace.always_loaded.client import Contents, Inclusion, LoadedFile
from lessonlab.workspace.codex_settings import CodexSettings, codex_home

_NAMES = ("AGENTS.override.md", "AGENTS.md")


class Codex:
    """Codex, started in the workspace's root."""

    title = "Codex"

    def is_set_up(self, contents: Contents) -> bool:
        return False  # Other clients read AGENTS.md too.

    def is_installed(self) -> bool:
        return codex_home().is_dir()

    def loaded(self, contents: Contents) -> list[LoadedFile]:
        files: dict[str, LoadedFile] = {}
        for file in (*_user_files(contents), *_project_files(contents)):
            files.setdefault(file.real, file)
        return list(files.values())

    def inclusions(self, contents: Contents, path: Path) -> list[Inclusion]:
        name = contents.workspace.name_of(path)
        raise LabError(f"Codex would not load {name}. Choose AGENTS.md.")


def _user_files(contents: Contents) -> list[LoadedFile]:
    """Return the first of the user's files that has any text. It has no size limit."""
    present = filter(None, (contents.file(codex_home() / name) for name in _NAMES))
    return [file for file in present if file.sent][:1]


def _project_files(contents: Contents) -> list[LoadedFile]:
    """Return each folder's first file, even if it is empty. They share one size limit."""
    root = contents.workspace.root
    settings = CodexSettings(root)
    if settings.trust_level(root) == "untrusted":
        return []
    names = (*_NAMES, *settings.fallback_names)
    room = settings.most_bytes
    files = []
    for folder in settings.folders:
        file = next(filter(None, (contents.file(folder / name) for name in names)), None)
        if file is None or not file.sent:
            continue
        content = file.text.encode()
        if len(content) > room:
            file = replace(file, cut_at=len(content[:room].decode(errors="ignore")))
        room = max(room - len(content), 0)
        files.append(file)
    return files
