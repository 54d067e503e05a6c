"""The skills and rules that a client loaded by itself, with no lesson runtime."""

import re
import sys
from collections.abc import Sequence
from enum import StrEnum
from pathlib import PurePosixPath

import msgspec

from lessonlab.text import epoch, estimate_tokens
from lessonlab.transcripts.masking import masked
from lessonlab.workspace.config import lookup, strings

_PROMPT_CHARACTERS = 500
SKILL_HEADING = "Base directory for this skill: "
_PLUGIN_VERSION = re.compile(r"v?\d+\.\d.*|[0-9a-f]{7,40}|unknown")
_LISTING_ENTRY = re.compile(r"^- (\S+?)(?: \([^)\n]*\))?(: |$)", re.MULTILINE)
_CODEX_PATH = "(file: "
"""In Codex's listing, this follows a skill's description."""


class Route(StrEnum):
    """What made a client load a file. The values are public, in JSON."""

    MODEL = "model"
    USER = "user"
    PATHS = "paths"
    START = "start"


class Load(msgspec.Struct, gc=False):
    """One invocation of a skill, or one load of a rule."""

    route: Route
    line: int
    time: float
    skill: str = ""
    """Such as `review` or `plugin:review`. Empty for a rule."""
    path: str = ""
    """As logged. A command has none, and nor has a skill that ran in a subagent."""
    tokens: int = 0
    raw_prompt: str = ""
    """The start of the last prompt before it."""
    prompt_line: int = 0

    @property
    def prompt(self) -> str:
        return masked(self.raw_prompt)

    @property
    def is_of_a_plugin(self) -> bool:
        """A skill of the user's own can have a colon in its name too."""
        return ":" in self.skill and bool(self.path) and "/.claude/skills/" not in self.path


class Guidance(msgspec.Struct, gc=False):
    """What one session's client offered and loaded."""

    loads: list[Load] = []
    offered: dict[str, int] | None = None
    """The tokens of each skill's entry in the first listing. None if no listing was recorded."""
    undescribed: list[str] = []
    """Offered skills of which the model got only the name."""
    instructions: dict[str, int] | None = None
    """The tokens of each always-loaded file, by path. None if they were not recorded."""
    files: list[str] = []
    """Those that the agent read or wrote, from the session's folder if they lie in it."""

    @property
    def records_rules(self) -> bool:
        """Older versions of Claude Code load scoped rules without a trace."""
        if self.offered is not None or self.instructions is not None:
            return True
        return any(load.route is Route.PATHS for load in self.loads)


class GuidanceNotes:
    """Fills in a session's Guidance as its records pass.

    Names and paths recur in most sessions. They are interned, so that the index holds each once.
    """

    def __init__(self, guidance: Guidance) -> None:
        self._guidance = guidance
        self._prompt = ""
        self._prompt_line = 0
        self._files: set[str] = set()

    def note_prompt(self, text: str, line: int) -> None:
        self._prompt = text[:_PROMPT_CHARACTERS]
        self._prompt_line = line

    def add(self, route: Route, line: int, stamp: str | None, skill: str = "") -> Load:
        load = Load(route, line, epoch(stamp), skill)
        load.raw_prompt = self._prompt
        load.prompt_line = self._prompt_line
        self._guidance.loads.append(load)
        return load

    def withdraw(self, load: Load) -> None:
        """Takes back an invocation that turned out to load nothing."""
        self._guidance.loads.remove(load)

    def note_file(self, path: str, folder: str | None) -> None:
        if path not in self._files:
            self._files.add(path)
            start = _with_slashes(folder).rstrip("/") + "/" if folder else ""
            self._guidance.files.append(sys.intern(_with_slashes(path).removeprefix(start)))

    def note_attached_listing(self, attachment: object) -> None:
        content = "".join(strings(lookup(attachment, "content")))
        at_start = self._guidance.offered or {}
        self.note_listing(content, strings(lookup(attachment, "names")))
        if lookup(attachment, "isInitial") is False:  # Not every session pays for these.
            self._guidance.offered = dict.fromkeys(self._guidance.offered or {}, 0) | at_start

    def note_listing(self, content: str, names: Sequence[str] = ()) -> None:
        """Note the skills on offer. A later listing adds those that have come since the first."""
        entries = list(_LISTING_ENTRY.finditer(content))
        if names:  # A description can hold a list of its own.
            entries = [entry for entry in entries if entry[1] in names]
        offered = dict.fromkeys(map(sys.intern, names), 0)
        ends = [*(entry.start() for entry in entries[1:]), len(content)]
        for entry, end in zip(entries, ends, strict=False):
            name = sys.intern(entry[1])
            offered[name] = estimate_tokens(content[entry.start() : end])
            is_bare = not entry[2] or content.startswith(_CODEX_PATH, entry.end())
            if is_bare and name not in self._guidance.undescribed:
                self._guidance.undescribed.append(name)
        self._guidance.offered = (self._guidance.offered or {}) | offered

    def note_instructions(self, attachment: object) -> None:
        instructions = self._guidance.instructions or {}
        files = lookup(attachment, "files")
        for file in files if isinstance(files, list) else []:
            for path in strings(lookup(file, "path")):
                instructions[sys.intern(_with_slashes(path))] = _content_tokens(file)
        self._guidance.instructions = instructions

    def note_nested_memory(self, attachment: object, line: int, stamp: str | None) -> None:
        """Note the load of a scoped rule, or of a subfolder's CLAUDE.md."""
        for path in strings(lookup(attachment, "path")):
            load = self.add(Route.PATHS, line, stamp)
            load.path = _with_slashes(path)
            load.tokens = _content_tokens(lookup(attachment, "content"))


def complete(load: Load, text: str) -> None:
    """Adds the text that Claude Code put into the context for an invocation."""
    load.tokens = estimate_tokens(text)
    if not text.startswith(SKILL_HEADING):
        return
    heading, _, _ = text.partition("\n")
    folder = PurePosixPath(_with_slashes(heading.removeprefix(SKILL_HEADING).strip()))
    load.path = str(folder / "SKILL.md")
    if ":" not in load.skill and (plugin := _plugin_of(folder)):
        load.skill = f"{plugin}:{load.skill}"


def _plugin_of(folder: PurePosixPath) -> str | None:
    """Tell a skill's plugin from its folder, since a user can leave it out of the name."""
    _, is_installed, inside = str(folder).partition("/.claude/plugins/")
    above_skills, _, _ = inside.rpartition("/skills/")
    names = [name for name in above_skills.split("/") if not _PLUGIN_VERSION.fullmatch(name)]
    return names[-1] if is_installed and names else None


def _content_tokens(file: object) -> int:
    content = "".join(strings(lookup(file, "content")))
    return estimate_tokens(content.replace("\r\n", "\n"))


def _with_slashes(path: str) -> str:
    return path.replace("\\", "/")
