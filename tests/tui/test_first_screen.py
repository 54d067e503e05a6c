"""The headline and the columns."""

import threading

from lessonlab.tui import live
from lessonlab.tui.app import LessonLab
from lessonlab.workspace.root import Workspace
from tests.builders import prompt, write
from tests.cli.test_list import APT, INAPT, chatter, library
from tests.tui.driver import Driver, in_event_loop, running


def noisy(folder):
    return library(folder, [INAPT] * 40 + [APT] + chatter(40), ["banner", "rejected"]).root


@in_event_loop
async def test_the_headline_gives_cost_precision_dates_and_a_step(tmp_path):
    async with running(noisy(tmp_path), (80, 24)) as lab:
        header, _, figures, step, *_ = lab.screen.split("\n")
        assert str(lab.app.live.saved.diagnosis.period) in header
        assert "tokens a session in 0.5 injections · ~" in figures
        assert "Next: tick fixes in Review (press 5)" in step
        assert "Problem▼" in lab.screen


@in_event_loop
async def test_the_table_takes_keys_before_the_estimates_are_in(tmp_path, monkeypatch):
    released = threading.Event()
    estimates_of = live.estimates_of

    def held_up(study):
        released.wait(60)
        return estimates_of(study)

    monkeypatch.setattr(live, "estimates_of", held_up)
    app = LessonLab(Workspace.at(noisy(tmp_path)))
    async with app.run_test(size=(100, 30)) as pilot:
        lab = Driver(app, pilot)
        await lab.see("estimating how many are right")
        await lab.see("push 51% …")
        await pilot.press("j")
        await lab.see("no space left")
        released.set()
        await lab.see("look right")
        assert app.lessons.rows.cursor == 1


def damage(transcripts):
    for path in transcripts:
        with path.open("a") as transcript:
            transcript.write("{broken\n{}\n")


@in_event_loop
async def test_a_rare_damaged_line_is_told_only_on_request(tmp_path):
    root = noisy(tmp_path)
    damage([root / "logs/s000.jsonl"])
    async with running(root, (80, 24)) as lab:
        assert "damaged" not in lab.words
        await lab.press("i")
        await lab.see("1 damaged line skipped.")


@in_event_loop
async def test_warnings_take_one_line_that_leads_to_the_rest(tmp_path):
    root = noisy(tmp_path)
    damage(sorted(root.glob("logs/*.jsonl"))[:9])
    async with running(root, (80, 24)) as lab:
        await lab.see("9 damaged lines skipped. (i: details)")
        await lab.press("i")
        await lab.see("Searched in")


@in_event_loop
async def test_an_empty_history_says_how_to_start_again(tmp_path, home):
    write(home, {".claude/projects/other/s.jsonl": [prompt("Hello", cwd=str(home / "other"))]})
    async with running(write(tmp_path, {"lessons/a.md": "---\nname: a\n---\n"}), (80, 24)) as lab:
        await lab.see("quit and start again with --all-sessions")
