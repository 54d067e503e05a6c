"""Prints figures as they come, and at the end the ratios that have targets."""

from typing import NamedTuple


class Target(NamedTuple):
    """A ratio of two times from one run, with the most that it may be and the aim."""

    work: str
    most: float
    goal: float


FIRST_LIST = Target("First `list`, against a bare JSON pass", 1.25, 0.5)
EDITED_LIST = Target("`list` after one edited lesson, against a warm one", 1.5, 1.1)
WILDCARD_KEY = Target("Wildcard keystroke p95, against a literal's", 1.5, 1)
SCENARIO_DIFF = Target("Scenario diff p95, against a literal keystroke's", 1.5, 1)
CHECK_KEY = Target("A keystroke in a check p95, against a literal keyword's", 1.5, 1)
DRAFT = Target("Exact injections for a draft, against a warm `list`", 0.6, 0.25)
LARGER_LIBRARY = Target("Warm `list` with ten times the lessons", 3, 2)
FAILURES = Target("Warm `failures`, against a warm `list`", 2, 1)
FIRST_HOOK_LIST = Target("First `list` under our hook with 20 checks, against that pass", 1.25, 0.5)
FIRST_SUGGEST = Target("First `suggest`, against a bare JSON pass", 1.5, 0.5)
WARM_SUGGEST = Target("Warm `suggest`, against a warm `list`", 6, 2)
WARM_TIDY = Target("Warm `tidy`, against a warm `list`", 6, 2)
REVIEW = Target("Review's first items, against a warm `list`", 2, 1)
SEARCH = Target("`search` for a rare text, against a warm `list`", 4, 1)
HOOK_CALL = Target("A call of our hook, against a bare Python start", 5, 3)


class Report:
    """Two Markdown tables on standard output."""

    def __init__(self) -> None:
        self._ratios: dict[Target, float] = {}
        print("| Work | Measured |\n|---|---|")

    def row(self, work: str, result: str) -> None:
        print(f"| {work} | {result} |", flush=True)

    def ratio(self, target: Target, seconds: float, against: float) -> None:
        self._ratios[target] = seconds / against

    def finish(self) -> None:
        print("\n| Ratio | Measured | Must reach | Goal |\n|---|---|---|---|")
        for target, ratio in self._ratios.items():
            measured = f"{ratio:.2f}×"
            if ratio > target.most:
                measured += " **missed**"
            print(f"| {target.work} | {measured} | {target.most:g}× | {target.goal:g}× |")
