"""Each kind of suggestion, on a history whose answer is known."""

import random

import pytest

from lessonlab.advice.suggest import silent
from tests.builders import EPOCH, bash, markdown, prompt, reply, result
from tests.cli.runner import Lab, chatter, scenarios, sessions, titled

OTHERS = {
    "lessons/glaze.md": titled("Sieve glazes", "lumpy glaze", body="Pass it through a mesh."),
    "lessons/wheel.md": titled("Centre clay", "wobbling pot", body="Brace both elbows."),
    "lessons/dye.md": titled("Mordant wool", "faded dye", body="Simmer fibre with alum."),
}
KILN_BODY = "A kiln door warps when hot. Leave the kiln door shut until the cone has cooled."


def lab_with(tmp_path, lesson, history=(), more=None, runtime="claude-hook"):
    files = OTHERS | {"lessons/kiln.md": lesson} | sessions(*history) | (more or {})
    return Lab(tmp_path, files, runtime)


def found(lab, kind):
    return [s for s in lab.json("suggest")["suggestions"] if s["kind"] == kind]


def only(lab, kind):
    (suggestion,) = found(lab, kind)
    return suggestion


def test_a_healthy_library_gets_no_advice(tmp_path):
    history = ["The kiln door is stuck.", "A lumpy glaze.", "My wobbling pot.", "Faded dye."]
    lab = lab_with(tmp_path, titled("Kiln", "kiln door"), history * 2 + chatter(20))
    assert lab.json("suggest")["suggestions"] == []


def test_one_session_does_not_make_a_keyword_broad(tmp_path):
    assert not found(lab_with(tmp_path, titled("Kiln", "kiln door"), ["The kiln door."]), "broad")


@pytest.mark.parametrize(
    ("keyword", "text", "way", "added"),
    [
        ("kiln doors stuck", "The kiln door stuck.", "plural", "kiln door* stuck"),
        ("open kiln", "I was opening kiln two.", "inflection", "open* kiln"),
        ("kiln door", "A kiln-door fault.", "hyphen", "kiln-door"),
        ("kiln door", "The door of the kiln.", "word order", "door of the kiln"),
        ("kiln door", "The kiln\ndoor fell.", "line break", r"kiln\s+door"),
    ],
)
def test_a_near_miss_in_a_scenario_is_fixed(tmp_path, keyword, text, way, added):
    lab = lab_with(tmp_path, titled("Kiln", keyword), (), scenarios((text, ["kiln"])), "gptme")
    suggestion = only(lab, "missed")
    assert way in suggestion["message"]
    assert suggestion["edit"]["add"] == [added]
    assert suggestion["impact"]["scenarios"]["now_passing"] == ["case-0"]
    lab.json("suggest", "--apply", suggestion["id"])
    assert lab.fires(text) == lab.fires(keyword) == ["lessons/kiln.md"]


def test_a_near_miss_is_found_in_history(tmp_path):
    lab = lab_with(tmp_path, titled("Kiln", "kiln door"), ["The kiln-door fell.", *chatter(9)])
    suggestion = only(lab, "missed")
    assert suggestion["edit"]["add"] == ["kiln-door"]
    assert suggestion["impact"]["sessions"]["gained"] == 1


def test_a_broad_keyword_gives_way_to_a_phrase_from_its_hits(tmp_path):
    history = ["The kiln door is stuck."] * 3 + [f"Paint door {n}." for n in range(9)] + chatter(8)
    suggestion = only(lab_with(tmp_path, titled("Kiln", "door", body=KILN_BODY), history), "broad")
    assert "60% of sessions (12 of 20)" in suggestion["message"]
    assert (suggestion["edit"]["add"], suggestion["edit"]["remove"]) == (["kiln door"], ["door"])
    assert [suggestion["impact"]["sessions"][key] for key in ("before", "after")] == [12, 3]


def test_labels_and_placeholders_of_examples_are_not_proposed(tmp_path):
    body = "# Correct: door\nshut door1\n" * 3 + KILN_BODY
    lab = lab_with(tmp_path, titled("Kiln", "door", body=body), ["Correct: door."] * 5 + chatter(3))
    suggestion = only(lab, "broad")
    assert suggestion["edit"]["add"] == ["kiln door"]
    assert "matches no past session" in suggestion["message"]


def test_a_last_keyword_is_not_removed_for_nothing(tmp_path):
    suggestion = only(lab_with(tmp_path, titled("Kiln", "door"), ["A door."] * 5), "broad")
    assert (suggestion["edit"], suggestion["action"]) == (None, "judge")


@pytest.mark.parametrize(
    ("text", "times", "words"),
    [
        ("The app crashed.", 3, "other words, such as “crashed”"),
        ("Sweep the ash.", 6, "single word"),
    ],
)
def test_a_noisy_word_is_broad_below_the_limit(tmp_path, text, times, words):
    lab = lab_with(tmp_path, titled("Kiln", "ash", "kiln door"), [text] * times + chatter(15))
    assert words in only(lab, "broad")["message"]


@pytest.mark.parametrize("runtime", ["gptme", "claude-hook"])
def test_applying_advice_narrows_keywords_and_keeps_judged_hits(tmp_path, runtime):
    """Seven lessons share a word, which is more than claude-hook injects at once."""
    topics = ["anvil", "bellows", "chisel", "drill", "easel", "funnel", "gouge"]
    files = {f"lessons/{t}.md": titled(f"Mind the {t}", "workshop", f"{t} rack") for t in topics}
    history = [f"In the workshop {topic} trouble began." for topic in topics] * 2
    lab = Lab(tmp_path, files | sessions(*history, *chatter(6)), runtime)
    for topic in topics:
        cases = lab.json("judge", topic)["cases"]
        (right,) = [case["id"] for case in cases if topic in case["text"]]
        lab.json("judge", "--right", right)
    lab.json("suggest", *(f"--apply={s['id']}" for s in found(lab, "broad")))
    assert {row["match_rate"] for row in lab.json("list")["lessons"]} == {0.1}
    rows = lab.json("list")["lessons"]
    assert [sum(row[figure] for row in rows) for figure in ("tp", "fp", "fn")] == [7, 0, 0]


def test_narrowing_keeps_a_lessons_rank_where_others_crowd_it(tmp_path):
    rivals = {f"lessons/a{n}.md": titled(f"A{n}", "wet sponge") for n in range(5)}
    more = rivals | scenarios(("A wet sponge, a hot door, a rusty hinge.", ["kiln"]))
    history = [f"Door {n} has a hinge." for n in range(6)]
    lab = lab_with(tmp_path, titled("Kiln", "door", "hinge"), history, more, "gptme-hook")
    lab.json("suggest", "--apply", only(lab, "broad")["id"])
    assert lab.json("keywords", "kiln")["keywords"] == ["hot door", "rusty hinge"]
    assert lab.json("eval")["totals"]["fn"] == 0


def test_narrowing_does_not_crowd_out_another_lessons_judged_hit(tmp_path):
    judged = "session_text: Faded dye, lumpy glaze, wobbling pot, kiln door.\n"
    more = {"scenarios/a.yaml": judged + "expected_lessons: [dye]\npartial: true\n"}
    lesson = titled("Kiln", "door", "bent cone", body=KILN_BODY)
    lab = lab_with(tmp_path, lesson, ["The kiln door.", *["A door."] * 5], more, "gptme-hook")
    assert only(lab, "broad")["edit"]["add"] == []
    lab.runtime = "gptme"
    assert only(lab, "broad")["edit"]["add"] == ["kiln door"]


def test_dead_keywords_are_told_from_a_situation_that_never_arose(tmp_path):
    lesson = titled("Mind the kiln door", "thermal ingress", body=KILN_BODY)
    lab = lab_with(tmp_path, lesson, ["The kiln door is stuck.", *chatter(15)])
    assert only(lab, "dead")["edit"]["add"] == ["kiln door"]
    assert sorted(s["lesson"] for s in found(lab, "dormant")) == sorted(OTHERS)


def test_a_blind_spot_depends_on_the_runtime(tmp_path):
    history = [[prompt("Go on."), reply("I will force the kiln door.", 1), reply(at=2)]] * 3
    lab = lab_with(tmp_path, titled("Kiln", "kiln door"), history + chatter(20))
    suggestion = only(lab, "blind-spot")
    assert "the agent's own words" in suggestion["message"]
    assert suggestion["action"] == "promote"
    lab.runtime = "gptme"
    assert not found(lab, "blind-spot")


def test_a_long_history_is_searched_in_full_only_at_its_end(tmp_path, monkeypatch):
    monkeypatch.setattr(silent, "_MOST_SURVEYED", 4)
    history = [[prompt("Go.", n), reply("The kiln door.", n + 1)] for n in range(9)]
    lab = lab_with(tmp_path, titled("Kiln", "kiln door"), history)
    assert "In 4 of the latest 4 sessions" in only(lab, "blind-spot")["message"]


def test_a_keyword_that_only_scaffold_holds_is_removed(tmp_path):
    history = ["<system-reminder>Follow the studio rules.</system-reminder> Hello."] * 4
    lesson, rules = titled("Kiln", "studio rules", "kiln door"), {"AGENTS.md": "# Studio rules\n"}
    suggestion = only(
        lab_with(tmp_path, lesson, history + chatter(16), rules, "gptme-hook"), "scaffold"
    )
    assert "AGENTS.md" in suggestion["message"]
    assert suggestion["edit"]["remove"] == ["studio rules"]


def records(count, **fields):
    rows = [{"session_id": f"s{n:03}", "timestamp": EPOCH, **fields} for n in range(count)]
    return {"state/sessions/session-records.jsonl": rows}


def test_a_category_that_shuts_out_most_matches_is_stale(tmp_path):
    lesson = titled("Kiln", "kiln door", match={"session_categories": ["research"]})
    history = ["The kiln door."] * 4 + chatter(16)
    edit = only(lab_with(tmp_path, lesson, history, records(20, category="code")), "categories")[
        "edit"
    ]
    assert (edit["field"], edit["add"]) == ("session_categories", ["code"])


def test_word_overlap_names_the_words_to_blame(tmp_path):
    skill = markdown({"name": "firing-plan", "description": "Schedule porcelain batches"})
    history = [[prompt("Hi."), bash("schedule the porcelain"), result("ok")]] * 6
    suggestion = only(lab_with(tmp_path, skill, history + chatter(14)), "overlap")
    assert "6 of its 6" in suggestion["message"]
    assert "“porcelain”" in suggestion["message"]


def test_near_duplicates_are_paired(tmp_path):
    twin = {"lessons/oven.md": titled("Kiln doors", "hot door", body=KILN_BODY)}
    lab = lab_with(tmp_path, titled("Kiln door", "kiln door", body=KILN_BODY), (), twin)
    suggestion = only(lab, "duplicate")
    assert suggestion["lesson"] == "lessons/oven.md"
    assert "lessons/kiln.md" in suggestion["message"]


def test_lessons_that_fire_together_are_paired(tmp_path):
    history = ["A lumpy glaze on the kiln door."] * 5 + chatter(15)
    suggestion = only(lab_with(tmp_path, titled("Kiln", "kiln door"), history), "co-firing")
    assert "lessons/glaze.md in 100%" in suggestion["message"]


@pytest.mark.parametrize(("effect", "kinds"), [(-0.3, ["harmful"]), (0.0, []), (0.3, [])])
def test_only_randomized_harm_proposes_archiving(tmp_path, effect, kinds):
    rng, entry, rolls, grades = random.Random(1), [{"path": "lessons/kiln.md"}], [], []
    for n in range(200):
        kept, own = n % 2, {"session_id": f"s{n}", "ts": EPOCH + n, "timestamp": EPOCH + n}
        rolls.append(
            own | {"epsilon": 0.5, "matched": entry * kept, "withheld": entry * (1 - kept)}
        )
        grades.append(own | {"trajectory_grade": 0.5 + effect * kept + rng.gauss(0, 0.03)})
    logs = {"state/lesson-dropout/a.jsonl": rolls, "state/sessions/session-records.jsonl": grades}
    lab = lab_with(tmp_path, titled("Kiln", "kiln door"), (), logs)
    assert [s["kind"] for s in lab.json("suggest")["suggestions"]] == kinds


def test_a_costly_lesson_that_is_never_used_is_named(tmp_path):
    injected = {"ts": EPOCH, "event": "UserPromptSubmit", "lessons": [{"path": "lessons/kiln.md"}]}
    logs = {
        "state/lesson-trajectories/a.jsonl": [
            injected | {"session_id": f"s{n:03}"} for n in range(100)
        ]
    }
    lab = lab_with(tmp_path, titled("Kiln", "kiln door", body=KILN_BODY * 12), chatter(100), logs)
    assert "100 logged injections" in only(lab, "costly")["message"]


def test_suggestions_come_in_priority_order_and_stay_dismissed(tmp_path):
    more = scenarios(("Two lumpy-glaze pots.", ["glaze"]))
    lab = lab_with(tmp_path, titled("Kiln", "door", body=KILN_BODY), ["A door."] * 5, more, "gptme")
    first, second, *rest = lab.json("suggest")["suggestions"]
    assert [s["kind"] for s in (first, second, rest[-1])] == ["missed", "broad", "dormant"]
    assert lab.json("suggest", "--dismiss", first["id"], "--dry-run")["suggestions"][0] == first
    lab.json("suggest", "--dismiss", first["id"])
    assert lab.json("suggest")["suggestions"][0] == second
    assert lab.json("suggest", "--undismiss", first["id"])["suggestions"][0] == first
