import re

import pytest

from lessonlab.changes.authoring import PLACEHOLDERS, placeholders_in
from tests.advice.failures.conftest import quiet
from tests.calls import Step, failed, logs, ran
from tests.cli.runner import Lab

TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


def lab_of(root, sessions):
    return Lab(root, logs(*sessions) | {"lessons/README.md": ""}, "claude-hook")


def drafting(lab, kind="failures"):
    return ["new", "cool", "--from", lab.json("failures")[kind][0]["id"]]


def made(lab, *options, kind="failures"):
    return lab.json(*drafting(lab, kind), "--share", *options)


def committed(lab):
    files = lab.files()
    return b"".join(files[name] for name in files if not name.startswith("logs/")).decode()


def test_a_failure_becomes_a_lesson_and_a_passing_scenario_in_one_change(lab):
    before = lab.files()
    draft = made(lab)["draft"]
    assert draft["rule"].startswith("Use `coolant` before `kilnctl`.")
    assert draft["keywords"] == ["is still too hot to open"]
    on_error = draft["triggers"][0]
    assert (on_error["sessions"], on_error["failing"], on_error["in_time"]) == (4, 4, 0)
    assert lab.json("eval")["totals"] == {"tp": 1, "fp": 0, "fn": 0}
    assert placeholders_in(committed(lab)) == {}
    lab.json("undo")
    assert lab.files() == before


def test_the_users_words_replace_the_drafts_and_the_scenario_still_passes(lab):
    draft = made(lab, "--title", "Cool", "--rule", "Wait.", "--keyword", "unload it")["draft"]
    assert (draft["title"], draft["rule"], draft["keywords"]) == ("Cool", "Wait.", ["unload it"])
    assert draft["triggers"][-1]["in_time"] == 4
    assert lab.json("eval")["totals"]["tp"] == 1


def test_a_runtime_that_reads_no_errors_gets_the_offer_of_soul(lab):
    lab.runtime = "gptme"
    reply = made(lab)
    assert reply["draft"]["error_is_unseen"]
    assert any("cannot see this error" in note and "SOUL.md" in note for note in reply["notes"])
    assert lab.json("eval")["totals"]["tp"] == 1


def test_a_rejected_command_becomes_a_lesson_whose_rule_is_left_to_the_user(lab):
    assert made(lab, kind="stops")["draft"]["keywords"] == ["git push"]
    assert list(placeholders_in(committed(lab)).values()) == [PLACEHOLDERS[0]]


def test_every_placeholder_of_the_template_is_found(lab):
    lab.json("new", "plain")
    assert tuple(placeholders_in(committed(lab)).values()) == PLACEHOLDERS


@pytest.mark.parametrize(
    ("command", "error", "secret"),
    [
        ("vault -a tunafish", "error: the vault will not accept tunafish today", "tunafish"),
        ("vault --key=tunafish", "error: the vault will not accept tunafish today", "tunafish"),
        ("vault ada:tunafish@host", "error: the vault will not accept tunafish today", "tunafish"),
        ("echo tunafish | vault", "error: the vault will not accept tunafish today", "tunafish"),
        ("KEY=tunafish vault", "error: the vault will not accept tunafish today", "tunafish"),
        ("vault -m 'open tunafish'", "error: the vault will not accept tunafish today", "tunafish"),
        (
            "vault <<EOF\ntunafish\nEOF",
            "error: the vault will not accept tunafish today",
            "tunafish",
        ),
        ("vault", "error: the vault rejects password tunafish today", "tunafish"),
        ("vault", "error: the vault rejects 'tuna fish' today", "tuna"),
        ("vault", f"error: the vault rejects {TOKEN} today", TOKEN[:12]),
        ("vault", "error: the vault cannot open /home/marguerite/keys", "marguerite"),
        ("vault", "error: the vault is closed to user marguerite today", "marguerite"),
        ("vault", "error: the vault is closed to Marguerite Dupont today", "Marguerite"),
        ("vault", "error: the vault cannot mail ada@initech.example", "initech"),
        ("vault", "error: the vault cannot reach db.initech.internal:5432", "initech"),
        ("./deploy-initech.sh", "error: the vault is closed today", "initech"),
    ],
)
def test_nothing_private_is_committed_even_if_it_recurs(root, command, error, secret):
    steps = [f"Use {secret} now.", failed(command, error), ran(f"unlock {secret}"), ran(command)]
    lab = lab_of(root, [steps] * 5 + quiet(20))
    made(lab)
    assert "the vault" in committed(lab)
    assert secret not in committed(lab)


@pytest.mark.parametrize(
    ("command", "error", "name"),
    [
        (
            "python3 a.py",
            "ValueError: Oberlander has an invalid record number format",
            "Oberlander",
        ),
        ("python3 a.py", "error: cannot write the target record since ida left", "ida"),
        ("python3 a.py", "Login failed: remote server refused connection, NORTHWIND", "NORTHWIND"),
        ("python3 a.py", "Петров: error, could not read remote repository", "Петров"),
        ("initech", "error: could not read remote repository", "initech"),
    ],
)
def test_only_known_words_are_written_without_share(root, command, error, name):
    lab = lab_of(root, [["Go.", failed(command, error), ran("ls"), ran(command)]] * 3)
    done = lab.run(*drafting(lab))
    assert name in done.stderr and "--share" in done.stderr
    assert "keywords" in committed(lab)
    assert not re.search(rf"\b{name}\b", committed(lab))
    lab.json("undo")
    made(lab)
    assert name in committed(lab)


def test_a_keyword_is_not_made_of_the_scraps_between_unknown_words(lab):
    done = lab.run(*drafting(lab))
    assert done.exit_code == 2
    assert "--share" in done.stderr


def test_a_word_that_the_lessons_hold_already_is_known(root):
    lab = lab_of(root, [["Go.", failed("make", "error: the kiln is locked")]] * 3)
    (root / "lessons/kiln.md").write_text("# The kiln\n")
    assert lab.json(*drafting(lab))["draft"]["keywords"] == ["the kiln is locked"]


def test_the_name_that_recurs_is_shown_but_not_committed(root):
    missing = Step("Read", {"file_path": "/a/initech.yml"}, "File does not exist.", failed=True)
    lab = lab_of(root, [["Go.", missing, Step("Read", {"file_path": "/a/initech.yaml"})]] * 2)
    assert "initech.yml in 2 sessions, where initech.yaml worked" in lab.run("failures").stdout
    made(lab)
    assert "initech" not in committed(lab)


@pytest.mark.parametrize("line", range(1, 6))
def test_any_step_is_masked_and_shown_before_it_is_written(root, line):
    steps = [
        f"Please rotate the staging keys, password=tunafish {TOKEN}",
        ran(
            f"kubectl apply --token tunafish -f /home/marguerite/{TOKEN}",
            f"All keys rotated {TOKEN}",
        ),
        failed("vault -a tunafish", "error: the vault will not accept tunafish"),
    ]
    lab = lab_of(root, [steps])
    shown = lab.json("new", "keys", "--from", f"s000:{line}")
    assert not shown["written"]
    assert committed(lab) == ""
    written = lab.json("new", "keys", "--from", f"s000:{line}", "--share")
    assert written["files"] == shown["files"]
    assert [text for text in ("tunafish", "ghp_", "marguerite") if text in committed(lab)] == []
    assert lab.json("eval")["totals"]["tp"] == 1


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("abcdef", "No failure has the id"),
        ("s000:x", "is not SESSION:LINE"),
        ("s000:999", "Line 999 of s000 holds no"),
        ("nowhere:1", "Cannot read nowhere"),
    ],
)
def test_a_bad_source_is_refused(lab, source, message):
    done = lab.run("new", "cool", "--from", source)
    assert done.exit_code == 2
    assert message in done.stderr
