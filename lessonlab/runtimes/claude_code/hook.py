"""A runtime that Claude Code runs as a hook, and how much of its output reaches the model."""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import ClassVar, NamedTuple

import numpy as np

from lessonlab.hook.output import OUTPUT_LIMIT as OUTPUT_LIMIT
from lessonlab.hook.selection import CATEGORY_VARIABLES
from lessonlab.lessons.document import line_at
from lessonlab.matching.arrays import Counts, PieceNumbers, RuleNumbers
from lessonlab.matching.corpus import Kind
from lessonlab.runtimes.claude_code.selection import LIMITS, PAUSE_SECONDS
from lessonlab.runtimes.interface import Runtime
from lessonlab.runtimes.model import Arrivals, Fate, LoadedLibrary, Printed, Problem
from lessonlab.transcripts.session import Delivery
from lessonlab.workspace.claude_settings import Handler
from lessonlab.workspace.root import Workspace
from lessonlab.workspace.wiring import ToolFilter, Wiring

PREVIEW = 2_000
"""Of a longer output, the model sees about this many characters and the path of a file."""

CUT_REASON = (
    f"Claude Code cuts a hook's output of over {OUTPUT_LIMIT:,} characters to its first 2 KB"
)
SUGGESTED_WIRING = Wiring(tools=(ToolFilter("Read|Bash|Grep|WebFetch|WebSearch"),))
"""What the hooks' own instructions register, which stands in where none is registered."""


class Layout(NamedTuple):
    """What a hook prints around its lessons."""

    opening: str
    separator: str
    closing: str = ""

    def length_alone(self, lesson: Printed) -> int:
        return len(self.opening) + lesson.heading + lesson.body + len(self.closing)


def _printed_lengths(loaded: LoadedLibrary) -> Counts:
    return np.array([loaded.printed[rule.name] for rule in loaded.rules], np.int64).reshape(-1, 2)


def arrivals(
    loaded: LoadedLibrary, layout: Layout, steps: PieceNumbers, rules: RuleNumbers
) -> Arrivals:
    """Work out what the client cuts. One step's lessons share an output, and so its limit."""
    heading, body = loaded.derived(_printed_lengths)[rules].T
    spans = heading + body + len(layout.separator)

    is_first = np.diff(steps, prepend=-1) != 0
    output = np.cumsum(is_first) - 1
    offsets = np.cumsum(spans) - spans
    body_start = len(layout.opening) + offsets - offsets[is_first][output] + heading
    around = len(layout.opening) + len(layout.closing) - len(layout.separator)
    is_too_long = (np.bincount(output, spans) + around > OUTPUT_LIMIT)[output]

    shown = np.where(is_too_long, np.clip(PREVIEW - body_start, 0, body), body)
    delivery = np.full(len(rules), Delivery.WHOLE, np.uint8)
    delivery[shown < body] = Delivery.CUT
    delivery[is_too_long & (body_start >= PREVIEW)] = Delivery.LOST
    tokens = loaded.rule_tokens[rules] * shown // np.maximum(body, 1)
    return Arrivals(delivery, tokens)


class ClaudeCodeHook(Runtime):
    """It runs at the events that Claude Code's settings name, and its output can be cut."""

    harness = "claude-code"
    step_kinds = (Kind.PROMPT, Kind.TOOL)
    places: ClassVar[int | None] = min(LIMITS.values())
    held_back: ClassVar[Mapping[Fate, str]] = {
        Fate.STEP_LIMIT: (
            f"others outranked it ({LIMITS[Kind.PROMPT]} a prompt, {LIMITS[Kind.TOOL]} a tool call)"
        ),
        Fate.PAUSE: f"the hook was in its {PAUSE_SECONDS} s pause after an injection",
    }
    command_mark: ClassVar[str]
    """The text by which its command is known in the settings."""
    layout: ClassVar[Layout]
    usual_wiring: ClassVar[Wiring] = SUGGESTED_WIRING

    def is_run_by(self, command: str) -> bool:
        return self.command_mark in command

    def handlers(self, workspace: Workspace) -> list[Handler]:
        return [
            handler
            for handler in workspace.claude.handlers
            if self.is_run_by(handler.command)
            and handler.event in ("UserPromptSubmit", self.tool_point)
        ]

    def is_set_up(self, workspace: Workspace) -> bool:
        return bool(self.handlers(workspace))

    def wiring(self, workspace: Workspace) -> Wiring:
        handlers = self.handlers(workspace)
        if not handlers:
            return self.usual_wiring
        # An `if` needs a tool call to test, so on a prompt it never holds.
        on_prompts = any(h.event == "UserPromptSubmit" and not h.condition for h in handlers)
        tools = [ToolFilter(h.matcher, h.condition) for h in handlers if h.event == self.tool_point]
        runs_below = any(handler.reaches_subfolders for handler in handlers)
        return Wiring(on_prompts, tuple(tools), None if runs_below else str(workspace.root))

    def folders(self, workspace: Workspace) -> list[Path]:
        return workspace.hook_folders

    def category_setting(self, workspace: Workspace) -> str | None:
        """Return the category that the client's settings give to every session."""
        categories = (workspace.claude.env.get(name, "").strip() for name in CATEGORY_VARIABLES)
        return next(filter(None, categories), None)

    def is_disabled(self, workspace: Workspace) -> bool:
        files = {handler.file for handler in self.handlers(workspace)}
        claude = workspace.claude
        return bool(files) and bool(claude.hooks_disabled_by or files <= claude.rejected.keys())

    def problems(self, workspace: Workspace) -> Iterator[Problem]:
        files = {handler.file for handler in self.handlers(workspace)}
        if files and (file := workspace.claude.hooks_disabled_by):
            message = f"{self.name} never runs: `disableAllHooks` is set."
            line = line_in(file, "disableAllHooks")
            yield Problem(file, line, "warning", "hooks-disabled", message, "Remove that setting.")
        for file, fault in workspace.claude.rejected.items():
            if file in files:
                message = (
                    f"{self.name} never runs: Claude Code skips all of "
                    f"{workspace.name_of(file)} for one value. {fault}."
                )
                line = line_of_fault(file, fault)
                yield Problem(file, line, "error", "hooks-disabled", message, "Correct that value.")

    def arrivals(self, loaded: LoadedLibrary, steps: PieceNumbers, rules: RuleNumbers) -> Arrivals:
        if loaded.is_heard:
            return arrivals(loaded, self.layout, steps, rules)
        lost = np.full(len(rules), Delivery.LOST, np.uint8)
        return Arrivals(lost, np.zeros(len(rules), np.int32))

    def loss(self, loaded: LoadedLibrary) -> str:
        if loaded.is_heard:
            return CUT_REASON
        return f"Claude Code ignores all that {self.name} prints"

    def too_long(self, loaded: LoadedLibrary, lesson: str) -> str | None:
        if not loaded.is_heard or lesson not in loaded.printed:
            return None
        length = self.layout.length_alone(loaded.printed[lesson])
        if length <= OUTPUT_LIMIT:
            return None
        return f"it is {length:,} characters long as printed, and {CUT_REASON}"


def line_of_fault(file: Path, fault: str) -> int:
    """Return the line of the last key in a fault's place, such as `permissions.allow`."""
    return line_in(file, json.dumps(re.findall(r"[A-Za-z]+", fault)[-1]))


def line_in(file: Path, text: str) -> int:
    """The first line of a settings file that holds a text."""
    content = file.read_text(encoding="utf-8-sig")
    return line_at(content, max(content.find(text), 0))
