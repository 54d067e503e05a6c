"""Suggestions that edit keywords, on histories whose answer is known."""

import pytest

from tests.advice.suggest.studio import DUE, KILN, OTHERS, found, kiln, lab_with, only, paintwork
from tests.builders import prompt, reply
from tests.cli.runner import chatter, scenarios, titled


def test_a_healthy_library_gets_no_advice(tmp_path):
    history = [DUE, "A lumpy glaze.", "My wobbling pot.", "Faded dye."]
    lab = lab_with(tmp_path, kiln("kiln door"), history * 2 + chatter(20))
    assert lab.json("suggest", "--all")["suggestions"] == []


def test_one_session_does_not_make_a_keyword_broad(tmp_path):
    assert not found(lab_with(tmp_path, kiln("run"), paintwork(1)), "broad")


@pytest.mark.parametrize(
    ("keyword", "text", "way", "added"),
    [
        ("kiln doors stuck", "The kiln door stuck.", "plural", "kiln door stuck"),
        ("open kiln", "I was opening kiln two.", "inflection", "opening kiln"),
        ("kiln door", "A kiln-door fault.", "hyphen", "kiln-door"),
        ("kiln door", "The door of the kiln.", "word order", "door of the kiln"),
        ("kiln door", "The kiln\ndoor fell.", "line break", r"kiln\s+door"),
    ],
)
def test_a_near_miss_in_a_scenario_is_fixed(tmp_path, keyword, text, way, added):
    lab = lab_with(tmp_path, titled("Kiln", keyword), (), scenarios((text, ["kiln"])))
    (suggestion,) = [s for s in found(lab, "missed") if way in s["message"]]
    assert suggestion["edit"]["add"] == [added]
    assert suggestion["impact"]["scenarios"]["now_passing"] == ["case-0"]
    assert suggestion["gain"]["scenario_hits_fixed"] == 1
    lab.json("suggest", "--apply", suggestion["id"])
    assert lab.fires(text) == lab.fires(keyword) == [KILN]


def near_misses(lab):
    return [s for s in found(lab, "missed") if "misses “" in s["message"]]


def test_a_near_miss_in_history_counts_only_where_the_lesson_belongs(tmp_path):
    history = [DUE.replace("kiln door", "kiln-door"), *chatter(9)]
    (suggestion,) = near_misses(lab_with(tmp_path / "due", kiln("kiln door"), history))
    assert suggestion["edit"]["add"] == ["kiln-door"]
    assert suggestion["gain"]["sessions_won"] == 1
    assert [example["hit"] for example in suggestion["examples"]] == ["kiln-door"]

    history = [text.replace("garden fence", "garden-fence") for text in paintwork(2)] + chatter(9)
    assert not near_misses(lab_with(tmp_path / "unrelated", kiln("garden fence"), history))


def test_a_private_labels_text_never_becomes_a_keyword(tmp_path):
    history = ["The kiln 🔑 door is hot, says kilnctl.", *chatter(5)]
    lab = lab_with(tmp_path, kiln("kilnctl", "kiln door"), history)
    (case,) = lab.json("judge", "kiln")["cases"]
    lab.json("judge", "--right", case["id"])
    lab.json("keywords", "kiln", "--remove", "kilnctl")
    assert lab.json("list")["lessons"][2]["fn"] == 1
    edits = [s["edit"] for s in lab.json("suggest")["suggestions"] if s["edit"]]
    assert not [keyword for edit in edits for keyword in edit["add"] if "🔑" in keyword]


def test_a_broad_keyword_gives_way_and_the_right_hits_stay(tmp_path):
    lab = lab_with(tmp_path, kiln("run"), [DUE] * 3 + paintwork(9) + chatter(8))
    suggestion = only(lab, "broad")
    assert "60% of sessions (12 of 20)" in suggestion["message"]
    assert suggestion["edit"]["remove"] == ["run"]
    assert [suggestion["impact"]["sessions"][key] for key in ("before", "after")] == [12, 3]
    assert suggestion["gain"]["sessions_won"] == 0
    assert any("paint" in example["after"] for example in suggestion["examples"])


def test_the_tokens_said_to_be_saved_are_those_that_a_replay_saves(tmp_path):
    lab = lab_with(tmp_path, kiln("run", "kiln door"), [DUE] * 3 + paintwork(9) + chatter(8))
    suggestion = only(lab, "broad")
    before = lab.json("list")["lessons"]
    lab.json("suggest", "--apply", suggestion["id"])
    after = lab.json("list")["lessons"]
    saved = sum(row["tokens"] for row in before) - sum(row["tokens"] for row in after)
    assert saved > 0
    assert suggestion["gain"]["tokens_saved"] == saved


def test_a_frequent_keyword_that_is_right_is_not_broad(tmp_path):
    assert not found(lab_with(tmp_path, kiln("kiln door"), [DUE] * 6 + chatter(6)), "broad")


def test_a_broad_pattern_is_named_with_its_hits(tmp_path):
    lesson = kiln("kiln door", match={"patterns": ["gar.en"]})
    suggestion = only(lab_with(tmp_path, lesson, paintwork(6) + chatter(4)), "broad")
    assert "pattern “gar.en”" in suggestion["message"]
    assert suggestion["action"] == "judge"
    assert suggestion["examples"][0]["hit"] == "garden"


def test_a_chinese_keyword_is_no_hit_inside_a_word(tmp_path):
    history = [
        "昨晚出现了数据库死锁请查一下",
        "帮我分析这个数据库死锁的原因",
        "为什么又有数据库死锁了",
    ]
    history += [f"请修改标题 {n}" for n in range(57)]
    lesson = titled("On locks", "数据库死锁", body="## Rule\nStop and look first.")
    assert not found(lab_with(tmp_path, lesson, history), "broad")


def test_dead_keywords_are_told_from_a_situation_that_never_arose(tmp_path):
    lab = lab_with(tmp_path, kiln("thermal ingress"), [DUE] * 3 + chatter(15))
    suggestion = only(lab, "dead")
    assert suggestion["gain"]["sessions_won"] == 3
    assert suggestion["examples"]
    assert not found(lab, "dormant")
    assert sorted(s["lesson"] for s in found(lab, "dormant", "--all")) == sorted(OTHERS)


def test_scaffold_is_blamed_only_where_a_keyword_fires_on_it(tmp_path):
    history = ["<system-reminder>Follow the studio rules.</system-reminder> Hello."] * 4
    lesson = kiln("studio rules", "kiln door")
    lab = lab_with(tmp_path, lesson, history + chatter(16), runtime="gptme-hook")
    suggestion = only(lab, "scaffold")
    assert "in 4 sessions" in suggestion["message"]
    assert suggestion["edit"]["remove"] == ["studio rules"]
    assert suggestion["examples"][0]["source"] == "scaffold"
    assert not found(lab, "broad")


def test_a_removal_says_which_right_session_it_would_lose(tmp_path):
    late = [
        prompt(paintwork(1)[0]),
        reply(at=1),
        prompt("Run it: the cone has cooled.", 2),
        reply(at=3),
    ]
    lab = lab_with(tmp_path, kiln("run", "bisque"), [late, *paintwork(12), *chatter(9)])
    suggestion = only(lab, "broad")
    assert suggestion["gain"]["sessions_lost"] == 1
    text = lab.run("suggest").stdout
    assert "loses 1 likely-right session" in text
    assert "the cone has cooled" in text.partition("would go")[2]


def test_a_keyword_whose_new_hits_mostly_look_wrong_is_not_offered(tmp_path):
    due = f"Stop-cock? {DUE}"
    unrelated = [f"{text} Mind the stop-cock." for text in paintwork(3)]
    assert near_misses(lab_with(tmp_path / "a", kiln("stop cock"), [due, *chatter(12)]))
    assert not near_misses(
        lab_with(tmp_path / "b", kiln("stop cock"), [due, *unrelated, *chatter(9)])
    )
