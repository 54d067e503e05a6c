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
        await app.press("d")
        await app.see("Give a keyword")
        await app.press(*"kiln", "space", *"firing")
        await app.see("in 3 of 20 sessions")
        await app.press("ctrl+s")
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


@in_event_loop
async def test_a_project_with_no_lesson_opens_on_its_sections(tmp_path):
    root = write(tmp_path, PROJECT | SETTINGS)
    async with running(root) as app:
        await app.see("It has no check")
        assert "Invoices" in app.words
        assert "CLAUDE.md#" in app.words
        assert "loads it at every start" in app.words
        (root / "CLAUDE.md").write_text(MEMORY.replace("Invoices", "Receipts"))
        await app.see("Receipts")
