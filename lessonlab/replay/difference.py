"""How a library differs from one that was replayed before, so that only that part is redone."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lessonlab.matching.corpus import Array
from lessonlab.matching.queries import Query
from lessonlab.replay.results import Sought
from lessonlab.runtimes.model import LoadedLibrary, Rule

_FEW_EDITS = 8
"""Past this many edited lessons, little is saved by starting from the earlier replay."""


@dataclass(frozen=True)
class Difference:
    """What changed between two libraries, in terms of their queries."""

    earlier: LoadedLibrary
    sought: Sought
    """The later library's queries, and then those that only the earlier one has."""
    places: Array
    """Each earlier query's number among those."""
    new: list[int]
    """The numbers of those that only the later library has."""
    moved: list[int] | None
    """The numbers of those whose scores changed. None if more changed than a few lessons' words."""


def difference(earlier: LoadedLibrary, now: LoadedLibrary) -> Difference:
    numbers = dict(now.query_numbers)
    places = [numbers.setdefault(query, len(numbers)) for query in earlier.queries]
    edited = _slight_edits(earlier, now)
    moved = None
    if edited is not None:
        moved = sorted({numbers[query] for edit in edited for query in edit.moved_queries})
    return Difference(
        earlier=earlier,
        sought=Sought(list(numbers)),
        places=np.array(places, np.int32),
        new=sorted(set(range(len(numbers))).difference(places)),
        moved=moved,
    )


class _Edited(NamedTuple):
    """One lesson, before and after."""

    old: Rule
    new: Rule

    @property
    def is_slight(self) -> bool:
        old, new = self
        return old._replace(triggers=new.triggers, document=new.document) == new

    @property
    def moved_queries(self) -> list[Query]:
        """Those that score for it more often than they did, or less."""
        uses = Counter((query, channel) for channel, _, query in self.new.triggers)
        uses.subtract((query, channel) for channel, _, query in self.old.triggers)
        return [query for (query, _), change in uses.items() if change]


def _slight_edits(earlier: LoadedLibrary, now: LoadedLibrary) -> list[_Edited] | None:
    """None unless a few lessons' triggers and BM25 words are all that changed."""
    if _setting(earlier) != _setting(now):
        return None
    pairs = zip(earlier.rules, now.rules, strict=True)
    edited = [_Edited(old, new) for old, new in pairs if old != new]
    is_slight = len(edited) <= _FEW_EDITS and all(edit.is_slight for edit in edited)
    return edited if is_slight else None


def _setting(loaded: LoadedLibrary) -> object:
    return loaded.policy, loaded.injects, loaded.wording, len(loaded.rules)
