"""With few sessions, none, or no lessons, each screen says something true and offers what works."""

from tests.builders import write
from tests.calls import logs, ran
from tests.cli.runner import Lab
from tests.cli.test_sections import CHECKED, MEMORY, PAST, STORED
from tests.tui.driver import in_event_loop, running

SESSIONS = 'sessions = ["logs"]\n'
SKILL = "---\nname: glaze\ndescription: Glaze a pot\n---\n# Glaze\n"


def footer(lab):
    return " ".join(lab.screen.split("\n")[-1].split())


@in_event_loop
async def test_an_empty_project_offers_only_what_can_be_done(tmp_path):
    async with running(write(tmp_path, PAST | {"lessonlab.toml": SESSIONS}), (80, 24)) as lab:
        assert footer(lab) == "? help b cost n new ^p more"
        assert "injected" not in lab.words
        assert "hypothetical" not in lab.words
        await lab.press("3")
        assert footer(lab) == "? help p session ^t text ^o file ^p more"
        await lab.press("y")
        await lab.see("There are no lessons yet.")


@in_event_loop
async def test_picking_a_session_says_why_there_is_none(tmp_path):
    async with running(write(tmp_path, {"CLAUDE.md": MEMORY}), (80, 24)) as lab:
        await lab.press("3", "p")
        await lab.see("No past sessions were found.")


@in_event_loop
async def test_sections_lead_to_a_check_and_the_headline_follows_its_draft(tmp_path):
    files = PAST | {"CLAUDE.md": MEMORY, "lessonlab.toml": SESSIONS}
    async with running(write(tmp_path, files), (80, 24)) as lab:
        await lab.see("0 checks on 2 sections")
        await lab.see("Next: add one (e on a section)")
        await lab.see("2 sections · largest")
        assert "hypothetical" not in lab.words
        assert footer(lab) == "? help enter open e edit / filter b cost ^p more"
        await lab.press("e")
        assert "add case" not in footer(lab)
        await lab.type("git add")
        await lab.see("tab: never")
        await lab.press("tab")
        await lab.type("git add .")
        await lab.see("1 check on 2 sections")
        assert "add a check" not in lab.words


@in_event_loop
async def test_preview_names_the_rule_that_a_session_broke(tmp_path):
    files = CHECKED | logs(["Go.", ran("git add .")]) | {"lessonlab.toml": SESSIONS + STORED}
    async with running(write(tmp_path, files), (80, 24)) as lab:
        await lab.press("3", "p", "enter")
        await lab.see("CLAUDE.md#Staging: ran `git add .`")
    previewed = Lab(tmp_path).json("preview", "s000")
    assert [breach["lesson"] for breach in previewed["breaches"]] == ["CLAUDE.md#Staging"]
    assert [injection["relevance"] for injection in previewed["injections"]] == [1]


def test_list_counts_skills_rules_and_sections_as_such(tmp_path):
    files = {".claude/skills/glaze/SKILL.md": SKILL, ".claude/rules/kiln.md": "Cool the kiln.\n"}
    listed = Lab(tmp_path, CHECKED | files).run("list").stdout
    assert listed.startswith("1 rule, 2 sections, 1 skill · ")


def test_skills_that_nothing_loads_are_explained_without_gptme(tmp_path):
    listed = Lab(tmp_path, PAST | {"skills/glaze/SKILL.md": SKILL}).run("list").stdout
    assert "Nothing loads the skills in skills/." in listed
    assert "gptme" not in listed


@in_event_loop
async def test_sections_follow_the_skills_and_take_a_check(tmp_path):
    files = {"CLAUDE.md": MEMORY, ".claude/skills/glaze/SKILL.md": SKILL}
    async with running(
        write(tmp_path, files | PAST | {"lessonlab.toml": SESSIONS}), (80, 24)
    ) as lab:
        await lab.see("Lesson Invoked▼ Followed LOO Problem glaze 0/2 – – #Staging")
        await lab.see("Next: add one (e on a section)")
        await lab.press("j", "e")
        await lab.see("Check: CLAUDE.md#Staging")
