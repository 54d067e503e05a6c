import pytest

from lessonlab.changes.authoring import new_lesson
from lessonlab.errors import LabError
from lessonlab.runtimes.model import Channel
from tests.changes.workbenches import GPTME, lesson_text, workbench_at


def test_a_new_lesson_loads_under_every_runtime(root):
    workbench = workbench_at(root)
    keywords = ['say "a --- b"', "404"]
    plan = workbench.plan()
    name = new_lesson(plan, "git/pull first", keywords, rule="Use {braces}.")
    workbench.commit(plan.change("Create"))
    lesson = workbench.saved.library[name]
    assert (name, lesson.title) == ("lessons/git/pull-first.md", "Pull first")
    assert lesson.section("Rule") == "Use {braces}."
    for runtime in ("gptme", "claude-hook", "gptme-hook"):
        assert (
            workbench.saved.snapshot.loaded(runtime).rule(name).texts(Channel.KEYWORD) == keywords
        )


def test_a_name_that_the_runtime_skips_is_pointed_out(root):
    plan = workbench_at(root, GPTME | {"lessons/pull.md": lesson_text("a")}).plan()
    new_lesson(plan, "jinja-template")
    assert "`template` in its name" in plan.notes[0]


@pytest.mark.parametrize("name", ["", "../../out", "a\x1bb", "x" * 300, "pull", "lessons/pull.md"])
def test_a_bad_or_taken_name_is_refused(root, name):
    plan = workbench_at(root, {"lessons/pull.md": lesson_text("a")}).plan()
    with pytest.raises(LabError, match=r"not a lesson name|already exists"):
        new_lesson(plan, name)
