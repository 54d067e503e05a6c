"""The files that an agent reads at every start, and adding one to them."""

import glob
import os
import re
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath

from lessonlab.changes.plan import Plan
from lessonlab.changes.splice import newline_of
from lessonlab.errors import LabError
from lessonlab.workspace.config import Table, gptme_home, lookup, read_toml, strings
from lessonlab.workspace.root import Workspace

GPTME_DEFAULT_FILES = (
    "README*",
    ".cursor/rules/*.mdc",
    "pyproject.toml",
    "package.json",
    "Cargo.toml",
    "Makefile",
    "docker-compose.y*ml",
)
"""gptme loads these only while no list of files is configured."""
_GPTME_ALWAYS = (
    "AGENTS.md",
    "CLAUDE.md",
    "COPILOT.md",
    "GEMINI.md",
    ".github/copilot-instructions.md",
)
_TOP_LEVEL_PROMPT_KEYS = {"prompt", "files", "base_prompt", "context_cmd"}
"""A [prompt] table makes gptme ignore these."""
_CLAUDE_MEMORY = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
_CODE = re.compile(r"^(```|~~~).*?^\1|`[^`\n]*`", re.MULTILINE | re.DOTALL)
_IMPORT = re.compile(r"(?<!\S)@((?:\\ |\S)+\.md)\b")
_IMPORT_HOPS = 5


def make_loaded(plan: Plan, path: Path) -> None:
    in_use = plan.base.in_use
    if "gptme" in in_use:
        _load_in_gptme(plan, path)
    has_memory = any((plan.workspace.root / name).exists() for name in _CLAUDE_MEMORY)
    if in_use != ("gptme",) or (has_memory and not plan.workspace.settings.runtime):
        _load_in_claude(plan, path)


def _listed_files(project: Table) -> object:
    """With a [prompt] table, gptme ignores the top-level list."""
    in_table = isinstance(project.get("prompt"), dict)
    return lookup(project, "prompt", "files") if in_table else project.get("files")


def _load_in_gptme(plan: Plan, path: Path) -> None:
    workspace, real = plan.workspace, Path(os.path.realpath(path))
    if real in _always_read_by_gptme(workspace):
        return
    name, main = workspace.name_of(path), workspace.config_file
    local = main.with_suffix(".local.toml")
    project = workspace.project
    if not (real.is_relative_to(workspace.root) and path.is_relative_to(workspace.root)):
        raise LabError(
            f"gptme would not load {name}, which leads outside the workspace. "
            "Choose another file, such as AGENTS.md."
        )
    for pattern in strings(lookup(project, "prompt", "exclude")):
        if fnmatch(path.name, pattern) or fnmatch(name, pattern):
            raise LabError(
                f"gptme would not load {name}: {workspace.name_of(main)} excludes {pattern!r}. "
                "Remove that, or choose another file."
            )
    listed = _listed_files(project)
    globs = list(GPTME_DEFAULT_FILES) if listed is None else strings(listed)
    if any(_covers(workspace.root, pattern, path) for pattern in globs):
        return
    in_table = isinstance(project.get("prompt"), dict)
    top_level = not in_table and bool(_TOP_LEVEL_PROMPT_KEYS & project.keys())
    overrides = read_toml(local)
    if top_level:
        file = local if "files" in overrides else main
    else:
        main_has_text = isinstance(read_toml(main).get("prompt"), str)
        file = local if main_has_text or _has_files(overrides.get("prompt")) else main
    entries = [*globs, glob.escape(name)]
    plan.rewrite(file, lambda text: _with_files(text, entries, top_level=top_level))
    kept = ", beside the files that it loads by default" if listed is None else ""
    plan.notes.append(f"{workspace.name_of(file)} now tells gptme to load {name}{kept}.")


def _has_files(table: object) -> bool:
    return lookup(table, "files") is not None


def _always_read_by_gptme(workspace: Workspace) -> set[Path]:
    folders = [gptme_home()]
    for folder in (workspace.root, *workspace.root.parents[:-1]):
        folders.append(folder)
        if folder == Path.home().resolve():
            break
    files = [folder / name for folder in folders for name in _GPTME_ALWAYS]
    for name in strings(lookup(workspace.user, "prompt", "files")):
        files.append(gptme_home() / os.path.expanduser(name))
    return {Path(os.path.realpath(file)) for file in files}


def _covers(root: Path, pattern: str, path: Path) -> bool:
    """`Path.glob` would not do: the file may not exist yet."""
    is_plain = pattern == glob.escape(pattern)
    if is_plain and os.path.realpath(root / pattern) == os.path.realpath(path):
        return True
    return _fits(PurePosixPath(pattern).parts, path.relative_to(root).parts)


def _fits(patterns: tuple[str, ...], parts: tuple[str, ...]) -> bool:
    if not patterns or not parts:
        return patterns == parts
    if patterns[0] == "**":
        return any(_fits(patterns[1:], parts[skipped:]) for skipped in range(len(parts)))
    return fnmatch(parts[0], patterns[0]) and _fits(patterns[1:], parts[1:])


def _with_files(text: str, entries: list[str], *, top_level: bool) -> str:
    """The configuration with `entries` as its files. Only the last of them can be new to a list."""
    import tomlkit

    bom = "\ufeff" if text.startswith("\ufeff") else ""
    document = tomlkit.parse(text.removeprefix(bom))
    table = document if top_level else document.setdefault("prompt", tomlkit.table())
    if isinstance(table.get("files"), list):
        table["files"].append(entries[-1])
    else:
        table["files"] = tomlkit.item(entries).multiline(True)
    result = bom + tomlkit.dumps(document)
    return re.sub(r"(?<!\r)\n", "\r\n", result) if newline_of(text) == "\r\n" else result


def _read_by_claude(plan: Plan) -> set[str]:
    """Real paths of Claude Code's memory files and all that they import."""
    files = [plan.workspace.root / name for name in _CLAUDE_MEMORY]
    reached = {os.path.realpath(file): file for file in files}
    for _ in range(_IMPORT_HOPS):
        for real, file in list(reached.items()):
            content = plan.snapshot.files.read_or_none(real) or b""
            for given in _IMPORT.findall(_CODE.sub("", content.decode("utf-8-sig", "replace"))):
                imported = file.parent / os.path.expanduser(given.replace("\\ ", " "))
                reached.setdefault(os.path.realpath(imported), imported)
    return set(reached)


def _load_in_claude(plan: Plan, path: Path) -> None:
    if os.path.realpath(path) in _read_by_claude(plan):
        return
    root = plan.workspace.root
    memory = next((root / n for n in _CLAUDE_MEMORY[:2] if (root / n).exists()), root / "CLAUDE.md")
    line = "@" + Path(os.path.relpath(path, memory.parent)).as_posix().replace(" ", "\\ ")

    def change(text: str) -> str:
        newline = newline_of(text)
        if text.strip():
            text += newline if text.endswith("\n") else newline * 2
        return text + line + newline

    plan.rewrite(memory, change)
    plan.notes.append(f"{plan.workspace.name_of(memory)} now imports it for Claude Code.")
