"""Claude Code's settings, as far as they decide when a hook runs, and which skills load."""

import json
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, NamedTuple, NotRequired, TypedDict

import msgspec
from msgspec import Meta

from lessonlab.errors import FileError
from lessonlab.workspace.config import Table, claude_home, lookup, read_text
from lessonlab.workspace.git import Checkout
from lessonlab.workspace.local_settings import LOCAL_SETTINGS, main_checkout

DEFAULT_RETENTION_DAYS = 30


class _Hook(TypedDict):
    type: str
    command: NotRequired[str]
    timeout: NotRequired[Annotated[float, Meta(gt=0)]]


class _HookEntry(TypedDict):
    matcher: NotRequired[str]
    hooks: list[_Hook]


class _Hooks(TypedDict, total=False):
    PreToolUse: list[_HookEntry]


class _Permissions(TypedDict, total=False):
    allow: list[Any]
    ask: list[Any]
    deny: list[Any]
    additionalDirectories: list[Any]
    defaultMode: str


class _StatusLine(TypedDict):
    type: str


class _Sandbox(TypedDict, total=False):
    enabled: bool


class _Settings(TypedDict, total=False):
    agent: str
    alwaysThinkingEnabled: bool
    apiKeyHelper: str
    attribution: dict[str, Any]
    autoMemoryEnabled: bool
    availableModels: list[Any]
    claudeMdExcludes: list[Any]
    cleanupPeriodDays: Annotated[int, Meta(gt=0)]
    companyAnnouncements: list[Any]
    disableAllHooks: bool
    disabledMcpjsonServers: list[Any]
    enableAllProjectMcpServers: bool
    enabledMcpjsonServers: list[Any]
    enabledPlugins: dict[str, bool | list[Any] | dict[str, Any]]
    env: dict[str, Any]
    hooks: _Hooks
    includeCoAuthoredBy: bool
    language: str
    model: str
    outputStyle: str
    permissions: _Permissions
    plansDirectory: str
    respectGitignore: bool
    sandbox: _Sandbox
    skillListingBudgetFraction: float
    skillOverrides: dict[str, str]
    spinnerTipsEnabled: bool
    statusLine: _StatusLine
    worktree: dict[str, Any]


def why_rejected(settings: object) -> str | None:
    """Return the first fault for which Claude Code skips these settings, with its place."""
    try:
        msgspec.convert(settings, _Settings)
    except msgspec.ValidationError as error:
        return str(error).replace(" - at `$.", " at `")
    return None


class Handler(NamedTuple):
    """One command that a settings file registers for one event."""

    event: str
    matcher: str
    condition: str
    """Its `if` field: a permission rule, such as `Bash(git *)`."""
    command: str
    file: Path
    in_project: bool

    @property
    def reaches_subfolders(self) -> bool:
        """Whether subfolders read it too, as they do local settings at a git checkout's top."""
        is_at_top = Checkout.at(self.file.parent.parent) is not None
        return not self.in_project or (self.file.name == "settings.local.json" and is_at_top)


class HookEntry(NamedTuple):
    """One hook in a file of Claude Code's shape, which Codex's has too."""

    event: str
    group_number: int
    group: Table
    """The item of the event's list that holds it, beside a `matcher`."""
    number: int
    fields: Table

    @property
    def command(self) -> str:
        """Its command, with its `args`."""
        arguments = map(str, _items(self.fields.get("args")))
        return " ".join([_text(self.fields, "command"), *arguments])


class SkillOverride(NamedTuple):
    """One entry of `skillOverrides`."""

    value: str
    file: Path


@dataclass
class ClaudeSettings:
    """The user's, the project's and the local settings, merged."""

    handlers: list[Handler] = field(default_factory=list)
    rejected: dict[Path, str] = field(default_factory=dict)
    """The files that Claude Code skips, and why. Their handlers are listed, and never run."""
    env: dict[str, str] = field(default_factory=dict)
    hooks_disabled_by: Path | None = None
    retention_days: int = DEFAULT_RETENTION_DAYS
    skill_overrides: dict[str, SkillOverride] = field(default_factory=dict)
    listing_fraction: float | None = None
    """The share of the context that the list of skills may take."""

    def variable(self, name: str) -> str:
        """Return an environment variable as a hook sees it."""
        return self.env.get(name, os.environ.get(name, ""))


def settings_files(root: Path) -> list[Path]:
    """Return the files that Claude Code reads. A later one overrides an earlier one."""
    files = [claude_home() / "settings.json", root / ".claude/settings.json"]
    if main := main_checkout(str(root)):
        files.append(Path(main, LOCAL_SETTINGS))
    files.append(root / LOCAL_SETTINGS)
    return list(dict.fromkeys(files))


def read_claude_settings(root: Path, planned: Mapping[str, bytes | None] = {}) -> ClaudeSettings:
    """Read Claude Code's settings. `planned` holds, by real path, content not yet on disk."""
    merged = ClaudeSettings()
    for path in settings_files(root):
        if content := planned.get(os.path.realpath(path)):
            table = json.loads(content)
        else:
            table = read_settings_file(path)
        in_project = path.parent != claude_home()
        for hook in hooks_in(table):
            matcher, condition = _text(hook.group, "matcher"), _text(hook.fields, "if")
            handler = Handler(hook.event, matcher, condition, hook.command, path, in_project)
            merged.handlers.append(handler)
        if fault := why_rejected(table):
            merged.rejected[path] = fault
            continue
        merged.env |= {name: str(value) for name, value in table.get("env", {}).items()}
        if "disableAllHooks" in table:
            merged.hooks_disabled_by = path if table["disableAllHooks"] else None
        merged.retention_days = table.get("cleanupPeriodDays", merged.retention_days)
        for skill, value in table.get("skillOverrides", {}).items():
            merged.skill_overrides[skill] = SkillOverride(value, path)
        if 0 < table.get("skillListingBudgetFraction", 0) <= 1:
            merged.listing_fraction = table["skillListingBudgetFraction"]
    return merged


def read_settings_file(path: Path) -> Table:
    content = read_text(path)
    try:
        settings = json.loads(content) if content.strip() else {}
    except (ValueError, RecursionError) as error:
        raise FileError(path, getattr(error, "lineno", 1), f"not valid JSON: {error}") from None
    return settings if isinstance(settings, dict) else {}


def hooks_in(settings: object) -> Iterator[HookEntry]:
    """Yield the hooks of parsed settings, passing over whatever has another shape."""
    events = lookup(settings, "hooks")
    for event, groups in events.items() if isinstance(events, dict) else ():
        for group_number, group in enumerate(_items(groups)):
            for number, fields in enumerate(_items(lookup(group, "hooks"))):
                if isinstance(fields, dict):
                    yield HookEntry(event, group_number, group, number, fields)


def _items(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def _text(table: object, key: str) -> str:
    value = lookup(table, key)
    return value if isinstance(value, str) else ""
