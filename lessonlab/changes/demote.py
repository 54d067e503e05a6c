"""Moves a section of an always-loaded file into a lesson: the reverse of promoting."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from lessonlab.changes.always_loaded import refuse_lost_files
from lessonlab.changes.authoring import new_lesson
from lessonlab.changes.plan import Plan
from lessonlab.changes.splice import quoted
from lessonlab.errors import LabError, did_you_mean
from lessonlab.runtimes.always_loaded import contents_of
from lessonlab.runtimes.interface import Runtime
from lessonlab.runtimes.reach import DEMOTED_FROM, SHARE_THE_HOOK, is_committed, is_personal
from lessonlab.runtimes.registry import RUNTIMES
from lessonlab.text import one_line
from lessonlab.workspace.always_loaded import CLIENTS, LoadedFile, markdown
from lessonlab.workspace.always_loaded.markdown import Section, sections_in
from lessonlab.workspace.git import git

_MOST_LISTED = 5
_LONGEST_NAME = 60
_INSTALL = "`lessonlab hook install` registers one."
_NEVER_RUNS = ("hooks-disabled", "hook-moved", "hook-not-found", "not-delivered", "lessons-off")
"""The codes of the problems with which a runtime may deliver nothing."""


class SourceSection(NamedTuple):
    """A section, and the always-loaded file that it is in."""

    file: str
    real: str
    section: Section

    @property
    def place(self) -> str:
        return f"{self.file}:{self.section.line}"


def find_section(plan: Plan, given: str) -> SourceSection:
    """Find a section by its heading in any letter case, `FILE:LINE` or `FILE:HEADING`."""
    wanted = one_line(given).lstrip("# ").lower()
    sources = _all_sections(plan)
    found = [source for source in sources if wanted in _names_of(source)]
    if len(found) > 1:
        places = " or ".join(source.place for source in found[:_MOST_LISTED])
        raise LabError(f"{given!r} could mean {places}. Give one of these.")
    if not found:
        hint = did_you_mean(given, [source.section.title for source in sources])
        raise LabError(
            f"No always-loaded file has a section {given!r}.{hint} `lessonlab usage` lists them."
        )
    return found[0]


def _names_of(source: SourceSection) -> list[str]:
    title = source.section.title
    return [name.lower() for name in (title, source.place, f"{source.file}:{title}")]


def _all_sections(plan: Plan) -> list[SourceSection]:
    contents = contents_of(plan.base)
    files: dict[str, LoadedFile] = {}
    for client in CLIENTS.values():
        for file in client.loaded(contents):
            files.setdefault(file.real, file)
    return [
        SourceSection(plan.workspace.name_of(file.path), file.real, section)
        for file in files.values()
        if file.is_markdown
        for section in sections_in(file.text)
    ]


def default_name(section: Section) -> str:
    """Make a lesson's name from the words of a section's heading."""
    spaced = "".join(each if each.isalnum() else " " for each in section.title.lower())
    return "-".join(spaced.split())[:_LONGEST_NAME].rstrip("-") or "section"


def deliverers(plan: Plan, source: SourceSection, ran: Sequence[str]) -> list[Runtime]:
    """The runtime of each client that would lose the section. Refuses if one has none.

    `ran` names the harnesses that past sessions ran in.
    """
    _refuse_if_not_the_projects(plan, source)
    contents = contents_of(plan.base)
    loading = [
        harness
        for harness, client in CLIENTS.items()
        if any(file.real == source.real for file in client.loaded(contents))
    ]
    in_use = [harness for harness in loading if harness in ran or _is_set_up(plan, harness)]
    if not in_use:
        titles = " or ".join(CLIENTS[harness].title for harness in loading)
        raise LabError(
            f"Refused: {source.file} is read by {titles}, and no session or setting shows that "
            "it gets lessons here. Run it here first, or give its sessions with --sessions."
        )
    return [_runtime_of(plan, harness, source) for harness in in_use]


def _is_set_up(plan: Plan, harness: str) -> bool:
    """Whether the workspace shows that a client is used. Choosing a runtime rules out the rest."""
    workspace = plan.workspace
    if chosen := workspace.settings.runtime:
        return RUNTIMES[chosen].harness == harness
    if any(runtime.handlers(workspace) for runtime in _runtimes_for(harness)):
        return True
    return CLIENTS[harness].is_set_up(contents_of(plan.base))


def _runtimes_for(harness: str) -> list[Runtime]:
    return [runtime for runtime in RUNTIMES.values() if runtime.harness == harness]


def _runtime_of(plan: Plan, harness: str, source: SourceSection) -> Runtime:
    workspace = plan.workspace
    loss = f"Refused: {CLIENTS[harness].title} would lose this section of {source.file}"
    set_up = [runtime for runtime in RUNTIMES.values() if runtime.serves(workspace, harness)]
    is_shared = is_committed(Path(source.real))
    if not set_up:
        cure = SHARE_THE_HOOK if is_shared or not _runtimes_for(harness) else _INSTALL
        raise LabError(f"{loss}, and no lesson hook would bring it back. {cure}")
    if is_shared and all(is_personal(runtime, workspace, harness) for runtime in set_up):
        raise LabError(f"{loss} in every clone, since only you have the hook. {SHARE_THE_HOOK}")
    runtime = next((each for each in plan.base.runtimes if each in set_up), set_up[0])
    for problem in runtime.problems(workspace):
        if problem.code in _NEVER_RUNS:
            cure = problem.cure or _INSTALL
            raise LabError(f"{loss}, and might get no lesson. {problem.message} {cure}")
    return runtime


def _refuse_if_not_the_projects(plan: Plan, source: SourceSection) -> None:
    path = Path(source.real)
    if not path.is_relative_to(plan.workspace.root):
        raise LabError(
            f"Refused: {source.file} lies outside the workspace, so other projects would lose "
            "the section without getting the lesson. Move it into a file of this project first."
        )
    is_ignored = git(path.parent, "check-ignore", "--", f"./{path.name}")
    if is_ignored or path.name.lower().endswith(".local.md"):
        raise LabError(
            f"Refused: {source.file} is private, and a lesson is shared with the project. "
            "Move the section into a shared file first, if others may read it."
        )


def demote(
    plan: Plan,
    source: SourceSection,
    name: str,
    keywords: Sequence[str],
    runtimes: Sequence[Runtime],
) -> str:
    """Plan the move, and return the lesson's full name. Each runtime must deliver it whole."""
    section = _take_out(plan, source, runtimes)
    lesson = new_lesson(plan, name, keywords)
    path = plan.workspace.path_of(lesson)
    plan.rewrite(path, lambda _: _lesson_text(section, keywords, source.file))
    refuse_lost_files(plan)
    for runtime in runtimes:
        _refuse_unless_delivered(plan, runtime, lesson)
    return lesson


def section_tokens(plan: Plan, source: SourceSection, runtimes: Sequence[Runtime]) -> int:
    """Return what a section costs now, in the client that gets least of it."""
    costs = (
        section.tokens
        for file in _copies(plan, source, runtimes)
        for section in sections_in(file.text, file.unsent)
        if section.text == source.section.text
    )
    return min(costs, default=source.section.tokens)


def _copies(plan: Plan, source: SourceSection, runtimes: Sequence[Runtime]) -> list[LoadedFile]:
    """Return a section's file as the client of each runtime loads it."""
    contents = contents_of(plan.base)
    files = (file for runtime in runtimes for file in runtime.client.loaded(contents))
    return [file for file in files if file.real == source.real]


def _take_out(plan: Plan, source: SourceSection, runtimes: Sequence[Runtime]) -> Section:
    """Remove the section, and return it as the file has it now.

    Comments that a client keeps from the model stay behind, since a hook would send them.
    """
    before = plan.text(source.real)
    sections = sections_in(before)
    same = [each for each in sections if each.text == source.section.text]
    if not same:
        raise LabError(f"This section of {source.file} has changed. Pick it again.")
    section = min(same, key=lambda each: abs(each.line - source.section.line))
    hides_comments = any(file.hidden for file in _copies(plan, source, runtimes))
    comments = markdown.find_block_comments(section.text) if hides_comments else []
    gap = 2 * markdown.last_line_end(section.text)
    kept = "".join(comment.text + gap for comment in comments)
    after = before[: section.start] + kept + before[section.end :]
    others = [each.title for each in sections if not section.holds(each)]
    if [each.title for each in sections_in(after)] != others:
        raise LabError(
            f"Refused: in {source.file}, the texts before and after it would run together. "
            "Put a blank line above its heading."
        )
    plan.rewrite(source.real, lambda _: after)
    if comments:
        plan.notes.append(f"Its comments stay in {source.file}, where the model does not see them.")
    spans = [comment.span for comment in comments]
    return replace(section, text=markdown.remove_spans(section.text, spans))


def _lesson_text(section: Section, keywords: Sequence[str], file: str) -> str:
    lines = ["---", "match:", "  keywords:"]
    lines += [f"    - {quoted(keyword.strip())}" for keyword in keywords]
    lines += ["status: active", f"{DEMOTED_FROM}: {quoted(file)}", "---", ""]
    if not section.text.startswith("# "):
        lines += [f"# {section.title}", ""]
    newline = markdown.last_line_end(section.text)
    return "".join(line + newline for line in lines) + section.text


def _refuse_unless_delivered(plan: Plan, runtime: Runtime, lesson: str) -> None:
    refusal = f"Refused: {runtime.name} would not deliver {lesson}"
    loaded = plan.snapshot.loaded(runtime.name)
    if loaded.crashes:
        raise LabError(f"{refusal}: {min(loaded.crashes)} crashes it. Run `lessonlab check`.")
    if skip := plan.snapshot.why_silent(runtime.name, lesson):
        raise LabError(f"{refusal}: {skip.reason}. Give the lesson another name or folder.")
    if reason := runtime.too_long(loaded, lesson):
        raise LabError(f"{refusal} whole: {reason}. Demote its subsections one by one.")
    if displaced := plan.base.loaded(runtime.name).numbers.keys() - loaded.numbers.keys():
        raise LabError(f"Refused: {lesson} would hide {min(displaced)}. Give it another name.")
