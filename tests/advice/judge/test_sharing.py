"""A label's text enters the workspace only when it is shared, masked and cut short."""

import pytest
import yaml

from tests.advice.judge.test_cases import BY_SOURCE, FILLER, KILN, hits
from tests.advice.judge.test_labelling import label_all, labels, precisions
from tests.cli.runner import RUNTIMES, Lab, sessions, titled


def shared_texts(lab):
    saved = yaml.safe_load(lab.files()["scenarios/judged.yaml"])
    return [own.get("session_text") or own["messages"][0]["text"] for own in saved]


def share_all(lab):
    return lab.json("judge", *(f"--share={own}" for own in label_all(lab)))


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_a_shared_hit_from_any_source_is_short_and_fires_again(tmp_path, runtime):
    lab = Lab(tmp_path, KILN | sessions(*BY_SOURCE.values()), runtime)
    share_all(lab)
    texts = shared_texts(lab)
    assert max(map(len, texts)) <= 90
    assert lab.json("eval")["totals"] == {"tp": len(texts), "fp": 0, "fn": 0}
    assert hits(lab) == []


def test_a_share_shows_its_text_counts_once_and_can_be_undone(tmp_path):
    lab = Lab(tmp_path, KILN | sessions("kiln door -a tunafish", "Your kiln door."))
    before = lab.files()
    own, other = (case["id"] for case in sorted(hits(lab), key=lambda case: case["session"]))
    lab.json("judge", "--right", own, "--wrong", other)
    planned = lab.json("judge", "--share", own, "--dry-run")["files"]
    assert "kiln door -a [masked]" in planned[0]["diff"]
    assert lab.files() == before
    assert lab.json("judge", "--share", own)["files"] == planned
    assert lab.json("judge", "--share", own)["files"] == []
    assert precisions(lab) == {"lessons/kiln.md": 0.5}
    assert "other verdict" in lab.run("judge", "--wrong", own).stderr
    lab.json("undo")
    assert lab.files() == before
    assert precisions(lab) == {"lessons/kiln.md": 0.5}


def test_an_excerpt_shrinks_until_no_other_lesson_crowds_it_out(tmp_path):
    rivals = {f"lessons/a{n}.md": titled(f"A{n}", "bucket", "sponge") for n in range(5)}
    lab = Lab(tmp_path, KILN | rivals | sessions("bucket sponge and so on the kiln door"))
    lab.runtime = "gptme-hook"
    share_all(lab)
    assert shared_texts(lab) == ["and so on the kiln door"]


def test_the_lessons_own_keyword_survives_masking(tmp_path):
    lesson = {"lessons/kiln.md": titled("Kiln", "kiln --door open")}
    lab = Lab(tmp_path, lesson | sessions("kiln --door open --key tunafish"))
    share_all(lab)
    assert shared_texts(lab) == ["kiln --door open --key [masked]"]


def test_a_hit_that_needs_a_masked_value_is_not_shared(tmp_path):
    lesson = {"lessons/kiln.md": titled("Kiln", match={"patterns": [r"-a tuna\w+"]})}
    lab = Lab(tmp_path, lesson | sessions(f"{FILLER}ctl -a tunafish"), "gptme")
    before = lab.files()
    own = hits(lab)[0]["id"]
    assert "once masked" in lab.run("judge", "--right", own, "--share", own).stderr
    assert (lab.files(), labels(lab)) == (before, [])


def test_odd_characters_are_shared_as_they_are_shown(tmp_path):
    lab = Lab(tmp_path, KILN | sessions("İzmir \x1b[31mkiln door\x1b[0m \x07\ud800 --- a: b\n  c"))
    (case,) = hits(lab)
    share_all(lab)
    assert case["hit"] == "kiln door"
    assert shared_texts(lab) == [case["text"]]
    assert case["text"].replace("\n", "").isprintable()
