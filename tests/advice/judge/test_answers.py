"""Which labels make a fair sample."""

import json

import pytest
from lessonlab.advice.judge.answers import Answers

from lessonlab.advice.judge.cases import cases_about
from lessonlab.advice.judge.labelling import label_of
from tests.advice.judge.test_cases import FILLER
from tests.advice.judge.test_labelling import SETTINGS, labels
from tests.builders import write
from tests.changes.workbenches import workbench_at
from tests.cli.runner import RUNTIMES, Lab, sessions, titled

LESSONS = {
    "lessons/kiln.md": titled("Cool the furnace", "kiln", body="## Rule\nCool the furnace slowly."),
    "lessons/glaze.md": titled("Stir the glaze", "glaze", body="## Rule\nStir the glaze."),
}
TEXTS = [f"kiln number {n}" for n in range(60)] + [f"glaze number {n}" for n in range(20)]


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path, LESSONS | sessions(*TEXTS), "gptme")


def draws(lab, *arguments):
    cases = lab.json("judge", *arguments)["cases"]
    return [case["id"] for case in cases if case.get("fair")]


def answer(lab, ids):
    return lab.json("judge", *(f"--wrong={own}" for own in ids))["estimates"]


def fair(lab, among):
    return {label["id"] for label in labels(lab) if label["among"] == among}


def test_about_twenty_answers_make_the_librarys_interval_rest_on_random_draws(lab):
    cases = lab.json("judge", "--limit", 23)["cases"]
    (library,) = answer(lab, [case["id"] for case in cases])
    assert len(fair(lab, "library")) >= 20
    assert library["fair_labels"] == len(fair(lab, "library"))
    assert (library["low"], library["high"] < 0.21) == (0, True)
    assert len(draws(lab, "--limit", 8)) < 4


def test_draws_after_one_that_was_left_out_wait_for_it_and_say_so(lab):
    first, left_out, *later = draws(lab)
    library, *_ = answer(lab, [first, *later])
    assert fair(lab, "library") == {first}
    assert library["next"] == left_out
    assert library["waiting"] == len(later)
    assert f"once the draw {left_out} has one" in lab.run("judge", "--wrong", first).stdout
    assert draws(lab)[0] == left_out
    answer(lab, [left_out])
    assert fair(lab, "library") == {first, left_out, *later}


def test_a_lessons_draws_do_not_speak_for_the_library(lab):
    ids = draws(lab, "glaze", "--limit", 20)
    library, lesson = answer(lab, ids)
    assert lesson["fair_labels"] == len(ids) > 5
    assert library["fair_labels"] == len(fair(lab, "library")) < 3


def test_a_fair_label_stays_fair_when_it_is_judged_again(lab):
    first = draws(lab)[0]
    answer(lab, [first])
    write(lab.root, {"lessons/kiln.md": titled("Cool the furnace", "other")})
    lab.json("judge", "--right", first)
    assert fair(lab, "library") == {first}


def test_every_injection_is_drawn_once_and_no_lesson_or_age_is_favoured(tmp_path):
    texts = [f"kiln {n}" for n in range(300)] + [f"glaze {n}" for n in range(100)]
    study = workbench_at(tmp_path, LESSONS | SETTINGS | sessions(*texts)).saved
    order = list(Answers(study).open_draws(None))
    assert len(set(order)) == len(order) == 400
    first = order[:100]
    assert 15 <= sum(pick.lesson == "lessons/glaze.md" for pick in first) <= 35
    assert 38 <= sum(pick.session < 200 for pick in first) <= 62


def test_new_sessions_keep_the_order_of_the_draws(lab):
    before = draws(lab)
    write(lab.root, sessions(*TEXTS, *(f"kiln again {n}" for n in range(10))))
    after = draws(lab, "--limit", 23)
    kept = [own for own in after if own in before]
    assert kept == [own for own in before if own in after]
    assert len(kept) >= len(before) - 2


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_a_label_records_the_score_as_it_was_before_any_label(tmp_path, runtime):
    settings = {"lessonlab.toml": f'sessions = ["logs"]\nruntime = "{runtime}"\n'}
    history = sessions(*(f"kiln, cool furnace {'hot ' * n}" for n in range(4)))
    lab = Lab(tmp_path, LESSONS | settings | history)
    scores = workbench_at(tmp_path).saved.injection_scores.uncalibrated
    for case in lab.json("judge", "kiln")["cases"]:
        answer(lab, [case["id"]])
    recorded = [label["relevance"] for label in labels(lab)]
    assert sorted(recorded) == pytest.approx(sorted(scores))


def test_the_most_doubtful_hit_is_asked_first(tmp_path):
    history = sessions(*TEXTS, "the kiln is a furnace", *(f"kiln too {n}" for n in range(5)))
    lab = Lab(tmp_path, LESSONS | history, "gptme")
    assert lab.json("judge", "kiln")["cases"][0]["text"] == "the kiln is a furnace"


def test_taking_an_answer_back_also_takes_back_what_it_made_fair(tmp_path):
    study = workbench_at(tmp_path, LESSONS | SETTINGS | sessions(*TEXTS)).saved
    answers = Answers(study)
    questions = [case.questions[0] for case in cases_about(answers, [], 5)]
    first, second, *_ = (
        label_of(study, question.scored, should_fire=False)
        for question in questions
        if question.is_fair
    )
    answers.take([second])
    taken = answers.take([first])
    assert [label.id for label in taken.added] == [first.id]
    assert len(answers.sample(None).labels) == 2
    answers.take_back(taken)
    assert answers.sample(None).labels == []


def test_ten_cases_cost_an_agent_about_1500_tokens(tmp_path):
    history = sessions(*(f"{FILLER}{text} {FILLER}" for text in TEXTS))
    listed = Lab(tmp_path, LESSONS | history, "gptme").json("judge")
    assert len(listed["cases"]) == 10
    assert len(json.dumps(listed)) < 4 * 1100
