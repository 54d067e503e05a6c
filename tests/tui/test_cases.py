"""The editor leads with a lesson's scenarios, and Preview's "why not?" leads to the editor."""

from textual import events

from lessonlab.replay.timeline import Firing
from lessonlab.study.relevance import Explained
from lessonlab.views.timeline import firing_line
from tests.builders import write
from tests.tui.driver import QUOTE, in_event_loop, running, tree

MISSES = "".join(
    f"- id: q{n}\n  name: Folder {n}\n  session_text: open {text}\n  expected_lessons: [quote]\n"
    for n, text in enumerate(["paths with spaces", "My Files", "Old Notes", "New Photos"])
)


async def edit(lab, name):
    assert lab.app.lessons.select(name)
    await lab.press("e")


@in_event_loop
async def test_every_miss_shows_before_a_key_and_a_fixed_one_moves_to_the_top(root):
    async with running(write(root, {"scenarios/quote.yaml": MISSES}), (80, 24)) as lab:
        await edit(lab, QUOTE)
        for number in range(4):
            await lab.see(f"✗ missed Folder {number}")
        assert lab.words.index("New Photos") < lab.words.index("Sessions")
        await lab.type("photos")
        await lab.see("✓ now caught Folder 3")
        assert lab.words.index("Folder 3") < lab.words.index("Folder 0")
        await lab.press("ctrl+s")
        await lab.see("Scenarios 1 now caught")


@in_event_loop
async def test_one_key_adds_a_case_that_judges_only_this_lesson(root):
    async with running(root) as lab:
        await edit(lab, QUOTE)
        await lab.see("No scenario or label yet")
        await lab.press("ctrl+n", "ctrl+o")
        await lab.type("git, and circle back")
        await lab.see("should stay quiet")
        await lab.press("ctrl+s")
        await lab.see("✗ falsely hit quote-1")
        (result,) = (r for r in lab.app.live.saved.study.scores.results if r.scenario.partial)
        assert result.false_hits == [QUOTE]


@in_event_loop
async def test_a_label_serves_as_a_case(root):
    async with running(root) as lab:
        await lab.press("J", "n", "escape", "e")
        await lab.see("falsely hit Private label: wrong")


@in_event_loop
async def test_why_not_shows_the_nearest_miss_and_one_key_takes_it_to_the_editor(root):
    before = tree(root)
    async with running(root, (80, 24)) as lab:
        await lab.press("3")
        lab.app.post_message(events.Paste("mind the paths with spaces"))
        await lab.press("y", *"quote", "enter")
        await lab.see("Closest line 1: mind the paths with spaces")
        await lab.see('Triggers "path with spaces", "circle back"')
        await lab.press("e")
        await lab.see("✗ missed Line 1 in Preview")
        await lab.type("paths with")
        await lab.see("✓ now caught Line 1 in Preview")
        await lab.press("escape", "e")
        assert "in Preview" not in lab.words
    assert tree(root) == before


def test_only_an_injection_that_looks_right_is_green():
    firing = Firing(0, 1, "lessons/a.md", "UserPromptSubmit", 1, 9, ["keyword:a"], None, "whole")

    def is_green(relevance):
        text = firing_line(firing, relevance)
        return "green" in f"{text.style} {[span.style for span in text.spans]}"

    assert is_green(Explained(0.9, []))
    assert not is_green(Explained(0.02, []))
    assert not is_green(None)
