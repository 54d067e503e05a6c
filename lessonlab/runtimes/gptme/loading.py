"""How gptme and gptme-hook find and read lesson files, and which wins when two compete."""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import platformdirs

from lessonlab.lessons import safe_yaml
from lessonlab.lessons.document import Memo, cut, first_heading, quote_globs
from lessonlab.lessons.files import Files, LessonFile, Unreadable
from lessonlab.lessons.formats.registry import usual_folders
from lessonlab.matching.folding import fold
from lessonlab.matching.queries import Query
from lessonlab.runtimes.model import (
    Channel,
    LoadedLibrary,
    Printed,
    Rule,
    Skip,
    Trigger,
    is_held_out,
    utf16_length,
)
from lessonlab.text import estimate_tokens
from lessonlab.workspace.config import gptme_home, lookup, strings
from lessonlab.workspace.root import Workspace

_WORDS_OF_EXTENSION = {
    "py": "python|python code",
    "ts": "typescript|typescript code",
    "tsx": "typescript|react|frontend",
    "js": "javascript|javascript code",
    "jsx": "javascript|react|frontend",
    "java": "java|java code",
    "cpp": "cpp|c++|c++ code",
    "c": "c|c code",
    "rs": "rust|rust code",
    "go": "go|golang|go code",
    "rb": "ruby|ruby code",
    "php": "php|php code",
    "swift": "swift|swift code",
    "kt": "kotlin|kotlin code",
    "cs": "csharp|c#|c# code",
    "sql": "sql|database",
    "md": "markdown|documentation",
    "yml": "yaml|configuration",
    "html": "html|frontend|web",
    "css": "css|frontend|styling",
    "scss": "scss|css|styling",
    "vue": "vue|frontend|javascript",
    "sh": "shell|bash|script",
} | {name: f"{name}|configuration" for name in ("yaml", "json", "toml", "xml")}
_TELLING_FOLDERS = "api backend frontend tests test docs documentation config lib src"
PROJECT_FOLDERS = ("lessons", ".gptme/lessons", "skills", ".gptme/skills", ".cursor")


class Body(NamedTuple):
    """What gptme injects of a lesson."""

    title: str
    tokens: int
    length: int

    @classmethod
    def of(cls, text: str) -> "Body":
        return cls(first_heading(text) or "Untitled", estimate_tokens(text), utf16_length(text))


class Parsed(NamedTuple):
    """One lesson file as gptme reads it."""

    triggers: tuple[Trigger, ...]
    body: Body
    name: str | None = None
    status: object = "active"
    id: object = None


def gptme_trigger(channel: Channel, text: str) -> Trigger:
    lowered = text.lower()
    if channel is Channel.KEYWORD:
        query = Query("keyword", (fold(lowered.strip()),))
    elif channel is Channel.PATTERN:
        query = Query("caseless pattern", (text.strip(),))
    elif channel is Channel.SKILL_NAME:
        spellings = [lowered, lowered.replace("-", " "), lowered.replace("-", "")]
        query = Query("spellings", tuple(dict.fromkeys(spellings)))
    else:
        query = Query("tool", (lowered,))
    return Trigger(channel, text, query)


def triggers_of(
    keywords: Iterable[Any],
    name: str | None,
    patterns: Iterable[Any] = (),
    tools: Iterable[Any] = (),
) -> tuple[Trigger, ...]:
    lists = {
        Channel.KEYWORD: keywords,
        Channel.PATTERN: patterns,
        Channel.SKILL_NAME: [name] if name else [],
        Channel.TOOL: tools,
    }
    return tuple(
        gptme_trigger(channel, text)
        for channel, texts in lists.items()
        for text in texts
        if isinstance(text, str) and (text.strip() or channel is Channel.SKILL_NAME)
    )


@Memo
def parse(text: str, is_mdc: bool) -> Parsed | Skip:
    source, rest = cut(text)
    body = Body.of(rest)
    try:
        fields = safe_yaml.load(quote_globs(source)) if source is not None else None
    except safe_yaml.YamlProblem as error:
        return Skip("bad-yaml", f"its frontmatter is not valid YAML ({error})")
    if not fields:
        return Parsed((), body)
    if not isinstance(fields, dict):
        return Skip("bad-yaml", "its frontmatter is not a mapping")
    given = fields.get("name")
    name = None if given is None or isinstance(given, list | dict) else str(given)
    if is_mdc or "globs" in fields:
        globs = fields.get("globs")
        if isinstance(globs, list) and strings(globs) != globs:
            return Skip("bad-field", "one of its globs is not text")
        guessed = [word for glob in strings(globs) for word in _glob_words(glob)]
        if fields.get("alwaysApply"):
            guessed += ["code", "development", "project"]
        return Parsed(triggers_of(dict.fromkeys(guessed), name), body, name, id=fields.get("id"))
    match = fields.get("match", {})
    if not isinstance(match, dict):
        return Skip("bad-field", "`match` is empty or not a mapping")
    lists = {}
    for key in ("keywords", "patterns"):
        value = match.get(key, [])
        if not isinstance(value, Iterable):
            return Skip("bad-field", f"`{key}` is empty or not a list")
        lists[key] = [value] if isinstance(value, str) else value
    triggers = triggers_of(lists["keywords"], name, lists["patterns"], strings(match.get("tools")))
    return Parsed(triggers, body, name, fields.get("status", "active"), fields.get("id"))


def _glob_words(glob: str) -> list[str]:
    extension = re.search(r"\*\.(\w+)", glob)
    found = _WORDS_OF_EXTENSION.get(extension[1], extension[1]).split("|") if extension else []
    return found + [part for part in glob.split("/") if part in _TELLING_FOLDERS.split()]


def load_folders(
    runtime: str, files: Files, folders: list[Path], holdout: str = ""
) -> LoadedLibrary:
    loader = _Loader(files, LoadedLibrary(runtime), holdout)
    for folder in folders:
        loader.add_folder(folder)
    return loader.loaded


class _Loader:
    def __init__(self, files: Files, loaded: LoadedLibrary, holdout: str) -> None:
        self.files = files
        self.loaded = loaded
        self.holdout = holdout
        self.owners: dict[object, str] = {}
        """The first file to claim each real path and relative path."""
        self.skills: dict[str, str] = {}
        self.seen: set[str] = set()

    def add_folder(self, folder: Path) -> None:
        stubs = list(self._manifest_stubs(folder))
        indexed = {entry.path for entry, _ in stubs}
        entries = self.files.walk(folder)
        for entry, stub in stubs:
            self._record(entry, self._claim(entry) or self._admit(entry, stub, stub.name))
        for ending in (".md", ".mdc"):
            for entry in entries:
                if entry.path.endswith(ending) and entry.path not in indexed:
                    self._record(entry, _excluded(entry) or self._claim(entry) or self._read(entry))

    def _record(self, entry: LessonFile, outcome: Parsed | Skip) -> None:
        if isinstance(outcome, Parsed):
            held_out = is_held_out(self.holdout, entry.path, outcome.id)
            self.loaded.rules.append(Rule(entry.name, outcome.triggers, held_out=held_out))
            self.loaded.tokens[entry.name] = outcome.body.tokens
            heading = f"## {outcome.body.title}\n*Source: {entry.path}*\n\n"
            self.loaded.printed[entry.name] = Printed.of(heading, outcome.body.length)
            self.loaded.skipped.pop(entry.name, None)
        elif entry.name not in self.seen:
            self.loaded.skipped[entry.name] = outcome
        self.seen.add(entry.name)

    def _claim(self, entry: LessonFile) -> Skip | None:
        if owner := self.owners.get(entry.real):
            return Skip("same-file", f"it is the same file as {owner}", owner)
        if owner := self.owners.get(entry.parts):
            return Skip("overridden", f"{owner} has the same relative path and loads first", owner)
        self.owners[entry.real] = self.owners[entry.parts] = entry.name
        return None

    def _read(self, entry: LessonFile) -> Parsed | Skip:
        try:
            text = self.files.text(entry.real)
        except Unreadable as error:
            return Skip("unreadable", str(error))
        parsed = parse(text, entry.path.endswith(".mdc"))
        if isinstance(parsed, Skip):
            return parsed
        if entry.parts[-1].upper() != "SKILL.MD":
            return self._admit(entry, parsed, None)
        if not parsed.name and text.startswith("---"):
            return Skip("skill-name", "a SKILL.md with frontmatter needs a `name`")
        return self._admit(entry, parsed, parsed.name or Path(entry.path).parent.name)

    def _admit(self, entry: LessonFile, parsed: Parsed, skill: str | None) -> Parsed | Skip:
        if skill and (owner := self.skills.get(skill.lower())):
            return Skip("shadowed", f"{owner} has the same skill name and loads first", owner)
        if parsed.status != "active":
            return Skip("status", f"its status is {parsed.status}")
        if skill:
            self.skills[skill.lower()] = entry.name
        return parsed

    def _manifest_stubs(self, folder: Path) -> Iterator[tuple[LessonFile, Parsed]]:
        manifest = os.path.realpath(folder / "index.json")
        content = self.files.read_or_none(manifest)
        try:
            skills = lookup(json.loads(content.decode()), "skills") if content else None
        except UnicodeDecodeError:
            name = self.files.workspace.name_of(folder / "index.json")
            self.loaded.crashes[name] = "it is not UTF-8 text"
            return
        except (ValueError, RecursionError):
            return
        for item in skills if isinstance(skills, list) else []:
            name = lookup(item, "name")
            given = lookup(item, "path")
            if not all(isinstance(text, str) and text.strip() for text in (name, given)):
                continue
            path = skill_file(folder, given)
            if not path.is_relative_to(folder) or not _is_nameable(given):
                continue
            entry = self.files.entry(folder, str(path))
            body = self.files.read_or_none(entry.real)
            if body is not None and not _hidden(entry):
                self.loaded.manifests[entry.name] = str(folder / "index.json")
                triggers = triggers_of(strings(item.get("keywords")), name.strip())
                status = item["status"] if isinstance(item.get("status"), str) else "active"
                text = body.decode(errors="replace")
                yield entry, Parsed(triggers, Body.of(text), name.strip(), status)


def skill_file(folder: Path, listed: str) -> Path:
    path = folder / listed
    return path if path.name.lower() == "skill.md" else path / "SKILL.md"


def _is_nameable(path: str) -> bool:
    """Whether a file could have this path. JSON can hold text that no file system can."""
    try:
        return b"\0" not in os.fsencode(path)
    except UnicodeEncodeError:
        return False


def _hidden(entry: LessonFile) -> bool:
    return any(part.startswith(".") for part in entry.parts[:-1])


def _excluded(entry: LessonFile) -> Skip | None:
    name = entry.parts[-1].lower()
    path = entry.path.replace(os.sep, "/")
    if name in ("readme.md", "todo.md"):
        return Skip("file-name", f"it skips every {entry.parts[-1]}")
    if "template" in name:
        return Skip("template", "it skips every file with `template` in its name")
    if "worktree/" in path or "/.git/" in path:
        return Skip("worktree", "it skips every path that holds `worktree/` or `/.git/`")
    return Skip("hidden", "it skips hidden subfolders") if _hidden(entry) else None


def gptme_folders(
    workspace: Workspace, is_folder: Callable[[Path], bool] = os.path.isdir
) -> list[Path]:
    home = Path.home()
    root = workspace.root
    # Unlike its settings, its lessons are also looked for in the system's usual folder.
    own = [platformdirs.user_config_path("gptme"), gptme_home()]
    extra = os.environ.get("GPTME_LESSONS_EXTRA_DIRS", "").split(":")
    folders = [
        *(folder / "lessons" for folder in (*own, home / ".agents")),
        *(folder / "skills" for folder in (*own, home / ".claude", home / ".agents")),
        *(root / name for name in PROJECT_FOLDERS),
        *(workspace.path_of(name.strip()) for name in extra if name.strip()),
        *map(workspace.path_of, strings(lookup(workspace.user, "lessons", "dirs"))),
        *(root / name for name in strings(lookup(workspace.project, "lessons", "dirs"))),
    ]
    for name in strings(lookup(workspace.project, "plugins", "paths")):
        for plugin in _plugins(workspace.path_of(name).resolve()):
            project = plugin.parent.parent
            if (plugin / "lessons").is_dir():
                folders.append(plugin / "lessons")
            elif (project / "pyproject.toml").exists():
                folders.append(project / "lessons")
    return [folder for folder in dict.fromkeys(folders) if is_folder(folder)]


def _plugins(path: Path) -> Iterator[Path]:
    def packages(folder: Path) -> list[Path]:
        return sorted(marker.parent for marker in folder.glob("*/__init__.py"))

    def is_project(folder: Path) -> bool:
        return (folder / "pyproject.toml").exists() and (folder / "src").exists()

    if (path / "__init__.py").exists():
        yield path
    elif is_project(path):
        yield from packages(path / "src")
    else:
        for child in sorted(path.glob("*")):
            if (child / "__init__.py").exists() or (is_project(child) and packages(child / "src")):
                yield child


def own_folders(workspace: Workspace) -> list[Path]:
    """Where the workspace itself may keep lessons, whether or not a runtime looks there."""
    return [*workspace.hook_folders, *usual_folders(workspace.root)]
