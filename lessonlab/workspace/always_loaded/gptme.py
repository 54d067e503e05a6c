"""The instruction and context files that gptme puts in its prompt."""

import copy
import glob
import os
import re
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import partial
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from lessonlab.errors import LabError
from lessonlab.workspace.always_loaded.client import Contents, Inclusion, LoadedFile
from lessonlab.workspace.always_loaded.markdown import last_line_end
from lessonlab.workspace.config import Table, gptme_home, lookup, read_toml, strings
from lessonlab.workspace.root import Workspace

_BOM = "\ufeff"
_TOKEN = re.compile(r"""#[^\r\n]*|"(?:\\.|[^"\\])*"|'[^']*'|\S""")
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


def with_item(text: str, keys: Sequence[str], items: list[str], new: str) -> str:
    """The text with `new` after `items`, in the list at `keys`. A missing list is created.

    The result is parsed, and must differ from the original in that list alone.
    """
    source = text.removeprefix(_BOM)
    bom = text.removesuffix(source)
    with suppress(TOMLKitError, tomllib.TOMLDecodeError, TypeError):
        before = tomllib.loads(source)
        wanted = copy.deepcopy(before)
        _set(wanted, keys, [*items, new])
        if isinstance(lookup(before, *keys), list):
            candidates = list(_extended(source, keys, new))
        else:
            candidates = [_with_new_list(source, keys, [*items, new])]
        for candidate in candidates:
            if _parsed(candidate) == wanted:
                return bom + candidate
    raise LabError(f"`{'.'.join(keys)}` cannot be edited safely. Add {new!r} to it by hand.")


def _parsed(source: str) -> Table | None:
    try:
        return tomllib.loads(source)
    except tomllib.TOMLDecodeError:
        return None


def _set(table: Any, keys: Sequence[str], value: object) -> None:
    for key in keys[:-1]:
        table = table.setdefault(key, {})
    table[keys[-1]] = value


def _extended(source: str, keys: Sequence[str], new: str) -> Iterator[str]:
    """The source with the item added, for each place that reads like the list.

    tomlkit's own `append` loses the comma when a list ends in a comment.
    """
    array = lookup(tomlkit.parse(source), *keys).as_string()
    longer = _with_last(array, tomlkit.string(new).as_string())
    for found in re.finditer(re.escape(array), source):
        yield source[: found.start()] + longer + source[found.end() :]


def _with_last(array: str, item: str) -> str:
    """An array's source with one more item, laid out as the one before it."""
    inside = array.removesuffix("]")
    last = [token for token in _TOKEN.finditer(inside) if not token[0].startswith("#")][-1]
    head = inside[: last.end()]
    rest_of_line, line_break, below = inside[last.end() :].partition("\n")
    comma = "" if last[0] in ("[", ",") else ","
    if not line_break:
        space = "" if last[0] == "[" else " "
        return f"{head}{comma}{space}{item}{rest_of_line}]"
    line = head.rpartition("\n")[2]
    indent = line.removesuffix(line.lstrip()) if "\n" in head else "    "
    newline = last_line_end(rest_of_line + line_break)
    return f"{head}{comma}{rest_of_line}{line_break}{indent}{item},{newline}{below}]"


def _with_new_list(source: str, keys: Sequence[str], items: list[str]) -> str:
    document = tomlkit.parse(source)
    array = tomlkit.item(items).multiline(True)
    _set(document, keys, array)
    return _with_matching_line_ends(source, tomlkit.dumps(document))


def _with_matching_line_ends(old: str, new: str) -> str:
    """The new text, in which the added lines end as the line before them does."""
    start = len(os.path.commonprefix([old, new]))  # noqa: RUF071
    kept_at_end = len(os.path.commonprefix([old[start:][::-1], new[start:][::-1]]))  # noqa: RUF071
    end = len(new) - kept_at_end
    added = re.sub(r"(?<!\r)\n", last_line_end(old[:start] or old), new[start:end])
    return new[:start] + added + new[end:]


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
    """Find the agent files in gptme's folder, and in each from home down to the workspace."""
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
