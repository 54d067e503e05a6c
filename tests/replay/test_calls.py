import pytest
from hypothesis import given
from hypothesis import strategies as st

from lessonlab.replay.calls.actions import ParsedCall
from lessonlab.replay.calls.causes import FailureKind, parse_error
from lessonlab.replay.calls.recorder import PATIENCE, Recorder, Remedy
from lessonlab.replay.calls.table import Success
from lessonlab.runtimes.registry import RUNTIMES
from lessonlab.transcripts.session import tool_call
from tests.builders import history_of, said, session_of, write
from tests.calls import Step, failed, logs, ran, rejected, transcript


def cause_of(command, error):
    return parse_error(ParsedCall(tool_call("Bash", {"command": command})), error).cause


def occurrences(records):
    recorder = Recorder()
    for message in session_of(records).messages:
        recorder.note(message)
    return recorder.finish().occurrences


@pytest.mark.parametrize(
    ("command", "error", "form"),
    [
        (
            "git push",
            "To x\nerror: failed to push some refs to 'a:b'",
            "error: failed to push some refs to …",
        ),
        (
            "git rebase x",
            "error: could not apply 2dd8eff6... fix the kiln",
            "error: could not apply …",
        ),
        ("gh api a/1", "gh: Not Found (HTTP 404)\n{}", "gh: Not Found (HTTP 404)"),
        ("ssh kiln", "ssh: Could not resolve kiln today", "ssh: Could not resolve … today"),
        ("psql", "FATAL: no entry for user ada", "FATAL: no entry for user …"),
        ("wc a", "wc: a: open: No such file or directory", "No such file or directory"),
        ("rg a", "bash: line 1: rg: command not found", "command not found"),
        (
            "git commit",
            "On branch a\nnothing to commit, tree clean",
            "nothing to commit, tree clean",
        ),
        (
            "python a.py",
            "Traceback (most recent call last):\nKeyError: 1\nOSError: \x1b[1mfull",
            "OSError: full",
        ),
        ("kiln", "连接超时，已重试3次，请稍后再试。", "连接超时，已重试…次，请稍后再试"),
        ("kiln", "找不到文件/家/张三/a.yml，请检查", "找不到文件…，请检查"),
        ("kiln 张三", "用户张三不存在", "用户…不存在"),
        ("kiln", "開始します\n設定「本番」が見つかりません。\n終了", "設定…が見つかりません"),
        (
            "kiln",
            "kiln v1.2.3\nChecking for errors...\nquota reached\nSee the manual",
            "quota reached",
        ),
        ("kiln", "Welcome to the kiln\nVerbinde...\nKontingent erschöpft", "Kontingent erschöpft"),
        ("kiln", "Connection refused, trying again...", "Connection refused, trying again.."),
        (
            "kiln fire",
            "Usage: kiln [OPTIONS]\n╭─ Error ───╮\n│ No such command 'fire'.  │\n╰───────────╯",
            "No such command …",
        ),
        ("gh api a", '{"errors":["x"]}gh: Field is unknown', "gh: Field is unknown"),
        ("cat a; echo ===", "an invalid word in a\n(eval):1: == not found", "== not found"),
    ],
)
def test_an_error_is_reduced_to_its_general_form(command, error, form):
    assert cause_of(command, error)[:2] == (FailureKind.MISTAKE, form)


@pytest.mark.parametrize(
    ("command", "programs"),
    [
        ("cd a && KEY=1 sudo git -C b push origin main 2>&1 | tail", ["git push", "tail"]),
        ("bash -lc gh pr view 3", ["gh pr view"]),
        ("# first (secretly)\nssh kiln", ["ssh"]),
        ('python -c "a = \\"b\\"\nsecret word', ["python"]),
        ("./bin/secret --now", ["a script"]),
    ],
)
def test_a_command_is_named_by_its_programs_alone(command, programs):
    assert ParsedCall(tool_call("Bash", {"command": command})).programs == programs


def test_different_causes_stay_apart():
    causes = [
        cause_of("curl x", "Request failed with status code 404"),
        cause_of("curl x", "Request failed with status code 403"),
        cause_of("gh pr diff --stat", "unknown flag: --stat"),
        cause_of("docker ps --stat", "unknown flag: --stat"),
        cause_of("git add a", "error: Unable to create 'a': File exists"),
        cause_of("git add a", "error: Unable to create 'a': Permission denied"),
    ]
    assert len(set(causes)) == len(causes)


def test_a_red_check_is_routine_but_one_that_cannot_start_is_a_mistake():
    assert cause_of("cd a && go test ./...", "--- FAIL: TestKiln\nFAIL").sort is FailureKind.ROUTINE
    assert cause_of("ruff check .", "a.py:3:8: F401 unused").sort is FailureKind.ROUTINE
    assert cause_of("grep kiln a", "").sort is FailureKind.ROUTINE
    assert cause_of("go test ./...", "go: cannot find main module").sort is FailureKind.MISTAKE
    assert (
        cause_of("bun test", "(pass) errors are kept\n1 tests failed:").sort is FailureKind.ROUTINE
    )
    unformatted = "Checking formatting...\n[warn] a.md\n[warn] Code style issues found."
    assert cause_of("prettier --check .", unformatted).form == "reports problems"
    hook = "[FAILED] textlint [FAILED]\nhusky - pre-commit script failed (code {})"
    assert cause_of("git commit", hook.format(1)) == (
        FailureKind.ROUTINE,
        "reports problems",
        "pre-commit",
    )
    assert (
        cause_of("git commit", "sh: a: command not found\n" + hook.format(127)).sort
        is FailureKind.MISTAKE
    )


def test_a_tools_heading_is_not_its_error():
    error = "### Error\nThe page is gone"
    assert (
        parse_error(ParsedCall(tool_call("mcp__a__b", {})), error).cause.form == "The page is gone"
    )


def test_progress_alone_is_no_message():
    assert cause_of("kiln", "kiln 1.2.3\nFiring...\n 40%").form == "fails with no message"


def test_each_hook_and_each_reason_is_a_cause_of_its_own():
    reasons = [
        "[sh a.sh]: Blocked by policy.\nUse `uv` here.",
        "[sh a.sh]: Blocked by policy.\nUse `pnpm` here.",
        "[sh b.sh]: Blocked by policy.\nUse `pnpm` here.",
        "Blocked by policy.\nRead the manual.",
    ]
    errors = [f"PreToolUse:Bash hook error: {reason}" for reason in reasons]
    steps = [Step("Bash", {"command": "make"}, error, failed=True) for error in errors]
    causes = [found.cause for found in occurrences(transcript("Go.", *steps, *steps))]
    assert len(set(causes)) == len(reasons)
    assert causes[0] == (FailureKind.MISTAKE, "Blocked by policy … Use `uv` here", "hook a.sh")


def test_a_denial_is_a_stop_that_the_user_said_nothing_about():
    denied = Step("Bash", {"command": "git push"}, "This command requires approval", failed=True)
    (found,) = occurrences(transcript("Go.", denied, "Something else."))
    assert (found.cause, found.story.said) == (
        (FailureKind.STOP, "is not permitted", "git push"),
        "",
    )


def test_only_the_users_own_words_are_quoted_after_a_stop():
    report = "<task-notification>Done.</task-notification>"
    words = "<system-reminder>Sent at noon.</system-reminder>\nNot yet."
    (found,) = occurrences(transcript("Go.", rejected("git push"), report, words))
    assert found.story.said == "Not yet."


@given(st.text(" \n'\"`:;|&()[]/.-=<…aE1é"), st.text(" \n'\"`:;,()[]/.-=<…aE1é"))
def test_no_form_holds_a_path_or_a_second_line(command, error):
    assert not {"/", "\n"} & set(cause_of(command, error).form)


def test_cost_runs_from_the_failure_to_the_retry_that_works():
    steps = [failed("git push", "error: behind"), ran("ls"), ran("git pull"), ran("git push")]
    (found,) = occurrences(transcript("Go.", *steps, ran("ls")))
    assert (found.calls, found.remedy) == (3, Remedy("git pull", "git push"))
    assert found.story.then == ["git pull", "git push"]


@pytest.mark.parametrize("between", [[ran("ls")] * PATIENCE, [ran("ls"), "Something else."]])
def test_later_work_is_no_part_of_the_cost(between):
    steps = [failed("git push", "error: behind"), *between, ran("git push")]
    (found,) = occurrences(transcript("Go.", *steps))
    assert (found.calls, found.remedy) == (1, Remedy("ls"))


def test_a_repeat_counts_no_call_twice():
    push = failed("git push", "error: behind")
    found = occurrences(transcript("Go.", push, ran("ls"), push, ran("git pull"), ran("git push")))
    assert [own.calls for own in found] == [2, 2]


def test_the_name_that_worked_is_noted():
    missing = Step("Read", {"file_path": "/a/.lint.yml"}, "File does not exist.", failed=True)
    (found,) = occurrences(transcript("Go.", missing, Step("Read", {"file_path": "/a/.lint.yaml"})))
    assert (found.name, found.instead) == (".lint.yml", ".lint.yaml")


def test_a_rejection_and_its_notice_are_one_stop_with_the_users_next_words():
    notice = "[Request interrupted by user for tool use]"
    (found,) = occurrences(transcript("Go.", rejected("git push"), notice, "Not yet."))
    assert (found.cause.sort, found.action, found.story.said) == (
        FailureKind.STOP,
        "git push",
        "Not yet.",
    )


def test_success_leaves_out_rejections(root):
    steps = ["Go.", failed("a", "bad"), ran("b"), rejected("c"), ran("d"), failed("e", "bad")]
    history = history_of(write(root, logs(steps)))
    assert Success.of(history.calls(0)) == (2, 2)


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_a_resume_counts_its_own_calls_and_not_those_that_it_copied(root, runtime):
    edit = Step("Edit", {"file_path": "a"}, "No match.", failed=True)
    first = transcript("Go.", ran("a"), edit, name="first")
    later = first + transcript(edit, edit, ran("b"), at=999, name="later")
    files = {"logs/a.jsonl": first, "logs/b.jsonl": later}
    history = history_of(write(root, files), runtime=runtime)
    assert sorted(Success.of(history.calls(number)) for number in range(2)) == [(1, 1), (1, 2)]


def test_half_an_emoji_in_a_failing_call_does_not_stop_the_index(root):
    call = said("assistant", '@shell(a): {"command": "kiln \\ud83d"}')
    answer = said("system", "Ran command: `kiln`\n\n`bad`\n\nReturn code: 1\n", call_id="a")
    history = history_of(write(root, {"logs/chat/conversation.jsonl": [call, answer]}))
    assert Success.of(history.calls(0)) == (0, 1)


@pytest.mark.parametrize("unit", ["a ", "'a ", "A. ", "a: ", "(", "\n", "a.b", "Ab ", "…, "])
def test_a_huge_error_keeps_only_a_short_excerpt(unit):
    (found,) = occurrences(transcript("Go.", failed(unit * 99_999, "error: " + unit * 99_999)))
    assert max(map(len, (found.cause.form, found.story.error, found.story.call))) <= 400
