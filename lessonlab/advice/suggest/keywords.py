"""Words the keyword chooser's changes as suggestions, and names lessons that it cannot help."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, zip_longest

from lessonlab.advice.keywords.chooser import Keyword, keep_a_keyword
from lessonlab.advice.keywords.comments import find_comments
from lessonlab.advice.keywords.evidence import LEAST_SESSIONS
from lessonlab.advice.session_matches import queries_in
from lessonlab.advice.suggest import hits
from lessonlab.advice.suggest.suggestion import RIGHT_HIT_TOKENS, Kind, Suggestion
from lessonlab.changes.draft import ListEdit
from lessonlab.lessons.lesson import Lesson
from lessonlab.matching.relevance.score import LIKELY_RIGHT
from lessonlab.replay.searcher import Example
from lessonlab.runtimes.model import Channel
from lessonlab.scenarios.scoring import Counts
from lessonlab.study.precision import value_of
from lessonlab.study.relevance.sampling import surveyed_sessions
from lessonlab.study.study import Study
from lessonlab.study.table import BROAD
from lessonlab.study.triggers import (
    TriggerKey,
    by_overlap_alone,
    trigger_figures,
    trigger_precision,
)
from lessonlab.text import about_chance, count, percent


def suggest_keyword(study: Study, keyword: Keyword) -> Suggestion:
    """Word one keyword's addition or removal, as a line of the checklist."""
    line = suggest_edit(study, [keyword])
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
    figures = keyword.figures
    is_well_seen = figures.sessions >= LEAST_SESSIONS and (figures.precision or 0) >= LIKELY_RIGHT
    return is_well_seen or not figures.sessions  # With no session, a scenario called for it.


def suggest_edit(study: Study, keywords: Sequence[Keyword]) -> Suggestion:
    """Word some additions and removals, all of one lesson, as one edit."""
    name = keywords[0].lesson
    added = [keyword for keyword in keywords if keyword.is_added]
    removed = _as_in_the_table(study, name, [each for each in keywords if not each.is_added])
    kind: Kind = "dead"
    message = "No keyword ever matches, yet its situation comes up."
    promise = RIGHT_HIT_TOKENS * _most_hits_won(study, name, added)
    if removed:
        kind = "broad"
        message = _too_broad(study, name, max(removed, key=lambda each: each.figures.sessions))
        promise += _tokens_by_triggers(study, name)
    elif len(study.tally.matched(name)):
        kind = "missed"
        message = "Its keywords miss moments at which it belongs."
    edit = ListEdit.of(study.library[name], [k.text for k in added], [k.text for k in removed])
    suggestion = Suggestion(kind, name, "", message, promise, edit)
    suggestion.examples = _in_turn(removed or added)
    suggestion.keywords = {keyword.text: keyword for keyword in removed + added}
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


def _most_hits_won(study: Study, name: str, added: list[Keyword]) -> int:
    counts = study.scores.by_lesson.get(name, Counts())
    searched = int((surveyed_sessions(study.history) & study.history.counted).sum())
    right = sum(keyword.figures.right for keyword in added)
    return right * len(study.history) // max(searched, 1) + counts.fp + counts.fn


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
    if sessions >= LEAST_SESSIONS and precision is not None and precision < LIKELY_RIGHT:
        return f"{matches}, and {about_chance(precision)} of those look right."
    return f"{matches}. {keyword.reason}"


def _broad_with_no_cure(study: Study, lesson: Lesson) -> Iterator[Suggestion]:
    """A pattern, a name, many keywords together, or a last keyword that nothing can replace."""
    name = lesson.name
    sessions = len(study.tally.matched(name))
    if sessions < LEAST_SESSIONS or sessions <= BROAD * len(study.history):
        return
    matches = hits.lesson_hits(study, name)
    precision = matches.precision or 0.0
    scenarios = study.scores.by_lesson.get(name, Counts())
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
    shown = matches.likely_wrong.examples(study, queries_in(study, name))
    yield Suggestion("broad", name, "", message, action="judge", examples=shown)


def _is_dormant(study: Study, lesson: Lesson) -> bool:
    if not len(study.history) or not lesson.keywords or len(study.tally.matched(lesson.name)):
        return False
    return not len(study.relevance.moments(lesson.name, LIKELY_RIGHT).sessions)
