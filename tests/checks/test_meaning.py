"""Scripts, calls and filters are read as docs/checks.md says, and bad fields are named."""

import random

import pytest

from lessonlab.checks.actions import read_actions
from lessonlab.checks.parsing import parse_checks
from lessonlab.checks.shell import split_script
from tests.builders import snapshot, write
from tests.checks.samples import FORMAT, STAGE, TEST


def fits(when, tool, given, folder="/gone/shop"):
    (check,), _ = parse_checks({"when": when, "after": {"tool": "none"}})
    return any(check.when.places_in(action) for action in read_actions(tool, given, folder))


@pytest.mark.parametrize(
    ("script", "commands"),
    [
        ("a 1 && b | c; (d) & e", ["a 1", "b", "c", "d", "e"]),
        ("a $(b `c`)", ["c", "b `c`", "a $(b `c`)"]),
        ("# a\ncat <<EOF && b\nc\nEOF\nd", ["cat", "b", "d"]),
        ("for x in 1; do if a; then b; fi; done", ["a", "b"]),
        ("sudo /bin/bash -e -lc 'a; b'", ["sudo /bin/bash -e -lc a; b", "a", "b"]),
        ("grep -c 'a; b'", ["grep -c a; b"]),
        ("x && a 2>/dev/null --y > out", ["x", "a --y"]),
        ("A='1' a \\\n --b=\"c\"; export B=2", ["A=1 a --b=c", "export B=2"]),
    ],
)
def test_a_script_is_split_in_the_order_of_running(script, commands):
    assert [" ".join(words) for words in split_script(script)] == commands


def test_any_text_can_be_split():
    rng = random.Random(0)
    signs = [*"'\"`(){}$|&;<>\\\n#= \0é\ud800", "<<E", "E", "git", "sh -c ", "eval ", "if "]
    for _ in range(2000):
        script = "".join(rng.choices(signs, k=rng.randint(0, 30)))
        assert all(isinstance(word, str) for words in split_script(script) for word in words)
    assert len(split_script("a && " * 3000 + "a")) == 3001


@pytest.mark.parametrize(
    ("phrase", "script", "expected"),
    [
        ("git commit", "rtk git -C x commit -m y", True),
        ("git commit", "echo 'git commit'", False),
        ("git commit", "git log; svn commit", False),
        ("git commit", "commit git", False),
        ("git add .", "git add .gitignore", False),
        ("mise test*", "mise run test:ci", True),
        ("*/pytest -x", ".venv/bin/pytest -q -x", True),
        ("a*a", "a", False),
        ("HUSKY=0 git", 'HUSKY="0" git commit', True),
        ("commit 'a b'", 'git commit -m "a b"', True),
    ],
)
def test_a_phrase_fits_whole_words_in_order(phrase, script, expected):
    assert fits({"command": phrase}, "Bash", {"command": script}) == expected


PATCH = "*** Begin Patch\n*** Update File: b.md\n+x\n*** Update File: src/a.py\n-OLD\n+TODO\n"
GPTME_PATCH = "<<<<<<< ORIGINAL\nOLD\n=======\nTODO\n>>>>>>> UPDATED"
CHANGE = {"old_string": "OLD", "new_string": "TODO"}


@pytest.mark.parametrize(
    ("tool", "given"),
    [
        ("Edit", {"file_path": "/gone/shop/src/a.py", **CHANGE}),
        ("MultiEdit", {"file_path": "/gone/shop/src/a.py", "edits": [CHANGE, 3]}),
        ("Write", {"file_path": "./src/a.py", "content": "TODO"}),
        ("apply_patch", {"input": PATCH}),
        ("shell", {"command": f"apply_patch {PATCH}"}),
        ("patch", {"file_path": "src/a.py", "command": GPTME_PATCH}),
        ("save", {"path": "src/a.py", "content": "TODO"}),
    ],
)
def test_each_clients_edit_has_its_path_and_texts(tool, given):
    assert fits({"edit": "/src/*.py", "adds": "^TODO"}, tool, given)
    assert not fits({"edit": "/*.py"}, tool, given)
    assert not fits({"adds": "OLD|TODO"}, tool, given) or tool in ("Write", "save")
    assert not fits({"edit": "*.md", "adds": "TODO"}, tool, given)
    assert not fits({"read": "*"}, tool, given)


def test_a_glob_starts_at_the_top_of_the_checkout(tmp_path):
    write(tmp_path, {"src/shop/.git/HEAD": "", "src/shop/web/a.ts": ""})
    folder = str(tmp_path / "src/shop/web")
    assert fits({"read": "web/*.ts"}, "Read", {"file_path": "a.ts"}, folder)
    assert not fits({"read": "src/"}, "Read", {"file_path": "a.ts"}, folder)


def test_tools_fit_by_name_and_codex_shells_are_unwrapped():
    assert fits({"tool": "mcp__linear__*"}, "mcp__linear__get", {})
    assert not fits({"tool": "Skill"}, "Skills", {})
    assert not fits({"command": "a b"}, "shell", {"command": "bash -lc a; b"})
    assert fits({"command": "a b"}, "shell", {"command": "bash -lc a b"})


@pytest.mark.parametrize(
    ("value", "place"),
    [
        (None, ()),
        ([STAGE, "git"], (1,)),
        ({"when": {"tool": "x"}}, ()),
        (STAGE | {"must": {"tool": "x"}}, ("must",)),
        (STAGE | {"since": {"tool": "x"}}, ("since",)),
        (STAGE | {"hold": "yes"}, ("hold",)),
        (STAGE | {"never": {"edit": "x"}}, ("never",)),
        (TEST | {"hold": True}, ("hold",)),
        (TEST | {"when": "git commit"}, ("when",)),
        (TEST | {"when": {"comand": "x"}}, ("when", "comand")),
        (TEST | {"when": {"command": ["a", "a && b"]}}, ("when", "command", 1)),
        (TEST | {"when": {"command": "a '"}}, ("when", "command")),
        (TEST | {"when": {"command": True}}, ("when", "command")),
        (TEST | {"when": {"command": "a", "edit": "b"}}, ("when",)),
        (TEST | {"when": {"edit": "*.{ts,tsx}"}}, ("when", "edit")),
        (TEST | {"when": {"edit": "!a"}}, ("when", "edit")),
        (TEST | {"when": {"adds": "("}}, ("when", "adds")),
        (TEST | {"when": {"adds": "(a{9999}){9999}"}}, ("when", "adds")),
    ],
)
def test_a_bad_field_is_named_by_its_place_and_spoils_only_its_check(value, place):
    parsed = parse_checks(value)
    assert [fault.place for fault in parsed.faults] == [place]
    assert len(parsed.checks) == isinstance(value, list)


def test_a_lessons_fault_has_its_line(root):
    misspelt = "  - when:\n      edti: a\n    must: {adds: b}\n"
    text = f"\ufeff---\ncheck:\n  - {FORMAT}\n{misspelt}---\n# A"
    write(root, {"lessons/a.md": text.replace("\n", "\r\n")})
    lesson = snapshot(root).library["lessons/a.md"]
    assert [(fault.line, fault.cure) for fault in lesson.check_faults] == [(5, "Write `edit`.")]
    assert lesson.checks == parse_checks(FORMAT).checks
