"""Answers become edits."""

import pytest

from lessonlab.advice.session_matches import with_edits
from lessonlab.advice.suggest.answers import follow_answers
from tests.changes.workbenches import workbench_at
from tests.cli.runner import Lab, chatter, sessions, titled

KILN = "lessons/kiln.md"
RULE = "## Rule\nCool the furnace slowly, or the pottery cracks."
LOOSE = [f"Cool the furnace slowly or the pottery cracks, batch {n}" for n in range(4)]
DOORS = [f"the door number {n}" for n in range(4)]


def library(root, runtime, keywords, texts):
    files = {
        KILN: titled("Cool the furnace slowly", *keywords, body=RULE),
        "lessonlab.toml": f'sessions = ["logs"]\nruntime = "{runtime}"\n',
    }
    others = {f"lessons/{word}.md": titled(word, word) for word in ("glaze", "wheel", "clay")}
    return Lab(root, files | others | sessions(*texts, *chatter(8)))


def answer(lab, is_right=lambda case: False, most=20):
    cases = [case for case in lab.json("judge", "kiln")["cases"] if case.get("fair")][:most]
    verdicts = (f"--{'right' if is_right(case) else 'wrong'}={case['id']}" for case in cases)
    return lab.json("judge", *verdicts)


def cured(lab):
    study = workbench_at(lab.root).saved
    (cure,) = follow_answers(study)
    return study.with_snapshot(with_edits(study.snapshot, cure.edits))


def test_a_lesson_that_is_wrong_by_relevance_gets_keywords_only(tmp_path):
    lab = library(tmp_path, "lessonlab", ["door"], LOOSE + DOORS)
    before = lab.json("list")["tokens_per_session"]
    progress = answer(lab, lambda case: case["kind"] == "hit")
    study = cured(lab)
    assert study.library[KILN].fields["match"] == {"keywords": ["door"], "keywords_only": True}
    assert len(study.tally.injections) == len(DOORS)
    assert progress["tokens_saved_per_session"] == pytest.approx(before / 2)


@pytest.mark.parametrize("runtime", ["gptme", "claude-hook", "lessonlab"])
def test_a_wrong_keyword_goes_and_a_right_one_stays(tmp_path, runtime):
    lab = library(tmp_path, runtime, ["door", "kiln", "unseen"], [*DOORS, *["a kiln"] * 4])
    answer(lab, lambda case: case["hit"] == "kiln")
    assert cured(lab).library[KILN].keywords == ["kiln", "unseen"]


def test_a_wrong_only_keyword_gives_way_to_the_title(tmp_path):
    lab = library(tmp_path, "gptme", ["door"], DOORS)
    answer(lab, most=2)
    assert cured(lab).library[KILN].keywords == ["cool the furnace slowly"]


def test_one_wrong_answer_changes_nothing(tmp_path):
    lab = library(tmp_path, "gptme", ["door"], DOORS)
    assert answer(lab, most=1)["tokens_saved_per_session"] == 0
    assert follow_answers(workbench_at(tmp_path).saved) == []


@pytest.mark.parametrize(("texts", "action"), [(LOOSE, "archive"), (LOOSE + DOORS, "hook")])
def test_word_overlap_that_no_edit_stops_has_another_cure(tmp_path, texts, action):
    lab = library(tmp_path, "claude-hook", ["door"], texts)
    answer(lab, lambda case: case["kind"] == "hit")
    (cure,) = follow_answers(workbench_at(tmp_path).saved)
    assert (cure.edits, cure.action) == ((), action)
    assert action in [each["action"] for each in lab.json("suggest", "kiln")["suggestions"]]


def test_tidy_takes_the_cures_by_default_and_undo_takes_them_back(tmp_path):
    lab = library(tmp_path, "lessonlab", ["door", "unseen"], LOOSE + DOORS)
    original = (tmp_path / KILN).read_text()
    answer(lab)
    assert "answered wrong" in " ".join(lab.run("suggest").stdout.split())
    lab.json("tidy", "--apply")
    match = workbench_at(tmp_path).saved.library[KILN].fields["match"]
    assert match == {"keywords": ["unseen"], "keywords_only": True}
    lab.run("undo")
    assert (tmp_path / KILN).read_text() == original


def test_a_keyword_under_its_authors_comment_stays(tmp_path):
    lab = library(tmp_path, "gptme", ["door"], DOORS)
    text = "---\nmatch:\n  keywords:\n    - door  # Do NOT remove\n---\n# Cool it\n\nSlowly.\n"
    (tmp_path / KILN).write_text(text)
    answer(lab)
    lab.json("tidy", "--apply")
    assert (tmp_path / KILN).read_text() == text


def test_tidy_says_why_no_line_stops_word_overlap(tmp_path):
    lab = library(tmp_path, "claude-hook", ["door"], LOOSE)
    answer(lab)
    assert "No edit stops that here" in lab.json("tidy")["left_alone"][KILN]
    assert "No line for kiln. Where shared words" in " ".join(lab.run("tidy").stdout.split())


def test_a_removal_does_not_hide_the_word_overlap_that_it_leaves(tmp_path):
    lab = library(tmp_path, "claude-hook", ["door", "unseen"], LOOSE + DOORS)
    answer(lab)
    tidied = lab.json("tidy")
    assert [row["keywords"] for row in tidied["lessons"]] == [["unseen"]]
    assert "shared words alone" in tidied["left_alone"][KILN]


def test_tidy_counts_answers_apart_from_scenarios(tmp_path):
    lab = library(tmp_path, "gptme", ["door", "unseen"], DOORS)
    answer(lab, most=2)
    text = " ".join(lab.run("tidy").stdout.split())
    assert "Fires where answered wrong 2 of 2 0 of 2" in text
    assert "fixes 2 answered cases" in text
    assert "cenario" not in text
    assert lab.json("tidy")["before"]["scenarios"] is None
    assert lab.json("hook", "install", "--dry-run")["scenarios_before"] is None
