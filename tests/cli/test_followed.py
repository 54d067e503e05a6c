"""How often a lesson was followed, in `list`, `show`, `preview`, `check` and `eval`."""

import pytest
import yaml

from tests.builders import markdown, stamp, write
from tests.calls import Step, logs, ran
from tests.cli.runner import RUNTIMES, Lab, git, titled

CHECK = {
    "when": {"command": "git commit"},
    "before": {"command": "make fmt"},
    "since": {"edit": "*.py"},
}
EDIT = Step("Edit", {"file_path": "cart.py", "old_string": "a", "new_string": "b"})
COMMIT = ran("git commit -m x")
CARELESS = ["go", EDIT, COMMIT]
CAREFUL = ["ship it", EDIT, ran("make fmt"), COMMIT]
EVIDENCE = "edited cart.py, ran `git commit`, no `make fmt` between"
BODY = "\n".join(f"Line {number} of the rule." for number in range(30))


def rule(check=CHECK):
    return {"lessons/format.md": titled("Format", "ship it", body=BODY, check=check)}


@pytest.fixture
def lab(tmp_path):
    files = rule() | {"lessons/other.md": titled("Other", "kiln")}
    return Lab(tmp_path / "agent", files | logs(CARELESS, CARELESS, CAREFUL), "gptme")


def commit(lab, seconds):
    git(lab.root, "init", "-q")
    git(lab.root, "add", "-A", "lessons")
    git(lab.root, "commit", "-qm", "Save", "--date", stamp(seconds))


def test_list_counts_the_occasions(lab):
    first, second = lab.json("list", "--sort", "followed")["lessons"]
    assert first["followed"] == {
        "occasions": 3,
        "broken": 2,
        "held": 0,
        "sessions": 3,
        "broken_sessions": 2,
        "trend": [0, 0, 1],
        "added": None,
        "until_added": None,
        "since_added": None,
        "in_time": 1,
    }
    assert (second["followed"], second["loo_needs"]) == (None, "add a check")
    assert "33% of 3" in lab.run("list").stdout


def test_neither_a_new_check_nor_a_rename_moves_the_date(lab):
    write(lab.root, {"lessons/format.md": titled("Format", "ship it", body=BODY)})
    commit(lab, 1800)
    write(lab.root, rule())
    commit(lab, 20_000)
    git(lab.root, "mv", "lessons/format.md", "lessons/tidy-up.md")
    commit(lab, 30_000)
    followed = lab.json("show", "tidy-up")["followed"]
    assert followed["until_added"] == {"occasions": 1, "broken": 1}
    assert followed["since_added"] == {"occasions": 2, "broken": 1}
    assert "association" in lab.run("show", "tidy-up").stdout


@pytest.mark.parametrize(("hold", "in_time"), [(False, 1), (True, 2)])
def test_a_breach_brings_the_lesson_in_time_only_for_later_occasions(tmp_path, hold, in_time):
    files = rule(CHECK | {"hold": hold}) | logs([*CARELESS, EDIT, COMMIT])
    assert (
        Lab(tmp_path, files, "lessonlab").json("show", "format")["followed"]["in_time"] == in_time
    )


def test_show_gives_the_newest_breaches_first(lab):
    breaches = lab.json("show", "format")["breaches"]
    assert [(each["session"], each["line"]) for each in breaches] == [("s001", 4), ("s000", 4)]
    assert breaches[0]["evidence"] == EVIDENCE


@pytest.mark.parametrize("runtime", [*RUNTIMES, "lessonlab"])
def test_every_runtime_loads_it_and_previews_its_breaches(lab, runtime):
    lab.runtime = runtime
    assert lab.fires("ship it") == ["lessons/format.md"]
    breach = {"line": 4, "lesson": "lessons/format.md", "evidence": EVIDENCE}
    assert lab.json("preview", "s000")["breaches"] == [breach]


def findings(lab):
    found = lab.json("check")["findings"]
    return [(each["code"], each["line"]) for each in found if each["severity"] != "info"]


def test_check_names_a_bad_field(lab):
    write(lab.root, rule({"when": {"comand": "git"}, "never": {"command": "x"}}))
    assert findings(lab) == [("bad-check", 7)]
    assert lab.run("check").exit_code == 1


def test_check_names_a_when_that_never_occurs_only_if_there_is_history(lab, tmp_path):
    assert findings(lab) == []
    typo = rule([CHECK | {"since": {"edit": "*.rs"}}, CHECK | {"when": {"command": "git comit"}}])
    write(lab.root, typo)
    assert findings(lab) == [("check-never-occurs", 12)]
    in_ci = typo | {"lessonlab.toml": 'sessions = ["not-here"]\n'}
    assert findings(Lab(tmp_path / "ci", in_ci, "gptme")) == []


def test_a_check_alone_can_fire_under_our_hook(tmp_path):
    lab = Lab(tmp_path, {"lessons/format.md": markdown({"check": CHECK})}, "lessonlab")
    assert findings(lab) == []


def scenario(*commands, **fields):
    messages = [{"role": "edit", "text": "src/cart.py\nprint(1)"}]
    messages += [{"role": "command", "text": command} for command in commands]
    return {"scenarios/case.yaml": yaml.safe_dump({"messages": messages, **fields})}


@pytest.mark.parametrize(
    ("commands", "asserted", "problem"),
    [
        (["git commit"], "broken", None),
        (["make fmt", "git commit"], "followed", None),
        (["git commit"], "followed", f"should be followed, but is broken: {EVIDENCE}"),
        (["make fmt"], "followed", "should be followed, but its check has no occasion"),
    ],
)
def test_a_scenario_guards_a_check_with_no_baseline(tmp_path, commands, asserted, problem):
    lab = Lab(tmp_path, rule() | scenario(*commands, **{asserted: ["format"]}), "gptme")
    regressions = lab.json("eval")["regressions"] or []
    assert [each["matched_by"] for each in regressions] == ([[problem]] if problem else [])
    assert lab.run("eval").exit_code == bool(problem)


def test_a_removed_check_fails_against_a_baseline(tmp_path):
    lab = Lab(tmp_path, rule() | scenario("git commit", broken=["format"]), "gptme")
    assert lab.run("eval", "--save-baseline").exit_code == 0
    write(lab.root, {"lessons/format.md": titled("Format", "ship it")})
    assert lab.run("eval").exit_code == 1


def test_a_breach_injects_in_a_scenario_under_our_hook(tmp_path):
    lab = Lab(tmp_path, rule() | scenario("git commit", expected_lessons=["format"]), "lessonlab")
    assert lab.json("eval")["scenarios"][0]["matched_by"] == {"lessons/format.md": ["check"]}


def test_what_a_breach_brings_is_neither_wasted_nor_judged(tmp_path):
    lab = Lab(tmp_path, rule() | logs(CARELESS, CARELESS), "lessonlab")
    (row,) = lab.json("list")["lessons"]
    assert row["injected_sessions"] == 2
    assert (row["wasted_tokens"], row["estimated_precision"]) == (0, None)
    assert "only breaches bring it" in lab.run("show", "format").stdout
    assert "lessons/format.md" not in lab.run("judge", "--json").stdout
    causes = {each["kind"]: each for each in lab.json("list", "--keywords")["keywords"]}
    assert (causes["breaches"]["tokens"], causes["breaches"]["wasted_tokens"]) == (row["tokens"], 0)

    write(lab.root, logs(CARELESS, CARELESS, CAREFUL))
    (row,) = lab.json("list")["lessons"]
    assert (row["injected_sessions"], row["estimate"]["hits"]) == (3, 1)
