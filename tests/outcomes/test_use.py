import pytest

from tests.builders import bash, prompt, reply, result, said
from tests.changes.workbenches import lesson_text
from tests.outcomes.histories import PULL, QUOTE, TRAJECTORIES, attachment, logged, study_of

MENTION = f"Pull First, in {PULL}"


@pytest.mark.parametrize("source", ["transcript", "trajectories"])
@pytest.mark.parametrize(
    ("after", "used"),
    [
        (reply("As pull first says.", at=6), 1),
        (bash(f"cat {PULL}", at=6), 1),
        (reply("Done.", at=6), 0),
        (prompt(MENTION, at=6), 0),
        (result(MENTION, at=6), 0),
        (attachment(QUOTE, at=6, body=MENTION), 0),
        (reply(f"<system-reminder>{MENTION}</system-reminder>", at=6), 0),
        (bash("cat lessons/never-pull.md", at=6), 0),
    ],
)
def test_only_the_agents_own_later_words_are_a_use(root, source, after, used):
    lines = [prompt("Hi"), reply(MENTION, at=1)]
    files = {"lessons/never-pull.md": lesson_text("x", title="Other")}
    if source == "transcript":
        lines.append(attachment(PULL, at=5, body=MENTION))
    else:
        files[TRAJECTORIES] = [logged("a", PULL, at=5)]
    use = study_of(root, files | {"logs/a.jsonl": [*lines, after]}).usage.by_lesson[PULL]
    assert (use.injections, use.used) == (1, used)
    assert use.unused_tokens == use.tokens * (1 - used) and use.tokens > 0


def test_gptmes_injected_message_is_no_use_of_itself(root):
    text = "# Relevant Lessons\n\n" + "".join(f"*Path: /a/{n}*\n{MENTION}\n" for n in (PULL, QUOTE))
    lines = [said("user", "Hi"), said("system", text), said("assistant", "I quote paths.")]
    usage = study_of(root, {"logs/a/conversation.jsonl": lines}).usage
    assert {name: use.rate for name, use in usage.by_lesson.items()} == {PULL: 0, QUOTE: 1}


def test_use_is_split_by_point_and_channel_and_the_unknowable_is_counted(root):
    reasons = ["a: b", "pattern:x", "skill:x", "tags:x", "bm25:3.1"]
    lines = [logged("a", PULL, matched_by=[reason]) for reason in reasons]
    lines += [logged("a", QUOTE, event="UserPromptSubmit", predicted=True)]
    lines += [logged("a", "lessons/gone.md"), logged("no transcript", PULL)]
    transcript = [prompt("Hi"), reply("Quote Paths", at=1)]
    usage = study_of(root, {TRAJECTORIES: lines, "logs/a.jsonl": transcript}).usage
    channels = "keyword", "pattern", "skill name", "descriptor", "bm25"
    assert {route: use.rate for route, use in usage.by_route.items()} == {
        **{("PreToolUse", channel): 0 for channel in channels},
        ("UserPromptSubmit", "predicted"): 1,
    }
    assert usage.left_out == {"the lesson no longer exists": 1, "no transcript": 1}


def test_without_logs_the_rate_is_unknown(root):
    assert study_of(root, {"logs/a.jsonl": [prompt("spaces"), reply()]}).usage.total.rate is None
