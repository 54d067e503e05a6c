"""Claude Code's settings, as far as they decide when a hook runs, and which skills load."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, NamedTuple, NotRequired, TypedDict

import msgspec
from msgspec import Meta

from lessonlab.errors import FileError
from lessonlab.workspace.config import Table, claude_home, lookup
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
        """An environment variable as a hook sees it."""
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
        merged.handlers += _handlers(table, path, in_project)
        if fault := why_rejected(table):
            merged.rejected[path] = fault
            continue
        if isinstance(env := table.get("env"), dict):
            merged.env |= {name: str(value) for name, value in env.items()}
        if isinstance(disabled := table.get("disableAllHooks"), bool):
            merged.hooks_disabled_by = path if disabled else None
        if isinstance(days := table.get("cleanupPeriodDays"), int):
            merged.retention_days = days
        if isinstance(overrides := table.get("skillOverrides"), dict):
            for skill, value in overrides.items():
                merged.skill_overrides[skill] = SkillOverride(str(value), path)
        fraction = table.get("skillListingBudgetFraction")
        if isinstance(fraction, int | float) and 0 < fraction <= 1:
            merged.listing_fraction = fraction
    return merged


def read_settings_file(path: Path) -> Table:
    if not path.is_file():
        return {}
    try:
        content = path.read_text(encoding="utf-8-sig")
        settings = json.loads(content) if content.strip() else {}
    except OSError as error:
        raise FileError(path, 1, f"cannot be read ({error.strerror})") from None
    except UnicodeDecodeError:
        raise FileError(path, 1, "not UTF-8 text; save it as UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise FileError(path, getattr(error, "lineno", 1), f"not valid JSON: {error}") from None
    return settings if isinstance(settings, dict) else {}


def _handlers(settings: Table, path: Path, in_project: bool) -> list[Handler]:
    events = settings.get("hooks")
    if not isinstance(events, dict):
        return []
    handlers = []
    for event, entries in events.items():
        for entry in _items(entries):
            matcher = _text(entry, "matcher")
            for hook in _items(lookup(entry, "hooks")):
                condition = _text(hook, "if")
                command = command_of(hook)
                handlers.append(Handler(event, matcher, condition, command, path, in_project))
    return handlers


def command_of(hook: object) -> str:
    """Return a hook's command, with its `args`."""
    return " ".join([_text(hook, "command"), *map(str, _items(lookup(hook, "args")))])


def _items(value: object) -> list[object]:
    return value if isinstance(value, list) else []


def _text(table: object, key: str) -> str:
    value = lookup(table, key)
    return value if isinstance(value, str) else ""
