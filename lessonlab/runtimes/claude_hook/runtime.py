"""gptme-contrib's match-lessons.py at aabb1db: triggers, descriptors and BM25, behind gates."""

from collections.abc import Iterator

from lessonlab.lessons.files import Files
from lessonlab.matching.corpus import Kind, Piece
from lessonlab.matching.terms import words
from lessonlab.runtimes.claude_code.events import OUTPUT_CHARACTERS, HookEvent, events
from lessonlab.runtimes.claude_code.hook import ClaudeCodeHook, Layout
from lessonlab.runtimes.claude_code.selection import settle
from lessonlab.runtimes.claude_hook import incremental
from lessonlab.runtimes.claude_hook.bm25 import LEAST_Z
from lessonlab.runtimes.claude_hook.descriptors import descriptor_words
from lessonlab.runtimes.claude_hook.installation import COMMAND_MARK, installation_problems
from lessonlab.runtimes.claude_hook.loading import hook_trigger, load_library
from lessonlab.runtimes.claude_hook.selection import rank_steps
from lessonlab.runtimes.interface import Alternative, Scoring
from lessonlab.runtimes.model import (
    Channel,
    Fate,
    FiringTable,
    LoadedLibrary,
    Policy,
    PreviousReplay,
    Problem,
    Replay,
    Rule,
    Trigger,
)
from lessonlab.transcripts.session import Reading, Session, Source, without_reminders
from lessonlab.workspace.root import Workspace
from lessonlab.workspace.wiring import Wiring

_FIELDS_READ = ("file_path", "command", "pattern", "prompt", "query", "url", "description")
_WORDS_SHOWN = 4


class ClaudeHook(ClaudeCodeHook):
    """It also fires on shared words, and reads the start of the latest tool result."""

    command_mark = COMMAND_MARK
    layout = Layout(
        opening="## Matched Lessons (auto-injected)\n\n", separator="\n\n", closing="\n"
    )
    channels = (
        Channel.KEYWORD,
        Channel.PATTERN,
        Channel.SKILL_NAME,
        Channel.DESCRIPTOR,
        Channel.BM25,
    )
    gates_by_category = True
    gates_by_harness = True
    patterns_ignore_case = False
    reads_cursor_rules = False
    refuses_tabs = True
    writes_trajectories = True
    never_reads = (Source.AGENT,)
    unread = {
        Source.AGENT: "the agent's own words, which {name} never reads",
        Source.TOOL_INPUT: "tool input that {name} does not read (another tool or field)",
        Source.TOOL_OUTPUT: (
            "tool output that {name} does not read "
            f"(it reads {OUTPUT_CHARACTERS} characters of the latest, at the next tool call)"
        ),
    }
    held_back = {
        **ClaudeCodeHook.held_back,
        Fate.CATEGORY: "the session's category is not among its session_categories",
        Fate.HARNESS: "its metadata.harness does not list claude-code",
    }

    def problems(self, workspace: Workspace) -> Iterator[Problem]:
        yield from super().problems(workspace)
        by_command = {handler.command: handler for handler in self.handlers(workspace)}
        for handler in by_command.values():
            yield from installation_problems(handler, workspace.root)

    def left_out(self, workspace: Workspace) -> Iterator[str]:
        if (workspace.root / "state/lesson-predictions").exists():
            yield "The hook also injects predicted lessons, which replays leave out."

    def load(self, files: Files) -> LoadedLibrary:
        workspace = files.workspace
        loaded = load_library(self.name, files)
        loaded.policy = Policy(
            enabled=not self.is_disabled(workspace),
            category=self.category_setting(workspace),
        )
        return loaded

    def trigger(self, channel: Channel, text: str) -> Trigger:
        return hook_trigger(channel, text)

    def _pieces(self, session: Session | Reading, wiring: Wiring) -> list[Piece]:
        found = map(_piece, events(session, wiring))
        return [piece for piece in found if piece.text.strip()]

    def characters_read(self, session: Session, wiring: Wiring) -> dict[int, int]:
        outputs = (event.latest_output for event in events(session, wiring))
        return {output.part_id: len(output.text) for output in outputs if output}

    def select(self, replay: Replay) -> FiringTable:
        ranking = rank_steps(replay) if replay.explain else incremental.shortlist_steps(replay)
        return settle(replay, ranking.rows.copy(), limit_first=True)

    def select_again(self, replay: Replay, earlier: PreviousReplay) -> FiringTable:
        return self.select(replay) if replay.explain else incremental.select_again(replay, earlier)

    def alternatives(self, policy: Policy, used: set[tuple[Kind, Channel]]) -> list[Alternative]:
        found = super().alternatives(policy, used)
        if any(channel is Channel.BM25 for _, channel in used):
            for z, more in ((LEAST_Z + 1, "more"), (LEAST_Z + 2, "much more")):
                description = f"raise the BM25 threshold to z ≥ {z:g}"
                wording = f"ask for {more} word overlap"
                found.append(Alternative(description, policy._replace(least_z=z), wording=wording))
        return found

    def reasons(self, rule: Rule, scoring: Scoring) -> list[str]:
        found = super().reasons(rule, scoring)
        if Channel.DESCRIPTOR.is_among(scoring.channels):
            shared = _descriptor_words_in(scoring.window.text, rule)
            found.append(f"descriptor:{','.join(sorted(shared))}")
        if Channel.BM25.is_among(scoring.channels):
            longest = _longest_first(_bm25_words_in(scoring.window.text, rule))[:_WORDS_SHOWN]
            found.append(f"bm25:{scoring.bm25:.2f} ({', '.join(longest)})")
        return found

    def shared_words(self, rule: Rule, text: str, channels: int) -> list[str]:
        if Channel.DESCRIPTOR.is_among(channels):
            return _longest_first(_descriptor_words_in(text, rule))
        return _longest_first(_bm25_words_in(text, rule))


def _descriptor_words_in(text: str, rule: Rule) -> set[str]:
    return set(descriptor_words(text)) & set().union(*rule.descriptors)


def _bm25_words_in(text: str, rule: Rule) -> set[str]:
    return set(words(text)) & set(rule.document)


def _longest_first(shared: set[str]) -> list[str]:
    return sorted(shared, key=lambda word: (-len(word), word))


def _piece(event: HookEvent) -> Piece:
    text = event.part.text
    sources = [(0, int(event.part.source))]
    if event.tool:
        arguments = event.part.arguments or {}
        text = " ".join(filter(None, map(arguments.get, _FIELDS_READ)))
    if event.latest_output and (output := without_reminders(event.latest_output.text)):
        sources.append((len(without_reminders(text)), Source.TOOL_OUTPUT))
        text = f"{text}\n{output}"
    return event.piece(without_reminders(text), sources)
