"""Measures lessonlab on a workspace, by default a simulated one. The workspace is not changed."""

import argparse
import os
import shutil
import statistics
import tempfile
from pathlib import Path

from benchmarks import commands, simulated, terminal
from lessonlab.demo.workspace import bundled
from lessonlab.replay.discovery import find_transcripts


def row(work: str, result: str) -> None:
    print(f"| {work} | {result} |", flush=True)


def scratch_workspace(options: argparse.Namespace, root: Path) -> list[Path]:
    """Returns the session folders."""
    if options.workspace:
        for name in ("lessons", "skills", "scenarios"):
            if (options.workspace / name).is_dir():
                shutil.copytree(
                    options.workspace / name, root / name, copy_function=shutil.copyfile
                )
    else:
        simulated.write_lessons(root, options.lessons)
    if not (root / "scenarios").exists():
        (root / "scenarios").mkdir()
        cases = (
            f"- session_text: case {n} of a git push\n  expected_lessons: []\n" for n in range(12)
        )
        (root / "scenarios/twelve.yaml").write_text("".join(cases))
    (root / "gptme.toml").write_text('[lessons]\ndirs = ["lessons", "skills"]\n')
    (root / "new").mkdir()
    if not options.sessions:
        simulated.write_sessions(root / "history", options.size, options.padding)
    return [root / "new", *(path.resolve() for path in options.sessions or [root / "history"])]


def measure_list(root: Path, at: list[object], transcripts: list[Path]) -> None:
    bare = min(commands.bare_pass(transcripts) for _ in range(2))
    size = sum(path.stat().st_size for path in transcripts)
    row(f"Bare `json.loads` pass, {len(transcripts):,} files, {size / 1e9:.2f} GB", f"{bare:.1f} s")

    def timed(work: str, seconds: float) -> None:
        row(work, f"{seconds:.2f} s ({seconds / bare:.2f}×)")

    seconds, peak = commands.run("list", *at)
    timed("First `list`", seconds)
    row("Its peak memory, with workers", f"{peak:.0f} MB")
    timed("Warm `list`", commands.best_of_three("list", *at))
    commands.add_sessions(transcripts[:20], root / "new")
    timed("After 20 new sessions", commands.run("list", *at)[0])
    lesson = next(path for path in sorted(root.rglob("*.md")) if "keywords:" in path.read_text())
    commands.run("keywords", lesson, "--add", "one more phrase", *at)
    timed("After one edited lesson", commands.run("list", *at)[0])


def measure_gptme(root: Path, transcripts: list[Path]) -> None:
    if logs := [path for path in transcripts if path.name == "conversation.jsonl"]:
        commands.link_all(logs, root / "gptme-only")
        seconds, _ = commands.run("list", "--workspace", root, "--sessions", root / "gptme-only")
        ours = seconds / len(logs)
        theirs = commands.gptme_seconds_per_session(root, logs[:12])
        row("First `list`, per gptme session", f"{ours * 1000:.1f} ms")
        row(
            "gptme's own hook, per session", f"{theirs * 1000:,.0f} ms ({theirs / ours:,.0f}× that)"
        )


def measure_eval(root: Path) -> None:
    simulated.write_lessons(root, 60)
    for name in ("lessons", "scenarios"):
        shutil.copytree(bundled(name), root / name, dirs_exist_ok=True)
    row(
        "`eval`, 100 lessons and 24 scenarios",
        f"{commands.best_of_three('eval', '--workspace', root):.2f} s",
    )


def measure_app(at: list[object]) -> None:
    empty = terminal.time_until(b"Lessons")
    ours = terminal.time_until(b"Verdict", *at)
    row(
        "The first table, ready for keys",
        f"{ours:.2f} s ({ours / empty:.1f}× an empty app's {empty:.2f} s)",
    )
    times = terminal.typing(*at)
    for kind, work in (
        ("literal", "sessions, literal"),
        ("wildcard", "sessions, wildcard"),
        ("scenarios", "scenarios"),
    ):
        median = statistics.median(times[kind])
        slow = statistics.quantiles(times[kind], n=20)[-1]
        row(f"Key to repainted {work}", f"median {median * 1000:.0f} ms, p95 {slow * 1000:.0f} ms")
    row(
        "Exact injections for a draft",
        f"median {statistics.median(times['draft']):.1f} s, worst {max(times['draft']):.1f} s",
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument(
        "--workspace", type=Path, help="take lessons/, skills/ and scenarios/ from here"
    )
    parser.add_argument("--sessions", type=Path, action="append", help="a folder of transcripts")
    parser.add_argument("--size", type=int, default=2000, help="sessions to simulate")
    parser.add_argument(
        "--padding", type=int, default=4000, help="characters added to each tool output"
    )
    parser.add_argument("--lessons", type=int, default=600, help="lessons to simulate")
    parser.add_argument("--only", choices=["list", "gptme", "eval", "app"], action="append")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch).resolve() / "workspace"
        folders = scratch_workspace(options, root)
        os.environ.update(
            HOME=scratch,
            LESSONLAB_CACHE_DIR=f"{scratch}/cache",
            LESSONLAB_STATE_DIR=f"{scratch}/state",
        )
        at = ["--workspace", root, *(word for folder in folders for word in ("--sessions", folder))]
        transcripts = sorted(map(Path, find_transcripts(folders)))
        parts = {
            "list": lambda: measure_list(root, at, transcripts),
            "gptme": lambda: measure_gptme(root, transcripts),
            "eval": lambda: measure_eval(root.with_name("small")),
            "app": lambda: measure_app(at),
        }
        print("| Work | Measured |\n|---|---|")
        for name in options.only or parts:
            parts[name]()


if __name__ == "__main__":
    main()
