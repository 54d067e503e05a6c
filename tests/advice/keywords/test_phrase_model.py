"""The estimates of how a phrase will do, judged on scenarios that played no part in them."""

import shutil
from pathlib import Path

import pytest
import yaml

from lessonlab.advice.keywords.phrase_model import Prediction, Traits, best_together, predict
from tests.cli.runner import Lab, scenarios

REPOSITORY = Path(__file__).parents[3]


@pytest.fixture
def lab(root):
    shutil.copytree(REPOSITORY / "lessons", root / "lessons")
    situations = yaml.safe_load(Path(__file__).with_name("situations.yaml").read_bytes())
    unrelated = [(text, []) for text in situations.pop("none")]
    related = [(text, [lesson]) for lesson, texts in situations.items() for text in texts]
    return Lab(root, scenarios(*related, *unrelated), "gptme")


def test_tuning_does_better_on_held_out_scenarios_than_the_lessons_own_keywords(lab):
    tuned = lab.json("tune")
    assert tuned["cross_validated"]["f1"] > tuned["before"]["f1"]
    assert tuned["cross_validated"]["precision"] >= 0.65


def traits(text, right_hits, wrong_hits=0):
    return Traits(text, right_hits, wrong_hits, 3, True, True, False, 0.0, 0.0)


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
