import json

import pytest

from tests.builders import write
from tests.cli.paying import CODEX_SESSION, END, GPTME_SESSION, HOOKED, KILN, MEMORY, PROJECT, TOP
from tests.cli.runner import HOOK, Lab, git, titled

LESSON = "lessons/kiln-firing.md"
DEMOTE = ("demote", "kiln firing", "--keyword", "kiln firing")


def refusal(lab, *arguments):
    before = lab.files()
    done = lab.run(*(arguments or DEMOTE))
    assert done.exit_code == 2, done.stdout
    assert lab.files() == before
    return done.stderr


@pytest.mark.parametrize(("bom", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_every_byte_is_kept_and_one_undo_puts_it_back(root, bom, newline):
    def saved(text):
        return text.replace("\n", newline).encode()

    lab = Lab(root, PROJECT | HOOKED | {"CLAUDE.md": saved(bom + MEMORY)})
    before = lab.files()
    lab.json(*DEMOTE)
    assert lab.files()["CLAUDE.md"] == saved(bom + TOP + END)
    assert lab.files()[LESSON].endswith(saved(KILN))
    assert lab.fires("Time for a kiln firing.") == [LESSON]
    lab.json("undo")
    assert lab.files() == before


def test_the_replay_is_what_usage_shows_afterwards(root):
    lab = Lab(root, PROJECT | HOOKED)
    before = lab.json("usage")["clients"][0]["tokens_per_session"]
    reply = lab.json("demote", "CLAUDE.md:7", "--keyword", "kiln firing")
    after = lab.json("usage")["clients"][0]["tokens_per_session"]
    assert reply["keywords"] == ["kiln firing"]
    assert reply["tokens_saved"] == pytest.approx(before - after, abs=1)
    assert reply["occasions"] is reply["in_time"] is None


def test_a_personal_hook_is_named(root):
    files = {name: text for name, text in PROJECT.items() if name != "CLAUDE.md"}
    lab = Lab(root, files | {"AGENTS.md": MEMORY})
    lab.json("hook", "install")
    write(root, {"lessonlab.toml": '[hook]\non_prompt = ["keyword"]\n'})
    reply = lab.json(*DEMOTE, "--dry-run")
    assert reply["injected_sessions"] == 3
    assert "registered for you alone" in reply["notes"][0]


def test_gptme_needs_no_hook(root):
    lab = Lab(root, GPTME_SESSION | {"AGENTS.md": MEMORY})
    assert lab.json(*DEMOTE)["injected_sessions"] == 1


UNHEARD = json.dumps(HOOK).replace("match-lessons.py", "gptme-util hooks run")
DISABLED = json.dumps(HOOK | {"disableAllHooks": True})


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({".claude/settings.json": "{}"}, "`lessonlab hook install` registers one"),
        ({".claude/settings.json": "{}", **GPTME_SESSION}, "Claude Code would lose"),
        ({".claude/settings.json": UNHEARD}, "No lesson reaches the model"),
        ({".claude/settings.json": DISABLED}, "disableAllHooks"),
        ({"CLAUDE.md": "@AGENTS.md", "AGENTS.md": MEMORY, **CODEX_SESSION}, "Codex would lose"),
        ({"CLAUDE.md": KILN + "@more.md\n", "more.md": "More."}, "would stop loading more.md"),
        ({"CLAUDE.md": KILN + "Slowly. " * 1500}, "subsections one by one"),
        ({"CLAUDE.md": "", "CLAUDE.local.md": MEMORY}, "is private"),
        ({"CLAUDE.md": MEMORY + KILN}, "CLAUDE.md:7 or CLAUDE.md:18"),
        ({"CLAUDE.md": TOP}, "No always-loaded file has a section"),
        ({"CLAUDE.md": f"Text\n{KILN}Next\n----\n"}, "would run together"),
        ({LESSON: titled("Kiln", "kiln")}, "already exists"),
        ({"lessons/z/kiln-firing.md": titled("Kiln", "kiln")}, "would hide"),
    ],
)
def test_it_is_refused_where_the_text_would_not_arrive(root, files, reason):
    assert reason in refusal(Lab(root, PROJECT | HOOKED | files))


def test_choosing_a_runtime_does_not_register_it(root):
    assert "hook install" in refusal(Lab(root, PROJECT, "claude-hook"))


def test_a_lesson_that_the_hook_would_not_load_is_refused(root):
    lab = Lab(root, PROJECT | HOOKED)
    assert "would not deliver" in refusal(lab, *DEMOTE, "--name", "archive/kiln")


def test_a_pointer_is_no_delivery(root):
    lab = Lab(root, PROJECT | {"CLAUDE.md": KILN + "Slowly. " * 1500})
    lab.json("hook", "install")
    assert "only a pointer" in refusal(lab)


def test_the_users_own_file_serves_other_projects(root, home):
    write(home, {".claude/CLAUDE.md": MEMORY})
    assert "outside the workspace" in refusal(Lab(root, PROJECT | HOOKED | {"CLAUDE.md": TOP}))


def test_a_file_that_git_ignores_is_private(root):
    lab = Lab(root, PROJECT | HOOKED | {".gitignore": "CLAUDE.md\n"})
    git(root, "init", "-q")
    assert "is private" in refusal(lab)


def test_no_keyword_is_picked_unasked(root):
    assert "Give a keyword" in refusal(Lab(root, PROJECT | HOOKED), "demote", "Kiln firing")


def test_a_scoped_rule_is_refused_where_another_client_reads_the_file(root):
    lab = Lab(root, PROJECT | CODEX_SESSION | {"CLAUDE.md": "@AGENTS.md", "AGENTS.md": MEMORY})
    assert "only Claude Code" in refusal(lab, "demote", "Kiln firing", "--path", "*.py")
