"""Lessons outside the workspace have names that hold in any checkout."""

import json
import shutil

import pytest
import yaml

from tests.builders import write
from tests.cli.runner import Lab, scenarios, titled

CACHE = titled("Cache", "cachectl")


def agent(folder, dirs, files):
    write(folder, files)
    return Lab(folder / "agent", {"gptme.toml": f"[lessons]\ndirs = {json.dumps(dirs)}\n"})


@pytest.mark.parametrize(
    ("folder", "written"), [("lib", "lib/cache.md"), ("lessons", "../lessons/cache.md")]
)
def test_scenarios_and_baselines_hold_in_another_checkout(tmp_path, folder, written):
    files = {f"{folder}/cache.md": CACHE, "agent/lessons/cache.md": titled("Own", "other")}
    here = agent(tmp_path / "here", [f"../{folder}", "lessons"], files)
    here.runtime = "gptme-hook"
    here.json("scenario", "one", "--text", "cachectl", "--expect", f"../{folder}/cache.md")
    here.json("scenario", "noise", "--text", "run cachectl")
    here.json("eval", "--save-baseline")
    saved = yaml.safe_load(here.files()["scenarios/scenarios.yaml"])
    assert saved[0]["expected_lessons"] == [written]
    assert not any(b"here/" in content for content in here.files().values())
    shutil.move(tmp_path / "here", tmp_path / "there")
    there = Lab(tmp_path / "there/agent")
    answer = there.json("eval")
    assert (answer["totals"], answer["regressions"]) == ({"tp": 1, "fp": 1, "fn": 0}, [])
    (tmp_path / "there" / folder / "cache.md").unlink()
    assert [worse["kind"] for worse in there.json("eval")["regressions"]] == ["miss"]


def test_a_lesson_in_the_home_folder_is_named_without_it(tmp_path, home):
    write(home, {"cache.md": CACHE})
    lab = agent(tmp_path, [str(home)], {})
    lab.json("scenario", "one", "--text", "cachectl", "--expect", "cache")
    saved = yaml.safe_load(lab.files()["scenarios/scenarios.yaml"])
    assert saved[0]["expected_lessons"] == ["cache.md"]


@pytest.mark.parametrize("old", ["/home/someone/lib/cache.md", "C:/Users/someone/shared/cache.md"])
def test_absolute_names_from_another_machine_still_resolve(tmp_path, old):
    saved = {"case-0": {"hits": {old: ["keyword:cachectl"]}}, "case-1": {"false_hits": {old: []}}}
    baseline = json.dumps({"format": 1, "runtime": "gptme", "scenarios": saved})
    lab = agent(tmp_path, ["../lib"], {"lib/cache.md": CACHE})
    write(lab.root, scenarios(("cachectl", [old]), ("cachectl", [])))
    write(lab.root, {"scenarios/baseline.json": baseline})
    answer = lab.json("eval")
    assert (answer["totals"], answer["regressions"]) == ({"tp": 1, "fp": 1, "fn": 0}, [])
    write(tmp_path, {"lib/cache.md": titled("Cache", "other")})
    assert lab.run("eval").exit_code == 1
