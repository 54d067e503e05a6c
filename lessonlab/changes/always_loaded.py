"""Makes each client load a file at every start, without losing any that it loaded before."""

import os
from copy import copy
from dataclasses import replace
from pathlib import Path

from lessonlab.changes.plan import Plan
from lessonlab.errors import LabError
from lessonlab.workspace.always_loaded import CLIENTS, Client, LoadedFile
from lessonlab.workspace.always_loaded.client import Inclusion


def make_loaded(plan: Plan, path: Path) -> None:
    """Plan the edits that make each client load a file. `loaded_copies` then proves them."""
    for client in readers_of(plan):
        _include(plan, client, path)
    # A new file can hide another, as CLAUDE.md hides AGENTS.md.
    for client in CLIENTS.values():
        for file in _lost(plan, client):
            _include(plan, client, file.path)


def loaded_copies(plan: Plan, path: Path) -> list[LoadedFile]:
    """Return the file as each client would load it. Refuse if one would not, or would lose any."""
    name_of = plan.workspace.name_of
    refuse_lost_files(plan)
    copies = []
    for client in readers_of(plan):
        file = _loaded(plan, client).get(os.path.realpath(path))
        if file is None:
            raise LabError(
                f"Refused: {client.title} would not load {name_of(path)}. Choose another file."
            )
        copies.append(file)
    return copies


def refuse_lost_files(plan: Plan) -> None:
    """Refuse a plan if a client would stop loading a file, or would cut off more of one."""
    name_of = plan.workspace.name_of
    for client in CLIENTS.values():
        if lost := _lost(plan, client):
            raise LabError(f"Refused: {client.title} would stop loading {name_of(lost[0].path)}.")
        if client.is_installed() and (cut := _cut_further(plan, client)):
            raise LabError(
                f"Refused: {client.title}'s size limit would cut off the end of "
                f"{name_of(cut[0].path)}. Shorten it first, or choose another file."
            )


def readers_of(plan: Plan) -> list[Client]:
    """List the clients of the runtimes in use, and unless one was chosen, any that is set up."""
    in_use = [runtime.client for runtime in plan.base.runtimes]
    is_chosen = bool(plan.workspace.settings.runtime)
    return [
        client
        for client in CLIENTS.values()
        if client in in_use or (not is_chosen and client.is_set_up(plan.snapshot.contents))
    ]


def _loaded(plan: Plan, client: Client) -> dict[str, LoadedFile]:
    return {file.real: file for file in client.loaded(plan.snapshot.contents)}


def _lost(plan: Plan, client: Client) -> list[LoadedFile]:
    """Return the files that would stop loading, but for those that the plan retires or empties."""
    still_loaded = _loaded(plan, client)
    lesson_files = {os.path.realpath(plan.workspace.path_of(name)) for name in plan.intended}
    return [
        file
        for file in client.loaded(plan.base.contents)
        if file.real not in {*still_loaded, *lesson_files, *plan.edits}
    ]


def _cut_further(plan: Plan, client: Client) -> list[LoadedFile]:
    before = {file.real: len(file.cut_text) for file in client.loaded(plan.base.contents)}
    after = _loaded(plan, client).values()
    return [file for file in after if len(file.cut_text) > before.get(file.real, 0)]


def _surely_loads(plan: Plan, client: Client, path: Path) -> bool:
    contents = replace(plan.snapshot.contents, is_cautious=True)
    return any(file.real == os.path.realpath(path) for file in client.loaded(contents))


def _include(plan: Plan, client: Client, path: Path) -> None:
    """Plan the first edit that works, if the client needs one."""
    if _surely_loads(plan, client, path):
        return
    inclusions = client.inclusions(plan.snapshot.contents, path)
    # Where none works, the first gives the refusal that is easiest to follow.
    working = (each for each in inclusions if _works(plan, client, path, each))
    inclusion = next(working, inclusions[0])
    plan.rewrite(inclusion.file, inclusion.rewrite)
    plan.notes.append(inclusion.note)


def _works(plan: Plan, client: Client, path: Path, inclusion: Inclusion) -> bool:
    """Try an edit on a copy of the plan: the file must load, and all that it hides come back."""
    trial = copy(plan)
    trial.edits = dict(plan.edits)
    try:
        trial.rewrite(inclusion.file, inclusion.rewrite)
        hidden = [file.path for file in _lost(trial, client)]
        for other in hidden:
            usual = client.inclusions(trial.snapshot.contents, other)[0]
            trial.rewrite(usual.file, usual.rewrite)
    except LabError:
        return False
    return all(_surely_loads(trial, client, each) for each in (path, *hidden))
