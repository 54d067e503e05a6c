"""Where a model passed a skill over, and how well the skill's description fits those prompts.

The model makes the choice, so all of this is an estimate from shared words.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lessonlab.advice.session_matches import Checkpoint, never_cancelled
from lessonlab.lessons.lesson import Lesson
from lessonlab.lessons.native import LONGEST_DESCRIPTION, Native, offered_description
from lessonlab.matching.corpus import Kind
from lessonlab.matching.relevance.score import LIKELY_RIGHT
from lessonlab.outcomes.invocations import RecordedUse
from lessonlab.replay.shard import SessionInfo
from lessonlab.study.relevance.sampling import surveyed_sessions
from lessonlab.study.relevance.scorer import FreeText, LikelyMoments
from lessonlab.study.study import Study
from lessonlab.transcripts.guidance import Route
from lessonlab.transcripts.masking import masked

HIGHLY_RELEVANT = 0.6
"""A description fits a prompt from this score on."""
_COMMAND = re.compile(r"\s*[/$][\w:-]+(?:\s|$)")
_PROMPT_CHARACTERS = 400


class PastPrompt(NamedTuple):
    """What a user typed in a past session."""

    session: SessionInfo
    line: int
    raw_text: str

    @property
    def text(self) -> str:
        return masked(self.raw_text, _PROMPT_CHARACTERS)


class PromptFit(NamedTuple):
    """A prompt's score for a skill's name and description, as saved and as edited."""

    prompt: PastPrompt
    before: float
    after: float


@dataclass(frozen=True)
class PromptFits:
    """Some prompts, one from a session."""

    prompts: list[PromptFit]

    @property
    def before(self) -> int:
        """How many of them the saved description fits."""
        return sum(fit.before >= LIKELY_RIGHT for fit in self.prompts)

    @property
    def after(self) -> int:
        return sum(fit.after >= LIKELY_RIGHT for fit in self.prompts)


@dataclass(frozen=True)
class DescriptionDiff:
    """A description, as saved and as edited, against the sessions that had the skill on offer."""

    offered: int
    assumed: int
    """How many of those record no listing, and are taken to have had it."""
    searched: int
    passed_over: PromptFits
    """It was highly relevant and nobody invoked it. The most relevant first."""
    invoked: PromptFits
    """The model invoked it."""
    by_user: int
    """The sessions in which only the user invoked it, which takes no description."""
    elsewhere: PromptFits
    """In the other sessions, the prompts that either description fits."""


class SkillPrompts:
    """The prompts that a skill's description is tried on. The saved skill decides which they are.

    Otherwise an edit could make the prompts that it fails on vanish.
    """

    def __init__(self, study: Study, lesson: Lesson, native: Native) -> None:
        self._study = study
        self._handle = native.handle
        self._saved = self._described(lesson)
        recorded_use = study.invocations.of(lesson.name)
        self._recorded_use = recorded_use or RecordedUse(is_skill=True, loads={}, available=[])
        self._searched = self._searched_sessions()
        self._invoking = list(self._invoking_prompts())
        unused = self._searched - self._recorded_use.loads.keys()
        # Its body can show that it was relevant where a poor description hid that.
        whole = study.relevance.moments(lesson.name, HIGHLY_RELEVANT)
        self._passed = self._likeliest(self._saved.moments(HIGHLY_RELEVANT), unused)
        self._passed |= self._likeliest(whole, unused - self._passed.keys())
        self._others = unused - self._passed.keys()
        self._others_fitted = self._likeliest(self._saved.moments(LIKELY_RIGHT), self._others)
        self._saved_scores: dict[str, float] = {}

    def diff(self, edited: Lesson, checkpoint: Checkpoint = never_cancelled) -> DescriptionDiff:
        described = self._described(edited)

        def fit(prompt: PastPrompt) -> PromptFit:
            checkpoint()
            text = prompt.raw_text
            return PromptFit(prompt, self._saved_score(text), described.of_prompt(text))

        elsewhere = {number: fit(prompt) for number, prompt in self._others_fitted.items()}
        for number, prompt in self._likeliest(
            described.moments(LIKELY_RIGHT), self._others
        ).items():
            # The two descriptions may fit different prompts of one session.
            best = fit(prompt)
            elsewhere[number] = best._replace(before=elsewhere.get(number, best).before)
        return DescriptionDiff(
            offered=len(self._recorded_use.available),
            assumed=self._recorded_use.assumed,
            searched=len(self._searched),
            passed_over=PromptFits(list(map(fit, self._passed.values()))),
            invoked=PromptFits(list(map(fit, self._invoking))),
            by_user=len(self._recorded_use.loads) - len(self._invoking),
            elsewhere=PromptFits(list(elsewhere.values())),
        )

    def _described(self, lesson: Lesson) -> FreeText:
        """Return all that the model sees of a skill before it invokes it."""
        description = offered_description(lesson)[:LONGEST_DESCRIPTION]
        return FreeText(self._study.relevance, self._handle, description)

    def _saved_score(self, text: str) -> float:
        if text not in self._saved_scores:
            self._saved_scores[text] = self._saved.of_prompt(text)
        return self._saved_scores[text]

    def _searched_sessions(self) -> set[int]:
        """The index has no prompt of a session that went without its runtime."""
        history = self._study.history
        surveyed = surveyed_sessions(history)
        available = self._recorded_use.available
        return {n for n in available if surveyed[n] and history.sessions[n].absence is None}

    def _invoking_prompts(self) -> Iterator[PastPrompt]:
        """Yield the prompt before the model's first invocation in each session."""
        for number, loads in reversed(self._recorded_use.loads.items()):
            if load := next((load for load in loads if load.route is Route.MODEL), None):
                session = self._study.history.sessions[number]
                yield PastPrompt(session, load.prompt_line, load.raw_prompt)

    def _likeliest(self, moments: LikelyMoments, sessions: set[int]) -> dict[int, PastPrompt]:
        """Find each of these sessions' first prompt among the moments, if it has one."""
        found: dict[int, PastPrompt] = {}
        for row in np.flatnonzero(np.isin(moments.sessions, list(sessions))).tolist():
            number = int(moments.sessions[row])
            if number not in found and (prompt := self._prompt(number, int(moments.pieces[row]))):
                found[number] = prompt
        return found

    def _prompt(self, number: int, piece: int) -> PastPrompt | None:
        """Return the prompt at a piece. None for a tool call, scaffold or a user's command."""
        history = self._study.history
        if history.kind_at(number, piece) != Kind.PROMPT:
            return None
        text = self._study.relevance.moment(number, piece).shortened().said
        if not text or _COMMAND.match(text):
            return None
        return PastPrompt(history.sessions[number], history.line_at(number, piece), text)
