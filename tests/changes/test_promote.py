"""A promoted rule reaches the agent."""

import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lessonlab.changes.promote import with_rule, without_rule
from lessonlab.errors import LabError
from lessonlab.workspace.always_loaded import CLIENTS
from lessonlab.workspace.always_loaded.markdown import live_text
from tests.builders import write
from tests.changes.workbenches import (
    GPTME,
    HOOK,
    RULE,
    lesson_text,
    loaded,
    promote,
    promoting,
    restore,
    reverse,
    tree,
    workbench_at,
)
from tests.workspace.test_always_loaded import contents_at

FILES = {"lessons/pull.md": lesson_text("push"), "README.md": "", "Makefile": "", "ABOUT.md": ""}
MAIN = "gptme.toml"
LOCAL = "gptme.local.toml"
CONFIGURATIONS = {
    "none": {},
    "empty": {MAIN: ""},
    "other tables": {MAIN: '[agent]\nname = "Ada"  # mine'},
    "table": {MAIN: '[prompt]\nfiles = [\n  "ABOUT.md",  # mine\n]\n'},
    "table, crlf": {MAIN: '[prompt]\r\nprompt = "Hi"\r\n\r\n[agent]\r\nname = "Ada"\r\n'},
    "ends in a comment": {MAIN: '[prompt]\nfiles = [\n  "ABOUT.md"\n  # mine, "x"]\n]\n'},
    "excluded and foreign": {
        MAIN: '[prompt]\nfiles = ["*.md", "../*.md"]\nexclude = ["A*"]\n',
        ".cursorrules": "",
        "../other.md": "",
    },
    "empty list": {MAIN: "[prompt]\nfiles = []\n"},
    "top level": {MAIN: 'files = ["ABOUT.md"]\n[agent]\nname = "Ada"\n'},
    "top level ignored": {MAIN: 'files = ["SOUL.md"]\n[prompt]\nprompt = "Hi"\n'},
    "both": {MAIN: 'files = ["SOUL.md"]\n[prompt]\nfiles = ["ABOUT.md"]\n'},
    "prompt as text": {MAIN: 'prompt = "Hi"\n[agent]\nname = "Ada"\n'},
    "top-level command": {MAIN: 'context_cmd = "true"\nbase_prompt = "Hi"\n'},
    "dotted": {MAIN: 'prompt.prompt = "Hi"\n[agent]\nname = "Ada"\n'},
    "inline": {MAIN: 'prompt = { prompt = "Hi" }\n'},
    "in .github": {".github/gptme.toml": '[prompt]\nfiles = ["ABOUT.md"]\n'},
    "local list": {MAIN: "[prompt]\nfiles = []\n", LOCAL: '[prompt]\nfiles = ["ABOUT.md"]\n'},
    "local table": {MAIN: 'prompt = "Hi"\n', LOCAL: '[prompt]\nprompt = "Ho"\n'},
    "local list ignored": {MAIN: "[prompt]\nfiles = []\n", LOCAL: 'files = ["ABOUT.md"]\n'},
    "a glob that misses": {MAIN: '[prompt]\nfiles = ["*/*.md"]\n'},
}


def what_gptme_loads(root):
    """gptme fixes its folders on import, which must wait for the scratch home."""
    from gptme.config import get_project_config
    from gptme.config.project import _get_project_config_cached
    from gptme.prompts.workspace import prompt_workspace

    _get_project_config_cached.cache_clear()
    messages = prompt_workspace(root, include_context_cmd=False, include_runtime_context=False)
    files = {Path(file).resolve() for message in messages for file in message.files}
    project = get_project_config(root, quiet=True)
    return files, [getattr(project, key, None) for key in ("prompt", "base_prompt", "context_cmd")]


@pytest.mark.parametrize("kind", CONFIGURATIONS)
def test_gptme_loads_the_rule_and_all_that_it_loaded_before(root, kind):
    before = tree(write(root, FILES | GPTME | CONFIGURATIONS[kind]))
    files, settings = what_gptme_loads(root)
    ours = CLIENTS["gptme"].loaded(contents_at(root))
    assert {Path(file.real) for file in ours} == files
    promote(root)
    assert what_gptme_loads(root) == (files | {root / "SOUL.md"}, settings)
    assert (root / "SOUL.md").read_text() == f"# SOUL\n\n## Behavioral Pull\n\n- {RULE}\n"
    assert loaded(root) == []
    for name, text in CONFIGURATIONS[kind].items():
        assert (root / name).read_text().count("# mine") == text.count("# mine")
    reverse(root)
    assert tree(root) == before


@pytest.mark.parametrize(
    ("target", "listed", "needs_listing"),
    [
        ("SOUL.md", "./SOUL.md", False),
        ("SOUL.md", "**/*.md", False),
        ("./a/b/me.md", "**/m?.md", False),
        ("a/me.md", "./a/*.md", False),
        ("a/me.md", "*.md", True),
        ("my [own].md", "ABOUT.md", True),
        ("AGENTS.md", "ABOUT.md", False),
        ("GEMINI.md", "ABOUT.md", False),
        ("../AGENTS.md", "ABOUT.md", False),
    ],
)
def test_a_file_is_listed_only_if_gptme_would_not_load_it(root, target, listed, needs_listing):
    text = f'[prompt]\nfiles = ["{listed}"]\n'
    promote(write(root, FILES | {MAIN: text}), target=target)
    assert ((root / MAIN).read_text() != text) == needs_listing
    assert (root / target).resolve() in what_gptme_loads(root)[0]


@pytest.mark.parametrize(
    ("files", "options", "reason"),
    [
        ({MAIN: '[prompt]\nexclude = ["S*.md"]\n'}, {}, "excludes"),
        (GPTME, {"target": "../SOUL.md"}, "outside the workspace"),
        ({"SOUL.md": Path("../SOUL.md")}, {}, "leads through a link"),
        (HOOK, {"target": "`a`.md"}, "Claude Code would not load"),
        ({}, {"rule": "<!-- Pull. -->"}, "part of a comment"),
        ({}, {"target": "Makefile"}, "Markdown file"),
        ({"SOUL.md": "é".encode("latin-1")}, {}, "not UTF-8"),
        ({"lessons/pull.md": lesson_text("push", rule="")}, {}, "--text"),
    ],
)
def test_a_promotion_that_would_lose_the_rule_is_refused(root, files, options, reason):
    before = tree(write(root, FILES | files))
    with pytest.raises(LabError, match=reason):
        promote(root, **options)
    assert tree(root) == before


def test_a_configuration_that_changed_since_the_start_is_read_again(root):
    workbench = workbench_at(root, FILES | {MAIN: '[prompt]\nfiles = ["SOUL.md"]\n'})
    assert workbench.saved.library.find("pull")
    write(root, {MAIN: "[prompt]\nfiles = []\n"})
    workbench.commit(promoting(workbench))
    assert root / "SOUL.md" in what_gptme_loads(root)[0]


@pytest.mark.parametrize(
    ("files", "changed"),
    [
        ({}, {"CLAUDE.md": "@SOUL.md\n"}),
        ({"CLAUDE.md": "Hi.\r\nHo."}, {"CLAUDE.md": "Hi.\r\nHo.\r\n\r\n@SOUL.md\r\n"}),
        ({"CLAUDE.md": "Read @./SOUL.md always."}, {}),
        ({"CLAUDE.md": "Read @SOUL.md, too."}, {"CLAUDE.md": "Read @SOUL.md, too.\n\n@SOUL.md\n"}),
        ({"CLAUDE.md": "a\r\nb\n"}, {"CLAUDE.md": "a\r\nb\n\n@SOUL.md\n"}),
        ({"CLAUDE.md": "a\n\n<!--\n@SOUL.md"}, {"CLAUDE.md": "a\n\n@SOUL.md\n<!--\n@SOUL.md"}),
        ({"CLAUDE.md": "\ufeff```\nx\n"}, {"CLAUDE.md": "\ufeff@SOUL.md\n```\nx\n"}),
        ({"AGENTS.md": "Hi.\n"}, {"CLAUDE.md": "@SOUL.md\n\n@AGENTS.md\n"}),
        ({"AGENTS.md": "Hi.\n", "CLAUDE.md": ""}, {"CLAUDE.md": "@SOUL.md\n\n@AGENTS.md\n"}),
        ({"CLAUDE.md": "\ufeff@a/b\\ c.md", "a/b c.md": "@../SOUL.md"}, {}),
        ({"CLAUDE.md": "`@SOUL.md`\n"}, {"CLAUDE.md": "`@SOUL.md`\n\n@SOUL.md\n"}),
        ({"CLAUDE.md": "```\n@SOUL.md\n```\n"}, {"CLAUDE.md": "```\n@SOUL.md\n```\n\n@SOUL.md\n"}),
        ({".claude/CLAUDE.md": ""}, {".claude/CLAUDE.md": "@../SOUL.md\n"}),
        (
            {"AGENTS.md": "Hi.\n", "CLAUDE.md": Path("AGENTS.md")},
            {"AGENTS.md": "Hi.\n\n@SOUL.md\n"},
        ),
    ],
)
def test_claude_code_imports_the_file(root, files, changed):
    change = promote(write(root, FILES | HOOK | files))
    after = {Path(e.path).relative_to(root).as_posix(): e.after.decode() for e in change.edits}
    del after["SOUL.md"], after["lessons/pull.md"]
    assert after == changed


def test_agents_md_needs_no_import_when_claude_md_links_to_it(root):
    write(root, FILES | HOOK | {"AGENTS.md": "# Agents\n", "CLAUDE.md": Path("AGENTS.md")})
    promote(root, target="AGENTS.md")
    assert (root / "CLAUDE.md").is_symlink()
    assert (root / "CLAUDE.md").read_text() == f"# Agents\n\n## Rules\n\n- {RULE}\n"


@pytest.mark.parametrize("target", ["SOUL.md", "my soul.md"])
@pytest.mark.parametrize("rule", [RULE, "One.\n\n## Not a section\n```\nx\n```", "1. a\n2. b"])
def test_promoting_twice_adds_nothing_twice(root, rule, target):
    promote(write(root, FILES | {"CLAUDE.md": ""}), rule=rule, target=target)
    once = tree(root)
    assert not promote(root, rule=rule, target=target).edits
    restore(root, "pull")
    promote(root, rule=rule, target=target)
    assert tree(root) == once


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("## Pull\n- a\n\n## Next\n", "## Pull\n- a\n- Do it.\n\n## Next\n"),
        ("## pull\nProse.\n\n### Sub\n", "## pull\nProse.\n\n- Do it.\n\n### Sub\n"),
        ("## Pull\r\n- a\r\n", "## Pull\r\n- a\r\n- Do it.\r\n"),
        ("## Pull\n```\n# code\n```\n", "## Pull\n```\n# code\n```\n\n- Do it.\n"),
        ("## Pull\r\n- a\n\r\n## B\r\n", "## Pull\r\n- a\n- Do it.\n\r\n## B\r\n"),
        ("## Pull\n<!--\n- Do it.\n-->\n", "## Pull\n<!--\n- Do it.\n-->\n\n- Do it.\n"),
        ("## Pull\n~~~\n- Do it.\n~~~\n", "## Pull\n~~~\n- Do it.\n~~~\n\n- Do it.\n"),
        ("## Pull\n\n    Do it.\n", "## Pull\n\n    Do it.\n- Do it.\n"),
        ("## Pull\n- a\n```\nopen\n", "## Pull\n- a\n- Do it.\n```\nopen\n"),
        ("## Pull\n- a\n<!--\n## B\n", "## Pull\n- a\n- Do it.\n<!--\n## B\n"),
        ("## Pull\n- Never Do it.\n", "## Pull\n- Never Do it.\n- Do it.\n"),
        ("## Pull\n- Do it. Or not.\n", "## Pull\n- Do it. Or not.\n- Do it.\n"),
    ],
)
def test_the_rule_ends_its_section_and_comes_out_again(before, after):
    assert with_rule(before, "Pull", "Do it.", "SOUL") == after
    assert without_rule(after, "Do it.") == before


PIECES = ["## Pull", "# B", "", "- a", "text", "```", "~~~", "<!--", "-->", "    code", "Do it."]


@given(st.lists(st.tuples(st.sampled_from(PIECES), st.sampled_from(["\n", "\r\n"])), min_size=1))
def test_in_any_file_the_rule_ends_up_live_and_every_line_stays(pieces):
    lines = [piece + end for piece, end in pieces]
    after = with_rule("".join(lines), "Pull", "Do it.", "SOUL")
    assert "Do it." in live_text(after)
    remaining = iter(after.splitlines(keepends=True))
    assert all(line in remaining for line in lines)


def claude_loads(root):
    return {file.path.name for file in CLIENTS["claude-code"].loaded(contents_at(root))}


@pytest.mark.parametrize("target", ["SOUL.md", "CLAUDE.md"])
def test_a_new_claude_md_keeps_all_that_agents_md_brought(root, target):
    chain = {f"{hop}.md": f"@{hop + 1}.md" for hop in range(1, 5)}
    before = claude_loads(write(root, FILES | HOOK | chain | {"AGENTS.md": "@1.md"}))
    promote(root, target=target)
    assert "4.md" in before
    assert claude_loads(root) == before | {"CLAUDE.md", target}


@pytest.mark.parametrize("memory", ["CLAUDE.md", "CLAUDE.local.md", ".claude/rules/a.md"])
def test_without_a_hook_the_rule_reaches_both_clients(root, memory):
    promote(write(root, FILES | GPTME | {memory: "Hi.\n"}))
    assert "SOUL.md" in claude_loads(root)
    assert root / "SOUL.md" in what_gptme_loads(root)[0]


def test_a_rule_that_someone_extended_stays():
    text = "- Do it.\n  Except on Fridays.\n"
    assert without_rule(text, "Do it.") == text
    assert without_rule("- a\n- Do it.", "Do it.") == "- a\n"


@pytest.mark.parametrize("with_history", [True, False])
def test_restoring_offers_to_take_the_rule_out(root, with_history):
    files = {"SOUL.md": "## Behavioral Pull\n- Finish.\n", MAIN: 'files = ["SOUL.md"]\n'}
    before = tree(write(root, FILES | files))
    promote(root)
    workbench = workbench_at(root)
    if not with_history:
        shutil.rmtree(workbench.workspace.state)
    assert any("--remove-rule" in note for note in workbench.restoring(["pull"]).notes)
    restore(root, "pull", remove_rule=True)
    assert tree(root) == before


def test_a_local_copys_rule_can_be_taken_out(root):
    files = {MAIN: '[lessons]\ndirs = ["lessons", "more"]', "more/fetch.md": lesson_text("a")}
    promote(write(root, FILES | files), "fetch", rule="My words.", local=True)
    restore(root, "lessons/fetch.md", remove_rule=True)
    assert "My words" not in (root / "SOUL.md").read_text()
