"""The panes that describe the selected lesson."""

from functools import partial

from rich.console import RenderableType
from textual.app import ComposeResult
from textual.containers import Horizontal

from lessonlab.advice.profile import Profile, profile_of
from lessonlab.evidence.study import Study
from lessonlab.tui.dialogs.general import Reader
from lessonlab.tui.live import Figures, Live
from lessonlab.tui.widgets.basic import Pane, set_title
from lessonlab.views import lesson_detail as detail
from lessonlab.views.elements import QUIET, example_lines, plain, sections, share, stack

_HITS = 25
_MOST_CHARACTERS = 20_000


class LessonDetail(Horizontal):
    def __init__(self, live: Live) -> None:
        super().__init__()
        self._live = live
        self._triggers, self._hits = Pane("Triggers", id="triggers"), Pane("Hits", id="hits")
        self.about = Pane("Lesson", id="about")
        self.about.display = False

    def compose(self) -> ComposeResult:
        yield self._triggers
        yield self._hits

    def show(self, name: str | None) -> None:
        figures = self._live.shown
        if figures and name and name in figures.rows:
            work = partial(profile_of, figures.study, name, _HITS)
            self._live.jobs.start("detail", "quick", work, partial(self._show_profile, figures))
            return
        self._live.jobs.cancel("detail")
        lesson = self._live.workbench.saved.library.lessons.get(name or "")
        self._triggers.show(plain("\n".join(lesson.keywords)) if lesson else None)
        self._hits.show(
            plain("Reading past sessions…", QUIET) if lesson and not self._live.problem else None
        )
        self.about.show(None)

    def _show_profile(self, figures: Figures, profile: Profile) -> None:
        study, row = figures.study, figures.rows[profile.lesson]
        rule = study.library[row.lesson].section("Rule")[:600]
        shown_rule = plain(rule, QUIET) if rule and not self.about.display else None
        self._triggers.show(
            sections(stack(detail.silence(profile), detail.trigger_table(profile)), shown_rule)
        )
        set_title(
            self._hits,
            "Latest hits",
            share(row.matched_sessions or 0, len(study.history)).strip("–"),
        )
        advice = (
            "No past session matches. Review (5) says why."
            if len(study.history)
            else "There are no sessions to search. Preview (3) takes any text."
        )
        self._hits.show(example_lines(profile.hits) if profile.hits else plain(advice, QUIET))
        if self.about.display:
            self.about.show(_about(figures, self._logs(), profile))

    def _logs(self) -> Study:
        assert self._live.saved
        return self._live.saved.study

    def open_in_full(self, name: str) -> None:
        if (figures := self._live.shown) is None or name not in figures.rows:
            return
        logs, reader = self._logs(), Reader(name, plain("…"))

        def show(profile: Profile) -> None:
            triggers = stack(detail.silence(profile), detail.trigger_table(profile))
            reader.pane.show(
                sections(
                    _about(figures, logs, profile, triggers), example_lines(profile.hits, full=True)
                )
            )
            if not logs.has("recall"):
                self._live.jobs.start(
                    "recall", "long", lambda: logs.recall, lambda _: show(profile)
                )

        self.app.push_screen(reader)
        self._live.jobs.start(
            "view", "quick", partial(profile_of, figures.study, name, _HITS), show
        )


def _about(
    figures: Figures, logs: Study, profile: Profile, triggers: RenderableType | None = None
) -> RenderableType:
    row, body = figures.rows[profile.lesson], figures.study.library[profile.lesson].body
    return sections(
        detail.title_block(row),
        detail.figures(logs, row, profile),
        triggers,
        plain(body[:_MOST_CHARACTERS]),
    )
