"""How claude-hook finds and reads lesson files, and which wins when two share a name."""

import json
import math
import re
from collections.abc import Iterable
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from lessonlab.lessons import safe_yaml
from lessonlab.lessons.document import Memo, cut, first_heading
from lessonlab.lessons.files import Files, LessonFile, Unreadable
from lessonlab.matching.folding import fold_pattern_text
from lessonlab.matching.queries import Query
from lessonlab.matching.terms import words
from lessonlab.runtimes.claude_hook.descriptors import descriptor_words
from lessonlab.runtimes.model import (
    Channel,
    LoadedLibrary,
    Printed,
    Rule,
    Skip,
    Trigger,
    is_held_out,
    utf16_length,
)
from lessonlab.text import estimate_tokens
from lessonlab.workspace.config import lookup

# Frontmatter of only such lines is read alike by libyaml and by the far slower pure loader.
_PRINTABLE = r"\xa1-\u2027\u2030-\ud7ff"
_QUOTED = rf'"[ !#-\[\]-~{_PRINTABLE}]*"'
_BARE = rf"[A-Za-z0-9][ !\"$-9;-~{_PRINTABLE}]*"
_PLAIN_LINES = re.compile(rf"(?: *(?:(?:[A-Za-z_]+:|-)(?: +(?:{_QUOTED}|{_BARE}))?)?\n)*+")
_SKIPPED_FOLDERS = {"node_modules", ".git", "__pycache__", ".venv"}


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


def load_library(runtime: str, files: Files) -> LoadedLibrary:
    workspace = files.workspace
    loaded = LoadedLibrary(runtime)
    if workspace.config_has_bom:
        loaded.crashes["gptme.toml"] = "it starts with a byte order mark (BOM)"
    means = _bandit_means(workspace.root)
    holdout = workspace.claude.variable("HOLDOUT_LESSONS")
    owners: dict[str, str] = {}
    for folder in dict.fromkeys(workspace.hook_folders):
        entries = [entry for entry in files.walk(folder) if entry.path.endswith(".md")]
        live_names = {entry.parts[-1] for entry in entries if "archive" not in entry.parts}
        for entry in entries:
            outcome = _claim(entry, owners, live_names) or _read(files, entry)
            if isinstance(outcome, ClaudeHookLesson):
                rule = outcome.rule
                if means or holdout:
                    held_out = is_held_out(holdout, entry.path, outcome.id)
                    rule = rule._replace(bonus=means.get(entry.path, 0.5), held_out=held_out)
                loaded.rules.append(rule)
                loaded.tokens[entry.name] = outcome.tokens
                heading = f"### {outcome.title}\n*Source: {entry.path}*\n\n"
                loaded.printed[entry.name] = Printed.of(heading, outcome.body_length)
            elif outcome.by != entry.name:
                loaded.skipped[entry.name] = outcome
                if outcome.code == "crash":
                    loaded.crashes[entry.name] = outcome.reason
    return loaded


def _claim(entry: LessonFile, owners: dict[str, str], live_names: set[str]) -> Skip | None:
    """Take a file's real path and bare name in `owners`, or say which earlier file has them."""
    file = entry.parts[-1]
    if file == "README.md":
        return Skip("file-name", "it skips every README.md")
    if skipped := _SKIPPED_FOLDERS.intersection(entry.parts):
        return Skip("hidden", f"it skips everything under {min(skipped)}")
    if owner := owners.get(entry.real):
        return Skip("same-file", f"it is the same file as {owner}", owner)
    owners[entry.real] = entry.name
    if "archive" in entry.parts:
        if file not in live_names:
            owners.setdefault(file, entry.name)
        return Skip("archive-folder", "it skips folders named `archive`")
    if file != "SKILL.md" and (owner := owners.get(file)):
        return Skip("shadowed", f"{owner} has the same file name and loads first", owner)
    owners[file] = entry.name
    return None


def _read(files: Files, entry: LessonFile) -> ClaudeHookLesson | Skip:
    try:
        return parse(files.text(entry.real), entry.name)
    except Unreadable as error:
        return Skip("unreadable", str(error))


def _bandit_means(root: Path) -> dict[str, float]:
    """Read each lesson's mean reward. Like the hook, it takes a damaged file for no file."""
    try:
        arms = json.loads((root / "state/lesson-thompson/bandit-state.json").read_bytes())["arms"]
        return {path: _mean(arm) for path, arm in arms.items()}
    except (OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return {}


def _mean(arm: Any) -> float:
    try:
        alpha = arm.get("alpha", 1.0)
        beta = arm.get("beta", 1.0)
        least = 0.5 if arm.get("confounded") else 0.0
        mean: float = max(alpha / (alpha + beta), least)
    except (TypeError, AttributeError, ArithmeticError):
        return 0.5
    return mean if math.isfinite(mean) else 0.5
