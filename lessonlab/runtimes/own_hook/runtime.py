"""lessonlab's own hook: triggers as they are written, and relevance above a threshold."""

from collections.abc import Iterator

import msgspec
import numpy as np

from lessonlab.hook import moments, output
from lessonlab.hook.event import BATCH
from lessonlab.hook.output import ROOM
from lessonlab.hook.selection import CODEX
from lessonlab.hook.state import read_log
from lessonlab.lessons.files import Files
from lessonlab.matching.arrays import PieceNumbers, RuleNumbers
from lessonlab.matching.corpus import Kind, Piece
from lessonlab.runtimes.claude_code.hook import ClaudeCodeHook, Layout
from lessonlab.runtimes.gptme.loading import gptme_trigger
from lessonlab.runtimes.interface import Alternative, Scoring
from lessonlab.runtimes.model import (
    Arrivals,
    Channel,
    Fate,
    FiringTable,
    LoadedLibrary,
    LoggedFacts,
    Policy,
    Problem,
    Replay,
    Rule,
    Trigger,
)
from lessonlab.runtimes.own_hook import replaying
from lessonlab.runtimes.own_hook.loading import load_library, settings_of
from lessonlab.runtimes.own_hook.registration import registration_problems, served_workspace
from lessonlab.runtimes.own_hook.steps import Step, steps
from lessonlab.transcripts.session import Delivery, Reading, Session, Source
from lessonlab.workspace.codex_settings import own_codex_hooks
from lessonlab.workspace.local_settings import is_own_command
from lessonlab.workspace.root import Workspace
from lessonlab.workspace.settings import LEAST_THRESHOLD, HookValue
from lessonlab.workspace.wiring import ToolFilter, Wiring

_THRESHOLD_STEPS = (-0.1, 0.1, 0.2)
_UUID_CHARACTERS = 36
"""A rollout's name ends with the id that Codex gives a hook."""
_POINT_SETTINGS = {Kind.PROMPT: "on_prompt", Kind.TOOL: "after_tool"}


class OwnHook(ClaudeCodeHook):
    """It matches after a tool call and not before, has no pause, and sends only what fits."""

    layout = Layout(opening=output.OPENING, separator="")
    usual_wiring = Wiring(tools=(ToolFilter(""),))
    tool_point = "PostToolUse"
    channels = (Channel.KEYWORD, Channel.PATTERN, Channel.SKILL_NAME, Channel.RELEVANCE)
    places = None
    has_settings = True
    follows_compactions = True
    gates_by_category = True
    gates_by_harness = True
    reads_cursor_rules = False
    never_reads = (Source.AGENT,)
    unread = {
        Source.AGENT: "the agent's own words, which {name} never reads",
        Source.TOOL_INPUT: "the input of a call that {name} was not run after",
        Source.TOOL_OUTPUT: (
            "tool output that {name} does not read "
            f"(it reads errors, and the first {moments.RESULT_CHARACTERS:,} characters of a result)"
        ),
    }
    held_back = {
        Fate.STEP_LIMIT: f"better lessons filled the output's {output.OUTPUT_LIMIT:,} characters",
        Fate.BUDGET: "the session's token budget was spent",
        Fate.WITHHELD: "dropout withheld it",
        Fate.CATEGORY: "the session's category is not among its session_categories",
        Fate.HARNESS: "its metadata.harness does not list this client",
    }

    def is_run_by(self, command: str) -> bool:
        return is_own_command(command)

    def is_set_up(self, workspace: Workspace) -> bool:
        return self.serves(workspace, self.harness) or self.serves(workspace, CODEX)

    def serves(self, workspace: Workspace, harness: str) -> bool:
        if harness == CODEX:
            return bool(own_codex_hooks(workspace.root))
        return harness == self.harness and bool(self.handlers(workspace))

    def problems(self, workspace: Workspace) -> Iterator[Problem]:
        yield from super().problems(workspace)
        yield from registration_problems(workspace, self.handlers(workspace))

    def wiring(self, workspace: Workspace) -> Wiring:
        events = {each.event for each in workspace.claude.handlers if is_own_command(each.command)}
        return super().wiring(workspace)._replace(on_batches=not events or BATCH in events)

    def logged_facts(self, workspace: Workspace, session: Session) -> LoggedFacts:
        if session.harness == CODEX:
            log = read_log(str(workspace.state), session.id[-_UUID_CHARACTERS:])
        else:
            log = read_log(str(served_workspace(workspace).state), session.id)
        if log is None:
            return LoggedFacts()
        withheld = frozenset(draw["lesson"] for draw in log["draws"] if draw["withheld"])
        return LoggedFacts(withheld, log.get("blind_at"))

    def load(self, files: Files) -> LoadedLibrary:
        workspace = files.workspace
        loaded = load_library(self.name, files, is_installed=self.is_set_up(workspace))
        loaded.policy = Policy(
            enabled=not self.is_disabled(workspace),
            category=self.category_setting(workspace),
            hook=settings_of(files),
        )
        return loaded

    def trigger(self, channel: Channel, text: str) -> Trigger:
        return gptme_trigger(channel, text)

    def _pieces(self, session: Session | Reading, wiring: Wiring) -> list[Piece]:
        return list(map(Step.piece, steps(session, wiring)))

    def characters_read(self, session: Session, wiring: Wiring) -> dict[int, int]:
        read = {}
        for step in steps(session, wiring):
            result = step.part
            if result.call:
                read[id(result.call)] = len(result.call.text)
            if step.moment.seen:
                most = len(result.text) if result.failed else moments.RESULT_CHARACTERS
                read[id(result)] = min(len(result.text), most)
        return read

    def select(self, replay: Replay) -> FiringTable:
        return replaying.select(replay)

    def arrivals(self, loaded: LoadedLibrary, steps: PieceNumbers, rules: RuleNumbers) -> Arrivals:
        return Arrivals(np.full(len(rules), Delivery.WHOLE, np.uint8), loaded.rule_tokens[rules])

    def delivered(self, loaded: LoadedLibrary, injected: FiringTable) -> Arrivals:
        arrivals = super().delivered(loaded, injected)
        pointers = np.array([rule.facts.pointer_tokens for rule in loaded.rules if rule.facts], int)
        tokens = np.where(injected["as_pointer"], pointers[injected["rule"]], arrivals.tokens)
        missed = np.array([rule.facts.missed_tokens for rule in loaded.rules if rule.facts], int)
        is_breach = injected["channels"] == 1 << Channel.CHECK
        return arrivals._replace(tokens=tokens + is_breach * missed[injected["rule"]])

    def too_long(self, loaded: LoadedLibrary, lesson: str) -> str | None:
        """Say why only a pointer is sent, unless it is a long skill, for which that is meant."""
        rule = loaded.rule(lesson)
        if rule and rule.facts and rule.facts.length > ROOM and not rule.facts.is_long_skill:
            return f"it is over {ROOM:,} characters long, so {self.name} sends only a pointer to it"
        return None

    def alternatives(self, policy: Policy, used: set[tuple[Kind, Channel]]) -> list[Alternative]:
        return list(self._alternatives(policy, used))

    def _alternatives(
        self, policy: Policy, used: set[tuple[Kind, Channel]]
    ) -> Iterator[Alternative]:
        settings = policy.hook
        for kind, channel in sorted(used):
            key = _POINT_SETTINGS.get(kind)
            if key and channel.label in getattr(settings, key):
                others = tuple(label for label in getattr(settings, key) if label != channel.label)
                changed = policy._replace(hook=msgspec.structs.replace(settings, **{key: others}))
                yield self._without(kind, channel, changed)._replace(settings={key: others})
        for step in _THRESHOLD_STEPS:
            threshold = round(settings.threshold + step, 2)
            if LEAST_THRESHOLD <= threshold <= 1:
                verb = "raise" if step > 0 else "lower"
                description = f"{verb} the relevance threshold to {threshold:g}"
                yield _with_setting(policy, "threshold", threshold, description)
        if not settings.trigger_floor:
            description = f"ignore a trigger's hit below a relevance of {LEAST_THRESHOLD:g}"
            yield _with_setting(policy, "trigger_floor", LEAST_THRESHOLD, description)
        if not settings.pointers:
            yield _with_setting(policy, "pointers", True, "send long skills as pointers")
        if budget := settings.budget // 2:
            yield _with_setting(
                policy, "budget", budget, f"a budget of {budget:,} tokens a session"
            )

    def reasons(self, rule: Rule, scoring: Scoring) -> list[str]:
        open_triggers = tuple(t for t in rule.triggers if t.channel.is_among(scoring.channels))
        found = super().reasons(rule._replace(triggers=open_triggers), scoring)
        if Channel.RELEVANCE.is_among(scoring.channels):
            found.append(f"relevance:{scoring.bm25:.2f}")
        if Channel.CHECK.is_among(scoring.channels):
            found.append(Channel.CHECK.label)
        return found


def _with_setting(policy: Policy, key: str, value: HookValue, description: str) -> Alternative:
    """A policy with one key of `[hook]` changed."""
    settings = msgspec.structs.replace(policy.hook, **{key: value})
    return Alternative(description, policy._replace(hook=settings), {key: value})
