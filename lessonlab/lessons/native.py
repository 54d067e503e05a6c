"""What Claude Code and Codex make of the skills and rules that they load by themselves."""

from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path

from lessonlab.lessons.document import as_written
from lessonlab.lessons.files import RETIRED_SUFFIX
from lessonlab.lessons.formats.client_fields import client_fields
from lessonlab.lessons.lesson import Lesson
from lessonlab.lessons.library import Library, Place
from lessonlab.lessons.scope import Scope
from lessonlab.workspace.claude_settings import ClaudeSettings
from lessonlab.workspace.client_folders import CLAUDE_CODE, CODEX, ClientFolder, client_folders

_SKILL_FILE = "SKILL.md"


class Mode(StrEnum):
    """How a client loads a file, or why it does not. The values are public, in JSON."""

    OFFERED = "offered"
    NAME_ONLY = "name-only"
    USER_ONLY = "user-only"
    SCOPED = "scoped"
    ALWAYS = "always"
    OFF = "off"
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
    shadowed_by: str = ""

    @property
    def is_skill(self) -> bool:
        return self.home.holds_skills

    @property
    def live_path(self) -> str:
        """Its path while it is not archived."""
        return self.path.removesuffix(RETIRED_SUFFIX)

    @property
    def path_in_folder(self) -> str:
        return Path(self.live_path).relative_to(self.home.path).as_posix()


def natives_of(library: Library) -> dict[str, list[Native]]:
    """By lesson, for those in a client's folders. A view in which it loads comes first."""
    workspace = library.files.workspace
    # In the home folder, the project's folders are the personal ones.
    homes = {home.path: home for home in client_folders(workspace.root)}
    natives: dict[str, list[Native]] = {}
    for lesson in library:
        for place in library.places[lesson.name]:
            if home := homes.get(place.folder):
                if home.holds_skills:
                    view = _skill_view(lesson, place, home, workspace.claude)
                else:
                    view = _rule_view(lesson, place, home)
                natives.setdefault(lesson.name, []).append(view)
    _mark_shadowed(natives)
    for views in natives.values():
        views.sort(key=lambda view: (not view.mode.is_loaded, view.home.client != CLAUDE_CODE))
    return natives


def scope_of(lesson: Lesson) -> Scope:
    """A rule's `paths`, as Claude Code reads them."""
    fields = client_fields(lesson) or {}
    return Scope(as_written(fields.get("paths")))


def _rule_view(lesson: Lesson, place: Place, home: ClientFolder) -> Native:
    if place.entry.path.endswith(RETIRED_SUFFIX):
        mode = Mode.ARCHIVED
    elif not place.entry.path.endswith(".md"):
        mode = Mode.MISNAMED
    else:
        mode = Mode.ALWAYS if scope_of(lesson).is_always else Mode.SCOPED
    return Native(home, place.entry.path, "", mode)


def _skill_view(
    lesson: Lesson, place: Place, home: ClientFolder, settings: ClaudeSettings
) -> Native:
    *folders, file = place.entry.parts
    written_name = lesson.text_field("name")
    handle = folders[-1] if folders else written_name or lesson.stem
    if home.client == CODEX:
        handle = written_name or handle
    mode = _misplacement(folders, file, home) or Mode.OFFERED
    if mode.is_misplaced and home.client != CLAUDE_CODE and "triggers" in lesson.fields:
        mode = Mode.FOREIGN  # OpenHands shares .agents/skills.
    if mode is Mode.OFFERED and home.client == CLAUDE_CODE:
        if override := settings.skill_overrides.get(handle):
            mode = _OVERRIDES.get(override.value, mode)
        if mode is not Mode.OFF and forbids_the_model(lesson):
            mode = Mode.USER_ONLY
    return Native(home, place.entry.path, handle, mode)


def forbids_the_model(lesson: Lesson) -> bool:
    fields = client_fields(lesson) or {}
    return fields.get("disable-model-invocation") in (True, "true")


def _misplacement(folders: list[str], file: str, home: ClientFolder) -> Mode | None:
    if file.endswith(RETIRED_SUFFIX):
        return Mode.ARCHIVED
    if not folders:
        return Mode.FLAT
    if file != _SKILL_FILE:
        return Mode.MISNAMED
    if len(folders) > 1 and home.client == CLAUDE_CODE:
        return Mode.TOO_DEEP
    return None


def _mark_shadowed(natives: dict[str, list[Native]]) -> None:
    """In Claude Code, a personal skill takes the place of the project's of the same name."""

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
