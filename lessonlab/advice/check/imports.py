"""Text in the always-loaded files that never reaches the model."""

import os
import re
from collections.abc import Iterator

from lessonlab.advice.check.finding import Finding
from lessonlab.lessons.header import line_at
from lessonlab.runtimes.always_loaded import contents_of
from lessonlab.runtimes.snapshot import Snapshot
from lessonlab.text import count
from lessonlab.workspace.always_loaded import CLIENTS, Contents, markdown
from lessonlab.workspace.always_loaded.claude_code import ClaudeStart, ImportFault
from lessonlab.workspace.client_folders import CLAUDE_CODE

_DOCUMENT = re.compile(r".{1,300}\.(?:mdc?|txt|rst|json|ya?ml|toml)", re.IGNORECASE)
"""Only a name with such an ending: `@team` and `@scope/package` are hardly meant as files."""
_CAUSES_AND_CURES = {
    ImportFault.MISSING: (
        "{target} does not exist",
        "Correct the path, which starts from this file's folder, or remove it.",
    ),
    ImportFault.TOO_DEEP: (
        "Claude Code follows only four imports in a row",
        "Import it from CLAUDE.md.",
    ),
    ImportFault.OUTSIDE: (
        "{target} lies outside the project, and external imports are not approved",
        "Approve them when Claude Code asks, or copy the file into the project.",
    ),
}


def import_findings(snapshot: Snapshot) -> Iterator[Finding]:
    """Yield the dead imports, a hidden AGENTS.md, and the files that a client cuts short."""
    contents = contents_of(snapshot)
    is_set_up = CLIENTS[CLAUDE_CODE.harness].is_set_up(contents)
    if is_set_up or (snapshot.workspace.root / ".claude").is_dir():
        start = ClaudeStart(contents)
        yield from _dead_imports(start, contents)
        yield from _hidden_agents_file(start, contents)
    yield from _cut_files(contents)


def _dead_imports(start: ClaudeStart, contents: Contents) -> Iterator[Finding]:
    name_of = contents.workspace.name_of
    for file, written, target, fault in start.dead_imports:
        if _DOCUMENT.fullmatch(written):
            cause, cure = _CAUSES_AND_CURES[fault]
            line = line_at(file.live_text, file.live_text.index(f"@{written}"))
            message = f"`@{written}` loads nothing: {cause.format(target=name_of(target))}."
            yield Finding(name_of(file.path), line, "warning", "dead-import", message, cure)


def _hidden_agents_file(start: ClaudeStart, contents: Contents) -> Iterator[Finding]:
    """A project's own CLAUDE.md is meant to replace AGENTS.md. A private or outer one is not."""
    workspace = contents.workspace
    agents = workspace.root / "AGENTS.md"
    hiding = [workspace.name_of(path) for path in start.hiding_agents]
    if not hiding or "CLAUDE.md" in hiding or ".claude/CLAUDE.md" in hiding:
        return
    is_imported = any(file.real == os.path.realpath(agents) for file in start.files)
    if contents.exists(agents) and not is_imported:
        message = f"Claude Code does not load it, because it loads {hiding[-1]}."
        cure = "Add a CLAUDE.md that says `@AGENTS.md`."
        yield Finding("AGENTS.md", 1, "warning", "hidden-agents", message, cure)


def _cut_files(contents: Contents) -> Iterator[Finding]:
    for client in CLIENTS.values():
        files = client.loaded(contents) if client.is_installed() else []
        for file in files:
            if file.cut_at is not None and file.cut_text:
                name = contents.workspace.name_of(file.path)
                lost = count(markdown.tokens_of(file.cut_text), "token")
                message = f"{client.title}'s size limit cuts it off here: the model loses {lost}."
                line = line_at(file.text, file.cut_at)
                yield Finding(name, line, "warning", "cut-off", message, "Shorten it.")
