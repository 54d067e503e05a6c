"""What a tool call does, in words that hold nothing private: `Edit`, `git push`."""

import re
from collections.abc import Iterator
from functools import cached_property, lru_cache

from lessonlab.text import one_line, printable
from lessonlab.transcripts.session import Part

SCRIPT = "a script"
"""Stands for a program that is named by its path."""
_SHELL_TOOLS = {"Bash", "PowerShell", "shell", "shell_command", "exec_command", "local_shell"}
_READ_CHARACTERS = 1000
_SEARCHED_CHARACTERS = 10_000
_SHOWN_CHARACTERS = 200
_REMEMBERED = 256
_WRAPPER = re.compile(r"(?:\S*/)?(?:ba|z)?sh -l?c ")
_COMMENT = re.compile(r"^[ \t]*#.*", re.MULTILINE)
# A quote that is still open where the text is cut runs to its end.
_QUOTED = r"""'[^']*+'?|"(?:[^"\\]++|\\.?)*+"?"""
_COMMAND = re.compile(rf"(?:{_QUOTED}|>&|\\.|[^;|&\n()`'\"\\>]++|[^;|&\n()`])++", re.DOTALL)
_WORD = re.compile(rf"(?:{_QUOTED}|[^\s\\'\"]++)++", re.DOTALL)
_PLAIN_NAME = re.compile(r"[a-z][a-z-]{0,20}\d?")
_OPTION = re.compile(r"--[a-z][a-z-]{1,30}(?==|$)|-[a-zA-Z]$")
_PREFIXES = {"sudo", "time", "env", "exec", "if", "then", "else", "do", "while", "!", "{"}
_INCIDENTAL = {"cd", "export", "echo", "printf", "set", "source", "pwd", "sleep", "for", "done"}
_WITH_SUBCOMMANDS = """
alembic apt apt-get aws az brew bun bundle cargo conda docker dotnet gcloud gh git glab go helm
kubectl mise npm pip pip3 pnpm podman poetry systemctl terraform uv yarn
"""
_HAS_SUBCOMMANDS = frozenset(_WITH_SUBCOMMANDS.split())
_GROUPS = {"gh pr", "gh issue", "gh run", "gh repo", "docker compose", "git stash", "go mod"}
"""Subcommands that have subcommands of their own."""
_TARGET_FIELDS = ("file_path", "path", "notebook_path")


class ParsedCall:
    """A tool call, read for what it does. Only the start of a long call is read."""

    def __init__(self, call: Part) -> None:
        call = call.continues or call
        self._arguments = call.arguments or {}
        self.tool = call.tool
        self.is_shell = call.tool in _SHELL_TOOLS

    @cached_property
    def script(self) -> str:
        """A shell call's command line, without any here-document."""
        if not self.is_shell:
            return ""
        script = self._arguments.get("command", "")[:_READ_CHARACTERS]
        if wrapper := _WRAPPER.match(script):
            script = script[wrapper.end() :]
        return script.partition("<<")[0]

    @cached_property
    def _commands(self) -> list[list[str]]:
        return _split(self.script)

    @cached_property
    def programs(self) -> list[str]:
        """The programs that a shell call runs, with their subcommands; else just the tool."""
        named = filter(None, map(_program, self._commands))
        return list(dict.fromkeys(named)) or [self.tool]

    def name_in(self, error: str) -> str:
        """The program that an error most likely comes from: one that it names, else the first."""
        if len(self.programs) == 1:
            return self.programs[0]
        words = set(re.findall(r"[\w-]+", error.lower()))
        named = (name for name in self.programs if name.rpartition(" ")[2] in words)
        return next(named, self.programs[0])

    @property
    def target(self) -> str:
        """The file that it works on, if it names one."""
        return next(filter(None, map(self._arguments.get, _TARGET_FIELDS)), "")

    @cached_property
    def options(self) -> list[str]:
        """The names of a shell call's options, without their values."""
        found = (_OPTION.match(word) for command in self._commands for word in command)
        return [option[0] for option in found if option]

    @cached_property
    def values(self) -> set[str]:
        """What the agent chose for this call, as opposed to the names of its programs."""
        if not self.is_shell:
            return {value for value in self._arguments.values() if len(value) < _SHOWN_CHARACTERS}
        own = {word for program in self.programs for word in program.split()} | _INCIDENTAL
        return {value for command in self._commands for value in _values(command)} - own

    def words_among(self, words: list[str]) -> list[str]:
        """Those that its arguments hold, other than as the names of its programs."""
        text = " ".join(value[:_SEARCHED_CHARACTERS] for value in self._arguments.values())
        names = re.findall(r"\w+", " ".join(self.programs))
        return [word for word in words if word not in names and _holds_word(text, word)]

    @property
    def shown(self) -> str:
        """The call as it was made. It is private."""
        subject = self.script or self.target or next(iter(self._arguments.values()), "")
        text = printable(one_line(subject[:_READ_CHARACTERS])[:_SHOWN_CHARACTERS])
        return text if self.is_shell else f"{self.tool} {text}".strip()


@lru_cache(maxsize=_REMEMBERED)
def _split(script: str) -> list[list[str]]:
    """Split a script into commands, and those into words. Agents repeat their commands."""
    return [_WORD.findall(command) for command in _COMMAND.findall(_COMMENT.sub("", script))]


def _holds_word(text: str, word: str) -> bool:
    return word in text and bool(re.search(rf"{word}\b(?<!\w{word})", text))


def _program(words: list[str]) -> str:
    meaningful = [word for word in words if word not in _PREFIXES and "=" not in word]
    if not meaningful or meaningful[0] in _INCIDENTAL:
        return ""
    name, *rest = meaningful
    if not _PLAIN_NAME.fullmatch(name):
        return SCRIPT if "/" in name or "." in name else ""
    if name == "git" and rest[:1] == ["-C"]:
        rest = rest[2:]
    for word in rest[:2]:
        has_more = name in _HAS_SUBCOMMANDS or name in _GROUPS
        if not (has_more and _PLAIN_NAME.fullmatch(word)):
            break
        name = f"{name} {word}"
    return name


def _values(words: list[str]) -> Iterator[str]:
    """Each word, and the parts of one such as `user=ada` or `ada:tuna@host`."""
    for word in words:
        bare = word.strip("'\"")
        yield bare
        if " " not in bare:
            yield from (part.strip("'\"") for part in re.split("[=:@,]", bare))
