"""The installed command, run as Claude Code runs it, and the replay of what it left."""

import json
import random
import shutil
import stat
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from lessonlab.outcomes.hook_log import all_calls, draw_of, read_hook_logs
from lessonlab.workspace.root import Workspace
from tests.builders import write
from tests.checks.samples import FORMAT, STAGE, TEST
from tests.cli.runner import titled
from tests.hook.client import Client, installed, stems_in

KILN = {"lessons/kiln.md": titled("Firing", "kiln", body="Let it cool first.")}
GLAZE = {"lessons/glaze.md": titled("Coating", "glaze", body="Stir the bucket.")}
REBASE = "Before you rebase a feature branch onto upstream, stash the uncommitted changes."


def last_error(lab):
    return lab.json("hook")["hook"]["last_error"]["message"]


def test_a_lesson_comes_once_and_again_after_a_compaction(root):
    client = Client(installed(root, KILN))
    assert client.prompt("open the kiln") == ["kiln"]
    assert client.bash("echo kiln") == []
    client.compact()
    assert client.bash("ls", "kiln.txt") == ["kiln"]
    assert client.replayed() == ["kiln", "kiln"]
    health = client.lab.json("status")["hook"]
    assert (health["arrived"], health["checked"], health["last_error"]) == (2, 2, None)


def test_a_lesson_that_comes_twice_counts_for_one_session(root):
    client = Client(installed(root, KILN))
    client.prompt("open the kiln")
    client.compact()
    client.bash("ls", "kiln.txt")
    listed = client.lab.json("list")
    (row,) = listed["lessons"]
    assert (row["injected_sessions"], row["delivered_sessions"], row["injection_rate"]) == (1, 1, 1)
    assert not any("compaction" in caveat for caveat in listed["caveats"])
    points = {route["point"] for route in client.lab.json("usage")["cost"]["routes"]}
    assert points == {"UserPromptSubmit", "PostToolUse"}


def test_a_refused_call_brings_its_lesson_at_once_and_counts_once(root):
    client = Client(installed(root, KILN | GLAZE))
    client.prompt("hello")
    assert client.refused("no kiln here") == ["kiln"]
    assert client.bash("true") == []
    assert client.bash("make", "no such target", failed=True) == []
    assert client.refused("no glaze here") == ["glaze"]
    client.event("SessionEnd")
    assert client.replayed() == ["kiln", "glaze"]
    assert all_calls(client.log) == (1, 3)


def test_a_rejected_call_brings_its_lesson_at_the_next_prompt_and_is_no_failure(root):
    client = Client(installed(root, KILN))
    client.prompt("hello")
    client.rejected("open kiln")
    assert client.replayed() == []
    assert client.prompt("go on") == client.replayed() == ["kiln"]
    assert all_calls(client.log) == (0, 0)


def test_a_rewind_takes_back_the_lessons_of_the_discarded_turns_only(root):
    client = Client(installed(root, KILN | GLAZE))
    client.prompt("glaze")
    fork = client.head
    assert client.prompt("kiln") == ["kiln"]
    client.head = fork
    client.prompt("start over")
    assert client.prompt("kiln and glaze") == ["kiln"]
    assert client.replayed() == client.sent


@pytest.mark.parametrize("has_start_hook", [False, True])
def test_the_lesson_of_a_rewound_prompt_comes_at_the_next_step(root, has_start_hook):
    client = Client(installed(root, KILN))
    client.prompt("open the kiln")
    output = client.event("UserPromptSubmit", prompt="shut the kiln")
    client.head = None
    if has_start_hook:
        client.write("attachment", attachment={"hookEvent": "SessionStart"})
    client.write("user", "shut the kiln")
    assert output == ""
    assert client.bash("true") == ["kiln"]
    assert client.replayed() == ["kiln", "kiln"]


def test_the_results_of_parallel_calls_are_no_rewind(root):
    client = Client(installed(root, KILN))
    client.prompt("hello")
    call = client.head
    assert client.bash("kiln") == ["kiln"]
    client.head = call
    client.write("user", [{"type": "tool_result", "tool_use_id": "other", "content": "ok"}])
    assert client.prompt("kiln") == []


@pytest.mark.parametrize("notice", [{"preventContinuation": True}, {}])
def test_an_output_that_the_client_dropped_is_due_again_and_reported(root, notice):
    client = Client(installed(root, KILN))
    assert client.event("UserPromptSubmit", prompt="kiln")
    client.write("system", **notice)
    assert client.prompt("kiln") == client.replayed() == ["kiln"]
    assert client.log["agents"][""]["spent"] == client.log["injections"][1]["tokens"]
    health = client.lab.json("hook")["hook"]
    assert (health["arrived"], health["checked"]) == (1, 2)


def test_a_client_that_logs_no_output_gets_a_lesson_once(root):
    client = Client(installed(root, KILN))
    assert client.event("UserPromptSubmit", prompt="kiln")
    client.write("user", "kiln")
    client.write("assistant", [{"type": "text", "text": "Yes."}])
    assert client.prompt("kiln") == []


def test_a_subagent_has_its_own_set_and_a_fork_inherits_one(root):
    client = Client(installed(root, KILN))
    client.prompt("kiln")
    call = {"tool_name": "Bash", "tool_input": {"command": "kiln"}, "agent_id": "a1"}
    assert stems_in(client.event("PostToolUse", **call)) == ["kiln"]
    assert client.event("PostToolUse", **call) == ""
    fork = Client(client.lab)
    shutil.copy(client.transcript, fork.transcript)
    assert fork.prompt("kiln") == []


def test_racing_calls_inject_once(root):
    client = Client(installed(root, KILN))
    call = {"tool_name": "Bash", "tool_input": {"command": "kiln"}}
    with ThreadPoolExecutor(8) as pool:
        outputs = list(pool.map(lambda _: client.event("PostToolUse", **call), range(8)))
    assert sum(map(bool, outputs)) == 1
    assert client.log["outcomes"] == [1] * 8


@pytest.mark.parametrize("pointers", [True, False])
def test_what_does_not_fit_becomes_a_pointer_or_waits(root, pointers):
    files = {f"lessons/l{n}.md": titled("T", "kiln", body="😀" * 2000) for n in range(3)}
    files["lessonlab.toml"] = f"[hook]\npointers = {str(pointers).lower()}\n"
    client = Client(installed(root, files))
    assert client.prompt("kiln") == ["l0", "l1", "l2"][: 2 + pointers]
    assert len(client.outputs[0].encode("utf-16-le")) // 2 <= 10_000
    assert client.prompt("kiln") == ([] if pointers else ["l2"])
    assert client.replayed() == client.sent


def test_a_long_skill_is_a_pointer_and_the_budget_holds(root):
    skill = titled("Pots", "kiln", body="word " * 900, name="pottery", description="For pots.")
    files = {"lessons/pottery/SKILL.md": skill, "lessonlab.toml": "[hook]\nbudget = 100\n"}
    files["lessons/glaze.md"] = titled("Coating", "glaze", body="x" * 400, description="y" * 300)
    client = Client(installed(root, files))
    assert client.prompt("kiln") == ["pottery"]
    assert "For pots." in client.outputs[0] and "word" not in client.outputs[0]
    assert client.prompt("glaze") == []
    assert client.replayed() == ["pottery"]
    client.prompt("glaze")
    (notice,) = client.notices
    assert "100 tokens" in notice
    assert "budget kept lessons out of 1" in client.lab.json("hook")["hook"]["problems"][0]


def test_relevance_fires_unless_a_lesson_opts_out(root):
    files = {
        "lessons/open.md": titled("Stash before a rebase", "zzz", body=REBASE),
        "lessons/shut.md": titled(
            "Stash before a rebase", "zzz", body=REBASE, match={"keywords_only": True}
        ),
    }
    client = Client(installed(root, files))
    assert client.prompt("rebase my feature branch onto upstream, with uncommitted changes") == [
        "open"
    ]
    assert client.replayed() == ["open"]


def test_triggers_fire_as_written_and_an_unknown_category_is_open(root, monkeypatch):
    files = {
        "lessons/bom.md": "\ufeff" + titled("A", "Kiln").replace("\n", "\r\n"),
        "lessons/top.md": "---\nkeywords: [kiln]\n---\n# B\n",
        "lessons/upper.md": titled("C", match={"patterns": [r"KI\S+"]}),
        "lessons/gated.md": titled("D", "kiln", match={"session_categories": ["code"]}),
    }
    lab = installed(root, files)
    assert sorted(Client(lab).prompt("a kiln")) == ["bom", "gated", "top", "upper"]
    monkeypatch.setenv("CASCADE_CATEGORY", "triage")
    assert sorted(Client(lab).prompt("a kiln")) == ["bom", "top", "upper"]


def test_it_notices_edits_and_outlasts_broken_settings(root):
    lab = installed(root, KILN)
    write(root, {"lessons/sub/glaze.md": GLAZE["lessons/glaze.md"]})
    write(root, {"lessons/kiln.md": titled("Firing", "oven")})
    assert Client(lab).prompt("kiln glaze") == ["glaze"]
    (root / "lessons/sub/glaze.md").unlink()
    write(root, {"lessonlab.toml": "[hook]\nafter_tool = []\n"})
    assert Client(lab).bash("oven") == []
    write(root, {"lessonlab.toml": "[hook]\nthreshold = 7\n"})
    assert Client(lab).prompt("oven glaze") == ["kiln"]
    write(root, {"lessonlab.toml": ""})
    assert "lessonlab.toml:2" in last_error(lab)


def test_nothing_broken_stops_the_other_lessons(root):
    files = {
        "lessons/slow.md": titled("Slow", match={"patterns": ["(a+)+$", "("]}),
        "lessons/binary.md": b"\xff\xfe\0",
        "lessons/yaml.md": "---\nmatch: [\n---\n",
        "json.py": "raise SystemExit(3)",
        "lessonlab/__init__.py": "raise SystemExit(3)",
    }
    client = Client(installed(root, files | KILN))
    for junk in ["", "{", "[]", "[" * 100_000, '{"hook_event_name": []}']:
        assert client.run(junk) == ""
    client.transcript.write_bytes(b'\xff"tool_use"\n["tool_result"]\n')
    assert client.prompt("a" * 60 + "! kiln \ud800") == ["kiln"]
    assert "lessons/slow.md" in last_error(client.lab)


def test_it_works_without_a_state_folder_and_then_never_withholds(root):
    client = Client(installed(root, KILN, "--dropout", 0.999))
    folder = Workspace.at(root).state / "hook"
    shutil.rmtree(folder)
    folder.write_text("in the way")
    assert client.prompt("kiln") == ["kiln"]
    assert client.prompt("kiln") == []


def test_a_damaged_bundle_is_compiled_again(root):
    client = Client(installed(root, KILN))
    bundle = Workspace.at(root).state / "hook/bundle"
    bundle.write_bytes(bundle.read_bytes()[:-9])
    assert client.prompt("kiln") == ["kiln"]


def test_dropout_draws_once_and_the_log_holds_no_text(root):
    files = KILN | GLAZE | {"lessonlab.toml": '[hook]\nexempt = ["glaze"]\n'}
    client = Client(installed(root, files, "--dropout", 0.999999999))
    client.bash("secretword")
    assert client.bash("kiln glaze") == ["glaze"]
    client.compact()
    assert client.bash("kiln", "secretword", failed=True) == []
    (log,) = read_hook_logs(Workspace.at(root)).sessions
    (draw,) = log["draws"]
    assert (draw["lesson"], draw["withheld"]) == ("lessons/kiln.md", True)
    assert draw_of(log, draw).after == (0, 1)
    assert "secretword" not in json.dumps(log)
    assert client.replayed() == ["glaze"]
    assert "withheld" in client.lab.run("preview", client.transcript).output
    modes = {path.stat().st_mode for path in (Workspace.at(root).state / "hook").rglob("*")}
    assert {stat.S_IMODE(mode) for mode in modes} == {0o600, 0o700}


def test_a_warm_call_imports_nothing_heavy(root):
    client = Client(installed(root, KILN))
    client.command = client.command.replace(" -E ", " -X importtime -E ").replace(
        " || true", " 2>&1"
    )
    imported = {line.rpartition("|")[2].strip() for line in client.run("{}").splitlines()}
    assert "lessonlab.hook.matcher" in imported
    assert not imported & {"numpy", "rich", "textual", "click", "msgspec", "yaml", "subprocess"}


@pytest.mark.parametrize("seed", [0, 3, 12])
def test_random_sessions_replay_as_they_ran(root, seed):
    rng = random.Random(seed)
    words = [*REBASE.split(), "kiln", "Glaze", "ſtop", "clay", "wheel", "fire-up", "slip"]

    def text(most):
        return " ".join(rng.choices(words, k=rng.randint(1, most)))

    files = {
        f"lessons/l{n}.md": titled(text(3), f"{text(1)[:3]}* {text(2)}", body=text(30) + "." * 1500)
        for n in range(25)
    }
    for n, check in enumerate([FORMAT | {"hold": True}, STAGE, TEST, STAGE | {"hold": True}]):
        files[f"lessons/c{n}.md"] = titled(text(3), text(1), body=text(30), check=check)
    client = Client(installed(root, files))
    turn_ends = [None]

    def script():
        commands = ["git commit", "make fmt", "git add .", "git add x", "make test", text(2)]
        return " && ".join(rng.choices(commands, k=rng.randint(1, 3)))

    def prompt(*, stops=True, rewinds=False):
        if stops:
            client.stop()
        turn_ends.append(client.head)
        if rewinds:
            client.head = rng.choice(turn_ends)
        client.prompt(text(12))

    prompt(stops=False)
    for _ in range(40):
        rng.choice(
            [
                prompt,
                lambda: prompt(rewinds=True),
                lambda: client.edit("a.py", text(3), failed=rng.random() < 0.2),
                lambda: (client.edit("a.py"), client.bash(script())),
                lambda: client.bash(script(), text(9), failed=rng.random() < 0.3),
                lambda: client.bash(text(4), text(300), failed=rng.random() < 0.5),
                lambda: client.refused(text(9)),
                lambda: (client.rejected(script()), prompt(stops=False)),
                lambda: (client.bash("ls"), client.compact(), client.bash("ls")),
            ]
        )()
    client.stop()
    assert len(client.sent) > 5 and client.holds
    assert sorted(client.replayed()) == sorted(client.sent)
    tokens = sum(each["tokens"] for each in client.log["injections"])
    assert client.lab.json("list")["tokens_per_session"] == tokens


def test_a_full_disk_stops_neither_a_lesson_nor_an_edit(root):
    client = Client(installed(root, KILN, "--dropout", 0.999))
    client.command = f"ulimit -f 0; {client.command}"
    write(root, GLAZE)
    assert sorted(client.prompt("kiln glaze")) == ["glaze", "kiln"]
    assert client.log is None


def test_a_forks_first_prompt_replays_as_blind_as_it_ran(root):
    parent = Client(installed(root, KILN | GLAZE))
    parent.prompt("kiln glaze")
    fork = Client(parent.lab)
    typed = datetime.now(UTC).isoformat()
    output = fork.event("UserPromptSubmit", prompt="kiln")
    shutil.copy(parent.transcript, fork.transcript)
    fork.head = parent.head
    fork.write("user", "kiln", timestamp=typed)
    assert fork.attach(output) == ["kiln"]
    assert fork.prompt("kiln glaze") == []
    assert fork.replayed() == [*parent.sent, "kiln"]


def test_a_floor_silences_a_hit_that_is_beside_the_point(root):
    files = {
        "lessons/loose.md": titled("Coating", "file"),
        "lessons/firm.md": titled("Coating", "file", match={"keywords_only": True}),
        "lessonlab.toml": "[hook]\ntrigger_floor = 0.05\n",
    }
    client = Client(installed(root, files))
    assert client.prompt("open the file") == client.replayed() == ["firm"]
