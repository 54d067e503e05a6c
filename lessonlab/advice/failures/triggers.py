"""Triggers for a lesson about a failure, each replayed over history."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from lessonlab.advice.failures.coverage import is_in_time
from lessonlab.advice.failures.recurring import FailedCall, Failure
from lessonlab.advice.failures.vocabulary import committable
from lessonlab.matching.relevance.words import word_terms
from lessonlab.replay.calls.actions import SCRIPT
from lessonlab.replay.calls.causes import GAP, general_form
from lessonlab.replay.searcher import queries_for
from lessonlab.runtimes.model import Channel
from lessonlab.study.study import Study

Subject = Literal["error", "output", "command", "prompt", "given"]
_SESSIONS_READ = 200
_CANDIDATES_TRIED = 10
_LEAST_WARNED = 3
_LEAST_SHARE_WARNED = 1 / 3
_LEAST_PRECISION = 0.5
_LEAST_LIFT = 2
_CHANCE = 0.001
"""Strict, because the candidate is the best of many."""
_SHORTEST_COMMAND = 5
_PHRASE_LENGTHS = (2, 3)
_PLAIN_STRETCH = re.compile(r"(?<![\w'-])[a-z]+(?: [a-z]+)+(?![\w'-])")


class TriggerProposal(NamedTuple):
    """A keyword, with what it matches under the runtime in use."""

    keyword: str
    on: Subject
    sessions: int
    """All that it matches."""
    failing: int
    """Those of them that have the failure."""
    in_time: int
    """Those in which it matches before the failing call."""
    chosen: bool = True
    """Whether it is written unless the user says otherwise."""


def replayed(study: Study, keyword: str, on: Subject, failure: Failure | None) -> TriggerProposal:
    """Replay one keyword against a failure, quickly enough for each keystroke."""
    history = study.history
    pieces = study.searcher.pieces(queries_for(Channel.KEYWORD, [keyword]))
    sessions = int(((pieces >= 0) & history.counted).sum())
    if failure is None:
        return TriggerProposal(keyword, on, sessions, 0, 0)
    hit = failure.firsts[pieces[failure.sessions] >= 0]
    in_time = 0
    for session, line in hit[["session", "line"]].tolist():
        piece = int(pieces[session])
        # Under a windowed runtime, the step comes after the piece that it reads.
        steps = history.steps_reading(session, piece)
        in_time += bool(steps) and is_in_time(history, session, steps[0], line)
    return TriggerProposal(keyword, on, sessions, len(hit), in_time)


def early_warning(study: Study, failure: Failure) -> TriggerProposal | None:
    """A command or a phrase of a prompt that comes before the failure, and seldom without it."""
    instances = failure.instances(_SESSIONS_READ)
    least = max(_LEAST_WARNED, _LEAST_SHARE_WARNED * len(instances))
    commands = _recurring(instances, "command", least)
    phrases = _recurring(instances, "prompt", least)
    proposals = [replayed(study, text, "command", failure) for text in commands]
    # Only the user can tell whether their own words name something private.
    proposals += [replayed(study, t, "prompt", failure)._replace(chosen=False) for t in phrases]
    predicting = [found for found in proposals if _predicts(found, failure, len(study.history))]
    return max(predicting, key=_merit, default=None)


def _merit(proposal: TriggerProposal) -> tuple[float, bool, int]:
    return proposal.in_time**2 / proposal.sessions, proposal.chosen, len(proposal.keyword)


def _recurring(instances: list[FailedCall], on: Subject, least: float) -> list[str]:
    counts: Counter[str] = Counter()
    for instance in instances:
        story = instance.story
        texts = _commands(story.leading) if on == "command" else _phrases(story.prompt)
        counts.update(dict.fromkeys(texts, 1))
    common = (text for text, sessions in counts.most_common(_CANDIDATES_TRIED) if sessions >= least)
    return [text for text in common if committable(text) == text]


def _commands(programs: list[str]) -> Iterator[str]:
    """A short name would match inside other words."""
    return (name for name in programs if name != SCRIPT and len(name) >= _SHORTEST_COMMAND)


def _phrases(prompt: str) -> Iterator[str]:
    """Runs of plain lower-case words that neither start nor end with a stop word."""
    general = general_form(prompt[:1].lower() + prompt[1:], set()).form
    for piece in general.split(GAP):
        for stretch in _PLAIN_STRETCH.findall(piece):
            words = stretch.split()
            for length in _PHRASE_LENGTHS:
                for start in range(len(words) - length + 1):
                    phrase = words[start : start + length]
                    if word_terms(phrase[0]) and word_terms(phrase[-1]):
                        yield " ".join(phrase)


def _predicts(proposal: TriggerProposal, failure: Failure, history_size: int) -> bool:
    failing = len(failure.sessions)
    if proposal.in_time < max(_LEAST_WARNED, _LEAST_SHARE_WARNED * failing):
        return False
    precision = proposal.in_time / proposal.sessions
    base_rate = failing / history_size
    if precision < max(_LEAST_PRECISION, _LEAST_LIFT * base_rate):
        return False
    return _chance_of(proposal.in_time, proposal.sessions, base_rate) < _CHANCE


def _chance_of(hits: int, tries: int, rate: float) -> float:
    """Chernoff's bound on the chance of so many hits, which must be above the rate."""
    share = hits / tries
    divergence = share * np.log(share / rate)
    if share < 1:
        divergence += (1 - share) * np.log((1 - share) / (1 - rate))
    return float(np.exp(-tries * divergence))
