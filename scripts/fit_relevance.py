#!/usr/bin/env python3
"""Fit the relevance score to labelled moments, and print cross-validated figures.

    python scripts/fit_relevance.py LABELS.csv HISTORY WORKSPACES [--write]

LABELS.csv has the columns workspace, session, line, lesson, label (right, arguable or wrong) and
drawn: random or likely for an injection of claude-hook, nearest for any other moment. HISTORY holds
the sessions, and WORKSPACES a folder for each workspace.
"""

import argparse
import csv
from collections.abc import Iterator
from contextlib import closing
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logsumexp

from lessonlab.lessons.lesson import stem_of
from lessonlab.matching.corpus import Array
from lessonlab.matching.relevance import fitted, score
from lessonlab.matching.relevance.texts import moment_weights
from lessonlab.study.relevance import Relevance
from lessonlab.study.relevance.injections import find_trigger_hit
from lessonlab.workbench import Workbench
from lessonlab.workspace.root import Workspace
from lessonlab.workspace.settings import Settings

RUNTIME = "claude-hook"
TARGETS = {"right": 1.0, "arguable": 0.25, "wrong": 0.0}
"""Made to choose, a maintainer is taken to call one arguable hit in four right."""
PRIOR_SPREADS = np.array([100.0, 20.0, 1.0])
"""Ridge penalties as standard deviations, for the intercept, the similarity and the specificity."""
BANDS = (0.0, 0.02, 0.1, 0.3, 0.6, 1.0)
SESSION_FOLDS = 10


class Example(NamedTuple):
    """One labelled pair of a moment and a lesson."""

    workspace: str
    session: str
    lesson: str
    label: str
    drawn: str
    similarity: float
    specificity: float


def read_examples(
    root: Path, history_folder: Path, rows: list[dict[str, str]]
) -> Iterator[Example]:
    settings = Settings(runtime=RUNTIME, sessions=(str(history_folder.resolve()),))
    with closing(Workbench(Workspace(root.resolve(), settings))) as workbench:
        study = workbench.saved
        history = study.history
    relevance = Relevance(study.library, history)
    loaded = study.snapshot.loaded(RUNTIME)
    numbers = {Path(session.path).stem: number for number, session in enumerate(history.sessions)}
    for row in rows:
        session = numbers[row["session"]]
        segment = history.segment_of(session)
        pieces = segment.corpus.pieces
        in_session = pieces["session"] == session - segment.first
        at_line = np.flatnonzero(in_session & (pieces["line"] == int(row["line"])))
        if not len(at_line):
            continue
        piece = int(at_line[0])
        moment = moment_weights(relevance.moment(session, piece))
        similarity = score.similarity(moment, relevance.weights(row["lesson"]), relevance.discounts)
        rule = loaded.rule(row["lesson"])
        triggers = rule.triggers if rule and row["drawn"] != "nearest" else ()
        hit = find_trigger_hit(segment.corpus, piece, triggers, relevance.discounts)
        yield Example(
            workspace=row["workspace"],
            session=row["session"],
            lesson=stem_of(row["lesson"]),
            label=row["label"],
            drawn=row["drawn"],
            similarity=similarity,
            specificity=hit.specificity,
        )


class Data:
    """The examples as columns."""

    def __init__(self, examples: list[Example]) -> None:
        self.examples = examples
        self.label = self.column("label")
        self.drawn = self.column("drawn")
        self.target = np.array([TARGETS[label] for label in self.label])
        roots = np.sqrt(self.column("similarity"))
        self.features = np.column_stack([np.ones(len(roots)), roots, self.column("specificity")])

    def column(self, name: str) -> Array:
        return np.array([getattr(example, name) for example in self.examples])


def log_likelihoods(log_odds: Array, target: Array) -> Array:
    return target * log_odds - np.logaddexp(0, log_odds)


def fit(features: Array, target: Array) -> Array:
    """Logistic regression with a ridge penalty."""

    def loss(coefficients: Array) -> float:
        penalty = np.sum((coefficients / PRIOR_SPREADS) ** 2) / 2
        return penalty - log_likelihoods(features @ coefficients, target).sum()

    return minimize(loss, np.zeros(features.shape[1])).x


def held_out(data: Data, groups: Array) -> Array:
    """Each example's log-odds, from a fit that saw nothing of its group."""
    log_odds = np.empty(len(groups))
    for group in np.unique(groups):
        inside = groups == group
        log_odds[inside] = data.features[inside] @ fit(data.features[~inside], data.target[~inside])
    return log_odds


def auc(data: Data, scores: Array, among: Array) -> float:
    """The chance that a right example outranks a wrong one."""
    right = scores[among & (data.label == "right"), None]
    wrong = scores[among & (data.label == "wrong")]
    return float(np.mean((right > wrong) + (right == wrong) / 2))


def lesson_spread(data: Data, log_odds: Array) -> float:
    """The standard deviation of the lessons' own errors in the log-odds, as a posterior mean."""
    lessons = data.column("lesson")
    nodes, node_weights = np.polynomial.hermite_e.hermegauss(31)
    spreads = np.linspace(0, 3, 61)
    evidence = np.zeros(len(spreads))
    for lesson in np.unique(lessons):
        own = lessons == lesson
        shifted = log_odds[own] + np.outer(spreads, nodes)[:, :, None]
        fits = log_likelihoods(shifted, data.target[own]).sum(axis=2)
        evidence += logsumexp(fits, b=node_weights, axis=1)
    return float(np.average(spreads, weights=np.exp(evidence - evidence.max())))


def print_ranking(data: Data, predictions: dict[str, Array]) -> None:
    injected = data.drawn != "nearest"
    print("Held out by   AUC: injections  other moments    all   mean score of right injections")
    for name, log_odds in predictions.items():
        right = expit(log_odds[injected & (data.label == "right")]).mean()
        print(
            f"{name:<12}{auc(data, log_odds, injected):17.3f}{auc(data, log_odds, ~injected):15.3f}"
            f"{auc(data, log_odds, injected | ~injected):7.3f}{right:7.2f}"
        )


def print_counts(title: str, data: Data, scores: Array, rows: Array) -> None:
    right = np.mean(data.label[rows] == "right")
    arguable = np.mean(data.label[rows] == "arguable")
    print(f"{title:<28}{rows.sum():6}{scores[rows].mean():8.3f}{right:8.3f}{arguable:10.3f}")


def print_calibration(data: Data, predictions: dict[str, Array]) -> None:
    print(f"\n{'Held out by lesson':<28}  rows   score   right  arguable")
    scores = expit(predictions["lesson"])
    for low, high in pairwise(BANDS):
        rows = (scores > low) & (scores <= high)
        if rows.any():
            print_counts(f"score {low:.2f} to {high:.2f}", data, scores, rows)
    print("Held out by workspace")
    workspaces = data.column("workspace")
    for name in np.unique(workspaces):
        rows = (workspaces == name) & (data.drawn == "random")
        print_counts(f"random injections, {name}", data, expit(predictions["workspace"]), rows)


def module_text(coefficients: Array, spread: float) -> str:
    intercept, similarity, specificity = coefficients
    return (
        '"""The score\'s fitted numbers, written by scripts/fit_relevance.py."""\n\n'
        f"INTERCEPT = {intercept:.2f}\n"
        f"SIMILARITY = {similarity:.2f}\n"
        f"SPECIFICITY = {specificity:.2f}\n"
        f"LESSON_SPREAD = {spread:.2f}\n"
        '"""The standard deviation of a lesson\'s own error in the log-odds."""\n'
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("labels", type=Path)
    parser.add_argument("history", type=Path)
    parser.add_argument("workspaces", type=Path)
    parser.add_argument("--write", action="store_true", help="replace the fitted numbers")
    arguments = parser.parse_args()
    with arguments.labels.open(encoding="utf-8-sig", newline="") as stream:
        rows = list(csv.DictReader(stream))
    examples: list[Example] = []
    for name in sorted({row["workspace"] for row in rows}):
        own_rows = [row for row in rows if row["workspace"] == name]
        examples += read_examples(arguments.workspaces / name, arguments.history, own_rows)

    print(f"{len(examples)} of {len(rows)} labels are at a step of {RUNTIME}.\n")
    data = Data(examples)
    session_numbers = np.unique(data.column("session"), return_inverse=True)[1]
    predictions = {
        "session": held_out(data, session_numbers % SESSION_FOLDS),
        "lesson": held_out(data, data.column("lesson")),
        "workspace": held_out(data, data.column("workspace")),
    }
    print_ranking(data, predictions)
    print_calibration(data, predictions)

    text = module_text(fit(data.features, data.target), lesson_spread(data, predictions["lesson"]))
    print(f"\n{text}", end="")
    if arguments.write:
        Path(fitted.__file__).write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
