"""Imports in Claude Code's always-loaded files that load nothing."""

import os
import re
from collections.abc import Iterator

from lessonlab.advice.check.finding import Finding
from lessonlab.lessons.header import line_at
from lessonlab.runtimes.always_loaded import contents_of
from lessonlab.runtimes.snapshot import Snapshot
from lessonlab.workspace.always_loaded import CLIENTS, LoadedFile, markdown
from lessonlab.workspace.client_folders import CLAUDE_CODE

_FILE_IMPORT = re.compile(
    r"(?<!\S)@((?:\\ |[^\s#]){1,300}\.(?:mdc?|txt|rst|json|ya?ml|toml))(?![\w/-]|\.\w)",
    re.IGNORECASE,
)
"""Only a name with a document's ending: `@team` and `@scope/package` are hardly meant as files."""


def import_findings(snapshot: Snapshot) -> Iterator[Finding]:
    workspace = snapshot.workspace
    client = CLIENTS[CLAUDE_CODE.harness]
    contents = contents_of(snapshot)
    if not (client.is_set_up(contents) or (workspace.root / ".claude").is_dir()):
        return
    loaded = client.loaded(contents)
    reached = {file.real for file in loaded}
    for file in loaded:
        for written in _imported_names(file):
            target = file.path.parent / os.path.expanduser(written.replace("\\ ", " "))
            if not contents.exists(target):
                cause = f"{workspace.name_of(target)} does not exist"
                cure = "Correct the path, which starts from this file's folder, or remove it."
            elif os.path.realpath(target) not in reached:
                cause = "Claude Code follows only four imports in a row"
                cure = "Import it from CLAUDE.md."
            else:
                continue
            line = line_at(file.live_text, file.live_text.index(f"@{written}"))
            message = f"`@{written}` loads nothing: {cause}."
            yield Finding(
                workspace.name_of(file.path), line, "warning", "dead-import", message, cure
            )


def _imported_names(file: LoadedFile) -> list[str]:
    if "@" not in file.text:
        return []
    names = (name for run in markdown.prose(file.text) for name in _FILE_IMPORT.findall(run))
    return [name for name in dict.fromkeys(names) if f"@{name}" in file.live_text]
