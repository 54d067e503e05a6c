import pytest
import yaml

from tests.builders import bash, prompt, reply, result
from tests.cli.runner import RUNTIMES, Lab, chatter, sessions, titled

KILN = {"lessons/kiln.md": titled("Cool the furnace slowly", "kiln door")}
FILLER = "and so on " * 40
BY_SOURCE = {
    "user": [prompt(f"{FILLER}my kiln door broke {FILLER}"), reply()],
    "agent": [prompt("Go."), reply("I see the kiln door there."), reply()],
    "tool input": [prompt("Go."), bash("grep 'kiln door' notes"), result("ok"), reply()],
    "tool output": [prompt("Go."), bash("ls"), result("bad kiln door"), bash("pwd", 60)],
}
READ = {
    "gptme": {"user", "agent", "tool input"},
    "claude-hook": {"user", "tool input", "tool output"},
    "gptme-hook": {"user", "tool input"},
}


def hits(lab, lesson="kiln"):
    return [case for case in lab.json("judge", lesson)["cases"] if case["kind"] == "hit"]


def saved(lab):
    return yaml.safe_load(lab.files()["scenarios/judged.yaml"])


def saved_text(scenario):
    return scenario.get("session_text") or scenario["messages"][0]["text"]


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_a_hit_from_any_source_is_saved_as_shown_and_fires_again(tmp_path, runtime):
    lab = Lab(tmp_path, KILN | sessions(*BY_SOURCE.values()), runtime)
    cases = hits(lab)
    assert {case["source"] for case in cases} == READ[runtime]
    assert max(len(case["text"]) for case in cases) <= 250
    lab.json("judge", *(f"--right={case['id']}" for case in cases))
    assert list(map(saved_text, saved(lab))) == [case["text"] for case in cases]
    assert lab.json("eval")["totals"] == {"tp": len(cases), "fp": 0, "fn": 0}
    assert hits(lab) == []


def test_labels_give_a_lesson_its_precision(tmp_path):
    lab = Lab(tmp_path, KILN | sessions("My kiln door.", "Your kiln door.", "Your kiln door."))
    right, wrong = hits(lab)
    lab.json("judge", "--right", right["id"], "--wrong", wrong["id"])
    assert lab.json("list")["lessons"][0]["precision"] == 0.5
    assert all(scenario["partial"] for scenario in saved(lab))


def test_a_gated_lesson_fires_in_its_saved_scenario(tmp_path):
    gated = titled("Kiln", "kiln door", match={"session_categories": ["code"]})
    lab = Lab(tmp_path, {"lessons/kiln.md": gated} | sessions("The kiln door."))
    lab.json("judge", "--right", hits(lab)[0]["id"])
    assert lab.json("eval")["totals"]["tp"] == 1


def test_an_excerpt_shrinks_until_no_other_lesson_crowds_it_out(tmp_path):
    rivals = {f"lessons/a{n}.md": titled(f"A{n}", "bucket", "sponge") for n in range(5)}
    text = f"bucket sponge {'and so on ' * 8}the kiln door"
    lab = Lab(tmp_path, KILN | rivals | sessions(text), "gptme-hook")
    (case,) = hits(lab)
    assert "bucket" not in case["text"]
    assert lab.fires(case["text"]) == ["lessons/kiln.md"]


def test_a_likely_miss_is_offered(tmp_path):
    others = {f"lessons/{word}.md": titled(word, word) for word in ("glaze", "wheel")}
    history = sessions("Let the furnace cool.", *chatter(5))
    lab = Lab(tmp_path, KILN | others | history, "gptme")
    (case,) = lab.json("judge", "kiln")["cases"]
    assert (case["kind"], case["text"]) == ("near", "Let the furnace cool.")
    lab.json("judge", "--right", case["id"])
    assert lab.json("eval")["totals"]["fn"] == 1


@pytest.mark.parametrize("gap", range(96, 124, 9))
def test_a_secret_at_the_edge_of_an_excerpt_is_masked(tmp_path, gap):
    text = f"API_TOKEN=swordfish,{'.' * gap}kiln door{'.' * gap},API_TOKEN=swordfish"
    (case,) = hits(Lab(tmp_path, KILN | sessions(text)))
    assert "swo" not in case["text"]
    assert "ish" not in case["text"]


def test_a_secret_that_the_hook_cut_is_masked(tmp_path):
    output = "kiln door postgres://me:swordfish@db".rjust(806, ".")
    lab = Lab(
        tmp_path, KILN | sessions([prompt("Go."), bash("ls"), result(output), bash("pwd", 60)])
    )
    assert hits(lab)[0]["text"].endswith("postgres://me:[masked]")


def test_odd_characters_are_saved_as_they_are_shown(tmp_path):
    lab = Lab(tmp_path, KILN | sessions("İzmir \x1b[31mkiln door\x1b[0m \x07\ud800 --- a: b\n  c"))
    (case,) = hits(lab)
    lab.json("judge", "--wrong", case["id"])
    assert case["hit"] == "kiln door"
    assert saved_text(saved(lab)[0]) == case["text"]
    assert case["text"].replace("\n", "").isprintable()


def test_an_unknown_id_saves_nothing(tmp_path):
    lab = Lab(tmp_path, KILN | sessions("The kiln door."))
    before, done = lab.files(), lab.run("judge", "--right", hits(lab)[0]["id"], "--wrong", "kiln-0")
    assert (done.exit_code, lab.files()) == (2, before)
    assert "kiln-0" in done.stderr
