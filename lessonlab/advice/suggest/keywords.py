"""Words the keyword chooser's changes as suggestions, and names lessons that it cannot help."""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import replace
from itertools import chain, zip_longest

from lessonlab.advice.keywords.chooser import Keyword, keep_a_keyword
from lessonlab.advice.keywords.comments import find_comments
from lessonlab.advice.keywords.evidence import LEAST_SESSIONS
from lessonlab.advice.session_matches import score_matches
from lessonlab.advice.suggest.suggestion import (
    RIGHT_HIT_TOKENS,
    Suggestion,
    SuggestionKind,
    pick_examples,
    quote_matches,
)
from lessonlab.changes.draft import ListEdit
from lessonlab.lessons.lesson import Lesson
from lessonlab.matching.relevance.score import LIKELY_RIGHT
from lessonlab.replay.searcher import Example
from lessonlab.runtimes.model import Channel
from lessonlab.scenarios.scoring import HitCounts
from lessonlab.study.injections import count_tokens_by_triggers
from lessonlab.study.precision import value_of
from lessonlab.study.study import Study
from lessonlab.study.table import BROAD
from lessonlab.study.triggers import (
    TriggerKey,
    trigger_figures,
    trigger_precision,
)
from lessonlab.text import about_chance, count, percent


def suggest_keyword(study: Study, keyword: Keyword) -> Suggestion:
    """Word one keyword's addition or removal, as a line of the checklist."""
    line = suggest_edit(study, [as_in_the_table(study, keyword)])
    message = keyword.reason if keyword.is_added else line.message
    return replace(
        line, subject=keyword.text, message=message, is_safe=not keyword.doubt, doubt=keyword.doubt
    )


def gather_by_lesson(study: Study, lines: Sequence[Suggestion]) -> Iterator[Suggestion]:
    """Make one suggestion of each lesson's keywords, less those that only the checklist offers."""
    by_lesson: dict[str, list[Suggestion]] = defaultdict(list)
    for line in lines:
        by_lesson[line.lesson].append(line)
    for name, own in by_lesson.items():
        offered = [replace(line.keywords[line.subject], doubt=line.doubt) for line in own]
        worthy = list(filter(_is_worth_suggesting, offered))
        if keywords := keep_a_keyword(study.library[name], worthy):
            doubts = [f"“{each.text}”: {each.doubt}" for each in keywords if each.doubt]
            yield replace(
                suggest_edit(study, keywords),
                repairs=own[0].repairs,
                is_safe=not doubts,
                doubt=" ".join(doubts) or None,
            )


def _is_worth_suggesting(keyword: Keyword) -> bool:
    """Tell whether a keyword is for more than the checklist, where a reader weighs each line."""
    if keyword.is_defended or keyword.is_shared:
        return False
    if not (keyword.is_added and keyword.doubt):
        return True
    is_well_seen = keyword.sessions >= LEAST_SESSIONS and (keyword.precision or 0) >= LIKELY_RIGHT
    return is_well_seen or not keyword.sessions  # With no session, a scenario called for it.


def suggest_edit(study: Study, keywords: Sequence[Keyword]) -> Suggestion:
    """Word some additions and removals, all of one lesson, as one edit."""
    name = keywords[0].lesson
    added = [keyword for keyword in keywords if keyword.is_added]
    removed = [keyword for keyword in keywords if not keyword.is_added]
    kind: SuggestionKind = "dead"
    message = "No keyword ever matches, yet its situation comes up."
    promise = RIGHT_HIT_TOKENS * _most_hits_won(study, name, added)
    if removed:
        kind = "broad"
        message = _too_broad(study, max(removed, key=lambda each: each.sessions))
        promise += count_tokens_by_triggers(study.tally, name)
    elif len(study.tally.matched(name)):
        kind = "missed"
        message = "Its keywords miss moments at which it belongs."
    edit = ListEdit.of(study.library[name], [k.text for k in added], [k.text for k in removed])
    suggestion = Suggestion(kind, name, "", message, promise, edit)
    suggestion.examples = _in_turn(removed or added)
    suggestion.keywords = {keyword.text: keyword for keyword in removed + added}
    return suggestion


def as_in_the_table(study: Study, keyword: Keyword) -> Keyword:
    """Give a saved keyword the figures that `show` gives it. The chooser's are of a sample."""
    for trigger in () if keyword.is_added else trigger_figures(study.tally, keyword.lesson):
        if trigger.key == TriggerKey(Channel.KEYWORD, keyword.text):
            precision = value_of(trigger_precision(study, trigger))
            return replace(keyword, sessions=trigger.sessions, precision=precision)
    return keyword


def _most_hits_won(study: Study, name: str, added: list[Keyword]) -> int:
    counts = study.scores.by_lesson.get(name, HitCounts())
    right = study.relevance.survey.scaled(sum(keyword.right for keyword in added))
    return right + counts.fp + counts.fn


def _in_turn(keywords: list[Keyword]) -> list[Example]:
    """Pick the first hit of each keyword, then the second of each, and so on."""
    rounds = zip_longest(*(keyword.examples for keyword in keywords))
    return pick_examples(filter(None, chain.from_iterable(rounds)))


def _reach(study: Study, sessions: int) -> str:
    total = len(study.history)
    return f"{percent(sessions / total)} of sessions ({sessions:,} of {total:,})"


def _too_broad(study: Study, keyword: Keyword) -> str:
    sessions = keyword.sessions
    if not sessions:
        return f"“{keyword.text}” is too broad. {keyword.reason}"
    matches = f"“{keyword.text}” matches {_reach(study, sessions)}"
    precision = keyword.precision
    if sessions >= LEAST_SESSIONS and precision is not None and precision < LIKELY_RIGHT:
        return f"{matches}, and {about_chance(precision)} of those look right."
    return f"{matches}. {keyword.reason}"


def find_broad_without_cure(study: Study, lesson: Lesson) -> Iterator[Suggestion]:
    """Name a lesson that is broad by a pattern, its name, many keywords, or its last one."""
    name = lesson.name
    sessions = len(study.tally.matched(name))
    if sessions < LEAST_SESSIONS or sessions <= BROAD * len(study.history):
        return
    matches = score_matches(study, name)
    precision = float(matches.probabilities.sum()) / max(len(matches.sessions), 1)
    scenarios = study.scores.by_lesson.get(name, HitCounts())
    if scenarios.fp > scenarios.tp:
        fault = f"it fires wrongly in {count(scenarios.fp, 'scenario')}"
    elif precision < LIKELY_RIGHT:
        fault = f"{about_chance(precision)} of those look right"
    else:
        return
    reach = {t: len(study.tally.matched(name, t.text.strip())) for t in study.triggers(name)}
    widest = max(reach, key=reach.__getitem__)
    message = (
        f"It matches {_reach(study, sessions)}, most through the {widest.channel.label} "
        f"“{widest.text.strip()}”, and {fault}. "
    )
    if comment := find_comments(lesson.source).get(widest.text):
        message += f"Its author wrote: “{comment}” Judge some hits before you remove it."
    else:
        message += "Judge some hits, or write a narrower phrase."
    shown = quote_matches(study, name, matches.where(matches.probabilities < LIKELY_RIGHT))
    yield Suggestion("broad", name, "", message, action="judge", examples=shown)


def find_dormant(study: Study, advised: Container[str]) -> Iterator[Suggestion]:
    """Note each lesson whose situation has not come up, unless there is advice on it."""
    sessions = count(len(study.history), "session")
    message = f"Its situation has not come up in {sessions}. That is no reason to archive it."
    for lesson in study.library if len(study.history) else ():
        name = lesson.name
        is_silent = name in study.tally.numbers and not len(study.tally.matched(name))
        if name in advised or not (is_silent and lesson.keywords):
            continue
        if not len(study.relevance.moments(name, LIKELY_RIGHT).sessions):
            yield Suggestion("dormant", name, "", message)
