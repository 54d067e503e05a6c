"""Checks replayed over history."""

import random

import pytest

from lessonlab.checks import HOLD_REASON
from lessonlab.checks.actions import read_actions
from lessonlab.checks.check import IDLE, MET, CheckWatcher
from lessonlab.checks.parsing import parse_checks
from lessonlab.replay.occasions import Adherence, CommandHistory, Occasions
from tests.builders import history_of, prompt, said, write
from tests.calls import Step, failed, logs, ran, rejected, transcript
from tests.checks.samples import FORMAT, READ_FIRST, SLOW, STAGE, TEST, TYPED

FOLLOWED, BROKEN, HELD = Adherence
COMMIT = ran("git commit -m x")
FMT = ran("make fmt")


def edit(new="b", path="cart.py", *, failed=False):
    return Step("Edit", {"file_path": path, "old_string": "a", "new_string": new}, "ok", failed)


def occasions(root, files, check):
    return Occasions(history_of(write(root, files)), parse_checks(check).checks)


def held(command):
    return Step("Bash", {"command": command}, f"PreToolUse:Bash hook error: {HOLD_REASON}", True)


@pytest.mark.parametrize(
    ("check", "steps", "verdicts"),
    [
        (FORMAT, [COMMIT, edit(), COMMIT, COMMIT, edit(), FMT, COMMIT], [BROKEN, FOLLOWED]),
        (FORMAT, [edit(), FMT, edit(), ran("git commit && make fmt")], [BROKEN]),
        (FORMAT, [edit(), failed("make fmt", "no"), edit(failed=True), COMMIT], [FOLLOWED]),
        (FORMAT, [edit(), rejected("make fmt"), rejected("git commit"), COMMIT], [BROKEN]),
        (FORMAT | {"hold": True}, [edit(), held("git commit"), FMT, COMMIT], [HELD, FOLLOWED]),
        (STAGE, [ran("git add a; git add .")], [FOLLOWED, BROKEN]),
        (TEST, [edit(), ran("make tests"), edit()], [BROKEN]),
        (TEST, [edit(), edit(), ran("make tests")], [FOLLOWED]),
        (READ_FIRST, [Step("Read", {"file_path": "docs/style.md"}), edit(), edit()], [FOLLOWED]),
        (TYPED, [edit("def a() -> b"), edit("def a()"), edit("x")], [FOLLOWED, BROKEN]),
        ([TYPED, READ_FIRST], [edit("def a() -> b"), edit("def a() -> b")], [BROKEN, FOLLOWED]),
        ([], [COMMIT], []),
    ],
)
def test_each_form_has_its_occasions(root, check, steps, verdicts):
    assert occasions(root, logs(["go", *steps]), check).rows["verdict"].tolist() == verdicts


def test_a_breach_has_its_line_and_evidence(root):
    found = occasions(root, logs(["go", edit(path="src/cart.py"), COMMIT]), FORMAT)
    (breach,) = found.would_hold
    assert breach["line"] == 4
    assert found.evidence(breach) == "edited cart.py, ran `git commit`, no `make fmt` between"


def test_evidence_is_masked(root):
    found = occasions(root, logs(["go", ran("TOKEN=hunter2hunter2 git add .")]), STAGE)
    assert found.evidence(found.rows[0]) == "ran `TOKEN=[masked] git add .`, which the rule forbids"


def test_a_resumes_copy_sets_the_state_and_counts_once(root):
    first = transcript("go", edit(), COMMIT, edit(), name="a")
    files = {"logs/a.jsonl": first}
    files["logs/b.jsonl"] = first + transcript("on", FMT, COMMIT, at=9000, name="b")
    assert occasions(root, files, FORMAT).rows["verdict"].tolist() == [BROKEN, FOLLOWED]


def test_a_rewound_edit_still_happened(root):
    rewind = prompt("again", 500, uuid="r", parentUuid=None)
    records = [*transcript("go", edit(), name="a"), rewind, *transcript(COMMIT, at=600)]
    assert occasions(root, {"logs/a.jsonl": records}, FORMAT).rows["verdict"].tolist() == [BROKEN]


@pytest.mark.parametrize(
    "save",
    ["```save cart.py\nx\n```", '<tool-use>\n<save args="cart.py">\nx\n</save>\n</tool-use>'],
)
def test_gptme_sessions_have_occasions(root, save):
    log = [
        said("user", "go"),
        said("assistant", save),
        said("system", "Saved to cart.py"),
        said("assistant", "```shell\ngit commit\n```"),
        said("system", "Ran command: `git commit`"),
    ]
    found = occasions(root, {"logs/a/conversation.jsonl": log}, FORMAT)
    assert found.rows["verdict"].tolist() == [BROKEN]


def test_a_slow_expression_leaves_the_figures_unknown(root):
    found = occasions(root, logs(["go", edit("a" * 80 + "!")]), SLOW)
    assert found.is_unknown and not len(found.rows)


def test_commands_are_completed_by_frequency(root):
    steps = [ran("cd x && A=1 git commit -m 'a b'"), COMMIT, ran("git clone"), rejected("git cc")]
    commands = CommandHistory(history_of(write(root, logs(["go", *steps]))))
    assert commands.complete("git c") == [("git commit", 2), ("git clone", 1)]
    assert commands.complete("", 1) == [("git", 3)]


@pytest.mark.parametrize(
    ("phrase", "found"), [("git commit", 1), ("git comm", 0), ("git comm*", 1), ("--author=a", 1)]
)
def test_knowing_every_word_changes_no_occasion(root, phrase, found):
    history = history_of(write(root, logs(["go", ran("git commit --author='a'")])))
    CommandHistory(history).complete("")
    check = {"when": {"command": phrase}, "never": {"command": "-n"}}
    assert len(Occasions(history, parse_checks(check).checks).rows) == found


def test_history_is_judged_as_the_live_hook_judges_it(root):
    rng = random.Random(0)
    commands = ["git commit", "make fmt", "git add .", "git add x", "make test", "ls"]
    others = [edit(), edit("def a"), edit("def a ->"), Step("Read", {"file_path": "docs/style.md"})]

    def step():
        return rng.choice([ran("; ".join(rng.choices(commands, k=3))), rng.choice(others)])

    sessions = [[step() for _ in range(rng.randint(0, 8))] for _ in range(60)]
    history = history_of(write(root, logs(*(["go", *steps] for steps in sessions))))
    for check in parse_checks([FORMAT, STAGE, TEST, READ_FIRST, TYPED]).checks:
        rows = Occasions(history, [check]).rows
        assert set(rows["verdict"]) == {FOLLOWED, BROKEN}
        for number, info in enumerate(history.sessions):
            watcher = CheckWatcher(check)
            actions = [read_actions(*each[:2], "")[0] for each in sessions[int(info.id[1:])]]
            watcher.note_run(check.mark(actions))
            if check.expectation == "after" and watcher.progress["state"] != IDLE:
                watcher.verdicts.append(watcher.progress["state"] == MET)
            own = rows["verdict"][rows["session"] == number]
            assert (own == FOLLOWED).tolist() == watcher.verdicts
