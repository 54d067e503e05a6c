"""What Claude Code and Codex make of the skills and rules that they load by themselves."""

import json
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lessonlab.lessons import safe_yaml
from lessonlab.lessons.document import BOM, Document, as_written
from lessonlab.lessons.files import RETIRED_SUFFIX
from lessonlab.lessons.lesson import Lesson
from lessonlab.lessons.library import LessonLocation, Library
from lessonlab.workspace.claude_project import ClaudeProject
from lessonlab.workspace.client_folders import CLAUDE_CODE, CODEX, ClientFolder, client_folders
from lessonlab.workspace.codex_settings import CodexSettings
from lessonlab.workspace.config import lookup, strings

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_BARE_VALUE = re.compile(r"^([\w-]+:[ \t]+)([^\"'\s|>].*)$", re.MULTILINE)
_NEEDS_QUOTES = re.compile(r"[{}\[\]*&#!|>%@`]|: ")
_COMMA_OUTSIDE_BRACES = re.compile(r",(?![^{]*\})")
_INNERMOST_BRACES = re.compile(r"\{([^{}]*)\}")
_MOST_GLOBS = 1000
_SKILL_FILE = "SKILL.md"
_CODEX_POLICY = "agents/openai.yaml"
_PLUGIN_MANIFEST = ".claude-plugin/plugin.json"
LONGEST_DESCRIPTION = 1536
"""In characters. The listing has only this much of a longer one."""


class Scope:
    """Claude Code expands braces, and then matches as .gitignore does, in any letter case."""

    def __init__(self, paths: Iterable[str]) -> None:
        split = (glob for item in paths for glob in _COMMA_OUTSIDE_BRACES.split(item))
        self.written = [glob.strip() for glob in split]
        expanded = (each.removesuffix("/**") for glob in self.written for each in _expanded(glob))
        self.globs = [glob for glob in expanded if glob]

    @cached_property
    def _spec(self) -> "GitIgnoreSpec":
        from pathspec import GitIgnoreSpec  # At the top, it would slow every start.

        spec = GitIgnoreSpec([])
        for glob in self.globs:
            with suppress(ValueError, re.error):  # A malformed glob matches nothing.
                spec += GitIgnoreSpec.from_lines([glob.lower()])
        return spec

    @property
    def is_always(self) -> bool:
        """Whether the rule loads at every start, as if it had no `paths`."""
        return all(glob == "**" for glob in self.globs)

    def holds(self, path: str) -> bool:
        """Tell whether a path from the project's root is in. `!` undoes no folder that is in."""
        if path.startswith(("/", "../")):
            return False
        path = path.lower()
        folders = (path[: slash.end()] for slash in re.finditer("/", path))
        return any(map(self._spec.match_file, (path, *folders)))


def _expanded(glob: str) -> list[str]:
    """Past a limit, the remaining braces are left as they are."""
    done: list[str] = []
    waiting = [glob]
    while waiting and len(done) + len(waiting) < _MOST_GLOBS:
        glob = waiting.pop()
        if braces := _INNERMOST_BRACES.search(glob):
            start = glob[: braces.start()]
            end = glob[braces.end() :]
            waiting += [start + choice.strip() + end for choice in reversed(braces[1].split(","))]
        else:
            done.append(glob)
    return done + waiting


class Mode(StrEnum):
    """How a client loads a file, or why it does not. The values are public, in JSON."""

    OFFERED = "offered"
    NAME_ONLY = "name-only"
    USER_ONLY = "user-only"
    SCOPED = "scoped"
    ALWAYS = "always"
    OFF = "off"
    UNAPPROVED = "unapproved"
    SHADOWED = "shadowed"
    TOO_DEEP = "too-deep"
    FLAT = "flat"
    MISNAMED = "misnamed"
    FOREIGN = "foreign"
    ARCHIVED = "archived"

    @property
    def is_loaded(self) -> bool:
        return self in (Mode.OFFERED, Mode.NAME_ONLY, Mode.USER_ONLY, Mode.SCOPED, Mode.ALWAYS)

    @property
    def is_misplaced(self) -> bool:
        return self in (Mode.TOO_DEEP, Mode.FLAT, Mode.MISNAMED)


_OVERRIDES = {"off": Mode.OFF, "name-only": Mode.NAME_ONLY, "user-invocable-only": Mode.USER_ONLY}
"""The values of Claude Code's `skillOverrides` setting."""


@dataclass(frozen=True)
class Native:
    """A lesson as one client sees it."""

    home: ClientFolder
    path: str
    """Where the client meets it, which may be through a link."""
    handle: str
    """The name under which a skill is listed and invoked. Empty for a rule."""
    mode: Mode
    cause: str = ""
    """Why the client holds it back, as a clause."""
    shadowed_by: str = ""

    @property
    def is_skill(self) -> bool:
        return self.home.holds_skills

    @property
    def is_described(self) -> bool:
        """Whether the model picks it by its description, from the start or by its `paths`."""
        return self.is_skill and self.mode in (Mode.OFFERED, Mode.SCOPED)

    @property
    def restriction(self) -> str:
        """How and why the client holds it back, as a sentence. Empty if it does not."""
        client = self.home.client.title
        if self.shadowed_by:
            return f"{client} loads your personal skill {self.shadowed_by} instead."
        sign = "$" if self.home.client == CODEX else "/"
        usual = "never finds it" if self.mode.is_misplaced else "does not load it"
        effect = {
            Mode.NAME_ONLY: "offers the model only its name",
            Mode.USER_ONLY: f"lets only the user invoke it, with {sign}{self.handle}",
        }.get(self.mode, usual)
        return f"{client} {effect}: {self.cause}." if self.cause else ""

    @property
    def live_path(self) -> str:
        """The path that it has while it is not archived."""
        return self.path.removesuffix(RETIRED_SUFFIX)

    @property
    def path_in_folder(self) -> str:
        return Path(self.live_path).relative_to(self.home.path).as_posix()


def natives_of(library: Library) -> dict[str, list[Native]]:
    """Map each lesson in a client's folders to its views, first one in which it loads."""
    workspace = library.files.workspace
    # In the home folder, the project's folders are the personal ones.
    homes = {home.path: home for home in client_folders(workspace.root)}
    clients = _Clients(library)
    natives: dict[str, list[Native]] = {}
    for lesson in library:
        for place in library.places[lesson.name]:
            if home := homes.get(place.folder):
                natives.setdefault(lesson.name, []).append(clients.view(lesson, place, home))
    _mark_shadowed(natives)
    for views in natives.values():
        views.sort(key=lambda view: (not view.mode.is_loaded, view.home.client != CLAUDE_CODE))
    return natives


def client_fields(document: Document) -> dict[str, Any] | None:
    """Return the fields as Claude Code reads them, or None if it cannot, and so ignores them."""
    if document.source and not document.text.removeprefix(BOM).startswith("---"):
        return None
    if not document.yaml_problem:
        return document.fields
    # Claude Code tries again with the top-level values in quotes.
    try:
        fields = safe_yaml.load(_BARE_VALUE.sub(_quoted, document.source))
    except safe_yaml.YamlProblem:
        return None
    return fields if isinstance(fields, dict) else None


def _quoted(line: re.Match[str]) -> str:
    key, value = line.groups()
    return key + json.dumps(value, ensure_ascii=False) if _NEEDS_QUOTES.search(value) else line[0]


def scope_of(document: Document) -> Scope:
    """Return a rule's or a skill's `paths`, as Claude Code reads them."""
    fields = client_fields(document) or {}
    return Scope(as_written(fields.get("paths")))


class _Clients:
    """Applies each client's settings to the files in its folders."""

    def __init__(self, library: Library) -> None:
        self._files = library.files
        self._workspace = library.files.workspace
        self._claude = ClaudeProject(self._workspace)
        self._codex = CodexSettings(self._workspace.root)

    def view(self, lesson: Lesson, place: LessonLocation, home: ClientFolder) -> Native:
        if not home.holds_skills:
            return self._rule(lesson, Native(home, place.entry.path, "", Mode.ALWAYS))
        *folders, file = place.entry.parts
        written_name = lesson.text_field("name")
        handle = folders[-1] if folders else written_name or lesson.stem
        if home.client == CODEX:
            handle = written_name or handle
        elif plugin := self._plugin_name(home, folders):
            handle = f"{plugin}:{handle}"
            folders = folders[-1:]
        view = Native(home, place.entry.path, handle, Mode.OFFERED)
        if file.endswith(RETIRED_SUFFIX):
            return replace(view, mode=Mode.ARCHIVED, cause="it is archived")
        if not folders:
            view = replace(view, mode=Mode.FLAT, cause="a skill needs a folder of its own")
        elif file != _SKILL_FILE:
            cause = "it looks for SKILL.md, in exactly those letters"
            view = replace(view, mode=Mode.MISNAMED, cause=cause)
        elif len(folders) > 1 and home.client == CLAUDE_CODE:
            cause = f"it looks only one folder below {self._workspace.name_of(home.path)}"
            view = replace(view, mode=Mode.TOO_DEEP, cause=cause)
        elif home.client == CODEX:
            return self._codex_skill(view)
        else:
            return self._claude_skill(lesson, view)
        if home.client == CODEX and "triggers" in lesson.fields:
            return replace(view, mode=Mode.FOREIGN, cause="it has the `triggers` of OpenHands")
        return view

    def _rule(self, lesson: Lesson, view: Native) -> Native:
        path = Path(view.path)
        if path.suffix == RETIRED_SUFFIX:
            return replace(view, mode=Mode.ARCHIVED, cause="it is archived")
        if path.suffix != ".md":
            cause = "it reads only rules that end in lower-case .md"
            return replace(view, mode=Mode.MISNAMED, cause=cause)
        if settings := self._claude.find_exclusion(path):
            cause = f"`claudeMdExcludes` in {self._workspace.name_of(settings)} names it"
            return replace(view, mode=Mode.OFF, cause=cause)
        is_outside = not view.home.is_personal and self._claude.is_linked_outside(path)
        if is_outside and not self._claude.allows_outside_files:
            cause = "a link leads outside the project, and external imports are not approved"
            return replace(view, mode=Mode.UNAPPROVED, cause=cause)
        return view if scope_of(lesson).is_always else replace(view, mode=Mode.SCOPED)

    def _claude_skill(self, lesson: Lesson, view: Native) -> Native:
        is_of_a_plugin = view.path_in_folder.count("/") > 1
        if is_of_a_plugin and not (view.home.is_personal or self._claude.is_trusted):
            cause = "it is in a plugin, and you have not trusted this folder"
            return replace(view, mode=Mode.UNAPPROVED, cause=cause)
        override = self._workspace.claude.skill_overrides.get(view.handle)
        if override and override.value in _OVERRIDES:
            settings = self._workspace.name_of(override.file)
            cause = f"`skillOverrides` in {settings} says {override.value}"
            view = replace(view, mode=_OVERRIDES[override.value], cause=cause)
        if view.mode is not Mode.OFF and forbids_the_model(lesson):
            return replace(view, mode=Mode.USER_ONLY, cause="it has `disable-model-invocation`")
        if view.mode is Mode.OFFERED and not scope_of(lesson).is_always:
            return replace(view, mode=Mode.SCOPED)
        return view

    def _codex_skill(self, view: Native) -> Native:
        if self._codex.switches_off(view.path, view.handle):
            settings = self._workspace.name_of(self._codex.user_file)
            return replace(view, mode=Mode.OFF, cause=f"`skills.config` in {settings} disables it")
        try:
            extras = safe_yaml.load(self._text(Path(view.path).parent / _CODEX_POLICY))
        except safe_yaml.YamlProblem:
            return view
        if lookup(extras, "policy", "allow_implicit_invocation") is False:
            cause = f"its {_CODEX_POLICY} has `allow_implicit_invocation: false`"
            return replace(view, mode=Mode.USER_ONLY, cause=cause)
        return view

    def _plugin_name(self, home: ClientFolder, folders: list[str]) -> str:
        """Return the name of the plugin that holds PLUGIN/skills/NAME, if there is one."""
        if folders[1:-1] != ["skills"]:
            return ""
        try:
            manifest = json.loads(self._text(home.path / folders[0] / _PLUGIN_MANIFEST))
        except ValueError:
            return ""
        return "".join(strings(lookup(manifest, "name")))

    def _text(self, path: Path) -> str:
        content = self._files.read_or_none(os.path.realpath(path)) or b""
        return content.decode("utf-8-sig", "replace")


def forbids_the_model(lesson: Lesson) -> bool:
    fields = client_fields(lesson) or {}
    return fields.get("disable-model-invocation") in (True, "true")


def _mark_shadowed(natives: dict[str, list[Native]]) -> None:
    """Mark the project's skills that Claude Code replaces by a personal one of that name."""

    def competes(view: Native) -> bool:
        return view.is_skill and view.mode.is_loaded and view.home.client == CLAUDE_CODE

    personal = {
        view.handle: name
        for name, views in natives.items()
        for view in views
        if view.home.is_personal and competes(view)
    }
    for name, views in natives.items():
        for number, view in enumerate(views):
            winner = personal.get(view.handle, name)
            if competes(view) and winner != name:
                views[number] = replace(view, mode=Mode.SHADOWED, shadowed_by=winner)


def offered_description(lesson: Lesson) -> str:
    """Join `description`, or else the first line, and `when_to_use`. Not yet cut."""
    fields = client_fields(lesson) or {}
    first_line, _, _ = lesson.body.partition("\n")
    parts = [fields.get("description") or first_line.lstrip("# "), fields.get("when_to_use")]
    return " - ".join(str(part).strip() for part in parts if part)


def listing_entry(lesson: Lesson, native: Native) -> str:
    """A skill's line, while the listing has room. Empty if the model is not offered it."""
    if native.mode is Mode.NAME_ONLY:
        return f"- {native.handle}"
    if native.mode is not Mode.OFFERED:
        return ""
    return f"- {native.handle}: {offered_description(lesson)[:LONGEST_DESCRIPTION]}"
