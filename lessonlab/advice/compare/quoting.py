"""Real hits for a report, masked as a shared label is."""

from collections.abc import Sequence

from lessonlab.advice.compare.differences import Difference
from lessonlab.advice.impact import matching
from lessonlab.evidence.study import Study
from lessonlab.replay.searcher import queries_for
from lessonlab.runtimes.model import Channel
from lessonlab.scenarios.masking import shareable

_MASKING_REACH = 2000
_SHOWN = 50
"""Characters on each side of a hit."""


def masked_hits(study: Study, differences: Sequence[Difference], most: int) -> dict[str, list[str]]:
    """The latest hits of each keyword that was added."""
    if not most:
        return {}
    lists = (items for one in differences for items in one.lists if items.field == "keywords")
    return {keyword: _hits(study, keyword, most) for items in lists for keyword in items.added}


def _hits(study: Study, keyword: str, most: int) -> list[str]:
    queries = queries_for(Channel.KEYWORD, [keyword])
    pieces = matching(study, queries)
    found = []
    for session in study.history.newest_first((pieces >= 0).nonzero()[0])[:most]:
        piece = int(pieces[session])
        hit = study.searcher.example(session, piece, queries).excerpt.hit
        whole = study.history.segment_of(session).corpus.text(piece)
        # Masked before it is cropped, since half a secret no longer looks like one.
        text = shareable(_around(whole, hit, _MASKING_REACH))
        if excerpt := _around(text, hit, _SHOWN):
            found.append(excerpt)
    return found


def _around(text: str, hit: str, reach: int) -> str:
    before, found, after = text.partition(hit) if hit else ("", "", "")
    return before[-reach:] + found + after[:reach] if found else ""
