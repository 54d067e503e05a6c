"""A key means one thing, and the footer offers few."""

from collections import defaultdict

from textual.binding import Binding

from lessonlab.tui.app import LessonLab
from lessonlab.tui.tabs.base import Tab
from lessonlab.tui.tabs.editor import Editor
from lessonlab.tui.widgets.keys import described
from tests.tui.driver import in_event_loop, running

# Enter opens whatever the row leads to, and left and right go to the next part of a tab.
BY_POSITION = {"enter", "left", "right", "l"}
SYNONYMS = {"Find": "Filter", "Choose": "Mark", "Tick": "Mark", "Tick all": "Mark all"}


def keys_with_two_meanings(bindings):
    meanings = defaultdict(set)
    for binding in described(bindings):
        if not binding.action.startswith("app."):
            for key in set(binding.key.split(",")) - BY_POSITION:
                meanings[key].add(SYNONYMS.get(binding.description, binding.description))
    return {key: names for key, names in meanings.items() if len(names) > 1}


def test_a_key_means_one_thing_on_every_tab():
    owners = [LessonLab, Editor, *Tab.__subclasses__()]
    bindings = [binding for owner in owners for binding in owner.BINDINGS]
    assert keys_with_two_meanings(bindings) == {}
    assert keys_with_two_meanings([*bindings, Binding("s", "x", "Share")]).keys() == {"s"}


@in_event_loop
async def test_every_footer_fits_80_columns_and_leads_to_the_palette(root):
    async with running(root, (80, 24)) as lab:
        for tab in "12345":
            await lab.press(tab)
            footer = lab.screen.split("\n")[-1].strip()
            assert footer.startswith("? help")
            assert footer.endswith("^p more")
