"""The editor's slower answers, which follow the counts of sessions and never hold them up."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from lessonlab.advice.edit.session_relevance import (
    Missed,
    Replayed,
    Stakes,
    missed_by,
    replayed,
    stakes_of,
)
from lessonlab.advice.keywords.chooser import Chooser
from lessonlab.advice.keywords.proposal import Keyword
from lessonlab.evidence.study import Study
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
        self.stakes: Stakes | None = None
        self.replayed: Replayed | None = None
        self.missed: Missed | None = None
        self.offers: Sequence[Keyword] = ()
        self.problem: str | None = None
        self._live = live
        self._announce = announce
        self._replaying: Study | None = None
        self._choosing: Study | None = None
        self._chooser: Chooser | None = None

    def outdate(self) -> None:
        """The draft has changed."""
        self._live.jobs.cancel(_SEARCH)
        self._live.jobs.cancel(_REPLAY)
        self.stakes = None
        self.replayed = None
        self.problem = None
        self._replaying = None

    def forget(self) -> None:
        self.outdate()
        self.missed = None
        self.offers = ()

    def search(self, name: str) -> None:
        """Work out the stakes, then the missed moments, then the offers."""
        if self._live.saved is None or not len(self._live.saved.study.history):
            return
        saved = self._live.saved.study
        work = partial(self._find_stakes, saved, name)
        self._start(_SEARCH, work, partial(self._got_stakes, saved, name))

    def _find_stakes(self, saved: Study, name: str) -> Stakes:
        live = self._live
        return stakes_of(saved, live.workbench.current, name, _EXAMPLES, live.jobs.checkpoint)

    def _got_stakes(self, saved: Study, name: str, stakes: Stakes) -> None:
        self.stakes = stakes
        work = partial(self._find_missed, saved, name)
        self._start(_SEARCH, work, partial(self._got_missed, saved, name))

    def _find_missed(self, saved: Study, name: str) -> Missed:
        return missed_by(saved, self._live.workbench.current, name, _EXAMPLES)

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
        """Precision needs the draft's replay, which the app makes once typing pauses."""
        live = self._live
        if live.saved is None or live.shown is None or not live.draft_is_measured:
            return
        edited = live.shown.study
        if edited is not self._replaying and len(edited.history):
            self._replaying = edited
            self._start(
                _REPLAY, partial(replayed, live.saved.study, edited, name), self._got_replay
            )

    def _got_replay(self, figures: Replayed) -> None:
        self.replayed = figures

    def _start(self, job: str, work: Callable[[], Answer], keep: Callable[[Answer], None]) -> None:
        def got(answer: Answer) -> None:
            keep(answer)
            self._announce()

        self._live.jobs.start(job, "asked", work, got, self._failed)

    def _failed(self, problem: str) -> None:
        self.problem = problem
        self._announce()
