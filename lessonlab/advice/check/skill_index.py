"""Findings about a lesson folder's index.json, which gptme passes over if it cannot parse it."""

import json
import os
from collections.abc import Iterator

from lessonlab.advice.check.finding import Finding
from lessonlab.runtimes.snapshot import Snapshot


def skill_index_findings(snapshot: Snapshot) -> Iterator[Finding]:
    for folder in snapshot.library.folders:
        path = folder / "index.json"
        content = snapshot.files.read_or_none(os.path.realpath(path)) or b""
        if b'"skills"' not in content:
            continue
        try:
            json.loads(content.decode(errors="replace"))
        except (ValueError, RecursionError) as error:
            name = snapshot.workspace.name_of(path)
            line = getattr(error, "lineno", 1)
            message = f"gptme ignores it and its keywords: it is not valid JSON ({error})."
            yield Finding(name, line, "warning", "bad-index", message, "Generate it again.")
