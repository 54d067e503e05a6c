"""The first thing said about a library: what it costs, how much looks right, and what to do."""

from typing import NamedTuple

from rich.text import Text

from lessonlab.advice.diagnosis import Diagnosis, SkillUse, Trouble
from lessonlab.lessons.lesson import stem_of
from lessonlab.study.study import Study
from lessonlab.text import count
from lessonlab.views.elements import NOTE, QUIET, arrow, line
from lessonlab.views.estimates import about_percent, interval, with_interval
from lessonlab.views.summary import injections_per_session, tokens_per_session
from lessonlab.workbench.memory import SinceLastLook


class NextStep(NamedTuple):
    """What is wrong, and its cure."""

    reason: str
    command: str | None = None
    in_the_app: str | None = None
    """How to do the same without leaving the app, if one can."""


_ADD_A_CHECK = NextStep(
    "A check shows whether a section is followed.", "lessonlab expect", "add one (e on a section)"
)
_TIDY = "tick fixes in Review (press 5)"
_HOOK = "try lessonlab's hook (press P)"
_REPAIR = "see why in Review (press 5)"
NEXT_STEPS = {
    Trouble.ERRORS: NextStep("An error keeps lessons from the agent.", "lessonlab check"),
    Trouble.NOTHING_ARRIVES: NextStep(
        "Nothing that this hook injects arrives.", "lessonlab hook install", _HOOK
    ),
    Trouble.OVERLAP_NOISE: NextStep(
        "Most waste is word overlap, not keywords.", "lessonlab hook install", _HOOK
    ),
    Trouble.KEYWORD_NOISE: NextStep("Keywords fire at the wrong moments.", "lessonlab tidy", _TIDY),
    Trouble.BROKEN_LESSONS: NextStep("Some lessons cannot fire.", "lessonlab check", _REPAIR),
    Trouble.SILENCE: NextStep("Most lessons never fire.", "lessonlab tidy", _TIDY),
    Trouble.UNCERTAINTY: NextStep(
        "The estimate is rough.", "lessonlab judge", "judge the lessons (press L)"
    ),
    Trouble.UNUSED_SKILLS: NextStep(
        "Some skills are never invoked.", "lessonlab usage", "reword one (e) or archive it (a)"
    ),
    Trouble.NONE: NextStep("Nothing looks wrong."),
}


def _skills_line(use: SkillUse, sessions: int) -> Text:
    invoked = f"{use.invoked:,} of {count(use.skills, 'skill')}"
    text = Text.assemble((invoked, "bold"), " invoked")
    if use.invoked:
        text.append(f", in {use.sessions:,} of {count(sessions, 'session')}, adding ")
        text.append(f"{use.tokens / sessions:,.0f}", "bold").append(" tokens a session")
    return text


def _clients_line(diagnosis: Diagnosis) -> Text:
    if diagnosis.skill_use:
        return _skills_line(diagnosis.skill_use, diagnosis.sessions)
    if diagnosis.rules:
        return Text(f"Claude Code loads {count(diagnosis.rules, 'rule')} by itself.")
    if diagnosis.sections:
        checks = count(diagnosis.checked, "check")
        return Text.assemble((checks, "bold"), f" on {count(diagnosis.sections, 'section')}")
    return Text("No session had any of these on offer.")


def describe_replay(study: Study, runtimes: list[str]) -> list[str]:
    """Say what the figures are of: the runtimes, if there are lessons to run, and the sessions."""
    noun = "simulated session" if study.workspace.settings.simulated else "session"
    sessions = count(len(study.history), noun)
    return [" + ".join(runtimes), sessions] if runtimes and len(study.library) else [sessions]


def figures_line(diagnosis: Diagnosis) -> Text | None:
    """Sum up the saved library. Return None without sessions."""
    if not diagnosis.sessions:
        return None
    if not diagnosis.is_replayed:
        return _clients_line(diagnosis)
    if not diagnosis.summary.injections_per_session:
        return Text("No lesson is injected in any session.", "bold")
    text = Text.assemble(
        "Would add " if diagnosis.is_guess else "Adds ",
        (tokens_per_session(diagnosis.summary), "bold"),
        f" tokens a session in {injections_per_session(diagnosis.summary)} injections",
    )
    if diagnosis.summary.precision is None:
        return text.append(" · estimating how many are right…", QUIET)
    return (
        text.append(" · ")
        .append(with_interval(diagnosis.summary.precision), "bold")
        .append(" look right")
    )


def draft_line(saved: Diagnosis, drafted: Diagnosis | None) -> Text | None:
    """Sum up the library before and after a draft, which is None while it is replayed."""
    if not saved.sessions:
        return None
    if not saved.is_replayed:
        return _clients_line(drafted or saved)
    after = tokens_per_session(drafted.summary) if drafted else "…"
    text = Text.assemble(
        "Draft: ", (arrow(tokens_per_session(saved.summary), after), "bold"), " tokens a session · "
    )
    is_waiting = drafted is None or drafted.wasted_tokens is None
    precision = drafted.summary.precision if drafted else None
    after = "…" if is_waiting else about_percent(precision)
    text.append(arrow(about_percent(saved.summary.precision), after), "bold")
    if precision:
        text.append(f" ({interval(precision)})")
    return text.append(" look right")


def step_line(diagnosis: Diagnosis, *, in_the_app: bool = False) -> Text | None:
    """Say what is most wrong and what to do about it, if that is known."""
    if diagnosis.trouble:
        step = NEXT_STEPS[diagnosis.trouble]
    elif diagnosis.sections and not diagnosis.checked:
        step = _ADD_A_CHECK
    else:
        return None
    cure = step.command
    if in_the_app and step.in_the_app:
        cure = step.in_the_app
    if cure is None:
        return Text(step.reason)
    return Text.assemble(f"{step.reason} Next: ", (cure, f"bold {NOTE}"))


def news_line(news: SinceLastLook) -> Text:
    """Say what has changed since the last look. A lone lesson is named."""

    def subject(names: list[str], noun: str) -> str:
        return stem_of(names[0]) if len(names) == 1 else count(len(names), noun)

    parts = [count(news.sessions, "new session")] if news.sessions else []
    if news.broken:
        parts.append(f"{subject(news.broken, 'rule')} broken")
    if news.noisier:
        parts.append(f"{subject(news.noisier, 'lesson')} noisier")
    return line(
        f"Since you last looked: {', '.join(parts) or 'no change'}.", NOTE if parts else QUIET
    )
