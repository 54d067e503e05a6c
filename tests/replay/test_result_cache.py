"""Lessons that an earlier run parsed are not parsed again, and an edited one is."""

import pytest

from lessonlab.lessons.document import MEMOS
from lessonlab.replay import result_cache
from lessonlab.workspace.storage import cache_root
from tests.builders import lesson, snapshot, write


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Loads the library as a new process would. Gives what it saw, and how many texts it parsed."""
    monkeypatch.setattr(result_cache, "_WORTH_STORING", 1)
    write(tmp_path, {f"lessons/{word}.md": lesson(word) for word in ("kiln", "clay")})

    def load():
        for memo in MEMOS:
            monkeypatch.setattr(memo, "_answers", {})
            monkeypatch.setattr(memo, "stored", {})
        result_cache.load_parsed(tmp_path)
        state = snapshot(tmp_path)
        rules = [state.loaded(runtime).rules for runtime in ("gptme", "claude-hook")]
        seen = [each.keywords for each in state.library], rules
        result_cache.keep_parsed(tmp_path)
        return seen, max(memo.newly_parsed for memo in MEMOS)

    return load


def test_only_an_edited_lesson_is_parsed_again(tmp_path, run):
    first, parsed = run()
    assert parsed == 2
    assert run() == (first, 0)
    write(tmp_path, {"lessons/kiln.md": lesson("oven")})
    (keywords, rules), parsed = run()
    assert (keywords, parsed) == ([["clay"], ["oven"]], 1)
    assert [own[1].triggers[0].text for own in rules] == ["oven", "oven"]


def test_a_damaged_file_or_another_parser_is_not_trusted(run, monkeypatch):
    first = run()
    (file,) = cache_root().rglob("lessons-*")
    file.write_bytes(file.read_bytes().replace(b"kiln", b"oven"))
    assert run() == first
    monkeypatch.setattr(result_cache, "stamp", lambda _: None)
    assert run() == first
