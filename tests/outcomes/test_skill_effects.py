"""The observed difference of what a client loads by itself."""

from pytest import approx

from lessonlab.outcomes.effects import HOW_TO_LOG
from tests.builders import markdown, prompt, record, stamp
from tests.outcomes.histories import PULL, attachment, study_of

REVIEW = ".claude/skills/review/SKILL.md"
SKILL = {REVIEW: markdown({"name": "review", "description": "Review a change"})}


def listing(*names):
    content = "".join(f"- {name}: About it\n" for name in names)
    details = {"type": "skill_listing", "content": content, "names": names}
    return {"type": "attachment", "timestamp": stamp(0), "attachment": details}


def answered(tool, given, *, failed=False):
    request = {"type": "tool_use", "id": tool, "name": tool, "input": given}
    result = {"type": "tool_result", "tool_use_id": tool, "content": "x", "is_error": failed}
    return [record("assistant", [request]), record("user", [result])]


def sessions(name, number, *records, failed):
    transcript = [prompt("Hi"), *records, *answered("Bash", {"command": "ls"}, failed=failed)]
    return {f"logs/{name}-{n}.jsonl": transcript for n in range(number)}


INVOKED = sessions(
    "invoked", 50, listing("review"), *answered("Skill", {"skill": "review"}), failed=True
)
PASSED_OVER = sessions("passed-over", 100, listing("review"), failed=False)
NOT_OFFERED = sessions("not-offered", 7, listing("other"), failed=True)


def test_a_skill_is_compared_among_the_sessions_that_had_it_on_offer(root):
    study = study_of(root, SKILL | INVOKED | PASSED_OVER | NOT_OFFERED)
    effect = study.effects.by_name[REVIEW]
    assert (effect.observed.n_with, effect.observed.n_without) == (50, 100)
    assert (effect.observed.delta, effect.verdict) == (approx(-0.5), "observed-only")
    assert effect.is_proxy
    assert "common" in [confound.flag for confound in effect.confounds]
    assert study.effects.missing == [HOW_TO_LOG]


def test_a_skills_sessions_are_not_logged_for_a_hooks_lessons(root):
    assert PULL not in study_of(root, SKILL | INVOKED | PASSED_OVER).effects.by_name
    hooked = sessions("hooked", 3, listing("review"), attachment(PULL), failed=False)
    effects = study_of(root, hooked).effects.by_name
    assert (effects[PULL].observed.n_with, effects[PULL].observed.n_without) == (3, 0)
    assert effects[REVIEW].observed.n_without == 103
