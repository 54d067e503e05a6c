"""The lesson that a merge keeps fires wherever either did."""

import frontmatter
import pytest

from tests.cli.runner import Lab, chatter, sessions, titled

RULE = "## Rule\nLet the kiln cool for a whole night before you open its door."


@pytest.mark.parametrize("own", [[], ["shell"], ["patch", "browser"]])
def test_a_merge_carries_the_tools(tmp_path, own):
    tools = {"lessons/a.md": own, "lessons/b.md": ["patch"]}
    files = {
        name: titled("Cool it", f"kiln {name}", body=RULE, match={"tools": used} if used else {})
        for name, used in tools.items()
    }
    files["lessons/a.md"] += "\nThe glaze cracks in a cold draught.\n"
    lab = Lab(tmp_path, files | sessions(*chatter(3)), "gptme")
    (found,) = lab.json("suggest")["suggestions"]
    assert found["merge"]["kept"] == "lessons/a.md"

    lab.json("suggest", "--apply", found["id"])
    kept = frontmatter.loads(lab.files()["lessons/a.md"].decode())
    assert sorted(kept["match"]["tools"]) == sorted({*own, "patch"})
