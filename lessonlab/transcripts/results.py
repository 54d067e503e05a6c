"""Tells what became of a tool call: from the fields that a client logs, else from its words."""

import re
from typing import NamedTuple

from lessonlab.checks import HOLD_REASON
from lessonlab.transcripts.jsonl import decode_json
from lessonlab.transcripts.session import Outcome, Part, without_reminders
from lessonlab.workspace.config import lookup

_HEAD = 400
"""A client's own words stand within this many characters of an end of the output."""


class Verdict(NamedTuple):
    """What a tool's output says of its call."""

    outcome: Outcome
    complaint: str = ""
    is_invalid: bool = False
    """The client could not even start the call."""

    def mark(self, result: Part) -> None:
        """Write this on a result, and on the call that it answers."""
        result.failed = self.outcome not in (Outcome.SUCCEEDED, Outcome.UNKNOWN)
        result.outcome = self.outcome
        result.complaint = self.complaint
        if result.call and self.is_invalid:
            result.call.refused = True


_SUCCESS = Verdict(Outcome.SUCCEEDED)

CLAUDE_INVALID = "<tool_use_error>"
_CLAUDE_EXIT = re.compile(r"(?:Error: )?Exit code -?\d+\n?")
_CLAUDE_HOOK = re.compile(
    r"PreToolUse:\S+ hook (?:blocking )?error(?: from command)?: "
    r"|\S+ operation blocked by hook:\s*-?|(?=Hook PreToolUse:\S+ denied)"
)
_CLAUDE_REASON = re.compile(r"(?:the user said|reason for the rejection):\s*", re.IGNORECASE)
_CLAUDE_OWN_REASON = "The user wants to clarify these questions."
"""Claude Code puts this where the user's reason would stand."""
_CLAUDE_KINDS = {
    "user-rejected": Outcome.REJECTED,
    "interrupted": Outcome.INTERRUPTED,
    "cancelled": Outcome.SKIPPED,
}
"""By `toolDenialKind`. Every other kind is a denial, by a rule or by auto mode."""
_CLAUDE_WORDINGS = {
    Outcome.REJECTED: re.compile(r"The user doesn't want to|User rejected"),
    Outcome.INTERRUPTED: re.compile(r"\[Request interrupted|Interrupted by user"),
    Outcome.SKIPPED: re.compile(r"Sibling tool call errored|Cancelled: parallel tool call"),
    Outcome.DENIED: re.compile(
        r"Permission to use \w|Permission for this \w+ (?:\w+ )?(?:was|has been) denied"
        r"|Claude requested permissions|This (?:Bash )?command (?:requires approval|contains mul)"
        r"|\S+ is temporarily unavailable, so auto mode"
    ),
}
"""For the versions that log no `toolDenialKind`."""


def claude_verdict(output: str, denial_kind: object = None, decision: object = None) -> Verdict:
    """Judge output that Claude Code flags as an error.

    `denial_kind` and `decision` are its record's `toolDenialKind` and `permissionDecision`.
    """
    text = without_reminders(output).strip()
    text = text.removeprefix(CLAUDE_INVALID).removesuffix("</tool_use_error>")
    if exit_line := _CLAUDE_EXIT.match(text):
        text = text[exit_line.end() :]
        is_interrupted = _CLAUDE_WORDINGS[Outcome.INTERRUPTED].match(text)
        outcome = Outcome.INTERRUPTED if is_interrupted else Outcome.FAILED
    else:
        outcome = _claude_outcome(text, denial_kind, decision)
    return Verdict(outcome, _claude_complaint(outcome, text))


def _claude_outcome(text: str, denial_kind: object, decision: object) -> Outcome:
    if lookup(decision, "decision") == "reject":
        decider = str(lookup(decision, "source"))
        if decider == "hook":
            return Outcome.HELD
        # With nobody there to ask, the kind is still "user-rejected".
        return Outcome.REJECTED if decider.startswith("user") else Outcome.DENIED
    if _CLAUDE_HOOK.match(text) or text.startswith(HOLD_REASON):
        return Outcome.HELD
    if denial_kind:
        return _CLAUDE_KINDS.get(str(denial_kind), Outcome.DENIED)
    worded = (outcome for outcome, words in _CLAUDE_WORDINGS.items() if words.match(text))
    return next(worded, Outcome.FAILED)


def _claude_complaint(outcome: Outcome, text: str) -> str:
    if outcome is Outcome.HELD and (lead := _CLAUDE_HOOK.match(text)):
        return text[lead.end() :].strip()
    if outcome is Outcome.REJECTED and (lead := _CLAUDE_REASON.search(text)):
        reason = text[lead.end() :]
        return "" if reason.startswith(_CLAUDE_OWN_REASON) else reason
    return text if outcome in (Outcome.FAILED, Outcome.DENIED, Outcome.HELD) else ""


_GPTME_RAN = ("Ran command", "Ran allowlisted command")
_GPTME_ENDED = ("Command timed out", "Command killed")
_GPTME_DENIED = ("Command denied", "Blocked by guardrail")
GPTME_SHELL_HEADINGS = (*_GPTME_RAN, *_GPTME_ENDED, "Command denied", "Command interrupted")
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
    """Judge a gptme tool's output. gptme flags nothing, so its words decide."""
    if output.startswith(_GPTME_RAN):
        return _gptme_command(output)
    if output.startswith(("Interrupted by user", "Command interrupted")):
        return Verdict(Outcome.INTERRUPTED)
    if _GPTME_REJECTION.match(output):
        return Verdict(Outcome.REJECTED)
    if _GPTME_SKIP.match(output):
        return Verdict(Outcome.SKIPPED)
    if output.startswith(_GPTME_DENIED):
        return Verdict(Outcome.DENIED, output)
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
CODEX_RUNNING = re.compile(r"^Process running with session ID (\d+)$", re.MULTILINE)
_CODEX_INTERRUPTION = re.compile(
    r"(?:Wall time: .*\n)?aborted(?: by user.*)?\s*\Z|Script terminated"
)
_CODEX_HOOK = re.compile(
    r"(?:Command|Tool call) blocked by PreToolUse hook: (.*?)(?:\. (?:Command|Tool): |\Z)",
    re.DOTALL,
)
_CODEX_REJECTION = re.compile(
    r"(?:exec command |patch )?rejected by user|user (?:rejected|cancelled) MCP tool call"
)
_CODEX_DENIAL = re.compile(
    r"This action was rejected due to|approval policy is |patch rejected|Rejected\("
)
_CODEX_NOT_STARTED = re.compile(
    r"exec_command failed|unsupported (?:custom tool )?call|failed to parse function arguments"
)
_CODEX_ERROR = re.compile(
    r"(?:apply_patch verification|write_stdin|Script) failed|failed in sandbox|execution error: "
)
_CODEX_OTHER_ERRORS = (_CODEX_ERROR, _CODEX_REJECTION, _CODEX_DENIAL)


def codex_verdict(output: object, text: str) -> Verdict:
    """Judge a Codex tool's output. `output` is as it was logged, and `text` is its text."""
    if verdict := codex_error(text):
        return verdict
    if text.startswith(_CODEX_HEADINGS):
        heading, _, printed = text.partition("\nOutput:")
        if exit_line := _CODEX_EXIT.search(heading):
            return _SUCCESS if exit_line[1] == "0" else Verdict(Outcome.FAILED, printed.strip())
        return Verdict(Outcome.UNKNOWN) if CODEX_RUNNING.search(heading) else _SUCCESS
    fields = decode_json(text) if text.startswith('{"output"') else output
    if lookup(fields, "metadata", "exit_code") or lookup(fields, "success") is False:
        printed_text = lookup(fields, "output")
        return Verdict(Outcome.FAILED, printed_text if isinstance(printed_text, str) else text)
    return _SUCCESS


def codex_error(text: str) -> Verdict | None:
    """Judge one of Codex's own error messages. Any other text gives None."""
    if _CODEX_INTERRUPTION.match(text):
        return Verdict(Outcome.INTERRUPTED)
    if hook := _CODEX_HOOK.match(text):
        return Verdict(Outcome.HELD, hook[1])
    is_invalid = bool(_CODEX_NOT_STARTED.match(text))
    if not (is_invalid or any(words.match(text) for words in _CODEX_OTHER_ERRORS)):
        return None
    # An error can wrap a refusal, as in `exec_command failed: … Rejected("rejected by user")`.
    if _CODEX_REJECTION.search(text):
        return Verdict(Outcome.REJECTED)
    if _CODEX_DENIAL.search(text.partition("\n")[0]):
        return Verdict(Outcome.DENIED, text)
    return Verdict(Outcome.FAILED, text, is_invalid)
