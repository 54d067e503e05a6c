"""The fitted weights, judged on scenarios that they were not fitted on."""

import math
import runpy
import shutil
from pathlib import Path

import pytest
import yaml

from lessonlab.advice.keywords import fitted
from lessonlab.advice.keywords.phrase_model import Prediction, Traits, best_together, predict
from tests.cli.runner import Lab, scenarios

REPOSITORY = Path(__file__).parents[3]
WEIGHTS = {"right": fitted.RIGHT, "wrong": fitted.WRONG}


@pytest.fixture
def lab(root):
    shutil.copytree(REPOSITORY / "lessons", root / "lessons")
    situations = yaml.safe_load(Path(__file__).with_name("situations.yaml").read_bytes())
    unrelated = [(text, []) for text in situations.pop("none")]
    related = [(text, [lesson]) for lesson, texts in situations.items() for text in texts]
    return Lab(root, scenarios(*related, *unrelated), "gptme")


def log_loss(rows, outcome, weights):
    total = 0.0
    for row in rows:
        hits, trials = getattr(row, outcome)
        log_odds = sum(weight * row.features[name] for name, weight in weights.items())
        total += trials * math.log1p(math.exp(log_odds)) - hits * log_odds
    return total


@pytest.mark.parametrize("outcome", WEIGHTS)
def test_each_weight_predicts_held_out_hits_better_than_its_opposite(lab, outcome):
    script = runpy.run_path(str(REPOSITORY / "scripts/fit_keywords.py"))
    rows = list(script["rows_of"](lab.root))
    weights = WEIGHTS[outcome]
    loss = log_loss(rows, outcome, weights)
    better_flipped = [
        name
        for name, weight in weights.items()
        if log_loss(rows, outcome, weights | {name: -weight}) <= loss
    ]
    assert not better_flipped


def test_tuning_does_better_on_held_out_scenarios_than_the_lessons_own_keywords(lab):
    tuned = lab.json("tune")
    assert tuned["cross_validated"]["f1"] > tuned["before"]["f1"]
    assert tuned["cross_validated"]["precision"] >= 0.65


def traits(text, right_hits, wrong_hits=0):
    return Traits(text, right_hits, wrong_hits, 3, True, True, False, True, True, 0.0)


def test_with_many_examples_the_counts_outweigh_the_model():
    sixty = (1 << 60) - 1
    prediction = predict(traits("cone bent", sixty), right_examples=100, wrong_examples=100)
    assert prediction.recall == pytest.approx(0.6, abs=0.04)


def test_phrases_for_different_examples_are_preferred_to_two_for_the_same():
    chosen = best_together(
        [
            Prediction("cone bent", 0b0011, 0.4, 0.01),
            Prediction("bent badly", 0b0011, 0.39, 0.01),
            Prediction("stuck hinge", 0b1100, 0.3, 0.01),
        ]
    )
    assert chosen == ["cone bent", "stuck hinge"]
