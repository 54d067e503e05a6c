"""Keeps advice on disk until the lessons, labels, scenarios, settings or history change.

Of the transcripts it holds only masked excerpts. Sessions, labels and lessons are stored as
their places in the study.
"""

import io
import pickle
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, TypeVar
from weakref import WeakKeyDictionary

from lessonlab.lessons.files import stamp
from lessonlab.replay.cache import ADVICE_PREFIX
from lessonlab.replay.cache_files import Damaged, unseal
from lessonlab.replay.result_cache import store
from lessonlab.runtimes.registry import RUNTIMES
from lessonlab.study.study import Study
from lessonlab.workspace.storage import digest

Advice = TypeVar("Advice")


class _Shelf(NamedTuple):
    """Where one study's advice lies."""

    prefix: str
    shared: list[object]
    """The objects that the study has anyway."""


_shelves: WeakKeyDictionary[Study, _Shelf] = WeakKeyDictionary()


def remember(study: Study, question: object, work: Callable[[], Advice]) -> Advice:
    """Return the stored answer to a question, or else work it out and store it.

    The question's `repr` must hold all that the answer depends on beside the study. Logs and the
    workspace's other files are no part of the study here.
    """
    folder = study.history.cache_folder
    if study.snapshot.files.changes or folder is None:
        return work()
    if study not in _shelves:
        _shelves[study] = _find_shelf(study, folder)
    shelf = _shelves[study]
    file = folder / f"{shelf.prefix}{digest(question)}"
    with suppress(Damaged):
        stored: Advice = _unpack(unseal(file), shelf.shared)
        return stored
    advice = work()
    if study.history.is_cached:  # Or a transcript has gone since, and must not be quoted.
        store(file, _pack(advice, shelf.shared))
    return advice


def _pack(advice: object, shared: list[object]) -> bytes:
    places = {id(each): place for place, each in enumerate(shared)}

    class Pickler(pickle.Pickler):
        def persistent_id(self, each: object) -> int | None:
            return places.get(id(each))

    stream = io.BytesIO()
    Pickler(stream).dump(advice)
    return stream.getvalue()


def _unpack(packed: bytes, shared: list[object]) -> Any:
    class Unpickler(pickle.Unpickler):
        def persistent_load(self, place: int) -> object:
            return shared[place]

    return Unpickler(io.BytesIO(packed)).load()


def _find_shelf(study: Study, folder: Path) -> _Shelf:
    """Name the study's files, and remove those of any earlier one."""
    prefix = f"{ADVICE_PREFIX}{_fingerprint(study)}-"
    for file in folder.glob(f"{ADVICE_PREFIX}*"):
        if not file.name.startswith(prefix):
            with suppress(OSError):
                file.unlink()
    shared = [
        *study.history.sessions,
        *study.library.documents.values(),
        *study.suite.files.scenarios,
        *(expectation.names for expectation in study.expectations),
    ]
    return _Shelf(prefix, shared)


def _fingerprint(study: Study) -> str:
    scenarios = study.suite.files.scenarios
    judged_under = {each.label.moment.step.runtime for each in scenarios if each.label}
    runtimes = {study.suite.runtime, *study.snapshot.in_use, *judged_under} & RUNTIMES.keys()
    libraries = {name: study.snapshot.loaded(name) for name in sorted(runtimes)}
    libraries |= study.tally.libraries
    patterns = sorted({pattern for loaded in libraries.values() for pattern in loaded.patterns})
    return digest(
        stamp(__file__),  # It changes when lessonlab is installed again.
        Path.home(),  # It is masked.
        study.workspace.root,
        study.workspace.settings,
        study.snapshot.in_use,
        study.library.places,
        [(each.text, each.unreadable) for each in study.library.documents.values()],
        [(each.fingerprint, replace(each, rules=[], text=None)) for each in libraries.values()],
        [RUNTIMES[name].wiring(study.workspace) for name in libraries],
        study.suite.runtime,
        scenarios,
        study.judgements,
        study.history.fingerprint,
        study.categories,
        study.history.slow(patterns),
    )
