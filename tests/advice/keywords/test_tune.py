"""On the bundled library, whose scenarios are model-labelled."""

import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.builders import write
from tests.cli.runner import Lab, chatter, scenarios, sessions, titled

REPOSITORY = Path(__file__).parents[3]


@pytest.fixture
def lab(tmp_path):
    shutil.copytree(REPOSITORY / "lessons", tmp_path / "lessons")
    shutil.copytree(REPOSITORY / "scenarios", tmp_path / "scenarios")
    return Lab(tmp_path, runtime="gptme")


def pooled_f1(lab):
    totals = lab.json("eval")["totals"]
    return 2 * totals["tp"] / (2 * totals["tp"] + totals["fp"] + totals["fn"])


def test_the_estimate_is_not_the_training_score_even_on_a_second_run(lab):
    before, first = pooled_f1(lab), lab.json("tune", "--apply")["cross_validated"]["f1"]
    assert pooled_f1(lab) > max(before, first)
    assert lab.json("tune")["cross_validated"]["f1"] <= first + 0.05


def test_shuffled_labels_give_an_estimate_near_zero(lab):
    files = sorted((lab.root / "scenarios").glob("*.yaml"))
    rows = [row for file in files for row in yaml.safe_load(file.read_text(encoding="utf-8"))]
    rows = [row for row in rows if "session_text" in row]
    labels = [row.get("expected_lessons", []) for row in rows]
    random.Random(1).shuffle(labels)
    shutil.rmtree(lab.root / "scenarios")
    write(lab.root, scenarios(*zip((row["session_text"] for row in rows), labels, strict=True)))
    assert lab.json("tune")["cross_validated"]["f1"] < 0.1


def test_the_result_does_not_depend_on_the_hash_seed(lab):
    command = [sys.executable, "-m", "lessonlab", "tune", "--json", "--workspace", lab.root]
    first, second = (
        subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": seed}) for seed in "12"
    )
    assert first == second


def test_a_lesson_without_labels_is_left_alone_and_a_common_phrase_is_not_added(tmp_path):
    body = "When `cone bent` shows, a stuck hinge follows. Mind the stuck hinge and `cone bent`."
    files = {
        "lessons/kiln.md": titled("Kiln", "thermal ingress", body=body),
        "lessons/glaze.md": titled("Glaze", "shelf"),
    }
    texts = [(f"Load {n} says cone bent, with a stuck hinge.", ["kiln"]) for n in range(4)]
    lab = Lab(
        tmp_path, files | scenarios(*texts) | sessions(*["A stuck hinge."] * 10, *chatter(10))
    )
    lab.runtime = "gptme"
    tuned = lab.json("tune", "--apply")
    assert list(tuned["left_alone"]) == ["lessons/glaze.md"]
    assert lab.files()["lessons/glaze.md"].decode() == files["lessons/glaze.md"]
    assert lab.fires("cone bent") == ["lessons/kiln.md"]
    assert not lab.fires("A stuck hinge.")


def test_apply_refuses_keywords_that_lower_the_score(tmp_path):
    """The keyword is wrong more often than right, but the only way to these scenarios."""
    right = [(f"Kiln {n}.", ["firing"]) for n in range(2)]
    wrong = [(f"Kiln {n}!", []) for n in range(4)]
    files = {"lessons/firing.md": titled("Firing", "kiln", "thermal ingress")}
    lab = Lab(tmp_path, files | scenarios(*right, *wrong), "gptme")
    before = lab.files()
    done = lab.run("tune", "--apply")
    assert done.exit_code == 2
    assert "F1 would fall from 0.50 to 0.00" in done.stderr
    assert lab.files() == before
