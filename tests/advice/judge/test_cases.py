"""What is asked, and how it is shown."""

import pytest

from tests.builders import bash, prompt, reply, result, write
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


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_a_hit_is_offered_from_each_source_that_the_runtime_reads(tmp_path, runtime):
    lab = Lab(tmp_path, KILN | sessions(*BY_SOURCE.values()), runtime)
    cases = hits(lab)
    assert {case["source"] for case in cases} == READ[runtime]
    assert max(len(case["text"]) for case in cases) <= 250


def test_an_id_outlasts_new_sessions_and_other_keywords(tmp_path):
    lab = Lab(tmp_path, KILN | sessions("The kiln door."), "gptme")
    (case,) = hits(lab)
    write(tmp_path, sessions("The kiln door.", *(f"kiln door {n}" for n in range(250))))
    write(tmp_path, {"lessons/kiln.md": titled("Kiln", "door")})
    lab.json("judge", "--wrong", case["id"])
    (label,) = lab.json("judge", "--labelled")["labels"]
    assert (label["session"], label["text"]) == ("s000", "The kiln door.")


def test_a_case_gives_the_turns_around_it(tmp_path):
    turns = [prompt("Go."), reply("Looking."), bash("grep 'kiln door'"), result("TOKEN=tunafish")]
    lab = Lab(tmp_path, KILN | sessions([*turns, reply(), prompt("Thanks.")]), "gptme-hook")
    (case,) = lab.json("judge", "kiln", "--context", 2)["cases"]
    assert [turn["text"] for turn in case["before"]] == ["Go.", "Looking."]
    assert [turn["text"] for turn in case["after"]] == ["TOKEN=[masked]", "Done."]
    assert "2 agent: Looking." in lab.run("judge", "kiln", "--context", 1).stdout


def test_a_likely_miss_is_offered(tmp_path):
    others = {f"lessons/{word}.md": titled(word, word) for word in ("glaze", "wheel")}
    history = sessions("Let the furnace cool.", *chatter(5))
    lab = Lab(tmp_path, KILN | others | history, "gptme")
    (case,) = lab.json("judge", "kiln")["cases"]
    assert (case["kind"], case["text"]) == ("near", "Let the furnace cool.")
    lab.json("judge", "--right", case["id"], "--share", case["id"])
    assert lab.json("eval")["totals"]["fn"] == 1


@pytest.mark.parametrize("gap", range(36, 64, 9))
def test_a_secret_at_the_edge_of_an_excerpt_is_masked(tmp_path, gap):
    text = f"API_TOKEN=swordfish,{'.' * gap}kiln door{'.' * gap},API_TOKEN=swordfish"
    (case,) = hits(Lab(tmp_path, KILN | sessions(text)))
    assert "swo" not in case["text"]
    assert "ish" not in case["text"]


def test_a_secret_that_the_hook_cut_is_masked(tmp_path):
    output = "kiln door postgres://me:swordfish@db".rjust(806, ".")
    lab = Lab(
        tmp_path,
        KILN | sessions([prompt("Go."), bash("ls"), result(output), bash("pwd", 60)]),
        "claude-hook",
    )
    assert hits(lab)[0]["text"].endswith("postgres://me:[masked]")
