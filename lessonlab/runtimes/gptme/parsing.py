"""How gptme reads one lesson file."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from lessonlab.lessons import safe_yaml
from lessonlab.lessons.header import cut, first_heading, quote_globs
from lessonlab.lessons.memo import Memo
from lessonlab.matching.folding import fold
from lessonlab.matching.queries import Query
from lessonlab.runtimes.model import Channel, Skip, Trigger, utf16_length
from lessonlab.text import estimate_tokens
from lessonlab.workspace.config import strings

_WORDS_OF_EXTENSION = {
    "py": "python|python code",
    "ts": "typescript|typescript code",
    "tsx": "typescript|react|frontend",
    "js": "javascript|javascript code",
    "jsx": "javascript|react|frontend",
    "java": "java|java code",
    "cpp": "cpp|c++|c++ code",
    "c": "c|c code",
    "rs": "rust|rust code",
    "go": "go|golang|go code",
    "rb": "ruby|ruby code",
    "php": "php|php code",
    "swift": "swift|swift code",
    "kt": "kotlin|kotlin code",
    "cs": "csharp|c#|c# code",
    "sql": "sql|database",
    "md": "markdown|documentation",
    "yml": "yaml|configuration",
    "html": "html|frontend|web",
    "css": "css|frontend|styling",
    "scss": "scss|css|styling",
    "vue": "vue|frontend|javascript",
    "sh": "shell|bash|script",
} | {name: f"{name}|configuration" for name in ("yaml", "json", "toml", "xml")}
_TELLING_FOLDERS = "api backend frontend tests test docs documentation config lib src"


class Body(NamedTuple):
    """What gptme injects of a lesson."""

    title: str
    tokens: int
    length: int

    @classmethod
    def of(cls, text: str) -> "Body":
        return cls(first_heading(text) or "Untitled", estimate_tokens(text), utf16_length(text))


class Parsed(NamedTuple):
    """One lesson file as gptme reads it."""

    triggers: tuple[Trigger, ...]
    body: Body
    name: str | None = None
    status: object = "active"
    id: object = None


def gptme_trigger(channel: Channel, text: str) -> Trigger:
    lowered = text.lower()
    if channel is Channel.KEYWORD:
        query = Query("keyword", (fold(lowered.strip()),))
    elif channel is Channel.PATTERN:
        query = Query("caseless pattern", (text.strip(),))
    elif channel is Channel.SKILL_NAME:
        spellings = [lowered, lowered.replace("-", " "), lowered.replace("-", "")]
        query = Query("spellings", tuple(dict.fromkeys(spellings)))
    else:
        query = Query("tool", (lowered,))
    return Trigger(channel, text, query)


def triggers_of(
    keywords: Iterable[Any],
    name: str | None,
    patterns: Iterable[Any] = (),
    tools: Iterable[Any] = (),
) -> tuple[Trigger, ...]:
    lists = {
        Channel.KEYWORD: keywords,
        Channel.PATTERN: patterns,
        Channel.SKILL_NAME: [name] if name else [],
        Channel.TOOL: tools,
    }
    return tuple(
        gptme_trigger(channel, text)
        for channel, texts in lists.items()
        for text in texts
        if isinstance(text, str) and (text.strip() or channel is Channel.SKILL_NAME)
    )


@Memo
def parse(text: str, is_mdc: bool) -> Parsed | Skip:
    source, rest = cut(text)
    body = Body.of(rest)
    try:
        fields = safe_yaml.load(quote_globs(source)) if source is not None else None
    except safe_yaml.YamlProblem as error:
        return Skip("bad-yaml", f"its frontmatter is not valid YAML ({error})")
    if not fields:
        return Parsed((), body)
    if not isinstance(fields, dict):
        return Skip("bad-yaml", "its frontmatter is not a mapping")
    given = fields.get("name")
    name = None if given is None or isinstance(given, list | dict) else str(given)
    if is_mdc or "globs" in fields:
        globs = fields.get("globs")
        if isinstance(globs, list) and strings(globs) != globs:
            return Skip("bad-field", "one of its globs is not text")
        guessed = [word for glob in strings(globs) for word in _glob_words(glob)]
        if fields.get("alwaysApply"):
            guessed += ["code", "development", "project"]
        return Parsed(triggers_of(dict.fromkeys(guessed), name), body, name, id=fields.get("id"))
    match = fields.get("match", {})
    if not isinstance(match, dict):
        return Skip("bad-field", "`match` is empty or not a mapping")
    lists = {}
    for key in ("keywords", "patterns"):
        value = match.get(key, [])
        if not isinstance(value, Iterable):
            return Skip("bad-field", f"`{key}` is empty or not a list")
        lists[key] = [value] if isinstance(value, str) else value
    triggers = triggers_of(lists["keywords"], name, lists["patterns"], strings(match.get("tools")))
    return Parsed(triggers, body, name, fields.get("status", "active"), fields.get("id"))


def _glob_words(glob: str) -> list[str]:
    extension = re.search(r"\*\.(\w+)", glob)
    found = _WORDS_OF_EXTENSION.get(extension[1], extension[1]).split("|") if extension else []
    return found + [part for part in glob.split("/") if part in _TELLING_FOLDERS.split()]
