"""Labels are private, whole, and count on this machine."""

import os
import shutil
import stat
import sys
from concurrent.futures import ThreadPoolExecutor

import msgspec
import pytest

from lessonlab.scenarios.labels import label_file, read_labels, save_labels
from lessonlab.scenarios.scoring import HitCounts
from lessonlab.workspace.root import Workspace
from tests.advice.judge.test_cases import BY_SOURCE, FILLER, KILN, hits
from tests.builders import bash, markdown, prompt, reply, result, said, write
from tests.changes.workbenches import workbench_at
from tests.cli.runner import RUNTIMES, Lab, commit_all, git, scenarios, sessions, titled

SETTINGS = {"lessonlab.toml": 'sessions = ["logs"]\n'}


def precisions(lab):
    return {row["lesson"]: row["precision"] for row in lab.json("list")["lessons"]}


def labels(lab):
    return lab.json("judge", "--labelled")["labels"]


def label_all(lab, verdict="--right"):
    ids = [case["id"] for case in hits(lab)]
    lab.json("judge", *(f"{verdict}={own}" for own in ids))
    return ids


def lose_transcripts(lab):
    shutil.rmtree(lab.root / "logs")
    (lab.root / "logs").mkdir()


def test_labels_give_a_precision_and_leave_the_workspace_alone(tmp_path):
    lab = Lab(tmp_path, KILN | sessions("My kiln door.", "Your kiln door."))
    before = lab.files()
    right, wrong = (case["id"] for case in hits(lab))
    answer = lab.json("judge", "--right", right, "--wrong", wrong, "--read-only")
    del answer["estimates"], answer["settled"], answer["tokens_saved_per_session"]
    assert answer == {
        "change": "Judge 2 cases",
        "written": True,
        "files": [],
        "notes": [],
        "labels": [right, wrong],
    }
    assert precisions(lab) == {"lessons/kiln.md": 0.5}
    assert lab.files() == before
    assert hits(lab) == []


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_a_label_fires_again_after_its_transcript_has_gone(tmp_path, runtime):
    settings = {"lessonlab.toml": f'sessions = ["logs"]\nruntime = "{runtime}"\n'}
    lab = Lab(tmp_path, KILN | settings | sessions(*BY_SOURCE.values()))
    ids = label_all(lab)
    lose_transcripts(lab)
    assert workbench_at(tmp_path).saved.scores.totals == HitCounts(tp=len(ids))
    lab.json("judge", "--wrong", ids[0])
    assert workbench_at(tmp_path).saved.scores.totals == HitCounts(tp=len(ids) - 1, fp=1)


@pytest.mark.parametrize(
    ("runtime", "records", "elsewhere"),
    [
        ("gptme", [prompt("Fix the hinge."), reply(f"{FILLER}kiln door"), reply()], "hinge"),
        ("gptme", [prompt("Mind the kiln"), reply("door first"), reply()], "mind the kiln door"),
        ("claude-hook", [bash("ls"), result(f"{FILLER}hinge"), bash("cat kiln door", 60)], "hinge"),
    ],
)
def test_a_label_holds_the_whole_step(tmp_path, runtime, records, elsewhere):
    lab = Lab(tmp_path, KILN | sessions(records), runtime)
    label_all(lab)
    lose_transcripts(lab)
    write(tmp_path, {"lessons/kiln.md": titled("Other", elsewhere)})
    assert precisions(lab) == {"lessons/kiln.md": 1}


def test_a_label_on_a_tool_trigger_fires_again(tmp_path):
    lesson = markdown({"match": {"tools": ["shell"]}})
    log = [said("user", "Go."), said("assistant", "```shell\nls\n```"), said("assistant", "Done.")]
    lab = Lab(tmp_path, {"lessons/kiln.md": lesson, "logs/a/conversation.jsonl": log})
    label_all(lab)
    assert precisions(lab) == {"lessons/kiln.md": 1}


def test_neither_rivals_nor_its_gate_keep_a_lesson_from_its_label(tmp_path):
    rivals = {f"lessons/a{n}.md": titled(f"A{n}", "bucket", "sponge") for n in range(5)}
    gated = titled("Kiln", "kiln door", match={"session_categories": ["code"]})
    history = sessions("bucket sponge kiln door")
    lab = Lab(tmp_path, rivals | {"lessons/kiln.md": gated} | history, "claude-hook")
    label_all(lab, "--wrong")
    assert precisions(lab)["lessons/kiln.md"] == 0


def test_a_label_replays_under_the_runtime_that_it_was_judged_under(tmp_path):
    only_for_the_hook = {"lessons/kiln.md": titled("Kiln", "kiln door"), "gptme.toml": ""}
    lab = Lab(tmp_path, only_for_the_hook | sessions("The kiln door."), "claude-hook")
    label_all(lab)
    gptme_off = {"gptme.toml": '[env]\nLESSONS_AUTO_INCLUDE = "false"\n'}
    study = workbench_at(tmp_path, gptme_off | {"lessonlab.toml": 'runtime = "gptme"'}).saved
    scores = study.suite.index.score(study.for_scenarios, study.expectations, study.snapshot.loaded)
    assert scores.totals == HitCounts(tp=1)


def test_a_label_is_replaced_listed_and_forgotten(tmp_path):
    lab = Lab(tmp_path, KILN | sessions("The kiln door."))
    (own,) = label_all(lab)
    lab.json("judge", "--wrong", own)
    (label,) = labels(lab)
    assert (label["right"], label["session"], label["line"]) == (False, "s000", 1)
    assert label["kind"] == "hit"
    assert "1 label: 0 right, 1 wrong" in lab.run("judge", "--labelled").stdout
    lab.json("judge", "--forget", own, "--dry-run")
    assert labels(lab) == [label]
    lab.json("judge", "--forget", own)
    assert labels(lab) == []
    assert [case["id"] for case in hits(lab)] == [own]


@pytest.mark.parametrize("option", [["--wrong", "kiln-0"], ["--share", "kiln-0"], ["--dry-run"]])
def test_a_bad_id_or_a_dry_run_saves_nothing(tmp_path, option):
    lab = Lab(tmp_path, KILN | sessions("The kiln door."))
    done = lab.run("judge", "--right", hits(lab)[0]["id"], *option)
    assert ("kiln-0" in done.stderr) == (done.exit_code == 2) == ("kiln-0" in option)
    assert labels(lab) == []


@pytest.mark.parametrize(
    ("name", "edited", "in_git"),
    [("oven.md", False, False), ("hot/kiln.md", True, False), ("oven.md", True, True)],
)
def test_a_label_follows_its_lesson(tmp_path, name, edited, in_git):
    text = titled("Kiln", "kiln door", body=FILLER)
    lab = Lab(tmp_path, {"lessons/kiln.md": text} | sessions("The kiln door."))
    label_all(lab)
    if in_git:
        commit_all(tmp_path)
        git(tmp_path, "mv", "lessons/kiln.md", f"lessons/{name}")
    else:
        os.renames(tmp_path / "lessons/kiln.md", tmp_path / "lessons" / name)
    if edited:
        write(tmp_path, {f"lessons/{name}": text + "More.\n"})
    assert precisions(lab) == {f"lessons/{name}": 1}
    assert hits(lab, name) == []


def test_a_deleted_lesson_does_not_leave_its_labels_to_a_namesake(tmp_path):
    lab = Lab(tmp_path, KILN | sessions("The kiln door."))
    label_all(lab)
    (tmp_path / "lessons/kiln.md").unlink()
    write(tmp_path, {"lessons/other/kiln.md": titled("Another matter", "kiln door")})
    assert precisions(lab) == {"lessons/other/kiln.md": None}
    assert labels(lab)[0]["lesson"] is None


def test_labels_stay_out_of_the_baseline_and_cannot_be_edited_as_scenarios(tmp_path):
    lab = Lab(tmp_path, KILN | scenarios(("kiln door", ["kiln"])) | sessions("My kiln door."))
    (own,) = label_all(lab)
    lab.json("eval", "--save-baseline")
    for options in (["--name", "x"], ["--remove"]):
        assert lab.run("scenario", own, *options).exit_code == 2
    assert not any(own.encode() in content for content in lab.files().values())
    scores = workbench_at(tmp_path, SETTINGS).saved.scores
    assert (scores.totals.tp, scores.shared.totals.tp) == (2, 1)


def test_writers_at_once_lose_nothing_and_only_the_owner_can_read(tmp_path):
    lab = Lab(tmp_path, KILN | sessions("The kiln door."))
    (own,) = label_all(lab)
    workspace = Workspace.at(tmp_path)
    first = read_labels(workspace).by_id[own]

    def save(number):
        moment = msgspec.structs.replace(first.moment, id=f"other-{number % 20}")
        save_labels(workspace, [msgspec.structs.replace(first, moment=moment)])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(save, range(40)))
    assert len(read_labels(workspace).by_id) == 21
    if os.name == "posix":
        assert stat.S_IMODE(label_file(workspace, own).stat().st_mode) == 0o600


@pytest.mark.parametrize(
    ("content", "message"), [('{"format": 999}', "newer lessonlab"), ('{"form', "not a readable")]
)
def test_an_unreadable_label_is_named_and_the_rest_count(tmp_path, content, message):
    lab = Lab(tmp_path, KILN | sessions("My kiln door.", "Your kiln door."))
    own, _ = label_all(lab)
    file = label_file(Workspace.at(tmp_path), own)
    file.write_text(content)
    assert message in lab.run("judge").stderr
    assert precisions(lab) == {"lessons/kiln.md": 1}
    lab.run("judge", "--wrong", own)
    assert (file.read_text() == content) == ("newer" in message)


@pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere a file name must be Unicode.")
def test_a_lesson_whose_file_name_is_not_unicode_can_be_labelled(tmp_path):
    name = "lessons/kiln\udcff.md"
    lab = Lab(tmp_path, {name: titled("Kiln", "kiln door")} | sessions("The kiln door."))
    (case,) = lab.json("judge")["cases"]
    lab.json("judge", "--right", case["id"])
    assert precisions(lab) == {name: 1}
    refused = lab.run("judge", "--share", case["id"])
    assert refused.exit_code == 2
    assert "is not valid Unicode, so no scenario can name it. Rename" in refused.stderr
    (tmp_path / name).rename(tmp_path / "lessons/kiln.md")
    assert lab.run("judge", "--share", case["id"]).exit_code == 0


def test_labels_move_with_a_git_workspace(tmp_path):
    lab = Lab(tmp_path / "old", KILN | sessions("The kiln door."))
    commit_all(lab.root)
    label_all(lab)
    moved = Lab(lab.root.rename(tmp_path / "new"))
    assert precisions(moved) == {"lessons/kiln.md": 1}
