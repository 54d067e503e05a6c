"""What was found in a workspace and where, and what to do when something is missing."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from rich.console import RenderableType

from lessonlab.outcomes.inputs import Input
from lessonlab.replay.history import History
from lessonlab.runtimes.registry import RUNTIMES
from lessonlab.study.caveats import runtime_labels
from lessonlab.study.study import Study
from lessonlab.text import count
from lessonlab.views.elements import (
    LABEL_AND_VALUE,
    QUIET,
    WARN,
    Column,
    notes,
    number_column,
    plain,
    sections,
    table,
)
from lessonlab.views.invocations import outside_skill_tables

_NO_LESSONS = (
    "No lessons were found in {root}. They belong in lessons/, skills/, .claude/skills, "
    ".claude/rules or .cursor/. Create one with {new}, or "
    "{rerun} --workspace DIR to open another folder. `lessonlab demo` shows an example."
)
_ONLY_SKILLS = "Nothing loads the skills in {folder}/. Claude Code finds those in .claude/skills."
_ADD_FOLDER = ' For {runtime}, put dirs = ["{folder}"] under [lessons] in gptme.toml.'
_INPUT_COLUMNS = (
    Column("Input"),
    number_column("Read"),
    number_column("Joined"),
    Column("Left out", flexible=True),
)


class _Ways(NamedTuple):
    """How a front end's user does each thing."""

    rerun: str
    widen: str
    new: str


_ON_THE_COMMAND_LINE = _Ways("add", "Try a longer --since.", "`lessonlab new NAME`")
_IN_THE_APP = _Ways("quit and start again with", "Press w for another.", "n")


def _why_no_sessions(history: History, ways: _Ways) -> str:
    if elsewhere := history.left_out["ran elsewhere"]:
        return (
            f"No session ran in this workspace. To use the {elsewhere:,} that ran elsewhere, "
            f"{ways.rerun} --all-sessions."
        )
    if history.sessions:
        return f"No session lies in this time window. {ways.widen}"
    return (
        "No past sessions were found. To name a folder of transcripts, "
        f"{ways.rerun} --sessions PATH."
    )


def _why_nothing_loads(study: Study, runtime: str) -> str:
    unread = [lesson for lesson in study.library if lesson.name not in study.snapshot.natives]
    if all(lesson.format.owns_folder for lesson in unread):
        folder = study.workspace.name_of(unread[0].folder)
        cure = _ADD_FOLDER if study.workspace.has_gptme else ""
        return (_ONLY_SKILLS + cure).format(runtime=runtime, folder=folder)
    return f"{runtime} loads none of these lessons. `lessonlab check` says why."


def needs_sessions(study: Study, *, in_the_app: bool = False) -> list[str]:
    """Say why there are no sessions, if there are none."""
    ways = _IN_THE_APP if in_the_app else _ON_THE_COMMAND_LINE
    return [] if len(study.history) else [_why_no_sessions(study.history, ways)]


def needs(study: Study, *, in_the_app: bool = False) -> list[str]:
    """Say what stands between this workspace and useful figures."""
    ways = _IN_THE_APP if in_the_app else _ON_THE_COMMAND_LINE
    if not study.library.rules:
        return [_NO_LESSONS.format(root=study.workspace.root, new=ways.new, rerun=ways.rerun)]
    found = needs_sessions(study, in_the_app=in_the_app)
    runtimes = study.runtimes
    is_all_native = study.snapshot.natives.keys() == study.library.lessons.keys()
    if not (is_all_native or any(study.snapshot.loaded(runtime).rules for runtime in runtimes)):
        found.append(_why_nothing_loads(study, runtimes[0]))
    return found


def _loaded_by(study: Study) -> dict[str, int]:
    """Count the lessons that each runtime in use loads, and each client by itself."""
    snapshot = study.snapshot
    runtimes = () if snapshot.is_for_clients_only else snapshot.in_use
    by_client: Counter[str] = Counter()
    for views in snapshot.natives.values():
        by_client.update({view.home.client.title for view in views if view.mode.is_loaded})
    return {name: len(snapshot.loaded(name).rules) for name in runtimes} | dict(by_client)


def _session_counts(study: Study) -> list[str]:
    history = study.history
    if study.snapshot.is_for_clients_only:
        harnesses = Counter(history.sessions[number].harness for number in history.newest_first())
        return [f"{sessions:,} from {harness}" for harness, sessions in harnesses.most_common()]
    per_runtime = [sessions for _, sessions in history.runtimes.most_common()]
    labelled = zip(per_runtime, runtime_labels(study), strict=True)
    return [f"{sessions:,} under {label}" for sessions, label in labelled]


def _facts(study: Study) -> dict[str, list[str]]:
    """Return what was found, as lines under each heading."""
    workspace = study.workspace
    history = study.history
    per_folder = Counter(lesson.folder for lesson in study.library)
    logs = [workspace.name_of(place) for log in study.ledger.inputs[1:] for place in log.places]
    hooks = [
        f"{runtime.name}, in {workspace.name_of(handlers[0].file)}"
        for runtime in RUNTIMES.values()
        if (handlers := runtime.handlers(workspace))
    ]
    scenarios = []
    if (files := study.suite.files).stamps:
        scenarios.append(f"{workspace.name_of(files.folder)}: {len(files.shared):,}")
    return {
        "Workspace": [str(workspace.root)],
        "Lesson folders": [
            f"{workspace.name_of(folder)}: {count(per_folder[folder], 'lesson')}"
            for folder in study.library.folders
        ],
        "Loaded by": [f"{reader}: {number:,}" for reader, number in _loaded_by(study).items()],
        "Claude Code hook": hooks,
        "Sessions": _session_counts(study),
        "Searched in": [f"{root}{'' if root.exists() else ' (missing)'}" for root in history.roots],
        "Logs": list(dict.fromkeys(logs)),
        "Scenarios": scenarios,
        "Undo history": [str(workspace.state)],
    }


def inputs_view(inputs: Sequence[Input]) -> RenderableType | None:
    """Say what was read, joined and left out of each kind of input that there is."""
    rows = [
        [log.source, f"{log.read:,}", f"{log.joined:,}", "; ".join(log.omissions)]
        for log in inputs
        if log.read or log.omissions
    ]
    return table(_INPUT_COLUMNS, rows) if rows else None


def overview(study: Study, *, in_the_app: bool = False) -> RenderableType:
    rows = (
        (plain(label, "bold"), plain("\n".join(lines)) if lines else plain("none", QUIET))
        for label, lines in _facts(study).items()
    )
    return sections(
        notes(needs(study, in_the_app=in_the_app), WARN),
        table(LABEL_AND_VALUE, rows, header=False),
        outside_skill_tables(study.invocations.plugin_skills, study.invocations.other_skills),
        inputs_view(study.ledger.inputs),
    )
