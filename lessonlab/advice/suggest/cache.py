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
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from lessonlab.lessons.files import stamp
from lessonlab.replay.cache import ADVICE_PREFIX
from lessonlab.replay.cache_files import Damaged, unseal
from lessonlab.replay.result_cache import store
from lessonlab.runtimes.registry import RUNTIMES
from lessonlab.study.study import Study
from lessonlab.workspace.storage import digest

Advice = TypeVar("Advice")


_fingerprints: WeakKeyDictionary[Study, str] = WeakKeyDictionary()


def cached_advice(study: Study, question: object, work: Callable[[], Advice]) -> Advice:
    """Return the stored answer to a question, or else work it out and store it.

    The question's `repr` must hold all that the answer depends on beside the study. Logs and the
    workspace's other files are no part of the study here.
    """
    folder = study.history.cache_folder
    if study.snapshot.files.changes or folder is None:
        return work()
    if study not in _fingerprints:
        _fingerprints[study] = _fingerprint(study)
        _remove_others(folder, _fingerprints[study])
    file = folder / f"{ADVICE_PREFIX}{_fingerprints[study]}-{digest(question)}"
    shared = [
        *study.history.sessions,
        *study.library.documents.values(),
        *study.suite.files.scenarios,
        *(expectation.names for expectation in study.expectations),
    ]
    with suppress(Damaged):
        stored: Advice = _unpack(unseal(file), shared)
        return stored
    advice = work()
    if study.history.is_cached:  # Or a transcript has gone since, and must not be quoted.
        store(file, _pack(advice, shared))
    return advice


def _remove_others(folder: Path, fingerprint: str) -> None:
    for file in folder.glob(f"{ADVICE_PREFIX}*"):
        if not file.name.startswith(f"{ADVICE_PREFIX}{fingerprint}-"):
            with suppress(OSError):
                file.unlink()


def _pack(advice: object, shared: list[object]) -> bytes:
    """Pickle advice, with only its place for each object that the study has anyway."""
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


def _fingerprint(study: Study) -> str:
    """Digest all that advice reads of a study."""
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
