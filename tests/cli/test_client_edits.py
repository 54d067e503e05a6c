import json

import pytest

from tests.cli.natives import BETTER, DESCRIPTION, INVOKING, PASSED_OVER, PROJECT, RULE, SKILL
from tests.cli.runner import HOOK, Lab

REPLAYED = {"sessions", "gained", "lost", "missed", "offers", "injected_after"}


@pytest.fixture
def lab(root):
    return Lab(root, PROJECT)


def prompts(fits):
    return [(each["session"], each["prompt"]) for each in fits["prompts"]]


def test_a_skill_is_passed_over_only_where_it_was_on_offer_and_the_model_chose(lab):
    reply = lab.json("keywords", "firing", "--missed")
    fit = reply["description_fit"]
    assert prompts(fit["passed_over"]) == [("s001", PASSED_OVER)]
    assert prompts(fit["invoked"]) == [("s000", INVOKING)]
    assert fit["offered"] == 19
    assert not REPLAYED & reply.keys()
    assert "the model chooses" in lab.run("keywords", "firing", "--missed").stdout


def test_a_description_is_scored_without_the_body_on_prompts_that_stay_put(lab):
    fit = lab.json("keywords", "firing", "--description", BETTER)["description_fit"]
    assert [fit["passed_over"]["fits_before"], fit["passed_over"]["fits_after"]] == [0, 1]
    assert [fit["invoked"]["fits_before"], fit["invoked"]["fits_after"]] == [1, 0]
    assert BETTER in lab.files()[SKILL].decode()


def test_a_broad_description_fits_other_sessions(lab):
    reply = lab.json("keywords", "firing", "--description", "Please tidy shelf", "--dry-run")
    elsewhere = reply["description_fit"]["elsewhere"]
    assert [elsewhere["fits_before"], elsewhere["fits_after"]] == [0, 13]


def test_a_description_that_the_model_never_sees_gets_no_figures(root):
    hidden = PROJECT[SKILL].replace("name:", "disable-model-invocation: true\nname:")
    lab = Lab(root, PROJECT | {SKILL: hidden})
    assert "description_fit" not in lab.json("keywords", "firing", "--missed")
    assert "only the user" in lab.run("keywords", "firing", "--missed").stdout


def test_a_skill_that_a_hook_reads_too_gets_both_sets_of_figures(root):
    hooked = {
        ".claude/settings.json": json.dumps(HOOK),
        "gptme.toml": '[lessons]\ndirs = [".claude/skills"]\n',
    }
    reply = Lab(root, PROJECT | hooked).json("keywords", "firing", "--description", BETTER)
    assert reply.keys() >= REPLAYED | {"description_fit"}


def test_paths_gain_and_lose_the_sessions_that_read_those_files(lab):
    reply = lab.json(
        "keywords", "glazes", "--field", "paths", "--add", "*.py", "--remove", "glaze/**"
    )
    loads = reply["rule_loads"]
    assert [loads["before"], loads["after"], loads["gained"], loads["lost"]] == [2, 2, 1, 1]
    assert loads["gained_files"] == [{"file": "clay/red.py", "sessions": 1}]
    assert loads["lost_files"] == [{"file": "glaze/blue.toml", "sessions": 1}]
    assert not REPLAYED & reply.keys()
    assert lab.json("keywords", "glazes", "--field", "paths")["paths"] == ["*.py"]
    lab.json("undo")
    assert lab.files()[RULE].decode() == PROJECT[RULE]


def test_a_rule_without_paths_loads_in_every_session(lab):
    loads = lab.json("keywords", "glazes", "--field", "paths", "--remove", "glaze/**")["rule_loads"]
    assert loads["always"]
    assert loads["after"] == loads["sessions"] == 20


def test_only_a_rule_has_paths(lab):
    assert (
        "has no `paths`" in lab.run("keywords", "firing", "--field", "paths", "--add", "a").stderr
    )


def test_the_listing_is_paid_for_with_the_skills_that_no_file_shows(lab):
    (context_cost,) = lab.json("usage")["clients"]
    listing = context_cost["skill_listing"]
    assert listing["skills"][0]["tokens"] == len(f"- firing: {DESCRIPTION}") // 3
    assert listing["other_tokens"] == len("- built-in: Does a thing well.") // 3
    assert (
        context_cost["tokens_per_session"]
        == listing["skills"][0]["tokens"] + listing["other_tokens"]
    )


def test_a_description_with_no_past_session_says_so(root):
    lab = Lab(root, {name: text for name, text in PROJECT.items() if not name.startswith("logs")})
    assert "on offer in no past session" in lab.run("keywords", "firing", "--missed").stdout
