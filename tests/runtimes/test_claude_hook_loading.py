"""Which files claude-hook loads, and what it reads in them."""

from pathlib import Path

import pytest

from lessonlab.runtimes.model import Channel
from tests.builders import lesson, snapshot, timeline, write

KILN = lesson("kiln")


def load(root, files):
    write(root, {"gptme.toml": '[lessons]\ndirs = ["lessons", "shared"]\n', **files})
    return snapshot(root).loaded("claude-hook")


@pytest.mark.parametrize(
    ("loads", "skips"),
    [
        (["lessons/x/a.md"], {"lessons/y/a.md": "shadowed", "shared/a.md": "shadowed"}),
        (
            ["lessons/x/SKILL.md", "shared/x/SKILL.md"],
            {"lessons/archive/SKILL.md": "archive-folder"},
        ),
        ([], {"lessons/archive/a.md": "archive-folder", "shared/a.md": "shadowed"}),
        (["lessons/x/a.md"], {"lessons/archive/a.md": "archive-folder"}),
        (["lessons/x/readme.md"], {"lessons/README.md": "file-name"}),
        (["lessons/.x/a.md", "lessons/template.md"], {"lessons/.venv/b.md": "hidden"}),
        (["lessons/a/z.md", "lessons/a-b/y.md", "lessons/a.md"], {}),
    ],
)
def test_shadowing_and_order(tmp_path, loads, skips):
    loaded = load(tmp_path, dict.fromkeys([*skips, *loads[::-1]], KILN))
    assert [rule.name for rule in loaded.rules] == loads
    assert {name: skip.code for name, skip in loaded.skipped.items()} == skips


def test_a_file_loads_once_under_two_names(tmp_path):
    loaded = load(tmp_path, {"lessons/a.md": KILN, "shared/b.md": Path("../lessons/a.md")})
    assert [rule.name for rule in loaded.rules] == ["lessons/a.md"]
    assert loaded.skipped["shared/b.md"].by == "lessons/a.md"


@pytest.mark.parametrize("first", [lesson("kiln", status="archived"), b"\xff", "# No triggers"])
def test_a_file_that_does_not_load_still_shadows(tmp_path, first):
    assert load(tmp_path, {"lessons/a.md": first, "shared/a.md": KILN}).rules == []


@pytest.mark.parametrize(
    ("frontmatter", "crashes"),
    [
        ("- a list", True),
        ("just words", True),
        ("match:\n  keywords:", True),
        ("match: {patterns: 3}", True),
        ("match: {session_categories: true}", True),
        ("match: {session_categories: 0}", False),
        ("status: archived\nmatch:\n  keywords:", False),
        ("match:", False),
        ("", False),
    ],
)
def test_one_file_can_crash_the_hook(tmp_path, frontmatter, crashes):
    loaded = load(tmp_path, {"lessons/a.md": KILN, "lessons/b.md": f"---\n{frontmatter}\n---\n"})
    assert list(loaded.crashes) == ["lessons/b.md"] * crashes
    assert bool(timeline(tmp_path, "claude-hook", "kiln").injections) != crashes


@pytest.mark.parametrize(
    ("frontmatter", "keywords"),
    [
        ("match: {keywords: [' a ', a, 3, b]}\nkeywords: [b, 4]", ["a", "b", "4"]),
        ("match: {keywords: 'a, b'}\nkeywords: c, d", ["a, b", "c", "d"]),
        ('x: a: b\nkeywords: ["a", b,\n "c"]\ntags:\n  - "d"', ["a", "c"]),
        ('x: a: b\nkeywords:\n  - "a"\n  - b\ntags:\n  - "d"', ["a", "d"]),
        ('created: 2026-13-45\nmatch:\n  keywords: ["a", b]', ["a"]),
        ('x: a: b\nkeywords: ["a"]\nmetadata:\n  status: archived', None),
        ('x: a: b\nkeywords: ["a"]\nstatus: "archived"', ["a"]),
        ("status: Active\nkeywords: a", None),
    ],
)
def test_keywords_with_and_without_valid_yaml(tmp_path, frontmatter, keywords):
    rule = load(tmp_path, {"lessons/a.md": f"---\n{frontmatter}\n---\n"}).rule("lessons/a.md")
    assert (rule and rule.texts(Channel.KEYWORD)) == keywords


def test_the_fallback_reads_plain_quoted_and_block_scalars(tmp_path):
    text = (
        "---\nname: 'kiln'\ndescription: fire: slowly\nwhen_to_use: >\n  clay\n  dries\nx: y\n---\n"
    )
    (rule,) = load(tmp_path, {"lessons/pots.md": text}).rules
    assert rule.texts(Channel.SKILL_NAME) == ["kiln"]
    assert rule.document == ("fire", "slowly", "pots", "clay", "dries")
