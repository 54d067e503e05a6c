import pytest

from lessonlab.outcomes.recall import UNEXPLAINED, UNREAD
from tests.builders import bash, prompt, reply, result
from tests.changes.workbenches import lesson_text
from tests.outcomes.histories import (
    DROPOUT,
    HOOK,
    PULL,
    QUOTE,
    RECORDS,
    TRAJECTORIES,
    attachment,
    commit,
    graded,
    logged,
    roll,
    study_of,
)

TRIGGER = "push rejected"


def study_with(root, lines, files=None, category="code", settings=""):
    """One session, whose log names another lesson."""
    base = {
        "logs/a.jsonl": [*lines, reply(at=90)],
        TRAJECTORIES: [logged("a", QUOTE)],
        RECORDS: [graded("a", category=category)],
    }
    return study_of(root, HOOK | base | (files or {}), settings)


@pytest.mark.parametrize(
    ("lines", "should_fire"),
    [
        ([prompt(TRIGGER)], 1),
        ([prompt(f"# Dynamic Context\n{TRIGGER}")], 0),
        ([prompt("Hi"), reply(), prompt(f"# Dynamic Context\n{TRIGGER}")], 1),
        ([prompt(f"<system-reminder>{TRIGGER}</system-reminder>")], 0),
        ([prompt("Hi"), attachment(QUOTE, body=TRIGGER)], 0),
        ([prompt("Hi"), result(TRIGGER), result(TRIGGER)], 1),
    ],
    ids=["normal", "scaffold", "later prompt", "reminder", "injected lesson", "tool output"],
)
def test_should_fire_counts_behaviour_only(root, lines, should_fire):
    assert study_with(root, lines).recall.groups["counted"].should_fire == should_fire


def test_scaffold_markers_can_be_set(root):
    study = study_with(root, [prompt(f"BOOT {TRIGGER}")], settings='scaffold_markers = "BOOT"')
    assert study.recall.groups["counted"].recall is None


@pytest.mark.parametrize(
    ("category", "group"), [("code", "counted"), ("Monitoring", "monitoring"), (None, "unknown")]
)
def test_monitoring_and_unknown_sessions_are_reported_apart(root, category, group):
    unlogged = {"logs/b.jsonl": [prompt(TRIGGER, at=9e6), reply(at=9e6)]}
    recall = study_with(root, [prompt(f"{TRIGGER} spaces")], unlogged, category).recall
    rates = {name: pairs.recall for name, pairs in recall.groups.items() if pairs.should_fire}
    assert rates == {group: 0.5} and recall.unlogged_sessions == 1


ROUTED = {PULL: lesson_text(TRIGGER, extra="  session_categories: [social]\n")}
RIVALS = {f"lessons/{n}.md": lesson_text(TRIGGER, "rival", title="Rival") for n in range(6)}


@pytest.mark.parametrize(
    ("lines", "files", "cause"),
    [
        ([prompt(TRIGGER)], ROUTED, "category routing"),
        ([prompt("Hi"), reply(TRIGGER)], {}, UNREAD),
        ([prompt(f"{TRIGGER} rival")], RIVALS, "a limit"),
        ([prompt("Hi"), bash("spaces", at=1), bash(TRIGGER, at=2)], {}, "the pause"),
        ([prompt(TRIGGER)], {DROPOUT: [roll("a", PULL)]}, "dropout"),
        ([prompt(TRIGGER)], {}, UNEXPLAINED),
    ],
)
def test_each_miss_has_its_cause(root, lines, files, cause):
    assert study_with(root, lines, files).recall.by_lesson["counted"][PULL].causes == {cause: 1}


@pytest.mark.parametrize(
    ("created", "cause"), [(9000, "the lesson did not exist yet"), (-9000, UNEXPLAINED)]
)
def test_git_tells_whether_the_lesson_existed(root, created, cause):
    study = study_with(root, [prompt(TRIGGER)])
    commit(root, at=created)
    assert study.recall.groups["counted"].causes == {cause: 1}
