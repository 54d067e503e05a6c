"""Claude Code's instruction files, its rules, what they import, and its auto memory."""

import os
import re
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from lessonlab.workspace.always_loaded import markdown
from lessonlab.workspace.always_loaded.client import Contents, Inclusion, LoadedFile
from lessonlab.workspace.claude_project import ClaudeProject
from lessonlab.workspace.config import claude_home

_SHARED_FILES = ("CLAUDE.md", ".claude/CLAUDE.md")
_LOCAL_FILE = "CLAUDE.local.md"
_AGENTS_FILES = ("AGENTS.md", ".claude/AGENTS.md")
_RULES = ".claude/rules"
_IMPORT = re.compile(r"(?<!\S)@((?:\\ |[^\s#])+)")
_PUNCTUATION = ".,:"
"""Claude Code 2.1.358 drops these from the end of an import. Other versions are said not to."""
_IMPORT_HOPS = 4
_MEMORY_LINES = 200
_MEMORY_CHARACTERS = 25_000


class ClaudeCode:
    """Claude Code, started in the workspace's root."""

    title = "Claude Code"

    def is_set_up(self, contents: Contents) -> bool:
        root = contents.workspace.root
        has_own = any(contents.exists(root / name) for name in (*_SHARED_FILES, _LOCAL_FILE))
        return has_own or bool(contents.glob(f"{_RULES}/**/*.md"))

    def is_installed(self) -> bool:
        return claude_home().is_dir()

    def loaded(self, contents: Contents) -> list[LoadedFile]:
        return ClaudeStart(contents).files

    def inclusions(self, contents: Contents, path: Path) -> list[Inclusion]:
        """Return an import in CLAUDE.md, and one in a rule, which hides no AGENTS.md."""
        root = contents.workspace.root
        shared = (root / name for name in _SHARED_FILES)
        usual = next(filter(contents.exists, shared), root / "CLAUDE.md")
        importers = (usual, root / _RULES / "imports.md")
        return [_import_in(importer, path, contents) for importer in importers]


class ImportFault(NamedTuple):
    """Why an import loads nothing, and what to do."""

    cause: str
    cure: str


class DeadImport(NamedTuple):
    """An `@name` that loads nothing."""

    importer: LoadedFile
    written: str
    target: Path
    fault: ImportFault


class ClaudeStart:
    """What Claude Code reads at a start, and what it passes over."""

    def __init__(self, contents: Contents) -> None:
        self._contents = contents
        self._project = ClaudeProject(contents.workspace)
        self._reached: set[str] = set()
        self._dead: list[DeadImport] = []
        root = contents.workspace.root
        self.files: list[LoadedFile] = []
        self.hiding_agents: list[Path] = []
        """The files for whose sake it reads no AGENTS.md."""
        self.inputs: list[Path] = [*self._project.settings_files, root / ".claude"]
        """The files and folders in which a change can alter which files load."""
        self.memory = self._project.auto_memory
        if self._project.instruction_files not in ("none", "managed-only"):
            self._read_instructions([*reversed(root.parents), root])
        if self.memory and (memory := self._open(self.memory)) and memory.sent:
            self.files.append(_cut_memory(memory))

    @property
    def dead_imports(self) -> list[DeadImport]:
        """Leaves out those whose file is loaded by another way."""
        return [dead for dead in self._dead if os.path.realpath(dead.target) not in self._reached]

    def _read_instructions(self, folders: list[Path]) -> None:
        self._read(claude_home() / "CLAUDE.md", is_users=True)
        self._read_rules(claude_home() / "rules", is_users=True)
        own = [folder for folder in folders if not self._project.is_of_another_worktree(folder)]
        claude_files = []
        for folder in folders:
            names = (*_SHARED_FILES, _LOCAL_FILE) if folder in own else (_LOCAL_FILE,)
            claude_files += [folder / name for name in names if self._read(folder / name)]
            if folder in own:
                self._read_rules(folder / _RULES, is_users=False)
        choice = self._project.instruction_files
        if choice == "claude-md-or-agents-md":
            self.hiding_agents = claude_files
        if choice != "claude-md" and not self.hiding_agents:
            for folder in own:
                for name in _AGENTS_FILES:
                    self._read(folder / name)

    def _read_rules(self, folder: Path, *, is_users: bool) -> None:
        """Read each rule. What a rule with `paths` imports loads even though the rule does not."""
        rules = self._contents.find_markdown(folder)
        self.inputs += [folder, *(rule.parent for rule in rules)]
        for rule in rules:
            if is_users or not self._project.is_linked_outside(rule) or self._allows_outside():
                self._read(rule, is_users=is_users, in_rule=True)

    def _read(
        self, path: Path, *, is_users: bool = False, in_rule: bool = False, hops: int = 0
    ) -> bool:
        """Read a file and its imports, and return whether it was new and had any text."""
        self.inputs.append(path)
        file = self._open(path)
        if file is None or file.real in self._reached or self._project.find_exclusion(path):
            return False
        self._reached.add(file.real)
        if not file.sent:
            return False
        if not (in_rule and self._contents.is_scoped(file)):
            self.files.append(file)
        for written in self._imports(file):
            target = Path(file.real).parent / os.path.expanduser(written.replace("\\ ", " "))
            if fault := self._import_fault(target, hops, is_users):
                self._dead.append(DeadImport(file, written, target, fault))
            else:
                self._read(target, is_users=is_users, in_rule=in_rule, hops=hops + 1)
        return True

    def _open(self, path: Path) -> LoadedFile | None:
        file = self._contents.file(path)
        if file is None or "\0" in file.text:
            return None
        return replace(file, hidden=markdown.find_hidden(file.text))

    def _imports(self, file: LoadedFile) -> list[str]:
        if "@" not in file.sent:
            return []
        names = [name for run in markdown.prose(file.sent) for name in _IMPORT.findall(run)]
        dropped = "" if self._contents.is_cautious else _PUNCTUATION
        live = (name.rstrip(dropped) for name in names if f"@{name}" in file.live_text)
        return list(dict.fromkeys(live))

    def _import_fault(self, target: Path, hops: int, is_users: bool) -> ImportFault | None:
        name = self._contents.workspace.name_of(target)
        if not self._contents.exists(target):
            cure = "Correct the path, which starts from this file's folder, or remove it."
            return ImportFault(f"{name} does not exist", cure)
        if hops == _IMPORT_HOPS:
            cause = "Claude Code follows only four imports in a row"
            return ImportFault(cause, "Import it from CLAUDE.md.")
        if not is_users and self._project.is_outside(target) and not self._allows_outside():
            cause = f"{name} lies outside the project, and external imports are not approved"
            cure = "Approve them when Claude Code asks, or copy the file into the project."
            return ImportFault(cause, cure)
        return None

    def _allows_outside(self) -> bool:
        return not self._contents.is_cautious and self._project.allows_outside_files


def _cut_memory(file: LoadedFile) -> LoadedFile:
    """Return the auto memory with its cut, which falls after the last whole line that fits."""
    kept = "".join(markdown.lines_of(file.sent)[:_MEMORY_LINES])
    if len(kept) > _MEMORY_CHARACTERS:
        kept = kept[:_MEMORY_CHARACTERS]
        kept = kept[: kept.rfind("\n") + 1] or kept
    if kept == file.sent:
        return file
    shown = markdown.remove_spans(file.text, file.hidden)
    cut_at = len(shown) - len(shown.lstrip()) + len(kept)
    for span in file.hidden:
        if span.start < cut_at:
            cut_at += span.end - span.start
    return replace(file, cut_at=cut_at)


def _import_in(importer: Path, path: Path, contents: Contents) -> Inclusion:
    name_of = contents.workspace.name_of
    relative = Path(os.path.relpath(path, Path(os.path.realpath(importer)).parent)).as_posix()
    line = "@" + relative.replace(" ", "\\ ")
    note = f"{name_of(importer)} now imports {name_of(path)} for Claude Code."
    return Inclusion(importer, partial(_with_paragraph, line=line), note)


def _with_paragraph(text: str, line: str) -> str:
    start = markdown.closed_part(text)
    unclosed = text.removeprefix(start)
    newline = markdown.last_line_end(start or text)
    if start.lstrip("\ufeff").strip():
        if not start.endswith("\n"):
            start += newline
        if markdown.lines_of(start)[-1].strip():
            start += newline
    return start + line + newline + unclosed
