"""What every command promises: both kinds of output, dry runs, and exit statuses."""

import shlex

import pytest

from lessonlab.cli.root import COMMANDS, lessonlab
from tests.builders import write
from tests.cli.runner import invoke, strict_json

# The command, words of its output for people, and fields of its JSON.
READING = [
    ("list", "4 lessons", "sessions lessons"),
    ("show kiln", "kiln door", "lesson triggers hits"),
    ("preview s000", "kiln", "injections held_back"),
    ("status", "agent", "workspace sessions"),
    ("keywords kiln", "kiln door", "keywords"),
    ("history", "No change has been made", "changes"),
    ("check", "lessons/broken.md:5: error status-case", "findings"),
    ("eval", "F1", "precision recall f1 totals scenarios"),
    ("compare lessons", "No lesson behaves differently", "a b lessons"),
    ("judge", "Should the lesson fire there?", "cases"),
    ("suggest", "It matches 80%", "suggestions"),
    ("tune", "cross-validation", "cross_validated"),
    ("loo", "No session has a log of its injections", "sessions ghosts lessons"),
    ("usage", "tokens", "use_rate cost"),
    ("recall", "No session has a log of its injections", "recall lessons"),
    ("journals", "kiln", "entries proxy"),
]
WRITING = [
    "keywords kiln --add 'hot kiln' --remove 'Kiln Door'",
    "archive kiln glaze --reason unused",
    "restore old",
    "promote kiln --section Taste",
    "new fire/cones --keyword 'bent cone'",
    "check --fix",
    "eval --save-baseline",
    "tune --apply",
    "scenario fresh --text 'A kiln door' --expect kiln",
    "scenario case-0 --name Renamed --partial",
    "scenario case-0 --remove",
]


@pytest.mark.parametrize(("command", "words", "fields"), READING)
def test_a_reading_command_answers_people_and_programs(lab, command, words, fields):
    before = lab.files()
    shown = lab.run(*command.split())
    assert shown.exit_code == (command == "check")
    assert words in shown.stdout
    assert set(fields.split()) <= lab.json(*command.split()).keys()
    assert lab.files() == before


@pytest.mark.parametrize("command", [command for command, _, _ in READING] + WRITING)
def test_no_view_is_built_for_a_program(lab, command, monkeypatch):
    def refuse(*arguments, **options):
        raise AssertionError("A view was built.")

    monkeypatch.setattr("rich.text.Text.__init__", refuse)
    assert lab.json(*shlex.split(command))


def test_history_names_a_change_and_whether_it_is_undone(lab):
    lab.json("archive", "kiln")
    assert "undone" not in lab.run("history").stdout
    lab.json("undo")
    row = lab.run("history").stdout.splitlines()[-1]
    assert row.split()[-3:] == ["undone", "Archive", "lessons/kiln.md"]


@pytest.mark.parametrize(
    ("command", "rows", "fields"),
    [
        (
            "list",
            "lessons",
            "lesson status keywords matched_sessions injected_sessions match_rate precision",
        ),
        ("preview s000", "injections", "line lesson matched_by"),
        ("check", "findings", "file line severity code message"),
        ("suggest", "suggestions", "kind lesson priority"),
    ],
)
def test_rows_hold_the_promised_fields(lab, command, rows, fields):
    assert set(fields.split()) <= lab.json(*command.split())[rows][0].keys()


@pytest.mark.parametrize("command", WRITING)
def test_a_writing_command_can_be_tried_refused_and_undone(lab, command):
    arguments = shlex.split(command)
    before = lab.files()
    assert "Dry run" in lab.run(*arguments, "--dry-run").stdout
    tried = lab.json(*arguments, "--dry-run")
    assert lab.run(*arguments, "--read-only").exit_code == 2
    assert not tried["written"]
    assert lab.files() == before
    assert lab.json("history")["changes"] == []
    assert lab.json(*arguments)["files"] == tried["files"]
    after = lab.files()
    assert after != before
    assert not lab.json("undo", "--dry-run")["written"]
    assert lab.files() == after
    assert "Undone" in lab.run("undo").stdout
    assert lab.files() == before
    lab.json("redo")
    assert lab.files() == after


def test_a_dry_skip_does_not_mind_the_conflict_that_it_is_for(lab):
    lab.json("keywords", "kiln", "--add", "hot kiln")
    write(lab.root, {"lessons/kiln.md": "Rewritten.\n"})
    assert lab.run("undo").exit_code == 2
    assert lab.json("undo", "--skip", "--dry-run")["files"] == []
    assert len(lab.json("history")["changes"]) == 1
    lab.json("undo", "--skip")
    assert lab.json("history")["changes"] == []


def test_keywords_reports_what_the_edit_does(lab):
    reply = lab.json("keywords", "glaze", "--remove", "shelf", "--add", "glaze shelf")
    assert reply["sessions"]["lost"] == 4
    assert reply["scenarios"]["now_passing"] == ["case-2", "case-3", "case-4"]


def test_eval_fails_on_a_regression_and_names_it(lab):
    lab.json("eval", "--save-baseline")
    assert lab.run("eval").exit_code == 0
    lab.json("keywords", "kiln", "--add", "glaze")
    for style in ([], ["--markdown"], ["--json"]):
        done = lab.run("eval", *style)
        assert done.exit_code == 1
        assert all(word in done.stdout for word in ("case-1", "lessons/kiln.md", "glaze"))


def test_check_fails_on_warnings_only_when_strict(lab):
    write(lab.root, {"lessons/broken.md": "# No frontmatter\n"})
    assert [lab.run("check", *extra).exit_code for extra in ([], ["--strict"])] == [0, 1]


def test_cache_is_cleared_only_for_real(lab):
    lab.json("list")
    assert not strict_json(invoke("cache", "--clear", "--dry-run", "--json").stdout)["cleared"]
    assert strict_json(invoke("cache", "--clear", "--json").stdout)["bytes"] > 0
    assert strict_json(invoke("cache", "--json").stdout)["bytes"] == 0


def test_the_demo_can_be_written_and_measured(tmp_path):
    written = strict_json(invoke("demo", "--to", tmp_path / "d", "--size", 30, "--json").stdout)
    effects = strict_json(invoke("loo", "--workspace", written["workspace"], "--json").stdout)
    assert effects["sessions"] == 30
    promised = {"lesson", "observed", "confounds", "randomized", "verdict"}
    assert promised <= effects["lessons"][0].keys()
    assert "30 graded sessions" in invoke("loo", "--workspace", written["workspace"]).stdout
    assert "should-fire pairs" in invoke("recall", "--workspace", written["workspace"]).stdout


@pytest.mark.parametrize("name", [name for names in COMMANDS.values() for name in names])
def test_help_has_examples_that_parse(name):
    lines = map(str.strip, invoke(name, "--help").stdout.splitlines())
    examples = [line for line in lines if f"lessonlab {name}" in line and "Usage:" not in line]
    assert examples
    for example in examples:
        tail = example.partition(f"lessonlab {name}")[2].partition("&&")[0].removesuffix(')"')
        assert lessonlab.get_command(None, name).make_context(name, shlex.split(tail))
