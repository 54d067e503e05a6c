"""Tells whether Claude Code accepts a settings file. One value of a wrong type makes it skip all.

Each type here was seen to matter in 2.1.358. It passes over unknown keys, and over a faulty hook
of any event but PreToolUse.
"""

from typing import Annotated, Any, NotRequired, TypedDict

import msgspec
from msgspec import Meta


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
