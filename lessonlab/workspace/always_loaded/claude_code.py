"""Claude Code's memory files, its rules, and what they import."""

import os
import re
from functools import partial
from pathlib import Path

from lessonlab.workspace.always_loaded import markdown
from lessonlab.workspace.always_loaded.client import Contents, Inclusion, LoadedFile
from lessonlab.workspace.config import claude_home

_SHARED_MEMORY = ("CLAUDE.md", ".claude/CLAUDE.md")
_MEMORY = (*_SHARED_MEMORY, "CLAUDE.local.md")
_RULES = ".claude/rules/**/*.md"
_SCOPE = re.compile(r"^paths[ \t]*:", re.MULTILINE)
_IMPORT = re.compile(r"(?<!\S)@((?:\\ |[^\s#])+)")
_PUNCTUATION = ".,:"
"""Claude Code 2.1.358 drops these from the end of an import. Other versions are said not to."""
_IMPORT_HOPS = 4


class ClaudeCode:
    """Claude Code, started in the workspace's root."""

    title = "Claude Code"

    def is_set_up(self, contents: Contents) -> bool:
        root = contents.workspace.root
        has_memory = any(contents.exists(root / name) for name in _MEMORY)
        return has_memory or bool(contents.glob(_RULES))

    def loaded(self, contents: Contents) -> list[LoadedFile]:
        reached: dict[str, LoadedFile] = {}
        paths = _first_files(contents)
        for _ in range(1 + _IMPORT_HOPS):
            files = filter(None, map(contents.file, paths))
            new = {file.real: file for file in files if file.real not in reached}
            reached |= new
            paths = [path for file in new.values() for path in _imports(file, contents)]
        return list(reached.values())

    def including(self, contents: Contents, path: Path) -> Inclusion:
        workspace = contents.workspace
        memory = _shared_memory(contents) or workspace.root / "CLAUDE.md"
        relative = Path(os.path.relpath(path, memory.parent)).as_posix()
        line = "@" + relative.replace(" ", "\\ ")
        note = f"{workspace.name_of(memory)} now imports {workspace.name_of(path)} for Claude Code."
        return Inclusion(memory, partial(_with_paragraph, line=line), note)


def _shared_memory(contents: Contents) -> Path | None:
    paths = (contents.workspace.root / name for name in _SHARED_MEMORY)
    return next(filter(contents.exists, paths), None)


def _first_files(contents: Contents) -> list[Path]:
    """Those that load without an import. Not all of them need exist."""
    root = contents.workspace.root
    paths = [claude_home() / "CLAUDE.md"]
    for folder in (*reversed(root.parents), root):
        paths += [folder / name for name in _MEMORY]
    if _shared_memory(contents) is None:
        paths.append(root / "AGENTS.md")
    for rule in filter(None, map(contents.file, contents.glob(_RULES))):
        if not _SCOPE.search(markdown.frontmatter(rule.text)):
            paths.append(rule.path)
    return [*paths, *contents.always_rules]


def _imports(file: LoadedFile, contents: Contents) -> list[Path]:
    if "@" not in file.text:
        return []
    names = [name for run in markdown.prose(file.text) for name in _IMPORT.findall(run)]
    dropped = "" if contents.is_cautious else _PUNCTUATION
    return [
        file.path.parent / os.path.expanduser(name.replace("\\ ", " ").rstrip(dropped))
        for name in names
        if f"@{name}" in file.live_text
    ]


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
