"""The text that the hook reads at a prompt, and after a tool call.

Claude Code gives a hook a tool's result in one form and logs it in another. Only what is the same
in both is read, so that a replay agrees with the live hook.
"""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from lessonlab.matching.relevance.texts import MomentText

RESULT_CHARACTERS = 1000
"""Of a very long result, the transcript is sure to hold only this much."""
END_CHARACTERS = 10_000
"""How much is read at each end of a prompt, a call or an error."""

_TOOLS_WITH_RESULTS = ("Bash", "Read", "Grep", "Glob", "WebFetch")
_INVALID = re.compile(
    r"<tool_use_error>(?!The user doesn't want to|User rejected|Permission to use \w"
    r"|\[Request interrupted|Interrupted by user|Sibling tool call errored|Cancelled: parallel)"
)
_NOT_PROMPTS = ("<command-name>", "<local-command-", "<bash-", "[Request interrupted")
_COMMAND_TAGS = re.compile(r"<command-message>[^<]*</command-message>|(\s*</?command-\w+>)+")
_REMINDER_OPEN = "<system-reminder>"
_REMINDER_CLOSE = "</system-reminder>"
_PREVIEW_START = "KB):\n"
_LINE_NUMBER = re.compile(r"\n *+\d++[\t→]")  # Twice as quick as with ^.
_CLIENTS_REMARK = re.compile(
    r"\(\w+ completed with no output\)|No (files|matches) found|Found \d+ files?\b.*"
    r"|Command running in background with ID.*"
)


class Moment(NamedTuple):
    """A prompt, or a call and what came of it."""

    said: str
    seen: str = ""
    is_prompt: bool = False

    @property
    def text(self) -> str:
        """What triggers are looked for in."""
        return f"{self.said}\n{self.seen}" if self.seen else self.said

    @property
    def scored(self) -> MomentText:
        return MomentText(self.said, self.seen)


def prompt_moment(prompt: str) -> Moment:
    """Read a prompt. A background task's report comes as one too."""
    return Moment(_ends(_without_reminders(prompt).strip()), is_prompt=True)


def logged_prompt(text: str) -> Moment | None:
    """Read a prompt as the transcript has it. None for what the client logs in the user's name."""
    if text.startswith(_NOT_PROMPTS):
        return None
    return prompt_moment(_COMMAND_TAGS.sub(" ", text))


def failure_moment(arguments: Mapping[str, object], error: str) -> Moment:
    error = _without_reminders(error).strip()
    error = error.removeprefix("<tool_use_error>").removesuffix("</tool_use_error>")
    return Moment(_call_text(arguments), _ends(error))


def success_moment(tool: str, arguments: Mapping[str, object], result: str) -> Moment:
    """Read a call, and the start of its result if the tool prints more than that it ran."""
    is_read = tool in _TOOLS_WITH_RESULTS or tool.startswith("mcp__")
    start = _without_reminders(result).strip()[:RESULT_CHARACTERS] if is_read else ""
    return Moment(_call_text(arguments), start.rstrip())


def was_invalid(error: str) -> bool:
    """Whether a call that ran no hook was the agent's mistake, and not stopped from outside."""
    return _INVALID.match(error) is not None


def logged_result(tool: str, text: str) -> str:
    """A result in a transcript, without what Claude Code added to it."""
    if text.startswith("<persisted-output>"):
        _, _, text = text.partition(_PREVIEW_START)
    if tool == "Read":
        return _without_line_numbers(_without_reminders(text))
    remark = _CLIENTS_REMARK.match(text)
    return text[remark.end() :] if remark else text


def _without_line_numbers(numbered: str) -> str:
    """Return the start of a file that was read: as much as a moment holds, and seldom much more."""
    for size in (3 * RESULT_CHARACTERS // 2, 10 * RESULT_CHARACTERS):
        plain = _LINE_NUMBER.sub("\n", f"\n{numbered[:size]}").removeprefix("\n")
        # The cut may have left half a line number.
        if len(numbered) <= size or len(plain.rstrip("0123456789").strip()) > RESULT_CHARACTERS:
            break
    return plain


def live_result(response: Any) -> str:
    """The text of a hook's `tool_response`."""
    if not isinstance(response, dict):
        return text_of(response)
    if isinstance(response.get("file"), dict):
        return text_of(response["file"].get("content"))
    if "stdout" in response:
        streams = [text_of(response["stdout"]).rstrip(), text_of(response.get("stderr")).strip()]
        return "\n".join(streams)
    if content := text_of(response.get("content") or response.get("result")):
        return content
    return "\n".join(map(str, response.get("filenames") or ()))


def text_of(content: object) -> str:
    """A string, or the text of a list of content blocks."""
    if isinstance(content, list):
        texts = (block.get("text") for block in content if isinstance(block, dict))
        return "\n".join(text for text in texts if isinstance(text, str))
    return content if isinstance(content, str) else ""


def _call_text(arguments: Mapping[str, object]) -> str:
    """Join the arguments by name, since Claude Code reorders them for a hook."""
    values = map(arguments.get, sorted(arguments))
    return _ends("\n".join([value for value in values if isinstance(value, str)]))


def _ends(text: str) -> str:
    if len(text) <= 2 * END_CHARACTERS:
        return text
    return f"{text[:END_CHARACTERS]}\n{text[-END_CHARACTERS:]}"


def _without_reminders(text: str) -> str:
    if "<" not in text:  # Looking for one character is many times quicker.
        return text
    first, *later = text.split(_REMINDER_OPEN)
    return first + "".join(stretch.split(_REMINDER_CLOSE, 1)[-1] for stretch in later)
