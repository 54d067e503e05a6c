"""The moments of a session at which Claude Code runs a hook."""

import re
from bisect import bisect_left
from collections.abc import Mapping
from fnmatch import fnmatchcase
from functools import lru_cache
from operator import attrgetter
from urllib.parse import urlsplit

import msgspec
from msgspec.structs import replace

from lessonlab.matching.corpus import Kind, Piece
from lessonlab.matching.pattern_shape import invalid_because
from lessonlab.runtimes.model import piece_of
from lessonlab.text import epoch
from lessonlab.transcripts.session import Message, Part, Reading, Session, Source
from lessonlab.workspace.wiring import Wiring

OUTPUT_CHARACTERS = 800
"""How much of the latest tool result an event keeps."""

_CLAUDE_NAMES = {
    **dict.fromkeys(("shell", "shell_command", "exec_command", "ipython", "tmux", "gh"), "Bash"),
    **dict.fromkeys(("patch", "morph", "apply_patch", "append"), "Edit"),
    "read": "Read",
    "save": "Write",
    "browser": "WebFetch",
}
_TOOL_LIST = re.compile(r"[\w|, -]+")
_RULE = re.compile(r"([\w*-]+)(?:\((.*)\))?", re.DOTALL)
_COMMAND = re.compile(r"""(?:'[^']*+'|"[^"]*+"|[^;|&\n()`])++""")
_BEFORE_THE_PROGRAM = re.compile(r"(?:(?:if|then|else|elif|while|until|do|\w+=\S*)\s+)*")
_TOO_HARD_TO_PARSE = re.compile(r"^(?:for|case) |<<")
"""Claude Code runs the hook on such a command, whatever the `if` says."""


class Output(msgspec.Struct, gc=False):
    """The start of a tool result."""

    line: int
    text: str
    part_id: int


class HookEvent(msgspec.Struct, gc=False):
    """A prompt, or a tool call that is about to run."""

    message: Message
    part: Part
    tool: str = ""
    """Under Claude Code's name for it. Empty for a prompt."""
    latest_output: Output | None = None

    @property
    def line(self) -> int:
        """Where it happened. A call that had to wait its turn happened after its own line."""
        return self.part.start.line if self.part.start else self.message.line

    def piece(self, text: str, sources: list[tuple[int, int]]) -> Piece:
        piece = piece_of(self.message, Kind.TOOL if self.tool else Kind.PROMPT, text, sources)
        if self.part.start:
            piece.time = epoch(self.part.start.stamp)
        return piece


def events(session: Session | Reading, wiring: Wiring) -> list[HookEvent]:
    """List a session's events in the order in which they ran the hook."""
    found: list[HookEvent] = []
    outputs: list[Output] = []
    for message in session.messages:
        for part in message.parts:
            if message.prompt:
                if wiring.on_prompts:
                    found.append(HookEvent(message, part))
            elif part.tool:
                tool = claude_name(part.tool, session.harness)
                if selects(wiring, tool, part.arguments or {}):
                    found.append(HookEvent(message, part, tool, outputs[-1] if outputs else None))
            elif text := _output_start(part):
                outputs.append(Output(message.line, text, id(part)))
    # Only now is it known which calls were refused, and when the others began.
    ran = [_at_its_start(event, outputs) for event in found if not event.part.refused]
    return sorted(ran, key=attrgetter("line"))


def claude_name(tool: str, harness: str) -> str:
    return tool if harness == "claude-code" else _CLAUDE_NAMES.get(tool, tool)


def _output_start(part: Part) -> str:
    if part.source is not Source.TOOL_OUTPUT or part.in_blocks:
        return ""
    start = part.text[:OUTPUT_CHARACTERS]
    return "" if start.isspace() else start


def _at_its_start(event: HookEvent, outputs: list[Output]) -> HookEvent:
    if event.part.start is None:
        return event
    earlier = bisect_left(outputs, event.line, key=lambda output: output.line)
    return replace(event, latest_output=outputs[earlier - 1] if earlier else None)


def selects(wiring: Wiring, tool: str, arguments: Mapping[str, str]) -> bool:
    for matcher, condition in wiring.tools:
        if _matcher_fits(matcher, tool) and _condition_holds(condition, tool, arguments):
            return True
    return False


@lru_cache(maxsize=1024)
def _matcher_fits(matcher: str, tool: str) -> bool:
    if matcher in ("", "*"):
        return True
    if _TOOL_LIST.fullmatch(matcher):
        return tool in (name.strip() for name in re.split("[|,]", matcher))
    return not invalid_because(matcher) and re.search(matcher, tool) is not None


def _condition_holds(condition: str, tool: str, arguments: Mapping[str, str]) -> bool:
    """Test a hook's `if`: one permission rule, with a tool and perhaps a pattern for its input."""
    if not condition:
        return True
    rule = _RULE.fullmatch(condition.strip())
    if rule is None or not fnmatchcase(tool, rule[1]):
        return False
    pattern = rule[2]
    if pattern in (None, "", "*"):
        return True
    if "command" in arguments:
        commands = _commands(arguments["command"])
        return any(_TOO_HARD_TO_PARSE.search(c) or _command_fits(pattern, c) for c in commands)
    if "url" in arguments:
        return _host_fits(pattern.removeprefix("domain:"), arguments["url"])
    path = arguments.get("file_path") or arguments.get("path") or ""
    return fnmatchcase(path, "*/" + pattern.removeprefix("./").lstrip("~/").replace("**/", "*"))


def _commands(script: str) -> list[str]:
    commands = map(str.strip, _COMMAND.findall(script))
    return [_BEFORE_THE_PROGRAM.sub("", command, count=1) for command in commands]


def _command_fits(pattern: str, command: str) -> bool:
    """Whether a command fits a rule. `git *`, and its older form `git:*`, fit a bare `git` too."""
    if pattern.endswith((" *", ":*")):
        return _stars_fit(pattern[:-2], command) or _stars_fit(pattern[:-2] + " *", command)
    return _stars_fit(pattern, command)


def _stars_fit(pattern: str, text: str) -> bool:
    return fnmatchcase(text, re.sub(r"[?\[]", r"[\g<0>]", pattern))


def _host_fits(pattern: str, url: str) -> bool:
    try:
        return fnmatchcase(urlsplit(url).hostname or "", pattern)
    except ValueError:
        return False
