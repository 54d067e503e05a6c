"""What an edit does to a skill's chance of being picked, or to where a rule loads."""

from collections.abc import Sequence

from rich.text import Text

from lessonlab.advice.client_effect import ClientDiff, PathsDiff
from lessonlab.advice.skill_descriptions import DescriptionDiff
from lessonlab.text import count, percent
from lessonlab.views.edit_effect import rate_change
from lessonlab.views.elements import QUIET, arrow, labelled, line

_Group = Sequence[Text]
"""A line that is always shown, and the examples that follow it if there is room."""


def client_lines(diff: ClientDiff, height: int) -> list[Text]:
    """Show the figures, each with an equal share of `height` lines for its examples."""
    if isinstance(diff, str):
        return [line(diff, QUIET)]
    groups = _paths_groups(diff) if isinstance(diff, PathsDiff) else _description_groups(diff)
    with_examples = sum(len(group) > 1 for group in groups) or 1
    share = max(height - len(groups), 0) // with_examples
    return [text for group in groups for text in group[: 1 + share]]


def _paths_groups(diff: PathsDiff) -> list[_Group]:
    if not diff.sessions:
        return [[labelled("Loads in", "– no session was found")]]
    groups: list[_Group] = [[rate_change("Loads in", diff).append(" sessions", QUIET)]]
    if diff.is_always:
        groups.append([line("With no narrower path, it loads at every start.", QUIET)])
    for word, sessions, files in (
        ("Lost", diff.lost, diff.lost_files),
        ("Gained", diff.gained, diff.gained_files),
        ("Kept", diff.after - diff.gained, diff.kept_files),
    ):
        if files:
            title = labelled(word, f"{count(sessions, 'session')}, by these files")
            groups.append([title, *(_example(f"{uses:,}", file) for file, uses in files)])
    return groups


def _description_groups(diff: DescriptionDiff) -> list[_Group]:
    if not diff.offered:
        return [[line("It was on offer in no past session, so there is no prompt to try.", QUIET)]]
    offered = f"On offer in {count(diff.offered, 'session')}. ~ estimates: the model chooses"
    groups: list[_Group] = [[line(offered, QUIET)]]
    for word, fits in (
        ("Passed over", diff.passed_over),
        ("Invoked", diff.invoked),
        ("Elsewhere", diff.elsewhere),
    ):
        moved = arrow(f"{fits.before:,}", f"{fits.after:,}", tight=True)
        group = [line(f"{word} fits ~{moved} of {count(len(fits.prompts), 'prompt')}", "bold")]
        for prompt, before, after in fits.prompts:
            scores = arrow(percent(before), percent(after), tight=True)
            group.append(_example(f"~{scores}", prompt.text))
        groups.append(group)
    return groups


def _example(figure: str, text: str) -> Text:
    return line("").append(f"{figure:>9} ", QUIET).append_text(line(text))
