"""The saved scenario results that `eval` guards."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import msgspec

from lessonlab.errors import FileError
from lessonlab.lessons.lesson import aliases_of
from lessonlab.scenarios.scoring import Scores
from lessonlab.workspace.root import Workspace
from lessonlab.workspace.settings import RUNTIMES

FORMAT = 1
Reasons = Mapping[str, Mapping[str, list[str]]]


class Saved(msgspec.Struct, omit_defaults=True):
    hits: dict[str, list[str]] = {}
    false_hits: dict[str, list[str]] = {}
    misses: list[str] = []


class Baseline(msgspec.Struct):
    format: int
    runtime: str
    scenarios: dict[str, Saved]

    def as_text(self) -> str:
        return json.dumps(msgspec.to_builtins(self), indent=2, sort_keys=True) + "\n"


@dataclass(frozen=True)
class Regression:
    scenario: str
    lesson: str
    kind: str
    matched_by: list[str]
    """What fires it now or, for a miss, what used to."""

    def __str__(self) -> str:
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
        if stored["format"] > FORMAT:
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
    """A BM25 score moves with every other lesson's keywords."""
    return ["word overlap" if reason.startswith("bm25:") else reason for reason in reasons]


def make_baseline(scores: Scores, reasons: Reasons, runtime: str) -> Baseline:
    saved = {}
    for result in scores.results:
        why = reasons.get(result.scenario.id, {})
        hits = {name: _stable(why[name]) for name in result.hits}
        false_hits = {name: _stable(why[name]) for name in result.false_hits}
        saved[result.scenario.id] = Saved(hits, false_hits, result.misses)
    return Baseline(FORMAT, runtime, saved)


def regressions(baseline: Baseline, scores: Scores, reasons: Reasons) -> list[Regression]:
    """A lost hit or a new false hit, in a scenario that the baseline knows."""
    found = []
    for result in scores.results:
        own_id = result.scenario.id
        if (saved := baseline.scenarios.get(own_id)) is None:
            continue
        for name in result.misses:
            if name in saved.misses:
                continue
            # A deleted lesson keeps only the short name that the scenario gives it.
            fitting = (hit for hit in saved.hits if name.lower() in aliases_of(hit))
            old = name if name in saved.hits else next(fitting, None)
            if old:
                found.append(Regression(own_id, old, "miss", saved.hits[old]))
        for name in result.false_hits:
            if name not in saved.false_hits:
                found.append(Regression(own_id, name, "false hit", _stable(reasons[own_id][name])))
    return found
