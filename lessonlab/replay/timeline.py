"""One session replayed step by step, with the reasons."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

from lessonlab.matching.hits import pieces_hit
from lessonlab.matching.queries import Query, finder
from lessonlab.matching.search import find_hits
from lessonlab.matching.slow_texts import MatchSpan
from lessonlab.replay.transcript_scan import all_pieces, flat_corpus
from lessonlab.runtimes.action_table import ActionTable
from lessonlab.runtimes.interface import Scoring
from lessonlab.runtimes.model import Fate, FiringTable, Replay, Rule
from lessonlab.runtimes.registry import RUNTIMES
from lessonlab.runtimes.snapshot import Snapshot
from lessonlab.transcripts.masking import Masking
from lessonlab.transcripts.session import Delivery, Message, Part, Session, Source


@dataclass(frozen=True)
class Firing:
    """A lesson that scored at a step, and was injected or held back."""

    step: int
    line: int
    lesson: str
    point: str
    score: float
    tokens: int
    """Those that arrive; for a lesson that was held back, its length."""
    matched_by: list[str]
    held_back: str | None
    delivery: str | None
    """`whole`, `cut` or `lost`; None if it was held back."""
    as_pointer: bool = False
    """Only its description and its path were sent."""


@dataclass(frozen=True)
class Passage:
    """A part of the session. The first `read` characters are the ones that the runtime reads."""

    line: int
    source: Source
    tool: str
    text: str
    read: int
    hits: list[MatchSpan]

    def masked(self, start: int, end: int) -> "Passage":
        """Return a stretch of it as it may be printed, with `read` and the hits moved to match."""
        masking = Masking(self.text, start, end)

        def moved(index: int) -> int:
            return len(masking.between(start, min(max(index, start), end)))

        hits = [(moved(first), moved(last)) for first, last in self.hits]
        return replace(self, text=masking.between(start, end), read=moved(self.read), hits=hits)


class Timeline:
    """What one runtime reads in one session, what fires, and why."""

    def __init__(
        self, snapshot: Snapshot, runtime: str, session: Session, category: str | None
    ) -> None:
        self.snapshot = snapshot
        self.session = session
        self.runtime = RUNTIMES[runtime]
        self.loaded = snapshot.loaded(runtime)
        self.category = self.loaded.policy.category or category
        self._wiring = self.runtime.wiring(snapshot.workspace)
        self._pieces = self.runtime.pieces(session, self._wiring)
        self.corpus = self.runtime.corpus([self._pieces])
        self._hits = find_hits(self.corpus, self.loaded.queries)
        hits = list(self._hits.values())
        self._logged_facts = self.runtime.logged_facts(snapshot.workspace, session)
        replay = Replay(
            self.loaded,
            self.corpus,
            hits,
            [category],
            explain=True,
            logged_facts=self._logged_facts,
            actions=ActionTable.of_session(session),
        )
        self.firings = self._explain(self.runtime.select(replay))

    @property
    def steps(self) -> int:
        return sum(piece.kind in self.runtime.step_kinds for piece in self._pieces)

    @property
    def injections(self) -> list[Firing]:
        return [firing for firing in self.firings if not firing.held_back]

    @property
    def notes(self) -> list[str]:
        """Why the runtime injects nothing here, or why not all of it arrives."""
        name = self.runtime.name
        notes = [f"{file} crashes {name}: {why}." for file, why in self.loaded.crashes.items()]
        if absence := self.runtime.absence(self.session, self._wiring):
            notes.append(f"This session {absence}.")
        if any(firing.delivery != Delivery.WHOLE.label for firing in self.injections):
            notes.append(f"{self.runtime.loss(self.loaded)}.")
        if withheld := sorted(self._logged_facts.withheld):
            notes.append(f"Dropout withheld {', '.join(withheld)} in this session.")
        return notes

    def _explain(self, fired: FiringTable) -> list[Firing]:
        """Word each firing. A lesson is reported once for each reason that holds it back."""
        injected = fired[fired["fate"] == Fate.INJECTED]
        injecting_steps = sorted(set(injected["step"].tolist()))
        arrivals = self.runtime.delivered(self.loaded, injected)
        arriving = zip(arrivals.delivery.tolist(), arrivals.tokens.tolist(), strict=True)
        firings = []
        told = set()
        for step, number, score, bm25, channels, fate, as_pointer, point in fired.tolist():
            rule = self.loaded.rules[number]
            if fate == Fate.INJECTED:
                code, tokens = next(arriving)
                delivery = Delivery(code).label
            elif (number, fate) in told:
                continue
            else:
                tokens = self.loaded.tokens[rule.name]
                delivery = None
            told.add((number, fate))
            opens = self.runtime.window_start(self._pieces, step, injecting_steps)
            tools = {tool.lower() for piece in self._pieces[opens:step] for tool in piece.tools}
            scoring = Scoring(self.corpus.window(step, opens), tools, channels, bm25)
            firing = Firing(
                step=step,
                line=self._pieces[step].line,
                lesson=rule.name,
                point=self.runtime.point_name(point or self._pieces[step].kind),
                score=round(score, 3),
                tokens=tokens,
                matched_by=self.runtime.reasons(rule, scoring),
                held_back=self.runtime.why_held_back(Fate(fate)),
                delivery=delivery,
                as_pointer=as_pointer,
            )
            firings.append(firing)
        return firings

    @cached_property
    def passages(self) -> list[Passage]:
        reach = self.corpus.pieces["reach"].tolist()
        lines_read = {piece.line for n, piece in enumerate(self._pieces) if reach[n] >= 0}
        outputs = self.runtime.characters_read(self.session, self._wiring) if self._pieces else {}
        hitting = [query for query, hits in self._hits.items() if len(hits)]
        passages = []
        for message in self.session.messages:
            for part in message.parts:
                if not part.text.strip():
                    continue
                read = outputs.get(id(part), 0)
                if message.line in lines_read and self._is_read_whole(message, part):
                    read = len(part.text)
                spans = _spans(part.text[:read], hitting)
                passages.append(
                    Passage(message.line, part.source, part.tool, part.text, read, spans)
                )
        return passages

    def _is_read_whole(self, message: Message, part: Part) -> bool:
        if part.source is Source.TOOL_OUTPUT:
            return False
        return self.runtime.windowed or message.prompt or bool(part.tool)

    def why(self, name: str, word: Callable[[list[str]], str] = ", ".join) -> str:
        """Why a lesson fires in this session, or why not."""
        if skip := self.snapshot.why_silent(self.runtime.name, name):
            return f"{self.runtime.name} cannot match it: {skip.reason}."
        if absence := self.runtime.absence(self.session, self._wiring):
            return f"Nothing fires: this session {absence}."
        own = [firing for firing in self.firings if firing.lesson == name]
        if fired := next((firing for firing in own if not firing.held_back), None):
            return self._why_fired(fired, word(fired.matched_by))
        if own:
            cause = "; later, ".join(str(firing.held_back) for firing in own)
            return f"It scores at line {own[0].line} ({word(own[0].matched_by)}), but {cause}."
        return self._why_no_match(self.loaded.rules[self.loaded.numbers[name]])

    def _why_fired(self, firing: Firing, reasons: str) -> str:
        sentence = f"It fires at line {firing.line}, by {reasons}."
        if firing.as_pointer:
            return f"{sentence} Only its description and its path are sent."
        if firing.delivery == Delivery.WHOLE.label:
            return sentence
        return f"{sentence} But it is {firing.delivery}: {self.runtime.loss(self.loaded)}."

    def _why_no_match(self, rule: Rule) -> str:
        floor = self.loaded.policy.hook.trigger_floor
        if rule.facts and any(len(self._hits[trigger.query]) for trigger in rule.triggers):
            below = f", or its relevance is below the floor of {floor:g}" if floor else ""
            return f"A trigger occurs, but its channel is off at that point{below}."
        corpus = flat_corpus([list(all_pieces(self.session.messages))])
        hits = find_hits(corpus, [trigger.query for trigger in rule.triggers])
        for trigger in rule.triggers:
            if len(pieces := pieces_hit(hits[trigger.query])):
                sources = Counter(corpus.sources[pieces, 2].tolist())
                places = (self.runtime.why_unread(Source(source)) for source in sources)
                line = corpus.pieces["line"][pieces[0]]
                return f'"{trigger.text}" occurs (line {line}) only in {", and in ".join(places)}.'
        sentence = "None of its triggers occurs anywhere in this session"
        if self.runtime.word_overlap:
            sentence += ", and it shares too few words with any step"
        elif rule.by_relevance:
            sentence += ", and its relevance stays below the threshold"
        if rule.checks:
            sentence += ". The hook sees no breach of its check"
        return f"{sentence}."


def _spans(text: str, queries: list[Query]) -> list[MatchSpan]:
    lowered = text.lower()
    # Where lower case is longer, as for İ, the offsets would be wrong.
    if not text or len(lowered) != len(text):
        return []
    return sorted(filter(None, (finder(query).span(lowered) for query in queries)))
