"""What the views' named colours look like in dark and in light themes."""

from rich.terminal_theme import TerminalTheme
from textual.color import Color


def _theme(background: str, foreground: str, colours: str) -> TerminalTheme:
    """`colours` lists black, red, green, yellow, blue, magenta, cyan and white."""
    eight = [Color.parse(code).rgb for code in colours.split()]
    return TerminalTheme(Color.parse(background).rgb, Color.parse(foreground).rgb, eight, eight)


DARK = _theme(
    "#121212", "#e0e0e0", "#1a1a1a #ff7b72 #7ee787 #e3b341 #79c0ff #d2a8ff #6cb6d9 #e0e0e0"
)
LIGHT = _theme(
    "#e0e0e0", "#1f1f1f", "#1f1f1f #b3121f #116329 #7d4e00 #0550ae #6639ba #05607a #f5f5f5"
)
