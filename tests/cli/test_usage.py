from tests.cli.paying import CODEX_SESSION, GPTME_SESSION, HOOKED, KILN, MEMORY, PROJECT
from tests.cli.runner import Lab, titled


def clients(lab):
    return {client["client"]: client for client in lab.json("usage", "--no-what-ifs")["clients"]}


def test_a_memory_file_is_paid_for_with_no_lesson(root):
    lab = Lab(root, PROJECT)
    (context_cost,) = clients(lab).values()
    assert context_cost["tokens_per_session"] == len(MEMORY) // 3
    assert context_cost["injected_tokens"] is None
    sections = {section["section"]: section for section in context_cost["files"][0]["sections"]}
    assert sections["Kiln firing"]["tokens"] == len(KILN) // 3
    shown = " ".join(lab.run("usage").stdout.split())
    assert f"A Claude Code session pays about {len(MEMORY) // 3} tokens" in shown
    assert "nothing is spent" not in shown


def test_each_client_pays_for_its_own_files(root):
    files = {
        "CLAUDE.md": "@SOUL.md\n",
        "SOUL.md": "# Soul\n",
        "AGENTS.md": "# Agents\n",
        "Makefile": "# Not a heading\n",
        ".claude/rules/always.md": "Always.\n",
        ".claude/rules/empty.md": "---\npaths: []\n---\nAlways too.\n",
        ".claude/rules/scoped.md": "---\npaths: [src/**]\n---\nSometimes.\n",
    }
    context_costs = clients(Lab(root, PROJECT | GPTME_SESSION | CODEX_SESSION | files))
    loaded = {
        name: {file["file"] for file in context_cost["files"]}
        for name, context_cost in context_costs.items()
    }
    assert loaded == {
        "claude-code": {
            "CLAUDE.md",
            "SOUL.md",
            ".claude/rules/always.md",
            ".claude/rules/empty.md",
        },
        "gptme": {"CLAUDE.md", "AGENTS.md", "Makefile"},
        "codex": {"AGENTS.md"},
    }
    assert [context_cost["sessions"] for context_cost in context_costs.values()] == [20, 1, 1]
    assert context_costs["gptme"]["files"][-1]["sections"] == []


def test_lessons_are_paid_for_only_where_a_hook_injects_them(tmp_path):
    files = PROJECT | {"lessons/damper.md": titled("Damper", "damper", body="Shut it. " * 30)}
    assert clients(Lab(tmp_path / "bare", files))["claude-code"]["injected_tokens"] is None
    lab = Lab(tmp_path / "hooked", files | HOOKED)
    context_cost = clients(lab)["claude-code"]
    assert context_cost["injected_tokens"] == lab.json("usage")["cost"]["tokens_per_session"] > 0
    assert (
        context_cost["tokens_per_session"]
        == context_cost["always_loaded_tokens"] + context_cost["injected_tokens"]
    )


def test_with_no_sessions_tokens_are_known(root):
    (context_cost,) = clients(Lab(root, {"CLAUDE.md": MEMORY})).values()
    assert context_cost["client"] == "claude-code"
    assert context_cost["always_loaded_tokens"] == len(MEMORY) // 3


def test_line_ends_do_not_change_the_bill(root):
    clean = clients(Lab(root, PROJECT))
    for newline in ("\r\n", "\r"):
        assert clients(Lab(root, {"CLAUDE.md": MEMORY.replace("\n", newline)})) == clean
