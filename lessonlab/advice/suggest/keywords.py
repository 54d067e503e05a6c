"""Words the keyword chooser's changes as suggestions, and names lessons that it cannot help."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, zip_longest

from lessonlab.advice.keywords.chooser import Keyword, KeywordChange
from lessonlab.advice.session_matches import queries_in
from lessonlab.advice.suggest import hits
from lessonlab.advice.suggest.suggestion import RIGHT_HIT_TOKENS, Suggestion
from lessonlab.changes.draft import ListEdit
from lessonlab.lessons.lesson import Lesson
from lessonlab.matching.relevance.score import LIKELY_RIGHT
from lessonlab.replay.searcher import Example
from lessonlab.runtimes.model import Channel
from lessonlab.scenarios.scoring import Counts
from lessonlab.study.precision import value_of
from lessonlab.study.study import Study
from lessonlab.study.table import BROAD
from lessonlab.study.triggers import (
    TriggerKey,
    by_overlap_alone,
    trigger_figures,
    trigger_precision,
)
from lessonlab.text import about_chance, count, percent

_LEAST_SESSIONS = 3
"""Fewer matches than this say nothing, whatever share of a short history they are."""


def suggest_edit(study: Study, edit: ListEdit, changes: Sequence[KeywordChange]) -> Suggestion:
    """Word an edit of one lesson's keywords, with the evidence of the changes that led to it."""
    name = edit.lesson
    evidence = {each.text: each for change in changes for each in change.remove + change.add}
    added = [evidence[text] for text in edit.added]
    removed = _as_in_the_table(study, name, [evidence[text] for text in edit.removed])
    if removed:
        widest = max(removed, key=lambda keyword: keyword.figures.sessions)
        suggestion = Suggestion("broad", name, "", _too_broad(study, name, widest))
        suggestion.promise = _tokens_by_triggers(study, name)
    elif len(study.tally.matched(name)):
        suggestion = Suggestion(
            "missed", name, "", "Its keywords miss moments at which it belongs."
        )
    else:
        message = "No keyword ever matches, yet its situation comes up."
        suggestion = Suggestion("dead", name, "", message)
    suggestion.edit = edit
    suggestion.examples = _in_turn(removed or added)
    suggestion.keywords = {keyword.text: keyword for keyword in removed + added}
    suggestion.promise += RIGHT_HIT_TOKENS * _most_hits_won(study, changes[-1])
    return suggestion


def _as_in_the_table(study: Study, name: str, keywords: list[Keyword]) -> list[Keyword]:
    """Give saved keywords the figures that `show` gives them. The chooser's are of a sample."""
    if not keywords:
        return []
    replayed = {figures.key: figures for figures in trigger_figures(study.tally, name)}
    shown = []
    for keyword in keywords:
        figures = keyword.figures
        if trigger := replayed.get(TriggerKey(Channel.KEYWORD, keyword.text)):
            precision = value_of(trigger_precision(study, trigger))
            figures = replace(figures, sessions=trigger.sessions, precision=precision)
        shown.append(replace(keyword, figures=figures))
    return shown


def _tokens_by_triggers(study: Study, name: str) -> int:
    injections = study.tally.injections_of(name)
    return int(injections["tokens"][~by_overlap_alone(injections)].sum())


def _most_hits_won(study: Study, change: KeywordChange) -> int:
    counts = study.scores.by_lesson.get(change.lesson, Counts())
    sessions = change.after.right * len(study.history) // max(change.searched, 1)
    return sessions + counts.fp + counts.fn


def remarks_without_edits(
    study: Study, lessons: list[Lesson], fixes: list[Suggestion]
) -> Iterator[Suggestion]:
    """Name the broad lessons that no fix narrows, and those whose situation has not come up."""
    edits = {fix.lesson: fix.edit for fix in fixes}
    for lesson in lessons:
        edit = edits.get(lesson.name)
        if not (edit and edit.removed):
            yield from _broad_with_no_cure(study, lesson)
        if not edit and _is_dormant(study, lesson):
            message = (
                f"Its situation has not come up in {count(len(study.history), 'session')}. "
                "That is no reason to archive it."
            )
            yield Suggestion("dormant", lesson.name, "", message)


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
    if sessions >= _LEAST_SESSIONS and precision is not None and precision < LIKELY_RIGHT:
        return f"{matches}, and {about_chance(precision)} of those look right."
    return f"{matches}. {keyword.reason}"


def _broad_with_no_cure(study: Study, lesson: Lesson) -> Iterator[Suggestion]:
    """A pattern, a name, many keywords together, or a last keyword that nothing can replace."""
    name = lesson.name
    sessions = len(study.tally.matched(name))
    if sessions < _LEAST_SESSIONS or sessions <= BROAD * len(study.history):
        return
    matches = hits.lesson_hits(study, name)
    precision = matches.precision or 0.0
    if precision >= LIKELY_RIGHT:
        return
    reach = {t: len(study.tally.matched(name, t.text.strip())) for t in study.triggers(name)}
    widest = max(reach, key=reach.__getitem__)
    message = (
        f"It matches {_reach(study, sessions)}, most through the {widest.channel.label} "
        f"“{widest.text.strip()}”, and {about_chance(precision)} of those look right. "
        "No narrower phrase was found: judge some hits, or write one."
    )
    shown = matches.likely_wrong.examples(study, queries_in(study, name))
    yield Suggestion("broad", name, "", message, action="judge", examples=shown)


def _is_dormant(study: Study, lesson: Lesson) -> bool:
    if not len(study.history) or not lesson.keywords or len(study.tally.matched(lesson.name)):
        return False
    return not len(study.relevance.moments(lesson.name, LIKELY_RIGHT).sessions)
