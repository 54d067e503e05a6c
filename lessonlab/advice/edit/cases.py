"""One lesson's scenarios and labels, as they stand when saved and with a draft."""

from collections.abc import Iterator
from enum import Enum
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, Self

from lessonlab.advice.why_not import find_closest, find_hit, quote_span
from lessonlab.replay.searcher import Excerpt
from lessonlab.replay.timeline import Firing, Passage, Timeline
from lessonlab.runtimes.model import Trigger
from lessonlab.runtimes.snapshot import Snapshot
from lessonlab.scenarios.files import Scenario
from lessonlab.scenarios.scoring import Result
from lessonlab.scenarios.suite import fires_in
from lessonlab.study.study import Study
from lessonlab.transcripts.session import Source

_CONTEXT = 200


class Standing(Enum):
    """What a lesson does in a scenario, against what it should. The faults come first."""

    MISSED = "missed"
    FALSELY_HIT = "falsely hit"
    CAUGHT = "caught"
    QUIET = "quiet"

    @classmethod
    def of(cls, result: Result, lesson: str) -> "Standing":
        if lesson in result.misses:
            return cls.MISSED
        if lesson in result.false_hits:
            return cls.FALSELY_HIT
        return cls.CAUGHT if lesson in result.hits else cls.QUIET

    @property
    def is_right(self) -> bool:
        return self in (Standing.CAUGHT, Standing.QUIET)


class ScenarioCase(NamedTuple):
    """One lesson in one scenario."""

    scenario: Scenario
    lesson: str
    standing: Standing
    """With the draft."""
    is_changed: bool
    excerpt: Excerpt | None = None
    is_hit: bool = False
    """Whether the excerpt marks a trigger's hit, and not an earlier hit or the closest text."""


class PreviewedCase(NamedTuple):
    """A text that is brought from Preview to the editor, and saved nowhere."""

    name: str
    text: str
    should_fire: bool
    runtime: str
    category: str | None

    @classmethod
    def of(cls, timeline: Timeline, row: Passage | Firing, *, should_fire: bool) -> Self | None:
        """Take what the runtime reads at a row of a timeline. None if that is nothing."""
        if isinstance(row, Firing):
            text = timeline.corpus.step_text(row.step)
        else:
            text = row.text[: row.read]
        if not text:
            return None
        name = f"Line {row.line} in Preview"
        return cls(name, text, should_fire, timeline.runtime.name, timeline.category)


class LessonCases:
    """Scores drafts of one lesson on its scenarios, and on a previewed text if there is one."""

    def __init__(self, saved: Study, lesson: str, first: Scenario | PreviewedCase | None) -> None:
        self.saved = saved
        self._lesson = lesson
        self._first = first

    def measure(self, drafted: Snapshot, quoted: int) -> list[ScenarioCase]:
        """List the cases: changed ones, then faults. Only the first `quoted` get their text."""
        cases = sorted(self._find_cases(drafted), key=self._rank)
        if isinstance(self._first, PreviewedCase):
            cases.insert(0, self._try(self._first, drafted))
        return [self._quote(case, drafted) for case in cases[:quoted]] + cases[quoted:]

    def _find_cases(self, drafted: Snapshot) -> Iterator[ScenarioCase]:
        """Yield the lesson's own cases, and those of other lessons that the draft changes."""
        saved = self.saved
        after = saved.scores if drafted is saved.snapshot else saved.score(drafted)
        results = zip(saved.expectations, saved.scores.results, after.results, strict=True)
        for wanted, old, new in results:
            changed = {*old.hits, *old.false_hits} ^ {*new.hits, *new.false_hits}
            own = {self._lesson} & {*wanted.expected, *wanted.forbidden, *new.false_hits}
            for name in sorted(changed | own):
                yield ScenarioCase(new.scenario, name, Standing.of(new, name), name in changed)

    def _rank(self, case: ScenarioCase) -> tuple[bool, bool, bool, int]:
        is_first = isinstance(self._first, Scenario) and case.scenario.id == self._first.id
        is_other = case.lesson != self._lesson
        return not is_first, not case.is_changed, is_other, list(Standing).index(case.standing)

    def _try(self, case: PreviewedCase, drafted: Snapshot) -> ScenarioCase:
        turns = (("user", case.text),)
        scenario = Scenario("", case.name, turns, (), (), (), case.category, True, Path(), 0, None)
        fired = fires_in(scenario, self._lesson, self.saved.snapshot, case.runtime)
        fires = fires_in(scenario, self._lesson, drafted, case.runtime)
        if case.should_fire:
            standing = Standing.CAUGHT if fires else Standing.MISSED
        else:
            standing = Standing.FALSELY_HIT if fires else Standing.QUIET
        return ScenarioCase(scenario, self._lesson, standing, fired != fires)

    def _quote(self, case: ScenarioCase, drafted: Snapshot) -> ScenarioCase:
        """Mark the draft's hit, else the saved lesson's, else the closest text of a miss."""
        text = case.scenario.text
        if label := case.scenario.label:
            text = text[label.moment.passage.start : label.moment.passage.end]
        triggers = self._triggers(drafted, case.lesson)
        hit = find_hit(triggers, text)
        marked = hit or find_hit(self._triggers(self.saved.snapshot, case.lesson), text)
        if marked is None and case.standing is Standing.MISSED:
            marked = find_closest(triggers, text)
        start, end = marked.span if marked else (0, 0)
        if case.scenario.id and not label:  # It is in the workspace, so it needs no mask.
            before = text[max(start - _CONTEXT, 0) : start]
            excerpt = Excerpt(Source.USER, 0, before, text[start:end], text[end : end + _CONTEXT])
        else:
            excerpt = _quote_private(text, (start, end))
        return case._replace(excerpt=excerpt, is_hit=bool(hit))

    def _triggers(self, snapshot: Snapshot, name: str) -> tuple[Trigger, ...]:
        rule = snapshot.loaded(self.saved.suite.runtime).rule(name)
        return rule.triggers if rule else ()


_quote_private = lru_cache(maxsize=256)(quote_span)
"""Masking is too slow to repeat on each keystroke."""
