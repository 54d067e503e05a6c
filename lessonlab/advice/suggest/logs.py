"""Lessons that real logs show to do harm, or to go unused."""

from collections.abc import Iterator

from lessonlab.advice.session_matches import queries_in
from lessonlab.advice.suggest import hits
from lessonlab.advice.suggest.suggestion import Suggestion
from lessonlab.lessons.lesson import Lesson
from lessonlab.outcomes.effects import in_a_sentence
from lessonlab.study.study import Study
from lessonlab.text import count

_COSTLY_TOKENS = 20_000
_COSTLY_INJECTIONS = 100


def not_worth_it(study: Study, lesson: Lesson) -> Iterator[Suggestion]:
    name = lesson.name
    effect = study.effects.by_name.get(name)
    use = study.usage.by_lesson.get(name)
    if effect and effect.verdict == "helpful":
        return
    if effect and effect.randomized and effect.verdict == "harmful":
        suggestion = Suggestion("harmful", name, "", in_a_sentence(effect), action="archive")
    elif use and not use.used and use.injections >= _COSTLY_INJECTIONS:
        if use.tokens < _COSTLY_TOKENS:
            return
        message = (
            f"{count(use.injections, 'logged injection')} cost {use.tokens:,} tokens, and the "
            "agent never referred to it. Use is a lower bound: judge its hits before you "
            "archive it."
        )
        suggestion = Suggestion("costly", name, "", message, use.tokens, action="judge")
    else:
        return
    injected = hits.lesson_injections(study, name)
    suggestion.examples = injected.examples(study, queries_in(study, name))
    yield suggestion
