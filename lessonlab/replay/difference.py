"""How a library differs from the one replayed before it, so that only that part is redone."""

from dataclasses import dataclass

import numpy as np

from lessonlab.matching.corpus import Array
from lessonlab.matching.queries import Query
from lessonlab.runtimes.model import LoadedLibrary
from lessonlab.runtimes.registry import RUNTIMES


@dataclass(frozen=True)
class Difference:
    """What changed between two libraries, in terms of their queries."""

    fingerprint: str
    """The earlier library's."""
    renumbering: Array
    """Each earlier query's number now, or -1."""
    new_queries: list[int]
    moved: list[Query] | None
    """The queries whose scores changed. None if any session's injections may have changed."""


def difference(earlier: LoadedLibrary, now: LoadedLibrary) -> Difference:
    numbers = {query: number for number, query in enumerate(now.queries)}
    renumbering = np.array([numbers.get(query, -1) for query in earlier.queries], np.int32)
    new_queries = [number for query, number in numbers.items() if query not in earlier.uses]
    return Difference(earlier.fingerprint, renumbering, new_queries, _moved(earlier, now))


def _moved(earlier: LoadedLibrary, now: LoadedLibrary) -> list[Query] | None:
    if RUNTIMES[now.runtime].word_overlap:
        return None  # One lesson's keywords then move every other lesson's score.
    if _all_but_triggers(earlier) != _all_but_triggers(now):
        return None
    every = earlier.uses | now.uses
    return [query for query in every if earlier.uses.get(query) != now.uses.get(query)]


def _all_but_triggers(loaded: LoadedLibrary) -> object:
    rules = [rule._replace(triggers=()) for rule in loaded.rules]
    return loaded.policy, loaded.injects, loaded.wording, rules
