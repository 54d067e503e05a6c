"""Advice that is kept on disk is never stale, and holds no text that it should not."""

import pytest

from lessonlab.advice.keywords.chooser import Chooser
from lessonlab.advice.suggest import tidy
from lessonlab.replay.cache import ADVICE_PREFIX, clear_cache, index_root
from tests.advice.suggest.studio import DUE, KILN, kiln, lab_with, paintwork, records
from tests.builders import write
from tests.cli.runner import chatter, scenarios, sessions

GATED = {"session_categories": ["code"]}
SECRET = "ghp_" + "a1B2" * 9
HISTORY = [f"{text} GITHUB_TOKEN={SECRET}" for text in [DUE] * 3 + paintwork(9)] + chatter(8)


@pytest.fixture
def lab(tmp_path):
    more = scenarios(("Two lumpy-glaze pots.", ["glaze"]))
    return lab_with(tmp_path, kiln("run", "fence", match=GATED), HISTORY, more)


def advice(lab, *options):
    return lab.json("suggest", "--all", *options), lab.json("tidy", *options)


def stored():
    return b"".join(file.read_bytes() for file in index_root().glob(f"*/{ADVICE_PREFIX}*"))


def label(lab):
    case = lab.json("judge", "kiln")["cases"][0]["id"]
    lab.json("judge", "kiln", "--right", case)


def test_the_second_run_chooses_and_replays_nothing(lab, monkeypatch):
    label(lab)
    first = advice(lab)
    monkeypatch.delattr(Chooser, "propose")
    monkeypatch.delattr(tidy, "measure_effect")
    assert advice(lab) == first


CHANGES = {
    "keywords": {KILN: kiln("run", match=GATED)},
    "body": {KILN: kiln("run", "fence", match=GATED) + "Paint the fence green."},
    "scenarios": scenarios(("Sand the fence.", ["kiln"])),
    "history": sessions(*HISTORY, "Run to the fence."),
    "settings": {"lessonlab.toml": 'category = "writing"\n'},
    "categories": records(20, category="writing"),
}


@pytest.mark.parametrize("change", [*CHANGES, "label"])
def test_a_change_gives_what_an_empty_cache_would(lab, change):
    lab.runtime = "claude-hook"
    before = advice(lab)
    if change == "label":
        label(lab)
    else:
        write(lab.root, CHANGES[change])
    after = advice(lab)
    clear_cache()
    assert after == advice(lab) != before


def test_only_masked_excerpts_are_stored(lab):
    label(lab)
    advice(lab)
    assert b"[masked]" in stored()
    assert SECRET.encode() not in stored()


@pytest.mark.parametrize("runtime", ["gptme", "claude-hook"])
def test_any_next_run_drops_the_excerpts_of_a_deleted_transcript(lab, runtime):
    advice(lab)
    assert stored()
    (lab.root / "logs/s000.jsonl").unlink()
    lab.runtime = runtime
    lab.json("list")
    assert not stored()
