"""How each client words a tool call that failed, or that the user stopped."""

import re
from typing import NamedTuple

import msgspec

from lessonlab.transcripts.session import Outcome, Part, without_reminders
from lessonlab.workspace.config import lookup

_HEAD = 400
"""A client's own words stand within this many characters of an end of the output."""


class Verdict(NamedTuple):
    """What a tool's output says of its call."""

    outcome: Outcome
    complaint: str = ""

    def mark(self, result: Part) -> None:
        result.failed = self.outcome is not Outcome.SUCCEEDED
        result.outcome = self.outcome
        result.complaint = self.complaint


_SUCCESS = Verdict(Outcome.SUCCEEDED)

_CLAUDE_EXIT = re.compile(r"(?:Error: )?Exit code -?\d+\n?")
_CLAUDE_REJECTION = re.compile(r"The user doesn't want to|User rejected|Permission to use \w")
_CLAUDE_REASON = re.compile(r"(?:the user said|reason for the rejection):\s*", re.IGNORECASE)
_CLAUDE_SKIPS = ("Sibling tool call errored", "Cancelled: parallel tool call")


def claude_verdict(output: str) -> Verdict:
    """For output that Claude Code flags as an error."""
    text = without_reminders(output).strip()
    text = text.removeprefix("<tool_use_error>").removesuffix("</tool_use_error>")
    if exit_line := _CLAUDE_EXIT.match(text):
        text = text[exit_line.end() :]
    if _CLAUDE_REJECTION.match(text):
        reason = _CLAUDE_REASON.search(text)
        return Verdict(Outcome.REJECTED, text[reason.end() :] if reason else "")
    if text.startswith(("[Request interrupted", "Interrupted by user")):
        return Verdict(Outcome.INTERRUPTED)
    if text.startswith(_CLAUDE_SKIPS):
        return Verdict(Outcome.SKIPPED)
    return Verdict(Outcome.FAILED, text)


_GPTME_RAN = ("Ran command", "Ran allowlisted command")
_GPTME_ENDED = ("Command timed out", "Command killed", "Command denied")
GPTME_SHELL_HEADINGS = (*_GPTME_RAN, *_GPTME_ENDED, "Command interrupted")
_GPTME_REJECTION = re.compile(
    r"Declined by user|Execution declined by user|\w+ aborted: user |Aborted, user chose"
    r"|(?:Copied to clipboard|No changes made), execution skipped"
)
_GPTME_SKIP = re.compile(r"Tool '[^']*' was not executed")
_GPTME_WRAPPING = re.compile(r"Error during execution: |Error executing tool '[^']*': ")
_GPTME_ERROR = re.compile(
    r"Error: |Patch failed|(?:Atomic patch|Save|Append) aborted: |Tool '[^']*' is not available"
    r"|(?:File not found|Permission denied|Not a file|Path traversal detected): "
    r"|Cannot (?:read|save|append) |No (?:path|content) provided"
)
_GPTME_EXIT = re.compile(r"^Return code: -?[1-9]\d*\s*\Z", re.MULTILINE)
_GPTME_EXCEPTION = "Exception during execution on line "
_GPTME_FENCE = re.compile(r"^`{3,}(?:stdout|stderr)?$|^No output$", re.MULTILINE)


def gptme_verdict(output: str) -> Verdict:
    """gptme flags nothing, so its words decide."""
    if output.startswith(_GPTME_RAN):
        return _gptme_command(output)
    if output.startswith(("Interrupted by user", "Command interrupted")):
        return Verdict(Outcome.INTERRUPTED)
    if _GPTME_REJECTION.match(output):
        return Verdict(Outcome.REJECTED)
    if _GPTME_SKIP.match(output):
        return Verdict(Outcome.SKIPPED)
    if output.startswith(_GPTME_ENDED):
        return Verdict(Outcome.FAILED, output.partition("\n")[0])
    if wrapping := _GPTME_WRAPPING.match(output):
        return Verdict(Outcome.FAILED, output[wrapping.end() :])
    if _GPTME_ERROR.match(output):
        return Verdict(Outcome.FAILED, output)
    if output.startswith("Executed code block") and _GPTME_EXCEPTION in output:
        _, _, exception = output.rpartition(_GPTME_EXCEPTION)
        return Verdict(Outcome.FAILED, exception.partition("\n")[2].strip())
    return _SUCCESS


def _gptme_command(output: str) -> Verdict:
    exit_line = _GPTME_EXIT.search(output, max(len(output) - _HEAD, 0))
    if exit_line is None:
        return _SUCCESS
    # The heading repeats the command, which is no part of the error.
    is_fenced = output.partition("\n")[0].endswith(":")
    _, _, streams = output[: exit_line.start()].partition("\n```\n\n" if is_fenced else "\n")
    lines = _GPTME_FENCE.sub("", streams).strip().split("\n")
    return Verdict(Outcome.FAILED, "\n".join(map(_without_backticks, lines)))


def _without_backticks(line: str) -> str:
    """gptme puts output of one line between backticks, in place of a fence."""
    return line[1:-1] if line.startswith("`") and line.endswith("`") else line


_CODEX_EXIT = re.compile(r"^(?:Exit code:|Process exited with code) (-?\d+)$", re.MULTILINE)
_CODEX_HEADINGS = ("Exit code:", "Chunk ID:", "Wall time:", "Command:")
_CODEX_INTERRUPTION = re.compile(r"(?:Wall time: .*\n)?aborted(?: by user.*)?\s*\Z")
_CODEX_REJECTION = re.compile(r"(?:exec command|patch) rejected by user")
_CODEX_ERROR = re.compile(
    r"(?:apply_patch verification|exec_command|write_stdin|Script) failed|unsupported call"
    r"|failed to parse function arguments|failed in sandbox|execution error: |patch rejected"
)


def codex_verdict(output: object, text: str) -> Verdict:
    """`output` is as it was logged, and `text` is its text."""
    if _CODEX_INTERRUPTION.match(text):
        return Verdict(Outcome.INTERRUPTED)
    if _CODEX_REJECTION.match(text):
        return Verdict(Outcome.REJECTED)
    if _CODEX_ERROR.match(text):
        is_declined = _CODEX_REJECTION.search(text)
        return Verdict(Outcome.REJECTED) if is_declined else Verdict(Outcome.FAILED, text)
    if text.startswith(_CODEX_HEADINGS):
        heading, _, printed = text.partition("\nOutput:")
        exit_line = _CODEX_EXIT.search(heading)
        has_failed = exit_line is not None and exit_line[1] != "0"
        return Verdict(Outcome.FAILED, printed.strip()) if has_failed else _SUCCESS
    fields = _as_object(text) if text.startswith('{"output"') else output
    if lookup(fields, "metadata", "exit_code") or lookup(fields, "success") is False:
        printed_text = lookup(fields, "output")
        return Verdict(Outcome.FAILED, printed_text if isinstance(printed_text, str) else text)
    return _SUCCESS


def _as_object(text: str) -> object:
    try:
        return msgspec.json.decode(text)
    except (ValueError, RecursionError):
        return None
