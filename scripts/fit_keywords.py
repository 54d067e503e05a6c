#!/usr/bin/env python3
"""Fit the chances that a phrase hits a new scenario, rightly and wrongly.

    python scripts/fit_keywords.py WORKSPACE [WORKSPACE ...] [--write]

Each workspace has lessons and scenarios. Its scenarios are dealt into folds. A phrase's traits come
from all folds but one, and the outcome is whether it hits the scenarios of that one.
"""

import argparse
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from lessonlab.advice.keywords import fitted, phrase_model
from lessonlab.advice.keywords.candidates import Vocabulary
from lessonlab.advice.keywords.examples import ExampleHits, Examples, mask_of
from lessonlab.matching.corpus import Array
from lessonlab.workbench import Workbench
from lessonlab.workspace.root import Workspace
from lessonlab.workspace.settings import Settings

FOLDS = 4
LEAST_WEIGHT = 0.15
PRIOR_SPREAD = 3.0
"""The ridge penalty, as a standard deviation."""


class Outcome(NamedTuple):
    """How many held-out scenarios a phrase hit, of how many."""

    hits: int
    trials: int


class Row(NamedTuple):
    """One phrase of one lesson, in one fold."""

    features: dict[str, float]
    right: Outcome
    wrong: Outcome


def rows_of(root: Path) -> Iterator[Row]:
    with closing(Workbench(Workspace(root.resolve(), Settings(runtime="gptme")))) as workbench:
        study = workbench.saved
        vocabulary = Vocabulary(study.library)
        hits = ExampleHits(study)
        expected = [sorted(wanted.expected) for wanted in study.expectations]
        order = sorted(range(len(expected)), key=expected.__getitem__)
        for lesson in study.library:
            examples = Examples(study, lesson, vocabulary, hits)
            for fold in range(FOLDS):
                yield from fold_rows(examples, hits, lesson.keywords, mask_of(order[fold::FOLDS]))


def fold_rows(
    examples: Examples, hits: ExampleHits, keywords: list[str], held_out: int
) -> Iterator[Row]:
    def outcome(text: str, among: int) -> Outcome:
        trials = among & held_out
        return Outcome((hits.of(text) & trials).bit_count(), trials.bit_count())

    right = (examples.right & ~held_out).bit_count()
    wrong = (examples.wrong & ~held_out).bit_count()
    if not right:
        return
    for traits in examples.traits(keywords, ~held_out):
        yield Row(
            phrase_model.features(traits, right, wrong),
            outcome(traits.text, examples.right),
            outcome(traits.text, examples.wrong),
        )


def fit(names: list[str], rows: list[Row], outcomes: list[Outcome]) -> dict[str, float]:
    """Binomial regression with a ridge penalty."""
    features = np.array([[row.features[name] for name in names] for row in rows])
    hits, trials = np.array(outcomes).T

    def loss(weights: Array) -> float:
        log_odds = features @ weights
        penalty = np.sum((weights / PRIOR_SPREAD) ** 2) / 2
        return penalty + np.sum(trials * np.logaddexp(0, log_odds) - hits * log_odds)

    def slope(weights: Array) -> Array:
        errors = trials * expit(features @ weights) - hits
        return weights / PRIOR_SPREAD**2 + features.T @ errors

    best = minimize(loss, np.zeros(len(names)), jac=slope).x
    return dict(zip(names, best.tolist(), strict=True))


def fit_and_prune(rows: list[Row], outcomes: list[Outcome]) -> dict[str, float]:
    """Without the features that make little difference."""
    weights = fit(list(rows[0].features), rows, outcomes)
    telling = [name for name, weight in weights.items() if abs(weight) >= LEAST_WEIGHT]
    return fit(telling, rows, outcomes)


def as_source(name: str, weights: dict[str, float]) -> str:
    lines = [f'    "{feature}": {weight:.2f},' for feature, weight in weights.items()]
    return "\n".join([f"{name} = {{", *lines, "}"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("workspaces", nargs="+", type=Path)
    parser.add_argument("--write", action="store_true", help="replace fitted.py")
    arguments = parser.parse_args()
    rows = [row for root in arguments.workspaces for row in rows_of(root)]
    parts = [
        '"""Log-odds that a phrase hits a new text, written by scripts/fit_keywords.py."""\n',
        as_source("RIGHT", fit_and_prune(rows, [row.right for row in rows])),
        '"""A text in which the lesson should fire."""\n',
        as_source("WRONG", fit_and_prune(rows, [row.wrong for row in rows])),
        '"""A text in which it should not."""\n',
    ]
    source = "\n".join(parts)
    print(f"{len(rows):,} rows\n{source}")
    if arguments.write:
        Path(fitted.__file__).write_text(source, encoding="utf-8")


if __name__ == "__main__":
    main()
