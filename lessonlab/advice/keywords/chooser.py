"""Chooses the keywords to add and to remove, for a library as a whole."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from lessonlab.advice.keywords import phrases
from lessonlab.advice.keywords.candidates import Offer, PhraseKind
from lessonlab.advice.keywords.evidence import LEAST_PRECISION, LessonEvidence, LibraryEvidence
from lessonlab.lessons.lesson import Lesson
from lessonlab.matching.relevance.score import LIKELY_RIGHT
from lessonlab.replay.searcher import Example, queries_for
from lessonlab.runtimes.model import Channel
from lessonlab.study.study import Study
from lessonlab.text import count

BUDGET = 2.45
"""Lessons matched in an average session, past which an addition is no part of a tidy."""
_SURE_SESSIONS = 5
_SURE_RATE = 0.05
_LEAST_GAIN = 0.5
"""In likely-right sessions, over and above the bar."""
_MOST_NARROWER = 4
_MOST_LESSONS_FOR_A_PHRASE = 2
_EXAMPLES = 3


@dataclass(frozen=True)
class Keyword:
    """One keyword to add to a lesson or to remove from it, with the evidence."""

    lesson: str
    text: str
    is_added: bool
    sessions: int
    right: int
    """The sessions where the first hit, which injects the lesson, is likely right."""
    precision: float | None
    """Estimated. None with no sessions."""
    reason: str
    examples: list[Example]
    """The likeliest hits of one to add, and typical hits of one to remove."""
    doubt: str | None = None
    """Why someone should look before taking it. None if it is safe."""
    comment: str = ""
    """What the lesson's author wrote about it."""
    is_defended: bool = False
    """The author would keep it, so that only a tick of its own removes it."""
    is_shared: bool = False
    """Another lesson would gain it too."""
    is_past_budget: bool = False


class Chooser:
    """Chooses keywords for a study's lessons. Keep one: it remembers what it has searched for."""

    def __init__(self, study: Study) -> None:
        self._study = study
        self._shared = LibraryEvidence(study)
        self._last_edited: LessonEvidence | None = None

    def why_not(self, lesson: Lesson) -> str | None:
        """Say why no keyword would help a lesson."""
        if lesson.format.lists_ignored_because or lesson.yaml_problem:
            return "its keywords cannot be edited"
        reasons = []
        for runtime in self._study.runtimes:
            skip = self._study.snapshot.why_silent(runtime, lesson.name)
            if skip is None or skip.code == "no-triggers":
                return None
            reasons.append(skip.reason)
        return reasons[0] if reasons else None

    def gather_evidence(self, lessons: Iterable[Lesson]) -> list[LessonEvidence]:
        """Return the evidence on each lesson that keywords can help."""
        found = [LessonEvidence(self._shared, each) for each in lessons if not self.why_not(each)]
        self.search(keyword for each in found for keyword in each.lesson.keywords)
        return found

    def search(self, texts: Iterable[str]) -> None:
        """Look for many phrases in history and the examples, ahead of questions about each."""
        wanted = list(texts)
        self._shared.survey.search(wanted)
        self._shared.find_examples(*wanted)

    def propose(self, lessons: Iterable[Lesson]) -> list[Keyword]:
        """Return what to remove from these lessons, what replaces it, and what else to add."""
        found = self.gather_evidence(lessons)
        self.search(offer.text for each in found for offer in each.offers)
        proposals: list[Keyword] = []
        lists = []
        for done, evidence in enumerate(found):
            self._study.progress("Choosing keywords", done, len(found))
            narrowing = _narrow(evidence)
            proposals += narrowing
            lists.append(_GrowingList(evidence, apply_to(evidence.lesson.keywords, narrowing)))
        room = BUDGET * self._shared.survey.size - sum(len(each.matched) for each in lists)
        by_lesson: dict[str, list[Keyword]] = defaultdict(list)
        for proposal in _give_each_phrase_once(proposals) + _extend(lists, room):
            by_lesson[proposal.lesson].append(proposal)
        return [
            p for each in found for p in keep_a_keyword(each.lesson, by_lesson[each.lesson.name])
        ]

    def additions(self, lesson: Lesson, keywords: Sequence[str]) -> list[Keyword]:
        """Return keywords for the moments where the lesson belongs and these do not fire."""
        if self.why_not(lesson):
            return []
        if self._last_edited is None or self._last_edited.lesson is not lesson:
            self._last_edited = LessonEvidence(self._shared, lesson)
        self.search(offer.text for offer in self._last_edited.offers)
        return _extend([_GrowingList(self._last_edited, keywords)], np.inf)


def apply_to(keywords: Sequence[str], proposals: Iterable[Keyword]) -> list[str]:
    """Return a list of keywords as some proposals leave it."""
    is_added = {proposal.text: proposal.is_added for proposal in proposals}
    kept = [keyword for keyword in keywords if keyword not in is_added]
    return kept + [text for text in is_added if is_added[text]]


def describe(evidence: LessonEvidence, text: str, reason: str, *, is_added: bool) -> Keyword:
    """Return a keyword with its figures and a few of its hits."""
    hits = evidence.first_hits(text).likeliest_first()
    sessions = len(hits.sessions)
    shown = list(range(sessions))
    if not is_added:
        shown = [part[len(part) // 2] for part in np.array_split(shown, _EXAMPLES) if len(part)]
    queries = queries_for(Channel.KEYWORD, [text])
    searcher = evidence.shared.study.searcher
    return Keyword(
        lesson=evidence.lesson.name,
        text=text,
        is_added=is_added,
        sessions=sessions,
        right=int((hits.probabilities >= LIKELY_RIGHT).sum()),
        precision=evidence.precision(text) if sessions else None,
        reason=reason,
        examples=[
            searcher.example(hits.sessions.item(row), hits.pieces.item(row), queries)
            for row in shown[:_EXAMPLES]
        ],
    )


def covers(keywords: Iterable[str], text: str) -> bool:
    """Tell whether one of the keywords hits wherever a text occurs."""
    return any(phrases.holds(keyword, text) for keyword in keywords)


def _narrow(evidence: LessonEvidence) -> list[Keyword]:
    """Propose to remove a lesson's faulty keywords, and to add its commands that they caught."""
    keywords = evidence.lesson.keywords
    faults = {keyword: fault for keyword in keywords if (fault := evidence.find_fault(keyword))}
    kept = [keyword for keyword in keywords if keyword not in faults]
    removals = [
        _propose_removal(evidence, keyword, fault)
        for keyword, fault in faults.items()
        if not covers(kept, keyword)
    ]
    narrower = [] if evidence.is_labelled_wrong else _replace(evidence, removals, kept)
    staying = kept + [each.text for each in narrower if not each.doubt]
    if removals and not staying:
        last = min(removals, key=lambda each: (not each.is_defended, each.sessions))
        removals.remove(last)
        if _has_successor(evidence):
            removals.append(replace(last, doubt=last.doubt or "It is the lesson's last keyword."))
        else:
            staying.append(last.text)
            narrower = [each for each in narrower if not covers(staying, each.text)]
    for number, removal in enumerate(removals):
        is_lost = evidence.right_hits(removal.text) & ~evidence.right_hits(*staying)
        if is_lost and not removal.is_defended:
            doubt = "A scenario or label that is right would be missed."
            successors = filter(evidence.is_usable, (offer.text for offer in evidence.sighted))
            is_needed = bool(is_lost & ~evidence.right_hits(*successors))
            removals[number] = replace(removal, doubt=doubt, is_defended=is_needed)
    return removals + narrower


def _has_successor(evidence: LessonEvidence) -> bool:
    usable = filter(evidence.is_usable, (offer.text for offer in evidence.sighted))
    return any(evidence.precision(text) >= LIKELY_RIGHT for text in usable)


def keep_a_keyword(lesson: Lesson, proposals: list[Keyword]) -> list[Keyword]:
    """Drop the removal of a lesson's last keyword, unless something takes its place."""
    if apply_to(lesson.keywords, (each for each in proposals if not each.is_past_budget)):
        return proposals
    removals = [each for each in proposals if not each.is_added]
    last = min(removals, key=lambda each: (not each.doubt, each.sessions), default=None)
    return [each for each in proposals if each is not last]


def _propose_removal(evidence: LessonEvidence, keyword: str, fault: str) -> Keyword:
    removal = describe(evidence, keyword, fault, is_added=False)
    if defence := evidence.find_defence(keyword):
        comment = evidence.comments.get(keyword, "")
        return replace(removal, doubt=defence, comment=comment, is_defended=True)
    sessions = removal.sessions
    enough = max(_SURE_SESSIONS, _SURE_RATE * evidence.survey.size)
    if sessions < enough and not evidence.refute(keyword):
        return replace(removal, doubt=f"It matches only {count(sessions, 'session')}.")
    return removal


def _replace(evidence: LessonEvidence, removals: list[Keyword], kept: list[str]) -> list[Keyword]:
    """Removing "git" adds "git worktree add", even if no past session has used it."""
    found: dict[Offer, Keyword] = {}
    for removal in sorted(removals, key=lambda each: each.doubt is not None):
        for offer in evidence.find_narrower(removal.text):
            if evidence.is_usable(offer.text) and not covers(kept, offer.text):
                found.setdefault(offer, removal)
    shortest = [o for o in found if not any(each.text in o.text for each in found if each != o)]
    shortest.sort(key=lambda offer: evidence.fit(offer.text), reverse=True)
    additions = []
    for offer in shortest[:_MOST_NARROWER]:
        removal = found[offer]
        reason = f"{offer.kind.value}, which “{removal.text}” caught."
        addition = describe(evidence, offer.text, reason, is_added=True)
        if any(each.doubt and covers([each.text], offer.text) for each in removals):
            doubt = "A keyword that stays catches it already."
            addition = replace(addition, doubt=doubt, is_defended=True)
        elif (addition.precision or 1) < LIKELY_RIGHT:
            addition = replace(addition, doubt="Most of its hits look wrong.")
        additions.append(addition)
    return additions


def _same_phrase(text: str) -> str:
    """Return a form in which a command is the same with any option."""
    return text.partition(" -")[0]


def _give_each_phrase_once(proposals: list[Keyword]) -> list[Keyword]:
    """Of several lessons that would gain one phrase, keep the one where it looks best."""
    additions = [each for each in proposals if each.is_added]
    additions.sort(key=lambda each: (each.doubt is None, each.precision or 0))
    owners = {_same_phrase(each.text): each.lesson for each in additions}
    return [p for p in proposals if not p.is_added or owners[_same_phrase(p.text)] == p.lesson]


class _GrowingList:
    """One lesson's keywords, while the library's additions are chosen."""

    def __init__(self, evidence: LessonEvidence, keywords: Sequence[str]) -> None:
        self.evidence = evidence
        self.keywords = list(keywords)
        self.matched = evidence.find_matched(keywords)
        self.offers = [] if evidence.is_labelled_wrong else list(self._find_offers())

    def _find_offers(self) -> Iterator[Offer]:
        evidence = self.evidence
        # A maintainer who wrote `git push -u origin`, and sees it fire, did not mean any push.
        working = [k.lower() for k in evidence.lesson.keywords if evidence.survey.count(k)]
        ruled = (offer.text for offer in evidence.sighted if offer.is_headline)
        working += [t for t in ruled if evidence.precision(t) >= LIKELY_RIGHT]
        for offer in evidence.sighted:
            is_command = offer.kind is PhraseKind.COMMAND
            widens = is_command and any(each.startswith(f"{offer.text} ") for each in working)
            if not widens and evidence.is_usable(offer.text):
                yield offer

    def count_caught(self, offer: Offer) -> int:
        """Count the right examples that only this phrase would reach."""
        reached = self.evidence.right_hits(*self.keywords)
        return (self.evidence.right_hits(offer.text) & ~reached).bit_count()

    def rate(self, offer: Offer) -> float:
        """Return what a phrase gains for the sessions that it adds, or 0 if that is too little."""
        if covers(self.keywords, offer.text):
            return 0.0
        new = self.evidence.first_hits(offer.text).outside(self.matched).probabilities
        # What the lesson itself names as its occasion needs less proof from history.
        bar = LEAST_PRECISION if offer.is_headline else LIKELY_RIGHT
        gain = max(float((new - bar).sum()), 0) + self.count_caught(offer)
        return gain / np.sqrt(len(new) + 1) if gain >= _LEAST_GAIN else 0.0

    def add(self, offer: Offer) -> Keyword:
        caught = self.count_caught(offer)
        reason = f"{offer.kind.value}, seen where the lesson belongs."
        if caught:
            missed = count(caught, "scenario or label", "scenarios or labels")
            reason = f"{offer.kind.value}. It catches {missed} that would be missed."
        addition = describe(self.evidence, offer.text, reason, is_added=True)
        self.keywords.append(offer.text)
        self.matched = np.union1d(self.matched, self.evidence.survey.sessions_hit(offer.text))
        if not caught:
            return replace(addition, doubt="Only the score speaks for it.")
        if (addition.precision or 0) < LIKELY_RIGHT:
            return replace(addition, doubt="History does not bear it out.")
        return addition


def _extend(lists: list[_GrowingList], room: float) -> list[Keyword]:
    """Add the library's best phrase again and again. It is safe for only one lesson to gain it."""
    gainers: dict[str, set[str]] = defaultdict(set)
    for each in lists:
        for keyword in set(each.keywords).difference(each.evidence.lesson.keywords):
            gainers[_same_phrase(keyword)].add(each.evidence.lesson.stem)
    pool = [(each, offer) for each in lists for offer in each.offers]
    queue = [(-each.rate(offer), number) for number, (each, offer) in enumerate(pool)]
    heapq.heapify(queue)
    additions = []
    while queue:
        promised, number = heapq.heappop(queue)
        growing, offer = pool[number]
        rating = promised and growing.rate(offer)
        name = growing.evidence.lesson.stem
        others = gainers[_same_phrase(offer.text)] - {name}
        if not rating or len(others) >= _MOST_LESSONS_FOR_A_PHRASE:
            continue
        if rating < -promised:
            heapq.heappush(queue, (-rating, number))
            continue
        gainers[_same_phrase(offer.text)].add(name)
        before = len(growing.matched)
        addition = growing.add(offer)
        if others:
            addition = replace(addition, doubt=f"It fits {min(others)} better.", is_shared=True)
        growth = len(growing.matched) - before
        if growth and growth > room:
            addition = replace(addition, is_past_budget=True)
        else:
            room -= growth
        additions.append(addition)
    return additions
