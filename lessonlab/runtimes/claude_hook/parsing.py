"""How claude-hook reads one lesson file."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import takewhile
from typing import Any, NamedTuple

import yaml

from lessonlab.lessons import safe_yaml
from lessonlab.lessons.header import cut, first_heading
from lessonlab.matching.folding import fold_pattern_text
from lessonlab.matching.queries import Query
from lessonlab.matching.terms import words
from lessonlab.runtimes.claude_hook.word_overlap import descriptor_words
from lessonlab.runtimes.model import Channel, Rule, Skip, Trigger
from lessonlab.text import estimate_tokens
from lessonlab.workspace.config import lookup

# Frontmatter of only such lines is read alike by libyaml and by the far slower pure loader.
_PRINTABLE = r"\xa1-\u2027\u2030-\ud7ff"
_QUOTED = rf'"[ !#-\[\]-~{_PRINTABLE}]*"'
_BARE = rf"[A-Za-z0-9][ !\"$-9;-~{_PRINTABLE}]*"
_PLAIN_LINES = re.compile(rf"(?: *(?:(?:[A-Za-z_]+:|-)(?: +(?:{_QUOTED}|{_BARE}))?)?\n)*+")


class Parsed(NamedTuple):
    rule: Rule
    tokens: int
    id: str


def hook_trigger(channel: Channel, text: str) -> Trigger:
    if channel is Channel.KEYWORD:
        query = Query("keyword", (fold_pattern_text(text.strip()),))
    elif channel is Channel.PATTERN:
        query = Query("pattern", (text.strip(),))
    else:
        spellings = text.lower(), text.lower().replace("-", " ")
        query = Query("spellings", tuple(dict.fromkeys(spellings)))
    return Trigger(channel, text, query)


def read_fields(source: str) -> Any:
    """The frontmatter's value. Raises PastLimit."""
    try:
        if _PLAIN_LINES.fullmatch(source):
            return safe_yaml.load(source) or {}
        return safe_yaml.load(source, yaml.SafeLoader) or {}
    except safe_yaml.PastLimit:
        raise
    except safe_yaml.YamlProblem:
        return _fallback_fields(source)


@lru_cache(maxsize=16_384)
def parse(text: str, name: str) -> Parsed | Skip:
    source, body = cut(text)
    try:
        fields = read_fields(source or "")
    except safe_yaml.PastLimit as error:
        return Skip("unreadable", str(error))
    if not isinstance(fields, dict):
        return Skip("crash", "its frontmatter is not a mapping")
    if fields.get("status", "active") != "active":
        return Skip("status", f"its status is {fields['status']}")
    match = fields["match"] if isinstance(fields.get("match"), dict) else {}
    lists = {key: match.get(key, []) for key in ("keywords", "patterns")}
    lists["session_categories"] = match.get("session_categories") or []
    for key, value in lists.items():
        if not isinstance(value, Iterable):
            return Skip("crash", f"`{key}` is empty or not a list")
        items = [value] if isinstance(value, str) else list(value)
        items += _comma_list(fields.get(key)) if key != "session_categories" else []
        trimmed = (item.strip() for item in items if isinstance(item, str))
        lists[key] = list(dict.fromkeys(filter(None, trimmed)))
    skill, description, when, lesson_id = (
        fields[key] if isinstance(fields.get(key), str) else ""
        for key in ("name", "description", "when_to_use", "id")
    )
    groups = lists["keywords"], lists["patterns"], [skill] if skill else []
    triggers = [
        hook_trigger(c, t) for c, texts in zip(Channel, groups, strict=False) for t in texts
    ]
    if not triggers:
        return Skip("no-triggers", "it finds no keyword, pattern or name in it")
    file = name.rpartition("/")[2]
    title = first_heading(body)
    title = file.removesuffix(".md") if title is None else title
    tags = " ".join(_comma_list(lookup(fields, "metadata", "tags")))
    harnesses = _comma_list(lookup(fields, "metadata", "harness"))
    is_skill = file == "SKILL.md" or isinstance(fields.get("name"), str)
    described = (skill, when or description, tags) if is_skill else ()
    rule = Rule(
        name,
        tuple(triggers),
        document=tuple(words(" ".join([description, title, *lists["keywords"], when]))),
        descriptors=tuple(map(descriptor_words, described)),
        categories=tuple(category.lower() for category in lists["session_categories"]),
        other_harness=bool(harnesses) and "claude-code" not in harnesses,
        bonus=0.5,
    )
    return Parsed(rule, estimate_tokens(body), lesson_id)


def _comma_list(value: object) -> list[str]:
    items = value.split(",") if isinstance(value, str) else value if isinstance(value, list) else []
    return [text for item in items if (text := str(item).strip())]


def _fallback_fields(source: str) -> dict[str, Any]:
    """What the hook picks out of frontmatter that is not valid YAML."""
    if inline := re.search(r"keywords:\s*\[([^\]]*)\]", source):
        keywords = re.findall(r'"([^"]+)"', inline[1])
    else:
        keywords = re.findall(r'^[^\S\n]*-\s*"([^"]+)"', source, re.MULTILINE)
    fields: dict[str, Any] = {"match": {"keywords": keywords}}
    if status := re.search(r"status:\s*(\w+)", source):
        fields["status"] = status[1]
    lines = source.splitlines()
    for n, line in enumerate(lines):
        key, colon, value = line.partition(":")
        if colon and key in ("name", "description", "when_to_use") and key not in fields:
            fields[key] = _loose_scalar(value.strip(), lines[n + 1 :])
    return fields


def _loose_scalar(value: str, following: list[str]) -> str:
    if value.startswith(("|", ">")):
        block = takewhile(lambda line: line[:1] in ("", " ", "\t"), following)
        return ("\n" if value[0] == "|" else " ").join(filter(None, map(str.strip, block)))
    quoted = len(value) > 1 and value[0] == value[-1] in "'\""
    return value[1:-1].strip() if quoted else value
