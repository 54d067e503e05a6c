import pytest

from lessonlab.advice.keywords import chooser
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
    preview = lab.json("tidy", "--all")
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
    assert (reply["after"], reply["changed_lessons"], reply["written"]) == (after, 2, True)
    assert lab.fires("kiln cone") == ["lessons/kiln.md"]


def test_the_brief_form_names_the_ticked_lines_alone(root):
    lab = untidy(root)
    lines = lab.json("tidy")["lines"]
    left = next(line["id"] for line in lines if line["ticked"])
    shown = lab.run("tidy", "--brief", "--leave", left).stdout
    ticked = {line["id"] for line in lines if line["ticked"]} - {left}
    assert ticked
    assert {line["id"] for line in lines if line["id"] in shown} == ticked


@pytest.mark.parametrize("runtime", ["gptme", "claude-hook", "gptme-hook"])
def test_a_second_run_finds_nothing(root, runtime):
    lab = untidy(root, runtime)
    assert lab.json("tidy", "--apply")["lessons"]
    again = lab.json("tidy")
    assert not again["lessons"]
    assert not again["repairs"]
    assert not any(line["ticked"] for line in again["lines"])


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
    assert list(keywords_after(reply)) == ["lessons/issue-search.md"]


def test_a_proposal_in_doubt_is_left(root):
    lab = Lab(root, staging("garden", "rare") | sessions(*ABOUT_NOTHING[:4], *chatter(9)), "gptme")
    reply = lab.json("tidy")
    assert (reply["lessons"], reply["left"]) == ([], ["lessons/staging.md"])


def test_nothing_is_offered_past_the_budget(root, monkeypatch):
    monkeypatch.setattr(chooser, "BUDGET", 0.1)
    assert list(keywords_after(untidy(root).json("tidy", "--all"))) == ["lessons/issue-search.md"]


def line_for(reply, verb, keyword):
    (line,) = [line for line in reply["lines"] if line["edit"] and line["edit"][verb] == [keyword]]
    return line


def test_lines_can_be_taken_and_left_and_the_effect_follows(root):
    lab = untidy(root)
    listed = lab.json("tidy")
    addition = line_for(listed, "add", "git add .")
    removal = line_for(listed, "remove", "issue")
    assert (addition["ticked"], removal["ticked"]) == (False, True)
    assert removal["examples"]
    reply = lab.json("tidy", "--apply", "--take", addition["id"], "--leave", removal["id"])
    assert reply["after"]["injections_per_session"] == 1
    assert lab.fires("git add .") == ["lessons/staging.md"]
    assert lab.fires(ABOUT_NOTHING[0]) == ["lessons/issue-search.md"]
    done = lab.run("tidy", "--take", "nosuch")
    assert (done.exit_code, "'nosuch'" in done.stderr) == (2, True)


def test_a_keyword_under_a_comment_is_shown_with_it_and_goes_only_with_all(root):
    header = "---\nmatch:\n  keywords:\n  - rare\n  - colour\n  # Do NOT remove\n  - garden\n---\n"
    lab = Lab(root, {"lessons/a.md": f"{header}# Calm\n"} | sessions(*ABOUT_NOTHING), "gptme")
    reply = lab.json("tidy")
    assert line_for(reply, "remove", "garden")["comment"] == "Do NOT remove"
    assert keywords_after(reply) == {"lessons/a.md": ["rare", "garden"]}
    assert "# Do NOT remove" in lab.run("tidy").stdout
    (suggestion,) = lab.json("suggest")["suggestions"]
    assert suggestion["edit"]["remove"] == ["colour"]
    assert keywords_after(lab.json("tidy", "--all")) == {"lessons/a.md": ["rare"]}


def test_a_dismissed_suggestion_is_not_ticked(root):
    lab = untidy(root)
    (broad,) = [row for row in lab.json("suggest")["suggestions"] if row["kind"] == "broad"]
    lab.run("suggest", "--dismiss", broad["id"])
    reply = lab.json("tidy")
    assert not reply["lessons"]
    assert line_for(reply, "remove", "issue")["doubt"] == "You dismissed it."


def test_under_the_own_hook_the_ticked_lines_inject_no_more(root):
    files = staging("accidental staging") | scenarios(("Now git add . and commit.", ["staging"]))
    files["lessons/staging.md"] = files["lessons/staging.md"].replace(
        "match:\n", "match:\n  keywords_only: true\n"
    )
    history = sessions(*["Stage the files with git add . please."] * 5, *chatter(25))
    lab = Lab(root, files | history, "lessonlab")
    everything = lab.json("tidy", "--all")
    assert everything["after"]["injections_per_session"] > 0
    reply = lab.json("tidy")
    assert reply["after"]["injections_per_session"] == 0
    assert "would inject more" in line_for(reply, "add", "git add .")["doubt"]
