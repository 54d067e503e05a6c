"""Makes each client load a file at every start, without losing any that it loaded before."""

import os
from dataclasses import replace
from pathlib import Path

from lessonlab.changes.plan import Plan
from lessonlab.errors import LabError
from lessonlab.workspace.always_loaded import CLIENTS, Client, Contents, LoadedFile


def make_loaded(plan: Plan, path: Path) -> None:
    """Plan whatever edits that takes. `loaded_copies` then proves them."""
    for client in _readers(plan):
        _include(plan, client, path)
    # A new file can hide another, as CLAUDE.md hides AGENTS.md.
    for client in CLIENTS.values():
        for file in _lost(plan, client):
            _include(plan, client, file.path)


def loaded_copies(plan: Plan, path: Path) -> list[LoadedFile]:
    """The file as each client would load it. Refuses if one would not, or would lose another."""
    name_of = plan.workspace.name_of
    refuse_lost_files(plan)
    copies = []
    for client in _readers(plan):
        file = _loaded(plan, client).get(os.path.realpath(path))
        if file is None:
            raise LabError(
                f"Refused: {client.title} would not load {name_of(path)}. Choose another file."
            )
        copies.append(file)
    return copies


def refuse_lost_files(plan: Plan) -> None:
    """Raises if a client would stop loading a file that it loads now."""
    for client in CLIENTS.values():
        if lost := _lost(plan, client):
            name = plan.workspace.name_of(lost[0].path)
            raise LabError(f"Refused: {client.title} would stop loading {name}.")


def _readers(plan: Plan) -> list[Client]:
    """The clients of the runtimes in use. Unless one was chosen, also any that is set up."""
    in_use = [runtime.client for runtime in plan.base.runtimes]
    is_chosen = bool(plan.workspace.settings.runtime)
    return [
        client
        for client in CLIENTS.values()
        if client in in_use or (not is_chosen and client.is_set_up(_planned(plan)))
    ]


def _planned(plan: Plan) -> Contents:
    return Contents(plan.workspace, plan.contents())


def _loaded(plan: Plan, client: Client) -> dict[str, LoadedFile]:
    return {file.real: file for file in client.loaded(_planned(plan))}


def _lost(plan: Plan, client: Client) -> list[LoadedFile]:
    """Files that would stop loading, other than the lessons that the plan retires."""
    still_loaded = _loaded(plan, client)
    lesson_files = {os.path.realpath(plan.workspace.path_of(name)) for name in plan.intended}
    return [
        file
        for file in client.loaded(Contents(plan.workspace))
        if file.real not in still_loaded and file.real not in lesson_files
    ]


def _include(plan: Plan, client: Client, path: Path) -> None:
    contents = replace(_planned(plan), is_cautious=True)
    if os.path.realpath(path) not in {file.real for file in client.loaded(contents)}:
        inclusion = client.including(contents, path)
        plan.rewrite(inclusion.file, inclusion.rewrite)
        plan.notes.append(inclusion.note)
