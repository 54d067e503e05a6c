from tests.builders import write
from tests.cli.paying import END, HOOKED, MEMORY, PROJECT, TOP
from tests.tui.driver import in_event_loop, running

SETTINGS = {"lessonlab.toml": 'sessions = ["logs"]\n'}
TO_THE_KILN = ("b", "G", "k", "k")


@in_event_loop
async def test_a_section_becomes_a_lesson_and_leaves_the_list(tmp_path):
    root = write(tmp_path, PROJECT | HOOKED | SETTINGS)
    async with running(root, (80, 24)) as app:
        await app.press(*TO_THE_KILN)
        assert "~20% 4/20" in app.words
        await app.press("d")
        await app.see("of ~4 relevant sessions")
        await app.press("y")
        assert (root / "CLAUDE.md").read_text() == TOP + END
        assert '"kiln firing"' in (root / "lessons/kiln-firing.md").read_text()
        assert "Invoices" in app.words
        assert "Cooling" not in app.words


@in_event_loop
async def test_without_a_hook_it_says_what_would_make_it_possible(tmp_path):
    root = write(tmp_path, PROJECT | SETTINGS)
    async with running(root) as app:
        await app.press(*TO_THE_KILN, "d")
        await app.see("hook install")
        assert (root / "CLAUDE.md").read_text() == MEMORY
