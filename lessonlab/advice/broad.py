"""Keywords that match too much, and narrower phrases taken from their real hits."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from lessonlab.advice.impact import keyword_hits
from lessonlab.advice.phrases import Vocabulary, phrases, session_counts, tokens
from lessonlab.advice.suggestion import Suggestion
from lessonlab.changes.draft import ListEdit
from lessonlab.evidence.study import Study
from lessonlab.history.search import Example, queries_for
from lessonlab.library.lesson import Lesson
from lessonlab.matching.queries import finder
from lessonlab.runtimes.model import Channel
from lessonlab.text import count, percent

BROAD = 0.4
_NOISY_WORD = 0.2
_NARROW = 0.15
_LEAST_SESSIONS = 3
_SAMPLE = 60
_MOST_PHRASES = 3


@dataclass
class _Case:
    lesson: Lesson
    complaints: dict[str, str]
    hits: list[Example]
    from_hits: Counter[str]
    to_keep: list[list[str]]
    """For each scenario that only these keywords reach, the phrases that would still reach it."""


def _holds(keyword: str, text: str) -> bool:
    return finder(queries_for(Channel.KEYWORD, [keyword])["gptme"][0]).holds(text.lower())


def _inside_a_word(hit: Example) -> str | None:
    excerpt = hit.excerpt
    left = re.search(r"[^\W\d_]*\Z", excerpt.before[-20:])
    right = re.match(r"[^\W\d_]*", excerpt.after[:20])
    prefix = left[0] if left and excerpt.hit[:1].isalpha() else ""
    suffix = right[0] if right and excerpt.hit[-1:].isalpha() else ""
    inflected = re.fullmatch(r"\w?(?:e?s|e?d|ing|ers?)?", suffix.lower())
    return prefix + excerpt.hit + suffix if prefix or not inflected else None


def _complaint(study: Study, lesson: Lesson, keyword: str) -> str | None:
    sessions, total = len(study.tally.matched(lesson.name, keyword)), len(study.past.history)
    rate = sessions / max(total, 1)
    reach = f"{percent(rate)} of sessions ({sessions:,} of {total:,})"
    if rate > BROAD:
        return f"“{keyword}” matches {reach}"
    if " " in keyword.strip():
        return None
    if sessions >= _LEAST_SESSIONS:
        hits = keyword_hits(study, keyword, _SAMPLE)
        inside = Counter(word.lower() for word in map(_inside_a_word, hits) if word)
        if "*" not in keyword and inside.total() >= len(hits) / 2:
            return (
                f"“{keyword}” mostly hits inside other words, such as "
                f"“{inside.most_common(1)[0][0]}”"
            )
        if rate > _NOISY_WORD:
            return f"the single word “{keyword}” matches {reach}"
    wrong, right = (
        sum(
            _holds(keyword, r.scenario.text)
            for r in study.scores.results
            if lesson.name in getattr(r, kind)
        )
        for kind in ("false_hits", "hits")
    )
    return (
        f"the single word “{keyword}” fires wrongly in {count(wrong, 'scenario')}"
        if wrong > max(right, 1)
        else None
    )


def _gather(study: Study, lesson: Lesson, complaints: dict[str, str]) -> _Case:
    def around_keywords(text: str) -> set[str]:
        own = {keyword.lower() for keyword in complaints}
        return {
            p
            for p in phrases(text, 4)
            if p not in own and any(re.search(rf"\b{re.escape(k.strip('*'))}", p) for k in own)
        }

    hits = [hit for keyword in complaints for hit in keyword_hits(study, keyword, _SAMPLE)]
    texts = (hit.excerpt.before[-60:] + hit.excerpt.hit + hit.excerpt.after[:60] for hit in hits)
    from_hits = Counter(p for text in texts for p in around_keywords(text))
    kept, to_keep = [k for k in lesson.keywords if k not in complaints], []
    for result, labels in zip(study.scores.results, study.labels, strict=True):
        text = result.scenario.text
        reached = lesson.name in labels.expected and any(_holds(k, text) for k in complaints)
        if reached and not any(_holds(k, text) for k in kept):
            to_keep.append(
                sorted(around_keywords(text)) + sorted(p for p in set(phrases(text)) if " " in p)
            )
    return _Case(lesson, complaints, hits, from_hits, to_keep)


def broad_lessons(
    study: Study, lessons: list[Lesson], vocabulary: Vocabulary
) -> Iterator[Suggestion]:
    cases, total = [], len(study.past.history)
    for done, lesson in enumerate(lessons):
        study.past.progress("Reading the hits of broad keywords", done, len(lessons))
        complaints = {k: text for k in lesson.keywords if (text := _complaint(study, lesson, k))}
        if complaints:
            cases.append(_gather(study, lesson, complaints))
        elif (rate := len(study.tally.matched(lesson.name)) / max(total, 1)) > BROAD:
            yield _broad_as_a_whole(study, lesson, rate)
    shortlists = [_shortlist(case, vocabulary) for case in cases]
    needed = [p for case in cases for options in case.to_keep for p in options]
    counts = session_counts(study, [p for own in shortlists for p in own] + needed)
    for case, shortlist in zip(cases, shortlists, strict=True):
        name, added = case.lesson.name, _replacements(study, case, shortlist, counts, vocabulary)
        message = "; ".join(case.complaints.values())
        rate = len(study.tally.matched(name)) / max(total, 1)
        edit = ListEdit.of(case.lesson, added, case.complaints) if added is not None else None
        if edit is None or not edit.after:
            edit, message = (
                None,
                f"{message}. No narrower phrase was found: judge some hits, or write one",
            )
        subject, text = ",".join(case.complaints), f"{message[0].upper()}{message[1:]}."
        yield Suggestion(
            "broad", name, subject, text, rate, edit, None if edit else "judge", case.hits[:3]
        )


def _broad_as_a_whole(study: Study, lesson: Lesson, rate: float) -> Suggestion:
    rules = (loaded.rule(lesson.name) for loaded in study.tally.libraries.values())
    triggers = {(t.text.strip(), t.channel) for rule in rules if rule for t in rule.triggers}
    sessions, text, channel = max(
        (len(study.tally.matched(lesson.name, t)), t, c) for t, c in triggers
    )
    share = percent(sessions / len(study.past.history))
    message = (
        f"It matches {percent(rate)} of sessions, most through the {channel.label} “{text}” "
        f"({share})."
    )
    return Suggestion("broad", lesson.name, text, message, rate, action="judge")


def _affinity(lesson: Lesson, phrase: str, vocabulary: Vocabulary, broad: set[str]) -> float:
    """How much the words that the phrase adds to a broad keyword belong to this lesson."""
    extra = [word for word in tokens(phrase) if word not in broad]
    least = min((vocabulary.weight(lesson, word) for word in extra), default=0.0)
    return 2 * vocabulary.weight(lesson, phrase) + least


def _shortlist(case: _Case, vocabulary: Vocabulary) -> list[str]:
    """Phrases that real hits and the lesson share come first; then the lesson's own."""
    lesson, broad = case.lesson, {word for k in case.complaints for word in tokens(k)}
    own = vocabulary.counts(lesson)
    real = [p for p in case.from_hits if p in own and _affinity(lesson, p, vocabulary, broad) > 3]
    written = [
        p for p, times in own.items() if " " in p and times > 1 and not broad.isdisjoint(tokens(p))
    ]
    ranked = sorted(
        {*real, *written},
        key=lambda p: (-_affinity(lesson, p, vocabulary, broad) - 2 * (p in real), p),
    )
    return (
        ranked[:12]
        or sorted((p for p in own if " " in p), key=lambda p: (-vocabulary.weight(lesson, p), p))[
            :2
        ]
    )


def _replacements(
    study: Study, case: _Case, shortlist: list[str], counts: dict[str, int], vocabulary: Vocabulary
) -> list[str] | None:
    """None if a scenario that should fire could not be kept."""
    lesson, total = case.lesson, len(study.past.history)
    kept = [keyword for keyword in lesson.keywords if keyword not in case.complaints]
    pairs = zip(study.scores.results, study.labels, strict=True)
    wrong = [
        result.scenario.text.lower() for result, labels in pairs if labels.is_wrong(lesson.name)
    ]
    broad = {word for keyword in case.complaints for word in tokens(keyword)}

    def flaws(phrase: str) -> int:
        return (counts[phrase] > max(_NARROW * total, 1)) + any(phrase in text for text in wrong)

    chosen: list[str] = []
    for options in case.to_keep:
        if any(phrase in option for phrase in chosen for option in options):
            continue
        if not (usable := [p for p in options if counts[p] <= max(BROAD * total, 1)]):
            return None
        reach = Counter(p for others in case.to_keep for p in set(others))
        chosen.append(
            min(
                usable,
                key=lambda p: (
                    flaws(p),
                    -reach[p],
                    -_affinity(lesson, p, vocabulary, broad),
                    broad.isdisjoint(tokens(p)),
                    len(p),
                ),
            )
        )
    spent = sum(counts[phrase] for phrase in chosen)
    for phrase in shortlist:
        covered = any(other.lower() in phrase or phrase in other.lower() for other in kept + chosen)
        fits = spent + counts[phrase] <= max(_NOISY_WORD * total, 1)
        if len(chosen) < _MOST_PHRASES and fits and not covered and not flaws(phrase):
            chosen.append(phrase)
            spent += counts[phrase]
    return chosen
