"""The real app, telling a pipe when it has repainted. With no arguments, an empty Textual app.

Imports are late, so that each of the two loads only what it would load by itself.
"""

import os
import sys

from benchmarks import signs


def report_repaints(pipe: int) -> None:
    from lessonlab.tui.live import Live
    from lessonlab.tui.tabs.edit_check_effect import CheckPane
    from lessonlab.tui.tabs.edit_effect import EffectPane
    from lessonlab.tui.tabs.editor import Editor
    from lessonlab.tui.tabs.review import ReviewTab

    def after(owner: type, method: str, tell) -> None:
        original = getattr(owner, method)

        def wrapped(self, *news):
            original(self, *news)
            tell(self)

        setattr(owner, method, wrapped)

    def after_repaint(sign: bytes):
        return lambda widget: widget.call_after_refresh(os.write, pipe, sign)

    def if_whole(live: Live) -> None:
        if live.saved and live.saved.study.has("effects"):
            os.write(pipe, signs.READY)

    def if_listed(tab: ReviewTab) -> None:
        if tab.rows.items:
            after_repaint(signs.REVIEW_ITEMS)(tab)

    after(Editor, "on_effect_pane_measured", after_repaint(signs.SESSIONS))
    after(EffectPane, "_got_scenarios", after_repaint(signs.SCENARIOS))
    after(CheckPane, "_got_findings", after_repaint(signs.CHECK))
    after(ReviewTab, "_got_batch", if_listed)
    after(ReviewTab, "_got_slow", after_repaint(signs.REVIEW))
    after(Live, "measure_draft", lambda _: os.write(pipe, signs.DRAFT_BEGUN))
    after(Live, "_got_draft", lambda _: os.write(pipe, signs.DRAFT))
    after(Live, "_show_saved", if_whole)


if __name__ == "__main__":
    if len(sys.argv) == 1:
        from textual.app import App
        from textual.widgets import Label

        class Empty(App):
            def compose(self):
                yield Label("Lessons")

        Empty().run()
    else:
        from lessonlab.cli import main

        if pipe := int(sys.argv.pop(1)):
            report_repaints(pipe)
        main()
