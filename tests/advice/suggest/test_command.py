"""The order of suggestions, and the options of `suggest`."""

import json

import pytest

from lessonlab.workspace.root import Workspace
from tests.advice.suggest.studio import DUE, KILN, found, kiln, lab_with, only, paintwork
from tests.cli.runner import chatter, scenarios, titled


@pytest.fixture
def lab(tmp_path):
    history = [DUE] * 3 + paintwork(9) + chatter(8)
    more = scenarios(("Two lumpy-glaze pots.", ["glaze"]))
    return lab_with(tmp_path, kiln("run", "fence"), history, more)


@pytest.mark.parametrize(("padding", "first"), [(0, "missed"), (3_000, "broad")])
def test_the_greatest_gain_comes_first_whatever_its_kind(lab, padding, first):
    (lab.root / KILN).write_text(kiln("run", "fence") + "." * padding)
    suggestions = lab.json("suggest")["suggestions"]
    assert suggestions[0]["kind"] == first
    assert [s["priority"] for s in suggestions] == list(range(1, len(suggestions) + 1))


def test_each_keyword_can_be_left(lab):
    suggestion = only(lab, "broad")
    added, *others = suggestion["edit"]["add"]
    assert "fence" in suggestion["edit"]["remove"]
    lab.json("suggest", "--apply", suggestion["id"], "--leave", "fence", "--leave", added)
    assert lab.json("keywords", "kiln")["keywords"] == ["fence", *others]


def test_leaving_what_was_not_proposed_is_refused(lab):
    before = lab.files()
    done = lab.run("suggest", "--apply", only(lab, "broad")["id"], "--leave", "fance")
    assert done.exit_code == 2
    assert "fence" in done.stderr
    assert lab.files() == before


def test_a_limit_counts_what_it_leaves_out(lab):
    everything = lab.json("suggest")["suggestions"]
    limited = lab.json("suggest", "--limit", 1)
    assert limited == {"suggestions": everything[:1], "more": len(everything) - 1}


def test_the_brief_form_is_the_top_ten_in_few_tokens(tmp_path):
    lessons = {
        f"lessons/studio/mind-the-tool-{n}.md": titled(f"Tool{n}", "run", f"rack{n} rust")
        for n in range(12)
    }
    lab = lab_with(tmp_path, kiln("kiln door"), paintwork(9) + chatter(3), lessons)
    text = lab.run("suggest", "--brief", "--json").stdout
    brief = json.loads(text)["suggestions"]
    assert [s["id"] for s in brief] == [s["id"] for s in lab.json("suggest")["suggestions"][:10]]
    assert brief[0]["remove"] == ["run"]
    assert len(brief) == 10
    assert len(text) / 3 < 1_200


def test_json_for_a_large_history_lists_all_and_measures_the_head(tmp_path, monkeypatch):
    lessons = {f"lessons/n{n}.md": titled(f"Tool{n}", "run", f"rack{n} rust") for n in range(12)}
    lab = lab_with(tmp_path, kiln("kiln door"), paintwork(9) + chatter(3), lessons)
    everything = lab.json("suggest")["suggestions"]
    monkeypatch.setattr("lessonlab.cli.commands.suggest._SESSIONS_REPLAYED", 11 * 12)
    reply = lab.json("suggest")
    assert {s["id"] for s in reply["suggestions"]} == {s["id"] for s in everything}
    assert [bool(s["impact"]) for s in reply["suggestions"]] == [True] * 11 + [False]
    assert reply["more"] == 0
    assert lab.json("suggest", "--limit", 12)["suggestions"] == everything


def test_a_suggestion_stays_dismissed(lab):
    first, second, *_ = lab.json("suggest")["suggestions"]
    assert lab.json("suggest", "--dismiss", first["id"], "--dry-run")["suggestions"][0] == first
    lab.json("suggest", "--dismiss", first["id"])
    assert lab.json("suggest")["suggestions"][0] == second
    assert lab.json("suggest", "--undismiss", first["id"])["suggestions"][0] == first


def test_a_stored_dismissal_that_names_keywords_holds_and_can_be_lifted(lab):
    suggestion = only(lab, "broad")
    state = Workspace.at(lab.root).state
    state.mkdir(parents=True, exist_ok=True)
    stored = {"format": 1, "dismissed": [f"broad:{KILN}:run,error: a.md:1"]}
    (state / "dismissed.json").write_text(json.dumps(stored))
    assert not found(lab, "broad")
    assert found(lab, "broad", "--undismiss", suggestion["id"])
