from functools import partial

import pytest

from lessonlab.matching.slow_texts import Slowness
from lessonlab.workbench.watching import Watcher
from tests.builders import prompt, reply, write
from tests.tui.driver import QUOTE, WORKTREE, in_event_loop, running, tree


@in_event_loop
async def test_narrowing_a_keyword_moves_the_figures_and_saves_one_line(root):
    before = tree(root)
    async with running(root) as lab:
        await lab.press("e", "up")
        await lab.type(" w")
        await lab.see("Sessions 90% → 20% +0 −7 of 10")
        await lab.see("✓ now quiet log")
        await lab.see("git show v6")
        await lab.see("90%→20%")
        await lab.type("orktree")
        assert tree(root) == before
        await lab.press("ctrl+s")
        await lab.see('+ - "git worktree" # why')
        assert tree(root) == before
        await lab.press("y")
        assert lab.app.live.saved.rows[WORKTREE].match_rate == 0.2
    assert tree(root) == before | {WORKTREE: before[WORKTREE].replace(b'"git"', b'"git worktree"')}


@in_event_loop
async def test_a_draft_spans_lessons_and_lists(root):
    async with running(root) as lab:
        await lab.press("e", "tab", "tab")
        await lab.type("v(")
        await lab.see("not a valid pattern")
        await lab.type("1|2)")
        await lab.see("+ v(1|2) 20%")
        await lab.press("tab")
        await lab.type("code")
        await lab.press("escape", "j", "e", "up", "ctrl+r", "escape", "ctrl+s", "y")
    assert (
        'patterns:\n    - "v(1|2)"\n  session_categories:\n    - "code"'
        in (root / WORKTREE).read_text()
    )
    assert "circle back" not in (root / QUOTE).read_text()


@in_event_loop
async def test_ctrl_c_quits_from_a_dialog_unless_it_holds_typed_text(root):
    async with running(root) as lab:
        await lab.press("n", "x", "ctrl+c")
        await lab.see("Write or discard what you typed first.")
    async with running(root) as lab:
        await lab.press("question_mark", "ctrl+c")
        assert lab.app.return_code == 0


@in_event_loop
async def test_quitting_with_a_draft_asks_and_the_draft_comes_back(root):
    before = tree(root)
    async with running(root) as lab:
        await lab.press("e", "z", "escape", "q")
        await lab.see("Quit with an unsaved draft?")
        await lab.press("escape")
        assert lab.app.return_code is None
    async with running(root) as lab:
        await lab.see("An unsaved draft was recovered")
        assert lab.app.live.workbench.draft.list_edit(WORKTREE, "keywords").added == ["z"]
        await lab.press("q", "d")
        assert lab.app.return_code == 0
    async with running(root) as lab:
        assert not lab.app.live.workbench.draft
    assert tree(root) == before


@in_event_loop
async def test_outside_changes_show_up_and_keep_the_cursor_and_the_draft(root, monkeypatch):
    monkeypatch.setattr("lessonlab.tui.live.Watcher", partial(Watcher, calm_seconds=0))
    async with running(root) as lab:
        await lab.press("j", "e")
        await lab.type("mine")
        path = root / QUOTE
        path.write_text(path.read_text().replace("circle back", "theirs"))
        await lab.see("theirs")
        await lab.type("!")
        await lab.press("escape")
        write(root, {"history/new.jsonl": [prompt("git", 5000), reply(at=5001)]})
        await lab.see("11 sessions")
        assert lab.app.lessons.selected == QUOTE
        await lab.press("ctrl+s", "y")
    assert '- theirs\n  - "mine!"' in path.read_text()


@in_event_loop
async def test_a_file_that_changes_under_the_dialog_is_shown_again_first(root):
    async with running(root) as lab:
        await lab.press("e", "z", "ctrl+s")
        path = root / WORKTREE
        path.write_text(changed := path.read_text() + "Another line.\n")
        await lab.press("y")
        await lab.see("The files have changed")
        assert path.read_text() == changed
        await lab.press("y")
    assert '"z"' in path.read_text()
    assert "Another line." in path.read_text()


@in_event_loop
async def test_a_draft_for_a_deleted_lesson_is_kept(root):
    async with running(root) as lab:
        await lab.press("e", "z", "escape")
        (root / WORKTREE).unlink()
        await lab.press("ctrl+s", "y")
        await lab.see("has been deleted or moved")
        assert lab.app.live.workbench.draft


@in_event_loop
async def test_a_runaway_pattern_is_stopped_and_reported(root):
    write(root, {"history/long.jsonl": [prompt("a" * 60 + "!"), reply()]})
    async with running(root) as lab:
        await lab.press("e", "tab", "tab")
        lab.app.lessons.editor.input.value = "(a|aa)+$"
        await lab.see("was too slow on 1 text")


@in_event_loop
async def test_a_pattern_that_is_given_up_has_no_figures(root, monkeypatch):
    def all_given_up(history, patterns, purpose="steps"):
        return dict.fromkeys(patterns, Slowness(texts=0, given_up=True))

    async with running(root) as lab:
        monkeypatch.setattr("lessonlab.replay.history.History.slow", all_given_up)
        await lab.press("e", "tab", "tab", "v")
        await lab.see("is too slow on this history")
        await lab.see("Sessions – a pattern is too slow to count")
        await lab.see("+ v –")


@in_event_loop
async def test_read_only_writes_nothing(root):
    with (root / "lessonlab.toml").open("a") as settings:
        settings.write("read_only = true\n")
    before = tree(root)
    async with running(root) as lab:
        await lab.press("a", "y", "s", "y", "J", "y", "escape", "e", "z", "ctrl+s")
        await lab.see("nothing can be written")
    assert tree(root) == before


@pytest.mark.parametrize("name", ["gptme.toml", ".claude/settings.json"])
@in_event_loop
async def test_a_configuration_broken_meanwhile_is_reported_and_the_app_carries_on(root, name):
    (root / "lessonlab.toml").write_text('sessions = ["history"]\n')
    async with running(root) as lab:
        write(root, {name: "{oops"})
        await lab.press("ctrl+l", "w", "e", "z", "escape")
        await lab.see("not valid")
        (root / name).unlink()
        await lab.press("ctrl+l")
        assert "not valid" not in lab.words
        assert lab.app.live.workbench.draft


@in_event_loop
async def test_promoting_a_lesson_that_has_just_gone_says_so(root):
    async with running(root) as lab:
        (root / WORKTREE).unlink()
        lab.app.live.workbench.reload()
        await lab.press("s")
        await lab.see("No lesson is named")


@in_event_loop
async def test_a_category_is_counted_in_any_letter_case(root):
    with (root / "lessonlab.toml").open("a") as settings:
        settings.write('category = "Code"\n')
    async with running(root) as lab:
        await lab.press("e", "tab", "tab", "tab")
        await lab.type("code")
        await lab.see("+ code 100%")


@pytest.mark.parametrize(
    ("key", "left"), [("y", []), ("l", [WORKTREE]), ("escape", [WORKTREE, QUOTE])]
)
@in_event_loop
async def test_discarding_takes_all_of_the_draft_or_one_lessons_part(root, key, left):
    before = tree(root)
    async with running(root) as lab:
        await lab.press("D")
        await lab.see("There is no draft.")
        await lab.press("e", "z", "escape", "j", "e", "v", "escape")
        await lab.see("10%→80%")
        await lab.press("D")
        await lab.see("It changes 2 lessons.")
        await lab.press(key)
        assert set(lab.app.live.draft.lessons) == set(left)
        assert ("10%→80%" in lab.words) == (QUOTE in left)
    async with running(root) as lab:
        assert set(lab.app.live.draft.lessons) == set(left)
    assert tree(root) == before


@in_event_loop
async def test_a_lesson_outside_the_draft_has_no_part_to_discard(root):
    async with running(root) as lab:
        await lab.press("e", "z", "escape", "j", "D", "l")
        await lab.see("y all of it esc close")
        assert list(lab.app.live.draft.lessons) == [WORKTREE]


@in_event_loop
async def test_an_edit_to_the_configuration_under_github_is_noticed(root):
    files = {"more/kiln.md": "---\nname: kiln\n---\n", ".github/gptme.toml": ""}
    write(root, files | {"lessonlab.toml": 'sessions = ["history"]\nruntime = "gptme"\n'})
    async with running(root) as lab:
        await lab.see("2 lessons")
        write(root, {".github/gptme.toml": '[lessons]\ndirs = ["lessons", "more"]\n'})
        await lab.see("3 lessons")
