"""The hook that a team commits, and `check` on lessons that reach nobody."""

import json
import os
import shutil

import pytest

from tests.builders import write
from tests.cli.runner import Lab, git, titled
from tests.hook.client import Client, installed
from tests.hook.test_install import ORIGINALS
from tests.hook.test_places import GLAZE, KILN, LOCAL, codes, commit_all

SHARED = ".claude/settings.json"
CODEX = ".codex/hooks.json"
RULES = {"CLAUDE.md": "# P\n\n## Deploy\n\nNever on a Friday.\n"}


def clone_of(root):
    commit_all(root)
    git(root, "clone", "-q", ".", "../clone")
    (root.with_name("clone") / "logs").mkdir(exist_ok=True)
    return Lab(root.with_name("clone"), runtime=None)


def test_a_clone_gets_its_own_lessons_and_no_path_of_the_authors(root):
    installed(root, KILN | {"AGENTS.md": "# P\n"}, "--shared")
    client = Client(clone_of(root), SHARED)
    assert client.prompt("kiln") == client.replayed() == ["kiln"]
    assert str(client.project) in client.outputs[0]
    assert len(client.log["injections"]) == 1
    for name in (SHARED, CODEX):
        assert " /" not in (client.project / name).read_text()


def test_a_new_clone_at_an_old_path_logs_where_lessonlab_looks(root):
    installed(root, KILN, "--shared")
    old = Client(clone_of(root), SHARED)
    old.prompt("kiln")
    shutil.rmtree(old.project)
    git(root, "clone", "-q", ".", "../clone")
    (old.project / "logs").mkdir(exist_ok=True)
    new = Client(old.lab, SHARED)
    new.prompt("kiln")
    assert len(new.log["injections"]) == 1


@pytest.mark.parametrize("personal_works", [True, False])
def test_it_gives_way_to_a_personal_hook_that_can_run(root, personal_works):
    lab = installed(root, KILN, "--shared")
    lab.json("hook", "install")
    if not personal_works:
        text = (root / LOCAL).read_text()
        write(root, {LOCAL: text.replace("lessonlab/hook/start", "gone/lessonlab/hook/start")})
    assert Client(lab, SHARED).prompt("kiln") == ([] if personal_works else ["kiln"])


def test_without_lessonlab_nothing_is_blocked_and_the_user_is_told_once(root):
    client = Client(installed(root, KILN, "--shared"), SHARED)
    client.path = str(root.with_name("bin"))
    os.mkdir(client.path)
    os.symlink(shutil.which("mkdir"), f"{client.path}/mkdir")
    client.command += " || true"  # The client takes one off.
    assert client.prompt("kiln") == client.prompt("kiln") == []
    (notice,) = client.notices
    assert "pipx install" in notice


def test_no_code_is_imported_from_the_checkout(root, monkeypatch):
    trap = "open('imported', 'w')\n"
    traps = dict.fromkeys(["sitecustomize.py", "json.py", "lessonlab/__init__.py"], trap)
    client = Client(installed(root, KILN | traps, "--shared"), SHARED)
    write(root, {"lessons/glaze.md": GLAZE})
    monkeypatch.setenv("PYTHONPATH", str(root))
    assert client.prompt("glaze") == ["glaze"]
    assert not (root / "imported").exists()


def test_a_colleague_approves_an_outside_folder_for_themselves(root, monkeypatch):
    outside = {"../lib/glaze.md": GLAZE, "gptme.toml": '[lessons]\ndirs = ["lessons", "../lib"]\n'}
    lab = installed(root, KILN | outside, "--shared")
    assert Client(lab, SHARED).prompt("glaze") == ["glaze"]
    monkeypatch.setenv("LESSONLAB_STATE_DIR", str(root.with_name("colleague")))
    clone = clone_of(root)
    assert Client(clone, SHARED).prompt("kiln glaze") == ["kiln"]
    assert not clone.json("hook", "install", "--shared")["written"]
    assert Client(clone, SHARED).prompt("glaze") == ["glaze"]


@pytest.mark.parametrize("original", ORIGINALS)
def test_remove_gives_both_files_back(root, original):
    files = {"AGENTS.md": "# P\n"} if original is None else {SHARED: original, CODEX: original}
    lab = Lab(root, KILN | files)
    before = lab.files()
    assert len(lab.json("hook", "install", "--shared")["files"]) == 2
    lab.json("hook", "remove")
    assert lab.files() == before


def test_remove_says_which_hook_goes(root):
    lab = installed(root, KILN, "--shared")
    lab.json("hook", "install")
    assert "Remove the personal hook" in lab.run("hook", "remove").stdout
    assert lab.json("hook")["hook"]["files"] == [SHARED]
    assert "Remove the shared hook" in lab.run("hook", "remove").stdout


@pytest.mark.parametrize(
    ("files", "fails"),
    [
        (KILN | RULES, True),
        (KILN | {".codex/config.toml": ""}, True),
        (KILN, False),
        (KILN | RULES | {"gptme.toml": ""}, False),
        (RULES | {".claude/skills/a/SKILL.md": "---\ndescription: Fire pots.\n---\nDo.\n"}, False),
    ],
)
def test_check_fails_when_a_client_in_use_has_no_hook(root, files, fails):
    lab = Lab(root, files, runtime=None)
    assert lab.run("check").exit_code == lab.run("ci").exit_code == fails
    lab.json("hook", "install", "--shared")
    assert lab.run("ci").exit_code == 0


def test_a_committed_section_is_demoted_only_under_the_shared_hook(root):
    lab = Lab(root, KILN | RULES, runtime=None)
    commit_all(root)
    lab.json("hook", "install")
    demote = ("demote", "Deploy", "--keyword", "deploy")
    assert "hook install --shared" in lab.run(*demote).stderr
    lab.json("hook", "install", "--shared")
    lab.json(*demote)
    assert codes(lab) == []
    assert "lessons/deploy.md" in lab.json("hook", "remove", "--shared")["notes"][0]
    assert codes(lab) == ["demoted-unshared"]
    assert set(codes(clone_of(root))) == {"demoted-unshared", "reaches-nobody"}


def test_ci_fails_on_a_regression_and_gives_both_replies(root):
    lab = installed(root, KILN, "--shared")
    lab.runtime = None
    lab.json("scenario", "hot", "--text", "open the kiln", "--expect", "kiln")
    lab.json("eval", "--save-baseline")
    assert lab.json("ci")["passes"]
    write(root, {"lessons/kiln.md": titled("Other", "zzz", body="Other.")})
    done = lab.run("ci", "--json")
    reply = json.loads(done.stdout)
    assert (done.exit_code, reply["passes"], reply["check"]["findings"]) == (1, False, [])
    assert len(reply["eval"]["regressions"]) == 1
