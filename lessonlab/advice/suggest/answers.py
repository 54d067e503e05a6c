"""Turns Judge's answers into edits: what brought a lesson at wrong moments stops bringing it.

The edits are in the lessons' files, so a team shares them while the labels stay private.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from lessonlab.advice.keywords.comments import find_comments
from lessonlab.advice.session_matches import with_edits
from lessonlab.advice.suggest.suggestion import SuggestedAction, Suggestion
from lessonlab.changes.draft import CHANNELS, Edit, ListEdit, Repair
from lessonlab.changes.frontmatter import KEYWORDS_ONLY
from lessonlab.errors import LabError
from lessonlab.lessons.lesson import Lesson
from lessonlab.matching.queries import finder
from lessonlab.replay.searcher import Example
from lessonlab.runtimes.model import Channel, Trigger
from lessonlab.runtimes.registry import OWN_HOOK
from lessonlab.study.estimates import find_groups, rows_of
from lessonlab.study.injections import count_tokens, quote_injection
from lessonlab.study.precision import AnswerCount, InjectionGroup
from lessonlab.study.study import Study

_NO_EDIT = {
    "hook": "No edit stops that here. Under lessonlab's own hook, `keywords_only` would.",
    "archive": "No edit stops that here, and no answer found it right: archive it.",
}


def follow_answers(study: Study) -> list[Suggestion]:
    """Suggest a cure for each lesson that the answers show to be wrong, in whole or in part.

    An edit is safe, and outranks the chooser's. An action is for what no edit stops.
    """
    if not study.judgements:
        return []
    return [
        cure
        for name, groups in find_groups(study).items()
        if any(group.answers.wrong for group in groups)
        for cure in _find_cures(study, study.library[name], groups)
    ]


def count_tokens_saved(study: Study) -> int:
    """Replay history with the cures' edits, and return the tokens that they save in all."""
    edits = [edit for cure in follow_answers(study) for edit in cure.edits]
    if not edits:
        return 0
    cured = study.with_snapshot(with_edits(study.snapshot, edits))
    return count_tokens(study.tally) - count_tokens(cured.tally)


def _find_cures(
    study: Study, lesson: Lesson, groups: Sequence[InjectionGroup]
) -> Iterator[Suggestion]:
    wrong: dict[Trigger, AnswerCount] = {}
    for group in groups:
        if group.is_triggered:
            wrong |= _wrong_triggers(study, group)
    commented = find_comments(lesson.source)  # The chooser offers these, with the comment.
    wrong = {own: answers for own, answers in wrong.items() if own.text not in commented}
    reasons = [f"“{trigger.text}” was {_wrong_in(answers)}." for trigger, answers in wrong.items()]
    loose = [
        f"Where shared words alone brought it, it was {_wrong_in(group.answers)}."
        for group in groups
        if not group.is_triggered and group.answers.is_wrong
    ]
    if not (reasons or loose):
        return
    tokens = study.tally.totals_of(lesson.name).tokens
    cure = Suggestion("overlap", lesson.name, "", "", tokens, examples=_quote_wrong(study, groups))

    edits: list[Edit] = list(_removals(lesson, list(wrong)))
    is_named = any(trigger.channel is Channel.SKILL_NAME for trigger in wrong)
    if (loose or is_named) and _can_be_keywords_only(study, lesson):
        edits.insert(0, Repair(lesson.name, KEYWORDS_ONLY))
        reasons += [*loose, "With `keywords_only`, only its keywords and patterns bring it."]
        loose = []
    if _can_be_made(study, edits):
        line = replace(cure, message=" ".join(reasons), repairs=tuple(edits), is_safe=True)
        if isinstance(edits[-1], ListEdit):
            line = replace(line, kind="broad", edit=edits[-1], repairs=tuple(edits[:-1]))
        yield line
        reasons = []
    if reasons or loose:
        is_ever_right = any(group.answers.right for group in groups)
        action: SuggestedAction = "hook" if is_ever_right else "archive"
        yield replace(cure, message=" ".join([*reasons, *loose, _NO_EDIT[action]]), action=action)


def _wrong_triggers(study: Study, group: InjectionGroup) -> dict[Trigger, AnswerCount]:
    """Find those that are clearly wrong, or were only ever wrong in a group that clearly is."""
    scores = study.injection_scores
    verdicts: dict[Trigger, list[bool]] = {}
    rows = rows_of(study, group)
    for row in rows[~np.isnan(scores.verdicts[rows])].tolist():
        session = scores.sessions.item(row)
        text = study.history.text_at(session, scores.pieces.item(row)).lower()
        for trigger in study.triggers(group.lesson, study.history.runtime_of(session)):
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
    return bool(rule and rule.by_relevance)


def _can_be_made(study: Study, edits: Sequence[Edit]) -> bool:
    try:
        with_edits(study.snapshot, edits)
    except LabError:
        return False
    return bool(edits)


def _wrong_in(answers: AnswerCount) -> str:
    return f"answered wrong in {answers.wrong} of {answers.answered}"


def _quote_wrong(study: Study, groups: Sequence[InjectionGroup]) -> list[Example]:
    scores = study.injection_scores
    rows = (row for group in groups for row in rows_of(study, group).tolist())
    wrong = (row for row in rows if scores.verdicts[row] == 0)
    return [quote_injection(study, row, scores.pieces.item(row)) for row in wrong]
