"""Moves a section of an always-loaded file into a lesson or a scoped rule."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from lessonlab.changes.always_loaded import refuse_lost_files
from lessonlab.changes.authoring import new_lesson
from lessonlab.changes.check_edits import joined, set_section_check, with_check, written_check
from lessonlab.changes.draft import problem_with
from lessonlab.changes.plan import Plan
from lessonlab.changes.splice import quoted
from lessonlab.errors import LabError, did_you_mean
from lessonlab.lessons.native import scope_of
from lessonlab.lessons.sections import SectionRule
from lessonlab.runtimes.interface import Runtime
from lessonlab.runtimes.reach import DEMOTED_FROM, SHARE_THE_HOOK, is_committed, is_personal
from lessonlab.runtimes.registry import RUNTIMES
from lessonlab.text import one_line
from lessonlab.workspace.always_loaded import CLIENTS, LoadedFile, markdown
from lessonlab.workspace.always_loaded.markdown import Section, sections_in
from lessonlab.workspace.client_folders import CLAUDE_CODE
from lessonlab.workspace.git import git

_MOST_LISTED = 5
_LONGEST_NAME = 60
_RULES = ".claude/rules"
_RULE_NAME = re.compile(r"\w[\w.-]{0,99}(?:/\w[\w.-]{0,99})*")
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
    """Find a section by its heading in any letter case, `FILE:LINE` or `FILE#HEADING`."""
    if rule := plan.base.library.sections.get(given):
        given = f"{plan.workspace.name_of(rule.entry.path)}:{rule.part.line}"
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
    names = (title, source.place, f"{source.file}:{title}", f"{source.file}#{title}")
    return [name.lower() for name in names]


def _all_sections(plan: Plan) -> list[SourceSection]:
    contents = plan.base.contents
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


def find_readers(plan: Plan, source: SourceSection, ran: Sequence[str]) -> list[str]:
    """Name the harnesses in use that would lose the section. Refuses if there is none.

    `ran` names the harnesses that past sessions ran in.
    """
    _refuse_if_not_the_projects(plan, source)
    contents = plan.base.contents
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
    return in_use


def _is_set_up(plan: Plan, harness: str) -> bool:
    """Whether the workspace shows that a client is used. Choosing a runtime rules out the rest."""
    workspace = plan.workspace
    if chosen := workspace.settings.runtime:
        return RUNTIMES[chosen].harness == harness
    if any(runtime.handlers(workspace) for runtime in _runtimes_for(harness)):
        return True
    return CLIENTS[harness].is_set_up(plan.base.contents)


def _runtimes_for(harness: str) -> list[Runtime]:
    return [runtime for runtime in RUNTIMES.values() if runtime.harness == harness]


def runtime_of(plan: Plan, harness: str, source: SourceSection) -> Runtime:
    """Return the runtime that would bring a client the lesson, or refuse."""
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


def to_lesson(
    plan: Plan,
    source: SourceSection,
    name: str,
    keywords: Sequence[str],
    harnesses: Sequence[str],
    runtimes: Sequence[Runtime],
) -> str:
    """Plan the move, and return the lesson's full name. Each runtime must deliver it whole."""
    if not (keywords or _checked_in(plan, source)):
        raise LabError(
            "Nothing would bring the lesson back. Give a keyword, or paths for a scoped rule, "
            "or first give the section a check with `lessonlab expect`."
        )
    lesson = new_lesson(plan, name, keywords)
    fields = ["match:", "  keywords:", *_items(keywords, "    ")] if keywords else []
    _move(plan, source, lesson, [*fields, "status: active"], harnesses)
    for runtime in runtimes:
        _refuse_unless_delivered(plan, runtime, lesson)
    return lesson


def to_scoped_rule(
    plan: Plan, source: SourceSection, name: str, paths: Sequence[str], harnesses: Sequence[str]
) -> str:
    """Plan the move into a rule of Claude Code's, and return its full name."""
    if others := [each for each in harnesses if each != CLAUDE_CODE.harness]:
        raise LabError(
            f"Refused: {CLIENTS[others[0]].title} would lose this section of {source.file}, "
            "since only Claude Code reads scoped rules."
        )
    for path in paths:
        if problem := problem_with("paths", path):
            raise LabError(f"Cannot add the path {path!r}: {problem}.")
    stem = name.strip().removeprefix(f"{_RULES}/").removesuffix(".md")
    if not _RULE_NAME.fullmatch(stem):
        raise LabError(f"{name!r} is not a rule's name. Write one such as go/errors.")
    rule = f"{_RULES}/{stem}.md"
    if os.path.lexists(plan.workspace.path_of(rule)):
        raise LabError(f"{rule} already exists.")
    plan.intended.add(rule)
    _move(plan, source, rule, ["paths:", *_items(paths, "  ")], harnesses)
    if not plan.snapshot.client_loads(rule):
        raise LabError(f"Refused: Claude Code would not load {rule}. Run `lessonlab check`.")
    if scope_of(plan.snapshot.library[rule]).is_always:
        raise LabError(f"Refused: with these paths, {rule} would load at every start.")
    if git(plan.workspace.root, "check-ignore", "--", rule):
        plan.notes.append(f"git ignores {rule}, so others who use {source.file} lose the section.")
    return rule


def _items(texts: Sequence[str], indent: str) -> list[str]:
    return [f"{indent}- {quoted(text.strip())}" for text in texts]


def _checked_in(plan: Plan, source: SourceSection) -> list[SectionRule]:
    """List the section and its subsections, as far as they have checks."""
    checked = plan.base.library.checked_sections
    in_file = (each for each in checked if each.entry.real == source.real)
    return [each for each in in_file if source.section.holds(each.part)]


def _move(
    plan: Plan, source: SourceSection, name: str, fields: list[str], harnesses: Sequence[str]
) -> None:
    """Move the section and its checks into a new file, under these lines of frontmatter."""
    section = _take_out(plan, source, harnesses)
    lines = ["---", *fields, f"{DEMOTED_FROM}: {quoted(source.file)}", "---", ""]
    if not section.text.startswith("# "):
        lines += [f"# {section.title}", ""]
    newline = markdown.last_line_end(section.text)
    text = "".join(line + newline for line in lines) + section.text
    checked = _checked_in(plan, source)
    text = with_check(text, joined(map(written_check, checked)))
    plan.rewrite(plan.workspace.path_of(name), lambda _: text)
    for each in checked:
        set_section_check(plan, each.name, None)
    refuse_lost_files(plan)


def section_tokens(plan: Plan, source: SourceSection, harnesses: Sequence[str]) -> int:
    """Return what a section costs now, in the client that gets least of it."""
    costs = (
        section.tokens
        for file in _copies(plan, source, harnesses)
        for section in sections_in(file.text, file.unsent)
        if section.text == source.section.text
    )
    return min(costs, default=source.section.tokens)


def _copies(plan: Plan, source: SourceSection, harnesses: Sequence[str]) -> list[LoadedFile]:
    """Return a section's file as each of these clients loads it."""
    contents = plan.base.contents
    files = (file for harness in harnesses for file in CLIENTS[harness].loaded(contents))
    return [file for file in files if file.real == source.real]


def _take_out(plan: Plan, source: SourceSection, harnesses: Sequence[str]) -> Section:
    """Remove the section, and return it as the file has it now.

    Comments that a client keeps from the model stay behind, since a hook would send them.
    """
    before = plan.text(source.real)
    sections = sections_in(before)
    same = [each for each in sections if each.text == source.section.text]
    if not same:
        raise LabError(f"This section of {source.file} has changed. Pick it again.")
    section = min(same, key=lambda each: abs(each.line - source.section.line))
    hides_comments = any(file.hidden for file in _copies(plan, source, harnesses))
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


def _refuse_unless_delivered(plan: Plan, runtime: Runtime, lesson: str) -> None:
    refusal = f"Refused: {runtime.name} would not deliver {lesson}"
    loaded = plan.snapshot.loaded(runtime.name)
    if loaded.crashes:
        raise LabError(f"{refusal}: {min(loaded.crashes)} crashes it. Run `lessonlab check`.")
    if skip := plan.snapshot.why_silent(runtime.name, lesson):
        is_bare = not plan.snapshot.library[lesson].keywords
        cure = "Give a keyword." if is_bare else "Give the lesson another name or folder."
        raise LabError(f"{refusal}: {skip.reason}. {cure}")
    if reason := runtime.too_long(loaded, lesson):
        raise LabError(f"{refusal} whole: {reason}. Demote its subsections one by one.")
    before = plan.base.loaded(runtime.name).numbers.keys()
    if displaced := before - loaded.numbers.keys() - plan.intended:
        raise LabError(f"Refused: {lesson} would hide {min(displaced)}. Give it another name.")
