"""gptme-contrib's match-lessons.py at aabb1db: triggers, descriptors and BM25, behind gates."""

from collections.abc import Sequence

import numpy as np

from lessonlab.matching.corpus import Array, Kind, Piece
from lessonlab.matching.terms import Terms
from lessonlab.runtimes.claude_hook.loading import load
from lessonlab.runtimes.claude_hook.parsing import hook_trigger
from lessonlab.runtimes.claude_hook.word_overlap import bm25_scores, descriptor_scores
from lessonlab.runtimes.hook_events import SCORE, deliver, events, rank, trigger_scores
from lessonlab.runtimes.model import Fate, Replay, Rule, Runtime
from lessonlab.runtimes.pieces import piece_of
from lessonlab.transcripts.session import Reading, Session, Source, without_reminders
from lessonlab.workspace.storage import digest

_FIELDS_READ = ("file_path", "command", "pattern", "prompt", "query", "url", "description")


def pieces(session: Session | Reading, matcher: str) -> list[Piece]:
    found = []
    for message, part, tool, latest in events(session, matcher):
        text, sources = part.text, [(0, int(part.source))]
        if tool:
            text = " ".join(filter(None, map((part.arguments or {}).get, _FIELDS_READ)))
            if output := without_reminders(latest):
                sources.append((len(without_reminders(text)), Source.TOOL_OUTPUT))
                text = f"{text}\n{output}"
        text = without_reminders(text)
        if text.strip():
            found.append(piece_of(message, Kind.TOOL if tool else Kind.PROMPT, text, sources))
    return found


def gate(rule: Rule, category: str | None) -> Fate:
    if rule.other_harness:
        return Fate.HARNESS
    shut = rule.categories and (category or "").lower() not in rule.categories
    return Fate.CATEGORY if shut else Fate.INJECTED


def _gates(rules: Sequence[Rule], categories: Sequence[str | None]) -> tuple[Array, Array]:
    """Each distinct row of gates, and the row of each session."""
    named = {category for rule in rules for category in rule.categories}
    known = [c.lower() if c and c.lower() in named else "" for c in categories]
    kinds, row = np.unique(known, return_inverse=True)
    return np.array(
        [[gate(rule, kind) for rule in rules] for kind in kinds.tolist()], np.uint8
    ), row


def _descriptors(replay: Replay, terms: Terms) -> Array:
    """No keyword edit changes these scores."""
    rules, steps = replay.loaded.rules, len(replay.corpus.pieces)

    def compute() -> Array:
        return np.concatenate([np.empty(0, SCORE), *descriptor_scores(rules, terms, steps)])

    return replay.remembered(f"descriptors-{digest([rule.descriptors for rule in rules])}", compute)


def select(replay: Replay) -> Array:
    rules, corpus = replay.loaded.rules, replay.corpus
    assert corpus.terms is not None
    gates, session_row = _gates(rules, replay.categories)
    step_row = session_row[corpus.pieces["session"]]
    table = [trigger_scores(replay), _descriptors(replay, corpus.terms)]
    for row, fates in enumerate(gates):
        admitted, least_z = np.flatnonzero(fates == Fate.INJECTED), replay.loaded.policy.least_z
        table += bm25_scores(rules, admitted, corpus.terms, step_row == row, least_z)
    ranked = rank(replay, np.concatenate(table))
    if len(ranked):
        ranked["fate"] = gates[step_row[ranked["step"]], ranked["rule"]]
    return deliver(replay, ranked, limit_first=True)


RUNTIME = Runtime(
    name="claude-hook",
    harness="claude-code",
    folders=lambda workspace: workspace.hook_folders,
    load=load,
    trigger=hook_trigger,
    pieces=pieces,
    select=select,
    unread={
        Source.AGENT: "the agent's own words, which claude-hook never reads",
        Source.TOOL_INPUT: "tool input that claude-hook does not read (another tool or field)",
        Source.TOOL_OUTPUT: (
            "tool output that claude-hook does not read "
            "(it reads 800 characters of the latest, at the next tool call)"
        ),
    },
    never_reads=(Source.AGENT,),
    word_overlap=True,
)
