"""The workspace: its root, its settings, and what its agents are configured to load."""

import codecs
import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from lessonlab.errors import LabError
from lessonlab.workspace import config
from lessonlab.workspace.claude_settings import ClaudeSettings, read_claude_settings
from lessonlab.workspace.config import Table, lookup, strings
from lessonlab.workspace.git import Checkout
from lessonlab.workspace.settings import Settings, read_settings
from lessonlab.workspace.storage import state_folder

_LESSON_FOLDERS = ["lessons", ".claude/skills", ".claude/rules", ".agents/skills", ".cursor"]


@dataclass(frozen=True)
class Workspace:
    root: Path
    settings: Settings

    @classmethod
    def at(cls, folder: Path) -> "Workspace":
        if not folder.is_dir():
            raise LabError(f"The workspace {folder} is not a folder.")
        root = folder.resolve()
        return cls(root, read_settings(root))

    @classmethod
    def above(cls, start: Path) -> "Workspace":
        """The nearest workspace going up within the project, else the folder itself."""
        start = start.resolve()
        folders = _up_to_project_top(start)
        for signs in (["gptme.toml"], _LESSON_FOLDERS, [".claude"]):
            for folder in folders:
                if any(_marks_workspace(folder, sign, start) for sign in signs):
                    return cls.at(folder)
        return cls.at(start)

    def assuming(
        self, *, state: Path | None = None, claude: ClaudeSettings | None = None
    ) -> "Workspace":
        """A copy that takes these for its state folder, or for Claude Code's settings."""
        copy = Workspace(self.root, self.settings)
        given = {"state": state, "claude": claude}
        vars(copy).update({name: value for name, value in given.items() if value})
        return copy

    def name_of(self, path: str | Path) -> str:
        """A file's path from the workspace, or its absolute path if it lies outside."""
        normal = os.path.normpath(path)
        return normal.removeprefix(os.path.join(self.root, "")).replace(os.sep, "/")

    def path_of(self, name: str) -> Path:
        return self.root / os.path.expanduser(name)

    @cached_property
    def config_file(self) -> Path:
        """The project configuration that gptme reads."""
        usual = self.root / "gptme.toml"
        other = self.root / ".github/gptme.toml"
        return other if other.is_file() and not usual.is_file() else usual

    @cached_property
    def project(self) -> Table:
        return config.with_local(self.config_file)

    @cached_property
    def user(self) -> Table:
        return config.with_local(config.gptme_home() / "config.toml")

    @cached_property
    def claude(self) -> ClaudeSettings:
        return read_claude_settings(self.root)

    @cached_property
    def has_gptme(self) -> bool:
        """Whether the project or the user has a configuration, as gptme writes at its first run."""
        return self.config_file.is_file() or (config.gptme_home() / "config.toml").is_file()

    @cached_property
    def hook_folders(self) -> list[Path]:
        """The lesson folders of both hooks, which read gptme.toml alone."""
        listed = lookup(config.read_toml(self.root / "gptme.toml"), "lessons", "dirs")
        return [self.root / name for name in (["lessons"] if listed is None else strings(listed))]

    @cached_property
    def config_has_bom(self) -> bool:
        """Neither hook can parse such a gptme.toml."""
        path = self.root / "gptme.toml"
        return path.is_file() and path.read_bytes().startswith(codecs.BOM_UTF8)

    @cached_property
    def state(self) -> Path:
        return state_folder(self.root)

    def gptme_setting(self, bare_name: str) -> str:
        """gptme takes the prefixed name from the environment only."""
        places = (
            os.environ.get(f"GPTME_{bare_name}"),
            os.environ.get(bare_name),
            lookup(self.project, "env", bare_name),
            lookup(self.user, "env", bare_name),
        )
        return str(next(filter(None, places), ""))


def _up_to_project_top(start: Path) -> list[Path]:
    """A folder and those above it, as far as its checkout goes.

    A submodule is part of its superproject. A clone that merely lies in another is not.
    """
    folders = [start, *start.parents]
    checkout = Checkout.around(start)
    if checkout is None:
        return folders
    while outer := checkout.superproject():
        checkout = outer
    return folders[: folders.index(checkout.top) + 1]


def _marks_workspace(folder: Path, sign: str, start: Path) -> bool:
    """Tell whether a sign marks a workspace. At home, .claude and lessons/ may not."""
    if folder != Path.home().resolve() or sign == "gptme.toml":
        return (folder / sign).exists()
    return sign == "lessons" and start.is_relative_to(folder / sign)
