"""The files that an agent reads at every start, and adding one to them."""

import os
import re
from fnmatch import fnmatch
from pathlib import Path

from lessonlab.changes.plan import Plan
from lessonlab.changes.splice import newline_of
from lessonlab.workspace.config import Table, lookup, read_toml, strings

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
_GPTME_ALWAYS = ("AGENTS.md", "CLAUDE.md")
_CLAUDE_MEMORY = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
_CODE = re.compile(r"^```.*?^```|`[^`\n]*`", re.MULTILINE | re.DOTALL)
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
    import tomlkit

    workspace = plan.workspace
    name, project = workspace.name_of(path), workspace.project
    always = {os.path.realpath(workspace.root / file) for file in _GPTME_ALWAYS}
    listed = _listed_files(project)
    globs = GPTME_DEFAULT_FILES if listed is None else strings(listed)
    if os.path.realpath(path) in always or any(_covers(glob, name) for glob in globs):
        return
    local = workspace.config_file.with_suffix(".local.toml")
    file = workspace.config_file if _listed_files(read_toml(local)) is None else local
    top_level = not isinstance(project.get("prompt"), dict) and {"prompt", "files"} & project.keys()

    def change(text: str) -> str:
        bom = "\ufeff" if text.startswith("\ufeff") else ""
        document = tomlkit.parse(text.removeprefix(bom))
        table = document if top_level else document.setdefault("prompt", tomlkit.table())
        if isinstance(table.get("files"), list):
            table["files"].append(name)
        else:
            table["files"] = tomlkit.item([*globs, name]).multiline(True)
        result = bom + tomlkit.dumps(document)
        return re.sub(r"(?<!\r)\n", "\r\n", result) if newline_of(text) == "\r\n" else result

    plan.rewrite(file, change)
    kept = ", beside the files that it loads by default" if listed is None else ""
    plan.notes.append(f"{workspace.name_of(file)} now tells gptme to load {name}{kept}.")


def _covers(glob: str, name: str) -> bool:
    glob = glob.removeprefix("./").replace("**/", "") if "/" not in name else glob
    return glob.count("/") == name.count("/") and fnmatch(name, glob)


def _load_in_claude(plan: Plan, path: Path) -> None:
    root = plan.workspace.root
    reached = {os.path.realpath(root / name): root / name for name in _CLAUDE_MEMORY}
    for _ in range(_IMPORT_HOPS):
        for file in [file for file in reached.values() if file.is_file()]:
            for given in re.findall(r"(?<!\S)@(\S+\.md)\b", _CODE.sub("", plan.text(file))):
                imported = file.parent / os.path.expanduser(given)
                reached.setdefault(os.path.realpath(imported), imported)
    if os.path.realpath(path) in reached:
        return
    memory = next((root / n for n in _CLAUDE_MEMORY[:2] if (root / n).exists()), root / "CLAUDE.md")
    line = "@" + Path(os.path.relpath(path, memory.parent)).as_posix().replace(" ", "\\ ")

    def change(text: str) -> str:
        if line in text.splitlines():
            return text
        newline = newline_of(text)
        gap = newline * (1 if text.endswith("\n") else 2) if text.strip() else ""
        return f"{text}{gap}{line}{newline}"

    plan.rewrite(memory, change)
    plan.notes.append(f"{plan.workspace.name_of(memory)} now imports it for Claude Code.")
