"""What `keywords` says that an edit gains, loses and misses."""

import pytest

from tests.builders import bash, prompt, reply, result
from tests.cli.runner import RUNTIMES, Lab, chatter, sessions, titled

RULE = "## Rule\nCool the furnace slowly with `furnacectl cool --slowly`, or the pottery cracks."
KILN = {"lessons/kiln.md": titled("Cool the furnace slowly", "door", body=RULE)}
RIGHT = "cool the furnace slowly by its door, or the pottery cracks"
WRONG = "paint the garage door green"
MISSED = [prompt("Go."), bash("furnacectl cool --slowly"), result("ok"), reply()]


def texts(part):
    examples = (likely["example"] for likely in part["examples"])
    return [own["before"] + own["hit"] + own["after"] for own in examples]


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_a_lost_session_is_right_if_any_of_its_hits_is(tmp_path, runtime):
    late = [prompt(WRONG), reply(), prompt(RIGHT, 60), reply(at=61)]
    lab = Lab(tmp_path, KILN | sessions(late, WRONG, f"{WRONG} again", *chatter(8)), runtime)
    answer = lab.json("keywords", "kiln", "--remove", "door", "--add", "garage", "--dry-run")
    assert answer["lost"]["right"] + answer["lost"]["wrong"] == 0
    answer = lab.json("keywords", "kiln", "--remove", "door", "--add", "hatch", "--dry-run")
    assert (answer["lost"]["right"], answer["lost"]["wrong"]) == (1, 2)
    assert texts(answer["lost"])[0] == RIGHT
    assert answer["sessions"]["lost"] == 3


def test_narrowing_raises_the_estimated_precision(tmp_path):
    lab = Lab(tmp_path, KILN | sessions(RIGHT, WRONG, WRONG, *chatter(8)), "gptme")
    answer = lab.json("keywords", "kiln", "--remove", "door", "--add", "furnace", "--dry-run")
    before = answer["injected_before"]
    after = answer["injected_after"]
    assert (before["injections"], after["injections"]) == (3, 1)
    assert before["precision"] < 0.4 < after["precision"]


def test_a_missed_moment_is_listed_until_an_offer_gains_it(tmp_path):
    lab = Lab(tmp_path, KILN | sessions(MISSED, MISSED, MISSED, *chatter(8)), "gptme-hook")
    answer = lab.json("keywords", "kiln", "--missed")
    assert answer["missed"]["sessions"] == 3
    assert "furnacectl cool --slowly" in texts(answer["missed"])[0]
    answer = lab.json("keywords", "kiln", "--add", answer["offers"][0]["keyword"])
    assert (answer["gained"]["right"], answer["missed"]["sessions"], answer["offers"]) == (3, 0, [])


def test_a_title_and_a_description_move_relevance_and_are_written(tmp_path):
    lab = Lab(tmp_path, KILN | sessions("glaze the teapot evenly", *chatter(8)), "gptme")
    options = ["--title", "Glaze the teapot evenly", "--description", "When a teapot needs glaze"]
    answer = lab.json("keywords", "kiln", *options)
    assert (answer["missed"]["belongs_before"], answer["missed"]["belongs_after"]) == (0, 1)
    assert answer["keywords"] == ["door"]
    saved = (tmp_path / "lessons/kiln.md").read_text()
    assert "# Glaze the teapot evenly\n" in saved
    assert "When a teapot needs glaze" in saved
    assert "needs a title" in lab.run("keywords", "kiln", "--title", " ").stderr


def test_past_a_limit_of_hits_the_rest_are_said_to_be_unscored(tmp_path, monkeypatch):
    monkeypatch.setattr("lessonlab.advice.edit.session_relevance.MOST_HITS", 3)
    monkeypatch.setattr("lessonlab.study.relevance.sampling.SURVEYED_MOMENTS", 1e-6)
    lab = Lab(tmp_path, KILN | sessions(*[WRONG] * 6), "gptme")
    options = ["keywords", "kiln", "--remove", "door", "--add", "hatch", "--dry-run"]
    lost = lab.json(*options)["lost"]
    assert (lost["wrong"], lost["unscored"]) == (3, 3)
    assert "in a sample of 6" in lab.run(*options).stdout


def test_what_a_tool_prints_in_many_sessions_is_shown_once(tmp_path):
    hint = "hint: cool the furnace slowly with furnacectl cool --slowly, or the pottery cracks"
    echo = [prompt("Go."), bash("make"), result(hint), bash("true"), result("ok"), reply()]
    lab = Lab(tmp_path, KILN | sessions(*[echo] * 4, *chatter(8)), "lessonlab")
    lab.run("hook", "set", "threshold=1")
    missed = lab.json("keywords", "kiln", "--missed")["missed"]
    assert (missed["sessions"], len(missed["examples"])) == (4, 1)
