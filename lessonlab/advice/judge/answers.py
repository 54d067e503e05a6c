"""The verdicts given so far, and which of them make a fair sample.

Fair draws come in one fixed random order, and a label counts as fair only once every draw before
it has an answer. So leaving cases out cannot tilt the sample, and nothing needs remembering
between the command that lists cases and the one that labels them.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import msgspec

from lessonlab.advice.judge.moments import Moments, ScoredMoment, id_stem, moment_id_at, place_of
from lessonlab.advice.judge.sampling import InjectedLines, Pick
from lessonlab.scenarios.labels import Label, LabelledMoment, LessonFinder, SamplingDraw
from lessonlab.study.estimates import estimate_precision
from lessonlab.study.precision import ENOUGH_FAIR_LABELS, Precision
from lessonlab.study.study import Study
from lessonlab.text import one_line
from lessonlab.transcripts.masking import MASK, as_plain_text

_TELLING_EXCERPT = 40
"""A shorter text can stand in many steps."""


class SampleProgress(NamedTuple):
    """How far the fair draws of the library, or of one lesson, have been answered."""

    labels: list[Label]
    next_id: str | None
    """The first draw with no answer; None if all have one."""
    waiting: int
    """Later draws that have an answer, and will count once that one has."""


class VerdictChanges(NamedTuple):
    """What some verdicts changed."""

    saved: list[Label]
    """Their labels, and any that they made fair."""
    replaced: list[Label]

    @property
    def added(self) -> list[Label]:
        replaced = {label.id for label in self.replaced}
        return [label for label in self.saved if label.id not in replaced]


class _Subject(NamedTuple):
    """What a label is about, whatever its id."""

    lesson: str | None
    place: str


class Answers:
    """A study's labels, and those given since. It writes nothing: the workbench does."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self.injections = InjectedLines(study)
        self._follower = LessonFinder(study.library)
        self._moments: dict[str, Moments] = {}
        self._scenarios = study.suite.files.shared
        self._labels: dict[_Subject, Label] = {}
        self._put(list(study.suite.files.labels.by_id.values()))

    def moment_at(self, pick: Pick) -> ScoredMoment | None:
        if pick.lesson not in self._moments:
            self._moments[pick.lesson] = Moments(self.study, self.study.library[pick.lesson])
        return self._moments[pick.lesson].at(pick.session, pick.line)

    def labels_about(self, lesson: str) -> list[Label]:
        """Also those made before the lesson was moved or renamed."""
        return [label for subject, label in self._labels.items() if subject.lesson == lesson]

    def has(self, pick: Pick) -> bool:
        """Whether a label or a scenario answers it."""
        return self._label_at(pick) is not None or self._is_scenario(pick)

    def open_draws(self, lesson: str | None) -> Iterator[Pick]:
        """The fair draws with no answer, of one lesson or of the library."""
        return (pick for pick in self.injections.shuffled(lesson) if not self.has(pick))

    def sample(self, lesson: str | None) -> SampleProgress:
        labels = []
        draws = self.injections.shuffled(lesson)
        for pick in draws:
            if label := self._label_at(pick):
                labels.append(label)
            elif not self._is_scenario(pick):
                later = filter(None, map(self._label_at, islice(draws, ENOUGH_FAIR_LABELS)))
                waiting = sum(not _counts_for(lesson, label.draw) for label in later)
                return SampleProgress(labels, self._id_of(pick), waiting)
        return SampleProgress(labels, None, 0)

    def take(self, new: Sequence[Label]) -> VerdictChanges:
        before = dict(self._labels)
        self._put(new)
        for lesson in {self._subject_of(label).lesson for label in new} - {None}:
            chosen = [label for label in self.sample(lesson).labels if label.draw.how != "fair"]
            self._put([_drawn(label, SamplingDraw("fair", "lesson")) for label in chosen])
        self._put(
            [_drawn(label, SamplingDraw("fair", "library")) for label in self.sample(None).labels]
        )
        changed = [key for key, label in self._labels.items() if label != before.get(key)]
        return VerdictChanges(
            saved=[self._labels[subject] for subject in changed],
            replaced=[before[subject] for subject in changed if subject in before],
        )

    def take_back(self, taken: VerdictChanges) -> None:
        for label in taken.added:
            del self._labels[self._subject_of(label)]
        self._put(taken.replaced)

    def _put(self, labels: Sequence[Label]) -> None:
        for label in labels:
            self._labels[self._subject_of(label)] = label

    def _subject_of(self, label: Label) -> _Subject:
        return _Subject(self._follower.name_now(label.moment.lesson), label.moment.place)

    def _place_of(self, pick: Pick) -> str:
        return place_of(self.study.history.sessions[pick.session], pick.line)

    def _id_of(self, pick: Pick) -> str:
        return moment_id_at(self.study.library[pick.lesson], self._place_of(pick))

    def _label_at(self, pick: Pick) -> Label | None:
        return self._labels.get(_Subject(pick.lesson, self._place_of(pick)))

    def _is_scenario(self, pick: Pick) -> bool:
        moment_id = self._id_of(pick)
        if any(scenario.id == moment_id for scenario in self._scenarios):
            return True
        # Version 0.1 saved each verdict as a scenario, with an id that tells of no line.
        lineless_id = re.compile(rf"{id_stem(self.study.library[pick.lesson])}-[0-9a-f]{{8}}")
        texts = [own.text for own in self._scenarios if lineless_id.fullmatch(own.id)]
        if not texts or (scored := self.moment_at(pick)) is None:
            return False
        return any(_is_excerpt_of(text, scored.moment) for text in texts)


def _counts_for(lesson: str | None, draw: SamplingDraw) -> bool:
    """A draw among the library's injections is a fair one for its lesson too."""
    return draw.how == "fair" and (lesson is not None or draw.among == "library")


def _drawn(label: Label, draw: SamplingDraw) -> Label:
    return msgspec.structs.replace(label, draw=draw)


def _is_excerpt_of(masked_text: str, moment: LabelledMoment) -> bool:
    passage = one_line(as_plain_text(moment.step.text[moment.passage.start : moment.passage.end]))
    kept = [one_line(part) for part in re.split(rf"{re.escape(MASK)}|~", masked_text)]
    is_telling = len(masked_text) >= _TELLING_EXCERPT
    is_whole = passage.startswith(kept[0]) and passage.endswith(kept[-1])
    return (is_telling or is_whole) and all(part in passage for part in kept)


class JudgedPrecision(NamedTuple):
    """The precision of one lesson, or with no lesson of the library, and its fair sample."""

    lesson: str | None
    precision: Precision | None
    sample: SampleProgress


def judged_precision(answers: Answers, lesson: str | None) -> JudgedPrecision:
    return JudgedPrecision(
        lesson, estimate_precision(answers.study, lesson), answers.sample(lesson)
    )
