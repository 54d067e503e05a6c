"""Reads scenario files: texts with the lessons that should fire."""

import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any, NamedTuple

import yaml

from lessonlab.errors import FileError, did_you_mean
from lessonlab.lessons import safe_yaml
from lessonlab.lessons.files import stamp
from lessonlab.lessons.library import Library
from lessonlab.scenarios.labels import Label, label_file
from lessonlab.transcripts.reader import ROLES, from_turns
from lessonlab.transcripts.session import Session
from lessonlab.workspace.config import no_break_space_cure
from lessonlab.workspace.root import Workspace

MAX_FILE_BYTES = 20_000_000
FIELDS = (
    "id",
    "name",
    "session_text",
    "messages",
    "expected_lessons",
    "forbidden_lessons",
    "followed",
    "broken",
    "tags",
    "category",
    "partial",
    "description",
)
_MESSAGE_FORM = "each message needs a role and a text, and no more"
_YES = ("true", "yes", "on")
_NO = ("false", "no", "off", "")
_ROLE_ALIASES = {
    "agent": "assistant",
    "system": "tool",
    "tool_output": "tool",
    "tool_result": "tool",
    "tool_input": "command",
}


@dataclass(frozen=True)
class Scenario:
    """A text, as (role, text) turns, with the lessons that should and should not fire."""

    id: str
    name: str
    turns: tuple[tuple[str, str], ...]
    expected: tuple[str, ...]
    forbidden: tuple[str, ...]
    tags: tuple[str, ...]
    category: str | None
    partial: bool
    file: Path
    line: int
    index: int | None
    """Its place in the file's list; None if the file holds only this scenario."""
    label: Label | None = None
    """The label that it stands for, if it is not from a file."""
    followed: tuple[str, ...] = ()
    """The lessons whose checks must find an occasion here, and no breach."""
    broken: tuple[str, ...] = ()

    @property
    def private(self) -> bool:
        """Whether it holds a transcript's own text, which must not be written out."""
        return self.label is not None

    @cached_property
    def text(self) -> str:
        return "\n".join(text for _, text in self.turns)

    @property
    def session(self) -> Session:
        return from_turns(self.turns, self.id)


@dataclass
class ScenarioFiles:
    """The scenario folder as it was read."""

    folder: Path
    stamps: dict[Path, tuple[int, int] | None]
    scenarios: list[Scenario] = field(default_factory=list)
    problems: list[FileError] = field(default_factory=list)

    def outdated(self) -> bool:
        return _stamps(self.folder) != self.stamps


class BadScenario(Exception):
    """A fault in one scenario, at the field `key`."""

    def __init__(self, key: str, problem: str) -> None:
        super().__init__(problem)
        self.key = key


class _Item(NamedTuple):
    """One scenario as YAML, not yet checked."""

    place: int | None
    value: object
    node: yaml.Node


def _stamps(folder: Path) -> dict[Path, tuple[int, int] | None]:
    found = [folder] if folder.is_file() else sorted(folder.rglob("[!.]*"))
    return {path: stamp(path) for path in found if path.suffix.lower() in (".yaml", ".yml")}


def read_scenarios(workspace: Workspace) -> ScenarioFiles:
    """Read the scenario folder. A bad scenario is reported, and the rest still load."""
    folder = workspace.path_of(workspace.settings.scenarios)
    files = ScenarioFiles(folder, _stamps(folder))
    seen: dict[str, str] = {}
    for path in files.stamps:
        name = workspace.name_of(path)
        try:
            items = list(_items(path, name))
        except FileError as error:
            files.problems.append(error)
            continue
        for index, value, node in items:
            line = node.start_mark.line + 1
            try:
                _refuse_repeated_keys(node)
                scenario = scenario_from(value, path, line, index)
                if scenario.id in seen:
                    raise BadScenario("id", f"the id {scenario.id!r} is taken: {seen[scenario.id]}")
            except BadScenario as error:
                at = dict(_key_lines(node)).get(error.key, line)
                files.problems.append(FileError(name, at, str(error)))
                continue
            seen[scenario.id] = f"{name}:{line}"
            files.scenarios.append(scenario)
    return files


def label_as_scenario(label: Label, workspace: Workspace) -> Scenario:
    moment = label.moment
    verdict = "right" if label.should_fire else "wrong"
    lesson = (moment.lesson.name,)
    return Scenario(
        id=label.id,
        name=f"Private label: {verdict} at line {moment.line}",
        turns=(("user", moment.step.text),),
        expected=lesson if label.should_fire else (),
        forbidden=() if label.should_fire else lesson,
        tags=(),
        category=moment.step.category,
        partial=True,
        file=label_file(workspace, label.id),
        line=1,
        index=None,
        label=label,
    )


def _key_lines(node: yaml.Node) -> list[tuple[str, int]]:
    pairs = node.value if isinstance(node, yaml.MappingNode) else []
    return [(str(key.value).lower(), key.start_mark.line + 1) for key, _ in pairs]


def _refuse_repeated_keys(node: yaml.Node) -> None:
    """Refuse a repeated key, by which a forgotten dash would drop a scenario in silence."""
    for key, times in Counter(key for key, _ in _key_lines(node)).items():
        if times > 1:
            raise BadScenario(key, f"{key} is given twice. Start each scenario with `- `")


def _items(path: Path, name: str) -> Iterator[_Item]:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise FileError(name, 1, f"over the limit of {MAX_FILE_BYTES:,} bytes")
        text = path.read_text(encoding="utf-8-sig")
        safe_yaml.require_limits(text)
        # This loader keeps `404` and `no` as text.
        loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)(text)
        node = loader.get_single_node()
        value = loader.construct_document(node) if node else None
    except UnicodeDecodeError:
        raise FileError(name, 1, "not UTF-8 text; save it as UTF-8") from None
    except OSError as error:
        raise FileError(name, 1, f"cannot be read ({error.strerror})") from None
    except (yaml.YAMLError, safe_yaml.YamlProblem, ValueError) as error:
        problem = safe_yaml.as_yaml_problem(error)
        cure = no_break_space_cure(text)
        if "another doc" in str(problem):
            cure = "Write several scenarios as one list."
        message = f"not valid YAML: {problem}. {cure}".strip()
        raise FileError(name, problem.line + 1, message) from None
    if node and isinstance(value, list):
        yield from map(_Item, range(len(value)), value, node.value)
    elif node and value:
        yield _Item(None, value, node)


def scenario_from(
    value: object, path: Path = Path(), line: int = 1, index: int | None = None
) -> Scenario:
    """Make a scenario of its fields, or raise BadScenario. One that is only tried has no place."""
    if not isinstance(value, dict):
        raise BadScenario("", "a scenario is a mapping, with session_text and expected_lessons")
    fields = {str(key).lower(): item for key, item in value.items()}
    if unknown := fields.keys() - set(FIELDS):
        key = min(unknown)
        raise BadScenario(key, f"unknown field {key!r}.{did_you_mean(key, FIELDS)}")
    says_what_fires = bool(fields.keys() & {"expected_lessons", "forbidden_lessons"})
    if not (says_what_fires or fields.keys() & {"followed", "broken"}):
        raise BadScenario("", "expected_lessons is missing. Write [] if nothing should fire")
    partial = _text(fields, "partial").lower()
    if partial not in _YES + _NO:
        raise BadScenario("partial", "partial must be true or false")
    default_id = path.stem if index is None else f"{path.stem}-{index + 1}"
    own_id = _text(fields, "id") or default_id
    return Scenario(
        id=own_id,
        name=_text(fields, "name") or own_id,
        turns=_turns(fields),
        expected=_texts(fields, "expected_lessons"),
        forbidden=_texts(fields, "forbidden_lessons"),
        tags=_texts(fields, "tags"),
        category=_text(fields, "category") or None,
        partial=partial in _YES or not says_what_fires,
        file=path,
        line=line,
        index=index,
        followed=_texts(fields, "followed"),
        broken=_texts(fields, "broken"),
    )


def _text(fields: dict[str, Any], key: str) -> str:
    value = fields.get(key, "")
    if isinstance(value, list | dict):
        raise BadScenario(key, f"{key} must be text. Put it in quotes")
    return "" if value in ("null", "~", None) else str(value).strip()


def _texts(fields: dict[str, Any], key: str) -> tuple[str, ...]:
    value = fields.get(key, "")
    items = value if isinstance(value, list) else _text(fields, key).split(",")
    if not all(isinstance(item, str) for item in items):
        raise BadScenario(key, f"{key} must be a list of names")
    return tuple(item.strip() for item in items if item.strip())


def _turns(fields: dict[str, Any]) -> tuple[tuple[str, str], ...]:
    if bool(_text(fields, "session_text")) == bool(fields.get("messages")):
        raise BadScenario("session_text", "give either session_text or messages")
    if not fields.get("messages"):
        return (("user", fields["session_text"]),)
    if not isinstance(fields["messages"], list):
        raise BadScenario("messages", _MESSAGE_FORM)
    return tuple(map(_turn, fields["messages"]))


def _turn(message: object) -> tuple[str, str]:
    if not isinstance(message, dict):
        raise BadScenario("messages", _MESSAGE_FORM)
    given = {str(key).lower(): value for key, value in message.items()}
    text = given.get("text", given.get("content"))
    if not isinstance(text, str) or len(given) != 2:
        raise BadScenario("messages", _MESSAGE_FORM)
    written_role = str(given.get("role")).lower()
    role = _ROLE_ALIASES.get(written_role, written_role)
    if role not in ROLES:
        raise BadScenario("messages", f"the role {role!r} is not one of {', '.join(ROLES)}")
    return role, text


class LessonNames:
    """Converts between a lesson's full name and the name that scenarios and baselines give it.

    The two differ for a lesson outside the workspace, whose full name is an absolute path.
    """

    def __init__(self, library: Library) -> None:
        self._library = library
        self._workspace = library.files.workspace

    def portable(self, name: str) -> str:
        """Shorten the name of a lesson outside the workspace to an ending that is its alone."""
        if not _is_absolute(name):
            return name
        path = Path(name)
        start = self._start_of_own_path(path)
        parts = path.relative_to(start).parts
        # With its folder, the name stays unique when a namesake is added elsewhere.
        for length in range(min(2, len(parts)), len(parts) + 1):
            ending = "/".join(parts[-length:])
            if self._library.named(ending) == [name]:
                return ending
        if self._workspace.root.is_relative_to(start):
            return Path(os.path.relpath(path, self._workspace.root)).as_posix()
        return "/".join(["~", *parts])

    def meant_by(self, written: str) -> list[str]:
        """Return the full names that a written name can mean."""
        if written.startswith(("../", "~/")):
            name = self._workspace.name_of(self._workspace.path_of(written))
            if name in self._library.lessons:
                return [name]
        elif not _is_absolute(written) or written in self._library.lessons:
            return self._library.named(written)
        return self._with_longest_ending(written)

    def full(self, written: str) -> str:
        """Return the one lesson that a written name means; failing that, the name as it is."""
        names = self.meant_by(written)
        return names[0] if len(names) == 1 else written

    def _start_of_own_path(self, path: Path) -> Path:
        """Find the deepest folder that is this machine's: home, or one above the workspace."""
        local = {Path.home(), Path.home().resolve(), *self._workspace.root.parents}
        return next((folder for folder in path.parents if folder in local), path.parents[-1])

    def _with_longest_ending(self, foreign_path: str) -> list[str]:
        """Find the lessons that end most like a path from another machine."""
        parts = foreign_path.replace("\\", "/").split("/")
        for start in range(len(parts)):
            ending = "/".join(parts[start:])
            if ending.lower() == "skill.md":
                break
            ends_so = [name for name in self._library.lessons if f"/{name}".endswith(f"/{ending}")]
            if outside := list(filter(_is_absolute, ends_so)):
                return outside
        return self._library.named(foreign_path)


def _is_absolute(name: str) -> bool:
    """Tell whether a path is absolute on any system."""
    return PurePosixPath(name).is_absolute() or PureWindowsPath(name).is_absolute()
