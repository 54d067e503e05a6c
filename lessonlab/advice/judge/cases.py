"""Offers a lesson's real hits and likely misses for labelling, and saves labels as scenarios."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

from lessonlab.advice.judge.steps import Step, hit_steps, near_steps, overlap_steps
from lessonlab.changes.plan import Plan
from lessonlab.changes.scenario_edits import scenario_file
from lessonlab.changes.scenario_files import add_scenario
from lessonlab.evidence.study import Study
from lessonlab.lessons.lesson import Lesson
from lessonlab.matching.corpus import Corpus
from lessonlab.matching.queries import Query, finder
from lessonlab.replay.searcher import Excerpt
from lessonlab.scenarios.files import Scenario
from lessonlab.scenarios.masking import masked
from lessonlab.scenarios.scoring import ScenarioIndex
from lessonlab.text import one_line, printable
from lessonlab.transcripts.session import Source
from lessonlab.workspace.storage import digest

JUDGED_FILE = "judged.yaml"
_SIDES = (120, 60, 25)
"""Characters on each side of the hit. The widest that still makes the lesson fire is used."""
_MASKING_REACH = 4000
_MOST_STEPS = 1000
_COLOURS = re.compile(r"\x1b\[[\d;]*m")
_ROLES = {Source.AGENT: "assistant", Source.TOOL_INPUT: "command", Source.TOOL_OUTPUT: "tool"}


@dataclass(frozen=True)
class Case:
    id: str
    lesson: str
    kind: str
    """`hit` if a trigger matched, `overlap` if only shared words injected it, else `near`."""
    session: str
    excerpt: Excerpt
    """Masked, and exactly what will be saved."""
    category: str | None

    @property
    def text(self) -> str:
        return self.excerpt.before + self.excerpt.hit + self.excerpt.after


def id_prefix(lesson: Lesson) -> str:
    return re.sub(r"[^a-z0-9]+", "-", lesson.stem.lower()).strip("-") or "lesson"


def cases_for(study: Study, lesson: Lesson, limit: int) -> list[Case]:
    return list(islice(unjudged_cases(study, lesson), limit))


def unjudged_cases(study: Study, lesson: Lesson) -> Iterator[Case]:
    """No two alike. Three hits come for each case of another kind."""
    taken = {scenario.id for scenario in study.suite.files.scenarios}
    hits = _cases(study, lesson, "hit", hit_steps(study, lesson), taken)
    overlaps = _cases(study, lesson, "overlap", overlap_steps(study, lesson), taken)
    near = _cases(study, lesson, "near", near_steps(study, lesson), taken)
    for turn in zip_longest(hits, hits, hits, overlaps, near):
        yield from filter(None, turn)


def _cases(
    study: Study, lesson: Lesson, kind: str, steps: Iterator[Step], taken: set[str]
) -> Iterator[Case]:
    history = study.history
    for session, piece, highlights in islice(steps, _MOST_STEPS):
        whole = _masked_excerpt(history.segment_of(session).corpus, piece, highlights)
        if whole is None:
            continue
        excerpt = _cropped(whole, _SIDES[0])
        text = one_line(excerpt.before + excerpt.hit + excerpt.after).lower()
        own_id = f"{id_prefix(lesson)}-{digest(lesson.name, text)[:8]}"
        if own_id in taken:
            continue
        taken.add(own_id)
        category = _category(lesson, study.categories[session])
        case = Case(own_id, lesson.name, kind, history.sessions[session].id, excerpt, category)
        if kind != "hit":
            yield case
        elif firing := _that_fires(study, case):
            yield firing


def _category(lesson: Lesson, actual: str | None) -> str | None:
    """The question is whether the text fits, so the lesson's own gate is held open."""
    allowed = [category.lower() for category in lesson.items("session_categories")]
    return allowed[0] if allowed and (actual or "").lower() not in allowed else actual


def _that_fires(study: Study, case: Case) -> Case | None:
    """A label on a hit that does not fire again would test nothing. Other lessons can crowd it
    out of a wide excerpt, and the scenarios' runtime may not read its source at all."""
    loaded = study.for_scenarios
    if not (loaded.injects and loaded.rule(case.lesson)):
        return case
    options = [replace(case, excerpt=_cropped(case.excerpt, side)) for side in _SIDES]
    scenarios = [
        Scenario(case.id, "", _turns(option), (), (), (), case.category, True, Path(), 1, None)
        for option in options
    ]
    fired = ScenarioIndex(scenarios, loaded.runtime, study.workspace).firings(loaded)
    return next((option for n, option in enumerate(options) if case.lesson in fired[n]), None)


def _turns(case: Case) -> tuple[tuple[str, str], ...]:
    return ((_ROLES.get(case.excerpt.source, "user"), case.text),)


def _masked_excerpt(corpus: Corpus, piece: int, queries: Sequence[Query]) -> Excerpt | None:
    """Masks before any cropping, since half a secret no longer looks like one."""
    whole = corpus.text(piece)
    if (raw := _first_span(whole, queries)) is None:
        return None
    around = whole[max(raw[0] - _MASKING_REACH, 0) : raw[1] + _MASKING_REACH]
    text = printable(masked(_COLOURS.sub("", around)))
    if (span := _first_span(text, queries)) is None:
        return None
    start, end = span
    if not text[start:end].strip() or end - start > 2 * _SIDES[0]:
        return None
    source, line = Source(corpus.source_at(piece, raw[0])), int(corpus.pieces["line"][piece])
    return Excerpt(source, line, text[:start], text[start:end], text[end:])


def _first_span(text: str, queries: Sequence[Query]) -> tuple[int, int] | None:
    # İ is the one letter whose lower case is longer, which would shift every offset.
    lowered = text.replace("İ", "I").lower()
    return next(filter(None, (finder(query).span(lowered) for query in queries)), None)


def _cropped(excerpt: Excerpt, side: int) -> Excerpt:
    """At word boundaries, where there are any."""
    before, after = excerpt.before[-side:], excerpt.after[:side]
    if before != excerpt.before:
        before = re.sub(r"^\S*\s+", "", before)
    if after != excerpt.after:
        after = re.sub(r"\s+\S*\Z", "", after)
    return replace(excerpt, before=before.lstrip(), after=after.rstrip())


def scenario_of(case: Case, *, should_fire: bool) -> dict[str, Any]:
    name = f"Judged {case.kind}: {one_line(case.excerpt.hit)[:40]}"
    fields: dict[str, Any] = {"id": case.id, "name": name}
    if role := _ROLES.get(case.excerpt.source):
        fields["messages"] = [{"role": role, "text": case.text}]
    else:
        fields["session_text"] = case.text
    fields["expected_lessons" if should_fire else "forbidden_lessons"] = [case.lesson]
    if case.category:
        fields["category"] = case.category
    return fields | {"partial": True, "tags": ["judged"]}


def record(plan: Plan, case: Case, *, should_fire: bool) -> None:
    add_scenario(plan, scenario_file(plan, JUDGED_FILE), scenario_of(case, should_fire=should_fire))
