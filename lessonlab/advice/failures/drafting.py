"""Drafts and plans a lesson from a recurring failure, or from one step of a transcript."""

import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from lessonlab.advice.failures.coverage import TOO_LATE, failure_with_id, recurring_failures
from lessonlab.advice.failures.vocabulary import (
    UNNAMED,
    SafeWords,
    as_code,
    as_rule,
    committable,
    committable_error,
    keyword_in,
)
from lessonlab.changes.authoring import new_lesson
from lessonlab.changes.plan import Plan
from lessonlab.changes.promote import SOUL
from lessonlab.changes.scenario_edits import add_scenario, scenario_file
from lessonlab.errors import LabError
from lessonlab.lessons.lesson import stem_of
from lessonlab.matching.relevance.words import word_terms
from lessonlab.replay.calls.actions import SCRIPT, ParsedCall
from lessonlab.replay.calls.causes import FailureKind, general_form
from lessonlab.replay.calls.recorder import Occurrence, Recorder
from lessonlab.replay.failures import LEAST_SESSIONS, Failure
from lessonlab.replay.searcher import queries_for
from lessonlab.replay.session_names import SessionLine
from lessonlab.runtimes.model import Channel
from lessonlab.runtimes.registry import RUNTIMES
from lessonlab.scenarios.files import LessonNames, read_scenarios, scenario_from
from lessonlab.scenarios.suite import fires_in
from lessonlab.study.study import Study
from lessonlab.text import count, one_line
from lessonlab.transcripts.masking import masked
from lessonlab.transcripts.session import Part, Session, Source

_SESSIONS_READ = 50
_WORDS_IN_NAME = 7
_STEP_CHARACTERS = 300
_TELLING_WORDS = 3
_STEP_ROLES = {Source.USER: "user", Source.AGENT: "assistant", Source.TOOL_OUTPUT: "tool"}
FAILURES_FILE = "failures.yaml"


Subject = Literal["error", "output", "command", "prompt", "given"]


class DraftedKeyword(NamedTuple):
    """A keyword, with the sessions that it matches under the runtime in use."""

    keyword: str
    on: Subject
    sessions: int
    failing: int | None = None
    """Those of them that have the failure, if the draft is of one."""
    in_time: int | None = None
    """Those in which it matches before the failing call."""


class ScenarioMessage(NamedTuple):
    """A message of a scenario."""

    role: str
    text: str


@dataclass(frozen=True)
class LessonDraft:
    """A lesson and its scenario, not yet planned. Edit it with `dataclasses.replace`."""

    title: str
    symptom: str
    rule: str
    """Empty if history shows no remedy. The lesson then gets the template's placeholder."""
    keywords: tuple[str, ...]
    turns: tuple[ScenarioMessage, ...]
    triggers: tuple[DraftedKeyword, ...]
    notes: tuple[str, ...] = ()
    failure: Failure | None = None
    error_is_unseen: bool = False
    """The runtime in use does not read this error, so SOUL.md may be the better place."""
    is_quoted: bool = False
    """It holds masked text of one transcript, which the user must see before it is written."""
    left_out: tuple[str, ...] = ()
    """The words of a failure that are not known to be harmless."""

    @property
    def keyword(self) -> str:
        """The first keyword, or empty."""
        return next(iter(self.keywords), "")

    @property
    def name(self) -> str:
        """A name to offer, from the first keyword."""
        return "-".join(re.findall(r"[^\W_]+", self.keyword.lower())[:_WORDS_IN_NAME])


def draft_from(
    study: Study, source: str, open_session: Callable[[str], Session], *, share: bool = False
) -> LessonDraft:
    """Draft a lesson from a failure's id, or from SESSION:LINE."""
    if ":" not in source:
        failure = failure_with_id(recurring_failures(study.history), source)
        return draft_from_failure(study, failure, share=share)
    place = SessionLine.parse(source)
    return draft_from_step(study, open_session(place.session), place.line)


def with_keywords(study: Study, draft: LessonDraft, keywords: Sequence[str]) -> LessonDraft:
    """Put the user's keywords in place of the proposed ones, and replay them."""
    triggers = tuple(_replay_keyword(study, text, "given", draft.failure) for text in keywords)
    return replace(draft, keywords=tuple(keywords), triggers=triggers)


def _replay_keyword(
    study: Study, keyword: str, on: Subject, failure: Failure | None
) -> DraftedKeyword:
    """Count the sessions that a keyword matches, and those in which it comes before a failure."""
    pieces = study.searcher.pieces(queries_for(Channel.KEYWORD, [keyword]))
    sessions = int(((pieces >= 0) & study.history.counted).sum())
    if failure is None:
        return DraftedKeyword(keyword, on, sessions)
    failing = failure.sessions[pieces[failure.sessions] >= 0].tolist()
    in_time = 0
    for session in failing:
        # Under a windowed runtime, the step comes after the piece that it reads.
        steps = study.history.steps_reading(session, int(pieces[session]))
        in_time += bool(steps) and failure.comes_after(session, steps[0])
    return DraftedKeyword(keyword, on, sessions, len(failing), in_time)


def draft_from_failure(study: Study, failure: Failure, *, share: bool = False) -> LessonDraft:
    """Draft from the general form. Without `share`, only words known to be harmless are used."""
    words = SafeWords(study.library, allows_all=share)
    if not failure.is_mistake:
        return _about_a_call(study, failure, words)
    texts = [example.raw_texts for example in failure.examples(_SESSIONS_READ)]
    whole_error = committable_error(failure.cause.form, texts)
    error = words.known_part(whole_error)
    action = _action(failure, words)
    whole_rule = _rule(failure)
    keyword = _keyword(error, whole_error)
    unseen = _why_unseen(study, failure, keyword or keyword_in(whole_error))
    notes = [unseen or TOO_LATE]
    if failure.raw_names:
        notes.append(
            "The names in the error are left out. Add one to the rule if it is not private."
        )
    return LessonDraft(
        title=f"Avoid “{keyword or error}” from {action}",
        symptom=f"{as_code(action)} fails with “{error}”.",
        rule="" if words.unknown_in(whole_rule) else whole_rule,
        keywords=(keyword,) if keyword else (),
        turns=(*_call_turns(action), ScenarioMessage("tool", error)),
        triggers=(_replay_keyword(study, keyword, "error", failure),) if keyword else (),
        notes=tuple(notes),
        failure=failure,
        error_is_unseen=bool(unseen),
        left_out=_unknown(words, whole_error, failure.action, whole_rule),
    )


def _action(failure: Failure, words: SafeWords) -> str:
    is_private = words.unknown_in(failure.action) or committable(failure.action) != failure.action
    return UNNAMED if is_private else failure.action


def _unknown(words: SafeWords, *texts: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(word for text in texts for word in words.unknown_in(masked(text))))


def _keyword(error: str, whole_error: str) -> str:
    """Make a keyword of an error's known words. Empty if too little is left."""
    keyword = keyword_in(error)
    is_whole = keyword == keyword_in(whole_error)
    return keyword if is_whole or len(word_terms(keyword)) >= _TELLING_WORDS else ""


def _why_unseen(study: Study, failure: Failure, keyword: str) -> str:
    """Say so if the runtime reads the error in under half of the failure's sessions."""
    if not keyword:
        return ""
    sessions = failure.sessions.tolist()
    unseen = len(sessions) - (_replay_keyword(study, keyword, "error", failure).failing or 0)
    if 2 * unseen <= len(sessions):
        return ""
    runtimes = sorted({study.history.sessions[number].runtime for number in sessions})
    why = "; ".join(RUNTIMES[name].why_unread(Source.TOOL_OUTPUT) for name in runtimes)
    return (
        f"{' and '.join(runtimes)} cannot see this error in {unseen:,} of "
        f"{count(len(sessions), 'session')}: it is {why}. "
        f"A rule in {SOUL} is always read, and `lessonlab promote` moves this one there."
    )


def _about_a_call(study: Study, failure: Failure, words: SafeWords) -> LessonDraft:
    """Draft from a rejection or a red check, which has no error to match, only the call."""
    action = _action(failure, words)
    turns = _call_turns(action)
    title = committable(failure.title)
    return LessonDraft(
        title=f"Before {action or 'going on'}",
        symptom=f"{words.known_part(title)}.",
        rule="",
        keywords=(action,) if turns else (),
        turns=turns,
        triggers=(_replay_keyword(study, action, "command", failure),) if turns else (),
        notes=(TOO_LATE,) if turns else (),
        failure=failure,
        left_out=_unknown(words, title),
    )


def _call_turns(action: str) -> tuple[ScenarioMessage, ...]:
    """Make a command a scenario's message. Other tools, named with capitals or `_`, have none."""
    is_command = action.islower() and "_" not in action and action not in (SCRIPT, UNNAMED)
    return (ScenarioMessage("command", action),) if is_command else ()


def is_clients_own(failure: Failure) -> bool:
    """Tell whether a client's own tool refused the calls, over nothing that is the project's."""
    action = failure.action
    is_own_tool = not (_call_turns(action) or action in (SCRIPT, UNNAMED) or "mcp_" in action)
    return is_own_tool and failure.is_mistake and not failure.raw_names


def _rule(failure: Failure) -> str:
    """Word the commonest remedy, unless that would only repeat what the error tells the agent."""
    if is_clients_own(failure):
        return ""
    recurring = (found.remedy for found in failure.recoveries if found.sessions >= LEAST_SESSIONS)
    return next(filter(None, map(as_rule, recurring)), "")


def draft_from_step(study: Study, session: Session, line: int) -> LessonDraft:
    """Draft from the failed call at a line, or else from its text."""
    recorder = Recorder()
    for message in session.messages:
        recorder.note(message)
    for found in recorder.finish().occurrences:
        if found.cause.sort is FailureKind.MISTAKE and line in (found.line, found.result_line):
            return _from_one_failure(study, found)
    parts = [part for message in session.messages if message.line == line for part in message.parts]
    telling = [part for part in parts if part.text.strip()]
    if not telling:
        raise LabError(f"Line {line} of {session.id} holds no prompt, reply, call or result.")
    calls = (part for part in telling if part.source is Source.TOOL_INPUT)
    return _from_one_part(study, next(calls, telling[0]))


def _from_one_failure(study: Study, found: Occurrence) -> LessonDraft:
    error = committable_error(found.cause.form, [found.story])
    turns = (*_call_turns(found.action), ScenarioMessage("tool", error))
    symptom = f"{as_code(found.action)} fails with “{error}”."
    rule = as_rule(found.remedy)
    return _quoting(study, keyword_in(error), "error", symptom, rule, turns)


def _from_one_part(study: Study, part: Part) -> LessonDraft:
    if part.source is Source.TOOL_INPUT:
        action = ParsedCall(part)
        text = _masked_start(action.script or action.shown)
        turns = (ScenarioMessage("command", text),)
        is_command = bool(_call_turns(action.programs[0])) and action.programs[0] in text
        keyword = action.programs[0] if is_command else ""
        return _quoting(study, keyword, "command", f"About to run “{text}”.", "", turns)
    text = _masked_start(part.text)
    turns = (ScenarioMessage(_STEP_ROLES.get(part.source, "user"), text),)
    keyword = keyword_in(general_form(text, set()).form)
    on: Subject = "output" if part.source is Source.TOOL_OUTPUT else "prompt"
    return _quoting(study, keyword, on, f"Text such as “{text}”.", "", turns)


def _masked_start(text: str) -> str:
    return one_line(masked(text.strip(), _STEP_CHARACTERS))


def _quoting(
    study: Study,
    keyword: str,
    on: Subject,
    symptom: str,
    rule: str,
    turns: tuple[ScenarioMessage, ...],
) -> LessonDraft:
    return LessonDraft(
        title=f"Avoid “{keyword}”" if keyword and on == "error" else "",
        symptom=symptom,
        rule=rule,
        keywords=(keyword,) if keyword else (),
        turns=turns,
        triggers=(_replay_keyword(study, keyword, on, None),) if keyword else (),
        is_quoted=True,
    )


def plan_lesson(plan: Plan, name: str, draft: LessonDraft, runtime: str) -> str:
    """Plan a drafted lesson, and return its full name. Scenarios run under `runtime`."""
    if not draft.keywords:
        raise LabError("Nothing in it is general enough for a trigger. Give a keyword.")
    lesson = new_lesson(plan, name, draft.keywords, draft.title, draft.rule, draft.symptom)
    plan.notes += draft.notes
    if not draft.rule.strip():
        plan.notes.append(f"History shows no remedy to draft a rule from. Write one in {lesson}.")
    heading = {"id": _free_id(plan, stem_of(lesson)), "name": draft.title or stem_of(lesson)}
    ending = {
        "expected_lessons": [LessonNames(plan.snapshot.library).portable(lesson)],
        "partial": True,
        "tags": ["failure"],
    }
    for turns in _tellings(draft):
        fields = heading | {"messages": [turn._asdict() for turn in turns]} | ending
        if fires_in(scenario_from(fields), lesson, plan.snapshot, runtime):
            add_scenario(plan, scenario_file(plan, FAILURES_FILE), fields)
            if turns != draft.turns:
                plan.notes.append(
                    f"Under {runtime} the step itself does not fire the lesson, "
                    "so the scenario is a prompt that mentions it."
                )
            return lesson
    plan.notes.append(f"No scenario is written: {runtime} does not inject {lesson} on its keyword.")
    return lesson


def _tellings(draft: LessonDraft) -> Iterator[tuple[ScenarioMessage, ...]]:
    """Yield the step as it happened, and then as a prompt, which every runtime reads."""
    if draft.turns:
        yield draft.turns
        yield (ScenarioMessage("user", draft.turns[-1].text),)
    yield (ScenarioMessage("user", draft.keyword.replace("*", "")),)


def _free_id(plan: Plan, stem: str) -> str:
    taken = {scenario.id for scenario in read_scenarios(plan.workspace).scenarios}
    numbered = (f"{stem}-{number}" for number in itertools.count(2))
    return next(free for free in itertools.chain([stem], numbered) if free not in taken)
