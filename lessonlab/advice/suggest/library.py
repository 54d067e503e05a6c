"""Suggestions about routing, word overlap, duplicates and worth."""

from collections import Counter
from collections.abc import Iterator
from itertools import combinations

import numpy as np

from lessonlab.advice.keywords.phrases import FILLERS
from lessonlab.advice.suggest.suggestion import Suggestion
from lessonlab.changes.draft import ListEdit
from lessonlab.errors import did_you_mean
from lessonlab.evidence.cost import first_channels
from lessonlab.evidence.effects import in_a_sentence
from lessonlab.evidence.study import Study
from lessonlab.evidence.table import BROAD
from lessonlab.lessons.lesson import Lesson
from lessonlab.matching.bm25 import Bm25
from lessonlab.matching.terms import Terms, words
from lessonlab.runtimes.claude_hook.bm25 import index_of
from lessonlab.runtimes.model import Channel
from lessonlab.runtimes.registry import RUNTIMES
from lessonlab.text import count, percent

_ENOUGH = 5
_ALIKE = 0.5
_TOGETHER = 0.85
_COSTLY_TOKENS, _COSTLY_INJECTIONS = 20_000, 100


def stale_categories(study: Study, lessons: list[Lesson]) -> Iterator[Suggestion]:
    history = study.history
    categories = [(category or "").lower() for category in study.categories]
    known = set(categories) - {""}
    gated = {name for name in study.runtimes if RUNTIMES[name].gates_by_category}
    if not known or not gated:
        return
    for lesson in lessons:
        if not (allowed := [category.lower() for category in lesson.items("session_categories")]):
            continue
        sessions = (
            s
            for s in study.tally.matched(lesson.name).tolist()
            if history.sessions[s].runtime in gated
        )
        matched = Counter(categories[s] for s in sessions if categories[s])
        shut = Counter({c: n for c, n in matched.items() if c not in allowed and c != "monitoring"})
        if shut.total() >= 3 and shut.total() > 0.6 * matched.total():
            best, sessions_shut = shut.most_common(1)[0]
            message = (
                f"Its session_categories shut out {shut.total():,} of its {matched.total():,} "
                f"matches, {sessions_shut:,} of them in “{best}”."
            )
            edit = ListEdit.of(lesson, [best], field="session_categories")
            yield Suggestion("categories", lesson.name, best, message, shut.total(), edit)
        elif known.isdisjoint(allowed):
            message = (
                f"No session has had the category “{allowed[0]}”, so it is always shut "
                f"out.{did_you_mean(allowed[0], known)}"
            )
            yield Suggestion("categories", lesson.name, allowed[0], message)


def word_overlap(study: Study, lessons: list[Lesson]) -> Iterator[Suggestion]:
    scoring = (own for name, own in study.tally.libraries.items() if RUNTIMES[name].word_overlap)
    if (loaded := next(scoring, None)) is None:
        return
    index, history = index_of(tuple(rule.document for rule in loaded.rules)), study.history
    for lesson in lessons:
        injections = study.tally.injections_of(lesson.name)
        loose = injections[first_channels(injections) >= Channel.DESCRIPTOR]
        if len(loose) < max(_ENOUGH, 0.02 * len(history)) or len(loose) < 0.7 * len(injections):
            continue
        blame: Counter[str] = Counter()
        for session, piece in loose[["session", "piece"]].tolist()[-30:]:
            text = history.segment_of(session).corpus.text(piece)
            blame.update(index.shares(words(text), loaded.numbers[lesson.name]))
        ranked = [word for word, _ in blame.most_common(12)]
        telling = [word for word in ranked if len(word) > 1 and word not in FILLERS]
        culprits = ", ".join(f"“{word}”" for word in (telling or ranked)[:4])
        message = (
            f"{len(loose):,} of its {len(injections):,} injections come from shared words alone, "
            f"above all {culprits}. If they are wrong, take those words out of its title, "
            "description and keywords."
        )
        yield Suggestion(
            "overlap", lesson.name, "", message, int(loose["tokens"].sum()), action="judge"
        )


def near_duplicates(lessons: list[Lesson]) -> Iterator[Suggestion]:
    """The cosine of word counts weighted by BM25's idf, over title, rule, keywords and body."""
    from scipy.sparse import csr_array

    if len(lessons) < 2:
        return
    documents = list(map(_weighted_words, lessons))
    idf, terms = Bm25(documents).idf, Terms.of([" ".join(own).encode() for own in documents])
    values = np.array([idf[word] for word in terms.vocabulary])[terms.column] * np.sqrt(
        terms.weight
    )
    shape = max(len(lessons), 1), max(len(idf), 1)
    weights = csr_array((values, (terms.row, terms.column)), shape=shape)
    lengths = np.sqrt(weights.multiply(weights).sum(axis=1)) + 1e-9
    for first in range(0, len(lessons), 500):
        block = (weights[first : first + 500] @ weights.T).toarray()
        block /= np.outer(lengths[first : first + 500], lengths)
        for one, row in enumerate(block, first):
            row[one:] = 0
            if row.max() > _ALIKE:
                other, score = lessons[int(row.argmax())], float(row.max())
                message = (
                    f"It says much the same as {other.name} (similarity {score:.2f}). Merge them, "
                    "and archive one."
                )
                yield Suggestion(
                    "duplicate", lessons[one].name, other.name, message, score, action="archive"
                )


def _weighted_words(lesson: Lesson) -> list[str]:
    """What sums a lesson up counts twice."""
    summary = " ".join([lesson.title, lesson.section("Rule"), *lesson.keywords])
    text = " ".join([summary, summary, lesson.body[:4000]])
    return [word for word in words(text) if word not in FILLERS]


def firing_together(study: Study, lessons: list[Lesson]) -> Iterator[Suggestion]:
    """Broad lessons are left out: they fire with everything."""
    total, by_session = len(study.history), dict[int, list[str]]()
    sizes: dict[str, int] = {}
    for lesson in lessons:
        if _ENOUGH <= len(sessions := study.tally.matched(lesson.name)) <= BROAD * total:
            sizes[lesson.name] = len(sessions)
            for session in sessions.tolist():
                by_session.setdefault(session, []).append(lesson.name)
    pairs: Counter[tuple[str, str]] = Counter()
    for names, times in Counter(map(tuple, by_session.values())).items():
        for one, other in combinations(names, 2):
            if min(sizes[one], sizes[other]) >= _TOGETHER * max(sizes[one], sizes[other]):
                pairs[one, other] += times
    told = set()
    for (one, other), both in pairs.most_common():
        if other not in told and (share := both / (sizes[one] + sizes[other] - both)) >= _TOGETHER:
            told.add(other)
            message = (
                f"It matches with {one} in {percent(share)} of their sessions ({both:,}). One "
                "lesson might do."
            )
            yield Suggestion("co-firing", other, one, message, both)


def not_worth_it(study: Study, lessons: list[Lesson]) -> Iterator[Suggestion]:
    for lesson in lessons:
        effect, use = study.effects.by_name.get(lesson.name), study.usage.by_lesson.get(lesson.name)
        if effect and effect.randomized and effect.verdict == "harmful":
            harm = -effect.randomized.effect
            yield Suggestion(
                "harmful", lesson.name, "", in_a_sentence(effect), harm, action="archive"
            )
        elif effect and effect.verdict == "helpful":
            continue
        elif (
            use
            and not use.used
            and use.injections >= _COSTLY_INJECTIONS
            and use.tokens >= _COSTLY_TOKENS
        ):
            message = (
                f"{count(use.injections, 'logged injection')} cost {use.tokens:,} tokens, and the "
                "agent never referred to it. Use is a lower bound: judge its hits before you "
                "archive it."
            )
            yield Suggestion("costly", lesson.name, "", message, use.tokens, action="judge")
