"""Skills whose descriptions do not fit into Claude Code's list of skills."""

from collections.abc import Iterator

from lessonlab.advice.check.finding import Finding, Severity
from lessonlab.lessons.listing import listing_entry
from lessonlab.lessons.native import Mode, Native
from lessonlab.runtimes.snapshot import Snapshot
from lessonlab.text import count
from lessonlab.workspace.claude_settings import ClaudeSettings
from lessonlab.workspace.client_folders import CLAUDE_CODE

# In characters, as measured on Claude Code 2.1.358.
_BUILT_IN_SKILLS = 6_300
_LARGE_BUDGET = 30_000
"""With its default model."""
_SMALL_BUDGET = 8_000
"""With a model whose context holds 200,000 tokens."""
_USUAL_FRACTION = 0.01
_CURE = (
    "Shorten descriptions, archive unused skills, or raise `skillListingBudgetFraction` in "
    ".claude/settings.json."
)


def listing_findings(snapshot: Snapshot) -> Iterator[Finding]:
    """A warning for each that is left out whatever the model, or else one note."""
    settings = snapshot.workspace.claude
    budget = _budget(settings, _LARGE_BUDGET)
    if left_out := _left_out(snapshot, budget):
        message = (
            f"The model may get only its name: the list of skills is past its {budget:,} "
            "characters."
        )
        for name in left_out:
            yield _finding(snapshot, name, "warning", message)
        return
    budget = _budget(settings, _SMALL_BUDGET)
    if left_out := _left_out(snapshot, budget):
        message = (
            f"A model with a context of 200,000 tokens gets only the names of about "
            f"{count(len(left_out), 'skill')}: its list of skills holds {budget:,} characters."
        )
        yield _finding(snapshot, left_out[0], "info", message)


def _finding(snapshot: Snapshot, name: str, severity: Severity, message: str) -> Finding:
    line = snapshot.library[name].line_of_key("description")
    return Finding(name, line, severity, "listing-budget", message, _CURE)


def _budget(settings: ClaudeSettings, usual: int) -> int:
    given = settings.variable("SLASH_COMMAND_TOOL_CHAR_BUDGET")
    if given.isdecimal():
        return int(given)
    return round(usual * (settings.listing_fraction or _USUAL_FRACTION) / _USUAL_FRACTION)


def _left_out(snapshot: Snapshot, budget: int) -> list[str]:
    """Every name is listed. Descriptions then fill what room is left, personal skills' first."""
    skills: dict[str, Native] = {
        name: view
        for name, views in snapshot.natives.items()
        for view in views
        if view.home.client == CLAUDE_CODE and view.mode in (Mode.OFFERED, Mode.NAME_ONLY)
    }
    room = budget - _BUILT_IN_SKILLS - sum(len(f"- {view.handle}\n") for view in skills.values())
    left_out = []
    for name in sorted(skills, key=lambda name: not skills[name].home.is_personal):
        view = skills[name]
        size = len(listing_entry(snapshot.library[name], view)) - len(f"- {view.handle}")
        if size <= room:
            room -= size
        elif size:
            left_out.append(name)
    return left_out
