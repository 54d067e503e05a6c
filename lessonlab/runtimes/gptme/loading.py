"""Which files gptme and gptme-hook load, and which one wins when two compete."""

import json
import os
from collections.abc import Iterator
from pathlib import Path

from lessonlab.lessons.files import Files, LessonFile, Unreadable
from lessonlab.runtimes.gptme.parsing import Body, Parsed, parse, triggers_of
from lessonlab.runtimes.model import LoadedLibrary, Printed, Rule, Skip, is_held_out
from lessonlab.workspace.config import lookup, strings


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
