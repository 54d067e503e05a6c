"""The panes that describe the selected lesson."""

from functools import partial

from textual.app import ComposeResult
from textual.containers import Horizontal

from lessonlab.advice.lesson_detail import LessonProfile, latest_loads, profile_of
from lessonlab.outcomes.invocations import RecordedUse
from lessonlab.replay.history import History
from lessonlab.study.table import Row
from lessonlab.tui.live import Figures, Live
from lessonlab.tui.tabs.base import STILL_READING
from lessonlab.tui.widgets.basic import Pane, set_title
from lessonlab.views.check_effect import check_view
from lessonlab.views.elements import QUIET, notes, plain, sections, share, stack
from lessonlab.views.followed import UNSEEN, breach_lines
from lessonlab.views.hits import HitLines
from lessonlab.views.invocations import load_lines, recorded_use_notes
from lessonlab.views.lesson_detail import HITS_SHOWN, triggers

_RULE_CHARACTERS = 600
_NO_MATCH = "No past session matches. Press e to see the moments that it misses."
_NOT_READ = "No runtime reads it. Enter says why."
_NO_SESSIONS = "There are no sessions to search. Preview (3) takes any text."


class LessonDetail(Horizontal):
    """A lesson's triggers, hits and breaches."""

    def __init__(self, live: Live) -> None:
        super().__init__()
        self._live = live
        self._triggers = Pane("Triggers", id="triggers")
        self._hits = Pane("Hits", id="hits")
        self._breaches = Pane("Breaches", id="breaches")
        self._breaches.display = False

    def compose(self) -> ComposeResult:
        yield self._triggers
        yield self._hits
        yield self._breaches

    def show(self, name: str | None) -> None:
        self.visible = name is not None
        figures = self._live.shown
        if figures and name and name in figures.rows:
            estimated = figures.study.has("injection_scores")
            work = partial(profile_of, figures.study, name, HITS_SHOWN, estimated=estimated)
            self._live.jobs.start("detail", "quick", work, partial(self._show_profile, figures))
            return
        self._live.jobs.cancel("detail")
        lesson = self._live.lesson(name) if name else None
        is_waiting = lesson and not self._live.problem
        self._triggers.show(plain("\n".join(lesson.keywords)) if lesson else None)
        self._hits.show(plain(STILL_READING, QUIET) if is_waiting else None)
        self._breaches.display = False

    def _show_profile(self, figures: Figures, profile: LessonProfile) -> None:
        row = figures.rows[profile.lesson]
        lesson = profile.document
        rule = plain(lesson.rule[:_RULE_CHARACTERS], QUIET) if lesson.rule else None
        set_title(self._triggers, lesson.stem if row.is_section else "Triggers")
        self._triggers.show(sections(triggers(profile, brief=True), rule))
        self._show_breaches(row, profile)
        if row.recorded_use and row.is_clients_only:
            self._show_loads(figures.study.history, row.recorded_use)
        elif row.is_replayed:
            self._show_hits(len(figures.study.history), row, profile)
        elif row.is_section:
            set_title(self._hits, "Check")
            self._hits.show(check_view(lesson.fields.get("check"), "Press e to add one."))
        else:
            set_title(self._hits, "Latest hits")
            self._hits.show(plain(_NOT_READ, QUIET))

    def _show_breaches(self, row: Row, profile: LessonProfile) -> None:
        self._breaches.display = bool(profile.breaches)
        if row.followed:
            broken = share(row.followed.broken, row.followed.occasions)
            set_title(self._breaches, "Breaches (B opens)", broken)
            self._breaches.show(stack(breach_lines(profile.breaches), plain(UNSEEN, QUIET)))

    def _show_loads(self, history: History, recorded_use: RecordedUse) -> None:
        title = "Latest invocations" if recorded_use.is_skill else "Latest loads"
        set_title(self._hits, title, share(len(recorded_use.loads), len(recorded_use.available)))
        lines = load_lines(latest_loads(history, recorded_use, HITS_SHOWN))
        self._hits.show(stack(notes(recorded_use_notes(recorded_use)), lines))

    def _show_hits(self, sessions: int, row: Row, profile: LessonProfile) -> None:
        set_title(self._hits, "Latest hits", share(row.matched_sessions or 0, sessions))
        if profile.hits:
            self._hits.show(HitLines(profile.hits))
        elif profile.overlaps:
            set_title(self._hits, "Injected by word overlap")
            self._hits.show(HitLines(profile.overlaps))
        else:
            self._hits.show(plain(_NO_MATCH if sessions else _NO_SESSIONS, QUIET))
