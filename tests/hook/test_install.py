"""`lessonlab hook`: the settings that it writes, and its policy."""

import json
import random

import pytest

from lessonlab.changes import json_splice
from lessonlab.changes.draft import Draft
from lessonlab.changes.hook_settings import setting_edits
from lessonlab.study.what_ifs import what_ifs_of
from lessonlab.workbench import Workbench
from lessonlab.workspace.root import Workspace
from tests.builders import prompt, reply
from tests.cli.runner import HOOK, Lab, chatter, git, sessions, titled
from tests.hook.client import installed

LOCAL = ".claude/settings.local.json"
KILN = {"lessons/kiln.md": titled("Firing", "kiln", body="Let it cool first.")}
OTHER = {"hooks": [{"type": "command", "command": "notify"}]}
ORIGINALS = [
    None,
    "",
    "{}",
    '{"hooks": {}}',
    '{"hooks": {"PostToolUse": []}}',
    '\ufeff{\r\n\t"model": "caf\\u00e9" ,\r\n\t"n": 1.0\r\n}',
    json.dumps({"hooks": {"PostToolUse": [OTHER], "Stop": [OTHER]}, "env": {}}, indent=4),
]


@pytest.mark.parametrize("original", ORIGINALS)
@pytest.mark.parametrize("way_back", [("hook", "remove"), ("undo",)])
def test_the_original_bytes_come_back(root, original, way_back):
    lab = Lab(root, KILN if original is None else KILN | {LOCAL: original})
    before = lab.files()
    assert lab.json("hook", "install")["written"]
    assert lab.json("status")["runtimes_in_use"] == ["lessonlab"]
    assert lab.json("check")["findings"] == []
    assert not lab.json("hook", "install")["written"]
    lab.json(*way_back)
    assert lab.files() == before
    assert (root / ".claude").exists() == (original is not None)


def test_remove_keeps_what_was_added_since(root):
    lab = Lab(root, KILN)
    lab.json("hook", "install")
    (root / LOCAL).write_text((root / LOCAL).read_text().replace("{", '{"model": "x",', 1))
    lab.json("hook", "remove")
    assert json.loads((root / LOCAL).read_text()) == {"model": "x"}


@pytest.mark.parametrize("file", [LOCAL, ".claude/settings.json"])
def test_two_hooks_are_never_silent(root, file):
    lab = Lab(root, KILN | {file: json.dumps(HOOK)})
    assert "Two lesson hooks" in lab.json("hook", "install")["notes"][0]
    assert "two-hooks" in [finding["code"] for finding in lab.json("check")["findings"]]
    assert "Two lesson hooks" in lab.run("status").output
    assert lab.json("status")["runtimes_in_use"][0] == "lessonlab"
    assert lab.json("hook", "install", "--replace")["notes"] == []
    assert lab.json("status")["runtimes_in_use"] == ["lessonlab"]


def test_a_dry_run_shows_the_switch_and_writes_nothing(root):
    lab = Lab(root, KILN | sessions("the kiln", *chatter(3)))
    before = lab.files()
    shown = lab.json("hook", "install", "--dry-run")
    assert (shown["after"]["sessions"], shown["after"]["injections"]) == (4, 1)
    assert lab.files() == before
    assert not (Workspace.at(root).state / "hook").exists()


def test_the_forecast_scores_the_scenarios_under_the_hook_whatever_the_baseline_names(root):
    lab = Lab(root, KILN | {"gptme.toml": ""} | sessions("the kiln", *chatter(3)))
    lab.runtime = None
    lab.run("scenario", "hot", "--text", "open the kiln", "--expect", "kiln")
    lab.run("eval", "--save-baseline")
    lab.run("hook", "set", "on_prompt=pattern")
    shown = lab.json("hook", "install", "--dry-run")
    hits = [shown[side]["totals"]["tp"] for side in ("scenarios_before", "scenarios_after")]
    assert hits == [1, 0]


def test_a_scenarios_tool_output_is_read_without_its_command(root):
    turns = [{"role": "user", "text": "Go on."}, {"role": "tool", "text": "the kiln is open"}]
    scenario = {"id": "hot", "messages": turns, "expected_lessons": ["kiln"]}
    lab = installed(root, KILN | {"scenarios/a.yaml": json.dumps([scenario])})
    lab.runtime = None
    scored = lab.json("eval")
    assert (scored["runtime"], scored["recall"]) == ("lessonlab", 1)


def test_set_names_a_lone_carriage_return(root):
    lab = Lab(root, KILN | {"lessonlab.toml": "[hook]\rbudget = 5\r"})
    done = lab.run("hook", "set", "budget=900")
    assert (done.exit_code, "lone carriage return" in done.stderr) == (2, True)


def test_set_keeps_comments_and_line_endings(root):
    lab = Lab(root, KILN | {"lessonlab.toml": "# Ours\r\n[hook]\r\nbudget = 5 # Tight\r\n"})
    lab.json("hook", "set", "budget=900", "on_prompt=keyword,skill name")
    wanted = '# Ours\r\n[hook]\r\nbudget = 900 # Tight\r\non_prompt = ["keyword", "skill name"]\r\n'
    assert lab.files()["lessonlab.toml"].decode() == wanted
    assert lab.json("hook")["settings"]["budget"] == 900


@pytest.mark.parametrize(
    "line", ["threshold = nan", "treshold = 1", 'on_prompt = ["bm25"]', "dropout = 1"]
)
def test_a_bad_setting_is_placed(root, line):
    done = Lab(root, KILN | {"lessonlab.toml": f"# threshold = 1\n[hook]\n{line}\n"}).run("hook")
    assert done.exit_code == 2
    assert "lessonlab.toml:3" in done.stderr


def test_a_what_if_becomes_a_draft_that_is_replayed_and_kept(root):
    settings = {"lessonlab.toml": 'runtime = "lessonlab"\nsessions = "logs"\n'}
    lab = Lab(
        root, {"lessons/a.md": titled("A", "kiln")} | settings | sessions("the kiln", *chatter(3))
    )
    workbench = Workbench(Workspace.at(root))
    best = what_ifs_of(workbench.saved)[0]
    assert best.injections_saved == 1
    workbench.keep_draft(Draft().with_settings(setting_edits(best.settings)))
    assert len(workbench.current.tally.injections) == 0
    workbench.close()
    later = Workbench(Workspace.at(root))
    later.commit_draft(later.saving(later.recover_draft()))
    later.close()
    assert "keyword" not in lab.json("hook")["settings"]["on_prompt"]


def test_the_curve_falls_as_the_threshold_rises(root):
    lesson = titled("Shelves", "zzz", body="Tidy the shelf from the top.")
    lab = Lab(root, {"lessons/a.md": lesson} | sessions(*chatter(3)), runtime="lessonlab")
    tokens = [point["figures"]["tokens"] for point in lab.json("hook", "curve")["curve"]]
    assert tokens == sorted(tokens, reverse=True)
    assert tokens[0] > tokens[-1] == 0


@pytest.mark.parametrize("seed", range(20))
def test_removing_what_was_appended_gives_the_text_back(seed):
    rng = random.Random(seed)
    items = rng.choices([1.5, 'a"],', {"x": []}, [], None], k=rng.randrange(4))
    text = json.dumps({"é": items, "list": items}, indent=rng.choice([None, 0, 3, "\t"]))
    longer = json_splice.append(text, ["list"], {"new": [1]})
    assert json.loads(longer) == {"é": items, "list": [*items, {"new": [1]}]}
    assert json_splice.remove(longer, ["list", len(items)]) == text
    assert json.loads(json_splice.remove(text, ["é"])) == {"list": items}


def test_check_finds_a_misspelt_exemption(root):
    Lab(root, KILN | {"lessonlab.toml": '[hook]\nexempt = ["kiln", "klin"]\n'}).json(
        "hook", "install"
    )
    assert [each["code"] for each in Lab(root).json("check")["findings"]] == ["unknown-exempt"]


@pytest.mark.parametrize("is_checkout", [True, False])
def test_it_runs_in_subfolders_of_a_checkout_only(root, is_checkout):
    lab = Lab(root, KILN | sessions([prompt("kiln", cwd=str(root / "lessons")), reply()]))
    if is_checkout:
        git(root, "init", "-q")
    assert lab.json("hook", "install")["after"]["injections"] == is_checkout
