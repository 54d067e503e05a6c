"""One session replayed step by step, with the reasons."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from lessonlab.matching.corpus import Array, Kind
from lessonlab.matching.pattern_guard import Span
from lessonlab.matching.queries import Query, finder
from lessonlab.matching.search import find_hits
from lessonlab.matching.terms import words
from lessonlab.replay.survey import all_pieces, flat_corpus
from lessonlab.runtimes.claude_hook.word_overlap import descriptor_words
from lessonlab.runtimes.gptme.runtime import window_opens
from lessonlab.runtimes.hook_events import LIMITS, PAUSE_SECONDS, output_start
from lessonlab.runtimes.model import Channel, Fate, Replay, Rule
from lessonlab.runtimes.registry import RUNTIMES, Snapshot
from lessonlab.transcripts.session import Message, Part, Session, Source

_HELD_BACK = {
    Fate.ALREADY_INJECTED: "it was already injected",
    Fate.STEP_LIMIT: f"others outranked it ({LIMITS[0]} a prompt, {LIMITS[1]} a tool call)",
    Fate.SESSION_LIMIT: "the session's limit of lessons was reached",
    Fate.TURN_LIMIT: "the turn's limit of lessons was reached",
    Fate.PAUSE: f"the hook was in its {PAUSE_SECONDS} s pause after an injection",
    Fate.CATEGORY: "the session's category is not among its session_categories",
    Fate.HARNESS: "its metadata.harness does not list claude-code",
    Fate.HOLDOUT: "it is on the holdout list",
    Fate.RUNTIME_OFF: "the runtime injects nothing: it is switched off, or a file crashes it",
}
_ALWAYS_UNREAD = {
    Source.USER: "a prompt that no step reads",
    Source.SCAFFOLD: "scaffold or a system reminder, which is not read",
    Source.LESSON: "an injected lesson, which is not read",
}


@dataclass(frozen=True)
class Firing:
    line: int
    lesson: str
    point: str
    score: float
    tokens: int
    matched_by: list[str]
    held_back: str | None


@dataclass(frozen=True)
class Passage:
    """A part of the session. The first `read` characters are the ones that the runtime reads."""

    line: int
    source: Source
    tool: str
    text: str
    read: int
    hits: list[Span]


def unread_phrase(runtime: str, source: Source) -> str:
    return RUNTIMES[runtime].unread.get(source) or _ALWAYS_UNREAD[source]


def point_name(kind: int) -> str:
    return ("UserPromptSubmit", "PreToolUse", "STEP_PRE")[kind]


def matched_by(rule: Rule, text: str, tools: set[str], channels: int, overlap: float) -> list[str]:
    lowered = text.lower()
    reasons = [
        trigger.label
        for trigger in rule.triggers
        if (trigger.query.texts[0] in tools and trigger.channel is Channel.TOOL)
        or finder(trigger.query).holds(lowered)
    ]
    if channels >> Channel.DESCRIPTOR & 1:
        shared = set(descriptor_words(text)) & set().union(*rule.descriptors)
        reasons.append(f"descriptor:{','.join(sorted(shared))}")
    if channels >> Channel.SEMANTIC & 1:
        shared = set(words(text)) & set(rule.document)
        reasons.append(f"bm25:{overlap:.2f} ({', '.join(sorted(shared, key=_longest)[:4])})")
    return reasons


def _longest(word: str) -> tuple[int, str]:
    return -len(word), word


class Timeline:
    def __init__(
        self, snapshot: Snapshot, runtime: str, session: Session, category: str | None
    ) -> None:
        self.snapshot, self.session, self.category = snapshot, session, category
        self.runtime, self.loaded = RUNTIMES[runtime], snapshot.loaded(runtime)
        self._pieces = self.runtime.pieces(session, snapshot.workspace.hook_matcher)
        self._corpus = self.runtime.corpus([self._pieces])
        self._hits = find_hits(self._corpus, self.loaded.queries)
        replay = Replay(self.loaded, self._corpus, list(self._hits.values()), [category], True)
        self.firings = self._explain(self.runtime.select(replay))

    @property
    def steps(self) -> int:
        return sum(p.kind == Kind.REPLY or not self._corpus.windowed for p in self._pieces)

    @property
    def injections(self) -> list[Firing]:
        return [firing for firing in self.firings if not firing.held_back]

    def _explain(self, fired: Array) -> list[Firing]:
        """A lesson is reported once for each reason that holds it back."""
        firings, told = [], set()
        positions = [piece.position for piece in self._pieces]
        lesson_steps = sorted(set(fired["step"][fired["fate"] == Fate.INJECTED].tolist()))
        for step, number, score, overlap, channels, fate in fired.tolist():
            if (number, fate) in told:
                continue
            told.add((number, fate))
            rule, piece = self.loaded.rules[number], self._pieces[step]
            opens = step
            if self._corpus.windowed:
                opens = window_opens(positions, 0, step, [at for at in lesson_steps if at < step])
            tools = {tool.lower() for earlier in self._pieces[opens:step] for tool in earlier.tools}
            text = self._corpus.step_text(step, opens)
            reasons = matched_by(rule, text, tools, channels, overlap)
            place = piece.line, rule.name, point_name(piece.kind)
            tokens = self.loaded.tokens[rule.name]
            firings.append(Firing(*place, round(score, 3), tokens, reasons, _HELD_BACK.get(fate)))
        return firings

    @cached_property
    def passages(self) -> list[Passage]:
        reached = zip(self._pieces, self._corpus.pieces["reach"].tolist(), strict=True)
        lines = {piece.line for piece, reach in reached if reach >= 0}
        outputs = self._outputs_read()
        fired = [query for query, hits in self._hits.items() if len(hits)]
        return [
            self._passage(message, part, message.line in lines, outputs, fired)
            for message in self.session.messages
            for part in message.parts
            if part.text.strip()
        ]

    def _outputs_read(self) -> set[int]:
        """The ids of the parts that some step reads as the latest tool result."""
        marked = (piece for piece in self._pieces if piece.sources)
        lines = {piece.line for piece in marked if piece.sources[-1][1] == Source.TOOL_OUTPUT}
        read, latest = set(), None
        for message in self.session.messages:
            for part in message.parts:
                if part.source is Source.TOOL_INPUT and message.line in lines:
                    read.add(id(latest))
                elif output_start(part):
                    latest = part
        return read

    def _passage(
        self, message: Message, part: Part, in_a_step: bool, outputs: set[int], fired: list[Query]
    ) -> Passage:
        size = 0
        if part.source is Source.TOOL_OUTPUT:
            size = len(output_start(part)) if id(part) in outputs else 0
        elif in_a_step and (self._corpus.windowed or message.prompt or part.tool):
            size = len(part.text)
        lowered = part.text[:size].lower()
        queries = fired if size and len(lowered) == size else []
        spans = sorted(filter(None, (finder(query).span(lowered) for query in queries)))
        return Passage(message.line, part.source, part.tool, part.text, size, spans)

    def why(self, name: str) -> str:
        """Why a lesson fires in this session, or why not."""
        runtime = self.runtime.name
        if skip := self.snapshot.why_silent(runtime, name):
            return f"{runtime} cannot match it: {skip.reason}."
        own = [firing for firing in self.firings if firing.lesson == name]
        if fired := next((firing for firing in own if not firing.held_back), None):
            return f"It fires at line {fired.line}, by {', '.join(fired.matched_by)}."
        if own:
            cause = "; later, ".join(str(firing.held_back) for firing in own)
            return f"It scores at line {own[0].line} ({', '.join(own[0].matched_by)}), but {cause}."
        rule = self.loaded.rules[self.loaded.numbers[name]]
        return self._why_no_match(rule)

    def _why_no_match(self, rule: Rule) -> str:
        corpus = flat_corpus([list(all_pieces(self.session))])
        hits = find_hits(corpus, [trigger.query for trigger in rule.triggers])
        for trigger in rule.triggers:
            if len(pieces := hits[trigger.query] // 2):
                sources = Counter(corpus.sources[pieces, 2].tolist())
                places = (unread_phrase(self.runtime.name, Source(s)) for s in sources)
                line = corpus.pieces["line"][pieces[0]]
                return f'"{trigger.text}" occurs (line {line}) only in {", and in ".join(places)}.'
        overlap = ", and it shares too few words with any step" if self.runtime.word_overlap else ""
        return f"None of its triggers occurs anywhere in this session{overlap}."
