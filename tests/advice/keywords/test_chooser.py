import pytest

from lessonlab.study.relevance import sampling
from tests.advice.keywords.libraries import (
    ABOUT_NOTHING,
    changes,
    issues,
    proposals,
    running,
    staging,
    with_chooser,
)
from tests.builders import bash, call, prompt, reply, result
from tests.cli.runner import Lab, chatter, scenarios, sessions, titled


def test_narrowing_keeps_the_commands_that_the_broad_keyword_caught(root):
    history = sessions(*ABOUT_NOTHING, *running("git log --oneline", 8))
    removal, *added = proposals(root, issues("issue", "duplicate report") | history)
    assert changes([removal]) == ["-issue"]
    assert changes(added) == ["+gh issue create"]
    assert (removal.sessions, removal.right) == (30, 0)
    assert [example.excerpt.hit for example in removal.examples] == ["issue"] * 3


def test_the_command_that_a_rule_quotes_is_offered_but_not_on_the_score_alone(root):
    history = sessions(*running("git add .", 5), *running("git push", 5), *chatter(20))
    found = proposals(root, staging("accidental staging") | history)
    assert changes(found) == ["+git add .?"]
    assert found[0].right == 5


def test_no_keyword_is_offered_for_sessions_that_our_hook_reaches_by_relevance(root):
    command = "git add . # stage the files, never unintended secrets, before a commit"
    staged = [[prompt("Go on."), bash(command), result(""), reply()] for _ in range(5)]
    files = staging("accidental staging") | sessions(*staged, *chatter(25))
    assert "+git add .?" in changes(proposals(root, files))
    assert not proposals(root, files, "lessonlab")


@pytest.mark.parametrize(("times", "wanted"), [(0, "+git add .?"), (5, "+git add .")])
def test_an_addition_is_safe_only_if_a_scenario_and_history_agree(root, times, wanted):
    files = staging("accidental staging") | scenarios(("Now git add . and commit.", ["staging"]))
    found = proposals(root, files | sessions(*running("git add .", times), *chatter(25)))
    assert changes(found)[0] == wanted


def test_a_fragment_of_a_scenario_and_a_bare_program_are_not_offered(root):
    body = "## Rule\nRun `python3 x`, never `python x` or `python y`."
    lesson = {"lessons/python-invocation.md": titled("Invocation", "never said", body=body)}
    failing = [(f"bash: python: command not found, {n}", ["python-invocation"]) for n in range(4)]
    assert not proposals(root, lesson | scenarios(*failing) | sessions(*chatter(25)))


def test_a_command_in_a_tools_hint_is_no_use_of_it(root):
    hint = 'Unstaged files, unintended secrets (use "git add ." to stage files before a commit)'
    hinted = [[prompt("Go on."), bash("git status"), result(hint), bash("ls")] for _ in range(4)]
    history = sessions(*hinted, *running("git add .", 4), *chatter(25))
    (found,) = proposals(root, staging("accidental staging") | history, "claude-hook")
    assert (found.text, found.sessions, found.right) == ("git add .", 8, 4)


def test_one_command_is_safe_for_one_lesson_and_offered_to_two_at_most(root):
    (text,) = staging("accidental staging").values()
    names = [f"staging-{n}" for n in range(4)]
    others = {f"lessons/n{n}.md": titled(f"Other {n}", f"other{n}") for n in range(30)}
    files = others | {f"lessons/{name}.md": text for name in names}
    files |= scenarios(("Now git add . and commit.", names))
    found = proposals(root, files | sessions(*running("git add .", 5), *chatter(25)))
    assert [each for each in changes(found) if "git add ." in each] == ["+git add .", "+git add .?"]


@pytest.mark.parametrize("keyword", ["gh issue create", "search"])
def test_what_a_lesson_is_about_is_not_safe_to_remove(root, keyword):
    history = sessions(*(f"{text} ({keyword})" for text in ABOUT_NOTHING[:6]), *chatter(24))
    lesson = issues(keyword, "duplicate report")
    assert f"-{keyword}" not in changes(proposals(root, lesson | history))


def test_nothing_is_proposed_where_the_situation_has_not_come_up(root):
    assert not proposals(root, staging("accidental staging") | sessions(*chatter(30)))


def test_nothing_is_proposed_without_sessions_or_scenarios(root):
    (root / "logs").mkdir(parents=True)
    assert not proposals(root, staging("git"))


def test_a_command_is_not_offered_when_a_narrower_keyword_for_it_fires(root):
    body = "## Rule\nA `git push` from a worktree can land on master."
    lesson = {"lessons/trap.md": titled("Worktree Push Trap", "git push -u origin", body=body)}
    history = sessions(*running("git push -u origin x", 2), *running("git push", 6), *chatter(25))
    assert not proposals(root, lesson | history)


def test_an_error_counts_in_tool_output_but_a_term_in_a_file_does_not(root):
    body = '## Rule\nOn "kiln cone not found", read the source code. The source code has the cone.'
    lesson = {"lessons/cone.md": titled("Kiln Cone Source Code", "thermal", body=body)}

    def seeing(output):
        return [prompt("Go on."), call("Read", {"file_path": "a"}), result(output), bash("ls")]

    font = [seeing("font: Source Code Pro; kiln cone") for _ in range(4)]
    failure = [seeing("kiln cone not found") for _ in range(4)]
    history = sessions(*font, *failure, *chatter(25))
    assert changes(proposals(root, lesson | history, "claude-hook")) == ["+kiln cone not found?"]


def test_the_last_keyword_stays_if_nothing_can_replace_it(root):
    lesson = {"lessons/calm.md": titled("Calm", "issue", "garden", body="Breathe.")}
    assert changes(proposals(root, lesson | sessions(*ABOUT_NOTHING, "An issue."))) == ["-issue"]


def test_a_scenario_that_only_a_noisy_keyword_reaches_is_kept(root):
    text = "File an issue upstream."
    files = issues("issue", "duplicate report") | scenarios((text, ["issue-search"]))
    assert "-issue?" in changes(proposals(root, files | sessions(*ABOUT_NOTHING)))


def test_a_scenario_outranks_the_estimate(root):
    files = staging("accidental staging") | scenarios(("Here git add . is fine.", []))
    assert not proposals(root, files | sessions(*running("git add .", 5), *chatter(25)))


def test_labels_outrank_the_estimate(root):
    history = sessions(*ABOUT_NOTHING[:5], *chatter(25))
    files = staging("colour", "accidental staging") | history
    assert changes(proposals(root, files)) == ["-colour"]
    lab = Lab(root, runtime="gptme")
    for case in lab.json("judge", "staging", "--limit", 20)["cases"]:
        if "colour" in case["text"]:
            lab.run("judge", "--right", case["id"])
    assert all(proposal.is_added for proposal in proposals(root, {}))


@pytest.mark.parametrize(("times", "wanted"), [(4, "-garden?"), (14, "-garden")])
def test_a_keyword_in_all_of_a_short_history_is_evidence_enough(root, times, wanted):
    history = sessions(*ABOUT_NOTHING[:times], *chatter(14 - times))
    assert changes(proposals(root, staging("garden", "rare") | history)) == [wanted]


def test_a_lesson_whose_labels_are_wrong_gains_no_keyword(root):
    history = sessions(*ABOUT_NOTHING[:2], *running("git add .", 5), *chatter(25))
    files = staging("colour", "accidental staging") | history
    assert changes(proposals(root, files)) == ["+git add .?"]
    lab = Lab(root, runtime="gptme")
    for case in lab.json("judge", "staging", "--limit", 20)["cases"]:
        if "colour" in case["text"]:
            lab.run("judge", "--wrong", case["id"])
    assert changes(proposals(root, {})) == ["-colour"]


def test_no_keywords_are_offered_where_the_format_ignores_them(root):
    rule = "---\nglobs: '*.py'\n---\n# Staging\n\n## Rule\nNever use `git add .` to stage files.\n"
    history = sessions(*running("git add .", 5), *chatter(25))

    def ask(chooser, library):
        (lesson,) = library
        assert lesson.format.lists_ignored_because
        return chooser.propose([lesson]), chooser.additions(lesson, [])

    assert with_chooser(root, {"lessons/staging.mdc": rule} | history, ask) == ([], [])


def test_the_editor_is_offered_only_what_the_typed_keywords_miss(root):
    history = sessions(*running("git add .", 5), *chatter(25))

    def ask(chooser, library):
        typed = ([], ["git ad"], ["stag"])
        return [[each.text for each in chooser.additions(library[0], now)] for now in typed]

    found = with_chooser(root, staging("git add") | history, ask)
    assert found == [["git add ."], [], ["git add ."]]


@pytest.mark.parametrize(
    ("title", "body", "said", "wanted"),
    [
        (
            "数据库迁移",
            "在数据库迁移之前先备份。数据库迁移的失败很难恢复。",
            "请帮我做数据库迁移，先备份",
            "数据库迁移",
        ),
        (
            "マイグレーション",
            "マイグレーションの前にバックアップする。マイグレーションは戻せない。",
            "バックアップしてマイグレーションを流して",
            "マイグレーション",
        ),
    ],
)
def test_chinese_and_japanese_lessons_gain_their_own_whole_terms(root, title, body, said, wanted):
    lesson = {"lessons/a.md": titled(title, "never typed", body=body)}
    found = proposals(root, lesson | sessions(*[said] * 5, *chatter(25)))
    assert changes(found) == [f"+{wanted}?"]


def test_a_large_history_is_judged_on_a_fair_sample(root, monkeypatch):
    monkeypatch.setattr(sampling, "SURVEYED_MOMENTS", 70)
    history = sessions(*ABOUT_NOTHING, *ABOUT_NOTHING)
    removal, *_ = proposals(root, issues("issue", "duplicate report") | history)
    assert 15 < removal.sessions < 45


SECRET_FORMS = (
    "cachectl {}",
    "cachectl flush {}",
    "cachectl flush --{}",
    "cachectl flush -p{}",
    "cachectl flush --password={}",
    "cachectl flush --password {}",
    "PW={} cachectl flush",
    "cachectl flush /Users/{}/notes",
    "cachectl flush https://admin:{}@cache.example",
    "flush the shared cache {} with cachectl",
    "shared {} cache flush, cachectl",
    "cachectl flush shared-{}",
    "cachectl: error: cache {} not found",
)


@pytest.mark.parametrize("secret", ["glowworm", "glow9xyz", "萤火虫密码"])
def test_no_word_of_a_transcript_or_label_reaches_the_workspace(root, secret):
    """The secret recurs in every right moment, and in no other: it would be the best keyword."""
    body = "## Rule\nNever flush a shared cache with `cachectl flush`.\n"
    telling = [f"{form.format(secret)} {n}" for form in SECRET_FORMS for n in range(3)]
    others = [f"cachectl stats {n}" for n in range(100)]
    lesson = {"lessons/cache.md": titled("Shared Cache", "cachectl", body=body)}
    lab = Lab(root, lesson | sessions(*telling, *others), "gptme")
    verdicts = []
    for case in lab.json("judge", "cache", "--limit", 200)["cases"]:
        verdicts += ["--wrong" if "stats" in case["text"] else "--right", case["id"]]
    assert "--right" in verdicts
    lab.run("judge", *verdicts)
    lab.run("tidy", "--apply", "--all")
    lab.run("tune", "--apply")
    written = lab.files()["lessons/cache.md"].decode()
    assert written != lesson["lessons/cache.md"]
    assert secret[:3] not in written


@pytest.mark.parametrize(
    ("title", "added"), [("Leave A Detached Head", []), ("Read The Status First", ["git status"])]
)
def test_a_command_for_looking_around_is_offered_only_to_a_lesson_about_it(root, title, added):
    body = "## Rule\nRun `git status` to see where you are before you commit."
    lesson = {"lessons/look.md": titled(title, "never said", body=body)}
    history = sessions(*running("git status", 6), *chatter(25))
    found = proposals(root, lesson | history)
    assert [each.text for each in found] == added
