"""Each odd file is named once, with its cause, line and cure; healthy ones raise no warning."""

import json
from pathlib import Path

import pytest

from tests.builders import said
from tests.cli.runner import HOOK, RUNTIMES, Lab, titled

GPTMES = ("gptme", "gptme-hook")
HOOKS = ("claude-hook", "gptme-hook")
CLAUDE = ("claude-hook",)
MATCH = 'match:\n  keywords:\n    - "loom jam"\n'
TWO_FOLDERS = '[lessons]\ndirs = ["lessons", "shared"]\n'


def page(frontmatter=MATCH):
    return f"---\n{frontmatter}---\n# Loom\n\nStop the loom first.\n"


def pattern(text):
    return page(f"match:\n  patterns:\n    - {text}\n")


def one(text):
    return {"lessons/loom.md": text}


def problems(lab):
    return [f for f in lab.json("check")["findings"] if f["severity"] != "info"]


# files, the runtimes that are affected, code, line, words of the message or the cure
FAULTS = {
    "bom": (one("\ufeff" + page()), RUNTIMES, "fence", 1, "without a BOM"),
    "blank first line": (one("\n" + page()), RUNTIMES, "fence", 1, "blank space"),
    "utf-16": (one(page().encode("utf-16")), RUNTIMES, "unreadable", 1, "Save it as UTF-8"),
    "unclosed": (one(f"---\n{MATCH}# Loom\n"), RUNTIMES, "unclosed", 1, "no closing"),
    "dashes": (one(page(MATCH + '    - "a --- b"\n')), RUNTIMES, "dashes", 5, "cut at"),
    "null keywords": (one(page("match:\n  keywords:\n")), RUNTIMES, "not-a-list", 3, "`[]`"),
    "no keywords": (one(page("match:\n  keywords: []\n")), RUNTIMES, "no-triggers", 3, "Add a"),
    "null match": (one(page("match:\n")), RUNTIMES, "bad-match", 2, "under it"),
    "prose": (one(page("Just words.\n")), RUNTIMES, "bad-yaml", 2, "Write `key: value`"),
    "bad date": (one(page(MATCH + "day: 2026-02-31\n")), RUNTIMES, "bad-yaml", 2, "the date"),
    "tabs": (one(page('match:\n\tkeywords: ["loom jam"]\n')), RUNTIMES, "bad-yaml", 3, "not tabs"),
    "tab after colon": (one(page(MATCH + "status:\tactive\n")), CLAUDE, "bad-yaml", 5, "this tab"),
    "colon": (one(page("about: a: b\n" + MATCH)), RUNTIMES, "bad-yaml", 2, "double quotes"),
    "backslash": (one(pattern(r'"jam\.x"')), RUNTIMES, "bad-yaml", 4, "single quotes"),
    "top level": (one(page("keywords: [loom jam]\n")), GPTMES, "outside-match", 2, "Move it"),
    "commas": (one(page("match:\n  keywords: a b, c d\n")), RUNTIMES, "comma-string", 3, "list"),
    "number": (one(page(MATCH + "    - 404\n")), RUNTIMES, "unquoted", 5, "`404`"),
    "hash": (one(page(MATCH + "    - see #12\n")), RUNTIMES, "unquoted", 5, "`see #12`"),
    "capital status": (
        one(page(MATCH + "status: Active\n")),
        RUNTIMES,
        "status-case",
        5,
        "exactly",
    ),
    "odd status": (one(page(MATCH + "status: actve\n")), RUNTIMES, "status-unknown", 5, "active?"),
    "nested status": (
        one(page(MATCH + "  status: archived\n")),
        RUNTIMES,
        "status-nested",
        5,
        "top",
    ),
    "twice": (one(page(MATCH + "a: 1\na: 2\n")), RUNTIMES, "duplicate-key", 6, "last one"),
    "misspelt": (
        one(page("match:\n  keyword: [jam]\n")),
        RUNTIMES,
        "misspelt-field",
        3,
        "keywords?",
    ),
    "loose gate": (
        one(page(MATCH + "session_categories: [code]\n")),
        RUNTIMES,
        "misplaced-field",
        5,
        "ignored",
    ),
    "globs": (one(page(MATCH + "globs: []\n")), GPTMES, "cursor-rule", 5, "Remove `globs`"),
    "only tools": (one(page("match:\n  tools: [shell]\n")), HOOKS, "no-triggers", 3, "match.tools"),
    "star": (one(page(MATCH + '    - "*"\n')), RUNTIMES, "lone-star", 5, "never matches"),
    "regex": (
        one(page(MATCH + "    - warp.*torn\n")),
        RUNTIMES,
        "pattern-as-keyword",
        5,
        "patterns",
    ),
    "nbsp": (one(page(MATCH + "    - warp\xa0torn\n")), RUNTIMES, "odd-character", 5, "U+00A0"),
    "curly": (one(page(MATCH + "    - “warp torn”\n")), RUNTIMES, "odd-character", 5, "curly"),
    "bad pattern": (one(pattern("'(jam'")), RUNTIMES, "bad-pattern", 4, "invalid"),
    "backspace": (one(pattern(r'"\bjam"')), RUNTIMES, "pattern-escape", 4, "single quotes"),
    "capitals": (one(pattern("E_JAM")), CLAUDE, "pattern-case", 4, "(?i)"),
    "harness": (
        one(page(MATCH + "metadata:\n  harness: [claude]\n")),
        CLAUDE,
        "other-harness",
        6,
        "claude-code",
    ),
    "dangling link": (one(Path("gone.md")), RUNTIMES, "unreadable", 1, "link to gone.md"),
    "template": ({"lessons/loom-template.md": page()}, GPTMES, "template", 1, "Rename"),
    "extension": ({"lessons/loom.MD": page()}, RUNTIMES, "extension", 1, "Rename"),
    "archive folder": (
        {"lessons/archive/a.md": page()},
        GPTMES,
        "archive-folder",
        1,
        "still fires",
    ),
    "trash": ({"lessons/.trash/a.md": page()}, CLAUDE, "stray-file", 1, ".trash"),
    "package": ({"lessons/node_modules/a.md": page("name: a\n")}, GPTMES, "stray-file", 1, "node_"),
    "nameless skill": ({"lessons/a/SKILL.md": page()}, GPTMES, "skill-name", 1, "`name`"),
    "unlisted skill": (
        {"skills/a/SKILL.md": page("name: a\n" + MATCH)},
        HOOKS,
        "not-searched",
        1,
        "dirs",
    ),
    "retired rule": (
        {".cursor/a.mdc": page("globs: *.py\nstatus: archived\n")},
        ("gptme",),
        "cursor-rule",
        3,
        "still fires",
    ),
    "same name": (
        {"lessons/a/x.md": titled("A", "warp"), "lessons/b/x.md": titled("B", "weft")},
        CLAUDE,
        "shadowed",
        1,
        "lessons/a/x.md",
    ),
    "same name as a shared lesson on another topic": (
        {
            "gptme.toml": TWO_FOLDERS,
            "lessons/a/x.md": titled("A", "warp"),
            "shared/b/x.md": titled("B", "weft"),
        },
        CLAUDE,
        "shadowed",
        1,
        "lessons/a/x.md",
    ),
    "copy outlives": (
        {
            "gptme.toml": TWO_FOLDERS,
            "lessons/archive/x.md": page(MATCH + "status: archived\n"),
            "shared/x.md": page(),
        },
        GPTMES,
        "copy-fires",
        5,
        "shared/x.md",
    ),
    "missing folder": (
        {"gptme.toml": TWO_FOLDERS} | one(page()),
        RUNTIMES,
        "no-folder",
        2,
        "shared",
    ),
    "linked folder": (
        {"other/x.md": page(), "lessons/more": Path("../other")},
        RUNTIMES,
        "linked-folder",
        1,
        "dirs",
    ),
    "unknown lesson": (
        one(page()) | {"scenarios/a.yaml": "session_text: x\nexpected_lessons: [lom]\n"},
        RUNTIMES,
        "unknown-lesson",
        1,
        "loom",
    ),
}

HEALTHY = {
    "plain": one(page()),
    "crlf": one(page().replace("\n", "\r\n")),
    "one string": one(page("match:\n  keywords: loom jam\n")),
    "archived": one(page("match:\n  keywords:\nstatus: archived\n")),
    "draft": one(page(MATCH + "status: draft\n")),
    "comment": one(page(MATCH + "    - warp torn  # seen twice\n")),
    "signs": one(titled("Loom", "git add .*", "rm -rf *", "a | b", "ls *.py", "C:\\temp", "été")),
    "tab in text": one(page(MATCH + "about: |\n  a\n  \tb\n")),
    "gated": one(titled("Loom", "loom jam", match={"session_categories": ["code"]})),
    "both cases": one(pattern("'(jam|Jam) [Ee]rror \\S+'")),
    "readme": one(page()) | {"lessons/README.md": "# About\n"},
    "example": one(page()) | {"lessons/templates/lesson-template.md": page()},
    "skill": {".claude/skills/a/SKILL.md": page("name: a\ndescription: Weave\nkeywords: [x]\n")},
    "override": {"gptme.toml": TWO_FOLDERS, "shared/loom.md": titled("Old", "x y")} | one(page()),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_named_once_where_it_matters(tmp_path, name):
    files, affected, code, line, words = FAULTS[name]
    lab = Lab(tmp_path, files)
    for lab.runtime in RUNTIMES:
        found = problems(lab)
        wanted = [(code, line)] if lab.runtime in affected else []
        assert [(f["code"], f["line"]) for f in found] == wanted, lab.runtime
        assert all(words in f"{f['message']} {f['cure']}" for f in found), found


@pytest.mark.parametrize("name", HEALTHY)
def test_a_healthy_file_raises_no_warning(tmp_path, name):
    lab = Lab(tmp_path, HEALTHY[name])
    for lab.runtime in RUNTIMES:
        assert problems(lab) == []


@pytest.mark.parametrize("name", FAULTS)
def test_fix_repairs_what_it_calls_fixable_and_can_be_undone(tmp_path, name):
    files, affected, code, _, _ = FAULTS[name]
    lab = Lab(tmp_path, files, affected[0])
    before = lab.files()
    (finding,) = problems(lab)
    assert lab.json("check", "--fix")["written"] == finding["fixable"]
    if finding["fixable"]:
        assert code not in [f["code"] for f in problems(lab)]
        assert not lab.json("check", "--fix")["written"]
        lab.json("undo")
    assert lab.files() == before


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_fix_reaches_faults_that_hide_behind_others(tmp_path, runtime):
    keywords = ["loom jam", "404", "error: torn", "a --- b", "see #12"]
    items = "".join(f"\t\t- {keyword}\n" for keyword in keywords)
    text = "\ufeff" + page(f"match:\n\tkeywords:\n{items}status: Active\n")
    lab = Lab(tmp_path, one(text), runtime)
    assert lab.run("check", "--fix").exit_code == 0
    assert lab.json("keywords", "loom")["keywords"] == keywords
    assert all(lab.fires(f"so {keyword} again") == ["lessons/loom.md"] for keyword in keywords)
    assert lab.files()["lessons/loom.md"].endswith(b"# Loom\n\nStop the loom first.\n")


def test_fix_does_not_uncover_frontmatter_that_would_crash_the_hook(tmp_path):
    files = one("\ufeff" + page()) | {"lessons/prose.md": "\ufeff" + page("Just words.\n")}
    lab = Lab(tmp_path, files, "claude-hook")
    assert [f["file"] for f in lab.json("check", "--fix")["fixed"]] == ["lessons/loom.md"]
    assert lab.fires("loom jam") == ["lessons/loom.md"]


def test_fix_carries_on_past_a_file_that_it_cannot_change(tmp_path):
    rule = page("globs: *.py\nstatus: archived\n")
    blocked = {".cursor/a.mdc": rule, ".cursor/a.mdc.archived": rule}
    reply = Lab(tmp_path, one("\ufeff" + page()) | blocked, "gptme").json("check", "--fix")
    assert [f["file"] for f in reply["fixed"]] == ["lessons/loom.md"]
    assert "in the way" in " ".join(reply["notes"])


def test_fix_keeps_a_retired_lesson_retired(tmp_path):
    lab = Lab(tmp_path, one(page(MATCH + "# ---\nstatus: archived\n")), "gptme")
    assert lab.fires("loom jam")
    lab.json("check", "--fix")
    assert not lab.fires("loom jam")


def test_one_crashing_file_is_said_to_silence_all(tmp_path):
    lab = Lab(
        tmp_path, one(page()) | {"lessons/b.md": page("match:\n  keywords:\n")}, "claude-hook"
    )
    assert not lab.fires("loom jam")
    assert "no lesson is injected" in problems(lab)[0]["message"]
    lab.json("check", "--fix")
    assert lab.fires("loom jam") == ["lessons/loom.md"]


def test_runtimes_in_use_that_disagree_are_told_apart(tmp_path):
    both = {
        ".claude/settings.json": json.dumps(HOOK),
        "logs/a/conversation.jsonl": [said("user", "Hello"), said("assistant", "Hi")],
        "lessons/top.md": page("keywords: [loom jam]\n"),
        "lessons/bom.md": "\ufeff" + page(),
        "lessons/gated.md": titled(
            "G", "warp", match={"session_categories": ["a"], "tools": ["b"]}
        ),
    }
    found = {f["code"]: f["runtimes"] for f in Lab(tmp_path, both).json("check")["findings"]}
    assert found == {
        "fence": ["claude-hook", "gptme"],
        "outside-match": ["gptme"],
        "categories-ignored": ["gptme"],
        "category-gate": ["claude-hook"],
        "tools-ignored": ["claude-hook"],
        "hook-not-found": ["claude-hook"],
    }


def test_a_name_that_triggers_is_only_a_note(tmp_path):
    lab = Lab(tmp_path, one(titled("Loom", "jam", name="ash")))
    assert [f["code"] for f in lab.json("check")["findings"]] == ["name-trigger"]
    assert lab.run("check", "--strict").exit_code == 0
