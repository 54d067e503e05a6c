"""The table's columns and problems, the guessed runtime, and the news on opening."""

import pytest

from lessonlab.study.followed import Followed
from lessonlab.study.precision import Precision
from lessonlab.study.problems import problem_of
from lessonlab.study.table import Row
from lessonlab.text import about_chance
from lessonlab.views.lessons import sort_rows
from tests.builders import markdown, write
from tests.calls import logs, ran
from tests.cli.runner import Lab
from tests.tui.driver import in_event_loop, running

SMALL = (80, 24)
CHECK = {"when": {"command": "git push"}, "never": {"command": "git push --force"}}
GENTLE = ["Ship it.", ran("git push")]
FORCED = ["Ship it.", ran("git push --force")]


def row(name="a", **figures):
    return Row(name, name, "active", "", [], figures.pop("silent", None), **figures)


@pytest.fixture
def project(tmp_path):
    """A project with no gptme.toml and no hook."""
    lesson = markdown({"match": {"keywords": ["rejected"]}, "check": CHECK}, "# Never force\n")
    files = {"lessonlab.toml": 'sessions = ["logs"]\n', "lessons/no-force.md": lesson}
    return write(tmp_path / "project", files | logs(GENTLE))


@pytest.mark.parametrize(
    ("figures", "text"),
    [
        ({"unprompted_rate": 0.9, "broadest": "git"}, 'too broad: "git"'),
        ({"unprompted_rate": 0.44, "overlap_rate": 0.44}, "44% by word overlap"),
        ({"match_rate": 0.9, "unprompted_rate": 0.1, "broadest": "git"}, None),
        ({"followed": Followed(50, 37, 0, 9, 9, [], None, None, None, None)}, "broken 37 times"),
        ({"silent": "elsewhere", "silent_code": "not-searched"}, "never loaded"),
        ({"sessions": 20, "matched_sessions": 0}, "never fires"),
        ({"unprompted_rate": 0.9, "broadest": "git", "verdict": "helpful"}, None),
        ({"unprompted_rate": 0.9, "broadest": "git", "estimate": Precision(0.9, 0.8, 1, 9)}, None),
    ],
)
def test_a_problem_is_a_few_words(figures, text):
    problem = problem_of(row(**figures))
    assert (problem and problem.text) == text


def test_what_a_trial_calls_helpful_is_not_ranked_as_waste():
    rows = [row("helps", tokens=900, verdict="helpful"), row("wastes", tokens=5)]
    assert [each.lesson for each in sort_rows(rows, "waste")] == ["wastes", "helps"]


def test_one_percent_is_written_one_way():
    assert about_chance(0.0097) == about_chance(0.0101)


@in_event_loop
async def test_six_columns_fit_and_enter_leads_to_the_cure(root):
    async with running(root, SMALL) as lab:
        await lab.see("Lesson Match Precision Followed LOO Problem")
        await lab.see('too broad: "git" · LOO: add a check')
        await lab.press("enter")
        assert lab.app.lessons.editor.display


@in_event_loop
async def test_the_app_and_list_remember_the_same_columns(root):
    async with running(root, SMALL) as lab:
        await lab.press("C", *"category", "enter")
        await lab.see("Category")
    assert "Category" in Lab(root).run("list").stdout
    assert Lab(root).run("list", "--columns", "nope").exit_code == 2
    Lab(root).run("list", "--columns", "inject")
    async with running(root, SMALL) as lab:
        await lab.see("Inject")
        assert "Category" not in lab.words


@pytest.mark.parametrize("command", ["list", "status", "check", "loo", "usage", "suggest"])
def test_a_plain_project_hears_nothing_of_gptme(project, command):
    done = Lab(project).run(command)
    assert "gptme" not in done.stdout + done.stderr


@in_event_loop
async def test_a_guessed_runtime_is_told_once_and_can_be_set_for_good(project):
    async with running(project, SMALL) as lab:
        await lab.see("lessonlab (hypothetical)")
        await lab.see("the runtime is a guess")
    async with running(project, SMALL) as lab:
        assert "guess" not in lab.words
        await lab.press("R", "down", "enter", "y")
    assert 'runtime = "claude-hook"' in (project / "lessonlab.toml").read_text()


@in_event_loop
async def test_opening_says_what_changed_since_the_last_look(project):
    async with running(project, SMALL) as lab:
        assert "last looked" not in lab.words
    write(project, logs(GENTLE, FORCED))
    async with running(project, SMALL) as lab:
        await lab.see("Since you last looked: 1 new session, no-force broken.")
        await lab.press("enter")
        await lab.see("was broken: 1 time")
    async with running(project, SMALL) as lab:
        await lab.see("Since you last looked: no change.")


@in_event_loop
async def test_the_hook_dialog_offers_the_shared_hook(project):
    async with running(project) as lab:
        await lab.press("P", "ctrl+t", "y")
    assert "lessonlab" in (project / ".claude/settings.json").read_text()


@in_event_loop
async def test_promoting_names_the_clients_that_will_read_the_rule(root):
    async with running(root, (120, 60)) as lab:
        await lab.press("s")
        await lab.see("Read at every start by: Claude Code.")
