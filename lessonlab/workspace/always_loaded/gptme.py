"""The instruction and context files that gptme puts in its prompt."""

import glob
import os
import tomllib
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import partial
from pathlib import Path

from lessonlab.errors import LabError
from lessonlab.workspace.always_loaded.client import Contents, Inclusion, LoadedFile
from lessonlab.workspace.always_loaded.toml_lists import with_item
from lessonlab.workspace.config import Table, gptme_home, lookup, read_toml, strings
from lessonlab.workspace.root import Workspace

_DEFAULT_FILES = (
    "README*",
    ".cursor/rules/*.mdc",
    "pyproject.toml",
    "package.json",
    "Cargo.toml",
    "Makefile",
    "docker-compose.y*ml",
)
"""These load only while no list of files is configured."""
_AGENT_FILES = (
    "AGENTS.md",
    "CLAUDE.md",
    "COPILOT.md",
    "GEMINI.md",
    ".github/copilot-instructions.md",
    ".cursorrules",
    ".windsurfrules",
)
_TOP_LEVEL_PROMPT_KEYS = {"prompt", "files", "base_prompt", "context_cmd"}
"""A [prompt] table makes gptme ignore these."""


@dataclass(frozen=True)
class _Project:
    """gptme.toml, and the gptme.local.toml that is laid over it."""

    main_file: Path
    local_file: Path
    main: Table
    local: Table

    @classmethod
    def of(cls, contents: Contents) -> "_Project":
        main = contents.workspace.config_file
        local = main.with_suffix(".local.toml")
        return cls(main, local, _table(contents, main), _table(contents, local))

    @property
    def has_prompt_table(self) -> bool:
        return isinstance((self.main | self.local).get("prompt"), dict)

    def setting(self, *keys: str) -> object:
        overriding = lookup(self.local, *keys)
        return lookup(self.main, *keys) if overriding is None else overriding

    @property
    def list_keys(self) -> tuple[str, ...]:
        """Where its list of files is, or belongs."""
        uses_top_level = _TOP_LEVEL_PROMPT_KEYS & (self.main | self.local).keys()
        if uses_top_level and not self.has_prompt_table:
            return ("files",)
        return ("prompt", "files")

    @property
    def list_file(self) -> Path:
        is_overridden = lookup(self.local, *self.list_keys) is not None
        has_no_room = self.has_prompt_table and isinstance(self.main.get("prompt"), str)
        return self.local_file if is_overridden or has_no_room else self.main_file

    @property
    def has_list(self) -> bool:
        return self.setting(*self.list_keys) is not None

    @property
    def patterns(self) -> list[str]:
        return strings(self.setting(*self.list_keys)) if self.has_list else list(_DEFAULT_FILES)

    def excluding(self, name: str) -> str | None:
        """The pattern that keeps a context file out."""
        for pattern in strings(self.setting("prompt", "exclude")):
            if fnmatch(os.path.basename(name), pattern) or fnmatch(name, pattern):
                return pattern
        return None


class GptmeClient:
    """gptme, with the workspace as its own."""

    title = "gptme"

    def is_set_up(self, contents: Contents) -> bool:
        return False  # It reads other clients' instruction files, and has none of its own.

    def is_installed(self) -> bool:
        return gptme_home().is_dir()

    def loaded(self, contents: Contents) -> list[LoadedFile]:
        paths = [*_agent_files(contents.workspace), *_context_files(contents)]
        files: dict[str, LoadedFile] = {}
        for file in filter(None, map(contents.file, paths)):
            files.setdefault(file.real, file)
        return list(files.values())

    def inclusions(self, contents: Contents, path: Path) -> list[Inclusion]:
        workspace = contents.workspace
        project = _Project.of(contents)
        name = workspace.name_of(path)
        if not (path.is_relative_to(workspace.root) and _leads_inside(workspace, path)):
            raise LabError(
                f"gptme would not load {name}, which leads outside the workspace. "
                "Choose another file, such as AGENTS.md."
            )
        if pattern := project.excluding(name):
            raise LabError(
                f"gptme would not load {name}: {workspace.name_of(project.main_file)} "
                f"excludes {pattern!r}. Remove that, or choose another file."
            )
        rewrite = partial(
            with_item, keys=project.list_keys, items=project.patterns, new=glob.escape(name)
        )
        kept = "" if project.has_list else ", beside the files that it loads by default"
        note = f"{workspace.name_of(project.list_file)} now tells gptme to load {name}{kept}."
        return [Inclusion(project.list_file, rewrite, note)]


def _table(contents: Contents, path: Path) -> Table:
    planned = contents.changes.get(os.path.realpath(path))
    return read_toml(path) if planned is None else tomllib.loads(planned.decode("utf-8-sig"))


def _agent_files(workspace: Workspace) -> list[Path]:
    """In gptme's own folder, and in each from the home folder down to the workspace."""
    upwards = []
    for folder in (workspace.root, *workspace.root.parents[:-1]):
        upwards.append(folder)
        if folder == Path.home().resolve():
            break
    folders = [gptme_home(), *reversed(upwards)]
    return [folder / name for folder in folders for name in _AGENT_FILES]


def _context_files(contents: Contents) -> list[Path]:
    workspace = contents.workspace
    project = _Project.of(contents)
    listed = [path for pattern in project.patterns for path in contents.glob(pattern)]
    paths = [path for path in listed if _leads_inside(workspace, path)]
    for name in strings(lookup(workspace.user, "prompt", "files")):
        paths.append(gptme_home() / os.path.expanduser(name))
    return [path for path in paths if not project.excluding(workspace.name_of(path))]


def _leads_inside(workspace: Workspace, path: Path) -> bool:
    return Path(os.path.realpath(path)).is_relative_to(workspace.root)
