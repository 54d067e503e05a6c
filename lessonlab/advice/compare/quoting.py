"""Real hits for a report."""

from collections.abc import Sequence

from lessonlab.advice.compare.differences import Difference
from lessonlab.advice.session_matches import matching
from lessonlab.replay.searcher import queries_for
from lessonlab.runtimes.model import Channel
from lessonlab.study.study import Study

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
        excerpt = study.searcher.example(session, int(pieces[session]), queries).excerpt
        if excerpt.hit:
            found.append(excerpt.before[-_SHOWN:] + excerpt.hit + excerpt.after[:_SHOWN])
    return found
