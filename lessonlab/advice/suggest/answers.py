"""Turns Judge's answers into edits: what brought a lesson at wrong moments stops bringing it.

The edits are in the lessons' files, so a team shares them while the labels stay private.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from lessonlab.advice.keywords.comments import find_comments
from lessonlab.advice.session_matches import example_of_injection, with_edits
from lessonlab.advice.suggest.suggestion import Action, Suggestion
from lessonlab.changes.draft import CHANNELS, Edit, ListEdit, Repair
from lessonlab.changes.frontmatter import KEYWORDS_ONLY
from lessonlab.errors import LabError
from lessonlab.lessons.lesson import Lesson
from lessonlab.matching.queries import finder
from lessonlab.replay.searcher import Example
from lessonlab.runtimes.model import Channel, Trigger
from lessonlab.runtimes.registry import OWN_HOOK
from lessonlab.study.estimates import find_groups, rows_of
from lessonlab.study.precision import AnswerCount, InjectionGroup
from lessonlab.study.study import Study

_NO_EDIT = {
    "hook": "No edit stops that here. Under lessonlab's own hook, `keywords_only` would.",
    "archive": "No edit stops that here, and no answer found it right.",
}


@dataclass(frozen=True)
class Cure:
    """What stops the injections of one lesson that were answered wrong."""

    lesson: str
    message: str
    edits: tuple[Edit, ...]
    action: Action | None
    """The step to take, where no edit would stop them."""
    examples: list[Example]


def find_cures(study: Study) -> list[Cure]:
    """Find a cure for each lesson that the answers show to be wrong, in whole or in part."""
    if not study.judgements:
        return []
    cures = (
        _cure(study, study.library[name], groups)
        for name, groups in find_groups(study).items()
        if any(group.answers.wrong for group in groups)
    )
    return [cure for cure in cures if cure]


def follow_answers(study: Study) -> list[Suggestion]:
    """Return the cures as suggestions. Each edit is safe, and outranks the chooser's."""
    suggestions = []
    for cure in find_cures(study):
        last = cure.edits[-1] if cure.edits else None
        edit = last if isinstance(last, ListEdit) else None
        suggestion = Suggestion(
            "broad" if edit else "overlap",
            cure.lesson,
            "",
            cure.message,
            promise=study.tally.totals_of(cure.lesson).tokens,
            edit=edit,
            repairs=cure.edits[:-1] if edit else cure.edits,
            is_safe=bool(cure.edits),
            action=cure.action,
            examples=cure.examples,
        )
        suggestions.append(suggestion)
    return suggestions


def count_tokens_saved(study: Study) -> int:
    """Replay history with the cures' edits, and return the tokens that they save in all."""
    edits = [edit for cure in find_cures(study) for edit in cure.edits]
    if not edits:
        return 0
    cured = study.with_snapshot(with_edits(study.snapshot, edits))
    return int(study.tally.injections["tokens"].sum() - cured.tally.injections["tokens"].sum())


def _cure(study: Study, lesson: Lesson, groups: Sequence[InjectionGroup]) -> Cure | None:
    wrong: dict[Trigger, AnswerCount] = {}
    for group in groups:
        if group.is_triggered:
            wrong |= _wrong_triggers(study, group)
    commented = find_comments(lesson.source)  # The chooser offers these, with the comment.
    wrong = {own: answers for own, answers in wrong.items() if own.text not in commented}
    reasons = [f"“{trigger.text}” was {_wrong_in(answers)}." for trigger, answers in wrong.items()]
    loose = next((own for own in groups if not own.is_triggered and own.answers.is_wrong), None)
    if loose:
        reasons.append(f"Where shared words alone brought it, it was {_wrong_in(loose.answers)}.")
    if not reasons:
        return None

    edits: list[Edit] = []
    is_loose = loose or any(trigger.channel is Channel.SKILL_NAME for trigger in wrong)
    if is_loose and _can_be_keywords_only(study, lesson):
        edits.append(Repair(lesson.name, KEYWORDS_ONLY))
        reasons.append("With `keywords_only`, only its keywords and patterns bring it.")
    edits += _removals(lesson, list(wrong))
    action: Action | None = None
    if not _can_be_made(study, edits):
        edits = []
        action = "hook" if any(group.answers.right for group in groups) else "archive"
        reasons.append(_NO_EDIT[action])
    return Cure(lesson.name, " ".join(reasons), tuple(edits), action, _examples(study, groups))


def _wrong_triggers(study: Study, group: InjectionGroup) -> dict[Trigger, AnswerCount]:
    """Find those that are clearly wrong, or were only ever wrong in a group that clearly is."""
    scores = study.injection_scores
    verdicts: dict[Trigger, list[bool]] = {}
    rows = rows_of(study, group)
    for row in rows[~np.isnan(scores.verdicts[rows])].tolist():
        segment = study.history.segment_of(study.tally.injections["session"].item(row))
        text = segment.corpus.lowered(scores.pieces.item(row))
        for trigger in study.triggers(group.lesson, segment.runtime):
            if finder(trigger.query).span(text):
                # Runtimes search for one keyword in different ways, and its answers add up.
                same = (own for own in verdicts if own.label == trigger.label)
                verdicts.setdefault(next(same, trigger), []).append(bool(scores.verdicts[row]))
    counts = {trigger: AnswerCount.of(own) for trigger, own in verdicts.items()}
    return {
        trigger: answers
        for trigger, answers in counts.items()
        if answers.is_wrong or (group.answers.is_wrong and not answers.right)
    }


def _removals(lesson: Lesson, triggers: Sequence[Trigger]) -> Iterator[ListEdit]:
    for field, channel in reversed(CHANNELS.items()):
        wrong = {trigger.text.strip() for trigger in triggers if trigger.channel is channel}
        edit = ListEdit.of(lesson, remove=wrong, field=field)
        if edit.changes_nothing:
            continue
        title = lesson.title.lower()
        if field == "keywords" and not edit.after and " " in title:
            # gptme's tools want a keyword, and the title is the narrowest that its author wrote.
            edit = ListEdit.of(lesson, add={title} - set(map(str.lower, wrong)), remove=wrong)
        yield edit


def _can_be_keywords_only(study: Study, lesson: Lesson) -> bool:
    if not study.has_own_hook:
        return False
    rule = study.snapshot.loaded(OWN_HOOK.name).rule(lesson.name)
    return bool(rule and rule.card and not rule.card.keywords_only)


def _can_be_made(study: Study, edits: Sequence[Edit]) -> bool:
    try:
        with_edits(study.snapshot, edits)
    except LabError:
        return False
    return bool(edits)


def _wrong_in(answers: AnswerCount) -> str:
    return f"answered wrong in {answers.wrong} of {answers.answered}"


def _examples(study: Study, groups: Sequence[InjectionGroup]) -> list[Example]:
    scores = study.injection_scores
    return [
        example_of_injection(
            study, own.lesson, study.tally.injections[row], scores.pieces.item(row)
        )
        for own in groups
        for row in rows_of(study, own).tolist()
        if scores.verdicts[row] == 0
    ]
