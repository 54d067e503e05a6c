"""Claude Code's settings and saved answers that decide which of a project's files it loads."""

import os
import re
from functools import cached_property
from pathlib import Path

from lessonlab.workspace.claude_settings import read_settings_file, settings_files, why_rejected
from lessonlab.workspace.config import Table, claude_home, lookup, strings
from lessonlab.workspace.git import Checkout
from lessonlab.workspace.local_settings import main_checkout
from lessonlab.workspace.root import Workspace

_TRUE = ("1", "true", "yes", "on")


class ClaudeProject:
    """The workspace as Claude Code sees it when it starts in the root."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._root = workspace.root

    @property
    def settings_files(self) -> list[Path]:
        """The settings files, with the main checkout's local one, which holds in worktrees too."""
        return [*settings_files(self._root), self._repository / ".claude/settings.local.json"]

    @cached_property
    def _settings(self) -> dict[Path, Table]:
        tables = {path: read_settings_file(path) for path in self.settings_files}
        return {path: table for path, table in tables.items() if not why_rejected(table)}

    def _setting(self, key: str) -> object:
        """Return the value that the last settings file gives."""
        return {name: table[name] for table in self._settings.values() for name in table}.get(key)

    def _is_on(self, variable: str) -> bool:
        return self._workspace.claude.variable(variable).lower() in _TRUE

    @cached_property
    def _checkout(self) -> Checkout | None:
        return Checkout.around(self._root)

    @cached_property
    def _repository(self) -> Path:
        """The folder under which all worktrees and subfolders share their memory and answers."""
        top = self._checkout.top if self._checkout else self._root
        return Path(main_checkout(str(top)) or top)

    @cached_property
    def _answers(self) -> object:
        folder = claude_home() if os.environ.get("CLAUDE_CONFIG_DIR") else Path.home()
        saved = read_settings_file(folder / ".claude.json")
        return lookup(saved, "projects", str(self._repository))

    @property
    def is_trusted(self) -> bool:
        return lookup(self._answers, "hasTrustDialogAccepted") is True

    @property
    def allows_outside_files(self) -> bool:
        """Whether the user has approved imports and linked rules from outside the project."""
        return lookup(self._answers, "hasClaudeMdExternalIncludesApproved") is True

    @property
    def instruction_files(self) -> str:
        """The user's choice between CLAUDE.md and AGENTS.md. A project cannot set it."""
        if self._is_on("CLAUDE_CODE_DISABLE_CLAUDE_MDS"):
            return "none"
        user = self._settings.get(claude_home() / "settings.json")
        options = lookup(user, "pluginConfigs", "agents-md@builtin", "options")
        return str(lookup(options, "instructionFiles") or "claude-md-or-agents-md")

    @property
    def auto_memory(self) -> Path | None:
        """The index of the notes that Claude Code keeps for itself. None if that is off."""
        is_off = self._setting("autoMemoryEnabled") is False or self.instruction_files == "none"
        if is_off or self._is_on("CLAUDE_CODE_DISABLE_AUTO_MEMORY"):
            return None
        if chosen := strings(self._setting("autoMemoryDirectory")):
            return self._workspace.path_of(chosen[0]) / "MEMORY.md"
        project = re.sub("[^A-Za-z0-9]", "-", str(self._repository))
        return claude_home() / "projects" / project / "memory/MEMORY.md"

    def is_of_another_worktree(self, folder: Path) -> bool:
        """Whether a folder above the root is in the main checkout that holds this worktree."""
        if self._checkout is None or folder.is_relative_to(self._checkout.top):
            return False
        return folder.is_relative_to(self._repository)

    def find_exclusion(self, path: Path) -> Path | None:
        """Return the settings file whose `claudeMdExcludes` names a file or its link's target."""
        names = [os.path.normpath(path), os.path.realpath(path)]
        for file, table in self._settings.items():
            if any(_fits(names, glob) for glob in strings(table.get("claudeMdExcludes"))):
                return file
        return None

    def is_outside(self, path: Path) -> bool:
        return not Path(os.path.realpath(path)).is_relative_to(self._root)

    def is_linked_outside(self, path: Path) -> bool:
        return os.path.realpath(path) != os.path.normpath(path) and self.is_outside(path)


def _fits(names: list[str], pattern: str) -> bool:
    """Match absolute paths as picomatch does, which Claude Code uses."""
    from wcmatch import glob  # At the top, it would slow every start.

    flags = glob.GLOBSTAR | glob.BRACE | glob.EXTGLOB | glob.DOTGLOB | glob.CASE
    flags |= glob.NEGATE | glob.NEGATEALL
    patterns = [pattern, pattern.removesuffix("/**")]
    return bool(glob.globfilter(names, patterns, flags=flags, limit=0))
