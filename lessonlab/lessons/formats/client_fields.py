"""Frontmatter as Claude Code reads it, which differs from how the lesson runtimes do."""

import json
import re
from typing import Any

from lessonlab.lessons import safe_yaml
from lessonlab.lessons.document import BOM, Document
from lessonlab.lessons.formats.match_block import RETIRED_STATUSES

_BARE_VALUE = re.compile(r"^([\w-]+:[ \t]+)([^\"'\s|>].*)$", re.MULTILINE)
_NEEDS_QUOTES = re.compile(r"[{}\[\]*&#!|>%@`]|: ")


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


def status_for_a_client(document: Document, written: str) -> str:
    """Return the status in a client, where a word such as `beta` turns nothing off."""
    return written if written in RETIRED_STATUSES or "match" in document.fields else "active"


def _quoted(line: re.Match[str]) -> str:
    key, value = line.groups()
    return key + json.dumps(value, ensure_ascii=False) if _NEEDS_QUOTES.search(value) else line[0]
