"""How a library differs from one that was replayed before, so that only that part is redone."""

from dataclasses import dataclass

import numpy as np

from lessonlab.matching.corpus import Array
from lessonlab.matching.queries import Query
from lessonlab.runtimes.model import LoadedLibrary

_FEW_EDITS = 8
"""Past this many edited lessons, little is saved by starting from the earlier replay."""


@dataclass(frozen=True)
class Difference:
    """What changed between two libraries, in terms of their queries."""

    earlier: LoadedLibrary
    queries: list[Query]
    """The later library's queries, and then those that only the earlier one has."""
    places: Array
    """Each earlier query's number among `queries`."""
    new: list[int]
    """The numbers of those that only the later library has."""
    moved: list[int] | None
    """The numbers of those whose scores changed. None if more changed than a few lessons' words."""


def difference(earlier: LoadedLibrary, now: LoadedLibrary) -> Difference:
    queries = list(now.uses | earlier.uses)
    numbers = {query: number for number, query in enumerate(queries)}
    moved = None
    if _is_slight(earlier, now):
        moved = [
            n for query, n in numbers.items() if earlier.uses.get(query) != now.uses.get(query)
        ]
    return Difference(
        earlier=earlier,
        queries=queries,
        places=np.array([numbers[query] for query in earlier.queries], np.int32),
        new=[number for query, number in numbers.items() if query not in earlier.uses],
        moved=moved,
    )


def _is_slight(earlier: LoadedLibrary, now: LoadedLibrary) -> bool:
    """Whether a few lessons' triggers and BM25 words are all that changed."""
    if _setting(earlier) != _setting(now):
        return False
    edited = [(old, new) for old, new in zip(earlier.rules, now.rules, strict=True) if old != new]
    if len(edited) > _FEW_EDITS:
        return False
    return all(
        old._replace(triggers=new.triggers, document=new.document) == new for old, new in edited
    )


def _setting(loaded: LoadedLibrary) -> object:
    return loaded.policy, loaded.injects, loaded.wording, len(loaded.rules)
