"""What keeps Claude Code or Codex from loading a skill, a rule or an import as it was meant."""

import os
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from lessonlab.advice.check.finding import Finding, Severity
from lessonlab.lessons.document import line_at
from lessonlab.lessons.faults import first_of, syntax_faults
from lessonlab.lessons.formats.match_block import RETIRED_STATUSES
from lessonlab.lessons.lesson import Lesson
from lessonlab.lessons.library import FOREIGN_FOLDERS
from lessonlab.lessons.native import (
    LONGEST_DESCRIPTION,
    Mode,
    Native,
    client_fields,
    listing_entry,
    offered_description,
    scope_of,
)
from lessonlab.runtimes.snapshot import Snapshot
from lessonlab.text import count
from lessonlab.workspace.always_loaded import CLIENTS, Contents, markdown
from lessonlab.workspace.always_loaded.claude_code import ClaudeStart
from lessonlab.workspace.claude_settings import ClaudeSettings
from lessonlab.workspace.client_folders import CLAUDE_CODE
from lessonlab.workspace.root import Workspace

# In characters, as measured on Claude Code 2.1.358.
_BUILT_IN_SKILLS = 6_300
_LARGE_BUDGET = 30_000
"""With its default model."""
_SMALL_BUDGET = 8_000
"""With a model whose context holds 200,000 tokens."""
_USUAL_FRACTION = 0.01
_CURE = (
    "Shorten descriptions, archive unused skills, or raise `skillListingBudgetFraction` in "
    ".claude/settings.json."
)
_MOST_FILES = 50_000
"""A larger project is not searched."""
_DOCUMENT = re.compile(r".{1,300}\.(?:mdc?|txt|rst|json|ya?ml|toml)", re.IGNORECASE)
"""Only a name with such an ending: `@team` and `@scope/package` are hardly meant as files."""


def client_set_up_findings(snapshot: Snapshot) -> Iterator[Finding]:
    """Yield the findings on always-loaded files, on the list of skills and on rules' paths."""
    contents = snapshot.contents
    is_set_up = CLIENTS[CLAUDE_CODE.harness].is_set_up(contents)
    if is_set_up or (snapshot.workspace.root / ".claude").is_dir():
        start = ClaudeStart(contents)
        yield from _dead_imports(start, contents)
        yield from _hidden_agents_file(start, contents)
    yield from _miscased_files(snapshot.workspace)
    yield from _cut_files(contents)
    yield from _listing_findings(snapshot)
    yield from _rule_path_findings(snapshot)


def client_findings(snapshot: Snapshot, lesson: Lesson) -> Iterator[Finding]:
    """Yield what keeps a client from loading one skill or rule."""
    for view in snapshot.natives.get(lesson.name, []):
        if view.mode is Mode.ARCHIVED and not snapshot.runtimes_for(lesson):
            yield Finding(lesson.name, 1, "info", "retired", "Not loaded: it is archived.")
        elif view.mode in (Mode.OFF, Mode.NAME_ONLY, Mode.USER_ONLY):
            yield _hidden(lesson, view)
        elif view.restriction and view.mode not in (Mode.ARCHIVED, Mode.FOREIGN):
            severity: Severity = "info" if _is_harmless(snapshot, lesson, view) else "warning"
            cure = _cure_for(view, snapshot.workspace)
            yield Finding(lesson.name, 1, severity, view.mode.value, view.restriction, cure)
        if view.mode.is_loaded and lesson.status in RETIRED_STATUSES:
            yield _still_loads(lesson, view)
        if view.mode.is_loaded and view.home.client == CLAUDE_CODE:
            yield from _frontmatter_findings(lesson, view)


def _is_harmless(snapshot: Snapshot, lesson: Lesson, view: Native) -> bool:
    """Whether nothing is lost by a shadowed, unapproved or misplaced file."""
    if view.mode is Mode.SHADOWED:
        return snapshot.library[view.shadowed_by].text == lesson.text
    if view.mode is Mode.UNAPPROVED:
        # Whoever works in a project trusts it, but many never approve an outside file.
        return view.is_skill
    runtimes = snapshot.runtimes_for(lesson)
    is_a_runtimes = any(snapshot.loaded(each.name).rule(lesson.name) for each in runtimes)
    return is_a_runtimes or lesson.status != "active"


def _cure_for(view: Native, workspace: Workspace) -> str:
    folder = workspace.name_of(view.home.path / view.handle)
    file = "SKILL.md" if view.is_skill else f"{Path(view.path).stem}.md"
    return {
        Mode.SHADOWED: "Rename one of the two folders, or archive one.",
        Mode.UNAPPROVED: "Approve that when Claude Code asks.",
        Mode.TOO_DEEP: f"Move its folder to {folder}, or put a link to it there.",
        Mode.FLAT: f"Move it to {folder}/SKILL.md.",
        Mode.MISNAMED: f"Rename it to {file}.",
    }[view.mode]


def _hidden(lesson: Lesson, view: Native) -> Finding:
    line = lesson.line_of_key("disable-model-invocation") if view.mode is Mode.USER_ONLY else 1
    forbids_the_user = lesson.fields.get("user-invocable") in (False, "false")
    if view.mode is Mode.USER_ONLY and forbids_the_user and view.home.client == CLAUDE_CODE:
        message = f"Nobody can invoke it: {view.cause}, and it has `user-invocable: false`."
        return Finding(lesson.name, line, "warning", "hidden", message, "Remove one of the two.")
    cure = "Remove that to offer it." if view.is_skill else "Remove that to load it."
    return Finding(lesson.name, line, "info", "hidden", view.restriction, cure)


def _still_loads(lesson: Lesson, view: Native) -> Finding:
    line = lesson.line_of_key("status")
    message = f"It is retired but still loads: {view.home.client.title} ignores `status`."
    cure = "Retire it with `lessonlab archive`."
    return Finding(lesson.name, line, "error", "still-loads", message, cure, archives=True)


def _frontmatter_findings(lesson: Lesson, view: Native) -> Iterator[Finding]:
    def warning(key: str, code: str, message: str, cure: str) -> Finding:
        return Finding(lesson.name, lesson.line_of_key(key), "warning", code, message, cure)

    fields = client_fields(lesson)
    faults = list(syntax_faults(lesson))
    if fault := first_of(faults, "unreadable"):
        message = f"It cannot be read: {fault.cause}."
        yield Finding(lesson.name, 1, "warning", fault.code, message, fault.cure)
    elif fields is None or first_of(faults, "unclosed"):
        effect = "The model gets no description" if view.is_skill else "It loads at every start"
        fault = faults[0]
        message = f"{effect}: {fault.cause}."
        yield Finding(lesson.name, fault.line, "warning", fault.code, message, fault.cure)
    elif view.mode is Mode.ALWAYS and "globs" in fields:
        message = "It loads at every start: Claude Code reads `paths`, not `globs`."
        yield warning("globs", "globs-for-paths", message, "Rename the field to `paths`.")
    elif view.is_described and not fields.get("description"):
        message = "The model is offered only its first line: it has no `description`."
        yield warning("name", "no-description", message, "Add one that says when to use it.")
    elif view.is_described and len(offered_description(lesson)) > LONGEST_DESCRIPTION:
        message = f"The model gets only {LONGEST_DESCRIPTION:,} characters of its description."
        yield warning("description", "long-description", message, "Shorten it.")


def _listing_findings(snapshot: Snapshot) -> Iterator[Finding]:
    """Warn of each skill that the list leaves out whatever the model, or else give one note."""
    settings = snapshot.workspace.claude
    budget = _budget(settings, _LARGE_BUDGET)
    if left_out := _left_out(snapshot, budget):
        message = (
            f"The model may get only its name: the list of skills is past its {budget:,} "
            "characters."
        )
        for name in left_out:
            yield _finding(snapshot, name, "warning", message)
        return
    budget = _budget(settings, _SMALL_BUDGET)
    if left_out := _left_out(snapshot, budget):
        message = (
            f"A model with a context of 200,000 tokens gets only the names of about "
            f"{count(len(left_out), 'skill')}: its list of skills holds {budget:,} characters."
        )
        yield _finding(snapshot, left_out[0], "info", message)


def _finding(snapshot: Snapshot, name: str, severity: Severity, message: str) -> Finding:
    line = snapshot.library[name].line_of_key("description")
    return Finding(name, line, severity, "listing-budget", message, _CURE)


def _budget(settings: ClaudeSettings, usual: int) -> int:
    given = settings.variable("SLASH_COMMAND_TOOL_CHAR_BUDGET")
    if given.isdecimal():
        return int(given)
    return round(usual * (settings.listing_fraction or _USUAL_FRACTION) / _USUAL_FRACTION)


def _left_out(snapshot: Snapshot, budget: int) -> list[str]:
    """List the skills whose descriptions do not fit. Names go first, then personal skills'."""
    skills: dict[str, Native] = {
        name: view
        for name, views in snapshot.natives.items()
        for view in views
        if view.home.client == CLAUDE_CODE and view.mode in (Mode.OFFERED, Mode.NAME_ONLY)
    }
    room = budget - _BUILT_IN_SKILLS - sum(len(f"- {view.handle}\n") for view in skills.values())
    left_out = []
    for name in sorted(skills, key=lambda name: not skills[name].home.is_personal):
        view = skills[name]
        size = len(listing_entry(snapshot.library[name], view)) - len(f"- {view.handle}")
        if size <= room:
            room -= size
        elif size:
            left_out.append(name)
    return left_out


def _rule_path_findings(snapshot: Snapshot) -> Iterator[Finding]:
    """Name the rules that no file fits. A personal one may be meant for another project."""
    rules = [
        snapshot.library[name]
        for name, views in snapshot.natives.items()
        if any(view.mode is Mode.SCOPED and not view.home.is_personal for view in views)
    ]
    if not rules:
        return
    files = list(islice(_project_files(snapshot.workspace), _MOST_FILES + 1))
    if len(files) > _MOST_FILES:
        return
    for rule in rules:
        scope = scope_of(rule)
        is_unsearched = any(FOREIGN_FOLDERS.intersection(glob.split("/")) for glob in scope.globs)
        if is_unsearched or any(map(scope.holds, files)):
            continue
        message = "It never loads: no file in the project fits its `paths`."
        cure = "Write them from the project's root, such as `src/**/*.py`."
        if any(glob.startswith("./") for glob in scope.globs):
            cure = "Remove the leading `./`."
        yield Finding(rule.name, rule.line_of_key("paths"), "warning", "dead-paths", message, cure)


def _project_files(workspace: Workspace) -> Iterator[str]:
    for parent, folders, names in os.walk(workspace.root):
        folders[:] = [folder for folder in folders if folder not in FOREIGN_FOLDERS]
        for name in names:
            yield workspace.name_of(os.path.join(parent, name))


def _dead_imports(start: ClaudeStart, contents: Contents) -> Iterator[Finding]:
    name_of = contents.workspace.name_of
    for file, written, _, fault in start.dead_imports:
        if _DOCUMENT.fullmatch(written):
            line = line_at(file.live_text, file.live_text.index(f"@{written}"))
            message = f"`@{written}` loads nothing: {fault.cause}."
            yield Finding(name_of(file.path), line, "warning", "dead-import", message, fault.cure)


def _hidden_agents_file(start: ClaudeStart, contents: Contents) -> Iterator[Finding]:
    """Warn if a private or outer CLAUDE.md hides AGENTS.md. The project's own is meant to."""
    workspace = contents.workspace
    agents = workspace.root / "AGENTS.md"
    hiding = [workspace.name_of(path) for path in start.hiding_agents]
    if not hiding or "CLAUDE.md" in hiding or ".claude/CLAUDE.md" in hiding:
        return
    is_imported = any(file.real == os.path.realpath(agents) for file in start.files)
    if contents.exists(agents) and not is_imported:
        message = f"Claude Code does not load it, because it loads {hiding[-1]}."
        cure = "Add a CLAUDE.md that says `@AGENTS.md`."
        yield Finding("AGENTS.md", 1, "warning", "hidden-agents", message, cure)


def _miscased_files(workspace: Workspace) -> Iterator[Finding]:
    """Name the instruction files that load only where file names ignore case, as on macOS."""
    for name in ("CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md"):
        right = workspace.root / name
        for path in () if os.path.exists(right) else right.parent.glob("*"):
            if path.name.lower() == right.name.lower() and path != right:
                message = f"No client finds it here: they look for {right.name}, in those letters."
                cure = f"Rename it to {right.name}."
                yield Finding(workspace.name_of(path), 1, "warning", "misnamed", message, cure)


def _cut_files(contents: Contents) -> Iterator[Finding]:
    for client in CLIENTS.values():
        files = client.loaded(contents) if client.is_installed() else []
        for file in files:
            if file.cut_at is not None and file.cut_text:
                name = contents.workspace.name_of(file.path)
                lost = count(markdown.tokens_of(file.cut_text), "token")
                message = f"{client.title}'s size limit cuts it off here: the model loses {lost}."
                line = line_at(file.text, file.cut_at)
                yield Finding(name, line, "warning", "cut-off", message, "Shorten it.")
