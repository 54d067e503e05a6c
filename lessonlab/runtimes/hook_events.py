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
    place = np.arange(len(steps)) - np.searchsorted(steps, steps)
    is_over = (place >= np.array(LIMITS)[pieces["kind"][steps]]) & limit_first
    if not replay.explain:
        ranked["fate"][open_rows[is_over]] = Fate.STEP_LIMIT
        open_rows, is_over = open_rows[~is_over], is_over[~is_over]
    ranked["fate"][open_rows] = _fates(
        replay, ranked["step"][open_rows], ranked["rule"][open_rows], is_over
    )
    return ranked if replay.explain else ranked[ranked["fate"] == Fate.INJECTED]


def _fates(replay: Replay, steps: Array, rules: Array, is_over: Array) -> Array:
    """Most rows repeat a lesson that is already injected, and are passed over at once."""
    sessions, kinds, times = (replay.corpus.pieces[c].tolist() for c in ("session", "kind", "time"))
    pairs = (replay.corpus.pieces["session"][steps].astype(np.int64) << 32) + rules
    step_of, over = steps.tolist(), is_over.tolist()
    held_out = {n for n, rule in enumerate(replay.loaded.rules) if rule.held_out}
    fates, injected = bytearray([Fate.ALREADY_INJECTED]) * len(steps), set[int]()
    last_tool_injection: dict[int, float] = {}
    step, room, paused = -1, 0, False
    for row, pair in enumerate(pairs.tolist()):
        if pair in injected:
            continue
        if step_of[row] != step:
            step = step_of[row]
            since = times[step] - last_tool_injection.get(sessions[step], -np.inf)
            room, paused = LIMITS[kinds[step]], kinds[step] == Kind.TOOL and since < PAUSE_SECONDS
        if paused:
            fates[row] = Fate.PAUSE
        elif over[row] or not room:
            fates[row] = Fate.STEP_LIMIT
        elif pair & 0xFFFFFFFF in held_out:
            fates[row] = Fate.HOLDOUT
        else:
            fates[row], room = Fate.INJECTED, room - 1
            injected.add(pair)
            if kinds[step] == Kind.TOOL:
                last_tool_injection[sessions[step]] = times[step]
    return np.frombuffer(fates, np.uint8)
