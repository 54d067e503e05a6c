"""A project that has only Claude Code's own skills and rules."""

import json
from pathlib import Path

import pytest

from tests.builders import prompt, reply, write
from tests.changes.workbenches import workbench_at
from tests.cli.runner import HOOK, Lab, sessions, titled
from tests.skills import attached, by_model, by_user, listing, nested, rule, skill, skill_at, used

KILN = skill_at("kiln")
GLAZE = skill_at("glaze")
PYTHON = ".claude/rules/python.md"
FILES = {KILN: skill(), GLAZE: skill(), PYTHON: rule("*.py"), "a.py": ""}


def history(*contents):
    return sessions(
        *([prompt("Fire it.", n), *own, reply(at=n + 9)] for n, own in enumerate(contents))
    )


def rows_of(lab):
    return {row["lesson"]: row for row in lab.json("list")["lessons"]}


def findings(lab):
    return [(f["file"], f["severity"], f["code"]) for f in lab.json("check")["findings"]]


@pytest.fixture
def lab(root):
    past = history(
        by_model("kiln", 1),
        [listing("kiln"), *by_user("kiln", 2), nested("/worktree/" + PYTHON)],
        [listing("glaze")],
        by_model("pottery:kiln", 3, "/me/.claude/plugins/cache/m/pottery/1.0/skills/kiln"),
    )
    return Lab(root, FILES | past)


def test_a_skill_counts_among_the_sessions_that_had_it_on_offer(lab):
    rows = rows_of(lab)
    assert {name: row["invoked_sessions"] for name, row in rows.items()} == {
        KILN: 2,
        PYTHON: 1,
        GLAZE: 0,
    }
    kiln = rows[KILN]["invocations"]
    assert (kiln["available_sessions"], kiln["assumed_sessions"]) == (3, 1)
    assert (kiln["by_model"], kiln["by_user"], kiln["tokens"]) == (1, 1, 46)
    assert kiln["trend"] == [1, 1, 0]
    assert rows[PYTHON]["invocations"]["rate"] == 0.5
    assert [load["by"] for load in lab.json("show", "kiln")["loads"]] == ["user", "model"]


def test_no_hook_has_a_figure_or_a_word_to_say(lab):
    listed = lab.json("list")
    assert listed["tokens_per_session"] is None
    assert {row["match_rate"] for row in listed["lessons"]} == {None}
    assert [row["lesson"] for row in listed["lessons"]] == [KILN, PYTHON, GLAZE]
    for command in (["list"], ["show", "kiln"], ["archive", "kiln"], ["restore", "kiln"]):
        output = lab.run(*command).output
        assert "claude-hook" not in output
        assert "gptme" not in output
    assert "1 of 2 skills invoked, in 2 of 4 sessions" in lab.run("list").stdout
    assert findings(lab) == []


def test_a_plugins_skill_is_listed_apart_and_status_agrees(lab):
    listed = lab.json("list")
    assert [(row["skill"], row["invoked_sessions"]) for row in listed["plugin_skills"]] == [
        ("pottery:kiln", 1)
    ]
    assert lab.json("status")["lessons"] == len(listed["lessons"]) == 3


def test_beside_a_hook_each_file_has_only_its_own_kind_of_figure(lab):
    write(
        lab.root, {"lessons/a.md": titled("A", "fire"), ".claude/settings.json": json.dumps(HOOK)}
    )
    rows = rows_of(lab)
    assert (rows[KILN]["matched_sessions"], rows[KILN]["invoked_sessions"]) == (None, 2)
    assert (rows["lessons/a.md"]["matched_sessions"], rows["lessons/a.md"]["invoked_sessions"]) == (
        4,
        None,
    )


def test_a_rule_has_no_figure_where_no_transcript_records_rules(root):
    always = ".claude/rules/always.md"
    lab = Lab(root, FILES | {always: "Be brief."} | history([]))
    assert rows_of(lab)[PYTHON]["invoked_sessions"] is None
    loaded = attached("instructions", files=[{"path": str(root / always), "content": "Be brief."}])
    write(root, history([], [loaded]))
    assert [rows_of(lab)[name]["invoked_sessions"] for name in (always, PYTHON)] == [1, 0]


def test_a_resume_does_not_count_an_invocation_again(root):
    first = [prompt("Fire it."), *by_model("kiln", 1), prompt("Thanks.", 2), reply(at=3)]
    first = [record | {"uuid": f"u{n}"} for n, record in enumerate(first)]
    resumed = [*first, prompt("More.", 50, uuid="a"), reply(at=51, uuid="b")]
    assert rows_of(Lab(root, FILES | sessions(first, resumed)))[KILN]["invoked_sessions"] == 1


def test_leave_one_out_compares_only_sessions_that_had_it_on_offer(root):
    def session(offered, *more, error=False):
        return [listing(offered), *more, *used("Bash", {"command": "ls"}, 5, error=error)]

    past = history(
        *[session("kiln", *by_user("kiln"))] * 6,
        *[session("kiln", error=n % 2 == 0) for n in range(100)],
        *[session("glaze", error=True)] * 10,
    )
    write(root, FILES | past | {"lessonlab.toml": 'sessions = ["logs"]'})
    study = workbench_at(root).saved
    effects = study.effects
    seen = effects.by_name[KILN].observed
    assert (seen.n_with, seen.n_without, seen.delta) == (6, 100, 0.5)
    assert effects.by_name[KILN].verdict == "observed-only"
    assert not any(run.is_logged for run in study.ledger.runs)


HOPS = {f"{n}.md": f"@{n + 1}.md\n" for n in range(1, 5)} | {"5.md": "", "CLAUDE.md": "@1.md\n"}
FORBIDDEN = {"disable-model-invocation": True}


@pytest.mark.parametrize(
    ("files", "severity", "code", "words"),
    [
        ({skill_at("a/b"): skill()}, "warning", "too-deep", "to .claude/skills/b,"),
        ({".claude/skills/a.md": skill()}, "warning", "flat", ".claude/skills/a/SKILL.md"),
        ({KILN: skill(**FORBIDDEN)}, "info", "hidden", "disable-model-invocation"),
        ({KILN: skill(**FORBIDDEN, **{"user-invocable": False})}, "warning", "hidden", "Nobody"),
        ({KILN: skill(status="archived")}, "error", "still-loads", "lessonlab archive"),
        ({KILN: skill("")}, "warning", "no-description", "first line"),
        ({KILN: skill("x" * 1540)}, "warning", "long-description", "1,536"),
        ({KILN: "\n" + skill()}, "warning", "fence", "no description"),
        ({PYTHON: rule("*.go")}, "warning", "dead-paths", "no file"),
        ({PYTHON: rule("./a.py"), "a.py": ""}, "warning", "dead-paths", "`./`"),
        ({PYTHON: "---\nglobs: '*.py'\n---\n"}, "warning", "globs-for-paths", "every start"),
        ({PYTHON: "---\npaths:\n  - **/*.py\n---\n"}, "warning", "bad-yaml", "every start"),
        ({"CLAUDE.md": "Ask @team. `@a.md`\n\n@gone.md.\n"}, "warning", "dead-import", "gone.md"),
        (HOPS, "warning", "dead-import", "four"),
        ({".agents/skills/a.md": skill(triggers=["a"])}, "info", "not-replayed", "OpenHands"),
        ({".claude/skills/skill-rules.json": "{}"}, "info", "not-replayed", "skill-rules.json"),
    ],
)
def test_check_speaks_the_clients_language(root, files, severity, code, words):
    (finding,) = Lab(root, files).json("check")["findings"]
    assert (finding["severity"], finding["code"]) == (severity, code)
    assert words in finding["message"] + finding["cure"]
    assert "gptme" not in json.dumps(finding)


def test_a_sound_skill_has_no_finding_whoever_else_could_read_it(root, home):
    write(home, {skill_at("mine"): skill(status="beta")})
    text = "---\ndescription: Two modes: hot and cold.\nkeywords: [kiln]\n---\n"
    assert findings(Lab(root, {KILN: text})) == []


def test_skills_past_the_listings_budget_are_named(root):
    lab = Lab(root, {skill_at(f"s{n:02}"): skill("x" * 998) for n in range(25)})
    assert findings(lab) == [(skill_at(f"s{n}"), "warning", "listing-budget") for n in (23, 24)]
    write(root, {".claude/settings.json": '{"skillListingBudgetFraction": 0.02}'})
    assert [severity for _, severity, _ in findings(lab)] == ["info"]


def test_template_text_is_flagged_until_it_is_replaced(root):
    lab = Lab(root, {"lessons/a.md": titled("A", "wheel wobble")})
    lab.json("new", "kiln", "--keyword", "kiln door")
    assert ("lessons/kiln.md", "warning", "template-text") in findings(lab)
    write(root, {"lessons/kiln.md": titled("Kiln", "kiln door")})
    assert findings(lab) == []


@pytest.mark.parametrize(
    "files",
    [
        {KILN: "\ufeff" + skill().replace("\n", "\r\n")},
        {".claude/rules/kiln.md": rule("*.md")},
        {"skills/kiln/SKILL.md": skill(), ".claude/skills/kiln": Path("../../skills/kiln")},
        {"vendor/kiln/SKILL.md": skill(), ".claude/skills/kiln": Path("../../vendor/kiln")},
        {
            ".agents/skills/kiln/SKILL.md": skill(),
            KILN: Path("../../../.agents/skills/kiln/SKILL.md"),
        },
        {KILN: skill(name="kiln"), "gptme.toml": '[lessons]\ndirs = [".claude/skills"]\n'},
    ],
)
@pytest.mark.parametrize("way_back", [["restore", "kiln"], ["undo"]])
def test_archiving_hides_it_and_the_same_bytes_come_back(root, files, way_back):
    lab = Lab(root, files)
    before = lab.files()
    lab.json("archive", "kiln")
    assert not any(name.endswith(".md") for name in lab.files())
    assert [(row["status"], row["loading"]) for row in rows_of(lab).values()] == [
        ("archived", "archived")
    ]
    lab.json(*way_back)
    assert lab.files() == before


def test_check_really_retires_a_skill_that_only_says_so(root):
    lab = Lab(root, {KILN: skill(status="archived")})
    lab.json("check", "--fix")
    assert list(lab.files()) == [KILN + ".archived"]
    lab.json("restore", "kiln")
    assert rows_of(lab)[KILN]["status"] == "active"


def test_archiving_a_personal_skill_says_what_else_it_does(root, home):
    personal = write(home, {KILN: skill()}) / KILN
    lab = Lab(root, {KILN: skill("Another.")})
    assert "would not stop Claude Code" in lab.run("archive", personal, "--local").stderr
    notes = " ".join(lab.json("archive", personal)["notes"])
    assert "other projects" in notes
    assert f"still has a skill named kiln: {KILN}" in notes
