"""`tune` estimates its score on scenarios that played no part in choosing the keywords."""

from tests.cli.runner import Lab, chatter, scenarios, sessions, titled

PHRASES = [
    "witness-cone deformed",
    "celadon-glaze crawling",
    "heating-element sagging",
    "solid-state-relay stuck",
    "chimney-flue obstructed",
    "counterweighted-lid warped",
]


def tuned(root, texts):
    """The F1 that `tune` foresees, and the F1 on the same scenarios once it is applied."""
    signs = "\n".join(f"- The log says `{phrase}`." for phrase in PHRASES)
    lesson = titled(
        "Kiln", "thermal ingress", body=f"## Rule\nLet it cool.\n\n## Detection\n{signs}"
    )
    labelled = scenarios(*((text, ["kiln"]) for text in texts), ("Tidy a shelf.", []))
    lab = Lab(root, {"lessons/kiln.md": lesson} | labelled | sessions(*chatter(10)), "gptme")
    foreseen = lab.json("tune", "--apply")["cross_validated"]["f1"]
    totals = lab.json("eval")["totals"]
    return foreseen or 0, 2 * totals["tp"] / (2 * totals["tp"] + totals["fp"] + totals["fn"])


def test_a_keyword_that_only_one_scenario_suggests_earns_nothing_on_that_scenario(tmp_path):
    foreseen, fitted = tuned(tmp_path, [f"Oh, {phrase}." for phrase in PHRASES])
    assert fitted > 0.7
    assert foreseen < 0.2


def test_a_keyword_that_the_other_scenarios_suggest_counts(tmp_path):
    foreseen, fitted = tuned(tmp_path, [f"Load {n}: {PHRASES[0]}." for n in range(6)])
    assert foreseen == fitted == 1
