"""Turns a general form into words that may be committed: phrases, and a remedy as a rule."""

import re
from collections import Counter
from collections.abc import Sequence

from lessonlab.replay.calls.actions import SCRIPT
from lessonlab.replay.calls.causes import GAP
from lessonlab.replay.calls.recorder import Remedy, Story
from lessonlab.transcripts.masking import MASK, masked

UNNAMED = "a call"
"""Stands for a tool or program whose name may be private."""
_KEYWORD_WORDS = 9
_SHORTEST_KEYWORD = 8
_BREAKS = re.compile(rf"{GAP}|{re.escape(MASK)}|[*~\n]")
_EDGES = " .,:;([{<>}]!?"
_LABEL = re.compile(r"^(?:error|fatal|failed): (?=\S+ \S+)", re.IGNORECASE)


def committable(form: str) -> str:
    """A general form, masked too, in case a credential looked like an ordinary word."""
    return masked(form).replace(MASK, GAP)


def committable_error(form: str, stories: Sequence[Story]) -> str:
    """Also without the words that most of the failing calls held, which are arguments' values."""
    calls_with = Counter(word for story in stories for word in set(story.echoed))

    def general(word: re.Match[str]) -> str:
        return GAP if 2 * calls_with[word[0]] > len(stories) else word[0]

    return committable(re.sub(r"\w+", general, form))


def keyword_in(form: str) -> str:
    """The longest unbroken stretch of a form, or nothing if it is too short to tell anything."""
    stretches = [_LABEL.sub("", stretch.strip(_EDGES)) for stretch in _BREAKS.split(form)]
    longest = max(stretches, key=len).lstrip(")" + _EDGES)
    keyword = " ".join(longest.split(" ")[:_KEYWORD_WORDS]).rstrip(_EDGES)
    return keyword if len(keyword) >= _SHORTEST_KEYWORD else ""


def as_code(action: str) -> str:
    return action if action in (SCRIPT, UNNAMED) else f"`{action}`"


def in_words(remedy: Remedy) -> str:
    """What the agent did, for a list."""
    step, retry, option = map(masked, remedy)
    if not retry:
        return f"went on to {step}"
    if step:
        return f"{step}, then {retry} again"
    if option:
        return f"{retry} again, with {option}"
    return f"{retry} again"


def as_rule(remedy: Remedy) -> str:
    """What the agent did, as an instruction."""
    step = as_code(remedy.step)
    retry = as_code(remedy.retry)
    if not remedy.retry:
        return f"When this error appears, use {step} next."
    if remedy.step:
        return f"Use {step} before {retry}. If this error appears, do that and try again."
    if remedy.option:
        return f"Run {retry} with `{remedy.option}`."
    return f"Check the arguments of {retry} against this error before you call it."
