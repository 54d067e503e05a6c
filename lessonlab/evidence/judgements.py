"""What the private labels say, in the form that precision estimates take."""

from collections.abc import Sequence

from lessonlab.evidence.precision import Judgement, Occasion
from lessonlab.scenarios.files import Scenario
from lessonlab.scenarios.scoring import Expectation

_UNKNOWN_RELEVANCE = 0.5


def judgements(
    scenarios: Sequence[Scenario], expectations: Sequence[Expectation]
) -> list[Judgement]:
    """One for each label, under its lesson's name today. `fair` means fair for that lesson."""
    found = []
    for scenario, expectation in zip(scenarios, expectations, strict=True):
        if (label := scenario.label) is None:
            continue
        relevance = _UNKNOWN_RELEVANCE if label.relevance is None else label.relevance
        for lesson in expectation.expected | expectation.forbidden:
            occasion = Occasion(lesson, label.moment.session, label.moment.line)
            is_fair = label.draw.how == "fair"
            judgement = Judgement(
                occasion,
                relevance,
                right=label.should_fire,
                fair=is_fair,
                fair_for_library=is_fair and label.draw.among == "library",
            )
            found.append(judgement)
    return found
