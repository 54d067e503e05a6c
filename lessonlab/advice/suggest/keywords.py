"""What the keyword chooser proposes, and what can be said of a lesson for which it has nothing."""

from collections.abc import Iterator
from itertools import chain, zip_longest

from lessonlab.advice.impact import queries_in
from lessonlab.advice.keywords.chooser import Chooser
from lessonlab.advice.keywords.proposal import LIKELY, Keyword, Proposal
from lessonlab.advice.suggest import hits
from lessonlab.advice.suggest.gain import Gain, roughly
from lessonlab.advice.suggest.suggestion import Suggestion
from lessonlab.evidence.study import Study
from lessonlab.evidence.table import BROAD
from lessonlab.lessons.lesson import Lesson
from lessonlab.replay.searcher import Example
from lessonlab.text import count, percent

_LEAST_SESSIONS = 3
"""Fewer matches than this say nothing, whatever share of a short history they are."""


def keyword_changes(study: Study, lessons: list[Lesson]) -> Iterator[Suggestion]:
    proposals = {proposal.lesson: proposal for proposal in Chooser(study).proposals(lessons)}
    for lesson in lessons:
        proposal = proposals.get(lesson.name)
        if proposal:
            yield _proposed(study, proposal)
        if not (proposal and proposal.remove):
            yield from _broad_with_no_cure(study, lesson)
        if not proposal and _is_dormant(study, lesson):
            message = (
                f"Its situation has not come up in {count(len(study.history), 'session')}. "
                "That is no reason to archive it."
            )
            yield Suggestion("dormant", lesson.name, "", message)


def _proposed(study: Study, proposal: Proposal) -> Suggestion:
    name = proposal.lesson
    if proposal.remove:
        widest = max(proposal.remove, key=lambda keyword: keyword.figures.sessions)
        suggestion = Suggestion("broad", name, "", _too_broad(study, name, widest))
        suggestion.examples = _in_turn(proposal.remove)
    elif len(study.tally.matched(name)):
        message = "Its keywords miss moments at which it belongs."
        suggestion = Suggestion("missed", name, "", message)
        suggestion.examples = _in_turn(proposal.add)
    else:
        message = "No keyword ever matches, yet its situation comes up."
        suggestion = Suggestion("dead", name, "", message)
        suggestion.examples = _in_turn(proposal.add)
    if proposal.doubt:
        suggestion.message += f" {proposal.doubt}"
    suggestion.edit = proposal.edit
    suggestion.keywords = {keyword.text: keyword for keyword in proposal.remove + proposal.add}
    return suggestion


def _in_turn(keywords: list[Keyword]) -> list[Example]:
    """The first hit of each keyword, then the second of each, and so on."""
    rounds = zip_longest(*(keyword.examples for keyword in keywords))
    return hits.distinct(filter(None, chain.from_iterable(rounds)))


def _reach(study: Study, sessions: int) -> str:
    total = len(study.history)
    return f"{percent(sessions / total)} of sessions ({sessions:,} of {total:,})"


def _too_broad(study: Study, name: str, keyword: Keyword) -> str:
    sessions = len(study.tally.matched(name, keyword.text))
    if not sessions:
        return f"“{keyword.text}” is too broad. {keyword.reason}"
    matches = f"“{keyword.text}” matches {_reach(study, sessions)}"
    precision = keyword.figures.precision
    if sessions >= _LEAST_SESSIONS and precision is not None and precision < LIKELY:
        return f"{matches}, and {roughly(precision)} of those look right."
    return f"{matches}. {keyword.reason}"


def _broad_with_no_cure(study: Study, lesson: Lesson) -> Iterator[Suggestion]:
    """A pattern, a name, many keywords together, or a last keyword that nothing can replace."""
    name = lesson.name
    sessions = len(study.tally.matched(name))
    if sessions < _LEAST_SESSIONS or sessions <= BROAD * len(study.history):
        return
    matches = hits.lesson_hits(study, name)
    if (matches.precision or 0.0) >= LIKELY:
        return
    reach = {
        t: len(study.tally.matched(name, t.text.strip())) for t in hits.triggers_of(study, name)
    }
    widest = max(reach, key=reach.__getitem__)
    message = (
        f"It matches {_reach(study, sessions)}, most through the {widest.channel.label} "
        f"“{widest.text.strip()}”, and {roughly(matches.precision)} of those look right. "
        "No narrower phrase was found: judge some hits, or write one."
    )
    gain = Gain(hits.lesson_injections(study, name).wasted_tokens)
    shown = matches.likely_wrong.examples(study, queries_in(study, name))
    yield Suggestion("broad", name, "", message, gain, action="judge", examples=shown)


def _is_dormant(study: Study, lesson: Lesson) -> bool:
    if not len(study.history) or not lesson.keywords or len(study.tally.matched(lesson.name)):
        return False
    return not len(study.relevance.moments(lesson.name, LIKELY).sessions)
