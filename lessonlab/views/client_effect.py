"""What an edit does to a skill's chance of being picked, or to where a rule loads."""

from collections.abc import Sequence
from typing import NamedTuple

from rich.text import Text

from lessonlab.advice.client_effect import ClientDiff, Unmeasured
from lessonlab.advice.rule_paths import PathsDiff, Touched
from lessonlab.advice.skill_descriptions import DescriptionDiff, PromptFit, PromptFits
from lessonlab.matching.relevance.score import LIKELY_RIGHT
from lessonlab.text import count, percent, ratio
from lessonlab.views.changes import labelled
from lessonlab.views.elements import BAD, GOOD, QUIET, arrow, line

_ESTIMATE = "~ estimates: the model chooses"
_LABEL_WIDTH = 12
_SCORES_WIDTH = 10


class _Group(NamedTuple):
    """A line that is always shown, and the examples that follow it if there is room."""

    title: Text
    examples: Sequence[Text] = ()


class _Turn(NamedTuple):
    """An example's claim to a line. The groups take turns."""

    rank: int
    group: int


def client_lines(diff: ClientDiff, height: int) -> list[Text]:
    """Its figures, with as many examples as fit in `height` lines."""
    if isinstance(diff, Unmeasured):
        return [line(diff.reason, QUIET)]
    groups = _paths_groups(diff) if isinstance(diff, PathsDiff) else _description_groups(diff)
    turns: list[_Turn] = []
    for number, group in enumerate(groups):
        turns += (_Turn(rank, number) for rank in range(len(group.examples)))
    shown = [turn.group for turn in sorted(turns)[: max(height - len(groups), 0)]]
    lines = []
    for number, group in enumerate(groups):
        lines += [group.title, *group.examples[: shown.count(number)]]
    return lines


# A rule's paths


def _paths_groups(diff: PathsDiff) -> list[_Group]:
    if not diff.sessions:
        return [_Group(labelled("Loads in", "– no session was found"))]
    rates = arrow(percent(ratio(diff.before, diff.sessions)), percent(diff.rate_after))
    summary = labelled("Loads in", f"{rates}  ")
    summary.append(f"+{diff.gained:,} ", GOOD if diff.gained else QUIET)
    summary.append(f"−{diff.lost:,} ", BAD if diff.lost else QUIET)
    summary.append(f"of {count(diff.sessions, 'session')}", QUIET)
    groups = [_Group(summary)]
    if diff.is_always:
        groups.append(_Group(line("With no narrower path, it loads at every start.", QUIET)))
    if diff.lost_files:
        groups.append(_files_group("Lost", diff.lost, diff.lost_files, BAD))
    if diff.gained_files:
        groups.append(_files_group("Gained", diff.gained, diff.gained_files, GOOD))
    if diff.kept_files:
        groups.append(_files_group("Kept", diff.after - diff.gained, diff.kept_files, ""))
    return groups


def _files_group(word: str, sessions: int, files: Sequence[Touched], style: str) -> _Group:
    title = line("").append(f"{word:<10}", "bold").append(count(sessions, "session"), style)
    return _Group(title.append(", by these files", QUIET), list(map(_file_line, files)))


def _file_line(touched: Touched) -> Text:
    return line("").append(f"{touched.sessions:>5,} ", QUIET).append_text(line(touched.file))


# A skill's description


def _description_groups(diff: DescriptionDiff) -> list[_Group]:
    if not diff.offered:
        return [_Group(_titled("On offer").append("– in no session that was found", QUIET))]
    offered = _titled("On offer").append(f"in {count(diff.offered, 'session')}")
    if diff.assumed:
        offered.append(f", {diff.assumed:,} assumed", QUIET)
    if diff.searched < diff.offered:
        offered.append(f", {diff.searched:,} searched", QUIET)
    invoked = _fits_title("Invoked", diff.invoked, "never by the model")
    if diff.by_user:
        invoked.append(f"; {diff.by_user:,} by the user", QUIET)
    passed_over = _fits_title("Passed over", diff.passed_over, "none found")
    return [
        _Group(line(_ESTIMATE, QUIET)),
        _Group(offered),
        _Group(passed_over, _prompt_lines(diff.passed_over)),
        _Group(invoked, _prompt_lines(diff.invoked)),
        _Group(_elsewhere_title(diff.elsewhere), _prompt_lines(diff.elsewhere, is_wanted=False)),
    ]


def _titled(word: str) -> Text:
    return line("").append(f"{word:<{_LABEL_WIDTH}}", "bold")


def _fits_title(word: str, fits: PromptFits, if_empty: str) -> Text:
    if not fits.prompts:
        return _titled(word).append(if_empty, QUIET)
    title = _titled(word).append("fits ").append(_moved(fits), _style(fits.after - fits.before))
    return title.append(f" of {count(len(fits.prompts), 'prompt')}")


def _elsewhere_title(fits: PromptFits) -> Text:
    """It has no colour, since a prompt here may be a false alarm or a find."""
    return _titled("Elsewhere").append(f"fits {_moved(fits)} other prompts")


def _moved(fits: PromptFits) -> str:
    return "~" + arrow(f"{fits.before:,}", f"{fits.after:,}", tight=True)


def _style(gain: int) -> str:
    if not gain:
        return ""
    return GOOD if gain > 0 else BAD


def _gain(fit: PromptFit) -> int:
    """1 if the edit makes the description fit the prompt, and -1 if it stops that."""
    return (fit.after >= LIKELY_RIGHT) - (fit.before >= LIKELY_RIGHT)


def _prompt_lines(fits: PromptFits, *, is_wanted: bool = True) -> list[Text]:
    """Those that the edit tips come first, and then those that the description serves worst."""
    ordered = sorted(fits.prompts, key=lambda fit: (not _gain(fit), fit.before))
    lines = []
    for fit in ordered:
        scores = "~" + arrow(percent(fit.before), percent(fit.after), tight=True)
        style = _style(_gain(fit)) if is_wanted else ""
        text = line("").append(f"{scores:>{_SCORES_WIDTH}} ", style or QUIET)
        lines.append(text.append_text(line(fit.prompt.text)))
    return lines
