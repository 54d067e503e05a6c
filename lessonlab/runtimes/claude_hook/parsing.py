"""How claude-hook reads one lesson file."""

import re
from collections.abc import Iterable
from itertools import takewhile
from typing import Any, NamedTuple

import yaml

from lessonlab.lessons import safe_yaml
from lessonlab.lessons.header import cut, first_heading
from lessonlab.lessons.memo import Memo
from lessonlab.matching.folding import fold_pattern_text
from lessonlab.matching.queries import Query
from lessonlab.matching.terms import words
from lessonlab.runtimes.claude_hook.descriptors import descriptor_words
from lessonlab.runtimes.model import Channel, Rule, Skip, Trigger, utf16_length
from lessonlab.text import estimate_tokens
from lessonlab.workspace.config import lookup

# Frontmatter of only such lines is read alike by libyaml and by the far slower pure loader.
_PRINTABLE = r"\xa1-\u2027\u2030-\ud7ff"
_QUOTED = rf'"[ !#-\[\]-~{_PRINTABLE}]*"'
_BARE = rf"[A-Za-z0-9][ !\"$-9;-~{_PRINTABLE}]*"
_PLAIN_LINES = re.compile(rf"(?: *(?:(?:[A-Za-z_]+:|-)(?: +(?:{_QUOTED}|{_BARE}))?)?\n)*+")


class ClaudeHookLesson(NamedTuple):
    """One lesson file as the hook reads it."""

    rule: Rule
    title: str
    tokens: int
    body_length: int
    id: str


def hook_trigger(channel: Channel, text: str) -> Trigger:
    if channel is Channel.KEYWORD:
        query = Query("keyword", (fold_pattern_text(text.strip()),))
    elif channel is Channel.PATTERN:
        query = Query("pattern", (text.strip(),))
    else:
        spellings = [text.lower(), text.lower().replace("-", " ")]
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


@Memo
def parse(text: str, name: str) -> ClaudeHookLesson | Skip:
    source, body = cut(text)
    try:
        fields = read_fields(source or "")
    except safe_yaml.PastLimit as error:
        return Skip("unreadable", str(error))
    if not isinstance(fields, dict):
        return Skip("crash", "its frontmatter is not a mapping")
    if fields.get("status", "active") != "active":
        return Skip("status", f"its status is {fields['status']}")
    lists = _lists(fields)
    if isinstance(lists, Skip):
        return lists

    skill = _text(fields, "name")
    description = _text(fields, "description")
    when = _text(fields, "when_to_use")
    triggers = [hook_trigger(Channel.KEYWORD, text) for text in lists["keywords"]]
    triggers += [hook_trigger(Channel.PATTERN, text) for text in lists["patterns"]]
    if skill:
        triggers.append(hook_trigger(Channel.SKILL_NAME, skill))
    if not triggers:
        return Skip("no-triggers", "it finds no keyword, pattern or name in it")

    file = name.rpartition("/")[2]
    title = first_heading(body)
    if title is None:
        title = file.removesuffix(".md")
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
    return ClaudeHookLesson(
        rule, title, estimate_tokens(body), utf16_length(body), _text(fields, "id")
    )


def _text(fields: dict[str, Any], key: str) -> str:
    value = fields.get(key)
    return value if isinstance(value, str) else ""


def _lists(fields: dict[str, Any]) -> dict[str, list[str]] | Skip:
    """Its keywords, patterns and categories, trimmed and without repeats."""
    match = fields["match"] if isinstance(fields.get("match"), dict) else {}
    given = {
        "keywords": match.get("keywords", []),
        "patterns": match.get("patterns", []),
        "session_categories": match.get("session_categories") or [],
    }
    lists = {}
    for key, value in given.items():
        if not isinstance(value, Iterable):
            return Skip("crash", f"`{key}` is empty or not a list")
        items = [value] if isinstance(value, str) else list(value)
        if key != "session_categories":
            items += _comma_list(fields.get(key))
        trimmed = (item.strip() for item in items if isinstance(item, str))
        lists[key] = list(dict.fromkeys(filter(None, trimmed)))
    return lists


def _comma_list(value: object) -> list[str]:
    if isinstance(value, str):
        value = value.split(",")
    if not isinstance(value, list):
        return []
    return [text for item in value if (text := str(item).strip())]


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
        joiner = "\n" if value.startswith("|") else " "
        return joiner.join(filter(None, map(str.strip, block)))
    quoted = len(value) > 1 and value[0] == value[-1] in "'\""
    return value[1:-1].strip() if quoted else value
