"""What both front ends rely on: reloading, the kept draft, promoting and undoing."""

import pytest

from lessonlab.changes.draft import Draft, ListEdit
from lessonlab.errors import LabError
from lessonlab.workbench import Workbench
from lessonlab.workspace.root import Workspace
from lessonlab.workspace.settings import Settings
from tests.builders import write
from tests.cli.runner import titled

KILN = "lessons/kiln.md"


@pytest.fixture
def root(tmp_path):
    files = {
        KILN: titled("Kiln", "kiln door", body="## Rule\nLet it cool first."),
        "lessons/glaze.md": titled("Glaze", "shelf", description="Use when glazing."),
        "SOUL.md": "# Soul\n\n## Voice\n\n- Be brief.\n",
    }
    return write(tmp_path / "agent", files)


def opened(root):
    return Workbench(Workspace.at(root))


def adding(workbench, keyword):
    return Draft((ListEdit.of(workbench.saved.library[KILN], [keyword]),))


def test_a_reload_follows_the_settings_file_but_options_stay(root):
    workbench = Workbench(Workspace(root, Settings(category="code")))
    workbench.set_window("7d")
    write(root, {"lessonlab.toml": 'category = "art"\nsince = "2w"\nruntime = "gptme-hook"\n'})
    workbench.reload()
    expected = Settings(category="code", since="7d", runtime="gptme-hook")
    assert workbench.workspace.settings == expected
    assert workbench.saved.snapshot.in_use == ("gptme-hook",)


def test_a_workspace_opened_read_only_stays_so(root):
    write(root, {"lessonlab.toml": "read_only = true\n"})
    workbench = opened(root)
    (root / "lessonlab.toml").unlink()
    with pytest.raises(LabError, match="read-only"):
        workbench.commit(workbench.archiving(["kiln"]))


@pytest.mark.parametrize("name", ["lessonlab.toml", "gptme.toml", ".github/gptme.toml"])
def test_a_broken_configuration_stops_a_change_but_not_an_undo(root, name):
    before = (root / KILN).read_bytes()
    workbench = opened(root)
    workbench.commit(workbench.archiving(["kiln"]))
    good = workbench.saved
    write(root, {name: "[broken\n"})
    with pytest.raises(LabError, match="not valid TOML"):
        workbench.archiving(["glaze"])
    assert workbench.saved is good
    workbench.reverse("undo")
    assert (root / KILN).read_bytes() == before


def test_a_kept_draft_is_recovered_until_it_is_saved(root):
    first = opened(root)
    draft = adding(first, "hot kiln")
    first.keep_draft(draft)
    first.close()
    second = opened(root)
    assert second.recover_draft() == draft
    second.commit_draft(second.saving(draft))
    second.close()
    assert second.saved.library[KILN].keywords == ["kiln door", "hot kiln"]
    assert not opened(root).recover_draft()


def test_a_discarded_draft_does_not_come_back(root):
    workbench = opened(root)
    workbench.keep_draft(adding(workbench, "hot kiln"))
    workbench.keep_draft(Draft())
    workbench.close()
    assert not opened(root).recover_draft()


def test_a_refused_save_keeps_the_draft(root):
    workbench = opened(root)
    draft = adding(workbench, "hot kiln")
    workbench.keep_draft(draft)
    change = workbench.saving(draft)
    write(root, {KILN: "Rewritten.\n"})
    with pytest.raises(LabError):
        workbench.commit_draft(change)
    assert workbench.draft == draft


def test_an_untouched_form_promotes_exactly_what_the_command_does(root):
    workbench = opened(root)
    assert workbench.soul_sections() == ["Voice"]
    written = workbench.saved.library.find("kiln").section("Rule")
    assert workbench.promoting("kiln", rule=written) == workbench.promoting("kiln")
    for rule in (None, ""):
        with pytest.raises(LabError, match="has no `## Rule`"):
            workbench.promoting("glaze", rule=rule)


def test_only_a_promoted_lesson_has_a_rule_to_take_out(root):
    workbench = opened(root)
    workbench.commit(workbench.promoting("kiln"))
    workbench.commit(workbench.archiving(["glaze"]))
    assert workbench.any_promoted(["glaze", "kiln"])
    assert not workbench.any_promoted(["glaze"])


def test_only_a_lesson_from_another_folder_is_shared(root):
    write(root, {"gptme.toml": '[lessons]\ndirs = ["lessons", "../library"]\n'})
    write(root, {"../library/cones.md": titled("Cones", "bent cone")})
    workbench = opened(root)
    assert workbench.any_shared([KILN, workbench.saved.library.find("cones").name])
    assert not workbench.any_shared([KILN, "lessons/gone.md"])


def test_a_reversal_is_previewed_written_and_read_back(root):
    workbench = opened(root)
    workbench.commit(workbench.archiving(["kiln"]))
    title = workbench.next_title("undo")
    assert title == f"Archive {KILN}"
    assert workbench.reversing("skip").edits == []
    previewed = workbench.reversing("undo")
    with pytest.raises(LabError, match="Another change"):
        workbench.reverse("undo", "Archive something else")
    assert workbench.reverse("undo", title) == previewed
    assert workbench.saved.library[KILN].status == "active"
    assert [(row.step.title, row.undone) for row in workbench.past_changes()] == [(title, True)]
    with pytest.raises(LabError, match="nothing to undo"):
        workbench.next_title("undo")
