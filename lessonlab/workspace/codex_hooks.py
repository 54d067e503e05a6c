"""The entries of lessonlab's hook in a project's Codex hooks, and whether the user trusts them."""

import hashlib
import json
import re
from pathlib import Path
from typing import NamedTuple

from lessonlab.workspace.claude_settings import HookEntry, hooks_in, read_settings_file
from lessonlab.workspace.codex_settings import CodexSettings
from lessonlab.workspace.config import lookup, read_toml
from lessonlab.workspace.local_settings import (
    CODEX_HOOKS,
    SHARED_MARK,
    main_checkout,
    read_or_empty,
)

_USUAL_TIMEOUT_SECONDS = 600


class CodexHook(NamedTuple):
    """One entry of hooks.json, with the key and the hash under which Codex keeps a user's trust."""

    event: str
    key: str
    hash: str


def codex_hooks_file(root: Path) -> Path:
    """Return the file that Codex reads. In a linked worktree, that is the main checkout's."""
    return Path(main_checkout(str(root)) or root, CODEX_HOOKS)


def own_codex_hooks(root: Path) -> list[CodexHook]:
    """Return the entries that run lessonlab's hook."""
    file = codex_hooks_file(root)
    if SHARED_MARK not in read_or_empty(str(file.parent), file.name):
        return []
    entries = hooks_in(read_settings_file(file))
    return [_identified(entry, file) for entry in entries if SHARED_MARK in entry.command]


def _identified(entry: HookEntry, file: Path) -> CodexHook:
    """Name an entry as Codex does. It hashes the definition with its defaults, keys sorted."""
    event = re.sub(r"(?<=.)(?=[A-Z])", "_", entry.event).lower()
    whole = {"async": False, "timeout": _USUAL_TIMEOUT_SECONDS} | entry.fields
    identity = entry.group | {"event_name": event, "hooks": [whole]}
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    digest = hashlib.sha256(text.encode(errors="replace")).hexdigest()
    key = f"{file}:{event}:{entry.group_number}:{entry.number}"
    return CodexHook(entry.event, key, f"sha256:{digest}")


def why_untrusted(root: Path) -> str | None:
    """Say why this user's Codex skips the hook, and what to do. None if it runs all of it."""
    settings = CodexSettings(root)
    if settings.trust_level(root) != "trusted":
        return "you have not trusted this project. Start `codex` here, agree, and then use `/hooks`"
    states = lookup(read_toml(settings.user_file), "hooks", "state")
    skipped = [
        hook.event
        for hook in own_codex_hooks(root)
        if lookup(states, hook.key, "trusted_hash") != hook.hash
        or lookup(states, hook.key, "enabled") is False
    ]
    if skipped:
        return f"it is not trusted, or is off, for {', '.join(skipped)}. Use `/hooks` in Codex"
    return None
