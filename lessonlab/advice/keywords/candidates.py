"""Gathers the phrases that `tune` chooses from: the lesson's, the scenarios' and history's."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from lessonlab.advice.impact import keyword_hits
from lessonlab.advice.keywords.phrases import Vocabulary, phrases, session_counts
from lessonlab.advice.keywords.search import Candidate
from lessonlab.evidence.study import Study
from lessonlab.lessons.lesson import Lesson
from lessonlab.matching.search import matches
from lessonlab.runtimes.model import Channel

_LEAST_SESSIONS = 20
"""A shorter history says little about rates."""


@dataclass(frozen=True)
class Task:
    """Sets of scenarios are bit masks."""

    lesson: Lesson
    right: int
    wrong: int
    candidates: list[Candidate]
    sources: dict[str, int]
    """For a phrase that only scenarios supplied, those scenarios."""


def gather_tasks(study: Study, lessons: Sequence[Lesson]) -> list[Task]:
    vocabulary, tasks = Vocabulary(study.library), []
    for done, lesson in enumerate(lessons):
        study.progress("Gathering phrases", done, len(lessons))
        tasks.append(_task(study, lesson, vocabulary))
    counts = session_counts(study, [c.text for task in tasks for c in task.candidates])
    total = max(len(study.history), _LEAST_SESSIONS)
    for task in tasks:
        task.candidates[:] = [
            replace(c, history_rate=counts[c.text] / total) for c in task.candidates
        ]
    return tasks


def _task(study: Study, lesson: Lesson, vocabulary: Vocabulary) -> Task:
    right = sum(
        1 << n
        for n, expectation in enumerate(study.expectations)
        if lesson.name in expectation.expected
    )
    wrong = sum(
        1 << n
        for n, expectation in enumerate(study.expectations)
        if expectation.is_wrong(lesson.name)
    )
    mentions, keywords = vocabulary.counts(lesson), "\n".join(lesson.keywords).lower()
    current = {keyword.lower() for keyword in lesson.keywords}
    own = {*current, *phrases(keywords), *mentions, *_from_history(study, lesson)}
    sources: dict[str, int] = {}
    for number, scenario in enumerate(study.suite.index.scenarios):
        if right >> number & 1:
            for phrase in set(phrases(scenario.text)) - own:
                sources[phrase] = sources.get(phrase, 0) | 1 << number
    # One example is no evidence for a phrase, unless it narrows a keyword that is there already.
    sources = {
        p: found
        for p, found in sources.items()
        if found.bit_count() > 1 or any(k in p for k in current)
    }
    code = "\n".join(re.findall(r"```.*?```|`[^`\n]+`", lesson.body, re.DOTALL)).lower()
    symptoms = f"{lesson.section('Context')}\n{lesson.section('Detection')}".lower()
    candidates = [
        Candidate(
            p,
            hits,
            mentions[p],
            p in code,
            p in symptoms,
            p in keywords,
            vocabulary.elsewhere(lesson, p),
        )
        for p, hits in _scenario_hits(study, sorted(own | sources.keys())).items()
        if hits & right or mentions[p] > 1 or p in keywords
    ]
    return Task(lesson, right, wrong, candidates, sources)


def _from_history(study: Study, lesson: Lesson) -> list[str]:
    """Longer phrases that recur around the real hits of today's keywords."""
    if not len(study.tally.matched(lesson.name)):
        return []
    found: Counter[str] = Counter()
    for keyword in lesson.keywords:
        for hit in keyword_hits(study, keyword, 20):
            text = hit.excerpt.before[-40:] + hit.excerpt.hit + hit.excerpt.after[:40]
            found.update(sorted({p for p in phrases(text) if keyword.lower() in p}))
    return [phrase for phrase, times in found.most_common(20) if times > 1]


def _scenario_hits(study: Study, keywords: list[str]) -> dict[str, int]:
    """For each keyword, the scenarios in which the runtime would see it."""
    index, hits = study.suite.index, dict.fromkeys(keywords, 0)
    queries = [index.runtime.trigger(Channel.KEYWORD, keyword).query for keyword in keywords]
    found = matches(index.corpus, queries, index.hits(queries), index.corpus.session_piece)
    for query, scenario, _ in found.tolist():
        hits[keywords[query]] |= 1 << scenario
    return hits
