"""The editor's slower answers, which follow the counts of sessions and never hold them up."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from lessonlab.advice.edit.effect import EditEffect, measure_effect
from lessonlab.advice.edit.session_relevance import (
    Missed,
    SessionChanges,
    find_missed,
    split_matches,
)
from lessonlab.advice.keywords.chooser import Chooser, Keyword
from lessonlab.study.study import Study
from lessonlab.tui.live import Live

Answer = TypeVar("Answer")
_SEARCH = "typed relevance"
_REPLAY = "typed precision"
_EXAMPLES = 30


class EditRelevance:
    """What relevance says about one lesson's draft. A figure is None until it is known.

    Missed moments and offers change little with a keystroke, so they stay until new ones come.
    """

    def __init__(self, live: Live, announce: Callable[[], None]) -> None:
        self._matches: SessionChanges | None = None
        self.effect: EditEffect | None = None
        self.missed: Missed | None = None
        self.offers: Sequence[Keyword] = ()
        self.problem: str | None = None
        self._live = live
        self._announce = announce
        self._replaying: Study | None = None
        self._choosing: Study | None = None
        self._chooser: Chooser | None = None

    @property
    def sessions(self) -> EditEffect | SessionChanges | None:
        """The sessions gained and lost. Those of the matches are known before the replay."""
        return self.effect or self._matches

    def outdate(self) -> None:
        """The draft has changed."""
        self._live.jobs.cancel(_SEARCH)
        self._live.jobs.cancel(_REPLAY)
        self._matches = None
        self.effect = None
        self.problem = None
        self._replaying = None

    def forget(self) -> None:
        self.outdate()
        self.missed = None
        self.offers = ()

    def search(self, name: str) -> None:
        """Score the sessions gained and lost, then the missed moments, then the offers."""
        if self._live.saved is None or not len(self._live.saved.study.history):
            return
        saved = self._live.saved.study
        work = partial(self._split_matches, saved, name)
        self._start(_SEARCH, work, partial(self._got_matches, saved, name))

    def _split_matches(self, saved: Study, name: str) -> SessionChanges:
        live = self._live
        return split_matches(saved, live.workbench.current, name, _EXAMPLES, live.jobs.checkpoint)

    def _got_matches(self, saved: Study, name: str, matches: SessionChanges) -> None:
        self._matches = matches
        work = partial(self._find_missed, saved, name)
        self._start(_SEARCH, work, partial(self._got_missed, saved, name))

    def _find_missed(self, saved: Study, name: str) -> Missed:
        return find_missed(saved, self._live.workbench.current, name, _EXAMPLES)

    def _got_missed(self, saved: Study, name: str, missed: Missed) -> None:
        self.missed = missed
        self._start(_SEARCH, partial(self._find_offers, saved, name), self._got_offers)

    def _find_offers(self, saved: Study, name: str) -> list[Keyword]:
        if self._chooser is None or self._choosing is not saved:
            self._chooser = Chooser(saved)
            self._choosing = saved
        lesson = self._live.workbench.current.library.lessons.get(name)
        return self._chooser.additions(lesson, lesson.keywords) if lesson else []

    def _got_offers(self, offers: Sequence[Keyword]) -> None:
        self.offers = offers

    def follow_replay(self, name: str) -> None:
        """Measure the whole effect from the draft's replay, which comes once typing pauses."""
        live = self._live
        if live.saved is None or live.shown is None or not live.draft_is_measured:
            return
        edited = live.shown.study
        if edited is not self._replaying and len(edited.history):
            self._replaying = edited
            measure = partial(measure_effect, live.saved.study, edited, [name], _EXAMPLES)
            self._start(_REPLAY, partial(measure, live.jobs.checkpoint), self._got_replay)

    def _got_replay(self, effect: EditEffect) -> None:
        self.effect = effect

    def _start(self, job: str, work: Callable[[], Answer], keep: Callable[[Answer], None]) -> None:
        def got(answer: Answer) -> None:
            keep(answer)
            self._announce()

        self._live.jobs.start(job, "asked", work, got, self._failed)

    def _failed(self, problem: str) -> None:
        self.problem = problem
        self._announce()
