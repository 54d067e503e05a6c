"""Makes keys that come in a burst act as they would one at a time.

Textual routes a key when it arrives, before the keys ahead of it have had their effect. It would
reach a widget that is losing the focus, a dialog that is not yet there, or an app that is exiting.
"""

import asyncio
from collections import deque

from textual import events
from textual.app import App
from textual.command import CommandList, CommandPalette

from lessonlab.tui.dialogs.base import Dialog


class TypeaheadApp(App[None]):
    """An app that holds each key, click or paste until the one before it has been handled."""

    def __init__(self) -> None:
        super().__init__()
        self.held_input: deque[events.Event] = deque()

    async def on_event(self, event: events.Event) -> None:
        if event.is_forwarded or not isinstance(event, events.InputEvent | events.Paste):
            await super().on_event(event)
            return
        self.held_input.append(event)
        if len(self.held_input) == 1:
            await self._release_input()

    async def _release_input(self) -> None:
        """Pass on the next event, from the app's own queue so that no handler is half done."""
        if self.return_code is not None:
            self.held_input.clear()
            return
        if self._is_settled():
            event = self.held_input.popleft()
            if not (isinstance(self.screen, Dialog) and self.screen.ignores(event)):
                await super().on_event(event)
        if self.held_input:
            await asyncio.sleep(0)  # Let the widgets work through their queues.
            self.call_later(self._release_input)

    def _is_settled(self) -> bool:
        if self.message_queue_size:
            return False
        widgets = [self.screen, *self.screen.query("*")]
        return all(widget.is_mounted and not widget.message_queue_size for widget in widgets)

    def action_command_palette(self) -> None:
        if not isinstance(self.screen, CommandPalette):
            self.push_screen(_Palette(id="--command-palette"))


class _Palette(CommandPalette):
    """Textual's palette, whose list fills in the background and cannot page until it is drawn."""

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action != "command_list":
            return True
        return bool(self.query_one(CommandList).scrollable_content_region)
