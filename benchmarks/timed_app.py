"""The real app, telling a pipe when it has repainted. With no arguments, an empty Textual app.

Imports are late, so that each of the two loads only what it would load by itself.
"""

import os
import sys


def report_repaints(pipe: int) -> None:
    from lessonlab.tui.live import Live
    from lessonlab.tui.tabs.edit_effect import EditEffect
    from lessonlab.tui.tabs.editor import Editor

    def after(owner: type, method: str, tell) -> None:
        original = getattr(owner, method)

        def wrapped(self, news):
            original(self, news)
            tell(self)

        setattr(owner, method, wrapped)

    def signal_after_repaint(editor: Editor, sign: bytes) -> None:
        editor.call_after_refresh(os.write, pipe, sign)

    after(Editor, "on_edit_effect_measured", lambda editor: signal_after_repaint(editor, b"k"))
    after(EditEffect, "_got_scenarios", lambda pane: signal_after_repaint(pane.parent, b"s"))
    after(Live, "_got_draft", lambda _: os.write(pipe, b"d"))
    after(Live, "_got_logs", lambda _: os.write(pipe, b"r"))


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
