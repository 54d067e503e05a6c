import threading

from tests.builders import write
from tests.tui.driver import QUOTE, WORKTREE, in_event_loop, running, tree


@in_event_loop
async def test_archive_promote_undo_and_redo(root):
    before = tree(root)
    async with running(root) as lab:
        await lab.press("a")
        await lab.see("nothing is known of its effect")
        await lab.press("tab")
        await lab.type("noisy")
        await lab.press("ctrl+s")
        await lab.see("archived")
        archived = tree(root)
        assert b'status: archived\narchived_reason: "noisy"' in archived[WORKTREE]

        await lab.press("g", "s")
        await lab.see("adds about 7 tokens to every session")
        await lab.press("tab", "tab")
        await lab.type("Voice")
        await lab.press("ctrl+s")
        assert "- Brief.\n- Quote every path.\n" in (root / "SOUL.md").read_text()
        assert "status: archived" in (root / QUOTE).read_text()

        await lab.press("u", "y")
        assert tree(root) == archived
        await lab.press("u", "y")
        assert tree(root) == before
        await lab.press("H")
        await lab.see(f"undone Archive {WORKTREE}")
        await lab.press("escape", "U", "y")
        assert tree(root) == archived


@in_event_loop
async def test_restoring_a_promoted_lesson_offers_to_take_the_rule_out(root):
    before = tree(root)
    async with running(root) as lab:
        await lab.press("s", "y", "a")
        await lab.see("also take the rule out")
        await lab.press("ctrl+o", "y")
    assert tree(root) == before


@in_event_loop
async def test_typed_text_is_not_dropped_by_one_key(root):
    async with running(root) as lab:
        await lab.press("s", "tab", "x", "ctrl+q")
        await lab.see("Write or discard what you typed first")
        await lab.press("escape")
        await lab.see("Discard what you typed?")
        await lab.press("escape")
        await lab.see("xRun")
        await lab.press("escape", "d")
        await lab.see("Latest hits")


@in_event_loop
async def test_marked_lessons_are_archived_together(root):
    async with running(root) as lab:
        await lab.press("space", "space")
        await lab.see("2 marked")
        await lab.press("a", "y")
    assert all("status: archived" in (root / name).read_text() for name in (WORKTREE, QUOTE))


@in_event_loop
async def test_the_table_sorts_and_filters_by_key_and_by_mouse(root):
    async with running(root) as lab:
        rows = lab.app.lessons.rows
        await lab.press("O")
        assert [row.lesson for row in rows.items] == [QUOTE, WORKTREE]
        await lab.pilot.click(rows, offset=(6, 3))
        assert lab.app.lessons.selected == WORKTREE
        await lab.pilot.click(rows, offset=(6, 1))
        await lab.see("Lesson ▲")
        await lab.press("slash")
        await lab.type("!category:git")
        assert [row.lesson for row in rows.items] == [QUOTE]
        await lab.type(" status:archived")
        await lab.see("No lesson fits this filter")
        await lab.press("escape")
        assert len(rows.items) == 2
        await lab.pilot.click("#tabs", offset=(14, 0))
        await lab.see("1 of 2 pass")


@in_event_loop
async def test_a_new_lesson_comes_from_the_template(root):
    async with running(root) as lab:
        await lab.press("n")
        await lab.type("git/show")
        await lab.press("tab")
        await lab.type("show v")
        await lab.press("ctrl+s")
        await lab.see("show 70%")
    assert '- "show v"' in (root / "lessons/git/show.md").read_text()


@in_event_loop
async def test_review_keeps_the_hits_that_were_judged_right(root):
    (root / "scenarios/all.yaml").unlink()
    async with running(root) as lab:
        await lab.press("J")
        for _ in range(9):
            await lab.press("y" if "user: git worktree add" in lab.words else "n")
        await lab.see("2 right, 7 wrong.")
        await lab.press("escape", "5")
        await lab.see("− git")
        await lab.press("A", "ctrl+s", "y", "2")
        await lab.see("9 of 9 pass")
        assert lab.app.live.saved.rows[WORKTREE].match_rate == 0.2


@in_event_loop
async def test_review_repairs_a_broken_lesson_and_remembers_a_dismissal(root):
    write(root, {"lessons/bom.md": '\ufeff---\nmatch:\n  keywords: ["kiln"]\n---\n# Kiln\n'})
    async with running(root) as lab:
        await lab.see("cannot fire")
        await lab.press("5")
        await lab.see("byte order mark")
        await lab.press("enter", "y", "g")
        assert (root / "lessons/bom.md").read_text().startswith("---")
        dismissed = lab.app.tab.rows.current.key
        await lab.press("x")
    async with running(root) as lab:
        await lab.press("5")
        assert dismissed not in [item.key for item in lab.app.tab.rows.items]
        await lab.press("m")
        assert dismissed in [item.key for item in lab.app.tab.rows.items]


@in_event_loop
async def test_a_description_is_not_promoted_as_a_rule(tmp_path):
    lesson = '---\ndescription: When the kiln is cold\nmatch:\n  keywords: ["kiln"]\n---\n# Kiln\n'
    root = write(tmp_path, {"lessons/kiln.md": lesson, "SOUL.md": "# SOUL\n"})
    before = tree(root)
    async with running(root) as lab:
        await lab.press("s", "y")
        await lab.see("Move the rule of kiln")
        assert "When the kiln is cold" not in lab.words
    assert tree(root) == before


@in_event_loop
async def test_a_diff_does_not_wait_for_its_replay_and_closing_stops_that(root, monkeypatch):
    released = threading.Event()
    monkeypatch.setattr(
        "lessonlab.tui.dialogs.confirm.measure_change", lambda *_: released.wait(60)
    )
    async with running(root) as lab:
        await lab.pilot.press("a")
        await lab.see("Replaying…")
        await lab.see("+status: archived")
        await lab.pilot.press("escape")
        await lab.see("1 Lessons")
        await lab.settle()
        assert not lab.app.live.jobs.busy("asked")
        released.set()
