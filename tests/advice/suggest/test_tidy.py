import pytest

from lessonlab.advice.suggest import tidy
from tests.advice.keywords.libraries import ABOUT_NOTHING, issues, running, staging
from tests.cli.runner import Lab, chatter, scenarios, sessions, titled

MISPLACED = "---\nkeywords:\n  - kiln cone\n---\n# Kiln\n"


def untidy(root, runtime="gptme", more=None):
    lessons = issues("issue", "duplicate report") | staging("accidental staging")
    history = sessions(*ABOUT_NOTHING, *running("git add .", 6))
    return Lab(root, lessons | {"lessons/kiln.md": MISPLACED} | history | (more or {}), runtime)


def keywords_after(reply):
    return {row["lesson"]: row["keywords"] for row in reply["lessons"]}


def test_it_quietens_wakes_and_repairs_as_one_change(root):
    lab = untidy(root)
    original = lab.files()
    preview = lab.json("tidy")
    assert lab.files() == original
    reply = lab.json("tidy", "--apply", "--all")
    assert reply["after"] == preview["after"]
    assert reply["before"]["injections_per_session"] == pytest.approx(30 / 36)
    assert reply["after"]["injections_per_session"] == pytest.approx(6 / 36)
    assert (reply["before"]["likely_right"], reply["after"]["likely_right"]) == (0, 6)
    assert not lab.fires(ABOUT_NOTHING[0])
    assert lab.fires("git add .") == ["lessons/staging.md"]
    assert lab.fires("kiln cone") == ["lessons/kiln.md"]
    lab.run("undo")
    assert lab.files() == original


def test_the_brief_form_has_the_same_figures_and_writes_only_when_asked(root):
    lab = untidy(root)
    original = lab.files()
    after = lab.json("tidy")["after"]
    for options in ([], ["--apply", "--dry-run"]):
        assert not lab.json("tidy", "--brief", *options)["written"]
        assert lab.files() == original
    reply = lab.json("tidy", "--brief", "--apply")
    assert (reply["after"], reply["changed_lessons"], reply["written"]) == (after, 3, True)
    assert lab.fires("git add .") == ["lessons/staging.md"]


@pytest.mark.parametrize("runtime", ["gptme", "claude-hook", "gptme-hook"])
def test_a_second_run_finds_nothing(root, runtime):
    lab = untidy(root, runtime)
    assert lab.json("tidy", "--apply")["lessons"]
    again = lab.json("tidy")
    assert not again["lessons"]
    assert not again["repairs"]
    assert "nothing safe to fix" in lab.run("tidy").stdout


def test_it_neither_archives_nor_touches_a_lesson_that_has_not_come_up(root):
    dormant = {
        "lessons/glaze.md": titled("Glaze", "crawling glaze"),
        "lessons/archive/old.md": titled("Old", "old thing"),
    }
    lab = untidy(root, more=dormant)
    lab.json("tidy", "--apply")
    assert {name: lab.files()[name].decode() for name in dormant} == dormant


def test_a_fix_that_lowers_the_scenarios_score_is_left_and_the_rest_are_made(root):
    lab = untidy(root, more=scenarios(("A kiln cone costs a pound.", [])))
    reply = lab.json("tidy", "--apply")
    assert lab.files()["lessons/kiln.md"].decode() == MISPLACED
    assert reply["after"]["scenarios"]["totals"]["fp"] == 0
    assert len(reply["lessons"]) == 2


def test_a_proposal_in_doubt_is_left(root):
    lab = Lab(root, issues("issue", "duplicate") | sessions(*ABOUT_NOTHING[:4]), "gptme")
    reply = lab.json("tidy")
    assert (reply["lessons"], reply["left"]) == ([], ["lessons/issue-search.md"])


def test_nothing_is_added_past_the_budget(root, monkeypatch):
    monkeypatch.setattr(tidy, "BUDGET", 0.1)
    reply = untidy(root).json("tidy")
    assert list(keywords_after(reply)) == ["lessons/issue-search.md"]
    assert reply["left"] == ["lessons/staging.md"]


def test_only_over_the_budget_does_a_rare_wrong_keyword_go(root, monkeypatch):
    history = sessions(*ABOUT_NOTHING[:3], *chatter(160))
    lab = Lab(root, staging("garden", "accidental staging") | history, "gptme")
    assert not lab.json("tidy")["lessons"]
    monkeypatch.setattr(tidy, "BUDGET", 0.01)
    assert keywords_after(lab.json("tidy")) == {"lessons/staging.md": ["accidental staging"]}
