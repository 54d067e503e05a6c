"""What both Claude Code hooks share: the events that run them, their limits and their pause."""

import re
from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from lessonlab.matching.corpus import Array, Kind
from lessonlab.matching.pattern_shape import invalid_because
from lessonlab.matching.search import flatten
from lessonlab.runtimes.model import FIRING, TRIGGER_WEIGHTS, Fate, Replay
from lessonlab.transcripts.session import Message, Part, Reading, Session, Source

LIMITS = (5, 3)
"""Lessons for a prompt and for a tool call, by Kind."""
PAUSE_SECONDS = 15
OUTPUT_CHARACTERS = 800
_CLAUDE_NAMES = {
    **dict.fromkeys(("shell", "shell_command", "exec_command", "ipython", "tmux", "gh"), "Bash"),
    **dict.fromkeys(("patch", "morph", "apply_patch", "append"), "Edit"),
    **{"read": "Read", "save": "Write", "browser": "WebFetch"},
}
SCORE = np.dtype([("step", "i4"), ("rule", "i4"), ("gain", "f8"), ("raw", "f4"), ("channel", "u1")])


@lru_cache(maxsize=1024)
def _runs_hook(matcher: str, tool: str) -> bool:
    if matcher in ("", "*"):
        return True
    if re.fullmatch(r"[\w|]+", matcher):
        return tool in matcher.split("|")
    return not invalid_because(matcher) and re.search(matcher, tool) is not None


def output_start(part: Part) -> str:
    """What claude-hook takes from a tool result; empty for one that it passes over."""
    if part.source is not Source.TOOL_OUTPUT or part.in_blocks:
        return ""
    start = part.text[:OUTPUT_CHARACTERS]
    return "" if start.isspace() else start


def events(session: Session | Reading, matcher: str) -> Iterator[tuple[Message, Part, str, str]]:
    """Prompts and tool calls, with the tool's name and the start of the latest tool result."""
    latest = ""
    for message in session.messages:
        for part in message.parts:
            if message.prompt:
                yield message, part, "", ""
            elif part.source is Source.TOOL_INPUT:
                tool = part.tool
                if session.harness != "claude-code":
                    tool = _CLAUDE_NAMES.get(tool, tool)
                if tool and _runs_hook(matcher, tool):
                    yield message, part, tool, latest
            else:
                latest = output_start(part) or latest


def scores(
    step: Array, rule: Array, gain: Array, channel: Array | int, raw: Array | int = 0
) -> Array:
    table = np.empty(len(step), SCORE)
    for name, column in zip(SCORE.names or (), (step, rule, gain, raw, channel), strict=True):
        table[name] = column
    return table


def trigger_scores(replay: Replay) -> Array:
    pairs = [
        (hits, use)
        for hits, uses in zip(replay.hits, replay.loaded.uses.values(), strict=True)
        if len(hits)
        for use in uses
    ]
    numbers, codes = flatten([hits for hits, _ in pairs])
    rule, channel = np.array([use for _, use in pairs], np.int32).reshape(-1, 2)[numbers].T
    return scores(codes // 2, rule, np.array(TRIGGER_WEIGHTS)[channel], channel)


def rank(replay: Replay, table: Array) -> Array:
    """One row for each step and rule, best first within a step.

    Gains add up in the table's order, so that sums round as they do in the hook.
    """
    for kind, channel in replay.loaded.policy.silenced:
        at_point = replay.corpus.pieces["kind"][table["step"]] == kind
        table = table[~(at_point & (table["channel"] == channel))]
    keys = (table["step"].astype(np.int64) << 32) + table["rule"]
    keys, row = np.unique(keys, return_inverse=True)
    ranked = np.zeros(len(keys), FIRING)
    ranked["step"], ranked["rule"] = keys >> 32, keys & 0xFFFFFFFF
    bonus = np.array([rule.bonus for rule in replay.loaded.rules])
    total = np.bincount(row, table["gain"], len(keys)) + bonus[ranked["rule"]]
    ranked["score"], ranked["overlap"] = total, np.bincount(row, table["raw"], len(keys))
    channels = np.zeros(len(keys), np.uint8)
    np.bitwise_or.at(channels, row, np.uint8(1) << table["channel"])
    ranked["channels"] = channels
    return ranked[np.lexsort((-total, ranked["step"]))]


def deliver(replay: Replay, ranked: Array, *, limit_first: bool) -> Array:
    """Settle each row's fate. With `limit_first`, old lessons use up a step's places."""
    pieces, loaded = replay.corpus.pieces, replay.loaded
    if not loaded.injects:
        ranked["fate"] = Fate.RUNTIME_OFF
    open_rows = np.flatnonzero(ranked["fate"] == Fate.INJECTED)
    steps = ranked["step"][open_rows]
    if limit_first and not replay.explain:
        place = np.arange(len(steps)) - np.searchsorted(steps, steps)
        within = place < np.array(LIMITS)[pieces["kind"][steps]]
        ranked["fate"][open_rows[~within]] = Fate.STEP_LIMIT
        open_rows, steps = open_rows[within], steps[within]
    columns = (
        steps,
        ranked["rule"][open_rows],
        *(pieces[c][steps] for c in ("session", "kind", "time")),
    )
    held_out = {n for n, rule in enumerate(loaded.rules) if rule.held_out}
    fates: list[Fate] = []
    injected: set[int] = set()
    current_step = current_session = room = -1
    paused, last_tool_injection = False, -np.inf
    for step, rule, session, kind, time in zip(*(c.tolist() for c in columns), strict=True):
        if session != current_session:
            current_session, injected, last_tool_injection = session, set(), -np.inf
        if step != current_step:
            current_step, room = step, LIMITS[kind]
            paused = kind == Kind.TOOL and time - last_tool_injection < PAUSE_SECONDS
        if rule in injected:
            fate = Fate.ALREADY_INJECTED
        elif paused:
            fate = Fate.PAUSE
        elif room <= 0:
            fate = Fate.STEP_LIMIT
        elif rule in held_out:
            fate = Fate.HOLDOUT
        else:
            fate = Fate.INJECTED
            injected.add(rule)
            if kind == Kind.TOOL:
                last_tool_injection = time
        room -= limit_first or not fate
        fates.append(fate)
    ranked["fate"][open_rows] = np.frombuffer(bytes(fates), np.uint8)
    return ranked if replay.explain else ranked[ranked["fate"] == Fate.INJECTED]
