"""What each client loads, as `usage`, `check`, `list`, `promote` and `demote` show it.

The expected values were seen with Claude Code 2.1.358 and Codex 0.177.4.
"""

import json
import re
import time
from pathlib import Path

import pytest

from lessonlab.workspace.config import gptme_home
from tests.builders import EPOCH, prompt, reply, write
from tests.cli.paying import HOOKED
from tests.cli.runner import Lab, commit_all, git, sessions, titled
from tests.skills import attached, by_model, by_user, listing, nested, rule, skill, skill_at
from tests.workspace.test_always_loaded import loaded

SETTINGS = ".claude/settings.json"
LESSON = {"lessons/kiln.md": titled("Kiln", "kiln door", body="## Rule\nLet it cool first.")}


def sent(root, files, client="claude-code"):
    """The text that the model gets of each file, by the file's path from the root's parent."""
    found = loaded(root, files, client=client).values()
    return {file.real.removeprefix(f"{root.parent}/"): file.sent for file in found}


def codes(lab):
    return [(each["file"], each["code"]) for each in lab.json("check", "--all")["findings"]]


def modes(lab):
    return {row["lesson"]: row["loading"] for row in lab.json("list")["lessons"]}


def project_folder(root):
    return ".claude/projects/" + re.sub("[^A-Za-z0-9]", "-", str(root))


def excluding(*globs):
    return json.dumps({"claudeMdExcludes": globs})


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("---\na: b\n---\nA\n<!-- x -->\nB\n\n  <!--\n\n## y\n-->\n\n\nC\n", "A\nB\n\nC"),
        ("A\r\n\r\n<!-- x -->\r\n\r\nB", "A\r\n\r\nB"),
        ("A\n\n<!-- x --> B <!-- y -->\nC", "A\n\n B \nC"),
        ("A <!-- x --> B", None),
        ("- A\n  <!-- x -->", None),
        ("> <!-- x -->", None),
        ("```\n<!-- x -->\n```", None),
        ("A\n\n    <!-- x -->", None),
        ("<div>\n<!-- x -->\n</div>", None),
        ("<!-- never closed\nA", None),
    ],
)
def test_only_claude_code_strips_comments_and_only_blocks(root, text, expected):
    assert sent(root, {"AGENTS.md": text}) == {"agent/AGENTS.md": expected or text}
    assert sent(root, {}, "codex") == {"agent/AGENTS.md": text.strip()}


@pytest.mark.parametrize(
    ("other", "is_hidden"),
    [
        ({"CLAUDE.local.md": "x"}, True),
        ({"../CLAUDE.md": "x"}, True),
        ({"../.claude/CLAUDE.md": "x"}, True),
        ({"CLAUDE.md": "<!-- x -->"}, False),
        ({"CLAUDE.md": "x", SETTINGS: excluding("**/CLAUDE.md")}, False),
        ({".claude/rules/a.md": "x"}, False),
    ],
)
def test_a_claude_file_that_loads_hides_every_agents_file(root, home, other, is_hidden):
    write(home, {".claude/CLAUDE.md": "The user's own hides nothing."})
    names = ["AGENTS.md", ".claude/AGENTS.md", "../AGENTS.md"]
    found = sent(root, dict.fromkeys(names, "agents") | other)
    assert list(found.values()).count("agents") == (0 if is_hidden else 3)
    assert (("AGENTS.md", "hidden-agents") in codes(Lab(root))) == is_hidden


def test_the_user_can_choose_both_kinds_of_file(root, home):
    options = {"options": {"instructionFiles": "claude-md-and-agents-md"}}
    write(home, {SETTINGS: json.dumps({"pluginConfigs": {"agents-md@builtin": options}})})
    assert list(sent(root, {"CLAUDE.md": "c", "AGENTS.md": "a"}).values()) == ["c", "a"]


@pytest.mark.parametrize(
    ("glob", "is_excluded"),
    [
        ("**/a.md", True),
        ("**/{a,b}.md", True),
        ("**/rules/**", True),
        ("{root}/*/rules/[a-c].md", True),
        ("**/docs/real.md", True),
        (".claude/rules/a.md", False),
        ("**/A.md", False),
        ("**/rules", False),
        ("[", False),
    ],
)
def test_an_exclusion_is_a_glob_of_absolute_paths(root, glob, is_excluded):
    files = {"docs/real.md": "x", ".claude/rules/a.md": Path("../../docs/real.md")}
    files[SETTINGS] = excluding(glob.replace("{root}", str(root)))
    assert bool(sent(root, files)) != is_excluded
    assert modes(Lab(root)) == {".claude/rules/a.md": "off" if is_excluded else "always"}


def test_the_exclusions_of_all_settings_add_up_and_stop_imports(root, home):
    write(home, {SETTINGS: excluding("**/a.md")})
    files = {"CLAUDE.md": "@a.md @b.md @c.md", "a.md": "@d.md", "b.md": "b", "c.md": "c"}
    files |= {"d.md": "d", ".claude/settings.local.json": excluding("**/b.md")}
    assert list(sent(root, files)) == ["agent/CLAUDE.md", "agent/c.md"]
    assert codes(Lab(root)) == []


def test_outer_rules_and_a_scoped_rules_imports_load(root):
    files = {"../.claude/rules/all.md": "x", "../.claude/rules/some.md": rule("*.py")}
    files |= {".claude/rules/py.md": rule("*.py") + "@../../guide.md", "guide.md": "x"}
    assert list(sent(root, files)) == [".claude/rules/all.md", "agent/guide.md"]


def test_a_linked_file_imports_from_its_targets_folder(root):
    files = {"CLAUDE.md": Path("docs/main.md"), "docs/main.md": "@a.md", "docs/a.md": "x"}
    assert list(sent(root, files | {"a.md": "x"})) == ["agent/docs/main.md", "agent/docs/a.md"]


def test_outside_files_wait_for_approval(root, home):
    linked = ".claude/rules/b.md"
    files = {"CLAUDE.md": "@../a.md", "../a.md": "a", linked: Path("../../../b.md"), "../b.md": "b"}
    assert list(sent(root, files)) == ["agent/CLAUDE.md"]
    assert {("CLAUDE.md", "dead-import"), (linked, "unapproved")} <= set(codes(Lab(root)))
    answers = {str(root): {"hasClaudeMdExternalIncludesApproved": True}}
    write(home, {".claude.json": json.dumps({"projects": answers})})
    assert list(sent(root, {})) == ["agent/CLAUDE.md", "a.md", "b.md"]
    assert modes(Lab(root)) == {linked: "always"}


@pytest.mark.parametrize(("width", "lines"), [(9, 200), (299, 83)])
def test_auto_memory_is_cut_at_a_whole_line(root, home, width, lines):
    line = "é" * width + "\n"
    write(home, {f"{project_folder(root)}/memory/MEMORY.md": "<!-- x -->\n\n" + line * 300})
    assert list(sent(root, {}).values()) == [(line * lines).strip()]
    assert sent(root, {SETTINGS: '{"autoMemoryEnabled": false}'}) == {}


def test_a_worktree_shares_the_memory_but_not_the_main_checkouts_files(root, home):
    commit_all(write(root, {"CLAUDE.md": "shared"}))
    git(root, "worktree", "add", "-q", ".claude/worktrees/w")
    write(root, {"CLAUDE.local.md": "local"})
    write(home, {f"{project_folder(root)}/memory/MEMORY.md": "memory"})
    assert list(sent(root / ".claude/worktrees/w", {}).values()) == ["local", "shared", "memory"]


def test_codex_shares_one_limit_among_the_projects_files(root, home):
    config = 'project_doc_max_bytes = 8\nproject_doc_fallback_filenames = ["TEAM.md"]\n'
    write(home, {".codex/config.toml": config, ".codex/AGENTS.md": "The user's own."})
    commit_all(write(root.parent, {"TEAM.md": "outer"}))
    files = {"AGENTS.override.md": "ééé", "AGENTS.md": "hidden"}
    assert list(sent(root, files, "codex").values()) == ["The user's own.", "outer", "é"]
    assert ("AGENTS.override.md", "cut-off") in codes(Lab(root))


@pytest.mark.parametrize(("level", "texts"), [("", ["abc"]), ("trusted", ["a"]), ("untrusted", [])])
def test_codex_reads_a_projects_settings_only_if_it_is_trusted(root, home, level, texts):
    write(home, {".codex/config.toml": f'[projects."{root}"]\ntrust_level = "{level}"\n'})
    files = {"AGENTS.md": "abc", ".codex/config.toml": "project_doc_max_bytes = 1\n"}
    assert list(sent(root, files, "codex").values()) == texts


def test_a_quoted_limit_in_codexs_settings_is_named(root, home):
    write(home, {".codex/config.toml": 'model = "x"\nproject_doc_max_bytes = "8"\n'})
    done = Lab(root, {"AGENTS.md": "abc"}).run("check")
    assert "config.toml:2: `project_doc_max_bytes` must be a whole number" in done.stderr


def test_codex_hides_skills_by_path_name_and_policy(root, home):
    files = {f".agents/skills/{name}/SKILL.md": skill(name=name) for name in "abcd"}
    files[".agents/skills/c/agents/openai.yaml"] = "policy:\n  allow_implicit_invocation: false\n"
    entries = [f'path = "{root}/.agents/skills/a/SKILL.md"', 'name = "b"']
    config = "".join(f"[[skills.config]]\n{entry}\nenabled = false\n" for entry in entries)
    write(home, {".codex/config.toml": config})
    lab = Lab(root, files)
    found = {name.split("/")[2]: mode for name, mode in modes(lab).items()}
    assert found == {"a": "off", "b": "off", "c": "user-only", "d": "offered"}
    assert [code for _, code in codes(lab)] == ["hidden"] * 3
    assert "$c" in lab.run("show", "c").stdout


def test_the_first_listing_has_a_folder_plugins_skill_and_no_scoped_one(root, home):
    manifest = {".claude/skills/box/.claude-plugin/plugin.json": '{"name": "kit"}'}
    write(home, manifest | {skill_at("box/skills/tag"): skill()})
    later = attached("skill_listing", content="- sub:x: Later.", names=["sub:x"], isInitial=False)
    past = sessions([prompt("Go."), listing("kit:tag"), later, reply()])
    lab = Lab(root, past | {skill_at("rust"): skill(paths="*.rs"), "a.rs": ""})
    context_cost = lab.json("usage")["clients"][0]["skill_listing"]
    assert [each["lesson"] for each in context_cost["skills"]] == [
        str(home / skill_at("box/skills/tag"))
    ]
    assert context_cost["other_tokens"] == 0
    assert modes(lab)[skill_at("rust")] == "scoped"
    assert codes(lab) == []


def test_a_packages_namesake_and_a_missing_skill_are_listed_apart(root):
    records = [
        prompt("Go.", cwd="/other/shop"),
        nested("/other/shop/billing/.claude/rules/style.md"),
        *by_model("billing:deploy", 1, "/other/shop/billing/.claude/skills/deploy"),
        *by_user("gone", 2),
        prompt("<command-message>init</command-message>\n<command-name>/init</command-name>", 3),
        reply(at=4),
    ]
    files = {skill_at("deploy"): skill(), ".claude/rules/style.md": rule("*.py")}
    lab = Lab(root, files | sessions(records))
    listed = lab.json("list")
    assert [row["invoked_sessions"] for row in listed["lessons"]] == [0, 0]
    assert [row["skill"] for row in listed["other_skills"]] == ["billing:deploy", "gone"]
    assert "billing:deploy" in lab.run("list").stdout


def test_gptmes_folder_ignores_the_systems_usual_one(home, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / "Library"))
    assert gptme_home() == home / ".config/gptme"


@pytest.mark.parametrize(
    ("files", "target"),
    [
        ({"../AGENTS.md": "Kept."}, "SOUL.md"),
        ({".claude/AGENTS.md": "Kept.", "AGENTS.md": "Too."}, "SOUL.md"),
        ({"CLAUDE.local.md": "Kept.", "AGENTS.md": "Unread."}, "AGENTS.md"),
        ({"CLAUDE.md": Path("docs/main.md"), "docs/main.md": "Kept."}, "SOUL.md"),
        (
            {"CLAUDE.md": "Off.", ".claude/settings.local.json": excluding("**/CLAUDE.md")},
            "SOUL.md",
        ),
    ],
)
def test_a_promoted_rule_loads_and_silences_nothing(root, files, target):
    before = sent(root, LESSON | HOOKED | files)
    Lab(root).json("promote", "kiln", "--to", target)
    after = sent(root, {})
    assert "Let it cool first." in after[f"agent/{target}"]
    assert all(text in after[name] for name, text in before.items())


@pytest.mark.parametrize(
    ("files", "target", "why"),
    [
        ({"../AGENTS.md": "Kept."}, "CLAUDE.md", "would stop loading"),
        ({".claude/settings.local.json": excluding("**/SOUL.md")}, "SOUL.md", "would not load"),
        ({"AGENTS.md": "## Rules\n## More\n" + "x" * 32_750}, "AGENTS.md", "Codex's size limit"),
    ],
)
def test_a_promotion_that_cannot_be_made_safe_is_refused(root, home, files, target, why):
    write(home, {".codex/config.toml": ""})
    lab = Lab(root, LESSON | HOOKED | files)
    before = lab.files()
    assert why in lab.run("promote", "kiln", "--to", target).stderr
    assert lab.files() == before


@pytest.mark.parametrize("comment", ["", "<!-- Withdrawn:\n## force-push -->\n\n"])
def test_a_demoted_sections_comments_stay_behind(root, comment):
    lab = Lab(root, HOOKED | {"CLAUDE.md": f"## Tags\nTag it.\n\n{comment}Sign it.\n"})
    lab.json("demote", "Tags", "--keyword", "cut a release")
    assert lab.files()["CLAUDE.md"].decode() == comment
    assert lab.files()["lessons/tags.md"].endswith(b"## Tags\nTag it.\n\nSign it.\n")


class TestTheRecord:
    FILES = (("CLAUDE.md", "Be brief. @a.md"), ("a.md", "Use tabs."), ("b.md", "Use spaces."))
    WRONG = (("CLAUDE.md", "Be brief. @a.md <!-- and more -->"), ("b.md", "Use spaces."))

    def comparison(self, root, home, recorded, *, age=-60, folder=None, place=None):
        """A negative age makes the session newer than the files."""
        at = int(time.time()) - EPOCH - age
        files = [{"path": str(root / name), "content": text} for name, text in recorded]
        opening = prompt("Go.", at, cwd=str(folder or root))
        records = [opening, attached("instructions", at, files=files), reply(at=at)]
        transcript = home / (place or project_folder(root)) / "s.jsonl"
        write(home, {transcript: records})
        self.usage = ("usage", "--sessions", transcript)
        return Lab(root, dict(self.FILES)).json(*self.usage)["clients"][0]["recorded"]

    def test_agreement_is_silent(self, root, home):
        found = self.comparison(root, home, self.FILES[:2])
        assert (found["files_changed"], found["differences"]) == (False, [])
        assert "differs" not in Lab(root).run(*self.usage).stdout

    def test_each_kind_of_difference_is_named(self, root, home):
        assert self.comparison(root, home, self.WRONG)["differences"] == [
            {"file": "CLAUDE.md", "tokens": 5, "recorded_tokens": 11},
            {"file": "a.md", "tokens": 3, "recorded_tokens": None},
            {"file": "b.md", "tokens": None, "recorded_tokens": 3},
        ]
        assert "a.md is counted here, but did not load." in Lab(root).run(*self.usage).stdout

    def test_files_that_changed_since_raise_no_alarm(self, root, home):
        found = self.comparison(root, home, self.WRONG, age=60)
        assert (found["files_changed"], found["differences"]) == (True, [])

    def test_a_deleted_file_explains_what_it_kept_from_loading(self, root, home):
        found = self.comparison(root, home, [("gone.md", "x")])
        assert (found["files_changed"], found["differences"]) == (True, [])

    def test_another_folder_or_machine_is_not_compared(self, root, home):
        assert self.comparison(root, home, self.WRONG, folder=root / "sub") is None
        assert self.comparison(root, home, self.WRONG, place="downloads") is None
