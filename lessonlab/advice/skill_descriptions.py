"""Where a model passed a skill over, and how well the skill's description fits those prompts.

The model makes the choice, so all of this is an estimate from shared words.
"""

import re
from dataclasses import dataclass
from typing import NamedTuple

from lessonlab.lessons.lesson import Lesson
from lessonlab.lessons.native import LONGEST_DESCRIPTION, Native, offered_description
from lessonlab.matching.corpus import Kind
from lessonlab.matching.relevance.score import LIKELY_RIGHT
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
    """Where it was highly relevant and nobody invoked it. The most relevant first."""
    invoked: PromptFits
    """Where the model invoked it."""
    by_user: int
    """The sessions in which only the user invoked it, which takes no description."""
    elsewhere: PromptFits
    """In the other sessions, the prompts that either description fits."""


def measure_description(
    study: Study, saved: Lesson, edited: Lesson, native: Native
) -> DescriptionDiff:
    """Try a skill's saved and edited descriptions on past prompts.

    The saved skill decides which prompts, or an edit could make those that it fails on vanish.
    """
    history = study.history
    old, new = (
        FreeText(study.relevance, native.handle, offered_description(each)[:LONGEST_DESCRIPTION])
        for each in (saved, edited)
    )

    def score(prompt: PastPrompt) -> PromptFit:
        return PromptFit(prompt, old.of_prompt(prompt.raw_text), new.of_prompt(prompt.raw_text))

    use = study.invocations.of(saved.name)
    assert use
    surveyed = surveyed_sessions(history)
    # The index has no prompt of a session that went without its runtime.
    searched = {n for n in use.available if surveyed[n] and history.sessions[n].absence is None}
    unused = searched - use.loads.keys()
    passed = _first_prompts(study, old.moments(HIGHLY_RELEVANT), unused)
    # Its body can show that it was relevant where a poor description hid that.
    by_body = study.relevance.moments(saved.name, HIGHLY_RELEVANT)
    passed |= _first_prompts(study, by_body, unused - passed.keys())

    elsewhere: dict[int, PromptFit] = {}
    for description in (old, new):
        fitted = _first_prompts(study, description.moments(LIKELY_RIGHT), unused - passed.keys())
        for number, prompt in fitted.items():
            # The two descriptions may fit different prompts of one session.
            fit = score(prompt)
            elsewhere[number] = fit._replace(before=elsewhere.get(number, fit).before)

    invoking = [
        PastPrompt(history.sessions[number], load.prompt_line, load.raw_prompt)
        for number, loads in reversed(use.loads.items())
        if (load := next((each for each in loads if each.route is Route.MODEL), None))
    ]
    return DescriptionDiff(
        offered=len(use.available),
        assumed=use.assumed,
        searched=len(searched),
        passed_over=PromptFits(list(map(score, passed.values()))),
        invoked=PromptFits(list(map(score, invoking))),
        by_user=len(use.loads) - len(invoking),
        elsewhere=PromptFits(list(elsewhere.values())),
    )


def _first_prompts(
    study: Study, moments: LikelyMoments, sessions: set[int]
) -> dict[int, PastPrompt]:
    """Find each session's first prompt among the moments. A user's command is none."""
    history = study.history
    found: dict[int, PastPrompt] = {}
    for number, piece in zip(moments.sessions.tolist(), moments.pieces.tolist(), strict=True):
        is_wanted = number in sessions and number not in found
        if is_wanted and history.kind_at(number, piece) == Kind.PROMPT:
            text = study.relevance.moment(number, piece).shortened().said
            if text and not _COMMAND.match(text):
                line = history.line_at(number, piece)
                found[number] = PastPrompt(history.sessions[number], line, text)
    return found
