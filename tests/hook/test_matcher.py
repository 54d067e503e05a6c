"""The live matcher finds what the replay's index does."""

import random

import pytest

from lessonlab.hook.bundle import Bundle
from lessonlab.hook.matcher import Matcher
from lessonlab.hook.moments import prompt_moment
from lessonlab.runtimes.own_hook.compiling import compile_bundle
from tests.builders import markdown, timeline, write
from tests.runtimes import random_cases


@pytest.mark.parametrize("seed", range(6))
def test_random_triggers_and_scores(root, seed):
    rng = random.Random(seed)

    def text(most):
        return " ".join(rng.choices(random_cases.WORDS, k=rng.randint(1, most)))

    files = {"lessonlab.toml": "[hook]\nthreshold = 0.05\n"}
    for number in range(30):
        match = {"keywords": [random_cases.keyword(rng)]}
        if number % 3 == 0:
            match["patterns"] = [rng.choice(random_cases.PATTERNS)]
        fields = {"match": match, "name": text(2).replace(" ", "-")}
        files[f"lessons/l{number}.md"] = markdown(fields, f"# T\n{text(40)}")
    bundle = Bundle(compile_bundle(write(root, files), root / "state"))
    compared = 0
    for _ in range(15):
        said = text(25)
        live = {
            bundle.facts[match.lesson].name: round(match.score, 3)
            for match in Matcher(bundle).matches(0, prompt_moment(said))
            if match.channels or match.relevance >= 0.05
        }
        replayed = {each.lesson: each.score for each in timeline(root, "lessonlab", said).firings}
        assert replayed == pytest.approx(live, abs=0.0011)
        compared += len(live)
    assert compared > 30
