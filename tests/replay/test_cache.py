"""The cache follows the transcripts, and no accident to it changes an answer."""

import errno
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from lessonlab.errors import Cancelled
from lessonlab.replay import cache, cache_files, engine, result_cache, shard
from lessonlab.workspace.storage import cache_root
from tests.builders import (
    as_bytes,
    history_of,
    ids,
    lesson,
    prompt,
    reply,
    sessions_with,
    tally_of,
    write,
)


def transcript(text):
    return [prompt(text), reply()]


@pytest.fixture
def root(tmp_path, monkeypatch):
    """Three transcripts, a shard each. Only `a` and `b` match the lesson."""
    monkeypatch.setattr(cache, "SHARD_BYTES", 1)
    texts = {"a": "kiln secret", "b": "kiln", "c": "clay"}
    write(tmp_path, {f"logs/{name}.jsonl": transcript(text) for name, text in texts.items()})
    return write(tmp_path, {"lessons/kiln.md": lesson("kiln")})


@pytest.fixture
def reads(monkeypatch):
    """The stems of the transcripts that get read."""
    stems, read = [], shard.open_transcript

    def noting(path, *options):
        stems.append(path.stem)
        return read(path, *options)

    monkeypatch.setattr(shard, "open_transcript", noting)
    return stems


def matched(root, history=None):
    history = history or history_of(root)
    return ids(history, tally_of(root, history).matched("lessons/kiln.md"))


def cached_paths():
    return [path for path in cache_root().rglob("*") if path.is_file() and path.name != "lock"]


def cache_holds(text):
    return any(text.encode() in path.read_bytes() for path in cached_paths())


def test_a_warm_run_reads_and_replays_nothing(root, reads, monkeypatch):
    assert matched(root) == ["a", "b"]
    monkeypatch.delattr(engine, "hits_of")
    assert matched(root) == ["a", "b"]
    assert sorted(reads) == ["a", "b", "c"]


def test_an_edited_lesson_searches_only_for_its_new_keyword(root, monkeypatch):
    matched(root)
    searched, find = set(), result_cache.find_hits
    monkeypatch.setattr(
        result_cache, "find_hits", lambda c, new: searched.update(new) or find(c, new)
    )
    write(root, {"lessons/kiln.md": lesson("kiln", "clay")})
    assert matched(root) == ["a", "b", "c"]
    assert [query.texts for query in searched] == [("clay",)]


def append(logs):
    with (logs / "c.jsonl").open("ab") as stream:
        stream.write(as_bytes(transcript("kiln")))


def rewrite_at_the_same_size(logs):
    later = (logs / "c.jsonl").stat().st_mtime + 1
    write(logs, {"c.jsonl": transcript("kiln")})
    os.utime(logs / "c.jsonl", (later, later))


@pytest.mark.parametrize("reuse", [False, True])
@pytest.mark.parametrize(
    ("change", "expected", "read_again"),
    [
        (append, "abc", "c"),
        (rewrite_at_the_same_size, "abc", "c"),
        (lambda logs: (logs / "a.jsonl").rename(logs / "z.jsonl"), "bz", "z"),
        (lambda logs: (logs / "a.jsonl").unlink(), "b", ""),
        (lambda logs: write(logs, {"d.jsonl": transcript("kiln")}), "abd", "d"),
    ],
)
def test_only_what_changed_is_read_again(root, reads, change, expected, read_again, reuse):
    before = history_of(root)
    assert matched(root, before) == ["a", "b"]
    assert not before.outdated()
    reads.clear()
    change(root / "logs")
    assert before.outdated()
    assert matched(root, history_of(root, previous=before if reuse else None)) == list(expected)
    assert reads == list(read_again)


@pytest.mark.parametrize("options", [{}, {"runtime": "gptme"}], ids=["same", "other options"])
@pytest.mark.parametrize(
    "remove",
    [
        lambda logs: (logs / "a.jsonl").unlink(),
        lambda logs: write(logs, {"a.jsonl": transcript("redacted")}),
        lambda logs: [path.unlink() for path in logs.iterdir()],
    ],
)
def test_removed_text_leaves_the_cache(root, remove, options):
    matched(root)
    assert cache_holds("secret")
    remove(root / "logs")
    history_of(root, **options)
    assert not cache_holds("secret")


def test_an_index_that_names_no_transcripts_is_removed(root):
    for folder in history_of(root).shards:
        (folder / shard.STAMPS_FILE).unlink()
    (root / "logs/a.jsonl").unlink()
    history_of(root, runtime="gptme")
    assert not cache_holds("secret")


@pytest.mark.parametrize("kind", ["index", "stamps", "hits", "result"])
@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[: len(content) // 2],
        lambda content: content.replace(b"kiln", b"clay").replace(b"\0\0", b"\1\0", 1),
    ],
)
def test_a_damaged_file_is_made_again(root, kind, damage):
    matched(root)
    for path in cached_paths():
        if path.name.startswith(kind):
            path.write_bytes(damage(path.read_bytes()))
        elif kind == "hits" and path.name.startswith("result"):
            path.unlink()
    assert matched(root) == sessions_with(history_of(root), "kiln") == ["a", "b"]


def test_another_version_is_not_trusted(root, reads, monkeypatch):
    matched(root)
    monkeypatch.setattr(cache_files, "FORMAT", cache_files.FORMAT[::-1])
    assert matched(root) == ["a", "b"]
    assert sorted(reads) == list("aabbcc")


def test_an_interrupted_scan_keeps_its_progress(root, reads):
    def stop_before_the_last(what, done, total):
        if done == 2:
            raise Cancelled

    with pytest.raises(Cancelled):
        history_of(root, stop_before_the_last)
    assert len(reads) == 2
    assert matched(root) == ["a", "b"]
    assert sorted(reads) == ["a", "b", "c"]


def test_the_cache_can_be_cleared_at_any_time(root):
    history = history_of(root, lambda *_: cache.clear_cache())
    assert cache.cache_size() > 0
    cache.clear_cache()
    assert matched(root, history) == ["a", "b"]
    assert cache.cache_size() == 0


def test_a_full_disk_costs_only_time(root, monkeypatch):
    def refuse(path, chunks):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(cache_files, "write_private", refuse)
    assert matched(root) == ["a", "b"]


def test_a_cache_folder_that_cannot_be_made_costs_only_time(root, monkeypatch):
    monkeypatch.setenv("LESSONLAB_CACHE_DIR", str(root / "logs/a.jsonl/cache"))
    assert matched(root) == ["a", "b"]


def test_small_shards_are_merged(root, monkeypatch):
    monkeypatch.setattr(cache, "SHARD_BYTES", 1_000_000)
    for n in range(12):
        write(root, {f"logs/new-{n}.jsonl": transcript("kiln")})
        history = history_of(root)
    assert len(history.shards) <= 5
    assert len(matched(root, history)) == 14


def test_two_processes_at_once_agree(root):
    write(root, {f"logs/more-{n}.jsonl": transcript("kiln") for n in range(40)})
    script = (
        "import sys, pathlib; from tests.builders import history_of, tally_of;"
        "from lessonlab.replay import cache;"
        "cache.SHARD_BYTES = 1; root = pathlib.Path(sys.argv[1]);"
        "print(len(tally_of(root, history_of(root)).matched('lessons/kiln.md')))"
    )
    command, project = [sys.executable, "-c", script, str(root)], Path(__file__).parents[2]
    both = [subprocess.Popen(command, cwd=project, stdout=subprocess.PIPE) for _ in range(2)]
    assert [int(process.communicate()[0]) for process in both] == [42, 42]


def test_worker_processes_give_the_same_answer(root, monkeypatch):
    monkeypatch.setattr(cache, "_PARALLEL_BYTES", 0)
    monkeypatch.setattr(engine, "_PARALLEL_BYTES", 0)
    history = history_of(root)
    try:
        shutil.rmtree(history.segments[0].folder)
        assert matched(root, history) == ["a", "b"]
    finally:
        history.workers.close()


@pytest.mark.skipif(os.name != "posix", reason="permission bits")
def test_only_the_owner_can_read_it(root):
    earlier = os.umask(0)
    try:
        matched(root)
    finally:
        os.umask(earlier)
    assert {path.stat().st_mode & 0o077 for path in [cache_root(), *cache_root().rglob("*")]} == {0}
