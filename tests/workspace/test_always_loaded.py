"""What Claude Code loads, and the edit that lists a file for gptme."""

import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lessonlab.lessons.files import Files
from lessonlab.runtimes.snapshot import Snapshot
from lessonlab.workspace.always_loaded import CLIENTS
from lessonlab.workspace.always_loaded.gptme import with_item
from lessonlab.workspace.always_loaded.markdown import sections_in
from lessonlab.workspace.root import Workspace
from tests.builders import write

KEYS = ("prompt", "files")


def contents_at(root, planned=None):
    return Snapshot(Files(Workspace.at(root)).overlay(planned or {}), []).contents


def loaded(root, files, changes=None, client="claude-code"):
    workspace = Workspace.at(write(root, files))
    planned = {str(root / name): content for name, content in (changes or {}).items()}
    found = CLIENTS[client].loaded(contents_at(root, planned))
    return {workspace.name_of(file.real): file for file in found}


@pytest.mark.parametrize(
    ("memory", "is_imported"),
    [
        ("@a.md", True),
        ("\ufeff- See @./a.md now\r\n", True),
        ("- list\n\n    @a.md", True),
        ("`<!--`\n@a.md\n`-->`", True),
        ("@a.md: yes", True),
        ("@a.md, yes", True),
        ("See @a.md.", True),
        ("@a.md#part", True),
        ("me@a.md", False),
        ("`@a.md`", False),
        ("<!-- @a.md -->", False),
        ("Text <!-- @a.md -->", False),
        ("<!--\n\n@a.md", False),
        ("````\n```\n@a.md\n````", False),
        ("- ```\n  @a.md", False),
        ("Text\n\n    @a.md", False),
    ],
)
def test_only_a_live_import_is_followed(root, memory, is_imported):
    assert ("a.md" in loaded(root, {"CLAUDE.md": memory, "a.md": "@CLAUDE.md"})) == is_imported


def test_imports_are_followed_for_four_hops(root):
    chain = {f"{hop}.md": f"@{hop + 1}.md" for hop in range(1, 7)}
    assert list(loaded(root, chain | {"CLAUDE.md": "@1.md"})) == ["CLAUDE.md", *list(chain)[:4]]


def test_agents_md_loads_only_without_claude_md(root):
    assert list(loaded(root, {"AGENTS.md": "a"})) == ["AGENTS.md"]
    assert list(loaded(root, {}, {"CLAUDE.md": b"c"})) == ["CLAUDE.md"]
    assert list(loaded(root, {"CLAUDE.md": "c"}, {"CLAUDE.md": None})) == ["AGENTS.md"]


def test_a_rule_loads_unless_it_has_paths(root):
    rules = {
        ".claude/rules/deep/all.md": "---\ntitle: x\n---\npaths: are not scoped here\n",
        ".claude/rules/some.md": "\ufeff---\r\npaths:\r\n  - '**/*.py'\r\n---\r\nRule",
    }
    assert list(loaded(root, rules)) == [".claude/rules/deep/all.md"]


def test_live_text_leaves_out_comments_and_code(root):
    text = "One <!-- two\nthree --> four\n\n    five\n\n~~~\nsix\n~~~\nseven"
    file = loaded(root, {"CLAUDE.md": text})["CLAUDE.md"]
    assert file.text == text
    assert file.live_text.split() == ["One", "four", "~~~", "seven"]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("[]", '["n"]'),
        ('["a"] # ["a"]', '["a", "n"] # ["a"]'),
        ('[\n  "a"\n  # "b",\n]', '[\n  "a",\n  "n",\n  # "b",\n]'),
        ('[\r\n\t"a", # x\r\n]', '[\r\n\t"a", # x\r\n\t"n",\r\n]'),
    ],
)
def test_an_item_is_laid_out_like_the_others(before, after):
    start = f"\ufeffother = {before}\n[prompt]\r\nfiles = "
    items = ["a"] if "a" in before else []
    assert with_item(start + before, KEYS, items, "n") == start + after


def test_a_new_list_leaves_mixed_line_ends_alone():
    text = '[prompt]\r\nprompt = "Hi"\r\n\n[agent]\nname = "A"\r\n'
    added = 'files = [\r\n    "n",\r\n]\r\n'
    assert with_item(text, KEYS, [], "n") == text.replace('"Hi"\r\n', '"Hi"\r\n' + added)


GAPS = st.lists(st.sampled_from([" ", "\n", "\r\n", ' # "x", ]\n']), max_size=3).map("".join)
ITEMS = st.sampled_from(['"a"', "'b#]'", '"c\\""', '"""d"""'])


@given(st.lists(st.tuples(GAPS, ITEMS, GAPS).map("".join), max_size=3), st.booleans(), GAPS)
def test_any_list_gains_the_item_and_keeps_its_comments(entries, has_last_comma, gap):
    comma = "," if entries and has_last_comma else ""
    text = f"[prompt]\nfiles = [{','.join(entries)}{comma}{gap}]\n"
    items = tomllib.loads(text)["prompt"]["files"]
    result = with_item(text, KEYS, items, "n")
    assert tomllib.loads(result) == {"prompt": {"files": [*items, "n"]}}
    assert result.count("#") == text.count("#")


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("blank_lines", [0, 1, 5])
def test_line_ends_and_final_blank_lines_cost_nothing(root, newline, blank_lines):
    text = newline.join(["# Tags", "", "Never", "move", "a", "tag.", *[""] * blank_lines])
    file = loaded(root, {"CLAUDE.md": text})["CLAUDE.md"]
    (section,) = sections_in(file.text)
    assert file.tokens == section.tokens == 8
    assert section.below_heading.split() == ["Never", "move", "a", "tag."]
