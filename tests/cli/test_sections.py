"""Rules outside lessons: sections with checks, `expect`, and checks that move with their rules."""

import json

import pytest

from tests.builders import stamp, write
from tests.calls import Step, logs, ran
from tests.cli.runner import Lab, git, titled
from tests.hook.client import Client, installed

STAGE = {"when": {"command": "git add"}, "never": {"command": "git add ."}}
STAGING = "## Staging\n\nRun `git add FILE` and `git status`, never `git stage -A`.\n\n"
MEMORY = f"# Shop\n\n{STAGING}## Style\n\n### Names\n\nUse plain words.\n"
NAME = "CLAUDE.md#Staging"
STORED = f'[checks."{NAME}"]\nwhen = {{command = "git add"}}\nnever = {{command = "git add ."}}\n'
CHECKED = {"CLAUDE.md": MEMORY, "lessonlab.toml": STORED}
PAST = logs(["Go.", ran("git add .")], ["Go.", ran("git add a && git status")])
LESSON = {"lessons/stage.md": titled("Stage", "stage", body="## Rule\nBy name.", check=STAGE)}


def rows(lab):
    return {row["lesson"]: row for row in lab.json("list")["lessons"]}


def test_a_project_with_only_a_memory_file_lists_its_sections(root):
    lab = Lab(root, CHECKED | PAST | {"README.md": "# Shop\n\nFor people.\n"})
    found = rows(lab)
    assert list(found) == [NAME, "CLAUDE.md#Names"]
    assert found[NAME]["loading"] == "always"
    assert found[NAME]["start_tokens"] == len(STAGING) // 3
    followed = found[NAME]["followed"]
    assert (followed["occasions"], followed["broken"], followed["in_time"]) == (2, 1, None)
    assert "50% of 2" in lab.run("list").stdout
    assert [each["session"] for each in lab.json("show", "staging")["breaches"]] == ["s000"]


def test_beside_lessons_only_a_checked_section_is_a_row(root):
    lab = Lab(root, CHECKED | LESSON)
    assert rows(lab).keys() == {NAME, "lessons/stage.md"}
    assert "start_tokens" not in rows(lab)["lessons/stage.md"]
    assert "Use plain words." in lab.run("show", "Names").stdout
    assert "is a section, not a lesson" in lab.run("archive", NAME).stderr


@pytest.mark.parametrize(
    "name",
    [
        ".claude/skills/glaze/SKILL.md",
        ".agents/skills/glaze/SKILL.md",
        "skills/glaze/SKILL.md",
        ".claude/rules/glaze.md",
        ".cursor/rules/glaze.mdc",
    ],
)
def test_a_skill_or_a_clients_rule_hides_no_section(root, name):
    glaze = "---\nname: glaze\ndescription: Glaze a pot\n---\n# Glaze\n"
    lab = Lab(root, {"CLAUDE.md": MEMORY, name: glaze} | PAST)
    assert rows(lab).keys() == {name, NAME, "CLAUDE.md#Names"}


@pytest.mark.parametrize(
    ("text", "titles"),
    [
        ("No headings here.\n", ["top"]),
        ("@other.md\n\n# A\n\n<!-- a note -->\n\n# B/C.d\nText.\n", ["B/C.d"]),
        ("\ufeffA\r\n===\r\n\r\nB\r\n---\r\nText.\r\n", ["B"]),
        ("# A\n## T\nx\n# B\n## T\ny\n## T\nz\n", ["A > T", "B > T", "B > T (2)"]),
    ],
)
def test_each_section_with_text_has_a_name_of_its_own(root, text, titles):
    lab = Lab(root, {"CLAUDE.md": text.encode()})
    assert sorted(rows(lab)) == [f"CLAUDE.md#{title}" for title in titles]
    for name in rows(lab):
        lab.json("expect", name, json.dumps(STAGE))
        assert lab.json("expect", name)["check"] == STAGE


def test_a_section_keeps_its_date_through_a_new_heading(root, monkeypatch):
    lab = Lab(root, {"lessonlab.toml": STORED} | PAST)
    git(root, "init", "-q")
    drafts = ["# Shop\n\nBe brief.\n", MEMORY.replace("## Staging", "## Git"), MEMORY]
    for time, text in zip((-100, 1800, 9000), drafts, strict=True):
        monkeypatch.setenv("GIT_AUTHOR_DATE", stamp(time))
        git(write(root, {"CLAUDE.md": text}), "add", "CLAUDE.md")
        git(root, "commit", "-qm", "Edit")
    followed = rows(lab)[NAME]["followed"]
    assert followed["until_added"] == {"occasions": 1, "broken": 1}
    assert followed["since_added"] == {"occasions": 1, "broken": 0}


def test_expect_replays_a_check_before_it_is_saved(root):
    lab = Lab(root, {"CLAUDE.md": MEMORY} | PAST)
    before = lab.files()
    given = json.dumps(STAGE | {"hold": True})
    replay = lab.json("expect", NAME, "-", "--dry-run", stdin=given)["replay"]
    assert (replay["occasions"], replay["broken"], replay["would_hold"]) == (2, 1, 1)
    assert "git add ." in replay["held_calls"][0]["evidence"]
    assert lab.files() == before
    quoted = lab.json("expect", NAME, "--commands")["commands"]
    assert quoted == [{"phrase": "git add", "uses": 2}, {"phrase": "git status", "uses": 1}]
    lab.json("expect", NAME, given)
    assert lab.json("expect", NAME, "--remove")["check"] is rows(lab)[NAME]["followed"] is None


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ("{when: [", "not valid YAML"),
        ("{}", "--remove"),
        ("{wen: {command: a}}", "Write `when`"),
        ("{when: {command: !!binary YQ==}, 1: 2}", "Cannot save"),
    ],
)
def test_expect_refuses_a_bad_check(root, given, cause):
    done = Lab(root, CHECKED).run("expect", NAME, given)
    assert done.exit_code == 2 and cause in done.stderr


def test_check_names_a_lost_section_and_a_bad_field(root):
    stored = STORED.replace("Staging", "Stagin") + "\n" + STORED.replace("never", "nevr")
    findings = Lab(root, CHECKED | {"lessonlab.toml": stored}).json("check")["findings"]
    places = {each["code"]: (each["file"], each["line"]) for each in findings}
    assert places["no-such-section"] == ("lessonlab.toml", 1)
    assert places["bad-check"] == ("lessonlab.toml", 5)


def test_a_check_goes_to_soul_and_comes_back_as_edited(root):
    soul = "# Soul\n\n## Behavioral Pull\n\n- Be kind.\n"
    lab = Lab(root, LESSON | {"SOUL.md": soul, "gptme.toml": '[prompt]\nfiles = ["SOUL.md"]\n'})
    lab.json("promote", "stage")
    assert lab.json("expect", "SOUL.md#Stage")["check"] == STAGE
    lab.json("expect", "SOUL.md#Stage", json.dumps(STAGE | {"hold": True}))
    lab.json("restore", "stage", "--remove-rule")
    assert lab.json("expect", "lessons/stage.md")["check"] == STAGE | {"hold": True}
    assert lab.files()["SOUL.md"].decode() == soul
    assert b"Stage" not in lab.files()["lessonlab.toml"]


def test_a_check_joins_and_leaves_those_of_a_shared_section(root):
    own = {"when": {"command": "git push"}, "before": {"command": "git pull"}}
    lab = Lab(root, CHECKED | LESSON, "claude-hook")
    lab.json("expect", "stage", json.dumps(own))
    lab.json("promote", "stage", "--to", "CLAUDE.md", "--section", "Staging")
    assert lab.json("expect", NAME)["check"] == [STAGE, own]
    lab.json("restore", "stage", "--remove-rule")
    assert lab.json("expect", NAME)["check"] == STAGE


def test_a_demoted_section_takes_its_check_and_shows_when_it_is_late(root):
    past = logs(["Time to ship.", ran("git add a")], ["Go.", ran("git add a"), "Time to ship."])
    lab = Lab(root, CHECKED | past)
    lab.json("hook", "install")
    assert lab.json("demote", NAME, "--dry-run")["in_time"] == 0
    reply = lab.json("demote", NAME, "--keyword", "time to ship")
    assert (reply["injected_sessions"], reply["in_time"], reply["occasions"]) == (2, 1, 2)
    assert lab.json("expect", "lessons/staging.md")["check"] == STAGE
    assert b'demoted_from: "CLAUDE.md"' in lab.files()["lessons/staging.md"]
    assert lab.json("check")["findings"] == []


def test_a_scoped_rule_needs_no_hook_and_arrives_with_its_file(root):
    read = Step("Read", {"file_path": "src/a.py"})
    past = logs(["Go.", read, ran("git add a")], ["Go.", ran("git add a"), read], ["Go."])
    lab = Lab(root, CHECKED | past)
    assert "every start" in lab.run("demote", NAME, "--path", "**").stderr
    assert "not a rule's name" in lab.run("demote", NAME, "--path", "a", "--name", "../x").stderr
    reply = lab.json("demote", NAME, "--path", "src/**")
    assert (reply["in_time"], reply["occasions"]) == (1, 2)
    row = rows(lab)[".claude/rules/staging.md"]
    assert (row["loading"], row["followed"]["occasions"]) == ("scoped", 2)


def test_the_hook_brings_a_section_or_a_rule_at_a_breach_only(root):
    client = Client(installed(root, CHECKED | {".claude/rules/push.md": "# Push\n\nNo force.\n"}))
    client.prompt("Run git add FILE and git status for staging, and push with no force.")
    client.bash("git add a")
    assert client.sent == []
    client.bash("git add .")
    assert "never `git stage -A`" in client.outputs[-1]
    write(root, {"CLAUDE.md": MEMORY.replace("never", "and on no account")})
    client.bash("git add .")
    assert "on no account" in client.outputs[-1]
    check = "{when: {command: git push}, never: {command: git push -f}}"
    client.lab.json("expect", "push", check)
    client.bash("git push -f")
    assert "No force." in client.outputs[-1]
