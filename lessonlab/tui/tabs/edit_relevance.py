"""The editor's slower answers, which follow the draft's replay and never hold up a keystroke."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from lessonlab.advice.edit.effect import EditEffect, measure_effect
from lessonlab.advice.edit.session_relevance import Missed, find_missed
from lessonlab.advice.keywords.chooser import Chooser, Keyword
from lessonlab.study.study import Study
from lessonlab.tui.live import Live

Answer = TypeVar("Answer")
_JOB = "typed relevance"
_EXAMPLES = 30


class EditRelevance:
    """What relevance says about one lesson's draft. A figure is None until it is known.

    Missed moments and offers change little with a keystroke, so they stay until new ones come.
    """

    def __init__(self, live: Live, announce: Callable[[], None]) -> None:
        self.effect: EditEffect | None = None
        self.missed: Missed | None = None
        self.offers: Sequence[Keyword] = ()
        self.problem: str | None = None
        self._live = live
        self._announce = announce
        self._measured: Study | None = None
        self._chooser: tuple[Study, Chooser] | None = None

    def outdate(self) -> None:
        """Drop what was known of the draft, which has changed."""
        self._live.jobs.cancel(_JOB)
        self.effect = self.problem = self._measured = None

    def forget(self) -> None:
        self.outdate()
        self.missed = None
        self.offers = ()

    def measure(self, name: str) -> None:
        """Find the effect, then the missed moments, then the offers, once the draft is replayed."""
        live = self._live
        if live.saved is None or live.shown is None or not live.draft_is_measured:
            return
        saved = live.saved.study
        edited = live.shown.study
        if edited is self._measured or not len(edited.history):
            return
        self._measured = edited

        def got_effect(effect: EditEffect) -> None:
            self.effect = effect
            self._start(partial(find_missed, saved, edited, name, _EXAMPLES), got_missed)

        def got_missed(missed: Missed) -> None:
            self.missed = missed
            self._start(partial(self._find_offers, saved, edited, name), got_offers)

        def got_offers(offers: Sequence[Keyword]) -> None:
            self.offers = offers

        work = partial(measure_effect, saved, edited, [name], _EXAMPLES, live.jobs.checkpoint)
        self._start(work, got_effect)

    def _find_offers(self, saved: Study, edited: Study, name: str) -> list[Keyword]:
        if self._chooser is None or self._chooser[0] is not saved:
            self._chooser = saved, Chooser(saved)
        _, chooser = self._chooser
        lesson = edited.library.lessons.get(name)
        return chooser.additions(lesson, lesson.keywords) if lesson else []

    def _start(self, work: Callable[[], Answer], keep: Callable[[Answer], None]) -> None:
        def got(answer: Answer) -> None:
            keep(answer)
            self._announce()

        self._live.jobs.start(_JOB, "asked", work, got, self._failed)

    def _failed(self, problem: str) -> None:
        self.problem = problem
        self._announce()
