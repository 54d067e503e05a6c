"""Lessons are duplicates if they state one rule, whatever else their files hold."""

from tests.cli.runner import Lab, chatter, sessions, titled

KILN_NOTES = (
    "## Pattern\n" + "Stack the shelves, set the cones, and log each firing in the book. " * 9
)
GLAZE_NOTES = (
    "## Pattern\n" + "Sieve the glaze, stir the bucket, and wax each foot ring twice. " * 9
)
COOL = "Let the kiln cool to 80 degrees before you open its door."


def duplicates(root, lessons):
    files = {
        f"lessons/{name}.md": titled(title, f"{name} word", body=f"## Rule\n{rule}\n\n{notes}")
        for name, (title, rule, notes) in lessons.items()
    }
    found = Lab(root, files | sessions(*chatter(3)), "gptme").json("suggest")["suggestions"]
    return [row for row in found if row["kind"] == "duplicate"]


def test_one_rule_in_other_words_and_with_other_examples_is_found(tmp_path):
    reworded = "Never open the door of a kiln that has not cooled to 80 degrees."
    (found,) = duplicates(
        tmp_path,
        {
            "cooling": ("Cool the kiln", COOL, KILN_NOTES),
            "doors": ("Kiln doors", reworded, GLAZE_NOTES),
            "masks": ("Wear a mask", "Wear a mask when you mix dry glaze.", GLAZE_NOTES),
        },
    )
    assert found["lesson"] == "lessons/doors.md"
    assert "lessons/cooling.md" in found["message"]


def test_other_rules_on_one_subject_are_no_pair(tmp_path):
    lessons = {
        "cooling": ("Cool the kiln", COOL, KILN_NOTES),
        "vents": ("Vent the kiln", "Run the fan while the kiln fires.", KILN_NOTES),
    }
    assert duplicates(tmp_path, lessons) == []


def test_a_pair_is_shown_side_by_side_and_merged_as_one_change(tmp_path):
    check = {"when": {"command": "open"}, "before": {"command": "cool"}}
    files = {
        "lessons/long.md": titled("Cool it", "hot kiln", body=f"## Rule\n{COOL}\n\n{KILN_NOTES}"),
        "lessons/short.md": titled("Cool it", "kiln door", body=f"## Rule\n{COOL}", check=check),
    }
    lab = Lab(tmp_path, files | sessions(*chatter(3)), "gptme")
    original = lab.files()
    (found,) = lab.json("suggest")["suggestions"]
    assert found["merge"] == {"kept": "lessons/long.md", "archived": "lessons/short.md"}
    shown = lab.run("suggest").stdout.splitlines()
    assert any("hot kiln" in row and "kiln door" in row for row in shown)
    (line,) = lab.json("tidy", "--apply")["lines"]
    assert (line["id"], line["ticked"], lab.files()) == (found["id"], False, original)

    for command in (["suggest", "--apply", found["id"]], ["tidy", "--apply", "--all"]):
        lab.json(*command)
        assert lab.fires("hot kiln") == lab.fires("kiln door") == ["lessons/long.md"]
        assert lab.json("expect", "long")["check"] == check
        assert b"status: archived" in lab.files()["lessons/short.md"]
        lab.run("undo")
        assert lab.files() == original


def test_a_merge_loses_no_session_that_the_kept_lesson_takes_over(tmp_path):
    files = {
        "lessons/long.md": titled("Cool it", "kiln cool", body=f"## Rule\n{COOL}\n\n{KILN_NOTES}"),
        "lessons/short.md": titled("Cool it", "kiln door", body=f"## Rule\n{COOL}"),
    }
    asked = [COOL] * 4 + ["Is the kiln door cool, 80 degrees, before I open it?"] * 3
    lab = Lab(tmp_path, files | sessions(*asked, *chatter(20)), "gptme")
    (found,) = [row for row in lab.json("suggest")["suggestions"] if row["merge"]]
    assert found["merge"]["archived"] == "lessons/short.md"
    assert (found["gain"]["sessions_won"], found["gain"]["sessions_lost"]) == (0, 0)
