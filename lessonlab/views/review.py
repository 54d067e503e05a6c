"""Review's items, each as a row and with its evidence, and the net effect of the ticks."""

from rich.console import RenderableType
from rich.text import Text

from lessonlab.advice.check.finding import Finding
from lessonlab.advice.edit.effect import EditEffect
from lessonlab.advice.failures.coverage import FailureRow
from lessonlab.advice.review import Item, Topic
from lessonlab.advice.suggest.suggestion import Suggestion
from lessonlab.study.followed import Followed, latest_breaches
from lessonlab.study.study import Study
from lessonlab.text import count
from lessonlab.views.edit_effect import gain_sentence
from lessonlab.views.elements import QUIET, arrow, line, plain, short, stack
from lessonlab.views.failures import failure_at_a_glance
from lessonlab.views.findings import finding_view
from lessonlab.views.followed import breach_lines, followed_figures
from lessonlab.views.overview import needs_sessions
from lessonlab.views.suggestions import (
    WHOLE_LIBRARY_LABEL,
    outcome_view,
    pair_view,
    suggestion_body,
)
from lessonlab.views.summary import tokens_per_session
from lessonlab.views.tidy import line_label

_HITS_SHOWN = 6
_RULE_CHARACTERS = 600
_NOUNS = {
    Topic.URGENT: ("urgent", "urgent"),
    Topic.BROKEN_RULE: ("broken rule", "broken rules"),
    Topic.DEAD_PATH: ("dead path", "dead paths"),
    Topic.FIX: ("fix", "fixes"),
    Topic.ADVICE: ("to weigh", "to weigh"),
    Topic.FAILURE: ("failure", "failures"),
    Topic.WARNING: ("warning", "warnings"),
    Topic.NOTE: ("note", "notes"),
}
_CLIENTS_OWN = "No lesson is drafted: it would only repeat the client's own error."
_TO_STOP_IT = "With `hold` in its check (press e), our hook stops such a call."


def topic_label(topic: Topic, items: int) -> str:
    return count(items, *_NOUNS[topic])


def item_cells(item: Item) -> list[Text]:
    """Return what an item is about, and what it says."""
    about = short(item.lesson) if item.lesson else line(WHOLE_LIBRARY_LABEL, QUIET)
    match item.source:
        case Suggestion() as suggestion:
            return [about, line_label(suggestion)]
        case Finding(file=file, message=message):
            return [about if "/" in file else line(file), line(message)]
        case Followed(broken=broken, occasions=occasions):
            return [about, line(f"Broken {count(broken, 'time')} of {occasions:,}")]
        case FailureRow(failure=failure):
            return [line(f"in {count(len(failure.sessions), 'session')}"), line(failure.title)]


def item_view(item: Item, study: Study) -> RenderableType:
    """Show the evidence for an item."""
    match item.source:
        case Suggestion(pair=pair) as suggestion if pair:
            return stack(pair_view(pair), plain(suggestion.message), outcome_view(suggestion))
        case Suggestion() as suggestion:
            lesson = study.library.lessons.get(item.lesson)
            rule = lesson.summary[:_RULE_CHARACTERS] if lesson else ""
            return suggestion_body(suggestion, _HITS_SHOWN, rule)
        case Finding() as finding:
            return finding_view(finding)
        case Followed() as followed:
            figures = followed_figures(followed)
            return stack(
                plain(f"Broken {figures['Broken']}. Followed: {figures['Followed']}"),
                plain(_TO_STOP_IT, QUIET),
                breach_lines(latest_breaches(study.occasions[item.lesson], _HITS_SHOWN)),
            )
        case FailureRow() as row:
            why = plain(_CLIENTS_OWN, QUIET) if item.step == "sessions" else None
            return stack(why, failure_at_a_glance(row, len(study.history)))


def net_effect_words(effect: EditEffect) -> str:
    """Say in a line or two what some ticks do together."""
    if not effect.before.sessions:
        return gain_sentence(effect) or "no past session was found to replay. Press i to see why."
    before, after = tokens_per_session(effect.before), tokens_per_session(effect.after)
    tokens = f"still {before}" if before == after else arrow(before, after)
    return f"{tokens} tokens a session. {gain_sentence(effect)}"


def describe_basis(study: Study) -> str:
    """Say what was looked at, and what would let Review find more."""
    if why := needs_sessions(study, in_the_app=True):
        return " ".join(["Broken rules, failures and noisy keywords show in past sessions.", *why])
    basis = f"From {count(len(study.history), 'session')}."
    if study.library.rules and not study.occasions:
        basis += " To see how often a rule is broken, give it a check: press 1, then e on it."
    return basis
