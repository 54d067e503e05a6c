"""Measures lessonlab on a workspace, by default a simulated one. The workspace is not changed."""

import argparse
import os
import re
import shutil
import statistics
import tempfile
from pathlib import Path

from benchmarks import commands, hooks, report, screens, simulated, terminal
from benchmarks.others import other_commands
from benchmarks.report import Report
from lessonlab.demo.workspace import bundled
from lessonlab.replay.discovery import find_transcripts

_NEW_SESSIONS = 20
_SESSIONS_FOR_LARGER_LIBRARY = 1000
_FIRST_RUNS = 3
_SCENARIOS = 12
_CHECKS = 20
_RARE_TEXT = "zebra crossing"
_KEYWORD_LIST = re.compile(r"keywords:\n( *- )")
_EDITS = ("one more phrase", "run the tests", "permission denied", "git push", "no such file")


def fill_workspace(root: Path, source: Path | None, lessons: int) -> None:
    """With the source's lessons and scenarios, or else with simulated ones."""
    if source:
        for name in ("lessons", "skills", "scenarios"):
            if (source / name).is_dir():
                shutil.copytree(source / name, root / name, copy_function=shutil.copyfile)
    else:
        simulated.write_lessons(root, lessons)
    if not (root / "scenarios").exists():
        (root / "scenarios").mkdir()
        case = "- session_text: case {} of a git push\n  expected_lessons: []\n"
        (root / "scenarios/cases.yaml").write_text("".join(map(case.format, range(_SCENARIOS))))
    (root / "gptme.toml").write_text('[lessons]\ndirs = ["lessons", "skills"]\n')


def slowest_twentieth(times: list[float]) -> float:
    return statistics.quantiles(times, n=20)[-1]


class Benchmark:
    """Each `measure_` method is a part that `--only` can name."""

    def __init__(self, options: argparse.Namespace, scratch: Path) -> None:
        self.options = options
        self.scratch = scratch
        self.root = scratch / "workspace"
        fill_workspace(self.root, options.workspace, options.lessons)
        self.new_sessions = scratch / "new"
        self.new_sessions.mkdir()
        folders = [path.resolve() for path in options.sessions or []]
        if not folders:
            folders = [scratch / "history"]
            simulated.write_sessions(folders[0], options.size, options.padding)
        self.transcripts = sorted(map(Path, find_transcripts(folders)))
        self.places: list[object] = ["--workspace", self.root]
        for folder in [self.new_sessions, *folders]:
            self.places += ["--sessions", folder]
        if options.runtime:
            self.places += ["--runtime", options.runtime]
        self.report = Report()

    def _time_list(self) -> float:
        return commands.run("list", *self.places).seconds

    def measure_list(self) -> None:
        """The two sides of each ratio take turns, so that a slow spell of the machine hits both."""
        bare_passes = []
        firsts = []
        for _ in range(_FIRST_RUNS):
            bare_passes.append(commands.bare_pass(self.transcripts))
            shutil.rmtree(os.environ["LESSONLAB_CACHE_DIR"], ignore_errors=True)
            firsts.append(commands.run("list", *self.places))
        size = sum(path.stat().st_size for path in self.transcripts) / 1e9
        files = f"{len(self.transcripts):,} files, {size:.2f} GB"
        self.report.row(f"Bare `json.loads` pass, {files}", f"{min(bare_passes):.1f} s")
        self.report.row("First `list`", str(min(firsts)))
        self.report.ratio(report.FIRST_LIST, min(firsts).seconds, min(bare_passes))

        warm_runs = []
        edited_runs = []
        for keyword in _EDITS:
            warm_runs.append(self._time_list())
            edited_runs.append(self._list_after_adding(keyword))
        warm = statistics.median(warm_runs)
        edited = statistics.median(edited_runs)
        self.report.row("Warm `list`", f"{warm:.2f} s")
        self.report.row("After one edited lesson", f"{edited:.2f} s")
        self.report.ratio(report.EDITED_LIST, edited, warm)
        commands.add_sessions(self.transcripts[:_NEW_SESSIONS], self.new_sessions)
        grown = commands.run("list", *self.places)
        self.report.row(f"After {_NEW_SESSIONS} new sessions", f"{grown.seconds:.2f} s")

    def _list_after_adding(self, keyword: str) -> float:
        """The file is written as an editor would, so that nothing is replayed in advance."""
        lessons = sorted((self.root / "lessons").rglob("*.md"))
        lesson = next(path for path in lessons if _KEYWORD_LIST.search(path.read_text()))
        original = lesson.read_text()
        lesson.write_text(_KEYWORD_LIST.sub(rf"\g<0>{keyword}\n\1", original, count=1))
        seconds = self._time_list()
        lesson.write_text(original)
        return seconds

    def measure_library(self) -> None:
        """Two simulated libraries, unless both are given."""
        sessions = self.scratch / "some-sessions"
        commands.link_all(self.transcripts, sessions, _SESSIONS_FOR_LARGER_LIBRARY)
        larger = self.options.larger
        sources = {1: self.options.workspace if larger else None, 10: larger}
        times = {}
        for factor, source in sources.items():
            root = self.scratch / f"library-{factor}"
            fill_workspace(root, source, factor * self.options.lessons)
            times[factor] = commands.warm("list", "--workspace", root, "--sessions", sessions)
            lessons = len(list(root.rglob("*.md")))
            work = f"Warm `list`, {lessons:,} lessons, {len(os.listdir(sessions)):,} sessions"
            self.report.row(work, f"{times[factor]:.2f} s")
        self.report.ratio(report.LARGER_LIBRARY, times[10], times[1])

    def measure_app(self) -> None:
        commands.run("list", *self.places)
        empty = terminal.time_to_paint(b"Lessons")
        ours = terminal.time_to_paint(b"Lessons", *self.places)
        self.report.row("First paint", f"{ours:.2f} s (an empty Textual app: {empty:.2f} s)")
        typing = terminal.typing(*self.places, between=self._time_list)
        self.report.row("All of the table's figures", f"{typing.opening:.2f} s")
        literal = self._keys("sessions, literal", typing.literal)
        wildcard = self._keys("sessions, wildcard", typing.wildcard)
        self.report.ratio(report.WILDCARD_KEY, wildcard, literal)
        self.report.ratio(report.SCENARIO_DIFF, self._keys("scenarios", typing.scenarios), literal)
        self.report.ratio(report.CHECK_KEY, self._keys("check", typing.check), literal)
        draft = statistics.median(typing.drafts)
        drafts = f"median {draft:.2f} s, worst {max(typing.drafts):.2f} s"
        self.report.row("Exact injections for a draft", drafts)
        self.report.ratio(report.DRAFT, draft, statistics.median(typing.between))

    def _keys(self, repainted: str, times: list[float]) -> float:
        """Reports some keystrokes, and returns their p95."""
        slow = slowest_twentieth(times)
        result = f"median {statistics.median(times) * 1000:.0f} ms, p95 {slow * 1000:.0f} ms"
        self.report.row(f"Key to repainted {repainted}", result)
        return slow

    def measure_advice(self) -> None:
        warm_list = commands.warm("list", *self.places)
        self.report.row("First `failures`", str(commands.run("failures", *self.places)))
        failures = commands.warm("failures", *self.places)
        self.report.row("Warm `failures`", f"{failures:.2f} s")
        self.report.ratio(report.FAILURES, failures, warm_list)
        first = commands.run("suggest", *self.places)
        self.report.row("First `suggest`, after `list`", str(first))
        self.report.ratio(report.FIRST_SUGGEST, first.seconds, commands.bare_pass(self.transcripts))
        self.report.row("First `tidy`, after that", str(commands.run("tidy", *self.places)))
        self._warm(report.WARM_SUGGEST, "suggest")
        self._warm(report.WARM_TIDY, "tidy")
        _, filled = terminal.time_to_review(*self.places)
        self.report.row("A filled Review, after that", f"{filled:.2f} s")

    def measure_review(self) -> None:
        """With an index and the compiled rules for masking, but with no advice kept."""
        commands.run("failures", *self.places)
        commands.run("cache", "--clear")
        warm_list = commands.warm("list", *self.places)
        first, filled = terminal.time_to_review(*self.places)
        self.report.row("Review: first items, all fixes", f"{first:.2f} s, {filled:.2f} s")
        self.report.ratio(report.REVIEW, first, warm_list)

    def _warm(self, target: report.Target, command: str, *arguments: str) -> None:
        seconds = commands.warm(command, *arguments, *self.places)
        self.report.row(f"Warm `{command}`", f"{seconds:.2f} s")
        self.report.ratio(target, seconds, commands.warm("list", *self.places))

    def measure_search(self) -> None:
        self._warm(report.SEARCH, "search", _RARE_TEXT)

    def measure_commands(self) -> None:
        """Each runs after those before it, so a first run finds what they have kept."""
        warm_list = commands.warm("list", *self.places)
        self.report.row("Warm `list`", f"{warm_list:.2f} s")
        for name, arguments in other_commands(self.places, self.transcripts[0]).items():
            first = commands.run(*arguments, *self.places)
            again = commands.run(*arguments, *self.places).seconds
            result = f"first {first}; again {again:.2f} s, {again / warm_list:.1f}× a warm `list`"
            self.report.row(f"`{name}`", result)

    def measure_screens(self) -> None:
        commands.run("list", *self.places)
        for name, seconds in screens.openings(*self.places):
            self.report.row(name, f"{seconds:.2f} s")

    def measure_checks(self) -> None:
        root = self.scratch / "checked"
        shutil.copytree(self.root, root)
        simulated.write_checks(root, _CHECKS)
        places = [*self.places, "--workspace", root, "--runtime", "lessonlab"]
        shutil.rmtree(os.environ["LESSONLAB_CACHE_DIR"], ignore_errors=True)
        bare_pass = commands.bare_pass(self.transcripts)
        first = commands.run("list", *places)
        self.report.row(f"First `list` under our hook, with {_CHECKS} checks", str(first))
        self.report.ratio(report.FIRST_HOOK_LIST, first.seconds, bare_pass)
        self.report.row("The same, warm", f"{commands.warm('list', *places):.2f} s")

    def measure_hook(self) -> None:
        bare = hooks.bare_python(self.root)
        self.report.row("A bare Python start", f"{bare * 1000:.0f} ms")
        ours = hooks.own_hook(self.root, self.places)
        self.report.row("A call of our hook", f"{ours * 1000:.0f} ms")
        self.report.ratio(report.HOOK_CALL, ours, bare)
        if script := self.options.match_lessons:
            theirs = hooks.match_lessons(self.root, script)
            result = f"{theirs * 1000:.0f} ms ({theirs / bare:.0f}× a bare start)"
            self.report.row("A call of match-lessons.py", result)

    def measure_gptme(self) -> None:
        logs = [path for path in self.transcripts if path.name == "conversation.jsonl"]
        if not logs:
            return
        folder = self.scratch / "gptme-only"
        commands.link_all(logs, folder, len(logs))
        first = commands.run("list", "--workspace", self.root, "--sessions", folder)
        ours = first.seconds / len(logs)
        theirs = commands.gptme_seconds_per_session(self.root, logs[:12])
        self.report.row("First `list`, per gptme session", f"{ours * 1000:.1f} ms")
        result = f"{theirs * 1000:,.0f} ms ({theirs / ours:,.0f}× that)"
        self.report.row("gptme's own hook, per session", result)

    def measure_eval(self) -> None:
        root = self.scratch / "small"
        simulated.write_lessons(root, 60)
        for name in ("lessons", "scenarios"):
            shutil.copytree(bundled(name), root / name, dirs_exist_ok=True)
        seconds = commands.warm("eval", "--workspace", root)
        self.report.row("`eval`, the demo's scenarios and 60 more lessons", f"{seconds:.2f} s")


PARTS = {
    "list": Benchmark.measure_list,
    "app": Benchmark.measure_app,
    "library": Benchmark.measure_library,
    "advice": Benchmark.measure_advice,
    "review": Benchmark.measure_review,
    "search": Benchmark.measure_search,
    "commands": Benchmark.measure_commands,
    "screens": Benchmark.measure_screens,
    "checks": Benchmark.measure_checks,
    "hook": Benchmark.measure_hook,
    "gptme": Benchmark.measure_gptme,
    "eval": Benchmark.measure_eval,
}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("--workspace", type=Path, help="take lessons/, skills/ and scenarios/ from here")
    add("--larger", type=Path, help="a workspace with ten times as many lessons")
    add("--sessions", type=Path, action="append", help="a folder of transcripts")
    add("--runtime", help="replay every session under this runtime")
    add("--match-lessons", type=Path, metavar="FILE", help="also time this match-lessons.py")
    add("--size", type=int, default=2000, help="sessions to simulate")
    add("--padding", type=int, default=4000, help="characters added to each tool output")
    add("--lessons", type=int, default=600, help="lessons to simulate")
    add("--only", choices=PARTS, action="append")
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed copy is compiled.
        os.environ.update(
            HOME=scratch,
            TMPDIR=scratch,
            LESSONLAB_CACHE_DIR=f"{scratch}/cache",
            LESSONLAB_STATE_DIR=f"{scratch}/state",
        )
        benchmark = Benchmark(options, Path(scratch).resolve())
        for name in options.only or PARTS:
            PARTS[name](benchmark)
        benchmark.report.finish()


if __name__ == "__main__":
    main()
