import json

import pytest

from lessonlab.advice.why_not import find_closest
from lessonlab.runtimes.model import Channel
from lessonlab.runtimes.registry import RUNTIMES
from tests.builders import markdown
from tests.cli.runner import Lab


@pytest.mark.parametrize(
    ("keyword", "text", "closest"),
    [
        (
            "nothing added to commit",
            "git says: no changes added to commit",
            "changes added to commit",
        ),
        ("force push", "I Force-Pushed it", "Force-Pushed"),
        ("git worktree", "İİ use git work tree here", "git work tree"),
        ("git worktree", "a digit in the network", None),
        ("the", "the end", None),
        ("*", "anything", None),
    ],
)
def test_the_closest_text_is_whole_words_around_a_shared_one(keyword, text, closest):
    found = find_closest([RUNTIMES["gptme"].trigger(Channel.KEYWORD, keyword)], text)
    assert (found and text[slice(*found.span)]) == closest


def test_preview_gives_the_nearest_miss_masked(tmp_path):
    secret = "ghp_" + "aB3dE5gH7jK9mN1pQ3sT5vW7yZ9bC1dE3fG5"
    files = {
        "lessons/stage.md": markdown({"match": {"keywords": ["zebra", "path with spaces"]}}),
        "text.txt": f"token={secret} paths with spaces",
    }
    lab = Lab(tmp_path, files, "gptme")
    asked = ("preview", str(tmp_path / "text.txt"), "--why", "stage")
    shown = lab.run(*asked).stdout
    assert '"path with spaces", "zebra"' in shown
    assert "paths with spaces" in shown
    assert secret[4:20] not in shown
    assert json.loads(lab.run(*asked, "--json").stdout)["nearest_miss"] == {
        "trigger": "path with spaces",
        "line": 1,
        "text": "paths with spaces",
        "read": True,
    }
