"""Finding a line of a past session, and naming it in a command."""

import pytest

from lessonlab.replay.session_names import short_id
from tests.builders import as_bytes, prompt, reply
from tests.calls import logs, ran, transcript
from tests.cli.runner import Lab, titled

UUID = "4a364c97-9dde-4a98-a973-26edea2c0e8b"
SECRET = "ghp_" + "a1B2" * 9


@pytest.fixture
def lab(root):
    sessions = [
        ["Fire the kiln.", ran("cat notes", f"İİ KILN (hot) GITHUB_TOKEN={SECRET}"), ran("ls")],
        ["Sweep.", ran("ls")],
        ["Cool the kiln."],
    ]
    files = logs(*sessions) | {
        f"logs/{UUID}.jsonl": transcript("Glaze it.", at=99_000),
        "lessons/vents.md": titled("Open the vents", "fumes"),
    }
    return Lab(root, files, "claude-hook")


def test_search_lists_the_newest_session_first_with_all_its_lines(lab):
    answer = lab.json("search", "Kiln")
    assert {row["session"]: row["lines"] for row in answer["found"]} == {
        "s002": [1],
        "s000": [1, 3],
    }
    assert [row["session"] for row in answer["found"]] == ["s002", "s000"]
    assert not answer["more"]


def test_a_limit_says_whether_there_is_more(lab):
    answer = lab.json("search", "kiln", "--limit", "1")
    assert len(answer["found"]) == 1
    assert answer["more"]
    assert not lab.json("search", "kiln", "--limit", "2")["more"]


def test_the_best_session_is_about_the_text_and_equal_ones_come_newest_first(root):
    about = ["Fire the kiln.", ran("kiln status", "The kiln is hot.")]
    aside = ["Sweep the floor, wedge the clay, wash the buckets, and dust the kiln as well."]
    lab = Lab(root, logs(about, aside, aside, ["Call Kilner."]), "claude-hook")
    ranked = lab.json("search", "kiln", "--sort", "best")
    assert [row["session"] for row in ranked["found"]] == ["s000", "s002", "s001", "s003"]
    best = lab.json("search", "kiln", "--sort", "best", "--limit", "1")
    assert best["found"] == ranked["found"][:1]
    assert best["more"]
    assert len(lab.json("search", ".", "--sort", "best")["found"]) == 4
    assert lab.json("search", "anvil", "--sort", "best")["found"] == []


def test_a_text_is_no_pattern_and_credentials_are_not_shown(lab):
    (row,) = lab.json("search", "kiln (hot")["found"]
    assert row["source"] == "tool output"
    assert row["text"].startswith("İİ KILN (hot)")
    assert SECRET not in row["text"]


@pytest.mark.parametrize("name", [short_id(UUID), UUID[:8], UUID, f"{UUID}.jsonl"])
def test_every_form_of_an_id_names_its_session(lab, name):
    assert lab.json("preview", name)["steps"] == 1
    assert len(lab.json("judge", "vents", "--at", f"{name}:1")["labels"]) == 1


def test_an_id_that_fits_several_sessions_says_so(lab):
    assert "'s00' fits 3 sessions" in lab.run("preview", "s00").stderr


def test_a_label_on_an_output_goes_to_the_step_that_reads_it(lab):
    assert "Its next is at 4" in lab.run("judge", "vents", "--at", "s000:3").stderr
    (label,) = lab.json("judge", "--labelled")["labels"]
    assert label["line"] == 4
    assert label["right"]


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        (["vents", "--at", "s000:99"], "reads nothing from line 99 on"),
        (["vents", "--at", "s000"], "is not SESSION:LINE"),
        (["vents", "--at", "gone:1"], "not among the past sessions"),
        (["--at", "s000:1"], "needs one lesson"),
    ],
)
def test_a_bad_place_saves_no_label(lab, arguments, problem):
    assert problem in lab.run("judge", *arguments).stderr
    assert lab.json("judge", "--labelled")["labels"] == []


@pytest.mark.parametrize(
    ("written", "text"),
    [
        (r"the \u004biln d\u006for", "kiln door"),
        ("300 \u212aelvin", "kelvin"),
        ("TAKS\u0130", "taksi"),
        (r"a \"quoted\"\tpath\/name", '"quoted"\tpath/name'),
        (
            "<command-message></command-message><command-name>/fire</command-name><command-args>now"
            "</command-args>",
            "/fire now",
        ),
        ("x" * 65_450 + " Address Already In Use" * 2, "use address already"),
    ],
    ids=["escaped letters", "kelvin", "dotted", "escapes", "command", "long line"],
)
def test_a_text_is_found_however_the_file_spells_it(root, written, text):
    content = as_bytes([prompt("TEXT"), reply()]).replace(b"TEXT", written.encode())
    assert Lab(root, {"logs/one.jsonl": content}).json("search", text)["found"]
