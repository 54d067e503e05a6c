"""Searches for better keywords, and estimates how they will do on scenarios they have not seen."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from lessonlab.advice.broad import BROAD
from lessonlab.advice.impact import Impact, impact_of, keyword_hits, with_edits
from lessonlab.advice.keyword_search import Candidate, choose
from lessonlab.advice.phrases import Vocabulary, phrases, session_counts
from lessonlab.changes.draft import ListEdit
from lessonlab.errors import LabError
from lessonlab.evidence.scoring import Counts, Scores
from lessonlab.evidence.study import Study
from lessonlab.library.lesson import Lesson
from lessonlab.matching.search import matches
from lessonlab.runtimes.model import Channel

FOLDS = 10
MOST_RATE = 0.15
"""No keyword that matches more of history than this is chosen."""
_LEAST_SESSIONS = 20


@dataclass(frozen=True)
class Tuning:
    edits: list[ListEdit]
    impacts: list[Impact]
    before: Counts
    cross_validated: Counts
    folds: int
    left_alone: dict[str, str]


@dataclass
class _Task:
    lesson: Lesson
    right: int
    wrong: int
    candidates: list[Candidate]
    sources: dict[str, int]
    """For a phrase that only scenarios supplied, those scenarios."""


def tune(study: Study, lessons: Sequence[Lesson]) -> Tuning:
    if not study.labels:
        raise LabError(
            "There are no scenarios to tune on. Label some hits first: lessonlab judge LESSON"
        )
    tasks, left_alone = _tasks(study, lessons)
    everything = (1 << len(study.labels)) - 1
    edits = [edit for task in tasks if (edit := _edit(task, everything))]
    # Today's keywords may themselves have been fitted to these scenarios.
    fitted = [set(_choice(_without_current(task), everything)) for task in tasks]
    folds, estimate = _folds(study), Counts()
    for done, fold in enumerate(folds):
        study.past.progress("Cross-validating", done, len(folds))
        trained = (
            _edit(task, everything & ~fold, own) for task, own in zip(tasks, fitted, strict=True)
        )
        scores = study.score(with_edits(study.snapshot, filter(None, trained)))
        estimate += _held_out(scores, fold, lessons)
    impacts = []
    for done, edit in enumerate(edits):
        study.past.progress("Replaying the new keywords", done, len(edits))
        impacts.append(impact_of(study, edit.lesson, with_edits(study.snapshot, [edit]), limit=1))
    return Tuning(
        edits,
        impacts,
        _held_out(study.scores, everything, lessons),
        estimate,
        len(folds),
        left_alone,
    )


def _held_out(scores: Scores, fold: int, lessons: Sequence[Lesson]) -> Counts:
    own = Scores([result for n, result in enumerate(scores.results) if fold >> n & 1]).by_lesson
    return sum((own.get(lesson.name, Counts()) for lesson in lessons), Counts())


def _folds(study: Study) -> list[int]:
    """Each lesson's scenarios are dealt into different folds. Equal texts stay together."""
    scenarios = study.past.bench.scenarios
    order = sorted(
        range(len(scenarios)), key=lambda n: (sorted(study.labels[n].expected), scenarios[n].id)
    )
    folds, places = [0] * FOLDS, dict[str, int]()
    for number in order:
        folds[places.setdefault(scenarios[number].text, len(places) % FOLDS)] |= 1 << number
    return [fold for fold in folds if fold]


def _without_current(task: _Task) -> _Task:
    return replace(task, candidates=[replace(c, is_current=False) for c in task.candidates])


def _choice(task: _Task, training: int) -> list[str]:
    usable = [
        c for c in task.candidates if c.is_current or task.sources.get(c.text, training) & training
    ]
    right = task.right & training
    return (
        choose(usable, right, task.wrong & training, (training & ~right).bit_count())
        if right
        else []
    )


def _edit(task: _Task, training: int, forgotten: set[str] | None = None) -> ListEdit | None:
    """A current keyword stays unless it does harm: it may be there for a case that no scenario has."""
    lesson, forgotten = task.lesson, forgotten or set()
    task = replace(
        task,
        candidates=[
            replace(c, is_current=False) if c.text in forgotten else c for c in task.candidates
        ],
    )
    chosen = _choice(task, training)
    current = {c.text: c for c in task.candidates if c.is_current}

    def stays(text: str) -> bool:
        if text in chosen or text not in current:
            return text in chosen
        wrong, right = (
            (current[text].hits & side & training).bit_count() for side in (task.wrong, task.right)
        )
        return wrong <= right

    kept = [keyword for keyword in lesson.keywords if stays(keyword.lower())]
    added = [text for text in chosen if text not in map(str.lower, kept)]
    edit = ListEdit(lesson.name, "keywords", tuple(lesson.keywords), (*kept, *added))
    return edit if (edit.after or forgotten) and (edit.added or edit.removed) else None


def _tasks(study: Study, lessons: Sequence[Lesson]) -> tuple[list[_Task], dict[str, str]]:
    vocabulary, scenarios = Vocabulary(study.library), study.past.bench.scenarios
    tasks, left_alone, pools = [], {}, []
    for lesson in lessons:
        right = sum(
            1 << n for n, labels in enumerate(study.labels) if lesson.name in labels.expected
        )
        wrong = sum(1 << n for n, labels in enumerate(study.labels) if labels.is_wrong(lesson.name))
        skip = study.snapshot.why_silent(study.past.scenario_runtime, lesson.name)
        if not right:
            left_alone[lesson.name] = "no scenario expects it"
        elif (skip and skip.code != "no-triggers") or lesson.is_cursor_rule or lesson.yaml_problem:
            left_alone[lesson.name] = skip.reason if skip else "its keywords cannot be edited"
        else:
            study.past.progress("Gathering phrases", len(tasks), len(lessons))
            own = {
                *map(str.lower, lesson.keywords),
                *vocabulary.counts(lesson),
                *_from_history(study, lesson),
            }
            sources: dict[str, int] = {}
            for n in (n for n in range(len(scenarios)) if right >> n & 1):
                for phrase in set(phrases(scenarios[n].text)) - own:
                    sources[phrase] = sources.get(phrase, 0) | 1 << n
            sources = {phrase: found for phrase, found in sources.items() if found.bit_count() > 1}
            tasks.append(_Task(lesson, right, wrong, [], sources))
            pools.append(sorted(own | sources.keys()))
    hits = _scenario_hits(study, sorted({phrase for pool in pools for phrase in pool}))
    for task, pool in zip(tasks, pools, strict=True):
        lesson, headline = task.lesson, vocabulary.headline(task.lesson)
        counts, current = vocabulary.counts(lesson), set(map(str.lower, lesson.keywords))
        task.candidates = [
            Candidate(
                p,
                hits[p],
                counts[p],
                p in headline,
                vocabulary.elsewhere(lesson, p),
                0.0,
                p in current,
            )
            for p in pool
            if p in current or hits[p] & task.right or counts[p] > 1 or p in headline
        ]
    _add_history_rates(study, tasks)
    return tasks, left_alone


def _from_history(study: Study, lesson: Lesson) -> list[str]:
    """Longer phrases that recur around the real hits of today's keywords."""
    found: Counter[str] = Counter()
    for keyword in lesson.keywords if len(study.tally.matched(lesson.name)) else ():
        for hit in keyword_hits(study, keyword, 20):
            text = hit.excerpt.before[-40:] + hit.excerpt.hit + hit.excerpt.after[:40]
            found.update({phrase for phrase in phrases(text) if keyword.lower() in phrase})
    return [phrase for phrase, times in found.most_common(20) if times > 1]


def _scenario_hits(study: Study, keywords: list[str]) -> dict[str, int]:
    """For each keyword, the scenarios in which the runtime would see it."""
    bench = study.past.bench
    queries = [bench.runtime.trigger(Channel.KEYWORD, keyword).query for keyword in keywords]
    hits = dict.fromkeys(keywords, 0)
    for query, scenario, _ in matches(
        bench.corpus, queries, bench.hits(queries), bench.corpus.session_piece
    ).tolist():
        hits[keywords[query]] |= 1 << scenario
    return hits


def _add_history_rates(study: Study, tasks: list[_Task]) -> None:
    """Also drops what is too common. A short history says little about rates."""
    total = max(len(study.past.history), _LEAST_SESSIONS)
    for task in tasks:
        task.candidates = [c for c in task.candidates if c.is_current or c.elsewhere < 0.5]
    counts = session_counts(study, [c.text for task in tasks for c in task.candidates])
    for task in tasks:
        rated = (replace(c, history_rate=counts[c.text] / total) for c in task.candidates)
        task.candidates = [
            c for c in rated if c.history_rate <= (BROAD if c.is_current else MOST_RATE)
        ]
