"""What a session pays: the files that its client always loads, beside the injected lessons."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lessonlab.lessons.native import listing_entry
from lessonlab.matching.arrays import SessionMask
from lessonlab.replay.history import History
from lessonlab.replay.shard import SessionInfo
from lessonlab.runtimes.registry import RUNTIMES
from lessonlab.study.study import Study
from lessonlab.text import estimate_tokens
from lessonlab.workspace.always_loaded import CLIENTS, Contents, LoadedFile
from lessonlab.workspace.always_loaded.claude_code import ClaudeStart
from lessonlab.workspace.always_loaded.markdown import Section, sections_in
from lessonlab.workspace.client_folders import CLAUDE_CODE
from lessonlab.workspace.config import claude_home

_ROUNDING = 2
"""In tokens."""


class LoadDifference(NamedTuple):
    """A file on which the two disagree. None stands for a file that is not loaded."""

    file: str
    tokens: int | None
    recorded_tokens: int | None


class LoadComparison(NamedTuple):
    """The expected files, set against the newest record of this workspace."""

    session: SessionInfo
    files_changed: bool
    """Whether files or settings changed since. Then only unchanged files' sizes are compared."""
    differences: list[LoadDifference]


def compare_with_record(contents: Contents, history: History) -> LoadComparison | None:
    """Return the comparison, or None if no session of this folder and user recorded its files."""
    workspace = contents.workspace
    sessions = (history.sessions[number] for number in history.newest_first())
    session = next((each for each in sessions if _was_recorded_here(each, workspace.root)), None)
    if session is None:
        return None
    start = ClaudeStart(contents)
    expected = {file.real: file for file in start.files}
    instructions = session.guidance.instructions or {}
    recorded = {os.path.realpath(path): instructions[path] for path in instructions}
    reals = sorted(expected.keys() | recorded.keys())
    changed = {real for real in reals if not os.path.exists(real) or _is_newer(real, session)}
    # The auto memory changes in most sessions, and has no say in what else loads.
    memory = {os.path.realpath(start.memory)} if start.memory else set()
    files_changed = bool(changed - memory) or any(_is_newer(path, session) for path in start.inputs)

    differences = []
    for real in reals:
        file = expected.get(real)
        if file and real in recorded:
            # After a cut, Claude Code adds a warning of its own.
            differs = file.cut_at is None and abs(file.tokens - recorded[real]) > _ROUNDING
        else:
            differs = not files_changed
        if differs and real not in changed:
            name = workspace.name_of(file.path if file else real)
            tokens = file.tokens if file else None
            differences.append(LoadDifference(name, tokens, recorded.get(real)))
    return LoadComparison(session, files_changed, differences)


def _was_recorded_here(session: SessionInfo, root: Path) -> bool:
    """Whether a transcript is in this user's own folder, and so from this machine."""
    if session.guidance.instructions is None or session.folder is None:
        return False
    is_own = Path(session.path).resolve().is_relative_to((claude_home() / "projects").resolve())
    return is_own and os.path.realpath(session.folder) == str(root)


def _is_newer(path: str | Path, session: SessionInfo) -> bool:
    """Whether a file, or the link to it, was written or moved after a session started."""
    if not os.path.exists(path):
        return False
    states = (os.lstat(path), os.stat(path))
    return any(max(state.st_mtime, state.st_ctime) > session.started for state in states)


class LoadedText(NamedTuple):
    """An always-loaded file, or one of its sections."""

    file: str
    section: Section | None
    tokens: int


class ListedSkill(NamedTuple):
    """A skill's line in the listing."""

    lesson: str
    entry: str

    @property
    def tokens(self) -> int:
        return estimate_tokens(self.entry)


class SkillListing(NamedTuple):
    """The skills' names and descriptions, which the model is offered at every start."""

    skills: list[ListedSkill]
    """The longest first."""
    other_tokens: int | None
    """Of built-in and plugin skills, in the newest recorded listing. None if none was recorded."""

    @property
    def tokens(self) -> int:
        return sum(skill.tokens for skill in self.skills) + (self.other_tokens or 0)


class InjectedCost(NamedTuple):
    """The lessons that arrive in an average session."""

    tokens: float | None
    why_unknown: str = ""


@dataclass(frozen=True)
class ContextCost:
    """What a session of one client pays, with the files as they are now."""

    harness: str
    sessions: int
    texts: list[LoadedText]
    """Each file, followed by its sections."""
    listing: SkillListing
    injected: InjectedCost
    comparison: LoadComparison | None
    """Only Claude Code records the files that it loaded."""

    @property
    def client(self) -> str:
        return CLIENTS[self.harness].title

    @property
    def files(self) -> list[LoadedText]:
        return [text for text in self.texts if text.section is None]

    @property
    def always(self) -> int:
        """The tokens that a session pays before its first prompt."""
        return sum(file.tokens for file in self.files) + self.listing.tokens

    @property
    def tokens(self) -> float:
        return self.always + (self.injected.tokens or 0)


def context_costs_of(study: Study) -> list[ContextCost]:
    """Measure the cost in each client that the sessions ran in, the commonest first."""
    context_costs = [_context_cost(study, harness) for harness in _harnesses(study)]
    return sorted(context_costs, key=lambda context_cost: -context_cost.sessions)


def sessions_of(study: Study, harnesses: Iterable[str]) -> SessionMask:
    """Mark the sessions that are counted and ran in one of these clients."""
    wanted = set(harnesses)
    ran_there = np.array([info.harness in wanted for info in study.history.sessions], bool)
    chosen: SessionMask = ran_there & study.history.counted
    return chosen


def _harnesses(study: Study) -> list[str]:
    """List the clients that sessions ran in, or else those set up, or else the runtimes'."""
    if ran := [harness for harness in CLIENTS if sessions_of(study, [harness]).any()]:
        return ran
    contents = study.snapshot.contents
    views = (view for own in study.snapshot.natives.values() for view in own)
    with_folders = {view.home.client.harness for view in views if not view.home.is_personal}
    set_up = [
        harness
        for harness, client in CLIENTS.items()
        if harness in with_folders or client.is_set_up(contents)
    ]
    return set_up or list(dict.fromkeys(runtime.harness for runtime in study.snapshot.runtimes))


def _context_cost(study: Study, harness: str) -> ContextCost:
    sessions = sessions_of(study, [harness])
    texts = []
    contents = study.snapshot.contents
    is_recorded = harness == CLAUDE_CODE.harness
    for file in CLIENTS[harness].loaded(contents):
        texts += _texts_of(study.workspace.name_of(file.path), file)
    return ContextCost(
        harness=harness,
        sessions=int(sessions.sum()),
        texts=texts,
        listing=_listing(study, harness),
        injected=_injected(study, harness, sessions),
        comparison=compare_with_record(contents, study.history) if is_recorded else None,
    )


def _texts_of(name: str, file: LoadedFile) -> list[LoadedText]:
    sections = sections_in(file.text, file.unsent) if file.is_markdown else []
    parts = (LoadedText(name, section, section.tokens) for section in sections)
    return [LoadedText(name, None, file.tokens), *parts]


def _listing(study: Study, harness: str) -> SkillListing:
    skills = []
    handles = set()
    for name, views in study.snapshot.natives.items():
        for view in views:
            if view.home.client.harness != harness or not view.is_skill:
                continue
            handles.add(view.handle)
            if entry := listing_entry(study.library[name], view):
                skills.append(ListedSkill(name, entry))
    skills.sort(key=lambda skill: -skill.tokens)
    for number in study.history.newest_first():
        session = study.history.sessions[number]
        offered = session.guidance.offered
        if session.harness == harness and offered is not None:
            return SkillListing(skills, sum(offered[other] for other in offered.keys() - handles))
    return SkillListing(skills, None)


def _injected(study: Study, harness: str, sessions: SessionMask) -> InjectedCost:
    """Return what injected lessons cost, if the client really runs the replayed runtime."""
    if not sessions.any():
        return InjectedCost(None, "no session was found")
    first = study.history.sessions[int(sessions.argmax())]
    runtime = RUNTIMES[first.runtime]
    tokens = float(study.cost.by_session[sessions].mean())
    if not runtime.serves(study.workspace, harness):
        if study.workspace.settings.runtime:
            return InjectedCost(None, f"the replay is under {runtime.name}, which it does not run")
        would_add = f"; one would add {tokens:,.0f}" if tokens else ""
        return InjectedCost(None, f"no lesson hook is registered{would_add}")
    return InjectedCost(tokens)
