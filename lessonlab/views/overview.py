"""What was found in a workspace and where, and what to do when something is missing."""

from collections.abc import Sequence

from rich.console import RenderableType

from lessonlab.evidence.inputs import Input
from lessonlab.evidence.study import Study
from lessonlab.evidence.table import runtime_labels
from lessonlab.text import count
from lessonlab.views.elements import QUIET, WARN, notes, plain, sections, table

NO_LESSONS = (
    "No lessons were found in {root}. They belong in lessons/, skills/ or .cursor/, or in a folder "
    "that gptme.toml lists. Open another folder with --workspace, create a lesson with "
    "`lessonlab new NAME`, or try `lessonlab demo`."
)
_ONLY_SKILLS = (
    "{runtime} loads none of these skills, and no replay predicts Claude's own choice. To see what "
    'a hook would inject, put dirs = ["{folder}"] under [lessons] in gptme.toml.'
)
NO_SCENARIOS = "There are no scenarios yet. Judging a lesson's real hits makes some in a minute."


def needs(study: Study) -> list[str]:
    """What stands between this workspace and useful figures."""
    if not len(study.library):
        return [NO_LESSONS.format(root=study.workspace.root)]
    history, found = study.history, []
    if not len(history):
        if elsewhere := history.left_out["ran elsewhere"]:
            found.append(
                f"No session ran in this workspace. --all-sessions uses the {elsewhere:,} that "
                "ran elsewhere."
            )
        elif history.sessions:
            found.append("No session lies in this time window.")
        else:
            found.append(
                "No past sessions were found. Name a folder of transcripts with --sessions."
            )
    runtimes = study.runtimes or study.snapshot.in_use
    if not any(study.snapshot.loaded(runtime).rules for runtime in runtimes):
        folder = study.workspace.name_of(next(iter(study.library)).folder)
        if all(lesson.is_skill for lesson in study.library):
            found.append(_ONLY_SKILLS.format(runtime=runtimes[0], folder=folder))
        else:
            found.append(f"{runtimes[0]} loads none of these lessons. `lessonlab check` says why.")
    return found


def facts(study: Study) -> dict[str, list[str]]:
    workspace, library, history = study.workspace, study.library, study.history
    hook, scenarios = workspace.hook, study.suite.files
    counts = [n for _, n in history.runtimes.most_common()]
    return {
        "Workspace": [str(workspace.root)],
        "Lesson folders": [
            f"{workspace.name_of(f)}: {count(sum(x.folder == f for x in library), 'lesson')}"
            for f in library.folders
        ],
        "Runtimes in use": [
            f"{name}: loads {len(study.snapshot.loaded(name).rules):,}"
            for name in study.snapshot.in_use
        ],
        "Claude Code hook": [f"{hook.runtime}, in {workspace.name_of(hook.settings)}"]
        if hook
        else [],
        "Sessions": [
            f"{n:,} under {label}" for n, label in zip(counts, runtime_labels(study), strict=True)
        ],
        "Searched in": [f"{root}{'' if root.exists() else ' (missing)'}" for root in history.roots],
        "Logs": list(
            dict.fromkeys(
                workspace.name_of(place) for i in study.ledger.inputs[1:] for place in i.places
            )
        ),
        "Scenarios": [f"{workspace.name_of(scenarios.folder)}: {len(scenarios.scenarios):,}"]
        if scenarios.stamps
        else [],
        "Undo history": [str(workspace.state)],
    }


def inputs_view(inputs: Sequence[Input]) -> RenderableType:
    rows = (
        [
            i.source,
            f"{i.read:,}",
            f"{i.joined:,}",
            plain("; ".join(f"{n:,} {why}" for why, n in (+i.left_out).most_common()), QUIET),
        ]
        for i in inputs
    )
    return table(["Input", ">Read", ">Joined", "Left out*"], rows)


def overview(study: Study) -> RenderableType:
    rows = (
        (plain(label, "bold"), plain("\n".join(lines)) if lines else plain("none", QUIET))
        for label, lines in facts(study).items()
    )
    return sections(
        table(["", "Value*"], rows, header=False),
        inputs_view(study.ledger.inputs),
        notes(needs(study), WARN),
    )
