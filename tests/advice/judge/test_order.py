"""The order of the questions, and where the answers leave the estimates."""

import json

import pytest

from tests.advice.judge.test_cases import FILLER
from tests.advice.judge.test_labelling import labels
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
    return [case["id"] for case in lab.json("judge", *arguments)["cases"] if case.get("fair")]


def asked(lab):
    return [case_id.partition("-")[0] for case_id in draws(lab)]


def answer(lab, ids, verdict="wrong"):
    return lab.json("judge", *(f"--{verdict}={own}" for own in ids))


def test_each_lesson_is_asked_about_until_it_is_clear_and_the_costliest_first(lab):
    assert asked(lab) == ["kiln", "kiln", "glaze", "glaze"]
    answer(lab, draws(lab)[:1], "right")
    assert asked(lab) == ["kiln", "glaze", "glaze"]
    answer(lab, draws(lab)[:1])
    assert asked(lab) == ["kiln", "kiln", "glaze", "glaze"]
    progress = answer(lab, draws(lab)[:2])
    assert asked(lab) == ["glaze", "glaze"]
    assert progress["settled"] == 0.75
    library, kiln = progress["estimates"]
    assert (library["next"], kiln["next"]) == (draws(lab)[0], None)
    assert (kiln["fair_labels"], kiln["questions"]) == (4, 0)
    assert answer(lab, draws(lab), "right")["settled"] == 1
    assert "No question is left." in lab.run("judge").stdout
    assert len(draws(lab, "kiln")) == 10


def test_the_table_shows_a_figure_only_when_it_can_be_acted_on(tmp_path):
    fitting = [f"the kiln is a furnace of size {n}" for n in range(9)]
    lab = Lab(
        tmp_path, LESSONS | sessions(*fitting, *(f"a deglazed pan {n}" for n in range(60))), "gptme"
    )

    def row(stem):
        return next(line for line in lab.run("list").stdout.splitlines() if line.startswith(stem))

    assert "? ask 2" in row("kiln")
    assert " low " in row("glaze")
    assert "2 questions in Judge would settle it" in " ".join(
        lab.run("show", "kiln").stdout.split()
    )
    figure = answer(lab, draws(lab, "kiln")[:2])["estimates"][1]["precision"]
    assert f"~{figure:.0%}" in row("kiln")


def test_scenarios_move_a_lessons_figure(lab):
    before = lab.json("show", "kiln")["estimated_precision"]
    scenario = "id: a\nsession_text: the kiln\nexpected_lessons: [kiln]\n"
    write(lab.root, {"scenarios/a.yaml": scenario})
    assert lab.json("show", "kiln")["estimated_precision"] > before


def test_the_whole_rule_is_given(tmp_path):
    rule = f"Cool it, {FILLER * 2}slowly."
    lesson = {"lessons/kiln.md": titled("Kiln", "kiln", body=f"## Rule\n{rule}")}
    listed = Lab(tmp_path, lesson | sessions("kiln"), "gptme").json("judge")
    assert listed["rules"] == {"lessons/kiln.md": rule}


def test_new_sessions_keep_the_order_of_the_draws(lab):
    before = draws(lab, "kiln")
    write(lab.root, sessions(*TEXTS, *(f"kiln again {n}" for n in range(10))))
    after = draws(lab, "kiln", "--limit", 23)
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


def test_ten_cases_cost_an_agent_about_1500_tokens(tmp_path):
    history = sessions(*(f"{FILLER}{text} {FILLER}" for text in TEXTS))
    listed = Lab(tmp_path, LESSONS | history, "gptme").json("judge", "kiln")
    assert len(listed["cases"]) == 10
    assert len(json.dumps(listed)) < 4 * 1100
