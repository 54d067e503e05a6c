"""The saved scenario results that `eval` guards."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import msgspec

from lessonlab.errors import FileError
from lessonlab.lessons.lesson import aliases_of
from lessonlab.scenarios.scoring import Result, SuiteScores
from lessonlab.workspace.root import Workspace
from lessonlab.workspace.settings import RUNTIMES

FORMAT = 1
Reasons = Mapping[str, Mapping[str, list[str]]]


class Saved(msgspec.Struct, omit_defaults=True):
    """One scenario's result, with what fired each lesson. The names are portable."""

    hits: dict[str, list[str]] = {}
    false_hits: dict[str, list[str]] = {}
    misses: list[str] = []


class Baseline(msgspec.Struct):
    """The content of baseline.json."""

    format: int
    runtime: str
    scenarios: dict[str, Saved]

    def as_text(self) -> str:
        return json.dumps(msgspec.to_builtins(self), indent=2, sort_keys=True) + "\n"


@dataclass(frozen=True)
class Regression:
    """A lesson that does worse in a scenario than the baseline says."""

    scenario: str
    lesson: str
    kind: str
    matched_by: list[str]
    """What fires it now or, for a miss, what used to. For a check, what is wrong."""

    def __str__(self) -> str:
        if self.kind == "check":
            return f"{self.scenario}: {self.lesson} {self.matched_by[0]}"
        verb = "no longer fires; it fired by" if self.kind == "miss" else "now fires wrongly, by"
        return f"{self.scenario}: {self.lesson} {verb} {', '.join(self.matched_by)}"


def baseline_path(workspace: Workspace) -> Path:
    folder = workspace.path_of(workspace.settings.scenarios)
    return (folder.parent if folder.is_file() else folder) / "baseline.json"


def read_baseline(workspace: Workspace) -> Baseline | None:
    path = baseline_path(workspace)
    if not path.is_file():
        return None
    name = workspace.name_of(path)
    try:
        stored = json.loads(path.read_bytes())
        if msgspec.convert(stored["format"], int) > FORMAT:
            raise FileError(name, 1, "written by a newer lessonlab. Upgrade to use it.")
        baseline = msgspec.convert(stored, Baseline)
        if baseline.runtime not in RUNTIMES:
            raise ValueError("unknown runtime")
    except OSError as error:
        raise FileError(name, 1, f"cannot be read ({error.strerror})") from None
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        problem = f"not a baseline ({error}). Write a new one with `eval --save-baseline`."
        raise FileError(name, getattr(error, "lineno", 1), problem) from None
    return baseline


def _stable(reasons: list[str]) -> list[str]:
    """Drop the BM25 scores, which move with every other lesson's keywords."""
    return ["word overlap" if reason.startswith("bm25:") else reason for reason in reasons]


def make_baseline(scores: SuiteScores, reasons: Reasons, runtime: str) -> Baseline:
    """Make a baseline of these scores, without the private labels."""
    saved = {}
    for result in scores.shared.results:
        why = reasons.get(result.scenario.id, {})
        portable = result.names.portable
        saved[result.scenario.id] = Saved(
            hits={portable(name): _stable(why[name]) for name in result.hits},
            false_hits={portable(name): _stable(why[name]) for name in result.false_hits},
            misses=list(map(portable, result.misses)),
        )
    return Baseline(FORMAT, runtime, saved)


def regressions(baseline: Baseline, scores: SuiteScores, reasons: Reasons) -> list[Regression]:
    """List lost hits and new false hits in the baseline's scenarios, and failed checks."""
    found = check_regressions(scores)
    for result in scores.shared.results:
        if (saved := baseline.scenarios.get(result.scenario.id)) is not None:
            found += _lost_hits(saved, result)
            found += _new_false_hits(saved, result, reasons)
    return found


def check_regressions(scores: SuiteScores) -> list[Regression]:
    """Return the failed assertions. They need no baseline, since no ranking bears on them."""
    return [
        Regression(result.scenario.id, lesson, "check", [problem])
        for result in scores.shared.results
        for lesson, problem in result.failed_assertions
    ]


def _lost_hits(saved: Saved, result: Result) -> Iterator[Regression]:
    old_hits = {result.names.full(name): why for name, why in saved.hits.items()}
    old_misses = set(map(result.names.full, saved.misses))
    for name in result.misses:
        if name in old_misses:
            continue
        # A deleted lesson keeps only the names that the scenario and the baseline give it.
        fitting = (hit for hit in old_hits if _can_be_one(name, hit))
        old = name if name in old_hits else next(fitting, None)
        if old:
            yield Regression(result.scenario.id, old, "miss", old_hits[old])


def _can_be_one(name: str, other: str) -> bool:
    return name.lower() in aliases_of(other) or other.lower() in aliases_of(name)


def _new_false_hits(saved: Saved, result: Result, reasons: Reasons) -> Iterator[Regression]:
    known = set(map(result.names.full, saved.false_hits))
    for name in result.false_hits:
        if name not in known:
            why = _stable(reasons[result.scenario.id][name])
            yield Regression(result.scenario.id, name, "false hit", why)
